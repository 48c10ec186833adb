package loops

import (
	"unsafe"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/tensor"
)

func structureRules() []plan.Rule {
	x := plan.Square()
	iotaLike := func(x []graph.Value) graph.Value { return x[0].Graph().Apply(prim.Iota{Type: x[0].Type()}) }
	return []plan.Rule{
		plan.For(copyOperand, plan.Applying(prim.Copy{}, x)).InPlaceOn(1),
		viewRule(prim.Transpose{Perm: []int{1, 0}}),
		viewRule(prim.Reshape{Dims: []int{4, 9}}),
		viewRule(prim.Broadcast{Dims: []int{2, 6, 6}, Axes: []int{1, 2}}),
		viewRule(prim.Slice{Start: []int{1, 0}, Limit: []int{5, 6}, Step: []int{1, 2}}),
		viewRule(prim.Reverse{Axes: []int{1}}),
		viewRule(prim.Diagonal{}),
		plan.For(embedDiagonal, plan.Applying(prim.EmbedDiagonal{}, x)),
		plan.For(triangle, plan.Applying(prim.Triangle{}, x)).InPlaceOn(1),
		plan.For(concatenate, plan.Applying(prim.Concatenate{Axis: 1}, x, x)),
		plan.For(padOperand, plan.Applying(prim.Pad{Axes: []prim.Padding{{Low: 1, High: -1}, {Interior: 1}}}, x, plan.Dims())),
		plan.For(countAlongAxis, plan.Calling("iota", iotaLike, x)),
	}
}

type viewOp interface {
	graph.Op
	prim.View
}

// viewRule copies what a view shows. In a graph a view needs no plan.
func viewRule[Op viewOp](example Op) plan.Rule {
	return plan.For(func(b *plan.Builder, op Op, out, in []plan.View) {
		Copy(b, out[0], ViewOf(b, op, out[0].Dims, in[0]))
	}, plan.Applying(example, plan.Square()))
}

func copyOperand(b *plan.Builder, _ prim.Copy, out, in []plan.View) { Copy(b, out[0], in[0]) }

func padOperand(b *plan.Builder, op prim.Pad, out, in []plan.View) {
	pad(b, out[0], in[0], in[1], op.Axes)
}

func countAlongAxis(b *plan.Builder, op prim.Iota, out, _ []plan.View) {
	fillWithIndices(b, out[0], op.Axis)
}

func embedDiagonal(b *plan.Builder, op prim.EmbedDiagonal, out, in []plan.View) {
	dst, src := out[0], in[0]
	Copy(b, dst, b.Zero(dst.DType).Broadcast(dst.Dims))
	strides, offset, _ := prim.Diagonal(op).Strides(dst.Layout)
	dst.Offset += offset * dst.ElementSize()
	Copy(b, dst.With(src.Dims, strides), src)
}

func triangle(b *plan.Builder, op prim.Triangle, out, in []plan.View) {
	dst, src := out[0], in[0]
	rank := dst.Rank()
	rows, columns := dst.Dims[rank-2], dst.Dims[rank-1]
	// Whether (i, j) is kept depends on j - i alone, so one line of flags, shifted for each row, is the whole mask.
	flags, zero := b.Temp(tensor.Bool, rows+columns-1), b.Zero(dst.DType)
	b.Split(flags.Len(), 1, func(w *sched.Worker, start, end int) error {
		for i := start; i < end; i++ {
			gap := i - (rows - 1)
			*(*bool)(unsafe.Add(flags.At(w), i)) = gap == op.Offset || (gap > op.Offset) == op.Upper
		}
		return nil
	})
	mask := flags.Slice(0, rows-1, columns, 1).With([]int{rows, columns}, []int{-1, 1})
	Apply(b, elem.Select, dst, mask.Broadcast(dst.Dims, rank-2, rank-1), src, zero.Broadcast(dst.Dims))
}

func concatenate(b *plan.Builder, op prim.Concatenate, out, in []plan.View) {
	dst, parts := out[0], in
	if joinShortRows(b, dst, parts, op.Axis) {
		return
	}
	b.Together(func() {
		start := 0
		for _, part := range parts {
			Copy(b, dst.Slice(op.Axis, start, part.Dims[op.Axis], 1), part)
			start += part.Dims[op.Axis]
		}
	})
}

// joinShortRows has one thread write all the parts that share a cache line, and reports whether they do.
func joinShortRows(b *plan.Builder, dst plan.View, parts []plan.View, axis int) bool {
	rows := shape.Count(dst.Dims[:axis])
	if dst.Len() == 0 || dst.ByteSize()/rows > machine.TransposeSide {
		return false
	}
	var all []plan.Matrices
	for _, v := range append([]plan.View{dst}, parts...) {
		matrix, merges := v.Reshape(rows, v.Len()/rows)
		if !merges || v.Len() == 0 {
			return false
		}
		all = append(all, matrix.Matrices())
	}
	mover, blocks := b.Mover(dst), plan.CutInto(rows, machine.CopyBlockBytes/2/(dst.ByteSize()/rows))
	b.Split(blocks.Count, float64(len(parts))*(machine.PerCall+float64(blocks.Size)), func(w *sched.Worker, start, end int) error {
		for block := start; block < end; block++ {
			first, height := blocks.Block(block)
			column := 0
			for i, part := range parts {
				mover.Copy(all[0].Item(w, 0).From(first, column), all[1+i].Item(w, 0).From(first, 0), height, part.Len()/rows)
				column += part.Len() / rows
			}
		}
		return nil
	})
	return true
}

func fillWithIndices(b *plan.Builder, dst plan.View, axis int) {
	line := b.Temp(tensor.I64, dst.Dims[axis])
	b.Split(line.Len(), 0.5, func(w *sched.Worker, start, end int) error {
		indices := unsafe.Slice((*int64)(line.At(w)), end)
		for i := start; i < end; i++ {
			indices[i] = int64(i)
		}
		return nil
	})
	Convert(b, dst, line.Broadcast(dst.Dims, axis))
}
