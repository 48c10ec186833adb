package ops

import (
	"math"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/derive"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/tensor"
)

// ReLU returns the larger of x and zero. Its derivative at zero is 0, where that of [Max] is a half.
func ReLU(x graph.Value) graph.Value {
	if !x.DType().IsFloat() {
		return Max(x, 0)
	}
	return elementwise(elem.ReLU, x)
}

// Conj returns the complex conjugate, which for real elements is x.
func Conj(x graph.Value) graph.Value {
	if !x.DType().IsComplex() {
		return x
	}
	return elementwise(elem.Conj, x)
}

// Real returns the real part, which for real elements is x.
func Real(x graph.Value) graph.Value {
	if !x.DType().IsComplex() {
		return x
	}
	return elementwise(elem.Real, x)
}

// Imag returns the imaginary part, which for real elements is zero.
func Imag(x graph.Value) graph.Value {
	if !x.DType().IsComplex() {
		return Full(x.Graph(), x.DType(), 0, x.Dims()...)
	}
	return elementwise(elem.Imag, x)
}

// Neg negates each element.
func Neg(x graph.Value) graph.Value { return elementwise(elem.Neg, x) }

// Abs returns the magnitude of each element, which is real for complex ones.
func Abs(x graph.Value) graph.Value { return elementwise(elem.Abs, x) }

// Sign returns -1, 0 or 1 for real elements, and z/|z| for complex ones.
func Sign(x graph.Value) graph.Value { return elementwise(elem.Sign, x) }

// Not inverts bools, and the bits of integers.
func Not(x graph.Value) graph.Value { return elementwise(elem.Not, x) }

// Popcount counts the set bits of each element.
func Popcount(x graph.Value) graph.Value { return elementwise(elem.Popcount, x) }

// LeadingZeros counts the zero bits above the highest set bit of each element.
func LeadingZeros(x graph.Value) graph.Value { return elementwise(elem.LeadingZeros, x) }

// Floor rounds down.
func Floor(x graph.Value) graph.Value { return elementwise(elem.Floor, x) }

// Ceil rounds up.
func Ceil(x graph.Value) graph.Value { return elementwise(elem.Ceil, x) }

// Round rounds to the nearest whole number, ties away from zero.
func Round(x graph.Value) graph.Value { return elementwise(elem.Round, x) }

// RoundEven rounds to the nearest whole number, ties to even.
func RoundEven(x graph.Value) graph.Value { return elementwise(elem.RoundEven, x) }

// Sqrt returns the square root of each element.
func Sqrt(x graph.Value) graph.Value { return elementwise(elem.Sqrt, x) }

// Rsqrt returns one over the square root of each element.
func Rsqrt(x graph.Value) graph.Value { return elementwise(elem.Rsqrt, x) }

// Cbrt returns the cube root of each element.
func Cbrt(x graph.Value) graph.Value { return elementwise(elem.Cbrt, x) }

// Exp returns e raised to each element.
func Exp(x graph.Value) graph.Value { return elementwise(elem.Exp, x) }

// Expm1 returns eˣ - 1, accurately near zero.
func Expm1(x graph.Value) graph.Value { return elementwise(elem.Expm1, x) }

// Log returns the natural logarithm of each element.
func Log(x graph.Value) graph.Value { return elementwise(elem.Log, x) }

// Log1p returns log(1 + x), accurately near zero.
func Log1p(x graph.Value) graph.Value { return elementwise(elem.Log1p, x) }

// Sin returns the sine of each element.
func Sin(x graph.Value) graph.Value { return elementwise(elem.Sin, x) }

// Cos returns the cosine of each element.
func Cos(x graph.Value) graph.Value { return elementwise(elem.Cos, x) }

// Tan returns the tangent of each element.
func Tan(x graph.Value) graph.Value { return elementwise(elem.Tan, x) }

// Tanh returns the hyperbolic tangent of each element.
func Tanh(x graph.Value) graph.Value { return elementwise(elem.Tanh, x) }

// Logistic returns 1/(1 + e⁻ˣ), the sigmoid.
func Logistic(x graph.Value) graph.Value { return elementwise(elem.Logistic, x) }

// Erf returns the error function of each element.
func Erf(x graph.Value) graph.Value { return elementwise(elem.Erf, x) }

// Asin returns the inverse sine of each element.
func Asin(x graph.Value) graph.Value { return elementwise(elem.Asin, x) }

// Acos returns the inverse cosine of each element.
func Acos(x graph.Value) graph.Value { return elementwise(elem.Acos, x) }

// Atan returns the inverse tangent of each element.
func Atan(x graph.Value) graph.Value { return elementwise(elem.Atan, x) }

// Sinh returns the hyperbolic sine of each element.
func Sinh(x graph.Value) graph.Value { return elementwise(elem.Sinh, x) }

// Cosh returns the hyperbolic cosine of each element.
func Cosh(x graph.Value) graph.Value { return elementwise(elem.Cosh, x) }

// Asinh returns the inverse hyperbolic sine of each element.
func Asinh(x graph.Value) graph.Value { return elementwise(elem.Asinh, x) }

// Acosh returns the inverse hyperbolic cosine of each element.
func Acosh(x graph.Value) graph.Value { return elementwise(elem.Acosh, x) }

// Atanh returns the inverse hyperbolic tangent of each element.
func Atanh(x graph.Value) graph.Value { return elementwise(elem.Atanh, x) }

// Erfc returns 1 - erf(x), accurately for large x.
func Erfc(x graph.Value) graph.Value { return elementwise(elem.Erfc, x) }

// ErfInv returns the inverse error function of each element.
func ErfInv(x graph.Value) graph.Value { return elementwise(elem.ErfInv, x) }

