package onnx_test

import (
	"math"
	"testing"

	"github.com/plait-go/plait/exec"
	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/shape"
	tk "github.com/plait-go/plait/internal/testkit"
	pb "github.com/plait-go/plait/onnx/internal/onnxtest"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

// The rows of a matrix are resized by gathering each tap, which is how the specification puts it.
func TestImagesInEitherLayoutAreResizedLikeTheRowsOfAMatrix(t *testing.T) {
	viewed := func(x *tensor.Tensor, view func(graph.Value) graph.Value) *tensor.Tensor {
		return tk.Reference(tk.One(func(in []graph.Value) graph.Value { return view(in[0]) }), x)[0]
	}
	tk.Seeds(t, 120, func(t *testing.T, r tk.Rand) {
		attributes := words("mode="+tk.Pick(r, "nearest", "linear", "linear", "cubic")+" coordinate_transformation_mode="+
			tk.Pick(r, "half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners"), pb.Int("exclude_outside", r.IntN(2)))
		resize := func(x *tensor.Tensor, perm []int, scales ...float32) *tensor.Tensor {
			first := pb.Node("Identity", "x", "images")
			if perm != nil {
				first = pb.Node("Transpose", "x", "images", pb.Ints("perm", perm...))
			}
			model := pb.Model(19, pb.Input("x", x.DType(), x.Dims()...), pb.Weight("scales", f32s(scales...)), first,
				pb.Node("Resize", "images _ scales", "y", attributes...), pb.Outputs("y"))
			return tk.Must(executorOf(t, parsed(t, model)).Run(t.Context(), exec.Inputs{"x": x}))["y"]
		}
		dims := []int{r.Between(1, 2), r.Between(1, 3), tk.Pick(r, 1, 2, 5, 17), tk.Pick(r, 1, 3, 6)}
		scales := []float32{1, 1, tk.Pick[float32](r, 1, 2, 3, 4, 2.5), tk.Pick[float32](r, 1, 2, 2, 3, 2.5)}
		elements := make([]float32, shape.Count(dims))
		for i := range elements {
			elements[i] = float32(r.NormFloat64())
		}
		if r.OneIn(2) {
			elements[r.IntN(len(elements))] = float32(math.NaN())
		}
		x := tk.Of(dims, elements...)
		want := x
		for axis := 2; axis < 4; axis++ {
			want = viewed(want, func(v graph.Value) graph.Value { return ops.MoveAxis(v, axis, -1) })
			outer := want.Dims()[:3:3]
			rows := resize(viewed(want, func(v graph.Value) graph.Value { return ops.Reshape(v, -1, dims[axis]) }), nil, 1, scales[axis])
			want = viewed(rows, func(v graph.Value) graph.Value { return ops.MoveAxis(ops.Reshape(v, append(outer, -1)...), -1, axis) })
		}
		tk.Close(t, resize(x, nil, scales...), want, 16)
		channelsLast := viewed(x, func(v graph.Value) graph.Value { return ops.MoveAxis(v, 1, -1) })
		tk.Close(t, resize(channelsLast, []int{0, 3, 1, 2}, scales...), want, 16)
	})
}
