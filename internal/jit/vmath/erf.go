package vmath

import (
	"math"

	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/tensor"
)

// erfNearZero returns erf x for |x| ≤ 1.
func erfNearZero(x jit.Vec) jit.Vec { return erfNear.at(x.Mul(x)).MulAdd(x, x) }

// Erf returns the error function.
func Erf(x jit.Vec) jit.Vec {
	a := x.Abs().AtMost(x.Const(byType(x, 4.0, 6.0))) // where it has rounded to 1
	var tail jit.Vec
	if x.DType() == tensor.F32 {
		tail = exp2NotPositive(erfFar.at(a.Plus(-1)))
	} else {
		tail = Exp(a.Mul(a).Neg()).Mul(erfWideFar.at(a.Plus(-3).Div(a.Plus(3))))
	}
	return a.Below(1).Select(erfNearZero(a), x.Const(1).Sub(tail)).TimesSignOf(x)
}

// Erfc returns 1 - erf x, accurately however small that is.
func Erfc(x jit.Vec) jit.Vec {
	a := x.Abs().AtMost(x.Const(byType(x, 10.25, 27.4))) // where it has rounded to 0
	n, e := splitExpOfPair(exactProduct(a, a.Neg()))
	excess := erfcScaled.at(a.Plus(-4).Div(a.Plus(4)))
	scaled := orderedSum(e.high, e.high.Add(e.low).MulAdd(excess, e.low))
	tail := scaled.over(orderedSum(a.Add(a), x.Const(1))).Scale(n)
	return a.Below(0.5).Select(x.Const(1).Sub(erfNearZero(x)), x.Below(0).Select(x.Const(2).Sub(tail), tail))
}

// ErfInv returns the inverse of the error function, as x times a polynomial in w = -log(1 - x²), or in its root.
func ErfInv(x jit.Vec) jit.Vec {
	if x.DType() == tensor.F32 { // the function magnifies the roundings of w to several ULP
		return ErfInv(x.Convert(tensor.F64)).Convert(tensor.F32)
	}
	e, f, small := logParts(x.NegMulAdd(x, x.Const(1)))
	// The series is in w - 2, which is better rounded than w.
	shifted := e.MulAdd(x.Const(-shortLn2), x.Const(-2)).Sub(small.Add(f))
	ratio := rarely(shifted.Above(4.25), erfInvNear.at(shifted), func() jit.Vec {
		root := shifted.Plus(2).Sqrt()
		far := erfInvFar.at(root.Plus(-3))
		return root.Above(4).Select(erfInvFarthest.at(root.Plus(-5)), far)
	})
	outside := x.Abs().Is(1).Select(x.Const(math.Inf(1)), x.Const(math.NaN()))
	return x.Mul(x.Abs().Below(1).Select(ratio, outside))
}

// GELU returns xΦ(x). In f32 its error is that of the decomposition through 1 + erf: small beside x, not beside the result.
func GELU(x jit.Vec) jit.Vec {
	if x.DType() == tensor.F64 {
		return x.Mul(Erfc(x.Times(-1 / math.Sqrt2)).Times(0.5))
	}
	const reach = 6 // past it Φ rounds to 0 or 1
	tail := exp2NotPositive(normalTail.at(x.Abs().AtMost(x.Const(reach))))
	return x.Mul(x.Below(0).Select(x.GreaterEqual(x.Const(-reach)).Keep(tail), x.Const(1).Sub(tail)))
}

// TanhGELU is x(1 + tanh u)/2 with u = √(2/π)(x + 0.044715x³), which is x times the logistic function of 2u.
func TanhGELU(x jit.Vec) jit.Vec {
	const slope, cubic = 2 * math.Sqrt2 / math.SqrtPi, 0.044715
	exponent := func(unit float64) jit.Vec {
		return negativeAbs(x).Mul(x.Mul(x).Polynomial(unit*slope, unit*slope*cubic))
	}
	if x.DType() == tensor.F32 {
		return x.Mul(logisticFrom(x, exp2NotPositive(exponent(math.Log2E))))
	}
	return x.Mul(logisticFrom(x, Exp(exponent(1))))
}
