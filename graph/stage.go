package graph

import (
	"errors"
	"slices"

	"github.com/plait-go/plait/tensor"
)

// ErrStaged reports a source that has no one graph for its input types, since it calls [Graph.Evaluate].
// An executor runs such a source in stages.
var ErrStaged = errors.New("the value is not known until the model runs")

// Cut is the end of a stage: what [Graph.Evaluate] asks of whoever runs the source. See [BuildOptions].
type Cut struct {
	Graph  *Graph    // all that has been built so far
	Wanted []Value   // the source needs their elements to go on
	Live   []Value   // the rest of the source reads them
	Lists  [][]Value // of more live values, in arrays that only gain values from cut to cut
	Passed []Value   // they went into or came out of a call, so the caller may read them too
}

// Evaluate returns the elements of some values, for a source whose shapes or nodes depend on them. It ends a stage:
// the executor computes the wanted and the live values, and keeps what is built next for when the wanted ones are the
// same again. A value that is read later is computed a second time unless it is live, or was passed through
// [Graph.Call].
//
// A source that evaluates must add the same nodes in the same order whenever its types and these elements are the same.
// The caller must not change the tensors. The error does not stick to the graph.
func (g *Graph) Evaluate(wanted, live []Value) ([]*tensor.Tensor, error) {
	return g.EvaluateWithLists(wanted, live)
}

// EvaluateWithLists is [Graph.Evaluate] for a source that collects many live values over many stages. Each list of them
// is looked at only where it has grown since the last call, so the values that an array has once shown must never change.
func (g *Graph) EvaluateWithLists(wanted, live []Value, lists ...[]Value) ([]*tensor.Tensor, error) {
	g = g.innermost()
	switch {
	case !g.owns("evaluate", wanted...):
		return nil, g.err
	case len(wanted) == 0:
		return nil, nil
	case g.outer != nil:
		return nil, errors.New("a value cannot be evaluated inside a loop or a branch of fixed shapes")
	case g.evaluate == nil:
		return nil, ErrStaged
	}
	foreign := func(v Value) bool { return v.graph != g || v.node == nil }
	return g.evaluate(Cut{
		Graph: g, Wanted: slices.Clone(wanted), Live: slices.DeleteFunc(slices.Clone(live), foreign), Passed: slices.Clip(g.passed),
		Lists: lists,
	})
}

func (g *Graph) notePassed(values []Value) {
	g = g.innermost()
	if g.evaluate != nil {
		g.passed = append(g.passed, values...)
	}
}
