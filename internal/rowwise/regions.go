package rowwise

import (
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/key"
)

// enter returns the frame of a body that runs at most once, and so reads its operands as they are.
func (f *frame) enter(c *call) *frame {
	if f.callees[c] == nil {
		callee := f.newFrame(c.body, f.loops)
		callee.argumentTerm = func(i int, l layout) term { return f.termOf(c.operands[i], l) }
		callee.argumentBounds = func(i int, l layout) interval { return f.bounds(c.operands[i], l) }
		f.callees[c] = callee
	}
	return f.callees[c]
}

func (f *frame) result(i int, l layout) term { return f.termOf(f.body.graph.Results()[i], l) }

// switchTerm needs an index that no row has a part in.
func (f *frame) switchTerm(v graph.Value, l layout) term {
	parts := []term{f.termOf(v.Node().Operand(0), layout{})}
	for _, branch := range f.body.factsOf(v.Node()).regions {
		parts = append(parts, f.enter(branch).result(v.Index(), l))
	}
	return newTerm("switch", nil, parts...)
}

// loopTerm describes the loop over just those parts of the state that a result depends on. Each is a variable, named
// by the order in which it is met. By induction over the steps, a variable holds its row's part in every step.
func (f *frame) loopTerm(v graph.Value, l layout) term {
	type variable struct {
		state  int
		layout layout
	}
	n, variables := v.Node(), []variable{{v.Index(), l}}
	states := len(n.Results())
	enter := func(c *call) *frame {
		inner := f.newFrame(c.body, f.loops+1)
		inner.argumentTerm = func(i int, l layout) term {
			if i >= states {
				return f.termOf(c.operands[i], l)
			}
			if !slices.Contains(variables, variable{i, l}) {
				variables = append(variables, variable{i, l})
			}
			return newTerm("state", key.AppendInts(nil, f.loops, slices.Index(variables, variable{i, l})))
		}
		inner.argumentBounds = func(i int, l layout) interval {
			if i >= states {
				return f.bounds(c.operands[i], l)
			}
			return anything
		}
		return inner
	}
	regions := f.body.factsOf(n).regions
	parts, step := []term{enter(regions[0]).result(0, layout{})}, enter(regions[1])
	for done := 0; done < len(variables); { // the list grows meanwhile
		next := variables[done]
		done++
		parts = append(parts, f.termOf(n.Operand(next.state), next.layout), step.result(next.state, next.layout))
	}
	return newTerm("loop", key.AppendInts(nil, f.loops), parts...)
}
