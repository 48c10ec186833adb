package vmath

import (
	"math"

	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/tensor"
)

// shortLn2 has few bits, so that its product with an exponent is exact.
const shortLn2 = 0x1.62e4p-1

// expLimit is the magnitude past which eˣ is zero or infinite.
func expLimit(x jit.Vec) float64 { return byType(x, 105.0, 750.0) }

// splitExp returns n and q such that eˣ = 2ⁿ(1 + q).
func splitExp(x jit.Vec) (n, q jit.Vec) {
	n = x.Times(math.Log2E).RoundEven()
	r := n.MulAdd(x.Const(shortLn2-math.Ln2), n.MulAdd(x.Const(-shortLn2), x))
	return n, expTail.at(r).MulAdd(r.Mul(r), r)
}

// splitExpOfPair returns n and p such that eˣ = 2ⁿp.
func splitExpOfPair(x pair) (n jit.Vec, p pair) {
	const ln2 = 0x1.62e42fefa39efp-1
	step := constantPair(x.high, ln2, math.Ln2-ln2)
	n = x.high.Times(math.Log2E).RoundEven()
	r, rest := n.NegMulAdd(step.high, x.high), n.NegMulAdd(step.low, x.low) // the first is exact
	head, tail := orderedSum(r.Const(1), r), expTail.at(r).Mul(r.Mul(r))
	return n, pair{head.high, rest.MulAdd(head.high.Add(tail), head.low).Add(tail)}
}

// Exp returns eˣ.
func Exp(x jit.Vec) jit.Vec {
	n, q := splitExp(clamp(x, expLimit(x)))
	return q.Plus(1).Scale(n)
}

// Expm1 returns eˣ - 1.
func Expm1(x jit.Vec) jit.Vec {
	n, q := splitExp(x.AtLeast(x.Const(-40)).AtMost(x.Const(byType(x, 88.9, 709.9))))
	// Doubling comes last, so that the largest results do not overflow on the way.
	scale := n.Plus(-1).PowerOfTwo()
	half := q.MulAdd(scale, scale.Plus(-0.5))
	return x.Abs().Below(0x1p-54).Select(x, half.Add(half))
}

// exp2NotPositive returns 2ʸ in f32 for y ≤ 0, to about 1e-7, with subnormal results flushed to zero.
func exp2NotPositive(y jit.Vec) jit.Vec {
	ofFraction := func(f jit.Vec) jit.Vec { return exp2Tail.at(f).MulAdd(f, f.Const(1)) }
	if y.Builder().HasScale() {
		return y.NotLess(y.Const(-126)).Keep(ofFraction(y.Fraction()).Scale(y))
	}
	y = y.AtLeast(y.Const(-127))
	return ofFraction(y.Fraction()).Mul(y.Floor().PowerOfTwo())
}

// ExpNotPositive returns eˣ for x ≤ 0, as softmax needs it: in f32 its error is about 1e-7 of 1, not of the result, and
// subnormal results are zero.
func ExpNotPositive(x jit.Vec) jit.Vec {
	if x.DType() == tensor.F32 {
		return exp2NotPositive(x.Times(math.Log2E))
	}
	return Exp(x)
}

// Logistic returns 1/(1 + e⁻ˣ). It only raises e to powers up to zero, so it neither overflows nor loses small results.
func Logistic(x jit.Vec) jit.Vec { return logisticFrom(x, Exp(negativeAbs(x))) }

func logisticFrom(x, e jit.Vec) jit.Vec { return x.Below(0).Select(e, x.Const(1)).Div(e.Plus(1)) }

// Tanh is t/(t + 2) with t = e²ˣ - 1, which loses nothing near zero.
func Tanh(x jit.Vec) jit.Vec {
	a := x.Abs().AtMost(x.Const(20))
	n, q := splitExp(a.Add(a))
	scale := n.PowerOfTwo()
	t := q.MulAdd(scale, scale.Plus(-1))
	return t.Div(t.Plus(2)).TimesSignOf(x)
}

// halfExp returns eᵃ/2, without overflowing before its result does.
func halfExp(a jit.Vec) jit.Vec {
	n, q := splitExp(a.AtMost(a.Const(expLimit(a))))
	return q.Plus(1).Scale(n.Plus(-1))
}

// Sinh returns the hyperbolic sine.
func Sinh(x jit.Vec) jit.Vec {
	a := x.Abs()
	h, square := halfExp(a), a.Mul(a)
	return a.Below(1).Select(sinhTail.at(square).MulAdd(square.Mul(a), a), h.Sub(a.Const(0.25).Div(h))).TimesSignOf(x)
}

// Cosh returns the hyperbolic cosine.
func Cosh(x jit.Vec) jit.Vec {
	h := halfExp(x.Abs())
	return h.Add(x.Const(0.25).Div(h))
}
