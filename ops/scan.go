package ops

import (
	"errors"
	"fmt"
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/derive"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/tensor"
)

// ScanBody is one step of a [Scan]. It gets the carried values and one entry of each sequence, and returns the values
// to carry on, of the same types, and one entry of each new sequence. It is called once, and may read any value from
// outside.
type ScanBody func(carry, entries []graph.Value) (next, outputs []graph.Value)

// Scan runs a loop for a fixed number of steps, along the first axis of the sequences. It returns the last carried
// values, and each output of the body stacked along a new first axis. There must be a carried value or a sequence.
func Scan(steps int, carry, sequences []graph.Value, body ScanBody) (last, stacked []graph.Value) {
	all := slices.Concat(carry, sequences)
	switch {
	case body == nil:
		return failAll(len(carry), "scan", errors.New("the body is nil"), all...), nil
	case steps < 0:
		fail("scan", fmt.Errorf("it cannot take %d steps", steps), all...)
	}
	return scan(graphOf(all...), steps, carry, sequences, body)
}

func scan(g *graph.Graph, steps int, carry, sequences []graph.Value, body ScanBody) (last, stacked []graph.Value) {
	k, operands, count := len(carry), slices.Concat(carry, sequences), -1
	build := func(args []graph.Value) []graph.Value {
		next, outputs := body(args[:k:k], args[k:])
		if count = k + len(outputs); len(next) != k {
			fail("scan", fmt.Errorf("the body carries %d values on, not %d", len(next), k), operands...)
		}
		return slices.Concat(next, outputs)
	}
	op := prim.Scan{Steps: steps, Carries: k, Loop: scanAsWhile}
	if g != nil {
		types := graph.Types(operands)
		for i, v := range sequences {
			types[k+i].Dims = v.Dims()[min(v.Rank(), 1):]
		}
		inner, captured := g.Body(types, build)
		op.Body, operands = prim.Region{Graph: inner, Captures: len(captured)}, append(operands, captured...)
	}
	if count < 0 { // the graph has failed, but the caller counts on as many results as the body returns
		build(slices.Clone(operands))
	}
	if g.Err() == nil && draws(op.Body) {
		return drawingScan(g, op, operands)
	}
	results := applyAll(count, op, operands...)
	return results[:k:k], results[k:]
}

func scanAsWhile(op prim.Scan, operands []graph.Value) []graph.Value {
	g, k, shared := operands[0].Graph(), op.Carries, len(operands)-op.Body.Captures
	state := slices.Clone(operands[:k])
	for _, v := range op.Body.Graph.Results()[k:] {
		state = append(state, derive.Zeros(g, tensor.Type{DType: v.DType(), Dims: slices.Insert(v.Dims(), 0, op.Steps)}))
	}
	if op.Steps == 0 {
		return state
	}
	n := len(state)
	return While(append(state, Scalar(g, tensor.I64, 0)),
		func(state []graph.Value) graph.Value { return Less(state[n], op.Steps) },
		func(state []graph.Value) []graph.Value {
			step, zero := state[n], Scalar(g, tensor.I64, 0)
			at := func(v graph.Value) []graph.Value {
				return append(list(step), slices.Repeat(list(zero), max(v.Rank()-1, 0))...)
			}
			entries := each(operands[k:shared], func(v graph.Value) graph.Value {
				return Squeeze(DynamicSlice(v, at(v), slices.Replace(v.Dims(), 0, 1, 1)), 0)
			})
			next := g.Call(op.Body.Graph, slices.Concat(state[:k], entries, operands[shared:])...)
			for i := k; i < n; i++ {
				next[i] = DynamicUpdateSlice(state[i], ExpandDims(next[i], 0), at(state[i]))
			}
			return append(next, Add(step, 1))
		})[:n]
}
