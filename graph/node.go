package graph

import (
	"iter"
	"slices"

	"github.com/plait-go/plait/tensor"
)

// Node is an op applied to values.
type Node struct {
	graph    *Graph
	id       int
	op       Op
	operands []Value
	types    []tensor.Type
	place    Place
}

// ID returns the node's position in its graph.
func (n *Node) ID() int64 { return int64(n.id) }

// Op returns what the node computes.
func (n *Node) Op() Op { return n.op }

// IsInput reports whether the node is an input of its graph.
func (n *Node) IsInput() bool {
	_, ok := n.op.(input)
	return ok
}

// Place returns where the node comes from.
func (n *Node) Place() Place { return n.place }

// Operands returns the values that the node reads.
func (n *Node) Operands() []Value { return slices.Clone(n.operands) }

// AllOperands yields the position and the value of each operand, without making a list.
func (n *Node) AllOperands() iter.Seq2[int, Value] { return slices.All(n.operands) }

// NumOperands returns how many values the node reads.
func (n *Node) NumOperands() int { return len(n.operands) }

// Operand returns operand i, or the zero Value if there is none.
func (n *Node) Operand(i int) Value {
	if i < 0 || i >= len(n.operands) {
		return Value{}
	}
	return n.operands[i]
}

// Results returns the values that the node makes.
func (n *Node) Results() []Value {
	results := make([]Value, len(n.types))
	for i := range results {
		results[i] = n.Result(i)
	}
	return results
}

// Result returns result i, or the zero Value if there is none.
func (n *Node) Result(i int) Value {
	if i < 0 || i >= len(n.types) {
		return Value{}
	}
	return Value{n.graph, n, i}
}

// Value is one result of a node. Values can be compared, and be the keys of maps.
// The value of an op that failed has a graph, and no node, dtype or dims.
type Value struct {
	graph *Graph
	node  *Node
	index int
}

// Graph returns the graph that v belongs to.
func (v Value) Graph() *Graph { return v.graph }

// Node returns the node that makes v.
func (v Value) Node() *Node { return v.node }

// Index returns which of its node's results v is.
func (v Value) Index() int { return v.index }

func (v Value) sharedType() tensor.Type {
	if v.node == nil {
		return tensor.Type{}
	}
	return v.node.types[v.index]
}

// Type returns the dtype and a copy of the dims.
func (v Value) Type() tensor.Type { return tensor.Type{DType: v.DType(), Dims: v.Dims()} }

// SameType reports whether two values have the same dtype and dims.
func (v Value) SameType(other Value) bool { return v.sharedType().Equal(other.sharedType()) }

// SameDims reports whether two values have the same dims.
func (v Value) SameDims(other Value) bool { return v.HasDims(other.sharedType().Dims...) }

// HasDims reports whether the axes have these sizes.
func (v Value) HasDims(dims ...int) bool { return slices.Equal(v.sharedType().Dims, dims) }

// DType returns the type of the elements.
func (v Value) DType() tensor.DType { return v.sharedType().DType }

// Dims returns a copy of the sizes of the axes.
func (v Value) Dims() []int { return slices.Clone(v.sharedType().Dims) }

// Dim returns the size of an axis, which counts from the end if it is negative. An axis that v lacks has size 1.
func (v Value) Dim(axis int) int {
	dims := v.sharedType().Dims
	if axis < 0 {
		axis += len(dims)
	}
	if axis < 0 || axis >= len(dims) {
		return 1
	}
	return dims[axis]
}

// Rank returns the number of axes.
func (v Value) Rank() int { return v.sharedType().Rank() }

// Len returns the number of elements.
func (v Value) Len() int { return v.sharedType().Len() }

// String prints the type.
func (v Value) String() string {
	if v.node == nil {
		return "no value"
	}
	return v.sharedType().String()
}
