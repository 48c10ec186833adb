package vmath

import (
	"math"

	"github.com/plait-go/plait/internal/jit"
)

// Sin returns the sine.
func Sin(x jit.Vec) jit.Vec { return x.Is(0).Select(x, sine(x, 0)) }

// Cos returns the cosine.
func Cos(x jit.Vec) jit.Vec { return sine(x, 1) }

// quadrant returns integers whose lowest bits are those of the whole number k + more.
func quadrant(k jit.Vec, more float64) jit.Vec {
	return k.Plus(math.Ldexp(1.5, jit.MantissaBits(k.DType())) + more).Unsigned()
}

func isOdd(n jit.Vec) jit.Mask { return n.And(n.Const(1)).Is(1) }

// sine returns sin(x + quarters × π/2).
func sine(x jit.Vec, quarters float64) jit.Vec {
	k, angle := reduceAngle(x, false)
	n, r := quadrant(k, quarters), angle.high
	square := r.Mul(r)
	sin := sinTail.at(square).MulAdd(r.Mul(square), r)
	cos := cosTail.at(square).MulAdd(square, x.Const(1))
	return isOdd(n).Select(cos, sin).TimesSignOf(n.ShiftLeft(8*x.DType().Size() - 2).Bitcast(x.DType()))
}

// Tan returns the tangent. The errors of a plain sine and cosine would add up to too much, so they are pairs.
func Tan(x jit.Vec) jit.Vec {
	k, angle := reduceAngle(x, true)
	r, square := angle.high, angle.high.Mul(angle.high)
	cos := orderedSum(x.Const(1), cosTail.at(square).MulAdd(square, r.Mul(angle.low).Neg()))
	sin := orderedSum(r, sinTail.at(square).MulAdd(r.Mul(square), angle.low.Mul(cos.high)))
	odd := isOdd(quadrant(k, 0))
	y := selectPair(odd, cos, sin).over(selectPair(odd, sin, cos))
	return x.Is(0).Select(x, odd.Select(y.Neg(), y))
}

// Atan2 returns the angle of the point (x, y).
func Atan2(y, x jit.Vec) jit.Vec {
	const eighthTurn = 0x1.921fb54442d18p-1
	steep := y.Abs().Greater(x.Abs())
	small, large := steep.Select(x.Abs(), y.Abs()), steep.Select(y.Abs(), x.Abs())
	// Past half, the angle is measured from the diagonal. The difference is then exact, and scaling keeps the sum finite.
	unequal := small.Less(large)
	diagonal := small.Greater(large.Sub(small)).Or(small.Is(math.Inf(1)))
	scale := large.Above(1).Select(x.Const(0.5), x.Const(1))
	t := diagonal.Select(small.Sub(large).Mul(scale), small).Div(diagonal.Select(small.MulAdd(scale, large.Mul(scale)), large))
	t = unequal.Keep(t) // and not 0/0 or ∞/∞
	square := t.Mul(t)
	rest := atanTail.at(square).MulAdd(t.Mul(square), t)

	// The angle is so many eighths of a turn, and the rest.
	eighths, behind := diagonal.Keep(x.Const(1)), hasSignBit(x)
	eighths = steep.Select(x.Const(2).Sub(eighths), eighths)
	eighths = behind.Select(x.Const(4).Sub(eighths), eighths)
	rest = steep.Xor(behind).Select(rest.Neg(), rest)
	unit := constantPair(x, eighthTurn, math.Pi/4-eighthTurn)
	angle := eighths.MulAdd(unit.high, eighths.MulAdd(unit.low, rest))
	return small.LessEqual(large).Select(angle.TimesSignOf(y), x.Const(math.NaN()))
}

// Atan returns the inverse tangent.
func Atan(x jit.Vec) jit.Vec { return Atan2(x, x.Const(1)) }

// otherSide returns √(1 - x²).
func otherSide(x jit.Vec) jit.Vec { return x.NegMulAdd(x, x.Const(1)).Sqrt() }

// Asin returns the inverse sine.
func Asin(x jit.Vec) jit.Vec { return Atan2(x, otherSide(x)) }

// Acos returns the inverse cosine.
func Acos(x jit.Vec) jit.Vec { return Atan2(otherSide(x), x) }
