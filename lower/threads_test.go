package lower_test

import (
	"errors"
	"testing"

	"github.com/plait-go/plait/batching"
	"github.com/plait-go/plait/graph"
	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/lower"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
	"github.com/plait-go/plait/threads"
)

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
