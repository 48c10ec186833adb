package cpu

import (
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/cpu/conv"
	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/matmul"
	"github.com/plait-go/plait/internal/rewrite"
)

// JoinsItsNeighbours reports whether a node is a depthwise convolution of images that can be cut into enough bands to
// share among threads, of which each fits in a cache. A wide window has arithmetic enough to hide its memory.
func JoinsItsNeighbours(n *graph.Node) bool {
	op, ok := n.Op().(conv.Fused)
	x, y := n.Operand(0), n.Result(0)
	if !ok || len(op.Windows) != 2 || !op.IsDepthwise(x.Dim(3)) || op.IsWide() || x.Len() == 0 || y.Len() == 0 {
		return false
	}
	down, across := op.Windows[0], op.Windows[1]
	bandBytes := (float64(down.Size)*float64(down.Dilation) + float64(down.Stride)) * float64(max(x.Dim(2), y.Dim(2))*x.Dim(3)*x.DType().Size())
	return down.Interior == 0 && across.Interior == 0 && y.Dim(1) >= machine.SeparableLines && y.Dim(1)*y.Dim(2) >= machine.SeparablePixels &&
		y.Dim(2) >= machine.SeparableLines && bandBytes <= machine.MostBandBytes
}

// FuseSeparable joins a depthwise convolution with the pointwise ones around it.
func FuseSeparable(r *rewrite.Rewriter) rewrite.Rule {
	return func(n *graph.Node) graph.Value {
		after, isLinear := n.Op().(matmul.Linear)
		if (!after.Packed && !JoinsItsNeighbours(n)) || !r.Private(n.Operand(0)) {
			return graph.Value{}
		}
		operands := r.Operands(n)
		inner := operands[0].Node()
		var op conv.Separable
		switch first := inner.Op().(type) {
		case matmul.Linear:
			if isLinear || !first.Packed || first.Residual {
				return graph.Value{}
			}
			op.Before = first
			op.Depthwise, _ = n.Op().(conv.Fused)
		case conv.Fused:
			if !isLinear || !JoinsItsNeighbours(inner) {
				return graph.Value{}
			}
			op.Depthwise, op.After = first, after
		case conv.Separable:
			if !isLinear || first.After.N > 0 {
				return graph.Value{}
			}
			op.Before, op.Depthwise, op.After = first.Before, first.Depthwise, after
		default:
			return graph.Value{}
		}
		return r.To.Apply(op, slices.Concat(inner.Operands(), operands[1:])...)
	}
}
