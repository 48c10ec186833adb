package rewrite

import (
	"slices"
	"sync"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/backstage"
	"github.com/plait-go/plait/tensor"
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
	u.reads, u.Readers, u.room = reads, zeroed(u.Readers, len(nodes)), zeroed(u.room, total)
	read := func(v graph.Value, by *graph.Node) { u.Readers[v.Node().ID()] = append(u.Readers[v.Node().ID()], by) }
	room := u.room
	for _, n := range nodes {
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

// TypeOf and operandsOf return what the graph holds, which must not be changed.
func TypeOf(v graph.Value) tensor.Type { return backstage.Of(v.Graph()).Type(v) }

func OperandsOf(n *graph.Node) []graph.Value { return backstage.Of(n.Result(0).Graph()).Operands(n) }

// OnlyReader returns the node that reads v, if nothing else does.
func (u *Usage) OnlyReader(v graph.Value) *graph.Node {
	if readers := u.Readers[v.Node().ID()]; len(readers) == 1 {
		return readers[0]
	}
	return nil
}
