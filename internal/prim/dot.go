package prim

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/plait-go/plait/batching"
	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/tensor"
)

// DotAxes pairs axes of the two operands of a [Dot].
type DotAxes struct {
	LHSBatch, RHSBatch       []int
	LHSContract, RHSContract []int
}

// Free returns the axes of each operand that are not paired.
func (a DotAxes) Free(lhsRank, rhsRank int) (lhs, rhs []int) {
	return shape.Others(lhsRank, a.LHSBatch, a.LHSContract), shape.Others(rhsRank, a.RHSBatch, a.RHSContract)
}

// Dot sums products over the contracting axes. The result has the batch axes, then the free axes of each operand.
type Dot struct {
	DotAxes
	Policy *batching.Policy // nil leaves the choice to the run
}

func (Dot) Name() string { return "dot_general" }

func (op Dot) WithPolicy(policy *batching.Policy) graph.Op {
	op.Policy = cmp.Or(op.Policy, policy)
	return op
}

func (op Dot) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := cmp.Or(CheckCount(in, 2), CheckSameDType(in...)); err != nil {
		return nil, err
	}
	lhs, rhs := in[0], in[1]
	if err := cmp.Or(checkAxes(lhs, op.LHSBatch, op.LHSContract), checkAxes(rhs, op.RHSBatch, op.RHSContract)); err != nil {
		return nil, err
	}
	if err := cmp.Or(checkPairs("batch", lhs, rhs, op.LHSBatch, op.RHSBatch),
		checkPairs("contracting", lhs, rhs, op.LHSContract, op.RHSContract)); err != nil {
		return nil, err
	}
	lhsFree, rhsFree := op.Free(lhs.Rank(), rhs.Rank())
	return One(lhs.DType, append(shape.Pick(lhs.Dims, slices.Concat(op.LHSBatch, lhsFree)), shape.Pick(rhs.Dims, rhsFree)...))
}

func checkPairs(kind string, lhs, rhs tensor.Type, lhsAxes, rhsAxes []int) error {
	if len(lhsAxes) != len(rhsAxes) {
		return fmt.Errorf("lhs has %d %s axes, and rhs %d", len(lhsAxes), kind, len(rhsAxes))
	}
	for i, l := range lhsAxes {
		if r := rhsAxes[i]; lhs.Dims[l] != rhs.Dims[r] {
			return fmt.Errorf("%s sizes differ: lhs %v axis %d, rhs %v axis %d", kind, lhs, l, rhs, r)
		}
	}
	return nil
}

// GroupedDot multiplies pairs of matrices of any sizes: operands 2i and 2i+1 make result i.
type GroupedDot struct{ Policy *batching.Policy }

func (GroupedDot) Name() string { return "grouped_matmul" }

func (op GroupedDot) WithPolicy(policy *batching.Policy) graph.Op {
	op.Policy = cmp.Or(op.Policy, policy)
	return op
}

func (GroupedDot) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := cmp.Or(CheckCount(in, max(len(in)/2, 1)*2), CheckSameDType(in...)); err != nil {
		return nil, err
	}
	var results []tensor.Type
	for i := 0; i < len(in); i += 2 {
		a, b := in[i], in[i+1]
		if a.Rank() != 2 || b.Rank() != 2 || a.Dims[1] != b.Dims[0] {
			return nil, fmt.Errorf("item %d: %v and %v are not matrices that can be multiplied", i/2, a, b)
		}
		results = append(results, tensor.Type{DType: a.DType, Dims: []int{a.Dims[0], b.Dims[1]}})
	}
	return results, nil
}
