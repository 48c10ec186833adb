package compile

import (
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/rewrite"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

// A group norm or an instance norm is a layer norm of channels-first images, reshaped so that each row holds some
// whole channels. Between convolutions that takes two changes of layout, which cost more than the norm.

// fewestChannelsLast is the shortest row of channels that is worth working along.
const fewestChannelsLast = 16

// isChannelsFirst reports whether a permutation moves the last axis of three or more to the second place.
func isChannelsFirst(perm []int) bool {
	last := len(perm) - 1
	return last >= 2 && perm[0] == 0 && perm[1] == last && slices.IsSorted(perm[2:])
}

// imagesUnder returns the channels-last images that v shows channels-first, under any dims.
func imagesUnder(v graph.Value) (images graph.Value, ok bool) {
	if rewrite.Is[prim.Reshape](v.Node()) {
		v = v.Node().Operand(0)
	}
	op, ok := rewrite.OpOf[prim.Transpose](v)
	return v.Node().Operand(0), ok && isChannelsFirst(op.Perm) && v.Len() > 0
}

func pixelsOf(images graph.Value) int { return images.Len() / images.Dim(0) / images.Dim(-1) }

// overPixels repeats the elements of v, each for as many channels of the images as it takes, and for all their pixels.
func overPixels(v, images graph.Value) graph.Value {
	batch, channels := images.Dim(0), images.Dim(-1)
	v = ops.Reshape(ops.BroadcastTo(ops.Reshape(v, -1, 1), v.Len(), batch*channels/v.Len()), batch, channels)
	return ops.BroadcastInDim(v, images.Dims(), []int{0, images.Rank() - 1})
}

// asImages returns a broadcast that is the same for all the pixels of each channel, laid out like some images.
func asImages(v, images graph.Value) (_ graph.Value, ok bool) {
	_, layout := rewrite.Origin(v)
	limit, repeats := v.Dims(), 1
	for axis := v.Rank() - 1; axis >= 0 && (layout.Strides[axis] == 0 || limit[axis] == 1); axis-- {
		repeats, limit[axis] = repeats*limit[axis], 1
	}
	if repeats%pixelsOf(images) != 0 {
		return v, false
	}
	return overPixels(ops.Slice(v, make([]int, v.Rank()), limit, nil), images), true
}

// sinkThroughNorms computes such a norm channels-last, and so the elementwise ops on its rows, such as a scale for each group.
func sinkThroughNorms(r *rewrite.Rewriter) rewrite.Rule {
	normalised := map[graph.Value]bool{}
	shown := func(images graph.Value, like *graph.Node) graph.Value {
		normalised[images] = true
		return ops.Reshape(ops.MoveAxis(images, -1, 1), like.Result(0).Dims()...)
	}
	return func(n *graph.Node) graph.Value {
		if n.NumOperands() == 0 {
			return graph.Value{}
		}
		operands := r.Operands(n)
		images, ok := imagesUnder(operands[0])
		if !ok {
			return graph.Value{}
		}
		switch op := n.Op().(type) {
		case prim.LayerNorm:
			if group, ok := channelsInRow(images, operands); ok {
				return shown(groupNorm(images, group, operands[1], operands[2], op.Epsilon), n)
			}
		case prim.Reshape:
			if normalised[images] {
				return shown(images, n)
			}
		case prim.Elementwise:
			if !normalised[images] || !rewrite.Is[prim.Reshape](operands[0].Node()) {
				break
			}
			operands[0] = images
			for i := 1; i < len(operands) && ok; i++ {
				operands[i], ok = asImages(operands[i], images)
			}
			if ok {
				return shown(r.To.Apply(op, operands...), n)
			}
		}
		return graph.Value{}
	}
}

// channelsInRow takes the operands of a layer norm, and reports whether that is a group norm which is better done on the images.
func channelsInRow(images graph.Value, operands []graph.Value) (group int, ok bool) {
	row, pixels, channels := operands[0].Dim(-1), pixelsOf(images), images.Dim(-1)
	return row / pixels, isComputed(images) && channels >= fewestChannelsLast && row%pixels == 0 && channels%(row/pixels) == 0 &&
		rewrite.StoredElements(operands[1]) == 1 && rewrite.StoredElements(operands[2]) == 1 &&
		(images.DType() == tensor.F32 || images.DType() == tensor.F64)
}

// groupNorm takes a scale and a bias whose elements are all the same.
func groupNorm(images graph.Value, group int, scale, bias graph.Value, epsilon float64) graph.Value {
	mean := func(v graph.Value) graph.Value {
		// Whole lines are added first, since they are longer than the channels of one pixel.
		sums := ops.ReduceSum(v, 1)
		if sums.Rank() > 2 {
			sums = ops.ReduceSum(sums, shape.Range(1, sums.Rank()-1)...)
		}
		return ops.Div(ops.ReduceSum(ops.Reshape(sums, -1, group), 1), group*pixelsOf(images))
	}
	centre := overPixels(mean(images), images)
	// Each use subtracts for itself, so that the difference is fused into both and never stored.
	deviation := ops.Sub(images, centre)
	factor := ops.Rsqrt(ops.Add(mean(ops.Mul(deviation, deviation)), epsilon))
	y := ops.Mul(ops.Sub(images, centre), overPixels(factor, images))
	return ops.Add(ops.Mul(y, ops.SliceAxis(scale, 0, 0, 1)), ops.SliceAxis(bias, 0, 0, 1))
}
