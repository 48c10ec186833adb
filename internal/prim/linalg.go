package prim

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/plait-go/plait/batching"
	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/tensor"
)

// checkSquare checks for n operands of one inexact dtype, of which the first is a batch of square matrices.
func checkSquare(in []tensor.Type, n int) error {
	if err := cmp.Or(CheckCount(in, n), CheckSameDType(in...)); err != nil {
		return err
	}
	a := in[0]
	if !a.DType.IsFloat() && !a.DType.IsComplex() {
		return undefinedOn(a)
	}
	if a.Rank() < 2 || a.Dims[a.Rank()-1] != a.Dims[a.Rank()-2] {
		return fmt.Errorf("%v is not a batch of square matrices", a)
	}
	return nil
}

// TriangularSolve finds x in a·x = b, for a [..., n, n] and b [..., n, k]. It reads only one triangle of a.
type TriangularSolve struct {
	Upper, UnitDiagonal bool
	Policy              *batching.Policy
}

func (TriangularSolve) Name() string { return "triangular_solve" }

func (TriangularSolve) ItemRank() int { return 2 }

func (op TriangularSolve) WithPolicy(policy *batching.Policy) graph.Op {
	op.Policy = cmp.Or(op.Policy, policy)
	return op
}

func (TriangularSolve) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := checkSquare(in, 2); err != nil {
		return nil, err
	}
	a, b := in[0], in[1]
	if last := a.Rank() - 1; b.Rank() != a.Rank() || !slices.Equal(a.Dims[:last], b.Dims[:last]) {
		return nil, fmt.Errorf("the right-hand sides %v do not fit %v", b, a)
	}
	return One(b.DType, b.Dims)
}

// LU factors a [..., n, n] with partial pivoting. Its first result holds U, and L below the diagonal without its ones.
// Its second, i64 [..., n], gives for each row of L·U the row of a that it equals. A singular item is an error.
type LU struct{ Policy *batching.Policy }

func (LU) Name() string { return "lu" }

func (LU) ItemRank() int { return 2 }

func (op LU) WithPolicy(policy *batching.Policy) graph.Op {
	op.Policy = cmp.Or(op.Policy, policy)
	return op
}

func (LU) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := checkSquare(in, 1); err != nil {
		return nil, err
	}
	return []tensor.Type{in[0], {DType: tensor.I64, Dims: in[0].Dims[:in[0].Rank()-1]}}, nil
}

// Cholesky finds the lower triangular l with l·lᴴ = a, from the lower triangle of a.
// An item that is not positive definite is an error, or if Quiet is filled with NaN.
type Cholesky struct {
	Quiet  bool
	Policy *batching.Policy
}

func (Cholesky) Name() string { return "cholesky" }

func (Cholesky) ItemRank() int { return 2 }

func (op Cholesky) WithPolicy(policy *batching.Policy) graph.Op {
	op.Policy = cmp.Or(op.Policy, policy)
	return op
}

func (Cholesky) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := checkSquare(in, 1); err != nil {
		return nil, err
	}
	return One(in[0].DType, in[0].Dims)
}
