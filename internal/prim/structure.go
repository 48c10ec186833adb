package prim

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/tensor"
)

// Copy gives its operand's elements another place in memory.
type Copy struct{}

func (Copy) Name() string { return "copy" }

func (Copy) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := CheckCount(in, 1); err != nil {
		return nil, err
	}
	return One(in[0].DType, in[0].Dims)
}

// Concatenate joins its operands along an axis.
type Concatenate struct{ Axis int }

func (Concatenate) Name() string { return "concatenate" }

func (op Concatenate) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if len(in) == 0 {
		return nil, errors.New("it has no operands")
	}
	if err := cmp.Or(checkAxes(in[0], []int{op.Axis}), CheckSameDType(in...)); err != nil {
		return nil, err
	}
	dims := slices.Clone(in[0].Dims)
	for _, t := range in[1:] {
		if t.Rank() != len(dims) || !slices.Equal(t.Dims[:op.Axis], dims[:op.Axis]) || !slices.Equal(t.Dims[op.Axis+1:], dims[op.Axis+1:]) {
			return nil, fmt.Errorf("%v and %v differ outside axis %d", in[0], t, op.Axis)
		}
		var ok bool
		dims[op.Axis], ok = shape.Add(dims[op.Axis], t.Dims[op.Axis])
		if !ok {
			return nil, fmt.Errorf("axis %d of %v: %w", op.Axis, in, shape.ErrOverflow)
		}
	}
	return One(in[0].DType, dims)
}

// Iota gives each element its index along an axis.
type Iota struct {
	Type tensor.Type
	Axis int
}

func (Iota) Name() string { return "iota" }

func (op Iota) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := cmp.Or(CheckCount(in, 0), checkAxes(op.Type, []int{op.Axis})); err != nil {
		return nil, err
	}
	if op.Type.DType == tensor.Bool {
		return nil, undefinedOn(op.Type)
	}
	return []tensor.Type{op.Type}, nil
}

// Padding is what is added before, after and between the elements along one axis. Low and High may be negative.
type Padding struct{ Low, High, Interior int }

// Size returns the size of a padded axis.
func (p Padding) Size(size int) (int, error) {
	gaps, ok := shape.Mul(max(size-1, 0), p.Interior)
	for _, term := range []int{gaps, p.Low, p.High} {
		var fits bool
		size, fits = shape.Add(size, term)
		ok = ok && fits
	}
	switch {
	case !ok || p.Interior == math.MaxInt || p.Low == math.MinInt:
		return 0, fmt.Errorf("padding %+v: %w", p, shape.ErrOverflow)
	case p.Interior < 0:
		return 0, fmt.Errorf("padding %+v has a negative interior", p)
	case size < 0:
		return 0, fmt.Errorf("padding %+v takes away more than there is", p)
	default:
		return size, nil
	}
}

// Pad surrounds its first operand with its second, a scalar.
type Pad struct{ Axes []Padding }

func (Pad) Name() string { return "pad" }

func (op Pad) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := cmp.Or(CheckCount(in, 2), CheckSameDType(in...)); err != nil {
		return nil, err
	}
	if len(op.Axes) != in[0].Rank() || in[1].Rank() != 0 {
		return nil, fmt.Errorf("%v needs a padding for each axis and a scalar, not %d and %v", in[0], len(op.Axes), in[1])
	}
	dims := make([]int, len(op.Axes))
	for i, padding := range op.Axes {
		var err error
		dims[i], err = padding.Size(in[0].Dims[i])
		if err != nil {
			return nil, fmt.Errorf("axis %d of %v: %w", i, in[0], err)
		}
	}
	return One(in[0].DType, dims)
}

// EmbedDiagonal makes square matrices of zeros with the last axis as the elements (i, i + Offset).
type EmbedDiagonal struct{ Offset int }

func (EmbedDiagonal) Name() string { return "embed_diagonal" }

func (EmbedDiagonal) ItemRank() int { return 2 }

func (op EmbedDiagonal) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := CheckAxesOfOne(in, 0); err != nil {
		return nil, err
	}
	last := in[0].Rank() - 1
	side, ok := shape.Add(in[0].Dims[last], shape.Abs(op.Offset))
	if !ok || side < 0 {
		return nil, fmt.Errorf("%v at offset %d: %w", in[0], op.Offset, shape.ErrOverflow)
	}
	return One(in[0].DType, append(slices.Clone(in[0].Dims[:last]), side, side))
}

// Triangle zeroes the elements of the last two axes above the diagonal (i, i + Offset), or below it if Upper.
type Triangle struct {
	Upper  bool
	Offset int
}

func (Triangle) Name() string { return "triangle" }

func (Triangle) ItemRank() int { return 2 }

func (Triangle) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := CheckAxesOfOne(in, 0, 1); err != nil {
		return nil, err
	}
	return One(in[0].DType, in[0].Dims)
}
