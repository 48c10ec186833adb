package onnx

import (
	"slices"

	"github.com/plait-go/plait/graph"
)

// A sequence never changes, but one that is made from it can share its array. Each free place around the elements holds
// the zero Value until the first sequence claims it, so a loop that grows a sequence at either end takes linear time.

// inserted returns the sequence with v before position at.
func (it item) inserted(at int, v graph.Value) item {
	n, front := len(it.elements), len(it.front)
	switch {
	case at == n && n < cap(it.elements) && it.elements[:n+1][n] == graph.Value{}:
		it.elements = append(it.elements, v)
	case at == 0 && front > 0 && it.front[front-1] == graph.Value{}:
		it.front[front-1] = v
		it.front, it.elements = it.front[:front-1], it.front[front-1:front+n]
	default:
		room := 0
		if at == 0 || at == n {
			room = n/2 + 1
		}
		array := make([]graph.Value, room+n+1+room)
		it.front, it.elements = array[:room], slices.Insert(append(array[room:room], it.elements...), at, v)
	}
	return it
}

// erased returns the sequence without the element at a position.
func (it item) erased(at int) item {
	switch at {
	case 0:
		return asSequence(it.elements[1:])
	case len(it.elements) - 1:
		it.elements = it.elements[:at]
		return it
	default:
		return asSequence(slices.Concat(it.elements[:at], it.elements[at+1:]))
	}
}
