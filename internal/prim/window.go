package prim

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/tensor"
)

// Window says how a window slides along one axis of an operand that has been padded first.
type Window struct {
	Size, Stride int
	Dilation     int // the distance between the window's elements
	Padding
}

// Positions returns the number of places that the window takes along an axis.
func (w Window) Positions(size int) (int, error) {
	if w.Size < 0 || w.Stride < 1 || w.Dilation < 1 {
		return 0, fmt.Errorf("a window of size %d, stride %d and dilation %d is not possible", w.Size, w.Stride, w.Dilation)
	}
	padded, err := w.Padding.Size(size)
	reach, ok := shape.Mul(max(w.Size-1, 0), w.Dilation)
	switch {
	case err != nil:
		return 0, err
	case !ok:
		return 0, shape.ErrOverflow
	case reach >= padded:
		return 0, nil
	default:
		return (padded-reach-min(w.Size, 1))/w.Stride + 1, nil
	}
}

func positions(windows []Window, dims []int) ([]int, error) {
	if len(windows) != len(dims) {
		return nil, fmt.Errorf("the window has %d axes, for dims %s", len(windows), shape.Format(dims))
	}
	counts := make([]int, len(dims))
	for i, w := range windows {
		var err error
		if counts[i], err = w.Positions(dims[i]); err != nil {
			return nil, err
		}
	}
	return counts, nil
}

// ReduceWindow is a [Fold] over each place of a sliding window. The initial values also pad the operands.
type ReduceWindow struct {
	Windows []Window
	Body    Expr
}

func (ReduceWindow) Name() string { return "reduce_window" }

func (op ReduceWindow) Infer(in []tensor.Type) ([]tensor.Type, error) {
	operands, err := checkReducer(in, op.Body)
	if err != nil {
		return nil, err
	}
	dims, err := positions(op.Windows, in[0].Dims)
	return withDims(operands, dims), err
}

// Conv correlates x [batch, spatial..., channels] with a kernel [spatial..., channels/Groups, features], and gives
// [batch, spatial..., features]. Each group of features sees its own group of channels.
type Conv struct {
	Windows []Window // with the kernel's sizes
	Groups  int
}

func (Conv) Name() string { return "convolution" }

func (op Conv) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := cmp.Or(checkCount(in, 2), checkSameDType(in...)); err != nil {
		return nil, err
	}
	x, kernel, spatial := in[0], in[1], len(op.Windows)
	if x.Rank() != spatial+2 || kernel.Rank() != spatial+2 ||
		!slices.EqualFunc(op.Windows, kernel.Dims[:spatial], func(w Window, size int) bool { return w.Size == size }) {
		return nil, fmt.Errorf("%v and the kernel %v do not fit a window of %d axes", x, kernel, spatial)
	}
	channels, perGroup, features := x.Dims[spatial+1], kernel.Dims[spatial], kernel.Dims[spatial+1]
	if op.Groups < 1 || channels%op.Groups != 0 || channels/op.Groups != perGroup || features%op.Groups != 0 {
		return nil, fmt.Errorf("the %d channels of %v, in %d groups, do not fit the kernel %v; channels come last, and a kernel ends in [channels/groups, features]",
			channels, x, op.Groups, kernel)
	}
	dims, err := positions(op.Windows, x.Dims[1:spatial+1])
	if err != nil {
		return nil, err
	}
	return one(x.DType, slices.Concat(x.Dims[:1], dims, []int{features}))
}

// FusedConv is a [Conv] with an epilogue, in f32 or f64, which only the compiler makes.
// A packed kernel comes from [Pack] of [groups, taps×channels, features].
type FusedConv struct {
	Conv
	Features int
	Packed   bool
	// With Winograd the kernel comes from [Pack] of [WinogradKernel] instead, and two more operands come last:
	// the plain kernel, and the largest magnitude in it for each channel times [WinogradGain].
	Winograd bool
	Epilogue
}

// IsNarrow reports whether there are groups with so few features that a vector had better span several.
// Such a kernel is never packed.
func (op FusedConv) IsNarrow() bool {
	const fewFeatures = 4
	return op.Groups > 1 && op.Features <= fewFeatures*op.Groups && !op.Residual
}

// IsDepthwise reports whether each of several features sees one channel of its own.
func (op FusedConv) IsDepthwise(channels int) bool {
	return op.IsNarrow() && channels == op.Groups && op.Features == op.Groups
}

func (op FusedConv) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := op.check(in[:max(len(in)-2*count(op.Winograd), 0)]); err != nil {
		return nil, err
	}
	dims, err := positions(op.Windows, in[0].Dims[1:len(op.Windows)+1])
	if err != nil {
		return nil, err
	}
	return one(in[0].DType, slices.Concat(in[0].Dims[:1], dims, []int{op.Features}))
}

// WinogradGain is more than the three transforms of Winograd's method can enlarge a number by.
const WinogradGain = 1 << 14

// WinogradKernel evaluates an f32 kernel [3, 3, channels, features] at 6×6 points. Only the compiler makes it.
type WinogradKernel struct{}

func (WinogradKernel) Name() string { return "winograd_kernel" }

func (WinogradKernel) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := checkAxesOfOne(in, 3); err != nil {
		return nil, err
	}
	return one(in[0].DType, slices.Concat([]int{6, 6}, in[0].Dims[2:]))
}

// IsWide reports whether a window of one or two axes has many adjacent taps, and moves one pixel at a time, along the lines.
func (op FusedConv) IsWide() bool {
	const manyTaps = 6
	last := len(op.Windows) - 1
	return (last == 0 || (last == 1 && op.Windows[0].Dilation == 1)) &&
		op.Windows[last].Size >= manyTaps && op.Windows[last].Stride == 1 && op.Windows[last].Dilation == 1
}
