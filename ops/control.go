package ops

import (
	"errors"
	"fmt"
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/tensor"
)

// region builds a body that takes values like the shared ones, and appends what it captures to operands.
func region(g *graph.Graph, shared []graph.Value, build func([]graph.Value) []graph.Value, operands *[]graph.Value) prim.Region {
	body, captured := g.Body(graph.Types(shared), build)
	*operands = append(*operands, captured...)
	return prim.Region{Graph: body, Captures: len(captured)}
}

// While replaces the state by what body returns for as long as cond returns a true scalar, and returns the last state.
// Both functions are called once, to build the loop, and may read any value from outside it. The state keeps its types.
func While(state []graph.Value, cond func(state []graph.Value) graph.Value, body func(state []graph.Value) []graph.Value) []graph.Value {
	g := graphOf(state...)
	if g == nil || cond == nil || body == nil {
		return failAll(len(state), "while", errors.New("a function is nil"), state...)
	}
	operands := slices.Clone(state)
	var op prim.While
	op.Cond = region(g, state, func(args []graph.Value) []graph.Value { return []graph.Value{cond(args)} }, &operands)
	op.Body = region(g, state, body, &operands)
	if g.Err() == nil && (draws(op.Cond) || draws(op.Body)) {
		return drawingWhile(g, op, operands)
	}
	return applyAll(len(state), op, operands...)
}

// Branch builds one alternative of [Cond] or [Switch]. It is called once, and may read any value from outside.
type Branch func() []graph.Value

// Cond computes only the branch that a bool scalar picks. Both return values of the same types.
func Cond(condition graph.Value, ifTrue, ifFalse Branch) []graph.Value {
	if !condition.Type().Equal(tensor.Type{DType: tensor.Bool}) {
		fail("case", fmt.Errorf("the condition is %v, not a bool scalar", condition), condition)
	}
	return Switch(Convert(condition, tensor.I32), ifFalse, ifTrue)
}

// Switch computes only the branch that an i32 scalar picks, or the last if that is out of range.
func Switch(index graph.Value, branches ...Branch) []graph.Value {
	g, operands, results := index.Graph(), []graph.Value{index}, 0
	var op prim.Switch
	for _, branch := range branches {
		if branch == nil {
			fail("case", errors.New("a branch is nil"), index)
			continue
		}
		// Even in a graph that has failed, the caller counts on as many results as a branch returns.
		build := func([]graph.Value) []graph.Value {
			values := branch()
			results = max(results, len(values))
			return values
		}
		if g == nil || g.Err() != nil {
			build(nil)
		} else {
			op.Branches = append(op.Branches, region(g, nil, build, &operands))
		}
	}
	return applyAll(results, op, operands...)
}

// Barrier returns its operands. What reads a result starts only when all the operands are there, and is never merged
// with what reads the operand itself.
func Barrier(values ...graph.Value) []graph.Value {
	return applyAll(len(values), prim.Barrier{}, values...)
}
