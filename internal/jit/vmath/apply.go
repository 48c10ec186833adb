package vmath

import (
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/tensor"
)

// Supports reports whether [Apply] can emit a function on operands of a dtype. For Select that is the dtype of the choices.
// It cannot emit lgamma, digamma, polygamma, zeta and Bessel's, nor the roots and transcendental functions of complex numbers.
func Supports(f elem.Func, dtype tensor.DType) bool {
	switch {
	case !f.Accepts(dtype):
		return false
	case f == elem.Convert || f == elem.Bitcast || f == elem.Select || f.IsComparison():
		return true
	case dtype.IsComplex():
		return complexFuncs[f] != nil || f == elem.Abs || f == elem.Real || f == elem.Imag
	default:
		return f != elem.Lgamma && f != elem.Digamma && f != elem.Polygamma && f != elem.Zeta && f != elem.BesselI1e
	}
}

// Apply emits a function that [Supports] allows. to is the dtype of the result, which matters to Convert and Bitcast alone.
func Apply(f elem.Func, to tensor.DType, operands ...Value) Value {
	x, y := operands[0], operands[len(operands)-1]
	if len(operands) != f.Arity() || !Supports(f, y.dtype) {
		panic("vmath: there is no " + f.String() + " of " + y.dtype.String())
	}
	switch {
	case f == elem.Convert:
		return Convert(x, to)
	case f == elem.Bitcast:
		return Bitcast(x, to)
	case f == elem.Select:
		return choose(x.mask, operands[1], y)
	case f == elem.MulAdd:
		return Of(x.re.MulAdd(operands[1].re, y.re))
	case f == elem.Greater:
		return Apply(elem.Less, to, y, x)
	case f == elem.GreaterEqual:
		return Apply(elem.LessEqual, to, y, x)
	case x.dtype == tensor.Bool:
		return OfMask(onBools(f, x.mask, y.mask))
	case x.dtype.IsComplex():
		return onComplex(f, x.Complex(), y.Complex())
	case f.IsComparison():
		return OfMask(comparisons[f](x.Vec(), y.Vec()))
	case x.dtype.IsInteger():
		return Value{dtype: x.dtype, re: onIntegers(f, x.dtype, x.re, y.re)}
	case f == elem.IsFinite:
		return OfMask(IsFinite(x.Vec()))
	case f == elem.Complex:
		return OfComplex(Complex{x.re, y.re})
	case f.Arity() == 1:
		return Convert(Of(unaryOnFloats[f](x.Vec())), x.dtype)
	default:
		return Convert(Of(binaryOnFloats[f](x.Vec(), y.Vec())), x.dtype)
	}
}

func choose(mask jit.Mask, ifTrue, ifFalse Value) Value {
	switch {
	case ifTrue.dtype == tensor.Bool:
		return OfMask(ifTrue.mask.And(mask).Or(ifFalse.mask.AndNot(mask)))
	case ifTrue.dtype.IsComplex():
		return OfComplex(selectComplex(mask, ifTrue.Complex(), ifFalse.Complex()))
	default:
		return Value{dtype: ifTrue.dtype, re: mask.Select(ifTrue.re, ifFalse.re)}
	}
}

var comparisons = map[elem.Func]func(x, y jit.Vec) jit.Mask{
	elem.Equal: jit.Vec.Equal, elem.NotEqual: jit.Vec.NotEqual, elem.Less: jit.Vec.Less, elem.LessEqual: jit.Vec.LessEqual,
}

var unaryOnFloats = map[elem.Func]func(x jit.Vec) jit.Vec{
	elem.Neg: jit.Vec.Neg, elem.Abs: jit.Vec.Abs, elem.Sign: Sign,
	elem.Floor: jit.Vec.Floor, elem.Ceil: jit.Vec.Ceil, elem.Round: Round, elem.RoundEven: jit.Vec.RoundEven,
	elem.Sqrt: jit.Vec.Sqrt, elem.Rsqrt: Rsqrt, elem.Cbrt: Cbrt,
	elem.Exp: Exp, elem.Expm1: Expm1, elem.Log: Log, elem.Log1p: Log1p, elem.Logistic: Logistic,
	elem.Sin: Sin, elem.Cos: Cos, elem.Tan: Tan, elem.Asin: Asin, elem.Acos: Acos, elem.Atan: Atan,
	elem.Sinh: Sinh, elem.Cosh: Cosh, elem.Tanh: Tanh, elem.Asinh: Asinh, elem.Acosh: Acosh, elem.Atanh: Atanh,
	elem.Erf: Erf, elem.Erfc: Erfc, elem.ErfInv: ErfInv, elem.GELU: GELU, elem.TanhGELU: TanhGELU,
	elem.ReLU: func(x jit.Vec) jit.Vec { return x.Max(x.Const(0)) },
}