// Lgamma returns log |Γ(x)|.
func Lgamma(x graph.Value) graph.Value { return elementwise(elem.Lgamma, x) }

// Digamma returns the derivative of [Lgamma].
func Digamma(x graph.Value) graph.Value { return elementwise(elem.Digamma, x) }

// BesselI1e returns I₁(x) × exp(-|x|), where I₁ is the modified Bessel function of order 1.
func BesselI1e(x graph.Value) graph.Value { return elementwise(elem.BesselI1e, x) }

// IsFinite reports which elements are neither infinite nor NaN.
func IsFinite(x graph.Value) graph.Value { return elementwise(elem.IsFinite, x) }

// unaryJVP returns the tangent of y = f(x). It prefers y to x, which the forward pass then need not store.
func unaryJVP(f elem.Func, x, y, dx graph.Value) graph.Value {
	oneMinusSquare := func(v graph.Value) graph.Value { return Mul(Sub(1, v), Add(v, 1)) }
	switch f {
	case elem.Abs:
		return Real(Mul(dx, Conj(Sign(x))))
	case elem.Sign:
		radial := Convert(Real(Mul(dx, Conj(y))), x.DType())
		return Mul(Sub(dx, Mul(radial, y)), Convert(Div(1, Select(Equal(x, 0), math.Inf(1), Abs(x))), x.DType()))
	case elem.ReLU:
		return Select(Greater(y, 0), dx, 0)
	case elem.GELU:
		density := Mul(Exp(Mul(Mul(x, x), -0.5)), 1/math.Sqrt(2*math.Pi))
		return Mul(dx, Add(Mul(Add(Erf(Mul(x, 1/math.Sqrt2)), 1), 0.5), Mul(x, density)))
	case elem.TanhGELU:
		const cubic = 0.044715
		scaled, square := Mul(x, math.Sqrt(2/math.Pi)), Mul(x, x)
		t := Tanh(Mul(scaled, Add(Mul(square, cubic), 1)))
		bend := Mul(Mul(Sub(1, Mul(t, t)), scaled), Add(Mul(square, 3*cubic), 1))
		return Mul(dx, Mul(Add(Add(t, 1), bend), 0.5))
	case elem.Sqrt:
		return Div(dx, Add(y, y))
	case elem.Rsqrt:
		return Mul(dx, Mul(Div(y, x), -0.5))
	case elem.Cbrt:
		return Div(dx, Mul(Mul(y, y), 3))
	case elem.Exp:
		return Mul(dx, y)
	case elem.Expm1:
		return Mul(dx, Exp(x))
	case elem.Log:
		return Div(dx, x)
	case elem.Log1p:
		return Div(dx, Add(x, 1))
	case elem.Sin:
		return Mul(dx, Cos(x))
	case elem.Cos:
		return Mul(dx, Neg(Sin(x)))
	case elem.Tan:
		return Mul(dx, Add(Mul(y, y), 1))
	case elem.Tanh:
		return Mul(dx, oneMinusSquare(y))
	case elem.Logistic:
		return Mul(dx, Mul(y, Sub(1, y)))
	case elem.Asin:
		return Mul(dx, Rsqrt(oneMinusSquare(x)))
	case elem.Acos:
		return Mul(dx, Neg(Rsqrt(oneMinusSquare(x))))
	case elem.Atan:
		return Div(dx, Add(Mul(x, x), 1))
	case elem.Sinh:
		return Mul(dx, Cosh(x))
	case elem.Cosh:
		return Mul(dx, Sinh(x))
	case elem.Asinh:
		return Div(dx, Cosh(y))
	case elem.Acosh:
		return Div(dx, Sinh(y))
	case elem.Atanh:
		return Div(dx, oneMinusSquare(x))
	case elem.Erf:
		return Mul(dx, Mul(Exp(Neg(Mul(x, x))), 2/math.SqrtPi))
	case elem.Erfc:
		return Mul(dx, Mul(Exp(Neg(Mul(x, x))), -2/math.SqrtPi))
	case elem.ErfInv:
		return Mul(dx, Mul(Exp(Mul(y, y)), math.SqrtPi/2))
	case elem.Lgamma:
		return Mul(dx, Digamma(x))
	case elem.Digamma:
		return Mul(dx, Polygamma(1, x))
	case elem.BesselI1e:
		return Mul(dx, Convert(besselSlope(Abs(Convert(x, tensor.F64))), x.DType()))
	default:
		return graph.Value{}
	}
}

// besselSlope returns the derivative of [BesselI1e] at x ≥ 0. Near zero it differentiates the mean of
// cos t × exp(x(cos t - 1)) over a half turn, by the midpoint rule, and far from it the asymptotic series.
func besselSlope(x graph.Value) graph.Value {
	const border, points, terms = 40, 32, 14
	cos := Cos(Mul(Add(Iota(x.Graph(), tensor.F64, 0, points), 0.5), math.Pi/points))
	near := ReduceMean(Mul(Mul(cos, Sub(cos, 1)), Exp(Mul(ExpandDims(x, -1), Sub(cos, 1)))), -1)

	isNear := Less(x, border)
	large := Select(isNear, border, x)
	far, power, coefficient := graph.Value{}, Rsqrt(Mul(large, 2*math.Pi)), 1.0
	for k := 0.0; k < terms; k++ {
		power = Div(power, large)
		far = derive.Sum(far, Mul(power, -(k+0.5)*coefficient))
		coefficient *= ((2*k+1)*(2*k+1) - 4) / (8 * (k + 1))
	}
	return Select(isNear, near, far)
}
