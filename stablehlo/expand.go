package stablehlo

import (
	"cmp"
	"math"
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/fold"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

// verbatim is an op within its own expansion, which is not expanded again.
type verbatim struct{ graph.Op }

type expander = func(in []graph.Value) []graph.Value

func to(expand func(in []graph.Value) graph.Value) expander {
	return func(in []graph.Value) []graph.Value { return []graph.Value{expand(in)} }
}

// expansion returns what a node is printed as, or nil if StableHLO has its op as it is.
func expansion(n *graph.Node) expander {
	dims := n.Result(0).Dims()
	switch op := n.Op().(type) {
	case prim.Composite:
		return to(op.Decompose)
	case prim.Expandable:
		return op.Expand
	case prim.Copy:
		return slices.Clone[[]graph.Value]
	case prim.Elementwise:
		if expand := expandElementwise(op, n.Operand(0).DType()); expand != nil {
			return to(expand)
		}
	case prim.Reduce:
		return to(func(in []graph.Value) graph.Value {
			return withIdentity(prim.ReduceBy{Axes: op.Axes, Body: prim.Combiner(op.Func, in[0].DType())}, op.Func, in[0])
		})
	case prim.ArgReduce:
		return to(func(in []graph.Value) graph.Value { return expandArgReduce(op, in[0]) })
	case prim.Cumulative:
		return to(func(in []graph.Value) graph.Value { return expandCumulative(op, in[0]) })
	case prim.Sort:
		return func(in []graph.Value) []graph.Value { return expandSort(op, in) }
	case prim.GroupedDot:
		return func(in []graph.Value) []graph.Value {
			return each(slices.Collect(slices.Chunk(in, 2)), func(pair []graph.Value) graph.Value { return ops.MatMul(pair[0], pair[1]) })
		}
	case prim.Triangle:
		return to(func(in []graph.Value) graph.Value {
			if op.Upper {
				return ops.Select(ops.GreaterEqual(diagonals(in[0].Graph(), dims), op.Offset), in[0], 0)
			}
			return ops.Select(ops.LessEqual(diagonals(in[0].Graph(), dims), op.Offset), in[0], 0)
		})
	case prim.Diagonal:
		return to(func(in []graph.Value) graph.Value { return expandDiagonal(op, in[0], dims) })
	case prim.EmbedDiagonal:
		return to(func(in []graph.Value) graph.Value {
			axes := make([]ops.Padding, in[0].Rank())
			axes[len(axes)-1] = ops.Padding{Low: max(op.Offset, 0), High: max(-op.Offset, 0)}
			return ops.Select(ops.Equal(diagonals(in[0].Graph(), dims), op.Offset), ops.ExpandDims(ops.Pad(in[0], 0, axes...), -2), 0)
		})
	case prim.Gather:
		if op.Checked {
			return withWrappedIndices(op, op.IndexMap, 1)
		}
	case prim.Scatter:
		if op.Checked {
			return withWrappedIndices(op, op.IndexMap, len(n.Results()))
		}
		if margins := op.Overhangs(len(dims), n.Operand(n.NumOperands()-1).Type()); margins != nil {
			return func(in []graph.Value) []graph.Value { return expandOverhangs(op, margins, in) }
		}
	case prim.DynamicSlice:
		return withUniformStarts(n, 1)
	case prim.DynamicUpdateSlice:
		return withUniformStarts(n, 2)
	case prim.Cholesky: // StableHLO leaves the other triangle undefined
		return to(func(in []graph.Value) graph.Value {
			l := in[0].Graph().Apply(verbatim{op}, in...)
			return ops.Select(ops.Or(ops.LessEqual(diagonals(l.Graph(), dims), 0), isNaN(l)), l, 0)
		})
	}
	return nil
}

func expandElementwise(op prim.Elementwise, dtype tensor.DType) func(in []graph.Value) graph.Value {
	switch f := op.Func; {
	case f == elem.TanhGELU:
		return func(in []graph.Value) graph.Value { return ops.TanhGELU(in[0]) }
	case f == elem.GELU:
		return func(in []graph.Value) graph.Value { return ops.GELU(in[0]) }
	case f == elem.ReLU:
		return func(in []graph.Value) graph.Value { return ops.Max(in[0], 0) }
	case f == elem.Abs && dtype.IsUnsigned():
		return func(in []graph.Value) graph.Value { return in[0] }
	case f == elem.Sign && dtype.IsUnsigned():
		return func(in []graph.Value) graph.Value { return ops.Min(in[0], 1) }
	case f == elem.Convert && dtype.IsComplex() && op.To == tensor.Bool:
		return func(in []graph.Value) graph.Value { return ops.NotEqual(in[0], 0) }
	case f == elem.Convert && dtype.IsComplex() && !op.To.IsComplex():
		return func(in []graph.Value) graph.Value { return ops.Convert(ops.Real(in[0]), op.To) }
	case f.IsComparison() && f != elem.Equal && f != elem.NotEqual && dtype.IsComplex(): // XLA does not order these
		return func(in []graph.Value) graph.Value {
			g, re, im := in[0].Graph(), each(in, ops.Real), each(in, ops.Imag)
			return ops.Select(ops.Equal(re[0], re[1]), g.Apply(op, im...), g.Apply(op, re...))
		}
	default:
		return nil
	}
}

func identity(f elem.Func, x graph.Value) graph.Value {
	return x.Graph().Constant(fold.Identity(f, x.DType()))
}

func withIdentity(op graph.Op, f elem.Func, x graph.Value) graph.Value {
	return x.Graph().Apply(op, x, identity(f, x))
}

// expandArgReduce writes what JAX does, which [ops.Reduce] knows again.
func expandArgReduce(op prim.ArgReduce, x graph.Value) graph.Value {
	g, better := x.Graph(), prim.Elementwise{Func: elem.Less}
	if op.Func == elem.Max {
		better.Func = elem.Greater
	}
	// The barrier keeps ops.Reduce from recognising it here and now. It is not printed.
	index := ops.Iota(g, tensor.I64, op.Axis, x.Dims()...)
	initial := []graph.Value{identity(op.Func, x), ops.Scalar(g, tensor.I64, 0)}
	traced := ops.Reduce(ops.Barrier(x, index), initial, []int{op.Axis}, func(v []graph.Value) []graph.Value {
		keep := ops.Or(g.Apply(better, v[0], v[2]), isNaN(v[0]))
		keepIndex := ops.Or(keep, ops.And(ops.Equal(v[0], v[2]), ops.Less(v[1], v[3])))
		return []graph.Value{ops.Select(keep, v[0], v[2]), ops.Select(keepIndex, v[1], v[3])}
	})
	return g.Apply(traced[0].Node().Op(), x, index, initial[0], initial[1]).Node().Result(1)
}

func expandCumulative(op prim.Cumulative, x graph.Value) graph.Value {
	n := x.Dim(op.Axis)
	if n <= 1 {
		return x
	}
	windows := slices.Repeat([]prim.Window{{Size: 1, Stride: 1, Dilation: 1}}, x.Rank())
	windows[op.Axis].Size, windows[op.Axis].Low = n, n-1
	// The only other body is logaddexp, whose identity is that of Max.
	return withIdentity(prim.ReduceWindow{Windows: windows, Body: op.Body}, cmp.Or(op.Body.Reduction(), elem.Max), x)
}

func expandSort(op prim.Sort, operands []graph.Value) []graph.Value {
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

// diagonals returns column minus row for the last two of some dims.
func diagonals(g *graph.Graph, dims []int) graph.Value {
	matrix := dims[len(dims)-2:]
	return ops.Sub(ops.Iota(g, tensor.I64, 1, matrix...), ops.Iota(g, tensor.I64, 0, matrix...))
}

// expandDiagonal steps through each matrix as one long row.
func expandDiagonal(op prim.Diagonal, x graph.Value, dims []int) graph.Value {
	last, columns := len(dims)-1, x.Dim(-1)
	rows := ops.Reshape(x, append(x.Dims()[:last], x.Dim(-2)*columns)...)
	start, limit, step := make([]int, len(dims)), slices.Clone(dims), slices.Repeat([]int{1}, len(dims))
	if row, column := op.Start(); dims[last] > 0 {
		start[last], step[last] = row*columns+column, columns+1
		limit[last] = start[last] + (dims[last]-1)*step[last] + 1
	}
	return ops.Slice(rows, start, limit, step)
}

// withWrappedIndices counts the negative indices in one operand from the end. Those out of range stay so.
func withWrappedIndices(op graph.Op, m prim.IndexMap, operand int) expander {
	return func(in []graph.Value) []graph.Value {
		g, in := in[0].Graph(), slices.Clone(in)
		if in[operand].DType().IsSigned() {
			index := ops.Convert(in[operand], tensor.I64)
			wrapped := ops.Add(index, perEntry(m, index, in[0].Dim))
			in[operand] = ops.Select(ops.And(ops.Less(index, 0), ops.GreaterEqual(wrapped, 0)), wrapped, index)
		}
		return g.Apply(verbatim{op}, in...).Node().Results()
	}
}

// expandOverhangs scatters into a margin, so that XLA keeps the part of a window that is inside.
func expandOverhangs(op prim.Scatter, margins []prim.Padding, in []graph.Value) []graph.Value {
	n := len(in) / 2
	operands := each(in[:n], func(v graph.Value) graph.Value {
		return v.Graph().Apply(prim.Pad{Axes: margins}, v, ops.Scalar(v.Graph(), v.DType(), 0))
	})
	// A sum that overflows is negative, and so it is still dropped.
	indices := ops.Add(wideIndices(in[n]), perEntry(op.IndexMap, in[n], func(axis int) int { return margins[axis].Low }))
	op.WholeWindows = true
	results := indices.Graph().Apply(op, slices.Concat(operands, []graph.Value{indices}, in[n+1:])...).Node().Results()
	crop := each(margins, func(p prim.Padding) ops.Padding { return ops.Padding{Low: -p.Low, High: -p.High} })
	return each(results, func(v graph.Value) graph.Value { return ops.Pad(v, 0, crop...) })
}

// perEntry returns a number for each entry of the index vectors, from the axis that it indexes.
func perEntry(m prim.IndexMap, indices graph.Value, number func(axis int) int) graph.Value {
	numbers := indices.Graph().Constant(tensor.Vector(each(m.IndexedAxes, func(axis int) int64 { return int64(number(axis)) })...))
	if m.IndexVectorAxis == indices.Rank() {
		return ops.Reshape(numbers)
	}
	return ops.BroadcastInDim(numbers, indices.Dims(), []int{m.IndexVectorAxis})
}

// wideIndices converts indices to i64, saturating.
func wideIndices(indices graph.Value) graph.Value {
	if indices.DType() == tensor.U64 {
		indices = ops.Min(indices, uint64(math.MaxInt64))
	}
	return ops.Convert(indices, tensor.I64)
}

// withUniformStarts gives the operands from first on one dtype, as StableHLO demands.
func withUniformStarts(n *graph.Node, first int) expander {
	if !slices.ContainsFunc(n.Operands()[first:], func(v graph.Value) bool { return v.DType() != n.Operand(first).DType() }) {
		return nil
	}
	return to(func(in []graph.Value) graph.Value {
		return in[0].Graph().Apply(n.Op(), slices.Concat(in[:first], each(in[first:], wideIndices))...)
	})
}
