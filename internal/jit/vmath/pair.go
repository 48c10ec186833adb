package vmath

import "github.com/plait-go/plait/internal/jit"

// pair is a number held as the sum of two floats, of which low is far the smaller.
type pair struct{ high, low jit.Vec }

// constantPair takes the two parts of a constant in f64.
func constantPair(like jit.Vec, high, low float64) pair {
	return pair{like.Const(high), like.Const(high - rounded(like, high) + low)}
}

func exactSum(a, b jit.Vec) pair {
	sum := a.Add(b)
	part := sum.Sub(a)
	return pair{sum, a.Sub(sum.Sub(part)).Add(b.Sub(part))}
}

// orderedSum is exactSum for an a that is zero, or whose exponent is no lower than b's.
func orderedSum(a, b jit.Vec) pair {
	sum := a.Add(b)
	return pair{sum, a.Sub(sum).Add(b)}
}

func exactProduct(a, b jit.Vec) pair {
	product := a.Mul(b)
	return pair{product, a.MulAdd(b, product.Neg())}
}

func (p pair) plus(x jit.Vec) pair {
	sum := exactSum(p.high, x)
	return pair{sum.high, sum.low.Add(p.low)}
}

func (p pair) times(q pair) pair {
	product := exactProduct(p.high, q.high)
	return pair{product.high, p.high.MulAdd(q.low, p.low.MulAdd(q.high, product.low))}
}

// over returns p/q, which is only a little further off than a rounding of it.
func (p pair) over(q pair) jit.Vec {
	inverse := q.high.Const(1).Div(q.high)
	first := p.high.Mul(inverse)
	rest := first.NegMulAdd(q.low, first.NegMulAdd(q.high, p.high).Add(p.low))
	return rest.MulAdd(inverse, first)
}

func selectPair(mask jit.Mask, ifTrue, ifFalse pair) pair {
	return pair{mask.Select(ifTrue.high, ifFalse.high), mask.Select(ifTrue.low, ifFalse.low)}
}
