package ops

import (
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/derive"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/shape"
)

func reduceRule(op prim.Reduce) derive.Rule {
	switch op.Func {
	case elem.Add:
		return linear(func(c *derive.Backward) []graph.Value {
			return list(repeatAlong(c.Cotangents[0], c.Node.Operand(0).Dims(), op.Axes))
		})
	case elem.Mul:
		return derive.Rule{JVP: with(op, productJVP)}
	case elem.Min, elem.Max:
		return derive.Rule{JVP: func(c *derive.Forward) []graph.Value {
			return list(extremumTangent(c.In[0], c.Out[0], c.Tangents[0], op.Axes))
		}}
	default:
		return derive.Rule{Flat: true}
	}
}

// repeatAlong gives the result of a reduction the dims of its operand again.
func repeatAlong(x graph.Value, dims, reduced []int) graph.Value {
	return BroadcastInDim(x, dims, shape.Others(len(dims), reduced))
}

// extremumTangent averages dx over the elements of x that equal y, their least or greatest along some axes.
func extremumTangent(x, y, dx graph.Value, axes []int) graph.Value {
	sum, hit := prim.Reduce{Func: elem.Add, Axes: axes}, Equal(x, repeatAlong(y, x.Dims(), axes))
	return Div(apply(sum, Select(hit, dx, 0)), apply(sum, Convert(hit, x.DType())))
}

// joinLast moves some axes to the end, as one.
func joinLast(x graph.Value, axes []int) graph.Value {
	kept, dims := shape.Others(x.Rank(), axes), x.Dims()
	return Reshape(Transpose(x, slices.Concat(kept, axes)...), append(shape.Pick(dims, kept), shape.Count(shape.Pick(dims, axes)))...)
}

// shifted moves the elements some steps up an axis, and brings in a scalar.
func shifted(x graph.Value, axis, steps, value int) graph.Value {
	paddings := make([]Padding, x.Rank())
	paddings[shape.Wrap(axis, x.Rank())] = Padding{Low: steps, High: -steps}
	return Pad(x, value, paddings...)
}

// productJVP multiplies what lies before each element by what lies after it. Dividing by it would fail at zero.
func productJVP(op prim.Reduce, c *derive.Forward) []graph.Value {
	x := joinLast(c.In[0], op.Axes)
	before := func(v graph.Value) graph.Value { return CumProd(shifted(v, -1, 1, 1), -1) }
	others := Mul(before(x), Reverse(before(Reverse(x, -1)), -1))
	return list(ReduceSum(Mul(joinLast(c.Tangents[0], op.Axes), others), -1))
}

func foldJVP(op prim.ReduceBy, c *derive.Forward) []graph.Value {
	return tangentsThrough(c, func(in []graph.Value) []graph.Value {
		return foldInPairs(op.Body, in[:len(in)/2], in[len(in)/2:], op.Axes)
	})
}

func each(values []graph.Value, f func(graph.Value) graph.Value) []graph.Value {
	results := make([]graph.Value, len(values))
	for i, v := range values {
		results[i] = f(v)
	}
	return results
}

// foldInPairs reduces by an associative body on whole tensors, halving the elements in each round.
func foldInPairs(body prim.Expr, operands, initial []graph.Value, axes []int) []graph.Value {
	rows := each(operands, func(v graph.Value) graph.Value { return joinLast(v, axes) })
	for i, row := range rows {
		rows[i] = Concatenate(-1, BroadcastTo(initial[i], append(row.Dims()[:row.Rank()-1], 1)...), row)
	}
	for n := rows[0].Dim(-1); n > 1; n = rows[0].Dim(-1) {
		alternate := func(first int) []graph.Value {
			return each(rows, func(v graph.Value) graph.Value { return stepAlong(v, v.Rank()-1, first, n/2, 2) })
		}
		for i, pairs := range body.Emit(slices.Concat(alternate(0), alternate(1))) {
			rows[i] = Concatenate(-1, pairs, SliceAxis(rows[i], -1, n&^1, n))
		}
	}
	return each(rows, func(v graph.Value) graph.Value { return Squeeze(v, -1) })
}

// stepAlong takes count entries of an axis, a step apart.
func stepAlong(x graph.Value, axis, first, count, step int) graph.Value {
	if _, ok := wrapAxis("slice", x, axis); !ok {
		return failed(x)
	}
	start, limit, steps := make([]int, x.Rank()), x.Dims(), slices.Repeat([]int{1}, x.Rank())
	start[axis], limit[axis], steps[axis] = first, first+(count-1)*step+1, step
	return Slice(x, start, limit, steps)
}

func cumulativeRule(op prim.Cumulative) derive.Rule {
	switch op.Body.Reduction() {
	case elem.Add:
		return linear(func(c *derive.Backward) []graph.Value {
			return list(Reverse(c.Again(Reverse(c.Cotangents[0], op.Axis))[0], op.Axis))
		})
	case elem.Min, elem.Max:
		return derive.Rule{JVP: with(op, runningExtremumJVP)}
	default:
		return derive.Rule{JVP: with(op, cumulativeJVP)}
	}
}

// cumulativeJVP finds the totals of an associative body by doubling the reach of each in every round.
func cumulativeJVP(op prim.Cumulative, c *derive.Forward) []graph.Value {
	return tangentsThrough(c, func(in []graph.Value) []graph.Value {
		x, n := in[0], in[0].Dim(op.Axis)
		for reach := 1; reach < n; reach *= 2 {
			joined := op.Body.Emit(list(SliceAxis(x, op.Axis, 0, n-reach), SliceAxis(x, op.Axis, reach, n)))
			x = Concatenate(op.Axis, SliceAxis(x, op.Axis, 0, reach), joined[0])
		}
		return list(x)
	})
}

// runningExtremumJVP averages over the ties so far, which all lie in the run of results that are equal.
func runningExtremumJVP(op prim.Cumulative, c *derive.Forward) []graph.Value {
	y := c.Out[0]
	hit := Equal(c.In[0], y)
	sumInRuns := func(v graph.Value) graph.Value {
		for reach := 1; reach < y.Dim(op.Axis); reach *= 2 {
			v = Add(v, Select(Equal(y, shifted(y, op.Axis, reach, 0)), shifted(v, op.Axis, reach, 0), 0))
		}
		return v
	}
	return list(Div(sumInRuns(Select(hit, c.Tangents[0], 0)), sumInRuns(Convert(hit, y.DType()))))
}
