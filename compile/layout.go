package compile

import (
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/rewrite"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/ops"
)

// transposed is ops.Transpose that joins with a transposition before it.
func transposed(v graph.Value, perm []int) graph.Value {
	if first, ok := rewrite.OpOf[prim.Transpose](v); ok {
		return ops.Transpose(v.Node().Operand(0), shape.Pick(first.Perm, perm)...)
	}
	return ops.Transpose(v, perm...)
}

// sinkTransposes moves a transposition past the ops that do not care for the order of the axes, until it meets its
// inverse. A net of convolutions, each between two transpositions, then stays channels-last from end to end.
func sinkTransposes(r *rewrite.Rewriter) rewrite.Rule {
	return rewrite.FirstOf(sinkThroughNorms(r), func(n *graph.Node) graph.Value {
		operands := r.Operands(n)
		if op, ok := n.Op().(prim.Transpose); ok {
			return transposed(operands[0], op.Perm)
		}
		perm := sharedTransposition(n, operands)
		if perm == nil {
			return graph.Value{}
		}
		op, back := n.Op(), shape.Inverse(perm)
		switch moved := op.(type) {
		case prim.Concatenate:
			op = prim.Concatenate{Axis: perm[moved.Axis]}
		case prim.Pad:
			op = prim.Pad{Axes: shape.Pick(moved.Axes, back)}
		}
		for i, v := range operands {
			if v.Rank() == len(perm) {
				operands[i] = transposed(v, back)
			}
		}
		return ops.Transpose(r.To.Apply(op, operands...), perm...)
	})
}

func isComputed(v graph.Value) bool { return rewrite.Computes(v.Node()) && !v.Node().IsInput() }

// isWorthSinking reports whether a transposition is of the result of a convolution or the like. Images that have been
// enlarged are such a result under some views.
func isWorthSinking(op prim.Transpose, v graph.Value) bool {
	for len(op.Perm) > 3 && isChannelsFirst(op.Perm) && rewrite.Is[prim.View](v.Node()) {
		v = v.Node().Operand(0)
	}
	return isComputed(v)
}

// sharedTransposition returns the permutation by which all the operands that are stored whole have been transposed
// from the results of convolutions or the like, if the node could as well be applied before it.
func sharedTransposition(n *graph.Node, operands []graph.Value) (perm []int) {
	switch n.Op().(type) {
	case prim.Elementwise, prim.GELU, prim.Concatenate:
	case prim.Pad:
		operands = operands[:1]
	default:
		return nil
	}
	for _, v := range operands {
		op, isTransposed := rewrite.OpOf[prim.Transpose](v)
		switch {
		case isTransposed && isWorthSinking(op, v.Node().Operand(0)) && (perm == nil || slices.Equal(perm, op.Perm)):
			perm = op.Perm
		case rewrite.StoredElements(v) == v.Len():
			return nil
		}
	}
	return perm
}

func readsTransposed(n *graph.Node) bool {
	sinks := rewrite.Is[prim.Elementwise](n) || rewrite.Is[prim.GELU](n) || rewrite.Is[prim.Concatenate](n) || rewrite.Is[prim.Pad](n)
	if rewrite.Is[prim.LayerNorm](n) {
		_, ok := imagesUnder(n.Operand(0))
		return ok
	}
	for i := 0; sinks && i < n.NumOperands(); i++ {
		if rewrite.Is[prim.Transpose](n.Operand(i).Node()) {
			return true
		}
	}
	return false
}
