package derive

import (
	"cmp"
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/prim"
)

// table holds something about the values of one graph.
type table[T any] map[graph.Value]T

func bind[T any](body *graph.Graph, args []T) table[T] {
	t := table[T]{}
	t.set(body.Arguments(), args)
	return t
}

func (t table[T]) set(values []graph.Value, entries []T) {
	for i, entry := range entries {
		t[values[i]] = entry
	}
}

func (t table[T]) get(values []graph.Value) []T {
	entries := make([]T, len(values))
	for i, v := range values {
		entries[i] = t[v]
	}
	return entries
}

// missing returns, in order, the nodes that some values need and the table lacks.
func (t table[T]) missing(values []graph.Value) (nodes []*graph.Node) {
	seen := map[*graph.Node]bool{}
	for pending := slices.Clone(values); len(pending) > 0; {
		v := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if _, ok := t[v]; !ok && !seen[v.Node()] {
			seen[v.Node()] = true
			nodes, pending = append(nodes, v.Node()), append(pending, v.Node().Operands()...)
		}
	}
	slices.SortFunc(nodes, func(a, b *graph.Node) int { return cmp.Compare(a.ID(), b.ID()) })
	return nodes
}

// Live returns, in order, the nodes that the results of a graph need.
func Live(body *graph.Graph) []*graph.Node { return table[bool]{}.missing(body.Results()) }

// Replay copies the nodes of a body into another graph, each when it is first asked for.
type Replay struct {
	into, body *graph.Graph
	values     table[graph.Value]
	// Copy adds what stands for a node. By default that is the same op.
	Copy func(s Site, operands []graph.Value) []graph.Value
}

// NewReplay applies body to args. Those that nothing asked for will read may be the zero Value.
func NewReplay(into, body *graph.Graph, args []graph.Value) Replay {
	return Replay{into, body, bind(body, args), func(s Site, operands []graph.Value) []graph.Value { return s.Again(operands...) }}
}

// Values returns the copies of some values of the body.
func (r Replay) Values(of ...graph.Value) []graph.Value {
	defer r.into.SetPlace(r.into.SetPlace(graph.Place{}))
	for _, n := range r.values.missing(of) {
		r.into.SetPlace(n.Place())
		r.values.set(n.Results(), r.Copy(Site{r.into, n}, r.values.get(n.Operands())))
	}
	return r.values.get(of)
}

// Results returns the copies of the body's results.
func (r Replay) Results() []graph.Value { return r.Values(r.body.Results()...) }

// Checkpoint adds what build adds as one [prim.Checkpoint].
func Checkpoint(g *graph.Graph, build func() []graph.Value) []graph.Value {
	var results []graph.Value
	body, captured := g.Body(nil, func([]graph.Value) []graph.Value {
		results = build()
		return results
	})
	if g.Err() == nil && (len(captured) == 0 || len(results) == 0) {
		return g.Call(body)
	}
	op := prim.Checkpoint{Inline: prim.Inline{Body: prim.Region{Graph: body, Captures: len(captured)}}}
	if n := g.Apply(op, captured...).Node(); n != nil {
		return n.Results()
	}
	return results
}
