package cpu

import (
	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/matmul"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/rewrite"
	"github.com/plait-go/plait/ops"
)

// PackLoopWeights packs the weights that a loop reads from outside before it starts, and not in every step.
// Those that are constant are then folded. The body packs the constants that it holds itself.
func PackLoopWeights(target plan.Target, r *rewrite.Rewriter) rewrite.Rule {
	foldable := rewrite.FindFoldable(r.Usage)
	return func(n *graph.Node) graph.Value {
		l, ok := r.OpenLoop(n)
		if !ok {
			return graph.Value{}
		}
		_, steps := l.Count()
		packed, room := map[*graph.Node]graph.Value{}, rewrite.MostHoistedBytes
		for product := range l.Body.All() {
			op, ok := asLinear(target, product)
			weights := product.Operand(1)
			if !ok || !l.IsFixed(weights) || !rewrite.Source(weights).Node().IsInput() {
				continue
			}
			pack := matmul.Pack{Width: matmul.TilingOf(target, weights.DType()).PanelWidth(weights.Dim(1 - op.RHSContract[0]))}
			v := r.To.Apply(pack, ops.MoveAxis(l.Outside(weights), op.RHSContract[0], 0))
			switch {
			case r.To.Err() != nil || !rewrite.WorthFolding(v.Node()):
			case foldable[l.Operand(rewrite.Source(weights)).Node().ID()]:
				packed[product] = v
			case steps >= machine.StepsWorthPacking && v.Type().ByteSize() <= room:
				packed[product], room = v, room-v.Type().ByteSize()
			}
		}
		if len(packed) == 0 {
			return graph.Value{}
		}
		return r.Several(n, l.Rebuild(nil, func(body *rewrite.Region, _ []graph.Value) []graph.Value {
			body.Copy(func(product *graph.Node) graph.Value {
				weights, ok := packed[product]
				if !ok {
					return graph.Value{}
				}
				op, _ := product.Op().(prim.Dot)
				rows := ops.MoveAxis(body.Value(product.Operand(0)), op.LHSContract[0], -1)
				return body.To.Apply(matmul.Linear{N: product.Result(0).Dim(-1), Packed: true}, rows, body.Capture(weights))
			})
			return body.Next()
		}))
	}
}
