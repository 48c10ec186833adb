package prim

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/tensor"
)

// View is an op that only shows its operand's elements in another arrangement, and so need move no data.
type View interface {
	// Strides returns the result's strides and its offset from the operand, in elements, if there are any.
	Strides(operand tensor.Layout) (strides []int, offset int, ok bool)
}

// Transpose makes axis i of the result of axis Perm[i] of the operand.
type Transpose struct{ Perm []int }

func (Transpose) Name() string { return "transpose" }

func (op Transpose) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := CheckCount(in, 1); err != nil {
		return nil, err
	}
	if err := shape.CheckPermutation(in[0].Rank(), op.Perm); err != nil {
		return nil, fmt.Errorf("%v: %w", in[0], err)
	}
	return One(in[0].DType, shape.Pick(in[0].Dims, op.Perm))
}

func (op Transpose) Strides(x tensor.Layout) ([]int, int, bool) {
	return shape.Pick(x.Strides, op.Perm), 0, true
}

// Reshape keeps the row-major order of the elements under other dims.
type Reshape struct{ Dims []int }

func (Reshape) Name() string { return "reshape" }

func (op Reshape) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := cmp.Or(CheckCount(in, 1), shape.Check(op.Dims, 1)); err != nil {
		return nil, err
	}
	if shape.Count(op.Dims) != in[0].Len() {
		return nil, fmt.Errorf("dims %s do not hold the elements of %v", shape.Format(op.Dims), in[0])
	}
	return One(in[0].DType, op.Dims)
}

func (op Reshape) Strides(x tensor.Layout) ([]int, int, bool) {
	strides, ok := shape.ReshapeStrides(x.Dims, x.Strides, op.Dims)
	return strides, 0, ok
}

// Broadcast makes axis Axes[i] of the result of axis i of the operand, and repeats elements along the rest.
type Broadcast struct{ Dims, Axes []int }

func (Broadcast) Name() string { return "broadcast_in_dim" }

func (op Broadcast) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := CheckCount(in, 1); err != nil {
		return nil, err
	}
	if err := cmp.Or(checkPerAxis(in[0], op.Axes), shape.CheckAxes(len(op.Dims), op.Axes)); err != nil {
		return nil, err
	}
	for i, axis := range op.Axes {
		if d := in[0].Dims[i]; d != 1 && d != op.Dims[axis] {
			return nil, fmt.Errorf("%v does not broadcast to %s", in[0], shape.Format(op.Dims))
		}
	}
	return One(in[0].DType, op.Dims)
}

func (op Broadcast) Strides(x tensor.Layout) ([]int, int, bool) {
	strides := make([]int, len(op.Dims))
	for i, axis := range op.Axes {
		if x.Dims[i] != 1 {
			strides[axis] = x.Strides[i]
		}
	}
	return strides, 0, true
}

// Slice takes every Step-th index from Start up to Limit along each axis.
type Slice struct{ Start, Limit, Step []int }

func (Slice) Name() string { return "slice" }

func (op Slice) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := CheckCount(in, 1); err != nil {
		return nil, err
	}
	if err := checkPerAxis(in[0], op.Start, op.Limit, op.Step); err != nil {
		return nil, err
	}
	dims := make([]int, in[0].Rank())
	for i, d := range in[0].Dims {
		start, limit, step := op.Start[i], op.Limit[i], op.Step[i]
		if start < 0 || start > limit || limit > d || step < 1 {
			return nil, fmt.Errorf("%d:%d:%d does not fit axis %d of %v", start, limit, step, i, in[0])
		}
		dims[i] = shape.CeilDiv(limit-start, step)
	}
	return One(in[0].DType, dims)
}

func (op Slice) Strides(x tensor.Layout) ([]int, int, bool) {
	strides, offset := slices.Clone(x.Strides), 0
	for i, stride := range x.Strides {
		offset += op.Start[i] * stride
		// A step past the end is never taken, and its stride could overflow.
		if op.Step[i] < x.Dims[i] {
			strides[i] *= op.Step[i]
		}
	}
	return strides, offset, true
}

// Reverse flips axes.
type Reverse struct{ Axes []int }

func (Reverse) Name() string { return "reverse" }

func (op Reverse) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := CheckAxesOfOne(in, op.Axes...); err != nil {
		return nil, err
	}
	return One(in[0].DType, in[0].Dims)
}

func (op Reverse) Strides(x tensor.Layout) ([]int, int, bool) {
	strides, offset := slices.Clone(x.Strides), 0
	for _, axis := range op.Axes {
		offset += (x.Dims[axis] - 1) * strides[axis]
		strides[axis] = -strides[axis]
	}
	return strides, offset, true
}

// CheckAxesOfOne checks that there is one operand, and that it has the axes.
func CheckAxesOfOne(in []tensor.Type, axes ...int) error {
	if err := CheckCount(in, 1); err != nil {
		return err
	}
	return checkAxes(in[0], axes)
}

func checkAxes(t tensor.Type, lists ...[]int) error {
	if err := shape.CheckAxes(t.Rank(), lists...); err != nil {
		return fmt.Errorf("%v: %w", t, err)
	}
	return nil
}

// Diagonal takes the elements (i, i + Offset) of the last two axes, which become one.
type Diagonal struct{ Offset int }

func (Diagonal) Name() string { return "diagonal" }

func (Diagonal) ItemRank() int { return 1 }

// Start returns the row and the column of the diagonal's first element.
func (op Diagonal) Start() (row, column int) {
	return max(-max(op.Offset, -math.MaxInt), 0), max(op.Offset, 0)
}

func (op Diagonal) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := CheckAxesOfOne(in, 0, 1); err != nil {
		return nil, err
	}
	dims, rows := in[0].Dims, in[0].Rank()-2
	row, column := op.Start()
	return One(in[0].DType, append(slices.Clone(dims[:rows]), max(min(dims[rows]-row, dims[rows+1]-column), 0)))
}

func (op Diagonal) Strides(x tensor.Layout) ([]int, int, bool) {
	rows := x.Rank() - 2
	row, column := op.Start()
	return append(slices.Clone(x.Strides[:rows]), x.Strides[rows]+x.Strides[rows+1]), row*x.Strides[rows] + column*x.Strides[rows+1], true
}
