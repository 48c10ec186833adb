package ops

import (
	"errors"

	"github.com/plait-go/plait/batching"
	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/prim"
)

// Batched gives a batch policy to the products and factorisations that build adds, which then ignore that of the run.
// It returns what build returns.
func Batched(g *graph.Graph, policy batching.Policy, build func() []graph.Value) []graph.Value {
	if build == nil {
		if g != nil {
			g.Fail("batched", errors.New("the function is nil"))
		}
		return nil
	}
	if g.Err() != nil {
		return build()
	}
	var results []graph.Value
	body, captured := g.Body(nil, func([]graph.Value) []graph.Value {
		results = build()
		return results
	})
	copies := map[graph.Value]graph.Value{}
	for i, v := range captured {
		copies[body.Arguments()[i]] = v
	}
	copied := func(values []graph.Value) []graph.Value {
		for i, v := range values {
			values[i] = copies[v]
		}
		return values
	}
	defer g.SetPlace(g.SetPlace(graph.Place{}))
	for _, n := range body.Nodes() {
		g.SetPlace(n.Place())
		if !n.IsInput() {
			if made := g.Apply(withPolicy(n.Op(), &policy), copied(n.Operands())...).Node(); made != nil {
				for i, v := range made.Results() {
					copies[n.Result(i)] = v
				}
			}
		}
	}
	if g.Err() != nil {
		return results
	}
	return copied(body.Results())
}

func withPolicy(op graph.Op, policy *batching.Policy) graph.Op {
	if batched, ok := op.(prim.Batched); ok {
		return batched.WithPolicy(policy)
	}
	return op
}
