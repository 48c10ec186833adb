package ops

import (
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/tensor"
)

// ThreeFry returns 64 random bits for each pair of a key and a counter, all u64. It is Threefry-2x32 with 20 rounds,
// with the low half of each number as its first word.
func ThreeFry[K, C Operand](key K, counter C) graph.Value { return binary(elem.ThreeFry, key, counter) }

// RandomBits returns random u64 elements: [ThreeFry] of a scalar key and the counters from first on.
// The same key and counters give the same bits on any machine and any number of threads.
// For new bits in every run, take the key from [graph.Graph.RandomKey].
func RandomBits[C Operand](key graph.Value, first C, dims ...int) graph.Value {
	if err := shape.Check(dims, 1); err != nil {
		return fail("threefry", err, key)
	}
	return Reshape(ThreeFry(key, Add(Iota(key.Graph(), tensor.U64, 0, shape.Count(dims)), first)), dims...)
}

// draws reports whether a key was added inside a region.
func draws(r prim.Region) bool {
	return slices.ContainsFunc(r.Graph.Arguments(), func(v graph.Value) bool { return v.Node().IsDrawnKey() })
}

// callInStep adds the nodes of a loop's region, with the keys that were added inside it changed by the u64 step.
func callInStep(r prim.Region, step graph.Value, shared, captured []graph.Value) []graph.Value {
	args := slices.Concat(shared, captured)
	for i, v := range r.Graph.Arguments() {
		if v.Node().IsDrawnKey() {
			args[i] = ThreeFry(args[i], step)
		}
	}
	return step.Graph().Call(r.Graph, args...)
}

// drawingWhile is a loop that counts its steps, to draw anew in each. The count is part of the state, so a step that
// a derivative repeats draws what it drew before.
func drawingWhile(g *graph.Graph, op prim.While, operands []graph.Value) []graph.Value {
	n := len(operands) - op.Cond.Captures - op.Body.Captures
	ofCond, ofBody := operands[n:][:op.Cond.Captures], operands[n+op.Cond.Captures:]
	return While(append(operands[:n:n], Scalar(g, tensor.U64, 0)),
		func(state []graph.Value) graph.Value { return callInStep(op.Cond, state[n], state[:n], ofCond)[0] },
		func(state []graph.Value) []graph.Value {
			return append(callInStep(op.Body, state[n], state[:n], ofBody), Add(state[n], 1))
		})[:n]
}

// drawingScan is [drawingWhile] for a scan, which takes its steps as one more sequence.
func drawingScan(g *graph.Graph, op prim.Scan, operands []graph.Value) (last, stacked []graph.Value) {
	k, n := op.Carries, len(operands)-op.Body.Captures
	sequences := slices.Concat(operands[k:n], list(Iota(g, tensor.U64, 0, op.Steps)))
	return scan(g, op.Steps, operands[:k], sequences, func(carry, entries []graph.Value) (next, outputs []graph.Value) {
		results := callInStep(op.Body, entries[n-k], slices.Concat(carry, entries[:n-k]), operands[n:])
		return results[:k:k], results[k:]
	})
}
