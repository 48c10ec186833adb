package loops

import (
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/kernels"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/internal/strided"
	"github.com/plait-go/plait/tensor"
)

func argReduce(b *plan.Builder, op prim.ArgReduce, out, in []plan.View) {
	dst, src := out[0], in[0]
	src = Ordered(b, src)
	isDense := op.Axis == src.Rank()-1 && src.IsContiguous() && dst.IsContiguous()
	n := src.Dims[op.Axis]
	if src.Strides[op.Axis] != 1 || (n < machine.LongRow && (!isDense || n == 1)) || (b.Compiles() && n >= machine.LongRow && n < machine.SearchedRow) {
		findByReductions(b, op, dst, src)
		return
	}
	map[tensor.DType]func(*plan.Builder, prim.ArgReduce, plan.View, plan.View){
		tensor.I8: findInRows[int8], tensor.I16: findInRows[int16], tensor.I32: findInRows[int32], tensor.I64: findInRows[int64],
		tensor.U8: findInRows[uint8], tensor.U16: findInRows[uint16], tensor.U32: findInRows[uint32], tensor.U64: findInRows[uint64],
		tensor.F32: findInRows[float32], tensor.F64: findInRows[float64],
	}[src.DType](b, op, dst, src)
}

// findByReductions finds the extreme, and then the least index at which there is that or a NaN. It has no branches.
func findByReductions(b *plan.Builder, op prim.ArgReduce, dst, src plan.View) {
	n, axes := src.Dims[op.Axis], []int{op.Axis}
	beyond := tensor.Scalar(int64(n))
	if n <= math.MaxInt32 {
		beyond = tensor.Scalar(int32(n))
	}
	extremes, indices := b.Temp(src.DType, dst.Dims...), b.Temp(beyond.DType(), n)
	Reduce(b, op.Func, extremes, src, axes)
	fillWithIndices(b, indices, 0)
	const element, extreme, index, nowhere, isExtreme, isNaN, isEither, place = 0, 1, 2, 3, 4, 5, 6, 7
	places := prim.Expr{Results: []int{place}, Steps: []prim.Step{
		{Func: elem.Equal, DType: tensor.Bool, Args: [3]int{element, extreme}},
		{Func: elem.NotEqual, DType: tensor.Bool, Args: [3]int{element, element}},
		{Func: elem.Or, DType: tensor.Bool, Args: [3]int{isExtreme, isNaN}},
		{Func: elem.Select, DType: indices.DType, Args: [3]int{isEither, index, nowhere}},
	}}
	Through(b, indices.DType, dst, true, func(dst plan.View) {
		ReduceTerms(b, elem.Min, places, dst, []plan.View{
			src, extremes.Broadcast(src.Dims, shape.Others(src.Rank(), axes)...), indices.Broadcast(src.Dims, op.Axis), b.Literal(beyond).Broadcast(src.Dims),
		}, axes)
	})
}

func findInRows[T kernels.Ordered](b *plan.Builder, op prim.ArgReduce, dst, src plan.View) {
	if src.Dims[op.Axis] < machine.LongRow {
		findInShortRows[T](b, op, dst, src)
		return
	}
	kept, n, kernel := plan.Aligned(src.Without(op.Axis), dst), src.Dims[op.Axis], Reducer(b, op.Func, src.DType)
	from, to := kept[0].Walk(), kept[1].Walk()
	b.Split(dst.Len(), 20*machine.PerCall+2*machine.PerByte*float64(n*src.ElementSize()), func(w *sched.Worker, start, end int) error {
		for i := start; i < end; i++ {
			row := unsafe.Slice((*T)(from.At(src.At(w), i)), n)
			*(*int64)(to.At(dst.At(w), i)) = int64(findInRow(row, kernel, (*T)(w.Scratch(src.ElementSize())), op.Func == elem.Max))
		}
		return nil
	})
}

// findInShortRows turns a block of rows into columns, combines those, and notes where each equals the extremes.
// A branch on where a row's extreme lies could not be predicted.
func findInShortRows[T kernels.Ordered](b *plan.Builder, op prim.ArgReduce, dst, src plan.View) {
	n, size, turner := src.Dims[op.Axis], src.ElementSize(), b.Mover(src)
	search := NewTape(b, distanceToExtreme(), []tensor.DType{src.DType, src.DType, tensor.I32})
	blocks := plan.CutEvenly(dst.Len(), max(2*machine.ColumnTileBytes/max(size, 4)/n, 64), 64)
	turner.Expect(size, n*size, blocks.Size)
	combine, searchBack := rowCombiner(b, op.Func, src.DType, blocks.Size*size), search.overRows(-blocks.Size*size, 0, 0, 0)
	room, tile := shape.RoundUp(blocks.Size, 16)*max(size, 4), shape.RoundUp(blocks.Size, tileGranule)
	b.Split(blocks.Count, float64(n)*(4*machine.PerCall+4*machine.PerByte*float64(room)), func(w *sched.Worker, start, end int) error {
		scratch, values := strided.Matrix{Data: w.Scratch((n+2)*room + search.ScratchBytes(tile)), Row: room}, w.Pointers(len(search.Dtypes))
		extremes, places := scratch.At(0, 0), scratch.At(1, 0)
		columns := strided.Matrix{Data: scratch.At(2, 0), Row: blocks.Size * size, Column: size}
		search.Bind(values, scratch.At(n+2, 0), tile)
		values[1], values[2], values[search.Results[0]] = extremes, places, places
		for block := start; block < end; block++ {
			first, count := blocks.Block(block)
			rows := unsafe.Slice((*T)(src.At(w)), (first+count)*n)[first*n:]
			turner.Copy(columns, strided.Matrix{Data: unsafe.Pointer(&rows[0]), Row: size, Column: n * size}, n, count)
			combine(extremes, columns.Data, n, count)
			values[0] = columns.At(n-1, 0)
			searchBack(values, n, count)
			out := unsafe.Slice((*int64)(dst.At(w)), first+count)[first:]
			for i, place := range unsafe.Slice((*int32)(places), count) {
				out[i] = int64(place)
			}
		}
		return nil
	})
}

// distanceToExtreme steps back along a row. From an element, the row's extreme, and how far the next element is from
// the first extreme or NaN after it, it gives how far this one is.
func distanceToExtreme() prim.Expr {
	const element, extreme, next, zero, one, isExtreme, isNaN, isEither, further, distance = 0, 1, 2, 3, 4, 5, 6, 7, 8, 9
	return prim.Expr{Results: []int{distance}, Steps: []prim.Step{
		{DType: tensor.I32, Literal: string(binary.NativeEndian.AppendUint32(nil, 0))},
		{DType: tensor.I32, Literal: string(binary.NativeEndian.AppendUint32(nil, 1))},
		{Func: elem.Equal, DType: tensor.Bool, Args: [3]int{element, extreme}},
		{Func: elem.NotEqual, DType: tensor.Bool, Args: [3]int{element, element}},
		{Func: elem.Or, DType: tensor.Bool, Args: [3]int{isExtreme, isNaN}},
		{Func: elem.Add, DType: tensor.I32, Args: [3]int{next, one}},
		{Func: elem.Select, DType: tensor.I32, Args: [3]int{isEither, zero, further}},
	}}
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
	best, index := row[0], 0
	for first := 0; first < len(row); first += machine.SearchedStretch {
		reduce(unsafe.Pointer(extreme), unsafe.Pointer(&row[first]), min(machine.SearchedStretch, len(row)-first))
		if beats(*extreme, best, greatest) {
			best, index = *extreme, first
		}
	}
	for beats(best, row[index], greatest) {
		index++
	}
	return index
}
