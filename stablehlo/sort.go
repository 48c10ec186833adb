package stablehlo

import (
	"bytes"
	"math"
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/constant"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/ops"
)

func sortOps() map[string]translation {
	return map[string]translation{
		"stablehlo.sort":          func(c *call) []graph.Value { return sortBy(c, c.integerOr("dimension", -1), c.atLeast(1)) },
		"chlo.top_k":              topK,
		"custom_call @ApproxTopK": approxTopK,
	}
}

func topK(c *call) []graph.Value {
	x := c.only()
	operands := slices.Compact([]graph.Value{totalOrder(x), x, ops.Iota(c.g, c.result().DType, -1, x.Dims()...)})
	return c.applyAll(prim.Sort{Keys: 1, Descending: true, Keep: c.natural("k")}, operands)[len(operands)-2:]
}

// approxTopK gives the exact answer, which meets any target for recall.
func approxTopK(c *call) []graph.Value {
	in := c.atLeast(2)
	c.require(len(in)%2 == 0, "it takes an initial value for each operand")
	axis := c.number("reduction_dim", c.attribute("mhlo.backend_config").Fields["reduction_dim"].Text)
	c.require(axis >= 0 && axis < c.result().Rank(), "%v has no axis %d", c.result(), axis)
	sorted := sortBy(c, axis, in[:len(in)/2])
	for i, v := range sorted {
		sorted[i] = ops.SliceAxis(v, axis, 0, c.result().Dims[axis])
	}
	return sorted
}

// sortBy sorts by keys that are computed once for each element, if the comparator has such keys.
func sortBy(c *call, axis int, operands []graph.Value) []graph.Value {
	pairs := twice(operands)
	body := c.scalarBody(pairs)
	c.require(len(body.Results()) == 1, "the comparator returns %d values", len(body.Results()))
	for _, order := range []elem.Func{elem.Less, elem.Greater} {
		m := keyMatcher{body.Arguments()[:len(pairs)], map[valuePair]bool{}}
		if keys := body.spread(m.keys(body.Results()[0], order)); keys != nil {
			options := ops.SortOptions{Axis: axis, Keys: len(keys), Descending: order == elem.Greater}
			if len(keys) <= len(operands) && slices.Equal(keys, operands[:len(keys)]) {
				return ops.Sort(options, operands...)
			}
			return ops.Sort(options, slices.Concat(keys, operands)...)[len(keys):]
		}
	}
	return ops.SortBy(axis, c.body(), operands...)
}

// twice returns what a comparator takes an element of.
func twice(operands []graph.Value) (pairs []graph.Value) {
	for _, v := range operands {
		pairs = append(pairs, v, v)
	}
	return pairs
}

// keyMatcher finds the keys of a comparator, whose arguments alternate between the left entry and the right.
type keyMatcher struct {
	arguments []graph.Value
	seen      map[valuePair]bool
}

type valuePair struct {
	a, b     graph.Value
	mirrored bool
}

// operandsOf returns the operands of v if it applies f.
func operandsOf(v graph.Value, f elem.Func) []graph.Value {
	if op, ok := v.Node().Op().(prim.Elementwise); ok && op.Func == f {
		return v.Node().Operands()
	}
	return nil
}

// keys matches k(left) < k(right), and that || (k(left) == k(right) && more of the same). It returns each k(left).
func (m keyMatcher) keys(v graph.Value, order elem.Func) []graph.Value {
	if sides := operandsOf(v, order); sides != nil && m.alike(sides[0], sides[1], true) {
		return sides[:1]
	}
	either := operandsOf(v, elem.Or)
	if either == nil {
		return nil
	}
	sides, tie := operandsOf(either[0], order), operandsOf(either[1], elem.And)
	if sides == nil || tie == nil || !m.alike(sides[0], sides[1], true) {
		return nil
	}
	equal := operandsOf(tie[0], elem.Equal)
	if equal == nil || !m.alike(sides[0], equal[0], false) || !m.alike(sides[1], equal[1], false) {
		return nil
	}
	if rest := m.keys(tie[1], order); rest != nil {
		return append(sides[:1], rest...)
	}
	return nil
}

// alike reports whether a and b are the same function: of the same arguments, or if mirrored of the left and the right.
func (m keyMatcher) alike(a, b graph.Value, mirrored bool) bool {
	pair := valuePair{a, b, mirrored}
	if same, ok := m.seen[pair]; ok {
		return same
	}
	same := a == b && !mirrored
	switch op := a.Node().Op().(type) {
	case *constant.Constant:
		other, ok := b.Node().Op().(*constant.Constant)
		same = ok && bytes.Equal(op.AppendKey(nil), other.AppendKey(nil))
	case prim.Elementwise:
		other, ok := b.Node().Op().(prim.Elementwise)
		same = ok && op == other && slices.EqualFunc(a.Node().Operands(), b.Node().Operands(),
			func(a, b graph.Value) bool { return m.alike(a, b, mirrored) })
	default:
		if i := slices.Index(m.arguments, a); mirrored && i%2 == 0 {
			same = b == m.arguments[i+1]
		}
	}
	m.seen[pair] = same
	return same
}

func sortSpellings() []spelling {
	return []spelling{written(writeSortBy), expanded(expandSort)}
}

func writeSortBy(f *form, op prim.SortBy, n *graph.Node) {
	f.name = "stablehlo.sort"
	f.integer("dimension", n.Operand(0).Rank()-1)
	f.add("is_stable", "true")
	f.body(op.Less, twice(n.Operands()))
}

func expandSort(op prim.Sort, _ *graph.Node) expander {
	return func(in []graph.Value) []graph.Value { return sortByComparator(op, in) }
}

func sortByComparator(op prim.Sort, operands []graph.Value) []graph.Value {
	order := prim.Elementwise{Func: elem.Less}
	if op.Descending {
		order.Func = elem.Greater
	}
	sorted := ops.SortBy(-1, func(v []graph.Value) []graph.Value {
		var before graph.Value
		for i := op.Keys - 1; i >= 0; i-- {
			keys := each(v[2*i:2*i+2], sortKey)
			if decided := v[0].Graph().Apply(order, keys...); i == op.Keys-1 {
				before = decided
			} else {
				before = ops.Or(decided, ops.And(ops.Equal(keys[0], keys[1]), before))
			}
		}
		return []graph.Value{before}
	}, operands...)
	if op.Keep == operands[0].Dim(-1) {
		return sorted
	}
	return each(sorted, func(v graph.Value) graph.Value { return ops.SliceAxis(v, -1, 0, op.Keep) })
}

// sortKey makes the two zeros equal, and every NaN the greatest.
func sortKey(x graph.Value) graph.Value {
	if !x.DType().IsFloat() {
		return x
	}
	return totalOrder(ops.Select(isNaN(x), math.NaN(), ops.Select(ops.Equal(x, 0), 0, x)))
}
