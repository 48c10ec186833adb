package exec

import (
	"cmp"
	"fmt"
	"slices"
	"unsafe"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/tensor"
)

// extent is a range of addresses that holds the elements of an output.
type extent struct {
	start, end uintptr
	reach      uintptr // the highest end of this extent and of those that start before it
	output     int
}

func extentOf(t *tensor.Tensor) extent {
	memory, _ := t.Buffer()
	if t.IsContiguous() {
		memory, _ = t.Bytes()
	}
	start := uintptr(unsafe.Pointer(unsafe.SliceData(memory))) // it is only compared
	return extent{start: start, end: start + uintptr(len(memory))}
}

// checkOverlaps refuses an output that shares memory with another, or with an input that is not donated to it.
// The outputs are sorted by address, since a model can have too many to compare every pair.
func (e *Executor) checkOverlaps(c *call) error {
	c.extents = c.extents[:0]
	for i, t := range c.out {
		c.extents = append(c.extents, extentOf(t))
		c.extents[i].output = i
	}
	slices.SortFunc(c.extents, func(a, b extent) int { return cmp.Compare(a.start, b.start) })
	var reach uintptr
	for i := range c.extents {
		reach = max(reach, c.extents[i].end)
		c.extents[i].reach = reach
	}
	for j, in := range c.in {
		own := extentOf(in)
		before, _ := slices.BinarySearchFunc(c.extents, own.end, func(x extent, end uintptr) int { return cmp.Compare(x.start, end) })
		for k := before - 1; k >= 0 && c.extents[k].reach > own.start; k-- {
			if i := c.extents[k].output; e.donors[i] != j && c.out[i].Overlaps(in) {
				name := slices.Concat(e.inputs, graph.Ports(c.optional...))[j].Name
				return fmt.Errorf("output %q shares memory with input %q: give it a tensor of its own, or donate the input", e.outputs[i].Name, name)
			}
		}
	}
	for at, own := range c.extents {
		for k := at - 1; k >= 0 && c.extents[k].reach > own.start; k-- {
			if i, j := own.output, c.extents[k].output; c.out[i].Overlaps(c.out[j]) {
				return fmt.Errorf("outputs %q and %q share memory: give each a tensor of its own", e.outputs[min(i, j)].Name, e.outputs[max(i, j)].Name)
			}
		}
	}
	return nil
}
