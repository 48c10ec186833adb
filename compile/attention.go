package compile

import (
	"math"
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/rewrite"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/ops"
)

// matrixProduct is a Dot of batches of matrices. Its orders put each operand's axes as batch, rows, columns.
type matrixProduct struct {
	lhs, rhs           graph.Value
	lhsOrder, rhsOrder []int
}

func (p *matrixProduct) match(v graph.Value) bool {
	op, ok := rewrite.OpOf[prim.Dot](v)
	if !ok || op.Policy != nil {
		return false
	}
	p.lhs, p.rhs = v.Node().Operand(0), v.Node().Operand(1)
	rows, columns := op.Free(p.lhs.Rank(), p.rhs.Rank())
	p.lhsOrder, p.rhsOrder = slices.Concat(op.LHSBatch, rows, op.LHSContract), slices.Concat(op.RHSBatch, op.RHSContract, columns)
	return len(rows) == 1 && len(columns) == 1 && len(op.LHSContract) == 1
}

// recogniseAttention finds softmax(q·kᵀ × scale + bias)·v, with or without the scale, and with up to two biases.
// PyTorch's exports scale q and k instead, and replace weights that are NaN by zeros.
func recogniseAttention(r *rewrite.Rewriter) rewrite.Rule {
	var scores, mixing matrixProduct
	var bias, mask, weights graph.Value
	var scale float64
	product := rewrite.All(r.Private, scores.match)
	usable := func(graph.Value) bool { return 0x1p-60 <= math.Abs(scale) && math.Abs(scale) <= 0x1p60 }
	scaled := rewrite.All(r.Private, rewrite.Either(
		rewrite.All(rewrite.Applied(elem.Mul, product, r.AnyNumber(&scale)), usable),
		rewrite.All(rewrite.Applied(elem.Div, product, r.AnyNumber(&scale)), func(graph.Value) bool { scale = 1 / scale; return true }, usable),
		rewrite.All(product, func(graph.Value) bool { scale = 1; return true }),
	))
	biased := rewrite.All(r.Private, rewrite.Applied(elem.Add, scaled, rewrite.Capture(&bias)))
	masked := rewrite.All(r.Private, rewrite.Applied(elem.Add, biased, rewrite.Capture(&mask)))
	isNaN := rewrite.All(r.Private, rewrite.Applied(elem.NotEqual, rewrite.Capture(&weights), rewrite.Same(&weights)))
	cleared := rewrite.All(r.Private, rewrite.Applied(elem.Select, isNaN, r.Number(0), rewrite.Same(&weights)))

	var unscaled graph.Value
	var factor float64
	shrunk := rewrite.All(r.Private, rewrite.Applied(elem.Mul, rewrite.Capture(&unscaled), r.AnyNumber(&factor)))
	// takeScale moves an operand's factor to the scores, if the whole scale then still goes before the product.
	takeScale := func(operand graph.Value) graph.Value {
		inner := operand
		turn, turned := rewrite.OpOf[prim.Transpose](operand)
		if turned && r.Private(operand) {
			inner = operand.Node().Operand(0)
		}
		if !shrunk(inner) || !(0x1p-6 <= factor && factor <= 1) || !(0x1p-28 <= math.Abs(scale) && math.Abs(scale) <= 1) || elem.Computed(inner.DType()) != inner.DType() {
			return r.Value(operand)
		}
		scale *= factor
		if turned {
			return ops.Transpose(r.Value(unscaled), turn.Perm...)
		}
		return r.Value(unscaled)
	}

	return func(n *graph.Node) graph.Value {
		if !rewrite.Is[prim.Dot](n) {
			return graph.Value{}
		}
		var options ops.AttentionOptions
		reads := 1
		options.ZeroNaN = cleared(n.Operand(0))
		if options.ZeroNaN {
			reads = 3
		} else {
			weights = n.Operand(0)
		}
		if !rewrite.Is[prim.Softmax](weights.Node()) || !mixing.match(n.Result(0)) || !slices.Equal(mixing.lhsOrder, shape.Range(0, mixing.lhs.Rank())) {
			return graph.Value{}
		}
		if len(r.Readers[weights.Node().ID()]) != reads {
			return r.Decline(n, "attention is not fused, because something else reads its weights")
		}
		hasMask := false
		switch logits := weights.Node().Operand(0); {
		case biased(logits):
			options.Bias = r.Value(bias)
		case masked(logits):
			options.Bias, hasMask = r.Value(bias), true
		case !scaled(logits):
			return r.Decline(n, "attention is not fused, because its scores are read twice, or are not a scaled and biased product")
		}
		q := ops.Transpose(takeScale(scores.lhs), scores.lhsOrder...)
		k := ops.MoveAxis(ops.Transpose(takeScale(scores.rhs), scores.rhsOrder...), -1, -2)
		options.Scale = scale
		fused := ops.Attention(q, k, ops.Transpose(r.Value(mixing.rhs), mixing.rhsOrder...), options)
		if !hasMask || fused.Node() == nil {
			return fused
		}
		// The sum of the two biases could overflow where adding them in turn does not.
		op, _ := rewrite.OpOf[prim.Attention](fused)
		op.Mask = true
		return r.To.Apply(op, append(fused.Node().Operands(), r.Value(mask))...)
	}
}
