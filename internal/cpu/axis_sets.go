package cpu

import (
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/constant"
	"github.com/plait-go/plait/internal/cpu/matmul"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/shape"
)

type valueAxis struct {
	value graph.Value
	axis  int
}

// mixed is in the set of the axes along which some op mixes elements, or may.
var mixed = valueAxis{}

// axisSets is a union-find of axes. Those of a set have one size, and entry i along one depends only on entry i along the others.
type axisSets map[valueAxis]valueAxis

func (s axisSets) find(a valueAxis) valueAxis {
	parent, ok := s[a]
	if !ok {
		return a
	}
	s[a] = s.find(parent)
	return s[a]
}

func (s axisSets) join(a, b valueAxis) {
	if a, b = s.find(a), s.find(b); a != b {
		s[a] = b
	}
}

// joinAxes joins each axis of an operand to the one of the result that it becomes. One that becomes -1 is mixed.
func (s axisSets) joinAxes(operand, result graph.Value, becomes func(axis int) int) {
	for axis := range operand.Rank() {
		other := mixed
		if to := becomes(axis); to >= 0 {
			other = valueAxis{result, to}
		}
		s.join(valueAxis{operand, axis}, other)
	}
}

// joinAll joins the axes of two values of one rank where they are apart and as long, and mixes the others.
func (s axisSets) joinAll(operand, result graph.Value, isApart func(axis int) bool) {
	for axis := range operand.Rank() {
		s.join(valueAxis{operand, axis}, valueAxis{result, axis})
		if operand.Dim(axis) != result.Dim(axis) || !isApart(axis) {
			s.join(valueAxis{result, axis}, mixed)
		}
	}
}

func (s axisSets) mix(values ...graph.Value) {
	for _, v := range values {
		s.joinAxes(v, v, func(int) int { return -1 })
	}
}

// joinThrough adds what a node does with the axes of its operands.
func (s axisSets) joinThrough(n *graph.Node) {
	x, result := n.Operand(0), n.Result(0)
	alike := func(isApart func(axis int) bool) {
		for _, v := range n.AllOperands() { // each is a scalar, or of the result's rank
			s.joinAll(v, result, isApart)
		}
	}
	switch op := n.Op().(type) {
	case *constant.Constant:
	case prim.Elementwise, prim.GELU, prim.Slice, prim.DynamicSlice, prim.DynamicUpdateSlice:
		alike(func(int) bool { return true })
	case prim.Concatenate:
		alike(func(axis int) bool { return axis != op.Axis })
	case prim.Transpose:
		s.joinAxes(x, result, func(axis int) int { return slices.Index(op.Perm, axis) })
	case prim.Broadcast:
		s.joinAxes(x, result, func(axis int) int {
			if x.Dim(axis) != op.Dims[op.Axes[axis]] {
				return -1
			}
			return op.Axes[axis]
		})
	case prim.Reshape:
		s.joinAxes(x, result, func(axis int) int { return sameAxis(x, axis, result) })
		s.joinAxes(result, x, func(axis int) int { return sameAxis(result, axis, x) })
	case prim.Reduce:
		s.joinAxes(x, result, func(axis int) int { return slices.Index(shape.Others(x.Rank(), op.Axes), axis) })
	case prim.Dot:
		lhsFree, rhsFree := op.Free(x.Rank(), n.Operand(1).Rank())
		lhsAxes, rhsAxes := slices.Concat(op.LHSBatch, lhsFree), slices.Concat(op.RHSBatch, slices.Repeat([]int{-1}, len(lhsFree)), rhsFree)
		s.joinAxes(x, result, func(axis int) int { return slices.Index(lhsAxes, axis) })
		s.joinAxes(n.Operand(1), result, func(axis int) int { return slices.Index(rhsAxes, axis) })
	case matmul.Linear, prim.LayerNorm:
		s.joinAll(x, result, func(axis int) bool { return axis < x.Rank()-1 })
		s.mix(n.Operands()[1:]...)
	default:
		if !n.IsInput() {
			s.mix(slices.Concat(n.Operands(), n.Results())...)
		}
	}
}

// sameAxis returns the axis that one of a value is in a reshaped one, or -1 if it is split or joined.
func sameAxis(v graph.Value, axis int, reshaped graph.Value) int {
	for other, size := range reshaped.Dims() {
		if size == v.Dim(axis) && v.Len() > 0 && shape.Count(reshaped.Dims()[:other]) == shape.Count(v.Dims()[:axis]) {
			return other
		}
	}
	return -1
}
