package ops

import (
	"fmt"
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/tensor"
)

// elementwise broadcasts the operands to the same dims and applies f.
func elementwise(f elem.Func, operands ...graph.Value) graph.Value {
	if !slices.ContainsFunc(operands, func(v graph.Value) bool { return !v.SameDims(operands[0]) }) {
		return apply(prim.Elementwise{Func: f}, operands...)
	}
	dims := operands[0].Dims()
	for _, v := range operands[1:] {
		if v.Rank() == 0 || v.HasDims(dims...) {
			continue
		}
		var ok bool
		dims, ok = shape.Broadcast(dims, v.Dims())
		if !ok {
			return fail(f.String(), fmt.Errorf("the operands %v do not broadcast together", operands), operands...)
		}
	}
	for i, v := range operands {
		operands[i] = BroadcastTo(v, dims...)
	}
	return apply(prim.Elementwise{Func: f}, operands...)
}

func binary[A, B Operand](f elem.Func, a A, b B) graph.Value {
	x, y := valuesOf(a, b)
	return elementwise(f, x, y)
}

// Convert changes the dtype. Integers wrap. Floats become integers by rounding towards zero and saturating, with NaN
// as 0. Complex numbers lose their imaginary part. Anything but zero is true.
func Convert(x graph.Value, to tensor.DType) graph.Value {
	if x.DType() == to {
		return x
	}
	return apply(prim.Elementwise{Func: elem.Convert, To: to}, x)
}

// Bitcast reads the bits of x as another dtype. A narrower one adds a last axis, and a wider one takes it away.
func Bitcast(x graph.Value, to tensor.DType) graph.Value {
	switch {
	case x.DType() == to:
		return x
	case x.DType().Size() == to.Size():
		return apply(prim.Elementwise{Func: elem.Bitcast, To: to}, x)
	default:
		return apply(prim.Rechunk{To: to}, x)
	}
}

// Select takes a where the condition holds, and b elsewhere. At least one of the two must be a value.
func Select[A, B Operand](condition graph.Value, a A, b B) graph.Value {
	x, y := valuesOf(a, b)
	return elementwise(elem.Select, condition, x, y)
}

// Clamp limits x to the range from low to high.
func Clamp[L, H Operand](x graph.Value, low L, high H) graph.Value { return Min(Max(x, low), high) }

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

// Add returns a + b.
func Add[A, B Operand](a A, b B) graph.Value { return binary(elem.Add, a, b) }

// Sub returns a - b.
func Sub[A, B Operand](a A, b B) graph.Value { return binary(elem.Sub, a, b) }

// Mul returns a × b, element by element.
func Mul[A, B Operand](a A, b B) graph.Value { return binary(elem.Mul, a, b) }

// Div returns a / b. Integers round towards zero, and an integer over zero is -1.
func Div[A, B Operand](a A, b B) graph.Value { return binary(elem.Div, a, b) }

// Rem returns the remainder of a / b, with the sign of a. That of an integer over zero is a.
func Rem[A, B Operand](a A, b B) graph.Value { return binary(elem.Rem, a, b) }

// Pow returns a raised to b.
func Pow[A, B Operand](a A, b B) graph.Value { return binary(elem.Pow, a, b) }

// Atan2 returns the angle of the point whose y is a and whose x is b.
func Atan2[A, B Operand](a A, b B) graph.Value { return binary(elem.Atan2, a, b) }

// Polygamma returns derivative number n of [Digamma].
func Polygamma[N, X Operand](n N, x X) graph.Value { return binary(elem.Polygamma, n, x) }

// Zeta returns the Hurwitz zeta function: the sum of (q + k)⁻ˢ over k = 0, 1, ….
func Zeta[S, Q Operand](s S, q Q) graph.Value { return binary(elem.Zeta, s, q) }

// Min returns the smaller of a and b, or NaN if either is NaN.
func Min[A, B Operand](a A, b B) graph.Value { return binary(elem.Min, a, b) }

// Max returns the larger of a and b, or NaN if either is NaN.
func Max[A, B Operand](a A, b B) graph.Value { return binary(elem.Max, a, b) }

// And is logical on bools and bitwise on integers.
func And[A, B Operand](a A, b B) graph.Value { return binary(elem.And, a, b) }

// Or is logical on bools and bitwise on integers.
func Or[A, B Operand](a A, b B) graph.Value { return binary(elem.Or, a, b) }

// Xor is logical on bools and bitwise on integers.
func Xor[A, B Operand](a A, b B) graph.Value { return binary(elem.Xor, a, b) }

// ShiftLeft shifts the bits of a left by b.
func ShiftLeft[A, B Operand](a A, b B) graph.Value { return binary(elem.ShiftLeft, a, b) }

// ShiftRightArithmetic shifts the bits of a right by b, repeating the highest.
func ShiftRightArithmetic[A, B Operand](a A, b B) graph.Value {
	return binary(elem.ShiftRightArithmetic, a, b)
}

// ShiftRightLogical shifts the bits of a right by b, bringing in zeros.
func ShiftRightLogical[A, B Operand](a A, b B) graph.Value {
	return binary(elem.ShiftRightLogical, a, b)
}

// Complex returns a + bi.
func Complex[A, B Operand](a A, b B) graph.Value { return binary(elem.Complex, a, b) }

// Equal reports where a == b.
func Equal[A, B Operand](a A, b B) graph.Value { return binary(elem.Equal, a, b) }

// NotEqual reports where a != b.
func NotEqual[A, B Operand](a A, b B) graph.Value { return binary(elem.NotEqual, a, b) }

// Less reports where a < b. Complex numbers are ordered by real part, then imaginary part.
func Less[A, B Operand](a A, b B) graph.Value { return binary(elem.Less, a, b) }

// LessEqual reports where a <= b.
func LessEqual[A, B Operand](a A, b B) graph.Value { return binary(elem.LessEqual, a, b) }

// Greater reports where a > b.
func Greater[A, B Operand](a A, b B) graph.Value { return binary(elem.Greater, a, b) }

// GreaterEqual reports where a >= b.
func GreaterEqual[A, B Operand](a A, b B) graph.Value { return binary(elem.GreaterEqual, a, b) }
