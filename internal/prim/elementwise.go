package prim

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/tensor"
)

// Elementwise applies a function to operands of the same dims.
type Elementwise struct {
	Func elem.Func
	To   tensor.DType // the result of Convert and Bitcast
}

func (op Elementwise) Name() string { return op.Func.String() }

func (op Elementwise) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := cmp.Or(CheckCount(in, op.Func.Arity()), CheckSameDims(in...)); err != nil {
		return nil, err
	}
	values := in
	if op.Func == elem.Select {
		values = in[1:]
		if in[0].DType != tensor.Bool {
			return nil, fmt.Errorf("the condition is %v, not bool", in[0])
		}
	}
	if err := CheckSameDType(values...); err != nil {
		return nil, err
	}
	if !op.Func.Accepts(values[0].DType) {
		return nil, undefinedOn(values[0])
	}
	if op.Func == elem.Bitcast && (op.To.Size() != in[0].DType.Size() || !op.Func.Accepts(op.To)) {
		return nil, fmt.Errorf("the bits of %v cannot be read as %v", in[0], op.To)
	}
	if op.Func == elem.Convert || op.Func == elem.Bitcast {
		return One(op.To, in[0].Dims)
	}
	return One(op.Func.Result(values[0].DType), in[0].Dims)
}

// Rechunk reads bits as a dtype of another size. A narrower one adds a last axis, and a wider one takes it away.
type Rechunk struct{ To tensor.DType }

func (Rechunk) Name() string { return "bitcast_convert" }

func (op Rechunk) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := CheckCount(in, 1); err != nil {
		return nil, err
	}
	x, last := in[0], in[0].Rank()-1
	switch from, to := x.DType.Size(), op.To.Size(); {
	case !elem.Bitcast.Accepts(x.DType) || !elem.Bitcast.Accepts(op.To):
	case from > to:
		return One(op.To, append(slices.Clone(x.Dims), from/to))
	case from < to && last >= 0 && x.Dims[last] == to/from:
		return One(op.To, x.Dims[:last])
	}
	return nil, fmt.Errorf("the bits of %v cannot be read as %v", x, op.To)
}

// DTypes returns the dtype of each type.
func DTypes(types []tensor.Type) []tensor.DType {
	dtypes := make([]tensor.DType, len(types))
	for i, t := range types {
		dtypes[i] = t.DType
	}
	return dtypes
}
