package onnx

import (
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/ops"
)

func shapeOps() map[string]translation {
	return map[string]translation{
		"Reshape": reshape, "Flatten": flatten, "Squeeze": squeeze, "Expand": expand, "Tile": tile, "Slice": slice, "Split": split,
		"DepthToSpace": depthToSpace, "SpaceToDepth": spaceToDepth,
		"Unsqueeze": func(c *call) graph.Value { return ops.ExpandDims(c.in(0), c.intsFrom("axes", 1)...) },
		"Transpose": func(c *call) graph.Value { return ops.Transpose(c.in(0), c.ints("perm")...) },
		"Concat":    concat,
	}
}

func reshape(c *call) graph.Value {
	x, dims := c.in(0), c.knownInts(1)
	for i, size := range dims {
		if size == 0 && !c.flag("allowzero") && i < x.Rank() {
			dims[i] = x.Dim(i)
		}
	}
	return ops.Reshape(x, dims...)
}

// concat passes over an empty part, whose other dims then need not fit, as ONNX Runtime does. Exporters start a cache with one.
func concat(c *call) graph.Value {
	parts, axis := c.all(), toInt(c.required("axis").Int)
	if slices.ContainsFunc(parts, func(v graph.Value) bool { return v.Len() > 0 }) {
		parts = slices.DeleteFunc(parts, func(v graph.Value) bool { return v.Len() == 0 && (v.Rank() == 1 || v.Dim(axis) == 0) })
	}
	return ops.Concatenate(axis, parts...)
}

// asMatrix joins the axes before an axis, and those from it on.
func asMatrix(x graph.Value, axis int) graph.Value {
	return joinAxes(joinFrom(x, axis), 0, axis)
}

func flatten(c *call) graph.Value {
	x := c.in(0)
	if c.int("axis", 1) == x.Rank() {
		return asMatrix(x, x.Rank())
	}
	return asMatrix(x, c.axis(x.Rank(), 1))
}

func squeeze(c *call) graph.Value {
	x := c.in(0)
	if axes := c.intsFrom("axes", 1); len(axes) > 0 {
		return ops.Squeeze(x, axes...)
	}
	return ops.Reshape(x, slices.DeleteFunc(x.Dims(), func(size int) bool { return size == 1 })...)
}

func expand(c *call) graph.Value {
	x, to := c.in(0), c.knownInts(1)
	dims, ok := shape.Broadcast(x.Dims(), to)
	if !ok {
		return c.fail("%v does not broadcast with %s", x, shape.Format(to))
	}
	return ops.BroadcastTo(x, dims...)
}

func tile(c *call) graph.Value {
	x, repeats := c.in(0), c.knownInts(1)
	if len(repeats) != x.Rank() {
		return c.fail("it has %d repeats for %v", len(repeats), x)
	}
	var spread, axes, dims []int
	for i, size := range x.Dims() {
		spread, axes, dims = append(spread, repeats[i], size), append(axes, 2*i+1), append(dims, repeats[i]*size)
	}
	return ops.Reshape(ops.BroadcastInDim(x, spread, axes), dims...)
}

func slice(c *call) graph.Value {
	x := c.in(0)
	starts, ends, axes, steps := c.intsFrom("starts", 1), c.intsFrom("ends", 2), c.intsFrom("axes", 3), c.intsFrom("steps", 4)
	if len(axes) == 0 {
		axes = shape.Range(0, len(starts))
	}
	if len(steps) == 0 {
		steps = slices.Repeat([]int{1}, len(starts))
	}
	if len(ends) != len(starts) || len(axes) != len(starts) || len(steps) != len(starts) || slices.Contains(steps, 0) {
		return c.fail("starts %v, ends %v, axes %v and steps %v do not fit together", starts, ends, axes, steps)
	}
	start, limit, step := make([]int, x.Rank()), x.Dims(), slices.Repeat([]int{1}, x.Rank())
	var reversed []int
	for i, axis := range c.axes(x.Rank(), axes...) {
		size := x.Dim(axis)
		from, to := clampIndex(starts[i], size, 0, size), clampIndex(ends[i], size, 0, size)
		if steps[i] < 0 {
			// A backward slice is a forward one of the reversed axis.
			from, to = size-1-clampIndex(starts[i], size, 0, size-1), size-1-clampIndex(ends[i], size, -1, size-1)
			reversed = append(reversed, axis)
		}
		start[axis], limit[axis], step[axis] = from, max(from, to), shape.Abs(min(max(steps[i], -size-1), size+1))
	}
	return ops.Slice(ops.Reverse(x, reversed...), start, limit, step)
}

func split(c *call) graph.Value {
	x := c.in(0)
	axis, sizes := c.axis(x.Rank(), 0), c.intsFrom("split", 1)
	if len(sizes) == 0 {
		each := shape.CeilDiv(x.Dim(axis), max(len(c.Outputs), 1))
		for i := range c.Outputs {
			sizes = append(sizes, max(min(each, x.Dim(axis)-i*each), 0))
		}
	}
	var parts []graph.Value
	start := 0
	for _, size := range sizes {
		parts, start = append(parts, ops.SliceAxis(x, axis, start, start+size)), start+size
	}
	if start != x.Dim(axis) || len(parts) == 0 {
		return c.fail("parts of %v do not make up axis %d of %v", sizes, axis, x)
	}
	c.also(parts[1:]...)
	return parts[0]
}

func depthToSpace(c *call) graph.Value {
	x, block := c.ranked(0, 4, 4), c.positive("blocksize", 0)
	n, channels, height, width := x.Dim(0), x.Dim(1)/block/block, x.Dim(2), x.Dim(3)
	if c.choice("mode", "DCR", "CRD") == "DCR" {
		x = ops.Transpose(ops.Reshape(x, n, block, block, channels, height, width), 0, 3, 4, 1, 5, 2)
	} else {
		x = ops.Transpose(ops.Reshape(x, n, channels, block, block, height, width), 0, 1, 4, 2, 5, 3)
	}
	return ops.Reshape(x, n, channels, height*block, width*block)
}

func spaceToDepth(c *call) graph.Value {
	x, block := c.ranked(0, 4, 4), c.positive("blocksize", 0)
	x = ops.Reshape(x, x.Dim(0), x.Dim(1), x.Dim(2)/block, block, x.Dim(3)/block, block)
	if c.choice("mode", "DCR", "CRD") == "CRD" {
		return joinAxes(ops.Transpose(x, 0, 1, 3, 5, 2, 4), 1, 4)
	}
	return joinAxes(ops.Transpose(x, 0, 3, 5, 1, 2, 4), 1, 4)
}
