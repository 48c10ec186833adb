package lower

import (
	"math"
	"slices"
	"unsafe"

	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/kernels"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/internal/strided"
	"github.com/plait-go/plait/tensor"
)

// comparable returns v in a dtype that Go orders as the elements are ordered.
func (b *builder) comparable(v view) view {
	if v.DType == tensor.Bool {
		v.DType = tensor.U8
	}
	return b.as(elem.Computed(v.DType), v)
}

func (b *builder) argReduce(op prim.ArgReduce, dst, src view) {
	src = b.comparable(src)
	isDense := op.Axis == src.Rank()-1 && src.IsContiguous() && dst.IsContiguous()
	if src.Strides[op.Axis] != 1 || (src.Dims[op.Axis] < longRow && !isDense) {
		b.findByReductions(op, dst, src)
		return
	}
	map[tensor.DType]func(*builder, prim.ArgReduce, view, view){
		tensor.I8: findInRows[int8], tensor.I16: findInRows[int16], tensor.I32: findInRows[int32], tensor.I64: findInRows[int64],
		tensor.U8: findInRows[uint8], tensor.U16: findInRows[uint16], tensor.U32: findInRows[uint32], tensor.U64: findInRows[uint64],
		tensor.F32: findInRows[float32], tensor.F64: findInRows[float64],
	}[src.DType](b, op, dst, src)
}

// findByReductions finds the extreme, and then the least index at which there is that or a NaN. It has no branches.
func (b *builder) findByReductions(op prim.ArgReduce, dst, src view) {
	n, axes := src.Dims[op.Axis], []int{op.Axis}
	beyond := tensor.Scalar(int64(n))
	if n <= math.MaxInt32 {
		beyond = tensor.Scalar(int32(n))
	}
	extremes, indices := b.temp(src.DType, dst.Dims...), b.temp(beyond.DType(), n)
	b.reduce(op.Func, extremes, src, axes)
	b.iota(indices, 0)
	const element, extreme, index, nowhere, isExtreme, isNaN, isEither, place = 0, 1, 2, 3, 4, 5, 6, 7
	places := prim.Expr{Results: []int{place}, Steps: []prim.Step{
		{Func: elem.Equal, DType: tensor.Bool, Args: [3]int{element, extreme}},
		{Func: elem.NotEqual, DType: tensor.Bool, Args: [3]int{element, element}},
		{Func: elem.Or, DType: tensor.Bool, Args: [3]int{isExtreme, isNaN}},
		{Func: elem.Select, DType: indices.DType, Args: [3]int{isEither, index, nowhere}},
	}}
	b.through(indices.DType, dst, true, func(dst view) {
		b.reduceTerms(elem.Min, places, dst, []view{
			src, extremes.broadcast(src.Dims, shape.Others(src.Rank(), axes)...), indices.broadcast(src.Dims, op.Axis), b.literal(beyond).broadcast(src.Dims),
		}, axes)
	})
}

func findInRows[T kernels.Ordered](b *builder, op prim.ArgReduce, dst, src view) {
	if src.Dims[op.Axis] < longRow {
		findInShortRows[T](b, op, dst, src)
		return
	}
	kept, n, kernel := aligned(src.without(op.Axis), dst), src.Dims[op.Axis], b.set.Reduce(op.Func, src.DType)
	from, to := kept[0].walk(), kept[1].walk()
	b.split(dst.Len(), 20*perCall+2*perByte*float64(n*src.size()), func(w *sched.Worker, start, end int) error {
		for i := start; i < end; i++ {
			row := unsafe.Slice((*T)(from.At(src.at(w), i)), n)
			*(*int64)(to.At(dst.at(w), i)) = int64(findInRow(row, kernel, (*T)(w.Scratch(src.size())), op.Func == elem.Max))
		}
		return nil
	})
}

// findInShortRows turns a block of rows into columns, combines those, and notes where each equals the extremes.
// A branch on where a row's extreme lies could not be predicted.
func findInShortRows[T kernels.Ordered](b *builder, op prim.ArgReduce, dst, src view) {
	n, size, turner := src.Dims[op.Axis], src.size(), b.mover(src)
	combine, equal := b.set.Map(op.Func, src.DType), b.set.Map(elem.Equal, src.DType)
	choose, filler := b.set.Map(elem.Select, tensor.I32), strided.NewMover(b.set, 4)
	blocks := cutEvenly(dst.Len(), max(2*columnTileBytes/max(size, 4)/n, 64), 64)
	turner.Expect(size, n*size, blocks.size)
	numbers, room := make([]int32, n), shape.RoundUp(blocks.size, 16)*max(size, 4)
	for j := range numbers {
		numbers[j] = int32(j)
	}
	b.split(blocks.count, float64(n)*(4*perCall+4*perByte*float64(room)), func(w *sched.Worker, start, end int) error {
		scratch := strided.Matrix{Data: w.Scratch((n + 4) * room), Row: room}
		extremes, places, number, isExtreme := scratch.At(0, 0), scratch.At(1, 0), scratch.At(2, 0), scratch.At(3, 0)
		columns := strided.Matrix{Data: scratch.At(4, 0), Row: blocks.size * size, Column: size}
		for block := start; block < end; block++ {
			first, count := blocks.block(block)
			rows := unsafe.Slice((*T)(src.at(w)), (first+count)*n)[first*n:]
			turner.Copy(columns, strided.Matrix{Data: unsafe.Pointer(&rows[0]), Row: size, Column: n * size}, n, count)
			for j, sofar := 0, columns.Data; j < n; j, sofar = j+1, extremes {
				combine(extremes, sofar, columns.At(j, 0), nil, count)
			}
			filler.Fill(places, unsafe.Pointer(&numbers[n-1]), count)
			for j := n - 2; j >= 0; j-- {
				equal(isExtreme, columns.At(j, 0), extremes, nil, count)
				filler.Fill(number, unsafe.Pointer(&numbers[j]), count)
				choose(places, isExtreme, number, places, count)
			}
			out, found := unsafe.Slice((*int64)(dst.at(w)), first+count)[first:], unsafe.Slice((*int32)(places), count)
			for i, extreme := range unsafe.Slice((*T)(extremes), count) {
				if out[i] = int64(found[i]); math.IsNaN(float64(extreme)) {
					out[i] = int64(slices.IndexFunc(rows[i*n:], func(v T) bool { return math.IsNaN(float64(v)) }))
				}
			}
		}
		return nil
	})
}

// beats reports whether v is more extreme than the best so far. NaN is the most extreme.
func beats[T kernels.Ordered](v, best T, greatest bool) bool {
	if (greatest && v <= best) || (!greatest && v >= best) {
		return false
	}
	return !math.IsNaN(float64(best))
}

// findInRow has the vector kernel find the first stretch that holds the extreme, and searches only that.
func findInRow[T kernels.Ordered](row []T, reduce kernels.Reduce, extreme *T, greatest bool) int {
	const stretch = 256
	best, index := row[0], 0
	for first := 0; first < len(row); first += stretch {
		if reduce(unsafe.Pointer(extreme), unsafe.Pointer(&row[first]), min(stretch, len(row)-first)); beats(*extreme, best, greatest) {
			best, index = *extreme, first
		}
	}
	for beats(best, row[index], greatest) {
		index++
	}
	return index
}
