package compile_test

import (
	"testing"

	"github.com/plait-go/plait/graph"
	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

func rolled(x graph.Value, axis, by int) graph.Value {
	return ops.Concatenate(axis, ops.SliceAxis(x, axis, by, x.Dim(axis)), ops.SliceAxis(x, axis, 0, by))
}

// shifted adds a random op of a stencil on matrices.
func shifted(r tk.Rand, pool values) graph.Value {
	a, b, axis := pool[len(pool)-1], tk.Pick(r, pool...), r.IntN(2)
	g, row, column := a.Graph(), r.IntN(3), r.IntN(3)
	inner := func(x graph.Value) graph.Value {
		i, j := r.IntN(3), r.IntN(3)
		return ops.Slice(x, []int{i, j}, []int{x.Dim(0) - 2 + i, x.Dim(1) - 2 + j}, nil)
	}
	start := func(i int) graph.Value { return g.Constant(tensor.Scalar(int32(i))) }
	return tk.Pick(r,
		func() graph.Value { return ops.Sub(a, rolled(b, axis, r.IntN(3))) },
		func() graph.Value { return ops.Select(ops.Less(a, b), rolled(a, axis, 1), ops.Reverse(b, axis)) },
		func() graph.Value {
			return ops.Add(b, ops.Pad(a, 7, ops.Padding{Low: row, High: -row}, ops.Padding{Low: -column, High: column}))
		},
		func() graph.Value {
			return ops.Pad(ops.Sub(inner(a), inner(a)), 3, ops.Padding{Low: row, High: 2 - row}, ops.Padding{Low: column, High: 2 - column})
		},
		func() graph.Value {
			return ops.DynamicUpdateSlice(b, ops.Add(inner(a), inner(b)), values{start(row), start(r.Between(-1, 3))})
		},
		func() graph.Value {
			m := ops.IndexMap{WindowAxes: []int{0, 1}, IndexedAxes: []int{axis, 1 - axis}}
			indices := g.Constant(tensor.Vector(int32(row), int32(r.Between(-1, 3))))
			return ops.Scatter(b, indices, ops.Mul(inner(a), inner(b)), m, tk.Pick(r, ops.UpdateSet, ops.UpdateSet, ops.UpdateAdd))
		},
	)()
}

func TestFusingViewsChangesNoResult(t *testing.T) {
	tk.Seeds(t, 60, func(t *testing.T, r tk.Rand) {
		g, dtype, dims := graph.New(), tk.Pick(r, tensor.I32, tensor.F64, tensor.U8), []int{r.Between(100, 110), r.Between(180, 200)}
		pool := values{g.Input("a", dtype, dims...), g.Input("b", dtype, dims...)}
		for range r.Between(1, 4) {
			pool = append(pool, shifted(r, pool))
		}
		g.Output("last", pool[len(pool)-1])
		if r.OneIn(3) {
			g.Output("other", tk.Pick(r, pool...))
		}
		keepsBits(t, g, []*tensor.Tensor{r.Operand(dtype, dims...), r.Tensor(dtype, dims...)}, "fuse views")
	})
}

func TestAStencilIsOneStep(t *testing.T) {
	g := graph.New()
	u := g.Input("u", tensor.F32, 200, 200)
	g.Output("next", ops.Sub(ops.Add(rolled(u, 0, 1), rolled(u, 1, 199)), u))
	if got := steps(g); got != "piecewise" {
		t.Errorf("the steps are %q", got)
	}
}
