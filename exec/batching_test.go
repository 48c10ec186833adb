package exec_test

import (
	"context"
	"testing"

	"github.com/plait-go/plait/batching"
	"github.com/plait-go/plait/exec"
	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/cpu/blas"
	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/lower"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
	"github.com/plait-go/plait/threads"
)

func profiled(ctx context.Context, src graph.Source, x *tensor.Tensor, options ...exec.Option) exec.StepProfile {
	var profile exec.Profile
	tk.Must(tk.Must(exec.New(src, options...)).Run(ctx, exec.Inputs{"x": x}, exec.Profiled(&profile)))
	return profile.Steps[0]
}

func TestThePolicyOfTheOperationBeatsTheScopeWhichBeatsTheDefault(t *testing.T) {
	x := tk.NewRand(1).Tensor(tensor.F32, 4, 200, 200)
	square := func(x graph.Value) graph.Value { return ops.MatMul(x, x) }
	own := function(func(x graph.Value) graph.Value {
		return ops.Batched(x.Graph(), batching.Force(batching.Sequential), func() []graph.Value { return []graph.Value{square(x)} })[0]
	})
	scope, byDefault := batching.With(t.Context(), batching.Force(batching.OuterParallel)), exec.WithBatchPolicy(batching.Force(batching.ProviderItems))
	for _, c := range []struct {
		step        exec.StepProfile
		route       string
		least, most int // pieces
	}{
		{profiled(scope, own, x, budgetOf(2), byDefault), "Sequential", 1, 1},
		{profiled(scope, function(square), x, budgetOf(2), byDefault), "OuterParallel", 2, 4},
		{profiled(t.Context(), function(square), x, budgetOf(2), byDefault), "ProviderItems", 5, 1000},
		{profiled(t.Context(), function(square), x, budgetOf(2)), "OuterParallel", 2, 1000},
	} {
		if n := len(c.step.Pieces); c.step.Route != c.route || n < c.least || n > c.most {
			t.Errorf("got %s in %d pieces, want %s in %d to %d", c.step.Route, n, c.route, c.least, c.most)
		}
	}
}

func TestAutoSendsOnlySmallGroupedBatchesToTheVendor(t *testing.T) {
	var calls string
	counting := (*lower.Provider)(blas.New("counting", func(tensor.DType, blas.Product) { calls += "one " },
		func(tensor.DType, []blas.Product) { calls += "whole " }, func(float64) string { return "" }))
	grouped := function(func(x graph.Value) graph.Value { return ops.GroupedMatMul([]graph.Value{x, x}, []graph.Value{x, x})[0] })
	strided := function(func(x graph.Value) graph.Value {
		return ops.MatMul(ops.BroadcastTo(x, 2, 16, 16), ops.BroadcastTo(x, 2, 16, 16))
	})
	shared := exec.WithPlans(lower.NewCache(lower.DefaultLimits()))
	for _, c := range []struct {
		src      graph.Source
		size     int
		provider *lower.Provider
		want     string
	}{{grouped, 16, counting, "whole "}, {grouped, 16, nil, ""}, {grouped, 17, counting, "one one "}, {strided, 16, counting, "one one "}} {
		calls = ""
		profiled(t.Context(), c.src, tk.Must(tensor.Zeros(tensor.F64, c.size, c.size)), shared, exec.WithProvider(c.provider), exec.WithThreads(threads.Serial()))
		if calls != c.want {
			t.Errorf("size %d made the calls %q, want %q", c.size, calls, c.want)
		}
	}
}
