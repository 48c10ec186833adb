package onnx

import (
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

func sampleOps() map[string]translation {
	return map[string]translation{"GridSample": gridSample, "AffineGrid": affineGrid, "DeformConv": deformConv}
}

func gridSample(c *call) graph.Value {
	x := asFloat(c.image(0))
	n := x.Rank() - 2
	if c.failed() {
		return x
	}
	grid := ops.Convert(c.shaped(1, slices.Concat([]int{x.Dim(0)}, slices.Repeat([]int{anySize}, n), []int{n})...), x.DType())
	t := singleTap(ops.ExpandDims(c.count(tensor.I64, x.Dim(0)), shape.Range(1, 1+n)...), x.DType())
	for i, size := range dimsFrom(x, 2) {
		// The grid lists the coordinates from the last axis to the first.
		t = t.across(c.gridTaps(entry(grid, -1, n-1-i), size), size)
	}
	return c.narrow(channelsFirst(ops.ReduceSum(t.terms(pixelRows(x)), -2)))
}

// gridTaps returns the taps along one axis for coordinates that run from -1 to 1.
func (c *call) gridTaps(coordinates graph.Value, size int) taps {
	low, high := -0.5, float64(size)-0.5
	if c.flag("align_corners") {
		low, high = 0, float64(size-1)
	}
	positions := affine(ops.Add(coordinates, 1), (high-low)/2, low)
	padding := c.choice("padding_mode", "zeros", "border", "reflection")
	if padding == "reflection" {
		positions = ops.Rem(positions, 2*(high-low))
	} else {
		positions = near(positions, size)
	}
	if padding != "zeros" { // as in ONNX Runtime and PyTorch
		positions = ops.Select(ops.IsFinite(positions), positions, low)
	}
	var t taps
	switch c.choice("mode", "linear", "nearest", "cubic", "bilinear", "bicubic") {
	case "nearest":
		t = singleTap(ops.RoundEven(positions), positions.DType())
	case "cubic", "bicubic":
		t = cubicFilter(-0.75).at(positions)
	default:
		t = linearFilter().at(positions)
	}
	switch padding {
	case "zeros":
		t = t.inside(size)
	case "reflection":
		t.index = reflected(t.index, low, high)
	}
	return t
}

func affineGrid(c *call) graph.Value {
	size := c.knownInts(1)
	n := len(size) - 2
	if n != 2 && n != 3 {
		return c.fail("its size %v is not that of images with 2 or 3 spatial axes", size)
	}
	theta, spatial := widen(c.shaped(0, size[0], n, n+1)), size[2:]
	coordinates := []graph.Value{ops.Full(c.g, theta.DType(), 1, spatial...)}
	for axis, length := range spatial {
		step, first := 2/float64(max(length-1, 1)), -1.0
		if !c.flag("align_corners") || length == 1 {
			step = 2 / float64(length)
			first += step / 2
		}
		coordinates = slices.Insert(coordinates, 0, affine(ops.Iota(c.g, theta.DType(), axis, spatial...), step, first))
	}
	grid := ops.DotGeneral(theta, stack(0, coordinates...), ops.DotAxes{LHSContract: []int{2}, RHSContract: []int{0}})
	return c.narrow(channelsLast(grid))
}

// deformConv samples what each element of the kernel sees in each place, and multiplies that by the weights.
func deformConv(c *call) graph.Value {
	x, weights := widen(c.image(0)), c.wide(1)
	sizes, windows := dimsFrom(x, 2), c.kernelWindows(x, weights)
	places, groups, offsetGroups := c.places(sizes, windows), c.positive("group", 1), c.positive("offset_group", 1)
	if c.failed() {
		return x
	}
	batch, elements, n := x.Dim(0), shape.Count(dimsFrom(weights, 2)), len(sizes)
	// perElement reads an input as [batch, offset groups, elements, values, places].
	perElement := func(i, values int) graph.Value {
		given := widen(c.shaped(i, append([]int{batch, offsetGroups * elements * values}, places...)...))
		return ops.Reshape(given, batch, offsetGroups, elements, values, shape.Count(places))
	}
	offsets := perElement(2, n)
	t := singleTap(ops.Reshape(c.count(tensor.I64, batch*offsetGroups), batch, offsetGroups, 1, 1), x.DType())
	if c.has(4) {
		t.weight = ops.MoveAxis(perElement(4, 1), 3, -1)
	}
	for i, coordinates := range c.windowCoordinates(windows, places) {
		positions := ops.Add(entry(offsets, 3, i), ops.Convert(ops.Sub(coordinates, windows[i].Low), x.DType()))
		t = t.across(linearFilter().at(near(positions, sizes[i])).inside(sizes[i]), sizes[i])
	}
	samples := ops.ReduceSum(t.terms(pixelRows(joinAxes(c.splitAxis(x, 1, offsetGroups), 0, 2))), -2)
	columns := c.splitAxis(joinFrom(ops.Transpose(samples, 0, 3, 2, 1, 4), 3), 3, groups) // [batch, places, elements, groups, channels]
	y := ops.DotGeneral(columns, c.splitAxis(joinFrom(weights, 2), 0, groups),
		ops.DotAxes{LHSBatch: []int{3}, RHSBatch: []int{0}, LHSContract: []int{2, 4}, RHSContract: []int{3, 2}})
	return c.withBias(ops.Reshape(ops.MoveAxis(y, 0, 2), slices.Concat([]int{batch}, places, []int{weights.Dim(0)})...), 3)
}
