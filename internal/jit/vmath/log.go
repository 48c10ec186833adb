package vmath

import (
	"math"

	"github.com/plait-go/plait/internal/jit"
)

// decompose returns e and m such that x = 2ᵉm, with m from lowest up to twice that, for a positive and finite x.
func decompose(x jit.Vec, lowest float64) (e, m jit.Vec) {
	dtype := x.DType()
	bits, bias := jit.MantissaBits(dtype), float64(jit.ExponentBias(dtype))
	unit := math.Ldexp(1, bits)
	bitsOf := func(c float64) uint64 { return byType(x, uint64(math.Float32bits(float32(c))), math.Float64bits(c)) }

	subnormal := x.Below(smallestNormal(x))
	word := subnormal.Select(x.Times(2*unit), x).Unsigned()
	// The exponent's field then steps up where m would reach its bound.
	word = word.Add(word.ConstBits(bitsOf(1) - bitsOf(lowest)))
	m = word.And(word.ConstBits(1<<bits - 1)).Add(word.ConstBits(bitsOf(lowest))).Bitcast(dtype)
	biased := word.ShiftRight(bits).Bitcast(dtype).Or(x.Const(unit))
	return biased.Sub(subnormal.Select(x.Const(unit+bias+float64(bits)+1), x.Const(unit+bias))), m
}

// logParts returns e, f and small such that log x = e × shortLn2 + f + small.
// With x = 2ᵉ(1 + f), it sums the series of 2 atanh(s) in s = f/(2 + f). 2s is f - sf, which leaves the largest term exact.
func logParts(x jit.Vec) (e, f, small jit.Vec) {
	e, m := decompose(x, math.Sqrt2/2)
	f = m.Plus(-1)
	s := f.Div(f.Plus(2))
	square := s.Mul(s)
	return e, f, s.NegMulAdd(logTail.at(square).NegMulAdd(square, f), e.Times(math.Ln2-shortLn2))
}

// withLogLimits returns y, or the logarithm of x where x is not positive and finite.
func withLogLimits(x, y jit.Vec) jit.Vec {
	y = x.Below(math.Inf(1)).Select(y, x)
	return x.Is(0).Select(x.Const(math.Inf(-1)), x.Below(0).Select(x.Const(math.NaN()), y))
}

// Log returns the natural logarithm.
func Log(x jit.Vec) jit.Vec {
	e, f, small := logParts(x)
	return withLogLimits(x, e.MulAdd(x.Const(shortLn2), small.Add(f)))
}

// Log1p takes the logarithm of 1 + x as it is rounded, and adds what the rounding lost.
func Log1p(x jit.Vec) jit.Vec {
	sum := x.Plus(1)
	e, f, small := logParts(sum)
	lost := x.Sub(sum.Plus(-1)).Div(sum)
	return x.Is(0).Select(x, withLogLimits(sum, e.MulAdd(x.Const(shortLn2), small.Add(lost).Add(f))))
}

// beyondSquares is a magnitude beside whose square 1 is nothing.
const beyondSquares = 1 << 28

// Asinh returns the inverse hyperbolic sine.
func Asinh(x jit.Vec) jit.Vec {
	a := x.Abs()
	huge := a.Above(beyondSquares)
	lessOne := a.MulAdd(a.Div(a.MulAdd(a, a.Const(1)).Sqrt().Plus(1)), a)
	return Log1p(huge.Select(a.Plus(-1), lessOne)).Add(huge.Keep(a.Const(math.Ln2))).TimesSignOf(x)
}

// Acosh returns the inverse hyperbolic cosine.
func Acosh(x jit.Vec) jit.Vec {
	huge, t := x.Above(beyondSquares), x.Plus(-1)
	y := Log1p(huge.Select(t, t.Add(t.MulAdd(t, t.Add(t)).Sqrt()))).Add(huge.Keep(x.Const(math.Ln2)))
	return x.Below(1).Select(x.Const(math.NaN()), y)
}

// Atanh returns the inverse hyperbolic tangent.
func Atanh(x jit.Vec) jit.Vec {
	a := x.Abs()
	twice := a.Add(a)
	// This is 2a/(1 - a), with an exact leading term.
	y := Log1p(twice.MulAdd(a.Div(a.Const(1).Sub(a)), twice)).Times(0.5)
	return a.Above(1).Select(x.Const(math.NaN()), y).TimesSignOf(x)
}
