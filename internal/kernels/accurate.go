package kernels

import (
	"math"
	"math/big"
	"sync"
)

// The functions here replace those of package math that are not within 3 ULP over all of f64.

// exp mends the top of math.Exp's range: on amd64 it overflows early.
func exp(a float64) float64 {
	if a > 709 {
		return math.Exp(a-1) * math.E
	}
	return math.Exp(a)
}

// log mends math.Log on subnormals, which on amd64 it takes for normal numbers.
func log(a float64) float64 {
	if a > 0 && a < 0x1p-1022 {
		return math.Log(a*0x1p54) - 54*math.Ln2
	}
	return math.Log(a)
}

// halfExp returns eᵃ/2 without overflowing before its result does.
func halfExp(a float64) float64 {
	if a > 709 {
		return exp(a-1) * (math.E / 2)
	}
	return math.Exp(a) / 2
}

func sinh(a float64) float64 {
	if math.Abs(a) > 21 {
		return math.Copysign(halfExp(math.Abs(a)), a)
	}
	return math.Sinh(a)
}

func cosh(a float64) float64 {
	if math.Abs(a) > 21 {
		return halfExp(math.Abs(a))
	}
	return math.Cosh(a)
}

// atan2 keeps the sign of ±π, which package math loses where y/x underflows.
func atan2(y, x float64) float64 { return math.Copysign(math.Atan2(y, x), y) }

// asin and acos avoid the cancellation that those of package math suffer near ±1.
func asin(a float64) float64 { return math.Atan2(a, math.Sqrt(math.FMA(-a, a, 1))) }
func acos(a float64) float64 { return math.Atan2(math.Sqrt(math.FMA(-a, a, 1)), a) }

// wide is a number held as the sum of two floats.
type wide struct{ high, low float64 }

func exactSum(a, b float64) wide {
	sum := a + b
	part := sum - a
	return wide{sum, (a - (sum - part)) + (b - part)}
}

func exactProduct(a, b float64) wide {
	product := float64(a * b) // the conversion keeps it from being fused into a later sum
	return wide{product, math.FMA(a, b, -product)}
}

func (a wide) plus(b wide) wide {
	sum := exactSum(a.high, b.high)
	return exactSum(sum.high, sum.low+a.low+b.low)
}

func (a wide) times(b wide) wide {
	product := exactProduct(a.high, b.high)
	return wide{product.high, product.low + a.high*b.low + a.low*b.high}
}

// wideLog returns the logarithm of a positive, finite number to some 70 bits, as 2 atanh((m - 1)/(m + 1)).
func wideLog(a float64) wide {
	const ln2High, third, fifth = 0x1.62e42fefa39efp-1, 0x1.5555555555555p-2, 0x1.999999999999ap-3
	m, exponent := math.Frexp(a)
	if m < math.Sqrt2/2 {
		m, exponent = 2*m, exponent-1
	}
	below := exactSum(m, 1)
	s := wide{high: (m - 1) / below.high}
	s.low = (math.FMA(-s.high, below.high, m-1) - s.high*below.low) / below.high
	square, tail := s.times(s), 0.0
	for k := 29.0; k >= 7; k -= 2 {
		tail = (tail + 1/k) * square.high
	}
	series := wide{fifth, 1.0/5 - fifth}.plus(wide{high: tail}).times(square).plus(wide{third, 1.0/3 - third}).times(square)
	half := s.plus(s.times(series))
	return wide{ln2High, math.Ln2 - ln2High}.times(wide{high: float64(exponent)}).plus(wide{2 * half.high, 2 * half.low})
}

// pow takes the special cases from math.Pow, whose error otherwise grows with the exponent.
func pow(a, b float64) float64 {
	rough := math.Pow(a, b)
	size := math.Abs(rough)
	if size == 0 || !(size <= math.MaxFloat64) || a == 0 || math.Abs(a) == 1 || b == 0 || b == 0.5 || b == -1 || b == 1 || b == 2 {
		return rough
	}
	y := wideLog(math.Abs(a)).times(wide{high: b})
	e := exp(y.high)
	if math.IsInf(e, 0) {
		return rough
	}
	// Where both agree to rounding, math.Pow is preferred, since it is exact on powers that are.
	if precise := math.FMA(e, y.low, e); math.Abs(precise-size) > 0x1p-52*size {
		return math.Copysign(precise, rough)
	}
	return rough
}

// quadrant returns r and n such that a = r + nπ/2. Package math reduces small arguments with too few digits of π to be
// accurate near the zeros of the functions, and large ones likewise.
func quadrant(a float64) (r float64, n int) {
	if math.Abs(a) <= math.Pi/4 {
		return a, 0
	}
	if math.Abs(a) >= 0x1p45 {
		return farQuadrant(a)
	}
	const first, second = 0x1.921fb54442d18p0, 0x1.1a62633145c07p-54
	k := math.Round(a * (2 / math.Pi))
	rest := wide{high: math.FMA(-k, first, a)}.plus(exactProduct(-k, second)).plus(wide{high: -k * (math.Pi/2 - first - second)})
	return rest.high, int(int64(k) & 3)
}

// halfPi has enough digits to reduce any float, and comes from Machin's formula.
var halfPi = sync.OnceValue(func() *big.Float {
	const digits = 1280
	one := new(big.Int).Lsh(big.NewInt(1), digits)
	arccot := func(x, factor int64) *big.Int {
		sum, power := new(big.Int), new(big.Int).Quo(new(big.Int).Mul(one, big.NewInt(factor)), big.NewInt(x))
		for k := int64(1); power.Sign() != 0; k += 2 {
			sum.Add(sum, new(big.Int).Quo(power, big.NewInt(k)))
			power.Quo(power, big.NewInt(-x*x))
		}
		return sum
	}
	f := new(big.Float).SetInt(new(big.Int).Sub(arccot(5, 8), arccot(239, 2)))
	return f.SetMantExp(f, -digits)
})

func farQuadrant(a float64) (r float64, n int) {
	if math.IsInf(a, 0) {
		return math.NaN(), 0
	}
	turns := new(big.Float).Quo(big.NewFloat(a), halfPi())
	k, _ := new(big.Float).Add(turns, big.NewFloat(math.Copysign(0.5, a))).Int(nil)
	r, _ = turns.Mul(turns.Sub(turns, new(big.Float).SetInt(k)), halfPi()).Float64()
	return r, int(k.And(k, big.NewInt(3)).Int64())
}

func sineAt(r float64, n int) float64 {
	value := math.Sin(r)
	if n&1 == 1 {
		value = math.Cos(r)
	}
	return either(n&2 == 0, value, -value)
}

func sin(a float64) float64 { return sineAt(quadrant(a)) }

func cos(a float64) float64 {
	r, n := quadrant(a)
	return sineAt(r, n+1)
}

func tan(a float64) float64 {
	r, n := quadrant(a)
	value := math.Tan(r)
	if math.Abs(r) < 1e-6 && r != 0 {
		value = r + r*r*r/3 // math.Tan drops this term too early
	}
	return either(n&1 == 0, value, -1/value)
}