var binaryOnFloats = map[elem.Func]func(x, y jit.Vec) jit.Vec{
	elem.Add: jit.Vec.Add, elem.Sub: jit.Vec.Sub, elem.Mul: jit.Vec.Mul, elem.Div: jit.Vec.Div, elem.Rem: Mod,
	elem.Min: jit.Vec.Min, elem.Max: jit.Vec.Max, elem.Pow: Pow, elem.Atan2: Atan2,
}

// Here and below, a function of one operand has it as both x and y.
func onBools(f elem.Func, x, y jit.Mask) jit.Mask {
	switch f {
	case elem.Not:
		return x.Not()
	case elem.And, elem.Mul, elem.Min:
		return x.And(y)
	case elem.Or, elem.Add, elem.Max:
		return x.Or(y)
	case elem.Xor, elem.NotEqual:
		return x.Xor(y)
	case elem.Equal:
		return x.Xor(y).Not()
	case elem.Less:
		return y.AndNot(x)
	default:
		return x.AndNot(y).Not()
	}
}

func onComplex(f elem.Func, z, w Complex) Value {
	switch f {
	case elem.Real:
		return Of(z.Re)
	case elem.Imag:
		return Of(z.Im)
	case elem.Abs:
		return Of(z.Abs())
	case elem.Equal:
		return OfMask(z.equal(w))
	case elem.NotEqual:
		return OfMask(z.equal(w).Not())
	case elem.Less:
		return OfMask(z.less(w))
	case elem.LessEqual:
		return OfMask(z.less(w).Or(z.equal(w)))
	default:
		return OfComplex(complexFuncs[f](z, w))
	}
}

// closedOnIntegers has the functions whose results need no wrapping.
var closedOnIntegers = map[elem.Func]func(x, y jit.Vec) jit.Vec{
	elem.Min: jit.Vec.Min, elem.Max: jit.Vec.Max, elem.And: jit.Vec.And, elem.Or: jit.Vec.Or, elem.Xor: jit.Vec.Xor,
	elem.ThreeFry: threeFryOfU64,
}

func onIntegers(f elem.Func, dtype tensor.DType, x, y jit.Vec) jit.Vec {
	if closed := closedOnIntegers[f]; closed != nil {
		return closed(x, y)
	}
	return wrap(unwrapped(f, dtype, x, y), dtype)
}

func unwrapped(f elem.Func, dtype tensor.DType, x, y jit.Vec) jit.Vec {
	quotient := Quotient
	if dtype.Size() < 4 {
		quotient = shortQuotient
	}
	// as reads x's bits as signed or not.
	as := func(signed bool) jit.Vec {
		if signed == dtype.IsSigned() {
			return x
		}
		return wrap(x, withSign(dtype, signed))
	}
	switch f {
	case elem.Neg:
		return x.Neg()
	case elem.Abs:
		return x.Abs()
	case elem.Sign:
		if dtype.IsSigned() {
			x = x.Max(x.Const(-1))
		}
		return x.Min(x.Const(1))
	case elem.Not:
		return x.Not()
	case elem.Popcount:
		return Popcount(as(false))
	case elem.LeadingZeros:
		return as(false).Const(float64(8 * dtype.Size())).Sub(bitLength(as(false)))
	case elem.Add:
		return x.Add(y)
	case elem.Sub:
		return x.Sub(y)
	case elem.Mul:
		return x.Mul(y)
	case elem.Div:
		return quotient(x, y)
	case elem.Rem:
		return x.Sub(quotient(x, y).Mul(y))
	case elem.Pow:
		return integerPower(x, y)
	case elem.ShiftLeft:
		return x.ShiftLeftBy(y)
	default:
		return as(f == elem.ShiftRightArithmetic).ShiftRightBy(y)
	}
}
