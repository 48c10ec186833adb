package ops

import (
	"fmt"
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/derive"
	"github.com/plait-go/plait/internal/prim"
)

func customJVP(op prim.CustomDerivative, c *derive.Forward) []graph.Value {
	n := len(c.In) - op.Body.Captures
	if slices.Contains(derive.NonZero(c.Tangents[n:]), true) {
		return c.Refuse("its rule does not cover a value that it reads from outside; pass that as an argument")
	}
	args, tangents := c.In[:n], derive.Dense(c.Graph, c.Tangents, c.In[:n])
	switch {
	case op.VJP != nil && c.Mode == derive.Linearising:
		return applyAll(len(c.Out), prim.Pullback{Label: op.Label, Args: n, VJP: op.VJP}, slices.Concat(args, c.Out, tangents)...)
	case op.JVP != nil:
		return callRule(c.Site, "JVP", op.JVP, args, c.Out, tangents, c.Out)
	}
	// A VJP is linear too, and its transpose is the JVP.
	pull, captured := c.Graph.Body(graph.Types(c.Out), func(cotangents []graph.Value) []graph.Value {
		return derive.Dense(c.Graph, callVJP(c.Site, op.VJP, args, c.Out, cotangents), args)
	})
	if pull.Err() != nil {
		return nil
	}
	return derive.NewReplay(c.Graph, pull, append(make([]graph.Value, len(c.Out)), captured...)).Transpose(c.Tangents[:n])[:len(c.Out)]
}

func transposePullback(op prim.Pullback, c *derive.Backward) []graph.Value {
	primals := len(c.In) - op.Args
	args, results := c.In[:op.Args], c.In[op.Args:primals]
	return append(make([]graph.Value, primals), callVJP(c.Site, op.VJP, args, results, derive.Dense(c.Graph, c.Cotangents, results))...)
}

// callVJP conjugates around a user's VJP, which is an adjoint and not a plain transpose.
func callVJP(s derive.Site, vjp prim.UserRule, args, results, cotangents []graph.Value) []graph.Value {
	return each(callRule(s, "VJP", vjp, args, results, each(cotangents, Conj), args), Conj)
}

// callRule calls a user's rule, which must return a value like each of some others, or the zero Value.
func callRule(s derive.Site, name string, rule prim.UserRule, args, results, vectors, like []graph.Value) []graph.Value {
	got := rule(slices.Clone(args), slices.Clone(results), vectors)
	fits := func(v, want graph.Value) bool { return derive.IsZero(v) || v.SameType(want) }
	if !slices.EqualFunc(got, like, fits) {
		s.Graph.Fail(s.Node.Op().Name(), fmt.Errorf("its %s returns %v, not %v", name, got, like))
		return nil
	}
	return got
}
