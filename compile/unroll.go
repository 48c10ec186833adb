package compile

import (
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/constant"
	"github.com/plait-go/plait/internal/cpu"
	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/fold"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/rewrite"
)

const chainingPass = "fuse chains"

// unrollLoops writes out the few turns of a loop that works on each element of large tensors apart, as the rounds of a
// hash and the steps of a binary search do. They then fuse into one pass over memory.
func unrollLoops(target plan.Target, r *rewrite.Rewriter) rewrite.Rule {
	return func(n *graph.Node) graph.Value {
		if !target.Compiles() || !loopsOverElements(n) {
			return graph.Value{}
		}
		op, _ := n.Op().(prim.While)
		inputs := prim.RegionOperands(op.Regions(), r.Operands(n))
		var known fold.Folder
		for nodes := 0; nodes <= machine.MostUnrolledNodes; nodes += op.Body.Graph.NumNodes() + op.Cond.Graph.NumNodes() {
			goesOn, err := fold.Elements[bool](&known, r.To.Call(op.Cond.Graph, inputs[0]...)[0])
			if err != nil {
				break
			}
			if !goesOn[0] {
				return r.Several(n, inputs[1][:len(op.Body.Graph.Results())])
			}
			state := r.To.Call(op.Body.Graph, inputs[1]...)
			copy(inputs[0], state)
			copy(inputs[1], state)
		}
		return r.Decline(n, "it is not unrolled, since its turns are many, or not known beforehand")
	}
}

func loopsOverElements(n *graph.Node) bool {
	op, ok := n.Op().(prim.While)
	if !ok {
		return false
	}
	isLarge := func(v graph.Value) bool { return v.Len() >= machine.ChainedElements }
	hindersFusion := func(n *graph.Node) bool {
		switch n.Op().(type) {
		case *constant.Constant, prim.Elementwise, prim.GELU, prim.Iota, prim.Reshape, prim.Broadcast:
			return false
		case prim.View, prim.Concatenate, prim.DynamicSlice:
			return isLarge(n.Result(0))
		default:
			return !n.IsInput() && !cpu.IsLookup(n)
		}
	}
	isComputed := func(v graph.Value) bool { return isLarge(v) && !v.Node().IsInput() }
	return slices.ContainsFunc(op.Body.Graph.Results(), isComputed) && !hasNode(op.Body.Graph, hindersFusion) && !hasNode(op.Cond.Graph, hindersFusion)
}
