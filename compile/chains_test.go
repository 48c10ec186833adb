package compile_test

import (
	"math"
	"strings"
	"testing"

	"github.com/plait-go/plait/exec"
	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/cpu/plan"
	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

// keepsBits compares a graph's results with a pass and without, where the reference would take too long.
func keepsBits(t *testing.T, g *graph.Graph, inputs []*tensor.Tensor, pass string) {
	t.Helper()
	got, want := make([]*tensor.Tensor, len(g.Outputs())), make([]*tensor.Tensor, len(g.Outputs()))
	tk.NoError(t, tk.Must(exec.New(g)).RunOrdered(t.Context(), got, inputs))
	tk.NoError(t, tk.Must(exec.New(g, exec.WithoutPasses(pass))).RunOrdered(t.Context(), want, inputs))
	for i := range want {
		tk.Same(t, got[i], want[i])
	}
}

func lookUp(table, indices graph.Value) graph.Value {
	return ops.Gather(table, indices, ops.IndexMap{CollapsedAxes: []int{0}, IndexedAxes: []int{0}, IndexVectorAxis: indices.Rank()}, []int{1})
}

// link adds a random op on matrices of integers.
func link(r tk.Rand, pool values, table graph.Value, nests bool) graph.Value {
	a, b := pool[len(pool)-1], tk.Pick(r, pool...)
	g, dtype, width := a.Graph(), a.DType(), 8*a.DType().Size()
	by := r.IntN(width + 2)
	choices := []func() graph.Value{
		func() graph.Value { return ops.Add(a, b) },
		func() graph.Value { return ops.Mul(tk.Pick(r, 1, 2, 3, 16), a) },
		func() graph.Value { return ops.Div(a, tk.Pick(r, 1, 2, 3, 16)) },
		func() graph.Value { return ops.Rem(a, tk.Pick(r, 1, 2, 3, 16)) },
		func() graph.Value { return ops.ShiftRightArithmetic(a, by) },
		func() graph.Value { return ops.Or(ops.ShiftLeft(a, by), ops.ShiftRightLogical(a, max(width-by, 0))) },
		func() graph.Value {
			return ops.Or(ops.ShiftRightLogical(tk.Pick(r, a, b), 3), ops.ShiftLeft(a, width-r.Between(2, 3)))
		},
		func() graph.Value { return ops.Select(ops.Less(a, b), a, ops.Not(b)) },
		func() graph.Value {
			return ops.Convert(ops.Add(ops.Mul(ops.Convert(ops.And(a, 15), tensor.F32), 2.5), 1), dtype)
		},
		func() graph.Value { return ops.Convert(ops.Add(ops.Convert(ops.And(a, 15), tensor.F16), 3), dtype) },
		func() graph.Value { return ops.Convert(lookUp(table, tk.Pick(r, a, ops.And(a, 31))), dtype) },
		func() graph.Value { return ops.Iota(g, dtype, r.IntN(2), a.Dims()...) },
		func() graph.Value {
			return ops.Reshape(ops.Add(ops.Reshape(a, -1), ops.Iota(g, dtype, 0, a.Len())), a.Dims()...)
		},
		func() graph.Value { return ops.Add(a, ops.SliceAxis(ops.SliceAxis(b, 0, 0, 1), 1, 0, 1)) },
		func() graph.Value { return ops.Add(a, ops.ReduceMax(b, 0)) },
		func() graph.Value { return ops.Reverse(a, r.IntN(2)) },
	}
	if !nests || !r.OneIn(12) {
		return ops.Xor(tk.Pick(r, choices...)(), tk.Pick(r, pool...))
	}
	turns := r.IntN(5)
	state := ops.While(values{g.Constant(tensor.Scalar[int32](0)), a, b}, func(s values) graph.Value { return ops.Less(s[0], turns) }, func(s values) values {
		next := link(r, values{b, s[2], s[1]}, table, false)
		return values{ops.Add(s[0], 1), ops.Add(s[2], ops.Convert(s[0], dtype)), next}
	})
	return ops.Sub(state[1], state[2])
}

func TestChainsAndUnrollingChangeNoResult(t *testing.T) {
	tk.Seeds(t, 24, func(t *testing.T, r tk.Rand) {
		g, dtype, dims := graph.New(), r.DType(tensor.DType.IsInteger), []int{r.Between(2, 4), r.Between(1024, 1100)}
		pool, tableType := values{g.Input("a", dtype, dims...), g.Input("b", dtype, dims...)}, tk.Pick(r, tensor.I32, tensor.I64)
		table := g.Input("table", tableType, r.Between(1, 40))
		for range r.Between(5, 40) {
			pool = append(pool, link(r, pool, table, true))
		}
		g.Output("last", pool[len(pool)-1])
		g.Output("other", tk.Pick(r, pool...))
		inputs := []*tensor.Tensor{r.Operand(dtype, dims...), r.Indices(dtype, 0, math.MaxInt8, dims...), r.Operand(tableType, table.Len())}
		keepsBits(t, g, inputs, "fuse chains")
		keepsBits(t, g, inputs, "unroll loops")
	})
}

func TestASearchIsOneStepThatAllocatesNothing(t *testing.T) {
	if !tk.Must(plan.Active()).Compiles() {
		t.Skip("chains exist only as generated code")
	}
	g, r := graph.New(), tk.NewRand(1)
	table, x := g.Input("table", tensor.F32, 100), g.Input("x", tensor.F32, 5000)
	everywhere := func(n uint32) graph.Value { return ops.BroadcastTo(g.Constant(tensor.Scalar(n)), x.Len()) }
	state := ops.While(values{g.Constant(tensor.Scalar[int32](0)), everywhere(0), everywhere(100)}, func(s values) graph.Value { return ops.Less(s[0], 7) }, func(s values) values {
		middle := ops.Div(ops.Add(s[1], s[2]), 2)
		isLeft := ops.Less(x, lookUp(table, middle))
		return values{ops.Add(s[0], 1), ops.Select(isLeft, s[1], middle), ops.Select(isLeft, middle, s[2])}
	})
	g.Output("low", state[1])
	g.Output("high", state[2])
	if got := steps(g); strings.TrimSpace(got) != "chain" {
		t.Errorf("the steps are %q", got)
	}
	inputs, outputs := []*tensor.Tensor{r.Tensor(tensor.F32, 100), r.Tensor(tensor.F32, 5000)}, make([]*tensor.Tensor, 2)
	keepsBits(t, g, inputs, "fuse chains")
	f := tk.Must(exec.New(g))
	if n := testing.AllocsPerRun(10, func() { tk.NoError(t, f.RunOrdered(t.Context(), outputs, inputs)) }); n > 0 && !tk.Race {
		t.Errorf("a run allocates %v times", n)
	}
}
