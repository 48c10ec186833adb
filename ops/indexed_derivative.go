package ops

import (
	"math"
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/derive"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/tensor"
)

// wideIndices converts indices to i64, saturating.
func wideIndices(indices graph.Value) graph.Value {
	if indices.DType() == tensor.U64 {
		indices = Min(indices, int64(math.MaxInt64))
	}
	return Convert(indices, tensor.I64)
}

// perEntry returns a number for each entry of the index vectors, from the axis that it indexes.
func perEntry(m prim.IndexMap, indices graph.Value, number func(axis int) int) graph.Value {
	numbers := make([]int64, len(m.IndexedAxes))
	for i, axis := range m.IndexedAxes {
		numbers[i] = int64(number(axis))
	}
	vector := indices.Graph().Constant(tensor.Vector(numbers...))
	if m.IndexVectorAxis == indices.Rank() {
		return Reshape(vector)
	}
	return BroadcastInDim(vector, indices.Dims(), []int{m.IndexVectorAxis})
}

func transposeGather(op prim.Gather, c *derive.Backward) []graph.Value {
	if c.IsLinear(1) {
		return c.NotLinear()
	}
	x, indices := c.Node.Operand(0), c.In[1]
	if !op.Checked { // a gather clamps what a scatter would drop
		indices = Clamp(wideIndices(indices), 0, perEntry(op.IndexMap, indices, func(axis int) int { return x.Dim(axis) - max(op.Sizes[axis], 1) }))
	}
	sum := prim.Scatter{IndexMap: op.IndexMap, Body: prim.Combiner(elem.Add, x.DType()), Checked: op.Checked, WholeWindows: true}
	return list(apply(sum, derive.Zeros(c.Graph, x.Type()), indices, c.Cotangents[0]))
}

// targets is where the updates of a scatter land.
type targets struct {
	op      prim.Scatter
	indices graph.Value
	updates tensor.Type
}

// read returns the element of x that each update lands on, or a scalar for one that is dropped.
func (t targets) read(x graph.Value, dropped int) graph.Value {
	if x.Node() == nil {
		return x
	}
	m, indices, sizes := t.op.IndexMap, t.indices, t.op.Sizes(x.Rank(), t.updates)
	if !t.op.Checked {
		margins := make([]Padding, x.Rank())
		for _, axis := range m.IndexedAxes {
			margins[axis] = Padding{Low: sizes[axis], High: sizes[axis]}
		}
		indices = wideIndices(indices)
		beyond, window := perEntry(m, indices, x.Dim), perEntry(m, indices, func(axis int) int { return sizes[axis] })
		if t.op.WholeWindows {
			indices = Select(And(GreaterEqual(indices, 0), LessEqual(indices, Sub(beyond, window))), indices, beyond)
		}
		indices = Add(Min(indices, beyond), window)
		x = padded(x, dropped, margins)
	}
	return apply(prim.Gather{IndexMap: m, Sizes: sizes, Checked: t.op.Checked}, x, indices)
}

// combine scatters other updates to the same places.
func (t targets) combine(f elem.Func, x, updates graph.Value) graph.Value {
	t.op.Body = prim.Combiner(f, x.DType())
	return apply(t.op, x, t.indices, updates)
}

// numbered returns the row-major position of each element.
func numbered(g *graph.Graph, dims []int) graph.Value {
	return Reshape(Iota(g, tensor.I64, 0, shape.Count(dims)), dims...)
}

func scatterRule(op prim.Scatter) derive.Rule {
	switch f := op.Body.Reduction(); {
	case f == elem.Add || op.Body.Overwrites():
		return linear(with(op, transposeScatter))
	case f == elem.Min || f == elem.Max:
		return derive.Rule{JVP: with(op, scatterExtremumJVP)}
	default:
		return derive.Rule{JVP: func(c *derive.Forward) []graph.Value {
			return tangentsThrough(c, func(in []graph.Value) []graph.Value { return scatterInTurn(op, in) })
		}}
	}
}

