package loops

import (
	"unsafe"

	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/tensor"
)

func normalizeRules() []plan.Rule {
	return []plan.Rule{plan.For(softmax).InPlaceOn(1).Unless(unsuitedRows), plan.For(layerNorm).InPlaceOn(1).Unless(unsuitedRows)}
}

// HasRowKernels reports whether the kernels of softmax and layer norm take rows of a dtype and a length.
func HasRowKernels(dtype tensor.DType, n int) bool {
	return n > 0 && n <= machine.LongestKernelRow && elem.Computed(dtype) == dtype
}

func unsuitedRows(operands []tensor.Type) bool {
	x := operands[0]
	n := x.Dims[x.Rank()-1]
	return (n <= machine.TinyRow && x.Len() >= machine.ManyTinyRows*n) || !HasRowKernels(x.DType, n)
}

func softmax(b *plan.Builder, _ prim.Softmax, out, in []plan.View) {
	dst := out[0]
	kernel, n := b.Kernels.Softmax(dst.DType), dst.Dims[dst.Rank()-1]
	if short := b.Kernels.ShortRows(dst.DType, n); short != nil {
		inBlocksOfRows(b, dst, in[0], func(_ *sched.Worker, to, from unsafe.Pointer, rows int) { short.Softmax(to, from, n, rows) })
		return
	}
	eachRow(b, dst, in[0], func(_ *sched.Worker, to, from unsafe.Pointer) { kernel(to, from, nil, n, 1) })
}

func layerNorm(b *plan.Builder, op prim.LayerNorm, out, in []plan.View) {
	dst := out[0]
	kernel, n := b.Kernels.LayerNorm(dst.DType), dst.Dims[dst.Rank()-1]
	scale, bias := UnitStride(b, in[1]), UnitStride(b, in[2])
	if short := b.Kernels.ShortRows(dst.DType, n); short != nil {
		inBlocksOfRows(b, dst, in[0], func(w *sched.Worker, to, from unsafe.Pointer, rows int) {
			short.LayerNorm(to, from, scale.At(w), bias.At(w), n, rows, op.Epsilon)
		})
		return
	}
	eachRow(b, dst, in[0], func(w *sched.Worker, to, from unsafe.Pointer) {
		kernel(to, from, scale.At(w), bias.At(w), n, op.Epsilon)
	})
}

// eachRow calls a kernel with the rows along the last axis, as adjacent memory.
func eachRow(b *plan.Builder, dst, src plan.View, kernel func(w *sched.Worker, to, from unsafe.Pointer)) {
	src = UnitStride(b, src)
	last := dst.Rank() - 1
	Through(b, dst.DType, dst, dst.HasUnitStride(), func(dst plan.View) {
		to, from := dst.Without(last).Walk(), src.Without(last).Walk()
		b.Split(to.Len(), 6*machine.PerCall+1.5*machine.PerByte*float64(dst.Dims[last]*dst.ElementSize()), func(w *sched.Worker, start, end int) error {
			for i := start; i < end; i++ {
				kernel(w, to.At(dst.At(w), i), from.At(src.At(w), i))
			}
			return nil
		})
	})
}

// inBlocksOfRows calls a kernel with many short rows at a time, as contiguous memory.
func inBlocksOfRows(b *plan.Builder, dst, src plan.View, kernel func(w *sched.Worker, to, from unsafe.Pointer, rows int)) {
	if !src.IsContiguous() {
		src = Dense(b, src.DType, src)
	}
	Through(b, dst.DType, dst, dst.IsContiguous(), func(dst plan.View) {
		rowBytes := dst.Dims[dst.Rank()-1] * dst.ElementSize()
		b.Split(dst.ByteSize()/rowBytes, machine.PerCall+1.5*machine.PerByte*float64(rowBytes), func(w *sched.Worker, start, end int) error {
			kernel(w, unsafe.Add(dst.At(w), start*rowBytes), unsafe.Add(src.At(w), start*rowBytes), end-start)
			return nil
		})
	})
}
