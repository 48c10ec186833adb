package stage

import (
	"slices"

	"github.com/plait-go/plait/graph"
)

// list follows an array of live values from cut to cut, so that each cut looks only at those that are new in it.
type list struct {
	start, end int   // of the values that it has seen, counted from the end of the array
	slots      []int // that it pins
	fresh      []graph.Value
	isLive     bool
}

// freshValues returns what the lists have gained since the last cut. An array is known by the address of its last place.
func (c *Cutter) freshValues(g *graph.Graph, lists [][]graph.Value) (fresh []graph.Value) {
	for _, values := range lists {
		if len(values) == 0 {
			continue
		}
		last, start := &values[:cap(values)][cap(values)-1], -cap(values)
		end := start + len(values)
		l := c.lists[last]
		if l == nil {
			l = &list{start: start, end: start}
			c.lists[last] = l
		}
		gained := slices.Concat(values[:min(max(l.start-start, 0), len(values))], values[min(max(l.end-start, 0), len(values)):])
		gained = slices.DeleteFunc(gained, func(v graph.Value) bool { return v.Graph() != g || v.Node() == nil })
		l.start, l.end, l.isLive = min(l.start, start), max(l.end, end), true
		l.fresh, fresh = append(l.fresh, gained...), append(fresh, gained...)
	}
	return fresh
}

// pinLists pins the slots of the fresh values, and lets go of those of the lists that the cut did not name.
func (c *Cutter) pinLists() {
	for last, l := range c.lists {
		for _, v := range l.fresh {
			if i, ok := c.held[c.viewed(v)]; ok {
				l.slots = append(l.slots, i)
				c.slots[i].pins++
			}
		}
		if !l.isLive {
			delete(c.lists, last)
			for _, i := range l.slots {
				c.slots[i].pins--
			}
			c.unpinned = append(c.unpinned, l.slots...)
		}
		l.fresh, l.isLive = nil, false
	}
}
