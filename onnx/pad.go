package onnx

import (
	"math"
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

func padOps() map[string]translation {
	return map[string]translation{"Pad": pad, "CenterCropPad": centerCropPad}
}

func pad(c *call) graph.Value {
	x, pads := c.in(0), c.intsFrom("pads", 1)
	axes := c.axesOfEntries(x.Rank(), c.intsFrom("axes", 3), len(pads))
	pads = c.sizes("pads", pads, 2*len(axes), -math.MaxInt32)
	padding := make([]ops.Padding, x.Rank())
	for i, axis := range axes {
		padding[axis] = ops.Padding{Low: pads[i], High: pads[len(axes)+i]}
	}
	mode := c.choice("mode", "constant", "reflect", "edge", "wrap")
	switch {
	case mode != "constant":
		for axis, p := range padding {
			x = c.extend(x, axis, p, mode)
		}
		return x
	case !slices.ContainsFunc(pads, func(n int) bool { return n != 0 }):
		return x
	case c.has(2):
		return ops.Pad(x, c.scalar(2), padding...)
	default:
		return ops.Pad(x, c.float("value", 0), padding...)
	}
}

// axesOfEntries checks the axes that some entries are for. An empty list means all, unless there are no entries either.
func (c *call) axesOfEntries(rank int, axes []int, entries int) []int {
	if len(axes) == 0 && entries == 0 {
		return nil
	}
	return c.axesOrAll(rank, axes)
}

// extend pads one axis with elements of x, after negative padding has taken some away.
func (c *call) extend(x graph.Value, axis int, p ops.Padding, mode string) graph.Value {
	if p.Low < 0 || p.High < 0 {
		x = ops.SliceAxis(x, axis, max(-p.Low, 0), x.Dim(axis)+min(p.High, 0))
	}
	low, high, size := max(p.Low, 0), max(p.High, 0), x.Dim(axis)
	if low+high == 0 {
		return x
	}
	if size == 0 {
		return c.fail("axis %d of %v has no elements to pad with", axis, x)
	}
	margin := func(first, n int) graph.Value {
		index := ops.Add(c.count(tensor.I64, n), first)
		switch mode {
		case "wrap":
			index = floorMod(index, size)
		case "reflect":
			index = reflected(index, 0, float64(size-1))
		default:
			index = ops.Clamp(index, 0, size-1)
		}
		return ops.Take(x, index, axis)
	}
	return ops.Concatenate(axis, margin(-low, low), x, margin(size, high))
}

// reflected folds x into a range, as mirrors at its ends would.
func reflected(x graph.Value, low, high float64) graph.Value {
	if low >= high {
		return ops.Full(x.Graph(), x.DType(), low, x.Dims()...)
	}
	period := 2 * (high - low)
	phase := ops.Rem(ops.Abs(ops.Sub(x, low)), period)
	return ops.Add(ops.Min(phase, ops.Sub(period, phase)), low)
}

func centerCropPad(c *call) graph.Value {
	x := c.in(0)
	sizes, padding := c.knownInts(1), make([]ops.Padding, x.Rank())
	axes := c.axesOfEntries(x.Rank(), c.ints("axes"), len(sizes))
	for i, size := range c.sizes("shape", sizes, len(axes), 0) {
		growth := size - x.Dim(axes[i])
		padding[axes[i]] = ops.Padding{Low: growth / 2, High: growth - growth/2}
	}
	return ops.Pad(x, 0, padding...)
}

// withLength cuts an axis short, or fills it up at its end.
func withLength(x graph.Value, axis, length int, fill float64) graph.Value {
	if length <= x.Dim(axis) {
		return ops.SliceAxis(x, axis, 0, length)
	}
	padding := make([]ops.Padding, max(x.Rank(), axis+1))
	padding[axis].High = length - x.Dim(axis)
	return ops.Pad(x, fill, padding...)
}
