package prim

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/plait-go/plait/tensor"
)

// Sort reorders its operands together along the last axis, stably, and keeps the first Keep entries.
// It compares the first Keys operands in turn. NaN is greater than every number, and the two zeros are equal.
type Sort struct {
	Keys       int
	Descending bool
	Keep       int
}

func (Sort) Name() string { return "sort" }

func (Sort) ItemRank() int { return 1 }

func (op Sort) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if op.Keys < 1 || op.Keys > len(in) {
		return nil, fmt.Errorf("it cannot have %d keys among %d operands", op.Keys, len(in))
	}
	if err := cmp.Or(CheckSameDims(in...), checkAxes(in[0], []int{0})); err != nil {
		return nil, err
	}
	for _, key := range in[:op.Keys] {
		if key.DType.IsComplex() {
			return nil, undefinedOn(key)
		}
	}
	last := in[0].Rank() - 1
	if op.Keep < 0 || op.Keep > in[0].Dims[last] {
		return nil, fmt.Errorf("it cannot keep %d of %d entries", op.Keep, in[0].Dims[last])
	}
	return withDims(in, append(slices.Clone(in[0].Dims[:last]), op.Keep)), nil
}

// SortBy is a stable [Sort] by any order. Less takes two elements of the first operand, two of the second, and so on.
type SortBy struct{ Less Expr }

func (SortBy) Name() string { return "sort_by" }

func (SortBy) ItemRank() int { return 1 }

func (op SortBy) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if len(in) == 0 {
		return nil, CheckCount(in, 1)
	}
	var pairs []tensor.DType
	for _, t := range in {
		pairs = append(pairs, t.DType, t.DType)
	}
	return slices.Clone(in), cmp.Or(CheckSameDims(in...), checkAxes(in[0], []int{0}), op.Less.checkResults(pairs, []tensor.DType{tensor.Bool}))
}
