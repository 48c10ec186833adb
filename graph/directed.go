package graph

import (
	"slices"
	"strconv"

	gonum "gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/iterator"
)

// Directed returns the graph as it is now, for gonum's algorithms and its DOT encoder. Its nodes are of type *[Node],
// and an edge leads from a node to each node that reads it, once however often that does.
func (g *Graph) Directed() gonum.Directed {
	d := &directed{nodes: g.Nodes(), readers: make([][]gonum.Node, len(g.nodes)), read: make([][]gonum.Node, len(g.nodes))}
	for _, n := range d.nodes {
		for _, v := range n.operands {
			if readers := d.readers[v.node.id]; len(readers) == 0 || readers[len(readers)-1] != gonum.Node(n) {
				d.read[n.id] = append(d.read[n.id], v.node)
				d.readers[v.node.id] = append(d.readers[v.node.id], n)
			}
		}
	}
	return d
}

// DOTID names the node in gonum's DOT encoder.
func (n *Node) DOTID() string {
	if n.op == nil {
		return ""
	}
	return n.op.Name() + " " + strconv.Itoa(n.id)
}

type directed struct {
	nodes         []*Node
	readers, read [][]gonum.Node
}

func (d *directed) has(id int64) bool { return id >= 0 && id < int64(len(d.nodes)) }

func (d *directed) Node(id int64) gonum.Node {
	if !d.has(id) {
		return nil
	}
	return d.nodes[id]
}

func (d *directed) Nodes() gonum.Nodes {
	nodes := make([]gonum.Node, len(d.nodes))
	for i, n := range d.nodes {
		nodes[i] = n
	}
	return iterator.NewOrderedNodes(nodes)
}

func (d *directed) neighbours(lists [][]gonum.Node, id int64) gonum.Nodes {
	if !d.has(id) {
		return gonum.Empty
	}
	return iterator.NewOrderedNodes(slices.Clone(lists[id]))
}

func (d *directed) From(id int64) gonum.Nodes { return d.neighbours(d.readers, id) }
func (d *directed) To(id int64) gonum.Nodes   { return d.neighbours(d.read, id) }

func (d *directed) HasEdgeFromTo(from, to int64) bool {
	return d.has(to) && slices.Contains(d.read[to], d.Node(from))
}

func (d *directed) HasEdgeBetween(a, b int64) bool {
	return d.HasEdgeFromTo(a, b) || d.HasEdgeFromTo(b, a)
}

func (d *directed) Edge(from, to int64) gonum.Edge {
	if !d.HasEdgeFromTo(from, to) {
		return nil
	}
	return edge{d.nodes[from], d.nodes[to]}
}

type edge struct{ from, to gonum.Node }

func (e edge) From() gonum.Node         { return e.from }
func (e edge) To() gonum.Node           { return e.to }
func (e edge) ReversedEdge() gonum.Edge { return edge{e.to, e.from} }
