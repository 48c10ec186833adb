package recurrence_test

import (
	"fmt"
	"testing"

	"github.com/plait-go/plait/exec"
	"github.com/plait-go/plait/graph"
	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

// BenchmarkScans shows where the limits in package machine should lie.
func BenchmarkScans(b *testing.B) {
	decay := func(x, entry, _ graph.Value) graph.Value { return ops.Add(ops.Mul(x, 0.5), entry) }
	layer := func(x, entry, w graph.Value) graph.Value { return ops.Tanh(ops.Add(ops.MatMul(x, w), entry)) }
	roll := func(x, entry, _ graph.Value) graph.Value {
		return ops.Max(entry, ops.Concatenate(1, ops.SliceAxis(x, 1, 1, x.Dim(1)), ops.SliceAxis(x, 1, 0, 1)))
	}
	viterbi := func(x, entry, w graph.Value) graph.Value { return ops.Add(entry, ops.ReduceMax(ops.Add(w, x), 1)) }
	for _, c := range []struct {
		name          string
		step          func(x, entry, w graph.Value) graph.Value
		rows, columns int
	}{
		{"decay", decay, 1, 256}, {"decay", decay, 4096, 1}, {"decay", decay, 16, 128}, {"decay", decay, 128, 16}, {"decay", decay, 64, 48},
		{"layer", layer, 1, 64}, {"layer", layer, 8, 16}, {"layer", layer, 256, 8}, {"roll", roll, 1, 1000}, {"viterbi", viterbi, 1, 32},
	} {
		const steps = 300
		r := tk.NewRand(1)
		in := []*tensor.Tensor{r.Tensor(tensor.F32, c.rows, c.columns), r.Tensor(tensor.F32, steps, c.rows, c.columns), r.Tensor(tensor.F32, c.columns, c.columns)}
		g := tk.Graph(func(in values) values {
			_, stacked := ops.Scan(steps, in[:1], in[1:2], func(carry, entries values) (next, outputs values) {
				return values{c.step(carry[0], entries[0], in[2])}, carry
			})
			return stacked
		}, in...)
		out := []*tensor.Tensor{tk.Must(in[1].Clone())}
		for _, skipped := range [][]string{nil, {pass}} {
			e := tk.Must(exec.New(g, exec.WithoutPasses(skipped...)))
			b.Run(fmt.Sprintf("%s %dx%d kernel=%t", c.name, c.rows, c.columns, skipped == nil), func(b *testing.B) {
				tk.NoError(b, e.RunOrdered(b.Context(), out, in))
				for b.Loop() {
					tk.NoError(b, e.RunOrdered(b.Context(), out, in))
				}
			})
			tk.NoError(b, e.Close())
		}
	}
}
