package recurrence

import (
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/fold"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/rewrite"
	"github.com/plait-go/plait/tensor"
)

// passedOn reports whether a loop never changes a part of its state.
func passedOn(op prim.While, i int) bool {
	return op.Body.Graph.Results()[i] == op.Body.Graph.Arguments()[i]
}

// updatedInPlace reports whether a part of a loop's state stays in memory, where the body changes windows of it.
func updatedInPlace(op prim.While, i int) bool {
	v := op.Body.Graph.Arguments()[i]
	return !passedOn(op, i) && v.Len() > machine.MostStateInRegisters && source(op.Body.Graph.Results()[i]) == v
}

// source returns the value of which v is an update, or else v.
func source(v graph.Value) graph.Value {
	for {
		n, from := v.Node(), graph.Value{}
		switch op := n.Op().(type) {
		case prim.DynamicUpdateSlice, prim.Scatter, prim.Barrier:
			from = n.Operand(v.Index())
		case prim.While:
			if updatedInPlace(op, v.Index()) {
				from = n.Operand(v.Index())
			}
		case prim.Switch:
			from = sourceOfBranches(n, op, v.Index())
		}
		if from == (graph.Value{}) {
			return v
		}
		v = from
	}
}

// sourceOfBranches returns the operand of which every branch returns an update, or the zero Value.
func sourceOfBranches(n *graph.Node, op prim.Switch, result int) (common graph.Value) {
	for i, operands := range prim.RegionOperands(op.Branches, n.Operands()[1:]) {
		g := op.Branches[i].Graph
		argument := slices.Index(g.Arguments(), source(g.Results()[result]))
		if argument < 0 || (i > 0 && operands[argument] != common) {
			return graph.Value{}
		}
		common = operands[argument]
	}
	return common
}

// tripCount returns the iterations of an innermost loop that counts from one small constant up to another.
func tripCount(op prim.While, operands []value) (trips int, ok bool) {
	var count, limit, step graph.Value
	cond, body := op.Cond.Graph, op.Body.Graph
	if !rewrite.Applied(elem.Less, rewrite.Capture(&count), rewrite.Capture(&limit))(cond.Results()[0]) || hasLoop(body) ||
		(count.DType() != tensor.I32 && count.DType() != tensor.I64) {
		return 0, false
	}
	i := slices.Index(cond.Arguments(), count)
	if i < 0 || i >= len(body.Results()) || !rewrite.Applied(elem.Add, rewrite.Same(&body.Arguments()[i]), rewrite.Capture(&step))(body.Results()[i]) {
		return 0, false
	}
	ok = true
	known := func(v graph.Value, region int) int {
		var x []element
		if at := slices.Index(op.Regions()[region].Graph.Arguments(), v); at >= 0 && (v == count || at >= len(body.Results()) || passedOn(op, at)) {
			x = prim.RegionOperands(op.Regions(), operands)[region][at].elements
		} else if numbers, err := fold.Elements[int64](new(fold.Folder), v); err == nil {
			x = []element{{bits: uint64(numbers[0])}}
		}
		if len(x) == 0 || x[0].register != nil || max(int64(x[0].bits), -int64(x[0].bits+1)) > machine.MostCountedTrips {
			ok = false
			return 0
		}
		return int(x[0].bits)
	}
	from, to, by := known(count, 0), known(limit, 0), known(step, 1)
	if !ok || by <= 0 {
		return 0, false
	}
	return max(0, (to-from+by-1)/by), true
}

func hasLoop(g *graph.Graph) bool {
	for n := range g.All() {
		switch op := n.Op().(type) {
		case prim.While, prim.Scan:
			return true
		case prim.Nested:
			if slices.ContainsFunc(op.Regions(), func(r prim.Region) bool { return hasLoop(r.Graph) }) {
				return true
			}
		}
	}
	return false
}
