package onnx

import (
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

const (
	// longRow is the number of elements from which work on whole rows repays a transposition.
	longRow = 16
	// fewTaps is the most that are spelt out one by one.
	fewTaps = 4
)

// interpolate resizes one axis with a linear or a cubic filter.
func (c *call) interpolate(x graph.Value, r resizing, positions graph.Value, mode, mapping string) graph.Value {
	if r.axis == x.Rank()-1 && r.axis >= 2 && x.Dim(-2) >= longRow && r.to > r.from {
		r.axis--
		return ops.MoveAxis(c.interpolateRows(ops.MoveAxis(x, -1, -2), r, positions, mode, mapping), -1, -2)
	}
	return c.interpolateRows(x, r, positions, mode, mapping)
}

func (c *call) interpolateRows(x graph.Value, r resizing, positions graph.Value, mode, mapping string) graph.Value {
	f := linearFilter()
	if mode == "cubic" {
		f = cubicFilter(c.float("cubic_coeff_a", -0.75))
	}
	antialias, excludes := c.flag("antialias"), c.flag("exclude_outside")
	if antialias && r.scale < 1 {
		f = f.stretched(1 / r.scale)
	}
	t := f.at(positions)
	if excludes {
		t.weight = ops.Select(between(t.index, 0, r.from-1), t.weight, 0)
	}
	weights := ops.Convert(ops.Div(t.weight, ops.ExpandDims(ops.ReduceSum(t.weight, 1), 1)), x.DType())
	weighted := func(picked, weights graph.Value) graph.Value {
		weights = ops.BroadcastInDim(weights, picked.Dims(), []int{r.axis, r.axis + 1})
		if antialias || excludes { // an element that the filter does not reach may be infinite
			picked = ops.Select(ops.Equal(weights, 0), 0, picked)
		}
		return ops.Mul(picked, weights)
	}
	if c.failed() {
		return x
	}
	if r.axis == x.Rank()-1 || r.to < r.from || 2*f.radius > fewTaps || x.Len() == 0 {
		// The taps go first, so that the sum adds whole rows.
		picked := ops.Take(x, ops.Transpose(clampedIndex(t.index, r.from)), r.axis)
		return ops.ReduceSum(weighted(picked, ops.Transpose(weights)), r.axis)
	}
	var sum graph.Value
	for i, picked := range c.pickTaps(x, r, t, mapping) {
		term := weighted(picked, ops.Reshape(entry(weights, 1, i), picked.Dim(r.axis), picked.Dim(r.axis+1)))
		if i > 0 {
			term = ops.Add(sum, term)
		}
		sum = term
	}
	return joinAxes(sum, r.axis, r.axis+2)
}

// pickTaps returns what each tap reads, with the resized axis split in two.
func (c *call) pickTaps(x graph.Value, r resizing, t taps, mapping string) []graph.Value {
	picked, factor := make([]graph.Value, t.index.Dim(1)), r.to/r.from
	radius := len(picked) / 2
	// Repeating the edges also lays the rows out, if x is transposed.
	edge := func(i int) graph.Value {
		return ops.BroadcastTo(ops.SliceAxis(x, r.axis, i, i+1), slices.Replace(x.Dims(), r.axis, r.axis+1, radius)...)
	}
	edged := ops.Concatenate(r.axis, edge(0), x, edge(r.from-1))
	centred := mapping == "half_pixel" || mapping == "pytorch_half_pixel"
	if r.to%r.from != 0 || r.scale != float64(factor) || !centred && mapping != "asymmetric" {
		for i := range picked {
			picked[i] = ops.Take(edged, ops.ExpandDims(ops.Add(clampedIndex(entry(t.index, 1, i), r.from), radius), 1), r.axis)
		}
		return picked
	}
	// In an enlargement by a whole factor, the outputs that an element becomes read its neighbours, which are only views.
	dims := slices.Insert(x.Dims(), r.axis+1, factor)
	neighbour := func(i int) graph.Value {
		return ops.BroadcastTo(ops.ExpandDims(ops.SliceAxis(edged, r.axis, i, i+r.from), r.axis+1), dims...)
	}
	liesBefore := ops.BroadcastInDim(ops.Less(c.count(tensor.I64, factor), factor/2), dims, []int{r.axis + 1})
	for i := range picked {
		picked[i] = neighbour(i + 1)
		if centred {
			picked[i] = ops.Select(liesBefore, neighbour(i), picked[i])
		}
	}
	return picked
}
