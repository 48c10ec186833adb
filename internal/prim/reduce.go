package prim

import (
	"cmp"
	"fmt"

	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/tensor"
)

// Reduce combines the elements along some axes by Add, Mul, Min, Max, And, Or or Xor, in any order.
// No elements give the function's identity.
type Reduce struct {
	Func elem.Func
	Axes []int
}

func (op Reduce) Name() string { return "reduce_" + op.Func.String() }

func (op Reduce) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := CheckAxesOfOne(in, op.Axes...); err != nil {
		return nil, err
	}
	if !op.Func.Accepts(in[0].DType) {
		return nil, undefinedOn(in[0])
	}
	return One(in[0].DType, shape.Pick(in[0].Dims, shape.Others(in[0].Rank(), op.Axes)))
}

// ArgReduce finds the first index along an axis of the Min or the Max, or of a NaN.
type ArgReduce struct {
	Func elem.Func
	Axis int
}

func (op ArgReduce) Name() string { return "arg_" + op.Func.String() }

func (op ArgReduce) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := CheckAxesOfOne(in, op.Axis); err != nil {
		return nil, err
	}
	if in[0].DType.IsComplex() {
		return nil, undefinedOn(in[0])
	}
	if in[0].Dims[op.Axis] == 0 {
		return nil, fmt.Errorf("axis %d of %v is empty", op.Axis, in[0])
	}
	return One(tensor.I64, shape.Pick(in[0].Dims, shape.Others(in[0].Rank(), []int{op.Axis})))
}

// checkReducer checks operands of the same dims, followed by a scalar for each, against a body that takes a running
// total and an element of each operand, and returns the new totals.
func checkReducer(in []tensor.Type, body Expr) ([]tensor.Type, error) {
	n := len(body.Results)
	if err := CheckCount(in, 2*max(n, 1)); err != nil {
		return nil, err
	}
	for i, initial := range in[n:] {
		if initial.Rank() != 0 || initial.DType != in[i].DType {
			return nil, fmt.Errorf("the initial value of %v is %v, not a scalar of its dtype", in[i], initial)
		}
	}
	return in[:n], cmp.Or(CheckSameDims(in[:n]...), body.checkResults(DTypes(in), DTypes(in[:n])))
}

// withDims returns a type of the same dims for each dtype of the operands.
func withDims(operands []tensor.Type, dims []int) []tensor.Type {
	results := make([]tensor.Type, len(operands))
	for i, t := range operands {
		results[i] = tensor.Type{DType: t.DType, Dims: dims}
	}
	return results
}

// ReduceBy reduces several operands together by any body, in row-major order, from the initial values that follow them.
type ReduceBy struct {
	Axes []int
	Body Expr
}

func (ReduceBy) Name() string { return "reduce" }

func (op ReduceBy) Infer(in []tensor.Type) ([]tensor.Type, error) {
	operands, err := checkReducer(in, op.Body)
	if err == nil {
		err = checkAxes(in[0], op.Axes)
	}
	if err != nil {
		return nil, err
	}
	return withDims(operands, shape.Pick(in[0].Dims, shape.Others(in[0].Rank(), op.Axes))), nil
}

// Cumulative gives each element of an axis the total up to it. The body takes a total and an element.
type Cumulative struct {
	Axis int
	Body Expr
}

func (Cumulative) Name() string { return "cumulative" }

func (op Cumulative) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := CheckAxesOfOne(in, op.Axis); err != nil {
		return nil, err
	}
	if err := op.Body.checkResults([]tensor.DType{in[0].DType, in[0].DType}, DTypes(in)); err != nil {
		return nil, err
	}
	return One(in[0].DType, in[0].Dims)
}
