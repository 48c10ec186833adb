package graph

import (
	"errors"
	"slices"
	"sync"
)

// A graph is built anew for each input shape and each pass, so its nodes are allocated many at a time,
// and the compiler hands those of one pass on to the next.
const slabSize = 128

var spareNodes, spareValues sync.Pool

type slabs[T any] struct {
	rest []T
	full []*[slabSize]T
}

// take returns n zero elements. A graph with room for few nodes gets small slabs.
func (s *slabs[T]) take(n, nodes int, spare *sync.Pool) []T {
	switch {
	case n <= len(s.rest):
	case n > slabSize || nodes < slabSize/2:
		s.rest = make([]T, max(n, min(nodes+4, slabSize)))
	default:
		slab, ok := spare.Get().(*[slabSize]T)
		if !ok {
			slab = new([slabSize]T)
		}
		s.rest, s.full = slab[:], append(s.full, slab)
	}
	taken := s.rest[:n:n]
	s.rest = s.rest[n:]
	return taken
}

func (s *slabs[T]) recycle(spare *sync.Pool) {
	for _, slab := range s.full {
		clear(slab[:])
		spare.Put(slab)
	}
}

var errRecycled = errors.New("the graph has been recycled")

// Recycle gives the graph's memory to graphs that are built later, which speeds up a chain of rewrites.
// Nothing may use its nodes, its values or a snapshot of it afterwards.
func (g *Graph) Recycle() {
	if g == nil {
		return
	}
	g.nodeSlabs.recycle(&spareNodes)
	g.valueSlabs.recycle(&spareValues)
	*g = Graph{identity: g.identity, err: errRecycled}
}

// Grow makes room for a number of nodes more. It is only a hint, which speeds up the building of a large graph.
func (g *Graph) Grow(nodes int) {
	const most = 1 << 20
	if g != nil && nodes > 0 {
		g.nodes = slices.Grow(g.nodes, min(nodes, most))
	}
}
