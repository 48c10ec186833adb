package onnx

import (
	"math"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

// taps are the elements whose weighted sum makes each point of a resampled image. Each value is [points..., taps].
type taps struct {
	index, weight graph.Value
	// kept is false for a tap that reads zero in place of an element. A weight of zero would not hide an infinite one.
	kept graph.Value
}

// filter gives the weight of an element by its distance from a point, which is zero from radius on.
type filter struct {
	radius int
	weight func(distance graph.Value) graph.Value
}

func linearFilter() filter {
	return filter{1, func(d graph.Value) graph.Value { return ops.ReLU(ops.Sub(1, d)) }}
}

// cubicFilter is Keys's, with the slope a at distance 1.
func cubicFilter(a float64) filter {
	return filter{2, func(d graph.Value) graph.Value {
		within := ops.Add(ops.Mul(affine(d, a+2, -a-3), ops.Mul(d, d)), 1)
		beyond := ops.Sub(ops.Min(d, 2), 2)
		return ops.Select(ops.LessEqual(d, 1), within, ops.Mul(affine(d, a, -a), ops.Mul(beyond, beyond)))
	}}
}

// stretched widens the filter by a factor.
func (f filter) stretched(factor float64) filter {
	return filter{int(math.Ceil(float64(f.radius) * factor)), func(d graph.Value) graph.Value { return f.weight(ops.Div(d, factor)) }}
}

// at returns the taps along one axis for each position. Their indices are still floats, and may lie outside the axis.
func (f filter) at(positions graph.Value) taps {
	positions = ops.ExpandDims(positions, -1)
	offsets := ops.Sub(ops.Iota(positions.Graph(), positions.DType(), 0, 2*f.radius), f.radius-1)
	index := ops.Add(ops.Floor(positions), offsets)
	return taps{index, f.weight(ops.Abs(ops.Sub(index, positions))), allKept(index)}
}

// singleTap takes the element at each index as it is.
func singleTap(index graph.Value, dtype tensor.DType) taps {
	index = ops.ExpandDims(index, -1)
	return taps{index, ops.Full(index.Graph(), dtype, 1, 1), allKept(index)}
}

func allKept(index graph.Value) graph.Value {
	return ops.Full(index.Graph(), tensor.Bool, true, index.Dim(-1))
}

// onlyWhere reads zero where a condition does not hold.
func (t taps) onlyWhere(keep graph.Value) taps { return taps{t.index, t.weight, ops.And(t.kept, keep)} }

// inside reads zero outside an axis.
func (t taps) inside(size int) taps { return t.onlyWhere(between(t.index, 0, size-1)) }

func between(x graph.Value, low, high int) graph.Value {
	return ops.And(ops.GreaterEqual(x, low), ops.LessEqual(x, high))
}

// clampedIndex returns the i64 index of the nearest element of an axis.
func clampedIndex(index graph.Value, size int) graph.Value {
	return ops.Clamp(ops.Convert(index, tensor.I64), 0, size-1)
}

// across pairs each tap with each of those along the next axis. The i64 indices count over both axes.
func (t taps) across(next taps, size int) taps {
	pairs := func(combine func(a, b graph.Value) graph.Value, a, b graph.Value) graph.Value {
		both := combine(ops.ExpandDims(a, -1), ops.ExpandDims(b, -2))
		return joinFrom(both, both.Rank()-2)
	}
	index := pairs(ops.Add, ops.Mul(t.index, size), clampedIndex(next.index, size))
	return taps{index, pairs(ops.Mul, t.weight, next.weight), pairs(ops.And, t.kept, next.kept)}
}

// terms returns the weighted [pixelRows], as [points..., taps, columns].
func (t taps) terms(rows graph.Value) graph.Value {
	return ops.Mul(ops.Take(rows, ops.Select(t.kept, t.index, rows.Dim(0)-1), 0), ops.ExpandDims(t.weight, -1))
}

// pixelRows makes a row of the channels of each pixel of images [batch, channels, spatial...], and a last row of zeros.
func pixelRows(images graph.Value) graph.Value {
	return ops.Pad(asMatrix(channelsLast(images), images.Rank()-1), 0, ops.Padding{High: 1}, ops.Padding{})
}

// near brings positions far outside an axis to where every tap is still outside, and floats tell the taps apart.
// That is between two elements, so that no weight is zero.
func near(positions graph.Value, size int) graph.Value {
	const margin = 2.5
	return ops.Clamp(positions, -margin, float64(size-1)+margin)
}
