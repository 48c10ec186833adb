package graph

import (
	"errors"
	"strconv"

	"github.com/plait-go/plait/tensor"
)

// Body builds a graph of its own for an op of g, such as a loop, to hold. While build runs, every node that is added
// to g goes to the body instead, and may read any value of g.
//
// The body's inputs are one of each of the given types, and then one for each value in captured, which are those
// that it reads from outside. If building fails, so does g.
func (g *Graph) Body(types []tensor.Type, build func(args []Value) []Value) (body *Graph, captured []Value) {
	g, body = g.innermost(), New()
	if build == nil {
		g.Fail("body", errors.New("the function is nil"))
	}
	if g.err != nil {
		body.err = g.err
		return body, nil
	}
	g.inner, body.outer, body.place, body.captures = body, g, g.place, map[Value]Value{}
	body.interrupted = g.interrupted
	defer func() { g.inner, body.captures, body.interrupted = nil, nil, nil }()
	for i, t := range types {
		body.addInput(strconv.Itoa(i), input{Type: t})
	}
	if body.err != nil {
		return body, nil
	}
	for i, v := range build(body.Arguments()) {
		body.Output(strconv.Itoa(i), v)
	}
	for _, v := range body.arguments[len(types):] {
		captured = append(captured, v.node.Captured())
	}
	return body, captured
}

// Captured returns the value outside a body that one of the body's inputs stands for, or the zero Value.
// It is always zero once the body has ended, since the op that holds the body can be given other operands.
func (n *Node) Captured() Value {
	op, ok := n.op.(input)
	if !ok || n.graph.captures == nil {
		return Value{}
	}
	return op.captured
}

// innermost returns the graph that takes new nodes. A nil graph, as the zero Value has, acts as one that has failed.
func (g *Graph) innermost() *Graph {
	if g == nil {
		return &Graph{err: g.Err()}
	}
	for g.inner != nil {
		g = g.inner
	}
	return g
}

// isWithin reports whether g is other, or a body being built inside it.
func (g *Graph) isWithin(other *Graph) bool {
	for g != other && g.captures != nil {
		g = g.outer
	}
	return g == other
}

// local returns the value by which g reads one that may lie outside it.
func (g *Graph) local(v Value) Value {
	if v.graph == g {
		return v
	}
	if _, ok := g.captures[v]; !ok {
		// A constant is repeated, so that the body can have it folded and packed.
		_, isKey := v.node.op.(RandomKey)
		if len(v.node.operands) == 0 && len(v.node.types) == 1 && !v.node.IsInput() && !isKey {
			g.captures[v] = g.add(v.node.op, nil)
		} else {
			g.captures[v] = g.addInput(strconv.Itoa(len(g.arguments)), input{Type: v.sharedType(), captured: g.outer.local(v)})
		}
	}
	return g.captures[v]
}
