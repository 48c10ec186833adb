package vmath

import (
	"math"

	"github.com/plait-go/plait/internal/jit"
)

// logAsPair returns the logarithm of a positive, finite x, with some ten bits more than its dtype.
func logAsPair(x jit.Vec) pair {
	const twoThirds, ln2 = 0x1.5555555555555p-1, 0x1.62e42fefa39efp-1
	e, m := decompose(x, math.Sqrt2/2)
	// As in logParts, but s = f/(2 + f) is a pair. f - 2s is exact, so the remainder of the division nearly is.
	f := m.Plus(-1)
	inverse := x.Const(1).Div(f.Plus(2))
	high := f.Mul(inverse)
	twice := high.Add(high)
	s := pair{high, high.NegMulAdd(f, f.Sub(twice)).Mul(inverse)}

	square := exactProduct(s.high, s.high)
	square.low = twice.MulAdd(s.low, square.low)
	lead := constantPair(x, twoThirds, 2.0/3-twoThirds)
	factor := orderedSum(lead.high, logFarTail.at(square.high).MulAdd(square.high, lead.low))
	tail := square.times(s).times(factor)

	// The high part of ln 2 leaves room for the bits of e.
	step := byType(x, shortLn2, 0x1.62e42fefa38p-1)
	head := orderedSum(e.Times(step), twice)
	sum := orderedSum(head.high, tail.high)
	low := e.MulAdd(x.Const(ln2-step+(math.Ln2-ln2)), s.low.MulAdd(x.Const(2), tail.low))
	return orderedSum(sum.high, head.low.Add(sum.low).Add(low))
}

// Pow returns xʸ, with the special cases of C and Go. A power that its dtype can hold is exact.
func Pow(x, y jit.Vec) jit.Vec {
	a, limit := x.Abs(), expLimit(x)
	logarithm := logAsPair(a)
	logarithm.high = a.Is(0).Select(x.Const(math.Inf(-1)), a.Below(math.Inf(1)).Select(logarithm.high, a))
	// An infinite y becomes a huge even number, which has the same powers, and gives 1 for -1.
	y = clamp(y, largest(y))
	exponent := exactProduct(logarithm.high, y)
	exponent.low = exponent.high.Abs().Below(limit).Keep(logarithm.low.MulAdd(y, exponent.low))
	exponent.high = clamp(exponent.high, limit)
	n, p := splitExpOfPair(exponent)
	size := p.high.Add(p.low).Scale(n)

	half := y.Times(0.5)
	whole := y.Trunc().Equal(y)
	signed := size.TimesSignOf(whole.And(half.Trunc().NotEqual(half)).Keep(x))
	undefined := x.Below(0).And(x.Above(math.Inf(-1))).AndNot(whole)
	return x.Is(1).Or(y.Is(0)).Select(x.Const(1), undefined.Select(x.Const(math.NaN()), signed))
}

// Cbrt returns the cube root: a first one by way of the logarithm, and then a step of Newton's.
func Cbrt(x jit.Vec) jit.Vec {
	// Scaling keeps the residual from underflowing, and the cube from overflowing.
	shift := byType(x, 0x1p16, 0x1p36)
	small := x.Abs().Below(1)
	a := x.Abs().Mul(small.Select(x.Const(shift*shift*shift), x.Const(0.125)))
	e, f, rest := logParts(a)
	n, q := splitExp(e.MulAdd(x.Const(shortLn2), rest.Add(f)).Times(1.0 / 3))
	root := q.Plus(1).Mul(n.PowerOfTwo())
	square := exactProduct(root, root)
	residual := root.NegMulAdd(square.low, root.NegMulAdd(square.high, a))
	root = root.Add(residual.Div(square.high.Times(3))).Mul(small.Select(x.Const(1/shift), x.Const(2)))
	return IsFinite(x).AndNot(x.Is(0)).Select(root.TimesSignOf(x), x)
}

// Rsqrt returns 1/√x.
func Rsqrt(x jit.Vec) jit.Vec { return x.Const(1).Div(x.Sqrt()) }
