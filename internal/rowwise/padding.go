package rowwise

import (
	"math"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/prim"
)

// vanishes is a difference between scores whose exponential is zero, even in f64.
const vanishes = 1000

// withConsumedTokens adds to a result's layout the tokens that lie along the axes that the node consumes, with labels
// for their axes. It reports whether the result is the same without their padding.
func (f *frame) withConsumedTokens(n *graph.Node, l layout, w wiring) (labelled layout, ok bool) {
	var found layout
	for i, list := range w {
		var ofOperand layout
		traced := f.body.traced(n.Operand(i))
		for _, m := range traced.all() {
			if m.role == tokens && list[m.axis] >= consumed {
				ofOperand = ofOperand.with(mark{list[m.axis], m.inner, tokens})
			}
		}
		found = found.filledFrom(ofOperand)
	}
	labelled = l
	for _, m := range found.all() {
		labelled = labelled.with(m)
		if !labelled.isComplete() || f.length < f.padded && !f.ignoresPadding(n, l, m, found) {
			return layout{}, false
		}
	}
	return labelled, true
}

// ignoresPadding reports whether the padding under m, one of all the consumed marks, leaves the part l of a result as it is.
func (f *frame) ignoresPadding(n *graph.Node, l layout, m mark, all layout) bool {
	w := f.body.factsOf(n).wiring
	inPadding := func(i int) interval {
		return f.bounds(n.Operand(i), w.backward(i, l.with(mark{m.axis, m.inner, padding})))
	}
	atFirst := func() interval {
		first := l
		for _, other := range all.all() {
			first = first.with(mark{other.axis, other.inner, firstToken})
		}
		return f.bounds(n.Operand(0), w.backward(0, first))
	}
	along := func(i int) (mark, bool) {
		placed := w.backward(i, layout{}.with(m))
		return placed.marks[0], f.isTokenAxis(placed.marks[0], n.Operand(i).Dims())
	}
	switch op := n.Op().(type) {
	case prim.Reduce:
		return isNeutral(op.Func, inPadding(0), atFirst)
	case prim.ArgReduce:
		_, isAlone := along(0)
		return isAlone && isNeutral(op.Func, inPadding(0), atFirst)
	case prim.Dot:
		lhs, rhs := inPadding(0), inPadding(1)
		return lhs == point(0) && rhs.isFinite() || rhs == point(0) && lhs.isFinite()
	case prim.Attention:
		if !op.Bias {
			return false
		}
		// Masked padding has a lower bias than the first key, or −∞, so it cannot decide whether a query is hidden either.
		keys, isAlone := along(3)
		scores := product(ordinary(n.Operand(0).DType()), point(op.Scale))
		return isAlone && inPadding(1).isFinite() && inPadding(2).isFinite() && f.isMasked(n.Operand(3), w.backward(3, l.with(m)), keys, scores)
	case prim.Slice:
		picked, isAlone := along(0)
		return isAlone && op.Limit[picked.axis] <= f.length
	case prim.Gather:
		picked, isAlone := along(0)
		indices := f.bounds(n.Operand(1), w.backward(1, l))
		return isAlone && indices.low >= 0 && indices.high <= float64(f.length-max(op.Sizes[picked.axis], 1))
	default:
		return false
	}
}

// isNeutral reports whether padding changes nothing in a reduction that also has some first element.
func isNeutral(f elem.Func, padding interval, first func() interval) bool {
	switch {
	case padding.nan:
		return false
	case f == elem.Add, f == elem.Or, f == elem.Xor:
		return padding == point(0)
	case f == elem.Mul:
		return padding == point(1)
	case f == elem.Max:
		return padding.high <= first().low
	case f == elem.Min:
		return padding.low >= first().high
	default:
		return false
	}
}

// isMasked reports whether a softmax along a mark gives the padding no weight, if scores within rest are added to v.
// A large penalty hides a key only beside one that has none, and the first token serves as that one.
func (f *frame) isMasked(v graph.Value, l layout, keys mark, rest interval) bool {
	hidden := sum(f.bounds(v, l.selecting(keys, padding)), rest)
	if hidden.nan || math.IsInf(hidden.high, -1) {
		return !hidden.nan
	}
	first := sum(f.bounds(v, l.selecting(keys, firstToken)), rest)
	return first.low-hidden.high > vanishes
}
