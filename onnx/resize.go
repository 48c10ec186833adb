package onnx

import (
	"math"
	"slices"
	"strings"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

func resizeOps() map[string]translation {
	return map[string]translation{"Resize": resize, "Upsample": resize}
}

// resizing is what happens to one axis.
type resizing struct {
	axis, from, to int
	scale          float64 // of which to is from's rounded multiple
	// start and end are the region that tf_crop_and_resize takes, as fractions of the axis.
	start, end graph.Value
}

const (
	// halvesInF32 is the length of the longest axis on which f32 can tell the middle of each element.
	halvesInF32 = 1 << 23
	// tieMargin is how near to a half ONNX Runtime takes a position to be one.
	tieMargin = 1e-6
)

// resize works on one axis after another. Indices and weights are computed in the graph, for the compiler to fold.
func resize(c *call) graph.Value {
	x, mode, mapping := c.in(0), c.choice("mode", "nearest", "linear", "cubic", "bilinear"), "asymmetric"
	if c.opset >= 11 {
		mapping = c.choice("coordinate_transformation_mode", "half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
			"align_corners", "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize")
	}
	crops, inside := mapping == "tf_crop_and_resize", ops.Scalar(c.g, tensor.Bool, true)
	all := c.resizings(x, crops)
	if !crops && !slices.ContainsFunc(all, func(r resizing) bool { return r.to != r.from }) {
		return x // as in ONNX Runtime and PyTorch, even if a scale is a little above 1
	}
	// Positions are rounded as ONNX Runtime's are wherever that decides which element is taken.
	single := mode == "nearest" || crops && x.DType() != tensor.F64
	if mode != "nearest" {
		x = asFloat(x)
	}
	// Channels that were last stay so, and the change of layout around this op cancels with those of its neighbours.
	resizesChannels := slices.ContainsFunc(all, func(r resizing) bool { return r.axis == 1 && r.to != r.from })
	order := shape.Range(0, x.Rank())
	if !crops && !resizesChannels && wasChannelsLast(x) {
		order = slices.Concat(order[:1], order[2:], order[1:2])
		x = ops.Transpose(x, order...)
	} else if last := len(all) - 1; last > 0 && all[last].to > all[last].from {
		slices.Reverse(all) // the last axis is the slowest to resize, so that is done while there is least of it
	}
	for _, r := range all {
		r.axis = slices.Index(order, r.axis)
		if r.to == 0 {
			x = ops.SliceAxis(x, r.axis, 0, 0)
			continue
		}
		if !crops && (r.scale == 1 || r.to == r.from && c.flag("antialias")) {
			continue
		}
		dtype := tensor.F64
		if single && max(r.from, r.to) <= halvesInF32 {
			dtype = tensor.F32
		}
		positions := c.sourcePositions(r, mapping, dtype)
		if mode == "nearest" {
			x = c.resizeNearest(x, r, positions, mapping)
		} else {
			x = c.interpolate(x, r, positions, mode, mapping)
		}
		if crops {
			inside = ops.And(inside, along(between(positions, 0, r.from-1), x, r.axis))
		}
	}
	x = ops.Transpose(x, shape.Inverse(order)...)
	if crops {
		x = ops.Select(inside, x, ops.Convert(ops.Scalar(c.g, tensor.F64, c.float("extrapolation_value", 0)), x.DType()))
	}
	if x.DType() != c.in(0).DType() && c.in(0).DType().IsInteger() {
		x = ops.RoundEven(x)
	}
	return c.narrow(x)
}

// wasChannelsLast reports whether images come from a convolution or the like, by way of a few ops that keep their layout.
func wasChannelsLast(x graph.Value) bool {
	const mostOps = 16
	for range mostOps {
		if x.Rank() < 3 {
			break
		}
		switch op := x.Node().Op().(type) {
		case prim.Transpose:
			return op.Perm[0] == 0 && op.Perm[1] == len(op.Perm)-1
		case prim.Elementwise, prim.GELU, prim.Concatenate, prim.LayerNorm, prim.Reshape:
			operands := x.Node().Operands()
			x = operands[max(slices.IndexFunc(operands, func(v graph.Value) bool { return !isBroadcast(v) }), 0)]
		default:
			return false
		}
	}
	return false
}

func isBroadcast(v graph.Value) bool {
	_, ok := v.Node().Op().(prim.Broadcast)
	return ok
}

// resizings reads the scales or the sizes, of which exporters leave the other out or empty.
func (c *call) resizings(x graph.Value, crops bool) []resizing {
	axes := c.axesOrAll(x.Rank(), c.ints("axes"))
	all := make([]resizing, len(axes))
	for i, axis := range axes {
		all[i] = resizing{axis: axis, from: x.Dim(axis)}
		if crops {
			roi := c.shaped(1, 2*len(axes))
			all[i].start, all[i].end = entry(roi, 0, i), entry(roi, 0, len(axes)+i)
		}
	}
	switch scales := c.resizeScales(); {
	case c.has(3) && c.in(3).Len() > 0 && len(scales) == 0:
		c.resizeToSizes(all)
	case len(scales) != len(axes) || c.has(3) && c.in(3).Len() > 0:
		c.fail("it needs either scales or sizes, for %d axes", len(axes))
	default:
		for i, scale := range scales {
			// The product is rounded to f32, as in ONNX Runtime: 10 × 0.7 is 7.
			length := float64(float32(all[i].from) * scale)
			if scale == 1 {
				length = float64(all[i].from)
			}
			if !(scale > 0 && length <= math.MaxInt32) {
				c.fail("it cannot scale axis %d by %v", axes[i], scale)
			}
			all[i].to, all[i].scale = int(length), float64(scale)
		}
	}
	if c.failed() {
		return nil
	}
	return all
}

func (c *call) resizeScales() []float32 {
	switch {
	case c.opset < 9:
		return c.required("scales").Floats
	case c.opset < 11:
		return knownElements[float32](c, 1)
	case c.has(2) && c.in(2).Len() > 0:
		return knownElements[float32](c, 2)
	default:
		return nil
	}
}

func (c *call) resizeToSizes(all []resizing) {
	var scales []float64
	for i, size := range c.sizes("sizes", c.knownInts(3), len(all), 0) {
		r := &all[i]
		r.to = size
		if r.from > 0 {
			r.scale = float64(size) / float64(r.from)
			scales = append(scales, r.scale)
		} else if size > 0 {
			c.fail("it cannot resize the empty axis %d", r.axis)
		}
	}
	policy := c.choice("keep_aspect_ratio_policy", "stretch", "not_larger", "not_smaller")
	if policy == "stretch" || len(scales) == 0 {
		return
	}
	scale := slices.Min(scales)
	if policy == "not_smaller" {
		scale = slices.Max(scales)
	}
	for i := range all {
		all[i].scale, all[i].to = scale, int(math.Round(float64(float32(scale)*float32(all[i].from))))
	}
}

// sourcePositions returns where each element of the resized axis lies in the original one.
// The steps are in ONNX Runtime's order, so that they round alike.
func (c *call) sourcePositions(r resizing, mapping string, dtype tensor.DType) graph.Value {
	index, last := c.count(dtype, r.to), r.from-1
	scale := ops.Scalar(c.g, dtype, r.scale)
	switch {
	case mapping == "asymmetric":
		return ops.Div(index, scale)
	case mapping == "tf_half_pixel_for_nn":
		return ops.Div(ops.Add(index, 0.5), scale)
	case mapping == "half_pixel_symmetric":
		offset := ops.Mul(ops.Sub(1, ops.Div(r.to, ops.Mul(scale, r.from))), float64(r.from)/2)
		centres := ops.Div(ops.Add(c.count(tensor.F64, r.to), 0.5), ops.Convert(scale, tensor.F64))
		return ops.Convert(ops.Sub(ops.Add(ops.Convert(offset, tensor.F64), centres), 0.5), dtype)
	case mapping == "half_pixel", mapping == "pytorch_half_pixel" && r.to > 1:
		return ops.Sub(ops.Div(ops.Add(index, 0.5), scale), 0.5)
	case mapping == "align_corners" && r.to > 1:
		return ops.Div(ops.Mul(index, last), r.to-1)
	case mapping == "tf_crop_and_resize":
		start, end := ops.Convert(r.start, dtype), ops.Convert(r.end, dtype)
		if r.to == 1 {
			return ops.BroadcastTo(ops.Mul(ops.Add(start, end), float64(last)/2), 1)
		}
		return ops.Add(ops.Mul(start, last), ops.Div(ops.Mul(ops.Mul(index, ops.Sub(end, start)), last), r.to-1))
	default:
		return ops.Full(c.g, dtype, 0, r.to)
	}
}

func (c *call) resizeNearest(x graph.Value, r resizing, positions graph.Value, mapping string) graph.Value {
	if c.failed() {
		return x
	}
	rounding := c.choice("nearest_mode", "round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
	if c.opset < 11 {
		rounding = "floor"
		if r.scale < 1 {
			rounding = "ceil"
		}
	}
	// The usual enlargement by a whole factor repeats each element, and needs no indices.
	centred := (mapping == "half_pixel" || mapping == "pytorch_half_pixel") && strings.HasPrefix(rounding, "round")
	if (centred || mapping == "asymmetric" && rounding == "floor") && r.scale == float64(r.to/r.from) && r.to%r.from == 0 {
		repeated := ops.BroadcastTo(ops.ExpandDims(x, r.axis+1), slices.Insert(x.Dims(), r.axis+1, r.to/r.from)...)
		return joinAxes(repeated, r.axis, r.axis+2)
	}
	below := ops.Floor(positions)
	pastHalf := ops.Sub(ops.Sub(positions, below), 0.5)
	switch rounding {
	case "round_prefer_floor":
		positions = ops.Select(ops.Greater(pastHalf, tieMargin), ops.Add(below, 1), below)
	case "round_prefer_ceil":
		positions = ops.Select(ops.Less(pastHalf, -tieMargin), below, ops.Add(below, 1))
	case "floor":
		positions = below
	default:
		positions = ops.Ceil(positions)
	}
	return ops.Take(x, clampedIndex(positions, r.from), r.axis)
}
