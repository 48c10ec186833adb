package prim

import (
	"fmt"
	"slices"

	"github.com/plait-go/plait/tensor"
)

// RMSNorm gives the last axis of x a mean square of 1, then multiplies by the vector scale.
type RMSNorm struct {
	Epsilon float64
	Decomposition
}

func (RMSNorm) Name() string { return "rms_norm" }

func (RMSNorm) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := checkFloats(in, 2); err != nil {
		return nil, err
	}
	x, scale := in[0], in[1]
	if x.Rank() == 0 || !slices.Equal(scale.Dims, x.Dims[x.Rank()-1:]) {
		return nil, fmt.Errorf("%v does not match the last axis of %v", scale, x)
	}
	return One(x.DType, x.Dims)
}
