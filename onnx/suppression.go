package onnx

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/memory"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

func nonMaxSuppression(c *call) graph.Value {
	scalar := func(i int, dtype tensor.DType, otherwise float64) graph.Value {
		if c.has(i) {
			return ops.Convert(ops.Reshape(c.in(i)), dtype)
		}
		return ops.Scalar(c.g, dtype, otherwise)
	}
	boxes, scores := ops.Convert(c.in(0), tensor.F32), ops.Convert(c.in(1), tensor.F32)
	most := 0
	if c.has(2) {
		most = min(max(toInt(knownScalar[int64](c, 2)), 0), boxes.Dim(1))
	}
	results := suppress.Call(suppression{most, c.flag("center_point_box")}, boxes, scores, scalar(3, tensor.F32, 0), scalar(4, tensor.F32, math.Inf(-1)))
	c.pinned = asItems(results[0])
	return ops.SliceAxis(results[0], 0, 0, toInt(decide[int64](c, results[1])))
}

type suppression struct {
	MostPerClass int
	Centred      bool
}

// suppress returns room for every box that could be kept, and how many are. Each choice depends on those before it,
// so tensor ops would need a step for each box.
var suppress = &ops.Custom[suppression]{
	Name: "non_max_suppression", Results: 2,
	Shape: func(s suppression, in []tensor.Type) ([]tensor.Type, error) {
		boxes, scores := in[0].Dims, in[1].Dims
		if len(scores) != 3 || !slices.Equal(boxes, []int{scores[0], scores[2], 4}) {
			return nil, fmt.Errorf("boxes %v and scores %v are not [batch,n,4] and [batch,classes,n]", in[0], in[1])
		}
		return []tensor.Type{{DType: tensor.I64, Dims: []int{scores[0] * scores[1] * s.MostPerClass, 3}}, {DType: tensor.I64}}, nil
	},
	Run: runSuppression,
}

func runSuppression(ctx context.Context, call ops.CustomCall[suppression]) error {
	var in [4][]float32
	out, err := tensor.Data[int64](call.Results[0])
	for i, t := range call.Operands {
		var dataErr error
		in[i], dataErr = tensor.Data[float32](t)
		err = errors.Join(err, dataErr)
	}
	if err != nil || len(out) == 0 {
		return err
	}
	dims, out := call.Operands[1].Dims(), out[:0]
	classes, n := dims[1], dims[2]
	boxes, err := memory.Make[box](dims[0] * n)
	if err != nil {
		return err
	}
	for i := range boxes {
		boxes[i] = newBox([4]float32(in[0][4*i:]), call.Attributes.Centred)
	}
	for row := range dims[0] * classes {
		batch, kept := row/classes, []box(nil)
		for _, i := range bestFirst(in[1][row*n:][:n], in[3][0]) {
			if err := sched.Interrupted(ctx); err != nil {
				return err
			}
			candidate := boxes[batch*n+i]
			if !slices.ContainsFunc(kept, func(b box) bool { return b.overlap(candidate) > in[2][0] }) {
				kept, out = append(kept, candidate), append(out, int64(batch), int64(row%classes), int64(i))
			}
			if len(kept) == call.Attributes.MostPerClass {
				break
			}
		}
	}
	return call.Results[1].CopyFrom(tensor.Scalar(int64(len(out) / 3)))
}

// bestFirst returns the indices of the scores above a threshold, from the highest down.
func bestFirst(scores []float32, threshold float32) (indices []int) {
	for i, score := range scores {
		if score > threshold {
			indices = append(indices, i)
		}
	}
	slices.SortFunc(indices, func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a-b) })
	return indices
}

type box struct{ low, high [2]float32 }

// newBox takes two opposite corners, or a centre and a size.
func newBox(given [4]float32, centred bool) (b box) {
	for axis := range 2 {
		from, to := given[axis], given[axis+2]
		if centred {
			from, to = from-to/2, from+to/2
		}
		b.low[axis], b.high[axis] = min(from, to), max(from, to)
	}
	return b
}

// The conversion keeps the product from being fused into a sum, which would move a ratio that lies on the threshold.
func (b box) area() float32 {
	return float32(max(b.high[0]-b.low[0], 0) * max(b.high[1]-b.low[1], 0))
}

// overlap returns the intersection over the union, which is NaN for two empty boxes.
func (b box) overlap(other box) float32 {
	var both box
	for axis := range 2 {
		both.low[axis], both.high[axis] = max(b.low[axis], other.low[axis]), min(b.high[axis], other.high[axis])
	}
	return both.area() / (b.area() + other.area() - both.area())
}