func transposeScatter(op prim.Scatter, c *derive.Backward) []graph.Value {
	if c.IsLinear(1) {
		return c.NotLinear()
	}
	ct, t := c.Cotangents[0], targets{op, c.In[1], c.Node.Operand(2).Type()}
	if t.updates.Len() == 0 {
		return list(ct)
	}
	if !op.Body.Overwrites() {
		return list(ct, graph.Value{}, t.read(ct, 0))
	}
	// Of several updates of one element, only the last counts.
	numbers := numbered(c.Graph, t.updates.Dims)
	survives := Equal(numbers, t.read(t.combine(elem.None, Full(c.Graph, tensor.I64, -1, ct.Dims()...), numbers), -1))
	return list(t.combine(elem.None, ct, derive.Zeros(c.Graph, t.updates)), graph.Value{}, Select(survives, t.read(ct, 0), 0))
}

func scatterExtremumJVP(op prim.Scatter, c *derive.Forward) []graph.Value {
	y, t, tangents := c.Out[0], targets{op, c.In[1], c.In[2].Type()}, derive.Dense(c.Graph, c.Tangents, c.In)
	stays, wins := Equal(c.In[0], y), Equal(c.In[2], t.read(y, 0))
	sum := t.combine(elem.Add, Select(stays, tangents[0], 0), Select(wins, tangents[2], 0))
	return list(Div(sum, t.combine(elem.Add, Convert(stays, y.DType()), Convert(wins, y.DType()))))
}

// scatterInTurn is a scatter by any body, in ops that have rules. It sorts the updates by the element that they land
// on, and scans them with a total that starts afresh at each new element.
func scatterInTurn(op prim.Scatter, in []graph.Value) []graph.Value {
	n, g := len(in)/2, in[0].Graph()
	operands, updates, count := in[:n], in[n+1:], in[n+1].Len()
	if count == 0 {
		return operands
	}
	t, dims := targets{op, in[n], updates[0].Type()}, operands[0].Dims()
	columns := list(t.read(numbered(g, dims), -1))
	columns = append(columns, each(operands, func(v graph.Value) graph.Value { return t.read(v, 0) })...)
	order := append(shape.Others(t.updates.Rank(), op.WindowAxes), op.WindowAxes...)
	columns = Sort(SortOptions{}, each(append(columns, updates...), func(v graph.Value) graph.Value { return joinLast(v, order) })...)

	places := columns[0]
	columns[0] = NotEqual(places, shifted(places, 0, 1, -2))
	start := each(operands, func(v graph.Value) graph.Value { return Scalar(g, v.DType(), 0) })
	_, totals := Scan(count, start, columns, func(carried, entry []graph.Value) (next, total []graph.Value) {
		for i := range carried {
			carried[i] = Select(entry[0], entry[1+i], carried[i])
		}
		next = op.Body.Emit(slices.Concat(carried, entry[1+n:]))
		return next, next
	})
	flat := IndexMap{CollapsedAxes: []int{0}, IndexedAxes: []int{0}, IndexVectorAxis: 1}
	for i, total := range totals {
		totals[i] = Reshape(Scatter(Reshape(operands[i], -1), places, total, flat, UpdateSet), dims...)
	}
	return totals
}

func transposeDynamicSlice(c *derive.Backward) []graph.Value {
	return list(DynamicUpdateSlice(derive.Zeros(c.Graph, c.Node.Operand(0).Type()), c.Cotangents[0], c.In[1:]))
}

func transposeDynamicUpdate(c *derive.Backward) []graph.Value {
	ct, window, starts := c.Cotangents[0], c.Node.Operand(1).Type(), c.In[2:]
	return list(DynamicUpdateSlice(ct, derive.Zeros(c.Graph, window), starts), DynamicSlice(ct, starts, window.Dims))
}
