package lower_test

import (
	"bytes"
	"errors"
	"testing"

	"github.com/plait-go/plait/batching"
	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/routine"
	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/lower"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
	"github.com/plait-go/plait/threads"
)

func largeExamples() map[string]example {
	const n = 1<<19 + 65
	r := tk.NewRand(1)
	long, wide, start := r.Tensor(tensor.F32, n), r.Tensor(tensor.F32, 1025, 513), tensor.Scalar[int32](3)
	rows := ops.IndexMap{WindowAxes: []int{1}, CollapsedAxes: []int{0}, IndexedAxes: []int{0}, IndexVectorAxis: 1}
	indices, batch := r.Indices(tensor.I32, 0, 40, 1025), r.Tensor(tensor.F64, 5, 70, 70)
	return map[string]example{
		"elementwise":      exactly(func(in values) graph.Value { return ops.Tanh(in[0]) }, long),
		"transposing copy": exactly(func(in values) graph.Value { return ops.Transpose(in[0]) }, r.Tensor(tensor.C128, 257, 129)),
		"sum":              exactly(func(in values) graph.Value { return ops.ReduceSum(in[0]) }, long),
		"sum of rows":      exactly(func(in values) graph.Value { return ops.ReduceSum(in[0], 1) }, wide),
		"sum of columns":   exactly(func(in values) graph.Value { return ops.ReduceSum(in[0], 0) }, wide),
		"cumulative":       exactly(func(in values) graph.Value { return ops.CumSum(in[0], 1) }, wide),
		"one running sum":  exactly(func(in values) graph.Value { return ops.CumSum(in[0], 0) }, long),
		"gather":           exactly(func(in values) graph.Value { return ops.Take(in[0], in[1], 0) }, wide, indices),
		"dynamic slice":    exactly(func(in values) graph.Value { return ops.DynamicSlice(in[0], in[1:], []int{n - 9}) }, long, start),
		"dynamic update": exactly(func(in values) graph.Value {
			return ops.DynamicUpdateSlice(in[0], ops.SliceAxis(in[0], 0, 9, n), in[1:])
		}, long, start),
		"pad": exactly(func(in values) graph.Value { return ops.Pad(in[0], 2, ops.Padding{Low: 3}, ops.Padding{High: 2}) }, wide),
		"scatter-add": exactly(func(in values) graph.Value {
			return ops.Scatter(ops.SliceAxis(in[0], 0, 0, 41), in[1], in[0], rows, ops.UpdateAdd)
		}, wide, indices),
		"dot":         exactly(func(in values) graph.Value { return ops.MatMul(ops.Transpose(in[0]), ops.SliceAxis(in[0], 1, 0, 70)) }, wide),
		"batched dot": exactly(func(in values) graph.Value { return ops.MatMul(in[0], in[0]) }, r.Tensor(tensor.C64, 3, 200, 200)),
		"grouped dot": {f: func(in values) values { return ops.GroupedMatMul(in, in) }, operands: []*tensor.Tensor{r.Tensor(tensor.F32, 200, 200), r.Tensor(tensor.F32, 3, 3), r.Tensor(tensor.F32, 90, 90)}},
		"solve":       exactly(func(in values) graph.Value { return ops.Solve(in[0], in[0]) }, batch),
		"conv":        exactly(func(in values) graph.Value { return ops.Conv(in[0], in[1], ops.ConvOptions{}) }, r.Tensor(tensor.F32, 2, 40, 40, 16), r.Tensor(tensor.F32, 3, 3, 16, 32)),
		"attention":   exactly(func(in values) graph.Value { return ops.Attention(in[0], in[0], in[0], ops.AttentionOptions{}) }, batch),
		"sort":        exactly(func(in values) graph.Value { return ops.Sort(ops.SortOptions{Axis: 1}, in[0])[0] }, batch),
	}
}

func TestEveryThreadCountAndStrategyGivesTheSameBits(t *testing.T) {
	for name, e := range largeExamples() {
		t.Run(name, func(t *testing.T) {
			var results []*tensor.Tensor
			for _, v := range tk.Graph(e.f, e.operands...).Results() {
				results = append(results, tk.Must(tensor.Zeros(v.DType(), v.Dims()...)))
			}
			plan := tk.Must(newCache().Plan(lower.Nary(e.f), tk.Layouts(results...), tk.Layouts(e.operands...)))
			if width := routine.Of(plan).Job.Width(); width < 2 {
				t.Fatalf("the plan would run on %d threads", width)
			}
			run := func(budget *threads.Context, strategy batching.Strategy) (all []byte) {
				tk.NoError(t, plan.Run(batching.With(t.Context(), batching.Force(strategy)), budget, results, e.operands))
				for _, result := range results {
					all = append(all, tk.Bytes(result)...)
					clear(tk.Must(result.Bytes()))
				}
				return all
			}
			want := run(threads.Serial(), batching.Auto)
			if !bytes.Equal(run(threads.Ambient(), batching.Auto), want) {
				t.Error("Ambient differs from Serial")
			}
			for _, n := range []int{2, 7} {
				for _, strategy := range []batching.Strategy{batching.Auto, batching.Sequential, batching.OuterParallel, batching.ProviderItems} {
					if !bytes.Equal(run(tk.Must(threads.NewBudget(n)), strategy), want) {
						t.Errorf("%v on %d threads differs from Serial", strategy, n)
					}
				}
			}
		})
	}
}

func TestAForcedStrategyNeverFallsBack(t *testing.T) {
	a, result := tk.NewRand(1).Tensor(tensor.F32, 4, 3, 3), tk.Must(tensor.Zeros(tensor.F32, 4, 3, 3))
	for _, c := range []struct {
		op       lower.Op
		strategy batching.Strategy
		want     batching.RouteError
	}{
		{lower.Unary(func(a graph.Value) graph.Value { return ops.MatMul(a, a) }), batching.WholeBatchVendor, batching.RouteError{Op: "dot_general", Reason: "no BLAS provider is in use"}},
		{lower.Unary(ops.Cholesky), batching.WholeBatchVendor, batching.RouteError{Op: "cholesky", Reason: "BLAS has no batched form of it"}},
		{lower.Unary(ops.Cholesky), batching.OuterParallel, batching.RouteError{Op: "cholesky", Reason: "the run has only one thread"}},
	} {
		c.want.Strategy = c.strategy
		err := runPlan(batching.With(t.Context(), batching.Force(c.strategy)), newCache(), threads.Serial(), c.op, []*tensor.Tensor{result}, []*tensor.Tensor{a})
		if got, ok := errors.AsType[*batching.RouteError](err); !ok || *got != c.want {
			t.Errorf("got %v, want %v", err, &c.want)
		}
		tk.Same(t, result, tk.Must(tensor.Zeros(tensor.F32, 4, 3, 3)))
	}
}
