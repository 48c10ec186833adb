// Package vmath writes Plait's elementwise functions in the IR of package jit.
//
// [Apply] emits any [elem.Func] on a [Value] of any dtype. The functions on a jit.Vec, such as [Exp], serve kernels that
// know their dtype, which is f32 or f64 unless they say otherwise. Elementary functions are within 3 ULP, with right
// infinities, signed zeros, subnormals and NaN, and no lane's result depends on another lane.
//
// fit.py derives the polynomials.
package vmath

import (
	"math"

	"github.com/plait-go/plait/internal/jit"
)

// byType returns one thing for lanes of 32 bits, and another for those of 64.
func byType[T any](x jit.Vec, single, double T) T {
	if x.DType().Size() == 8 {
		return double
	}
	return single
}

// series is a polynomial for each dtype, lowest degree first.
type series struct{ single, double []float64 }

func (s series) at(x jit.Vec) jit.Vec { return x.Polynomial(byType(x, s.single, s.double)...) }

// rounded returns c as x's dtype holds it.
func rounded(x jit.Vec, c float64) float64 { return byType(x, float64(float32(c)), c) }

func largest(x jit.Vec) float64        { return byType(x, math.MaxFloat32, math.MaxFloat64) }
func smallestNormal(x jit.Vec) float64 { return byType(x, 0x1p-126, 0x1p-1022) }
func clamp(x jit.Vec, limit float64) jit.Vec {
	return x.AtLeast(x.Const(-limit)).AtMost(x.Const(limit))
}

// negativeAbs returns -|x|.
func negativeAbs(x jit.Vec) jit.Vec { return x.Or(x.Const(math.Copysign(0, -1))) }

// hasSignBit holds for -0 too.
func hasSignBit(x jit.Vec) jit.Mask { return x.Signed().Below(0) }

// IsFinite returns where x is neither infinite nor NaN.
func IsFinite(x jit.Vec) jit.Mask { return x.Abs().Below(math.Inf(1)) }

// rarely returns usual, but in the lanes of a mask what special gives. That is computed only if there is such a lane.
func rarely(mask jit.Mask, usual jit.Vec, special func() jit.Vec) jit.Vec {
	result := jit.NewVar(usual)
	usual.Builder().If(mask.Any(), func() { result.Set(mask.Select(special(), result.Get())) })
	return result.Get()
}
