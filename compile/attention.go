package compile

import (
	"math"
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/ops"
)

// matrixProduct is a Dot of batches of matrices. Its orders put each operand's axes as batch, rows, columns.
type matrixProduct struct {
	lhs, rhs           graph.Value
	lhsOrder, rhsOrder []int
}

func (p *matrixProduct) match(v graph.Value) bool {
	op, ok := opOf[prim.Dot](v)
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
func recogniseAttention(r *rewriter) rule {
	var scores, mixing matrixProduct
	var bias, mask, weights graph.Value
	var scale float64
	product := all(r.private, scores.match)
	usable := func(graph.Value) bool { return 0x1p-60 <= math.Abs(scale) && math.Abs(scale) <= 0x1p60 }
	scaled := all(r.private, either(
		all(applied(elem.Mul, product, r.anyNumber(&scale)), usable),
		all(applied(elem.Div, product, r.anyNumber(&scale)), func(graph.Value) bool { scale = 1 / scale; return true }, usable),
		all(product, func(graph.Value) bool { scale = 1; return true }),
	))
	biased := all(r.private, applied(elem.Add, scaled, capture(&bias)))
	masked := all(r.private, applied(elem.Add, biased, capture(&mask)))
	isNaN := all(r.private, applied(elem.NotEqual, capture(&weights), same(&weights)))
	cleared := all(r.private, applied(elem.Select, isNaN, r.number(0), same(&weights)))

	var unscaled graph.Value
	var factor float64
	shrunk := all(r.private, applied(elem.Mul, capture(&unscaled), r.anyNumber(&factor)))
	// takeScale moves an operand's factor to the scores, if the whole scale then still goes before the product.
	takeScale := func(operand graph.Value) graph.Value {
		inner := operand
		turn, turned := opOf[prim.Transpose](operand)
		if turned && r.private(operand) {
			inner = operand.Node().Operand(0)
		}
		if !shrunk(inner) || !(0x1p-6 <= factor && factor <= 1) || !(0x1p-28 <= math.Abs(scale) && math.Abs(scale) <= 1) || elem.Computed(inner.DType()) != inner.DType() {
			return r.value(operand)
		}
		if scale *= factor; turned {
			return ops.Transpose(r.value(unscaled), turn.Perm...)
		}
		return r.value(unscaled)
	}

	return func(n *graph.Node) graph.Value {
		if !is[prim.Dot](n) {
			return graph.Value{}
		}
		var options ops.AttentionOptions
		reads := 1
		if options.ZeroNaN = cleared(n.Operand(0)); options.ZeroNaN {
			reads = 3
		} else {
			weights = n.Operand(0)
		}
		if !is[prim.Softmax](weights.Node()) || !mixing.match(n.Result(0)) || !slices.Equal(mixing.lhsOrder, shape.Range(0, mixing.lhs.Rank())) {
			return graph.Value{}
		}
		if len(r.readers[weights.Node().ID()]) != reads {
			return r.decline(n, "attention is not fused, because something else reads its weights")
		}
		hasMask := false
		switch logits := weights.Node().Operand(0); {
		case biased(logits):
			options.Bias = r.value(bias)
		case masked(logits):
			options.Bias, hasMask = r.value(bias), true
		case !scaled(logits):
			return r.decline(n, "attention is not fused, because its scores are read twice, or are not a scaled and biased product")
		}
		q := ops.Transpose(takeScale(scores.lhs), scores.lhsOrder...)
		k := ops.MoveAxis(ops.Transpose(takeScale(scores.rhs), scores.rhsOrder...), -1, -2)
		options.Scale = scale
		fused := ops.Attention(q, k, ops.Transpose(r.value(mixing.rhs), mixing.rhsOrder...), options)
		if !hasMask || fused.Node() == nil {
			return fused
		}
		// The sum of the two biases could overflow where adding them in turn does not.
		op, _ := opOf[prim.Attention](fused)
		op.Mask = true
		return r.to.Apply(op, append(fused.Node().Operands(), r.value(mask))...)
	}
}
