package main

import (
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/sched"
	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
	"github.com/plait-go/plait/tensor/npy"
)

const µs = time.Microsecond

// even returns a phase of equal pieces, whose estimate is right.
func even(pieces int, each time.Duration, after ...int) phase {
	return phase{
		Task:  sched.Task{Pieces: pieces, Cost: time.Duration(pieces) * each, After: after},
		times: slices.Repeat([]time.Duration{each}, pieces),
	}
}

func TestReplayGivesTheTimesWorkedOutByHand(t *testing.T) {
	fresh, pooled := sched.NewBudget(1).Policy(), sched.NewPool(1).Policy()
	heavy := even(4, 100*µs)
	heavy.bytes = 8e6
	for name, c := range map[string]struct {
		cut    cut
		policy sched.Policy
		costs  costs
		want   time.Duration
	}{
		"one core adds up":           {cut{1, []phase{even(3, 100*µs), even(1, 50*µs)}}, fresh, costs{claim: µs, end: µs}, 354 * µs},
		"pieces take turns":          {cut{4, []phase{even(6, 100*µs)}}, fresh, costs{}, 200 * µs},
		"branches run side by side":  {cut{4, []phase{even(1, 100*µs), even(1, 300*µs), even(1, 50*µs, 0, 1)}}, fresh, costs{}, 350 * µs},
		"a phase waits for the last": {cut{2, []phase{even(2, 100*µs), even(2, 100*µs, 0)}}, fresh, costs{notice: 3 * µs, end: µs}, 204 * µs},
		"threads wake one at a time": {cut{7, []phase{even(7, 100*µs)}}, fresh, costs{wake: 10 * µs}, 160 * µs},
		"a pool comes as a tree":     {cut{7, []phase{even(7, 100*µs)}}, pooled, costs{wake: 10 * µs, call: 2 * µs, endPooled: µs}, 105 * µs},
		"cheap work gets two cores":  {cut{64, []phase{even(60, µs)}}, fresh, costs{}, 30 * µs},
		"and six of a pool":          {cut{64, []phase{even(60, µs)}}, pooled, costs{}, 10 * µs},
		"memory is shared":           {cut{4, []phase{heavy}}, pooled, costs{}, 800 * µs},
		"idle helpers go to sleep": {
			cut{2, []phase{even(3, 100*µs), even(1, 1000*µs, 0), even(2, 100*µs, 1)}}, fresh, costs{wake: 10 * µs}, 1310 * µs,
		},
		"those of a pool stay ready": {
			cut{2, []phase{even(3, 100*µs), even(1, 1000*µs, 0), even(2, 100*µs, 1)}}, pooled, costs{wake: 10 * µs, call: µs}, 1301 * µs,
		},
		"nothing takes no time": {cut{8, nil}, fresh, costs{end: µs}, 0},
	} {
		if got := tk.Must(replay(t.Context(), c.cut, c.policy, c.costs, 10)); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestDealingWaitsForTheSlowestCoreOfEachPhase(t *testing.T) {
	c := cut{4, []phase{even(6, 10*µs), {step: 1, times: []time.Duration{30 * µs, µs, µs, µs, µs}}}}
	if c.work() != 94*µs || c.dealt() != 50*µs || c.ofStep(1).dealt() != 30*µs {
		t.Errorf("%v of work is dealt in %v", c.work(), c.dealt())
	}
}

func TestAModelIsMeasuredPieceByPiece(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model.mlir")
	tk.NoError(t, os.WriteFile(path, []byte(`func.func @main(%x: tensor<256x256xf32>) -> tensor<256x256xf32> {
  %0 = stablehlo.dot_general %x, %x, contracting_dims = [1] x [0] : (tensor<256x256xf32>, tensor<256x256xf32>) -> tensor<256x256xf32>
  return %0 : tensor<256x256xf32>
}`), 0o600))
	x := tk.NewRand(1).Tensor(tensor.F32, 256, 256)
	inputs := filepath.Join(t.TempDir(), "inputs.npz")
	tk.NoError(t, npy.SaveArchive(inputs, []tensor.Named{{Name: tk.Must(openSource(path)).Inputs()[0].Name, Tensor: x}}))
	m := tk.Must(openModel(t.Context(), path, []string{inputs}))
	defer m.close()
	cuts := tk.Must(m.measure(t.Context(), []int{1, 16}, 2, 0))
	tk.Close(t, m.tensors[0], tk.Reference(tk.One(func(in []graph.Value) graph.Value { return ops.MatMul(in[0], in[0]) }), x)[0], 256)
	if c := cuts[1]; c.pieces() < 16 || c.work() <= 0 || math.Round(c.bytes()) != 3*256*256*4 {
		t.Errorf("%d pieces take %v and move %v bytes", c.pieces(), c.work(), c.bytes())
	}
}

func TestBadFlagsAreNamed(t *testing.T) {
	for _, flag := range []string{"--cores", "--bandwidth", "--runs"} {
		cmd := command()
		cmd.SetArgs([]string{"model.onnx", flag, "0"})
		cmd.SetErr(io.Discard)
		tk.Says(t, cmd.ExecuteContext(t.Context()), flag)
	}
}
