package exec_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/plait-go/plait/exec"
	"github.com/plait-go/plait/graph"
	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

func TestProfilesAndExplanationsShowTheInsideOfLoops(t *testing.T) {
	repeat := func(steps int, x graph.Value, step func(graph.Value) graph.Value) graph.Value {
		last, _ := ops.Scan(steps, []graph.Value{x}, nil, func(carry, _ []graph.Value) (next, _ []graph.Value) {
			return []graph.Value{step(carry[0])}, nil
		})
		return last[0]
	}
	x := tensor.Vector[float32](1, 2)
	f := tk.Must(exec.New(tk.Graph(tk.One(func(in []graph.Value) graph.Value {
		return repeat(3, in[0], func(x graph.Value) graph.Value { return repeat(5, x, ops.Tanh) })
	}), x), exec.WithoutPasses("fuse small loops")))
	defer f.Close()
	var profile exec.Profile
	tk.NoError(t, f.RunOrdered(t.Context(), make([]*tensor.Tensor, 1), []*tensor.Tensor{x}, exec.Profiled(&profile)))
	steps := profile.Steps[0].Inner
	for _, want := range []exec.InnerStep{{Op: "while", Runs: 3}, {Op: "tanh", Runs: 15}} {
		i := slices.IndexFunc(steps, func(s exec.InnerStep) bool { return strings.HasPrefix(s.Op, want.Op) && s.Runs == want.Runs })
		if i < 0 {
			t.Fatalf("%s did not run %d times: %+v", want.Op, want.Runs, steps)
		}
		steps = steps[i].Inner
	}
	tk.Says(t, errors.New(profile.Programs[0].Explain()), "\n    body:\n", "\n                0: tanh")
}
