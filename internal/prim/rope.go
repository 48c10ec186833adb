package prim

import (
	"fmt"
	"slices"

	"github.com/plait-go/plait/tensor"
)

// RoPE rotates pairs of elements of x [..., D] by angles whose cosines and sines are [..., D/2].
// Pair i is the elements i and i + D/2, or 2i and 2i + 1 if Interleaved.
type RoPE struct {
	Interleaved bool
	Decomposition
}

func (RoPE) Name() string { return "rope" }

func (RoPE) ItemRank() int { return 1 }

func (RoPE) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := checkFloats(in, 3); err != nil {
		return nil, err
	}
	x, last := in[0], in[0].Rank()-1
	for _, t := range in[1:] {
		if last < 0 || t.Rank() != x.Rank() || !slices.Equal(t.Dims[:last], x.Dims[:last]) || 2*t.Dims[last] != x.Dims[last] {
			return nil, fmt.Errorf("%v does not have an angle for each pair along the last axis of %v", t, x)
		}
	}
	return One(x.DType, x.Dims)
}
