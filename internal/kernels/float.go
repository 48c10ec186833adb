package kernels

import (
	"math"
	"slices"
	"unsafe"

	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/tensor"
)

func floatEntries[T Float]() []Entry {
	dtype := tensor.DTypeOf[T]()
	maps := map[elem.Func]Map{
		elem.MulAdd:    mulAdd[T],
		elem.Div:       divide[T],
		elem.Rem:       inFloat64Pairs[T](math.Mod),
		elem.Pow:       inFloat64Pairs[T](either(dtype == tensor.F64, pow, math.Pow)),
		elem.Zeta:      inFloat64Pairs[T](zeta),
		elem.Polygamma: inFloat64Pairs[T](polygamma),
		elem.Atan2:     inFloat64Pairs[T](atan2),
		elem.IsFinite:  unary(func(a T) bool { return math.Abs(float64(a)) <= math.MaxFloat64 }),
		elem.ReLU:      unary(func(a T) T { return max(a, 0) }),
	}
	for f, function := range map[elem.Func]func(float64) float64{
		elem.Abs: math.Abs, elem.Sign: sign,
		elem.Floor: math.Floor, elem.Ceil: math.Ceil, elem.Round: math.Round, elem.RoundEven: math.RoundToEven,
		elem.Sqrt: math.Sqrt, elem.Rsqrt: func(a float64) float64 { return 1 / math.Sqrt(a) }, elem.Cbrt: math.Cbrt,
		elem.Exp: exp, elem.Expm1: math.Expm1, elem.Log: log, elem.Log1p: math.Log1p,
		elem.Sin: sin, elem.Cos: cos, elem.Tan: tan, elem.Asin: asin, elem.Acos: acos, elem.Atan: math.Atan,
		elem.Sinh: sinh, elem.Cosh: cosh, elem.Asinh: math.Asinh, elem.Acosh: math.Acosh, elem.Atanh: math.Atanh,
		elem.Erfc: math.Erfc, elem.ErfInv: erfInv, elem.Lgamma: lgamma, elem.Digamma: digamma, elem.BesselI1e: besselI1e,
		elem.Tanh: math.Tanh, elem.Logistic: logistic, elem.Erf: math.Erf,
		elem.TanhGELU: func(a float64) float64 { return a * logistic(2*math.Sqrt2/math.SqrtPi*(a+0.044715*a*a*a)) },
		elem.GELU:     func(a float64) float64 { return a * (0.5 * math.Erfc(-a/math.Sqrt2)) },
	} {
		maps[f] = inFloat64[T](function)
	}
	return slices.Concat(orderedEntries[T](), rows[T](maps, nil),
		[]Entry{{DType: dtype, Softmax: softmax[T]}, {DType: dtype, LayerNorm: layerNorm[T]}})
}

// mulAdd may round once or twice, as the target finds fastest.
func mulAdd[T Float](dst, x, y, z unsafe.Pointer, n int) {
	out, a, b := operands[T, T](dst, x, y, n)
	for i, c := range slice[T](z, n) {
		out[i] = a[i]*b[i] + c
	}
}

func inFloat64[T Float](f func(float64) float64) Map {
	return func(dst, x, _, _ unsafe.Pointer, n int) {
		out := slice[T](dst, n)
		for i, a := range slice[T](x, n) {
			out[i] = T(f(float64(a)))
		}
	}
}

func inFloat64Pairs[T Float](f func(a, b float64) float64) Map {
	return binary(func(a, b T) T { return T(f(float64(a), float64(b))) })
}

// sign keeps zeros and NaN.
func sign(a float64) float64 {
	if a == 0 || math.IsNaN(a) {
		return a
	}
	return math.Copysign(1, a)
}

func logistic(a float64) float64 {
	e := math.Exp(-math.Abs(a))
	if a < 0 {
		return e / (1 + e)
	}
	return 1 / (1 + e)
}

func softmax[T Float](dst, x, bias unsafe.Pointer, n int, scale float64) {
	out := slice[T](dst, n)
	for i, a := range slice[T](x, n) {
		out[i] = a * T(scale)
	}
	if bias != nil {
		add[T](dst, dst, bias, nil, n)
	}
	largest := slices.Max(out)
	for i, a := range out {
		out[i] = T(math.Exp(float64(a - largest)))
	}
	sum := pairwiseSum(out)
	for i := range out {
		out[i] /= sum
	}
}

func layerNorm[T Float](dst, x, scale, bias unsafe.Pointer, n int, epsilon float64) {
	out, gain, shift := operands[T, T](dst, scale, bias, n)
	values := slice[T](x, n)
	mean, squares := pairwiseSum(values)/T(n), 0.0
	for _, a := range values {
		squares += float64(a-mean) * float64(a-mean)
	}
	factor := T(1 / math.Sqrt(squares/float64(n)+epsilon))
	for i, a := range values {
		out[i] = (a-mean)*factor*gain[i] + shift[i]
	}
}
