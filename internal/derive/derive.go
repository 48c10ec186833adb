// Package derive differentiates graphs: [Rules.JVP] carries tangents forward through one, and [Replay.Transpose] runs a
// linear one backwards. The rule of each op stands in package ops, and what users call in package autodiff.
//
// A tangent or a cotangent that is known to be zero is the zero Value, and costs nothing.
// Transposition keeps Re Σ cotangent × tangent, so it conjugates nothing. Package autodiff does that at its borders.
package derive

import (
	"errors"
	"fmt"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/constant"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/tensor"
)

// ErrNoDerivative reports a derivative that does not exist, or that no rule gives.
var ErrNoDerivative = errors.New("no derivative")

// Rule is the derivative of a node. One of JVP, Flat and Missing is set.
type Rule struct {
	// JVP returns the tangents of the results, and may leave out zeros at the end.
	JVP func(c *Forward) []graph.Value
	// Transpose returns the cotangents of the linear operands, likewise. Only ops that JVP rules apply to tangents need it.
	Transpose func(c *Backward) []graph.Value
	// Flat marks a derivative that is zero wherever it exists.
	Flat bool
	// Missing says why there is no derivative.
	Missing string
}

// Rules finds the rule of a node. It is ops.DerivativeOf, which this package cannot import, since the rules need it.
type Rules func(n *graph.Node) Rule

// Mode says what tangents are computed for.
type Mode uint8

const (
	// Evaluating is forward mode: a loop may carry values and their tangents together.
	Evaluating Mode = iota
	// Linearising prepares for [Replay.Transpose]: a node that reads a tangent makes nothing but tangents.
	Linearising
)

// Site is a node whose rule is being applied, and the graph that takes what the rule adds.
type Site struct {
	Graph *graph.Graph
	Node  *graph.Node
}

// Refuse fails the graph for want of a derivative, and returns what a rule then returns.
func (s Site) Refuse(reason string) []graph.Value {
	s.Graph.Fail(s.Node.Op().Name(), fmt.Errorf("%w: %s", ErrNoDerivative, reason))
	return nil
}

// Again applies the node's op to other operands.
func (s Site) Again(operands ...graph.Value) []graph.Value {
	if n := s.Graph.Apply(s.Node.Op(), operands...).Node(); n != nil {
		return n.Results()
	}
	return make([]graph.Value, len(s.Node.Results()))
}

// IsZero reports whether a tangent or a cotangent is known to be zero.
func IsZero(v graph.Value) bool { return v.Node() == nil }

// NonZero reports which tangents or cotangents are not known to be zero.
func NonZero(values []graph.Value) []bool {
	flags := make([]bool, len(values))
	for i, v := range values {
		flags[i] = !IsZero(v)
	}
	return flags
}

// IsInexact reports whether values of a dtype have tangents.
func IsInexact(d tensor.DType) bool { return d.IsFloat() || d.IsComplex() }

func canVary(v graph.Value) bool { return IsInexact(v.DType()) && v.Len() > 0 }

// Zeros adds zeros that take no memory.
func Zeros(g *graph.Graph, t tensor.Type) graph.Value {
	zero, err := tensor.Zeros(t.DType)
	if err != nil {
		return g.Fail("constant", err)
	}
	v := g.Apply(constant.Borrow(zero))
	if t.Rank() == 0 {
		return v
	}
	return g.Apply(prim.Broadcast{Dims: t.Dims}, v)
}

// Dense returns the tangents or cotangents of some values, with zeros spelt out.
func Dense(g *graph.Graph, vectors, of []graph.Value) []graph.Value {
	dense := make([]graph.Value, len(of))
	copy(dense, vectors)
	for i, v := range dense {
		if IsZero(v) {
			dense[i] = Zeros(g, of[i].Type())
		}
	}
	return dense
}

// Sum adds two tangents or cotangents.
func Sum(a, b graph.Value) graph.Value {
	switch {
	case IsZero(a):
		return b
	case IsZero(b):
		return a
	default:
		return a.Graph().Apply(prim.Elementwise{Func: elem.Add}, a, b)
	}
}
