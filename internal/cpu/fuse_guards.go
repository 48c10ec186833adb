package cpu

import (
	"math"
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/cpu/index"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/rewrite"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

// MayHaveGuard reports whether a node takes single indices, of an axis that i32 can count, and has no check of its own.
func MayHaveGuard(n *graph.Node) bool {
	var m prim.IndexMap
	switch op := n.Op().(type) {
	case prim.Gather:
		if !op.Checked {
			m = op.IndexMap
		}
	case prim.Scatter:
		if !op.Checked && n.NumOperands() == 3 {
			m = op.IndexMap
		}
	}
	return len(m.IndexedAxes) == 1 && n.Operand(0).Dim(m.IndexedAxes[0]) <= math.MaxInt32 && n.Result(0).Len() > 0 &&
		(n.Operand(1).DType() == tensor.I32 || n.Operand(1).DType() == tensor.I64)
}

// FuseGuards has gathers and scatters do what JAX writes around them: counting negative indices from the end, and
// replacing windows that are out of range. Indices in range then need no pass of their own.
func FuseGuards(r *rewrite.Rewriter) rewrite.Rule {
	return func(n *graph.Node) graph.Value {
		var filler []graph.Value
		if gather := replacedOutOfRange(r, n); gather != nil {
			corner := make([]int, n.Result(0).Rank())
			n, filler = gather, append(filler, ops.Reshape(ops.Slice(r.Value(n.Operand(2)), corner, slices.Repeat([]int{1}, len(corner)), nil)))
		} else if !MayHaveGuard(n) {
			return graph.Value{}
		}
		indices, guard := unguarded(r, n.Operand(1))
		if guard == (index.Guard{}) && filler == nil {
			return graph.Value{}
		}
		operands := append(r.Operands(n), filler...)
		operands[1] = ops.Reshape(r.Value(indices), n.Operand(1).Dims()...)
		if op, ok := n.Op().(prim.Gather); ok {
			return r.To.Apply(index.GuardedGather{Gather: op, Guard: guard}, operands...)
		}
		op, _ := n.Op().(prim.Scatter)
		return r.To.Apply(index.GuardedScatter{Scatter: op, Guard: guard}, operands...)
	}
}

// unguarded returns the indices that others are computed from, under any dims, and how.
func unguarded(r *rewrite.Rewriter, indices graph.Value) (graph.Value, index.Guard) {
	var inner graph.Value
	var guard index.Guard
	var wrap float64
	peel := func(p rewrite.Pattern) bool {
		found := rewrite.Reshaped(p)(indices)
		if found {
			indices = inner
		}
		return found
	}
	narrowed := rewrite.Applied(elem.Convert, rewrite.All(rewrite.Capture(&inner), func(v graph.Value) bool { return v.DType() == tensor.I64 }))
	wrapped := rewrite.All(rewrite.Applied(elem.Select, rewrite.Applied(elem.Less, rewrite.Capture(&inner), r.Number(0)), rewrite.Applied(elem.Add, rewrite.Same(&inner), r.AnyNumber(&wrap)), rewrite.Same(&inner)),
		func(graph.Value) bool { return wrap > 0 && wrap <= math.MaxInt32 })
	guard.NarrowsLast = indices.DType() == tensor.I32 && peel(narrowed)
	if peel(wrapped) {
		guard.Wrap = int(wrap)
		guard.NarrowsFirst = indices.DType() == tensor.I32 && peel(narrowed)
	}
	return indices, guard
}

// replacedOutOfRange returns the gather, if there is one, whose windows a node keeps where they fit and otherwise
// replaces by one value.
func replacedOutOfRange(r *rewrite.Rewriter, n *graph.Node) *graph.Node {
	if rewrite.ElementwiseFunc(n) != elem.Select {
		return nil
	}
	gather := n.Operand(1).Node()
	op, ok := gather.Op().(prim.Gather)
	if !ok || !MayHaveGuard(gather) || !r.Private(n.Operand(1)) || rewrite.StoredElements(n.Operand(2)) != 1 {
		return nil
	}
	indices, axis := gather.Operand(1), op.IndexedAxes[0]
	last := gather.Operand(0).Dim(axis) - max(op.Sizes[axis], 1)
	fits := rewrite.Reshaped(rewrite.Applied(elem.And, rewrite.Applied(elem.GreaterEqual, rewrite.Same(&indices), r.Number(0)), rewrite.Applied(elem.LessEqual, rewrite.Same(&indices), r.Number(float64(last)))))

	// The mask must hold one flag for each index, in their order, which is repeated over its window.
	mask, layout := rewrite.Origin(n.Operand(0))
	positions := shape.Others(layout.Rank(), op.WindowAxes)
	flags := tensor.Layout{Type: tensor.Type{DType: tensor.Bool, Dims: shape.Pick(layout.Dims, positions)}, Strides: shape.Pick(layout.Strides, positions)}
	varies := func(axis int) bool { return layout.Dims[axis] > 1 && layout.Strides[axis] != 0 }
	if mask.Len() != indices.Len() || !flags.IsContiguous() || slices.ContainsFunc(op.WindowAxes, varies) {
		return nil
	}
	if rewrite.Is[prim.Reduce](mask.Node()) && mask.Node().Operand(0).Len() == mask.Len() {
		mask = mask.Node().Operand(0)
	}
	if !fits(mask) {
		return nil
	}
	return gather
}
