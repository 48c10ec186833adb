package compile

import (
	"slices"
	"sync"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/backstage"
	"github.com/plait-go/plait/tensor"
)

// usage says which nodes of a graph an output needs, and who reads each.
type usage struct {
	live    []*graph.Node
	readers [][]*graph.Node // by node, once for each read; nil stands for an output

	copies []graph.Value // by node, for a rewriter: the first result of what it became

	reads []int
	room  []*graph.Node // that the lists of readers lie in
}

// Every pass begins by finding the usage, so each hands its memory on to the next.
var usages = sync.Pool{New: func() any { return new(usage) }}

func zeroed[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

func findUsage(g *graph.Graph) *usage {
	u, _ := usages.Get().(*usage)
	nodes, results := backstage.Of(g).Nodes(), g.Results()
	reads, total := zeroed(u.reads, len(nodes)), len(results)
	for _, v := range results {
		reads[v.Node().ID()]++
	}
	for _, n := range slices.Backward(nodes) {
		for i := 0; i < n.NumOperands() && reads[n.ID()] > 0; i++ {
			reads[n.Operand(i).Node().ID()]++
			total++
		}
	}
	u.reads, u.readers, u.room = reads, zeroed(u.readers, len(nodes)), zeroed(u.room, total)
	read := func(v graph.Value, by *graph.Node) { u.readers[v.Node().ID()] = append(u.readers[v.Node().ID()], by) }
	room := u.room
	for _, n := range nodes {
		if reads[n.ID()] == 0 && !n.IsInput() {
			continue
		}
		u.live, u.readers[n.ID()], room = append(u.live, n), room[:0], room[reads[n.ID()]:]
		for i := range n.NumOperands() {
			read(n.Operand(i), n)
		}
	}
	for _, v := range results {
		read(v, nil)
	}
	return u
}

// recycle ends the use of u. It lets go of the nodes, which would keep their weights alive.
func (u *usage) recycle() {
	clear(u.live)
	clear(u.room)
	clear(u.copies)
	u.live = u.live[:0]
	usages.Put(u)
}

// typeOf and operandsOf return what the graph holds, which must not be changed.
func typeOf(v graph.Value) tensor.Type { return backstage.Of(v.Graph()).Type(v) }

func operandsOf(n *graph.Node) []graph.Value { return backstage.Of(n.Result(0).Graph()).Operands(n) }

// onlyReader returns the node that reads v, if nothing else does.
func (u *usage) onlyReader(v graph.Value) *graph.Node {
	if readers := u.readers[v.Node().ID()]; len(readers) == 1 {
		return readers[0]
	}
	return nil
}
