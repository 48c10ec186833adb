package linalg_test

import (
	"errors"
	"testing"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/cpu/cputest"
	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

type values = []graph.Value

func TestPlansAgreeWithTheReferenceOnAnyStrides(t *testing.T) {
	cputest.AgreeWithTheReference(t, examples)
}

var examples = map[string]func(r tk.Rand) cputest.Example{
	"linear algebra": func(r tk.Rand) cputest.Example {
		dtype, batch, n := r.DType(cputest.IsInexact), r.Between(0, 3), r.Between(0, 9)
		part := ops.Triangular{Upper: r.OneIn(2), UnitDiagonal: r.OneIn(2)}
		// A heavy diagonal makes the matrices well conditioned and positive definite, and reversing them forces pivoting.
		a := r.Scattered(tk.Reference(tk.One(func(in values) graph.Value {
			return ops.Add(ops.Mul(in[0], 0.125), ops.EmbedDiagonal(ops.Full(in[0].Graph(), dtype, 4, n), 0))
		}), r.Tensor(dtype, batch, n, n))[0])
		e := cputest.Roughly(func(in values) graph.Value { return ops.Cholesky(in[0]) }, a, r.Operand(dtype, batch, n, r.Size()))
		e.F = tk.Pick(r, e.F, tk.One(func(in values) graph.Value { return ops.TriangularSolve(in[0], in[1], part) }), func(in values) values {
			factors, rows := ops.LU(ops.Reverse(in[0], 1))
			return values{factors, rows}
		})
		return e
	},
}

func TestEveryThreadCountAndStrategyGivesTheSameBits(t *testing.T) {
	r := tk.NewRand(1)
	batch := r.Tensor(tensor.F64, 5, 70, 70)
	cputest.GiveTheSameBits(t, map[string]cputest.Example{
		"solve": cputest.Exactly(func(in values) graph.Value { return ops.Solve(in[0], in[0]) }, batch),
	})
}

func TestTheFirstSingularItemIsReported(t *testing.T) {
	a := tk.Of[float64]([]int{3, 2, 2}, 2, 1, 1, 2, 1, 2, 2, 4, 0, 0, 0, 0)
	for _, f := range []func(graph.Value) graph.Value{ops.Cholesky, func(a graph.Value) graph.Value { return ops.Solve(a, a) }} {
		err := cputest.Into(t, cputest.Unary(f), tk.Must(a.Clone()), a)
		if singular, ok := errors.AsType[*ops.SingularError](err); !ok || *singular != (ops.SingularError{Item: 1, Pivot: 1}) {
			t.Errorf("got %v, want item 1 at pivot 1", err)
		}
	}
}
