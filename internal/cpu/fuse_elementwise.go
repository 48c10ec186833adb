package cpu

import (
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/cpu/loops"
	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/rewrite"
)

// withStored adds the operands of a node that no expression could compute in passing.
func withStored(values []graph.Value, n *graph.Node) []graph.Value {
	for i := range n.NumOperands() {
		if v := n.Operand(i); rewrite.ElementwiseFunc(v.Node()) == elem.None && rewrite.StoredElements(v) == v.Len() && !slices.Contains(values, v) {
			values = append(values, v)
		}
	}
	return values
}

// FuseElementwise makes one node of each elementwise node or reduction, and all the elementwise nodes that only it needs.
func FuseElementwise(r *rewrite.Rewriter) rewrite.Rule {
	root := make([]*graph.Node, len(r.Readers))
	members, stored := map[*graph.Node][]*graph.Node{}, map[*graph.Node][]graph.Value{}
	for _, n := range slices.Backward(r.Live) {
		if rewrite.Is[prim.Reduce](n) {
			root[n.ID()], members[n] = n, []*graph.Node{n}
		}
		if rewrite.ElementwiseFunc(n) == elem.None {
			continue
		}
		group := commonRoot(r.Readers[n.ID()], root)
		if len(members[group]) == machine.MostFusedSteps || len(withStored(stored[group], n)) > machine.MostFusedOperands {
			r.Decline(n, "it is not fused into its reader, whose expression is as large as one can be")
			group = nil
		}
		if group == nil {
			group = n
		}
		stored[group] = withStored(stored[group], n)
		root[n.ID()], members[group] = group, append(members[group], n)
	}
	return func(n *graph.Node) graph.Value {
		group := members[n]
		if len(group) < 2 {
			return graph.Value{}
		}
		slices.Reverse(group)
		reduction, reduces := n.Op().(prim.Reduce)
		if reduces {
			group = group[:len(group)-1]
		}
		expr, operands := expressionOf(group, group[len(group)-1].Results())
		for i, v := range operands {
			operands[i] = r.Value(v)
		}
		if reduces {
			return r.To.Apply(loops.FusedReduce{Reduce: reduction, Expr: expr}, operands...)
		}
		return r.To.Apply(loops.Fused{Expr: expr}, operands...)
	}
}

func commonRoot(readers, root []*graph.Node) (common *graph.Node) {
	for _, reader := range readers {
		if reader == nil || root[reader.ID()] == nil || (common != nil && root[reader.ID()] != common) {
			return nil
		}
		common = root[reader.ID()]
	}
	return common
}

// expressionOf returns elementwise nodes, which are in order, as an expression of the other values that they read.
func expressionOf(nodes []*graph.Node, results []graph.Value) (expr prim.Expr, operands []graph.Value) {
	computed := make([]graph.Value, len(nodes))
	for i, n := range nodes {
		computed[i] = n.Result(0)
		for _, v := range n.AllOperands() {
			if !slices.Contains(computed, v) && !slices.Contains(operands, v) {
				operands = append(operands, v)
			}
		}
	}
	values := slices.Concat(operands, computed)
	for _, n := range nodes {
		step := prim.Step{Func: rewrite.ElementwiseFunc(n), DType: n.Result(0).DType()}
		for i, v := range n.AllOperands() {
			step.Args[i] = slices.Index(values, v)
		}
		expr.Steps = append(expr.Steps, step)
	}
	for _, v := range results {
		expr.Results = append(expr.Results, slices.Index(values, v))
	}
	return expr, operands
}
