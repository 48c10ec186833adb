package rewrite

import (
	"slices"
	"sync"

	"github.com/plait-go/plait/graph"
)

// Usage says which nodes of a graph an output needs, and who reads each.
type Usage struct {
	Live    []*graph.Node
	Readers [][]*graph.Node // by node, once for each read; nil stands for an output

	copies []graph.Value // by node, for a rewriter: the first result of what it became

	reads []int
	room  []*graph.Node // that the lists of readers lie in
}

// Every pass begins by finding the usage, so each hands its memory on to the next.
var usages = sync.Pool{New: func() any { return new(Usage) }}

func zeroed[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

func FindUsage(g *graph.Graph) *Usage {
	u, _ := usages.Get().(*Usage)
	nodes, results := g.NumNodes(), g.Results()
	reads, total := zeroed(u.reads, nodes), len(results)
	for _, v := range results {
		reads[v.Node().ID()]++
	}
	for id := nodes - 1; id >= 0; id-- {
		n := g.Node(id)
		for i := 0; i < n.NumOperands() && reads[n.ID()] > 0; i++ {
			reads[n.Operand(i).Node().ID()]++
			total++
		}
	}
	u.reads, u.Readers, u.room = reads, zeroed(u.Readers, nodes), zeroed(u.room, total)
	read := func(v graph.Value, by *graph.Node) { u.Readers[v.Node().ID()] = append(u.Readers[v.Node().ID()], by) }
	room := u.room
	for n := range g.All() {
		if reads[n.ID()] == 0 && !n.IsInput() {
			continue
		}
		u.Live, u.Readers[n.ID()], room = append(u.Live, n), room[:0], room[reads[n.ID()]:]
		for i := range n.NumOperands() {
			read(n.Operand(i), n)
		}
	}
	for _, v := range results {
		read(v, nil)
	}
	return u
}

// Recycle ends the use of u. It lets go of the nodes, which would keep their weights alive.
func (u *Usage) Recycle() {
	clear(u.Live)
	clear(u.room)
	clear(u.copies)
	u.Live = u.Live[:0]
	usages.Put(u)
}

// OnlyReader returns the node that reads v, if nothing else does.
func (u *Usage) OnlyReader(v graph.Value) *graph.Node {
	if readers := u.Readers[v.Node().ID()]; len(readers) == 1 {
		return readers[0]
	}
	return nil
}

// ReadsAny reports whether some operand of a node matches.
func ReadsAny(n *graph.Node, matches Pattern) bool {
	for _, v := range n.AllOperands() {
		if matches(v) {
			return true
		}
	}
	return false
}
