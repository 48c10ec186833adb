package sort

import (
	"unsafe"

	"github.com/plait-go/plait/internal/kernels"
	"github.com/plait-go/plait/tensor"
)

// sink moves an entry down a heap whose root is the last in order.
func sink(heap []ranked, i int, compare func(a, b ranked) int) {
	moving := heap[i]
	for child := 2*i + 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && compare(heap[child+1], heap[child]) > 0 {
			child++
		}
		if compare(heap[child], moving) < 0 {
			break
		}
		heap[i] = heap[child]
	}
	heap[i] = moving
}

// skipper returns the first index of a line of n keys, from start on, whose key is not plainly later than the one at bound.
// It returns n if there is none.
type skipper func(first unsafe.Pointer, stride, start, n, bound int) int

func skipperOf(dtype tensor.DType, descending bool) skipper {
	return map[tensor.DType]func(bool) skipper{
		tensor.I8: skipperFor[int8], tensor.I16: skipperFor[int16], tensor.I32: skipperFor[int32], tensor.I64: skipperFor[int64],
		tensor.U8: skipperFor[uint8], tensor.U16: skipperFor[uint16], tensor.U32: skipperFor[uint32], tensor.U64: skipperFor[uint64],
		tensor.F32: skipperFor[float32], tensor.F64: skipperFor[float64],
	}[dtype](descending)
}

func skipperFor[T kernels.Ordered](descending bool) skipper {
	if descending {
		return skipLess[T]
	}
	return skipGreater[T]
}

func skipLess[T kernels.Ordered](first unsafe.Pointer, stride, i, n, bound int) int {
	for limit := *(*T)(unsafe.Add(first, bound*stride)); i < n && *(*T)(unsafe.Add(first, i*stride)) < limit; {
		i++
	}
	return i
}

func skipGreater[T kernels.Ordered](first unsafe.Pointer, stride, i, n, bound int) int {
	for limit := *(*T)(unsafe.Add(first, bound*stride)); i < n && *(*T)(unsafe.Add(first, i*stride)) > limit; {
		i++
	}
	return i
}
