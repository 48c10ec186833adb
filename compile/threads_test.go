package compile_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/plait-go/plait/exec"
	"github.com/plait-go/plait/graph"
	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
	"github.com/plait-go/plait/threads"
)

// networks have every kind of step whose outputs are cut by the count of threads.
func networks(r tk.Rand) map[string]*graph.Graph {
	weights := func(x graph.Value, dims ...int) graph.Value {
		return ops.Mul(x.Graph().Constant(r.Tensor(tensor.F32, dims...)), 0.125)
	}
	dense := func(x graph.Value, n int) graph.Value {
		return ops.Add(ops.MatMul(x, weights(x, x.Dim(-1), n)), weights(x, n))
	}
	conv := func(x graph.Value, stride, groups, features int) graph.Value {
		window := ops.Window{Stride: stride, Padding: ops.Padding{Low: 1, High: 1}}
		y := ops.Conv(x, weights(x, 3, 3, x.Dim(-1)/groups, features), ops.ConvOptions{Windows: []ops.Window{window, window}, Groups: groups})
		return ops.ReLU(ops.Add(y, weights(x, features)))
	}
	of := func(f func(x graph.Value) graph.Value, dims ...int) *graph.Graph {
		return tk.Graph(tk.One(func(in values) graph.Value { return f(in[0]) }), tk.Must(tensor.Zeros(tensor.F32, dims...)))
	}
	return map[string]*graph.Graph{
		"encoder": of(func(x graph.Value) graph.Value {
			heads := func() graph.Value { return ops.Transpose(ops.Reshape(dense(x, 96), 67, 3, 32), 1, 0, 2) }
			mixed := ops.Reshape(ops.Transpose(ops.Attention(heads(), heads(), heads(), ops.AttentionOptions{}), 1, 0, 2), 67, 96)
			return ops.LayerNorm(ops.Add(dense(ops.GELU(dense(mixed, 600)), 96), x), 1, 0, 1e-5)
		}, 67, 96),
		"residual net": of(func(x graph.Value) graph.Value {
			x = conv(x, 2, 1, 32)
			x = ops.Add(conv(x, 1, 1, 32), x)
			return ops.ReduceSum(ops.MaxPool(x, ops.Window{Size: 1}, ops.Window{Size: 3}, ops.Window{Size: 3}, ops.Window{Size: 1}), 1, 2)
		}, 1, 43, 45, 3),
		"inverted bottlenecks": of(func(x graph.Value) graph.Value {
			x = ops.Add(dense(conv(ops.ReLU(dense(x, 150)), 1, 150, 150), 16), x)
			return dense(conv(ops.ReLU(dense(x, 200)), 2, 200, 200), 24)
		}, 1, 23, 14, 16),
		"sines of all sizes": of(func(x graph.Value) graph.Value { return ops.Sin(ops.Exp(ops.Mul(x, 6))) }, 60_000),
	}
}

func TestOutputsAreCutForTheThreadsAndKeepTheirBits(t *testing.T) {
	r := tk.NewRand(1)
	all := networks(r)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		t.Run(name, func(t *testing.T) {
			g := all[name]
			inputs := []*tensor.Tensor{r.Tensor(tensor.F32, g.Arguments()[0].Dims()...)}
			run := func(n int) (result *tensor.Tensor, pieces int) {
				var profile exec.Profile
				f, out := tk.Must(exec.New(g, exec.WithThreads(tk.Must(threads.NewBudget(n))))), make([]*tensor.Tensor, 1)
				tk.NoError(t, f.RunOrdered(t.Context(), out, inputs, exec.Profiled(&profile)))
				for _, step := range profile.Steps {
					pieces += len(step.Pieces)
				}
				return out[0], pieces
			}
			want, fewest := run(1)
			for _, n := range []int{2, 7, 16, 64} {
				got, pieces := run(n)
				tk.Same(t, got, want)
				if n == 64 && (pieces < 64 || pieces <= fewest) {
					t.Errorf("%d threads have %d pieces, and one has %d", n, pieces, fewest)
				}
			}
		})
	}
}
