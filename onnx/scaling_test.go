package onnx_test

import (
	"runtime"
	"slices"
	"testing"

	"github.com/plait-go/plait/exec"
	"github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/onnx"
	pb "github.com/plait-go/plait/onnx/internal/onnxtest"
	"github.com/plait-go/plait/tensor"
)

// Copying a sequence for each step would show in the bytes that are allocated.
func TestCollectingASequenceInALoopTakesLinearWork(t *testing.T) {
	for name, test := range map[string]struct{ position, condition string }{
		"at the end": {"", "go"}, "at the front": {"zero", "go"}, "at the end, in stages": {"", "more"}, "at the front, in stages": {"zero", "more"},
	} {
		src := testkit.Must(onnx.Parse(pb.Model(17, pb.Inputs("x n"), pb.Outputs("y"), pb.Weight("yes", tensor.Scalar(true)), pb.Weight("zero", tensor.Scalar[int64](0)),
			pb.Node("SequenceEmpty", "", "none"), pb.Node("ConcatFromSequence", "list", "y", pb.Int("axis", 0)),
			pb.Node("Loop", "n yes none x", "list last", pb.Graph("body", "i go s v", test.condition+" longer next",
				pb.Node("Add", "v x", "next"), pb.Node("Greater", "next v", "more"), pb.Node("SequenceInsert", "s v "+test.position, "longer"))))))
		bytesPerStep := func(steps int64) float64 {
			want := make([]int64, steps)
			for i := range want {
				want[i] = int64(i) + 1
			}
			if test.position != "" {
				slices.Reverse(want)
			}
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			out := testkit.Must(testkit.Must(exec.New(src)).Run(t.Context(), exec.Inputs{"x": tensor.Vector[int64](1), "n": tensor.Scalar(steps)}))
			runtime.ReadMemStats(&after)
			testkit.Same(t, out["y"], tensor.Vector(want...))
			return float64(after.TotalAlloc-before.TotalAlloc) / float64(steps)
		}
		if few, many := bytesPerStep(300), bytesPerStep(3000); many > 1.5*few {
			t.Errorf("%s: a step allocates %.0f bytes in a short loop, and %.0f in a long one", name, few, many)
		}
	}
}
