package prim

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/plait-go/plait/batching"
	"github.com/plait-go/plait/internal/elem"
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

func (op Dot) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := cmp.Or(checkCount(in, 2), checkSameDType(in...)); err != nil {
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
	return one(lhs.DType, append(shape.Pick(lhs.Dims, slices.Concat(op.LHSBatch, lhsFree)), shape.Pick(rhs.Dims, rhsFree)...))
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

// Epilogue is what a [Linear] or a [FusedConv] does to its sums, in this order. The bias, a vector along the last axis,
// and the residual, which has the dims of the result, are operands that follow the weights.
type Epilogue struct {
	Bias, Residual bool
	Clamps         bool
	Low, High      float64
	Activation     elem.Func
}

func (e Epilogue) check(in []tensor.Type) error {
	return cmp.Or(checkCount(in, 2+count(e.Bias, e.Residual)), checkSameDType(in...))
}

// Linear is x·weights with an epilogue, in f32 or f64, which only the compiler makes.
// x is [..., K], the weights are [K, N] or come from [Pack], and the result is [..., N].
type Linear struct {
	N      int
	Packed bool
	Epilogue
}

func (Linear) Name() string { return "linear" }

func (op Linear) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := op.check(in); err != nil {
		return nil, err
	}
	return one(in[0].DType, append(slices.Clip(in[0].Dims[:in[0].Rank()-1]), op.N))
}

// Pack lays matrices of [..., K, N] out for the GEMM kernels, as [..., panels, K, Width]. Only the compiler makes it.
type Pack struct{ Width int }

func (Pack) Name() string { return "pack" }

func (op Pack) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := checkAxesOfOne(in, 0, 1); err != nil {
		return nil, err
	}
	dims, rows := in[0].Dims, in[0].Rank()-2
	return one(in[0].DType, slices.Concat(dims[:rows], []int{shape.CeilDiv(dims[rows+1], op.Width), dims[rows], op.Width}))
}

// ScaledDot sets its result to Alpha × the Dot of its operands, each of which may be conjugated, + Beta × what the
// result held. With a Beta of zero that is not read. It exists only as a plan, since it has no meaning in a graph.
type ScaledDot struct {
	Dot
	Scaling
}

// Scaling is the attributes of a [ScaledDot].
type Scaling struct {
	Alpha, Beta      complex128
	ConjLHS, ConjRHS bool
}

// GroupedDot multiplies pairs of matrices of any sizes: operands 2i and 2i+1 make result i.
type GroupedDot struct{ Policy *batching.Policy }

func (GroupedDot) Name() string { return "grouped_matmul" }

func (GroupedDot) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := cmp.Or(checkCount(in, max(len(in)/2, 1)*2), checkSameDType(in...)); err != nil {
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
