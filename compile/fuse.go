package compile

import (
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/prim"
)

// These bound one expression. Each of its operands needs a tile in L1, and is kept in memory until it runs.
const (
	mostSteps  = 32
	mostStored = 8 // operands that are not broadcasts
)

// withStored adds the operands of a node that no expression could compute in passing.
func withStored(values []graph.Value, n *graph.Node) []graph.Value {
	for i := range n.NumOperands() {
		if v := n.Operand(i); elementwiseFunc(v.Node()) == elem.None && storedElements(v) == v.Len() && !slices.Contains(values, v) {
			values = append(values, v)
		}
	}
	return values
}

func elementwiseFunc(n *graph.Node) elem.Func {
	switch op := n.Op().(type) {
	case prim.Elementwise:
		return op.Func
	case prim.GELU:
		return op.Func()
	default:
		return elem.None
	}
}

// fuseElementwise makes one node of each elementwise node or reduction, and all the elementwise nodes that only it needs.
func fuseElementwise(r *rewriter) rule {
	root := make([]*graph.Node, len(r.readers))
	members, stored := map[*graph.Node][]*graph.Node{}, map[*graph.Node][]graph.Value{}
	for _, n := range slices.Backward(r.live) {
		if is[prim.Reduce](n) {
			root[n.ID()], members[n] = n, []*graph.Node{n}
		}
		if elementwiseFunc(n) == elem.None {
			continue
		}
		group := commonRoot(r.readers[n.ID()], root)
		if len(members[group]) == mostSteps || len(withStored(stored[group], n)) > mostStored {
			r.decline(n, "it is not fused into its reader, whose expression is as large as one can be")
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
			operands[i] = r.value(v)
		}
		if reduces {
			return r.to.Apply(prim.FusedReduce{Reduce: reduction, Expr: expr}, operands...)
		}
		return r.to.Apply(prim.Fused{Expr: expr}, operands...)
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
		for _, v := range operandsOf(n) {
			if !slices.Contains(computed, v) && !slices.Contains(operands, v) {
				operands = append(operands, v)
			}
		}
	}
	values := slices.Concat(operands, computed)
	for _, n := range nodes {
		step := prim.Step{Func: elementwiseFunc(n), DType: n.Result(0).DType()}
		for i, v := range operandsOf(n) {
			step.Args[i] = slices.Index(values, v)
		}
		expr.Steps = append(expr.Steps, step)
	}
	for _, v := range results {
		expr.Results = append(expr.Results, slices.Index(values, v))
	}
	return expr, operands
}
