package vmath

import (
	"math"

	"github.com/plait-go/plait/internal/jit"
)

// Round rounds to the nearest whole number, and ties away from zero.
func Round(x jit.Vec) jit.Vec {
	// Half itself would carry the float just below a half up to 1.
	return x.Add(x.Const(0.5 - byType(x, 0x1p-25, 0x1p-54)).TimesSignOf(x)).Trunc()
}

// Sign returns ±1, and keeps zeros and NaN.
func Sign(x jit.Vec) jit.Vec { return x.Abs().Above(0).Select(x.Const(1).TimesSignOf(x), x) }

// Mod returns the exact remainder of x/y, with the sign of x. Each turn of its loop takes off nearly a mantissa of bits.
func Mod(x, y jit.Vec) jit.Vec {
	b := x.Builder()
	defined := IsFinite(x).And(y.Abs().Above(0))
	reduced := defined.And(IsFinite(y))
	divisor := reduced.Select(y.Abs(), x.Const(1))
	_, mantissa := decompose(divisor, 1)
	mantissa = mantissa.Times(math.Ldexp(1, 2-jit.MantissaBits(x.DType())))

	rest := jit.NewVar(reduced.Keep(x.Abs()))
	b.DoWhile(func() jit.Cond {
		r := rest.Get()
		// This is the divisor times a power of two, and goes into r few enough times to be counted exactly.
		step := mantissa.Mul(r.And(r.Const(math.Inf(1)))).AtLeast(divisor)
		r = r.Div(step).Trunc().NegMulAdd(step, r)
		r = r.Add(r.Below(0).Keep(step)) // the quotient may have been rounded up
		rest.Set(r)
		return r.GreaterEqual(divisor).Any()
	})
	return reduced.Select(rest.Get().TimesSignOf(x), defined.Select(x, x.Const(math.NaN())))
}
