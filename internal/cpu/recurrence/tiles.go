package recurrence

import (
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/shape"
)

// tiling takes every axis of some length for that of items which never meet, and cuts it into tiles.
// That is only a guess, which each node is checked against. The zero tiling cuts nothing.
type tiling struct{ items, size int }

// chooseTiling tries the longest axis of the state that each iteration replaces.
func chooseTiling(target jit.Target, op prim.While) tiling {
	items, lanes, elements := 0, target.VectorBytes(), 0
	for i, v := range op.Body.Graph.Results() {
		if !passedOn(op, i) && !updatedInPlace(op, i) && v.Rank() > 0 && !v.DType().IsComplex() {
			items, lanes, elements = max(items, slices.Max(v.Dims())), min(lanes, target.Lanes(v.DType())), elements+v.Len()
		}
	}
	size := lanes * machine.TileRegisters
	if elements < 2*items {
		size *= 2
	}
	if items <= size {
		return tiling{}
	}
	return tiling{items, size}
}

func (t tiling) count() int {
	if t.items == 0 {
		return 1
	}
	return shape.CeilDiv(t.items, t.size)
}

// axis returns that of the items, or -1.
func (t tiling) axis(dims []int) int {
	axis := slices.Index(dims, t.items)
	if t.items == 0 || axis < 0 {
		return -1
	}
	if slices.Contains(dims[axis+1:], t.items) {
		refuse("two axes are as long as that of its items")
	}
	return axis
}

// narrow returns the dims within a tile.
func (t tiling) narrow(dims []int) []int {
	dims = slices.Clone(dims)
	if axis := t.axis(dims); axis >= 0 {
		dims[axis] = t.size
	}
	return dims
}

// narrowView returns the op within a tile. The strides of the other views depend on no length.
func (t tiling) narrowView(op prim.View) prim.View {
	if reshape, ok := op.(prim.Reshape); ok {
		return prim.Reshape{Dims: t.narrow(reshape.Dims)}
	}
	return op
}

// mixes reports whether an item of a node's result may depend on another item, or on its own place among them.
func (t tiling) mixes(n *graph.Node) bool {
	out := n.Result(0)
	axis := t.axis(out.Dims())
	has := func(v graph.Value) bool { return t.axis(v.Dims()) >= 0 }
	if axis < 0 {
		return slices.ContainsFunc(n.Operands(), has)
	}
	keeps := func(operand int) bool { return t.axis(n.Operand(operand).Dims()) == axis }
	across := func(operand int, axes ...int) bool { return slices.Contains(axes, t.axis(n.Operand(operand).Dims())) }
	switch op := n.Op().(type) {
	case prim.Elementwise, prim.Transpose, prim.Broadcast, prim.Reduce, prim.ReduceBy, prim.ArgReduce:
		return false
	case prim.Slice, prim.DynamicSlice:
		return !keeps(0)
	case prim.DynamicUpdateSlice:
		return !keeps(1)
	case prim.Reshape:
		x := n.Operand(0)
		return !has(x) || shape.Count(x.Dims()[:t.axis(x.Dims())]) != shape.Count(out.Dims()[:axis])
	case prim.Iota:
		return op.Axis == axis
	case prim.Concatenate:
		return op.Axis == axis || slices.ContainsFunc(n.Operands(), func(v graph.Value) bool { return t.axis(v.Dims()) != axis })
	case prim.Pad:
		return op.Axes[axis] != prim.Padding{} || !keeps(0)
	case prim.Reverse:
		return across(0, op.Axes...)
	case prim.Cumulative:
		return across(0, op.Axis)
	case prim.Dot:
		return across(0, op.LHSContract...)
	default:
		return true
	}
}
