package graph

import (
	"slices"

	"github.com/plait-go/plait/internal/backstage"
	"github.com/plait-go/plait/internal/key"
	"github.com/plait-go/plait/tensor"
)

type (
	// inside has the methods that only Plait's own ops, importers and passes need.
	inside   Graph
	door     = backstage.Door[inside]
	identity = key.Identity
)

var _ backstage.Door[inside] = Graph{}.door

func (in *inside) graph() *Graph { return (*Graph)(in) }

// Nodes is [Graph.Nodes] without the copy.
func (in *inside) Nodes() []*Node { return slices.Clip(in.nodes) }

// Type is [Value.Type] without the copy.
func (*inside) Type(v Value) tensor.Type { return v.sharedType() }

// Operands is [Node.Operands] without the copy.
func (*inside) Operands(n *Node) []Value { return slices.Clip(n.operands) }

// Names returns those of the inputs and the outputs, which the caller must not change.
func (in *inside) Names() (inputs, outputs []string) { return in.inputNames.list, in.outputNames.list }

// Snapshot returns the graph as it is now, whatever is added to it later.
func (in *inside) Snapshot() Source {
	if in == nil {
		return in.graph()
	}
	return new(*in.graph())
}

// Repeat is [Graph.Apply] of the op of a node in any graph. It is faster where the operands have the same types.
func (in *inside) Repeat(n *Node, operands ...Value) Value {
	g := in.graph()
	fits := func(v, old Value) bool {
		return v.graph == g && v.node != nil && v.sharedType().Equal(old.sharedType())
	}
	if g.Err() != nil || g.inner != nil || !slices.EqualFunc(operands, n.operands, fits) {
		return g.Apply(n.op, operands...)
	}
	return g.addTyped(n.op, g.own(operands), n.types)
}

// BuildStaged is [Build] into this new graph, with an answer to each [Graph.Evaluate].
// It calls interrupted now and then, and fails with its error.
func (in *inside) BuildStaged(src Source, evaluate evaluator, interrupted func() error, types ...tensor.Type) (*Graph, error) {
	in.evaluate, in.interrupted = evaluate, interrupted
	return in.graph().build(src, types)
}
