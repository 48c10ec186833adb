package jit

import (
	"math"

	"github.com/plait-go/plait/internal/jit/ir"
	"github.com/plait-go/plait/tensor"
)

// Add returns x + y. Integers wrap, here and below.
func (x Vec) Add(y Vec) Vec { return apply(ir.OpAdd, x, y) }

// Sub returns x - y.
func (x Vec) Sub(y Vec) Vec { return apply(ir.OpSub, x, y) }

// Mul returns x × y. It is never fused with a sum.
func (x Vec) Mul(y Vec) Vec {
	if x.has(ir.OpMul) {
		return apply(ir.OpMul, x, y)
	}
	require(x.dtype == y.dtype, "operands differ in their dtypes")
	low := func(a, b Vec) Vec { return each(ir.Vector, ir.Inst{Op: ir.OpMulLow, Type: ir.U64}, a, b) }
	a, b := x.Unsigned(), y.Unsigned()
	return low(a, b).Add(low(a.ShiftRight(32), b).Add(low(a, b.ShiftRight(32))).ShiftLeft(32)).as(x.dtype)
}

// Div returns x / y, of floats.
func (x Vec) Div(y Vec) Vec { return apply(ir.OpDiv, x, y) }

// Plus returns x + c.
func (x Vec) Plus(c float64) Vec { return x.Add(x.Const(c)) }

// Times returns x × c.
func (x Vec) Times(c float64) Vec { return x.Mul(x.Const(c)) }

// MulAdd returns x × y + z. Floats are rounded once.
func (x Vec) MulAdd(y, z Vec) Vec {
	if x.dtype.IsInteger() {
		return z.Add(x.Mul(y))
	}
	return apply(ir.OpMulAdd, z, x, y)
}

// NegMulAdd returns z - x × y, of floats, rounded once.
func (x Vec) NegMulAdd(y, z Vec) Vec { return apply(ir.OpNegMulAdd, z, x, y) }

func (x Vec) signBit() Vec { return x.ConstBits(1 << (x.width() - 1)) }

// Neg returns -x.
func (x Vec) Neg() Vec {
	switch {
	case x.has(ir.OpNeg):
		return apply(ir.OpNeg, x)
	case x.dtype.IsFloat():
		return x.Xor(x.signBit())
	default:
		return x.Const(0).Sub(x)
	}
}

// Abs returns |x|.
func (x Vec) Abs() Vec {
	switch {
	case x.has(ir.OpAbs):
		return apply(ir.OpAbs, x)
	case x.dtype.IsFloat():
		return x.And(x.ConstBits(1<<(x.width()-1) - 1))
	case x.dtype.IsSigned():
		return x.Max(x.Neg())
	default:
		return x
	}
}

// TimesSignOf returns x, negated where the float y has its sign bit.
func (x Vec) TimesSignOf(y Vec) Vec { return x.Xor(y.And(y.signBit())) }

// AtLeast returns x, or bound where that is higher. Unlike Max it is one instruction everywhere.
// A NaN in x stays. One in bound may give either, and so may zeros of both signs.
func (x Vec) AtLeast(bound Vec) Vec { return apply(ir.OpAtLeast, bound, x) }

// AtMost is as [Vec.AtLeast], for a bound above.
func (x Vec) AtMost(bound Vec) Vec { return apply(ir.OpAtMost, bound, x) }

// isPlainBound reports whether x is a constant float that is neither zero nor NaN.
func (x Vec) isPlainBound() bool {
	bits, ok := x.constant()
	return ok && math.Abs(bySize(x.dtype, float64(math.Float32frombits(uint32(bits))), math.Float64frombits(bits))) > 0
}

// Min returns the lower of x and y. A NaN in either stays, and -0 is below 0.
func (x Vec) Min(y Vec) Vec {
	if _, ok := x.constant(); ok {
		x, y = y, x
	}
	switch {
	case x.has(ir.OpMin):
		return apply(ir.OpMin, x, y)
	case x.dtype.IsInteger():
		return x.Greater(y).Select(y, x)
	case y.isPlainBound():
		return x.AtMost(y)
	default:
		return x.AtMost(y).Or(y.AtMost(x)) // one order or the other keeps a NaN, and the sign of a zero
	}
}

// Max returns the higher of x and y, with the rules of [Vec.Min].
func (x Vec) Max(y Vec) Vec {
	if _, ok := x.constant(); ok {
		x, y = y, x
	}
	switch bits, isConstant := y.constant(); {
	case x.has(ir.OpMax):
		return apply(ir.OpMax, x, y)
	case x.dtype.IsInteger():
		return x.Greater(y).Select(x, y)
	case y.isPlainBound():
		return x.AtLeast(y)
	case isConstant && bits == 0:
		return x.AtLeast(y).Add(y) // which turns -0 into 0
	default:
		// The two orders differ only at a NaN, which the or keeps, and at zeros, where the sign must go.
		p, q := x.AtLeast(y), y.AtLeast(x)
		return p.Or(q).TimesSignOf(p.Xor(q))
	}
}

// Sqrt returns √x.
func (x Vec) Sqrt() Vec { return apply(ir.OpSqrt, x) }

// Floor rounds down.
func (x Vec) Floor() Vec { return apply(ir.OpFloor, x) }

// Ceil rounds up.
func (x Vec) Ceil() Vec { return apply(ir.OpCeil, x) }

// Trunc rounds towards zero.
func (x Vec) Trunc() Vec { return apply(ir.OpTrunc, x) }

// RoundEven rounds to the nearest whole number, and ties to an even one.
func (x Vec) RoundEven() Vec { return apply(ir.OpRoundEven, x) }

// Fraction returns x - ⌊x⌋, for a finite x.
func (x Vec) Fraction() Vec {
	if x.has(ir.OpFraction) {
		return apply(ir.OpFraction, x)
	}
	return x.Sub(x.Floor())
}

// MantissaBits returns how many bits of its significand a float dtype of lanes stores.
func MantissaBits(dtype tensor.DType) int { return bySize(dtype, 23, 52) }

// ExponentBias returns that of a float dtype of lanes.
func ExponentBias(dtype tensor.DType) int { return bySize(dtype, 127, 1023) }

// PowerOfTwo returns 2ˣ for a whole x. It is 0 just below the normal range, and infinite just above.
func (x Vec) PowerOfTwo() Vec {
	// Adding 2^MantissaBits leaves the biased exponent in the lowest bits.
	bits := MantissaBits(x.dtype)
	return x.Plus(math.Ldexp(1, bits) + float64(ExponentBias(x.dtype))).Unsigned().ShiftLeft(bits).as(x.dtype)
}

// HasScale reports whether [Vec.Scale] is one instruction. It then takes any n, and rounds it down.
func (b *Builder) HasScale() bool { return b.machine.Has(ir.OpScale, ir.F32) }

// Scale returns x × 2ⁿ for an x near 1 and a whole n of up to twice the normal range, rounded once.
func (x Vec) Scale(n Vec) Vec {
	if x.has(ir.OpScale) {
		return apply(ir.OpScale, x, n)
	}
	half := n.Times(0.5).Floor()
	return x.Mul(half.PowerOfTwo()).Mul(n.Sub(half).PowerOfTwo())
}

// Polynomial evaluates at least two coefficients, lowest degree first, by Horner's rule.
func (x Vec) Polynomial(coefficients ...float64) Vec {
	sum := x.Const(coefficients[len(coefficients)-1])
	for i := len(coefficients) - 2; i >= 0; i-- {
		sum = sum.MulAdd(x, x.Const(coefficients[i]))
	}
	return sum
}
