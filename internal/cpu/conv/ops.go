package conv

import (
	"slices"

	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/matmul"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/tensor"
)

// Separable is a depthwise convolution of images with a packed [Linear] before it, after it or both, which only the
// compiler makes. One that is absent has an N of zero. The operands are x and then the others of each part in turn.
type Separable struct {
	Before    matmul.Linear // has no residual
	Depthwise Fused
	After     matmul.Linear
}

func (Separable) Name() string { return "separable_convolution" }

// separableParts splits what follows x among the three parts.
func separableParts[T any](op Separable, operands []T) (before, depthwise, after []T) {
	first := prim.Count(op.Before.N > 0) + op.Before.Operands()
	second := first + 1 + op.Depthwise.Operands()
	return operands[:first], operands[first:second], operands[second:]
}

func (op Separable) Infer(in []tensor.Type) (x []tensor.Type, err error) {
	if err := prim.CheckCount(in, 2+prim.Count(op.Before.N > 0, op.After.N > 0)+op.Before.Operands()+op.Depthwise.Operands()+op.After.Operands()); err != nil {
		return nil, err
	}
	before, depthwise, after := separableParts(op, in[1:])
	x = in[:1:1]
	if len(before) > 0 {
		x, err = op.Before.Infer(append(x, before...))
	}
	if err == nil {
		x, err = op.Depthwise.Infer(append(x, depthwise...))
	}
	if err == nil && len(after) > 0 {
		x, err = op.After.Infer(append(x, after...))
	}
	return x, err
}

// Fused is a [Conv] with an epilogue, in f32 or f64, which only the compiler makes.
// A packed kernel comes from [Pack] of [groups, taps×channels, features].
type Fused struct {
	prim.Conv
	Features int
	Packed   bool
	// With Winograd the kernel comes from [Pack] of [WinogradKernel] instead, and two more operands come last:
	// the plain kernel, and the largest magnitude in it for each channel times [WinogradGain].
	Winograd bool
	matmul.EpilogueSteps
}

// IsNarrow reports whether there are groups with so few features that a vector had better span several.
// Such a kernel is never packed.
func (op Fused) IsNarrow() bool {
	return op.Groups > 1 && op.Features <= machine.FewFeatures*op.Groups && !op.Residual
}

// IsDepthwise reports whether each of several features sees one channel of its own.
func (op Fused) IsDepthwise(channels int) bool {
	return op.IsNarrow() && channels == op.Groups && op.Features == op.Groups
}

func (op Fused) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := op.Check(in[:max(len(in)-2*prim.Count(op.Winograd), 0)]); err != nil {
		return nil, err
	}
	dims, err := prim.Positions(op.Windows, in[0].Dims[1:len(op.Windows)+1])
	if err != nil {
		return nil, err
	}
	return prim.One(in[0].DType, slices.Concat(in[0].Dims[:1], dims, []int{op.Features}))
}

// WinogradGain is more than the three transforms of Winograd's method can enlarge a number by.
const WinogradGain = 1 << 14

// WinogradKernel evaluates an f32 kernel [3, 3, channels, features] at 6×6 points. Only the compiler makes it.
type WinogradKernel struct{}

func (WinogradKernel) Name() string { return "winograd_kernel" }

// MostGrowth is that from 3×3 taps to 6×6 points.
func (WinogradKernel) MostGrowth() int { return 4 }

func (WinogradKernel) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := prim.CheckAxesOfOne(in, 3); err != nil {
		return nil, err
	}
	return prim.One(in[0].DType, slices.Concat([]int{6, 6}, in[0].Dims[2:]))
}

// IsWide reports whether a window of one or two axes has many adjacent taps, and moves one pixel at a time, along the lines.
func (op Fused) IsWide() bool {
	last := len(op.Windows) - 1
	return (last == 0 || (last == 1 && op.Windows[0].Dilation == 1)) &&
		op.Windows[last].Size >= machine.WideWindow && op.Windows[last].Stride == 1 && op.Windows[last].Dilation == 1
}
