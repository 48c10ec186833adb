package loops

import (
	"errors"

	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/tensor"
)

// Fused evaluates an expression on operands of the same dims, without storing what lies between its steps.
type Fused struct{ Expr prim.Expr }

func (Fused) Name() string { return "fused" }

func (op Fused) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if len(in) == 0 {
		return nil, errors.New("it has no operands")
	}
	if err := prim.CheckSameDims(in...); err != nil {
		return nil, err
	}
	results, dtypes := make([]tensor.Type, len(op.Expr.Results)), prim.DTypes(in)
	for i, value := range op.Expr.Results {
		results[i] = tensor.Type{DType: op.Expr.DType(value, dtypes), Dims: in[0].Dims}
	}
	return results, nil
}

// FusedReduce is a [Reduce] of the one result of an expression, which is never stored. Only the compiler makes it.
type FusedReduce struct {
	prim.Reduce
	Expr prim.Expr
}

func (op FusedReduce) Infer(in []tensor.Type) ([]tensor.Type, error) {
	terms, err := Fused{op.Expr}.Infer(in)
	if err != nil {
		return nil, err
	}
	return op.Reduce.Infer(terms)
}
