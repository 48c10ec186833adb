package jit_test

import (
	"encoding/binary"
	"math"
	"slices"
	"unsafe"

	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/jit/jittest"
	"github.com/plait-go/plait/internal/kernels"
	"github.com/plait-go/plait/internal/ref"
	"github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/tensor"
)

// array is adjacent elements.
type array struct {
	dtype tensor.DType
	bytes []byte
}

func (a array) len() int { return len(a.bytes) / a.dtype.Size() }

func (a array) element(i int) []byte { return a.bytes[i*a.dtype.Size():][:a.dtype.Size()] }

func elementsOf[T any](a array) []T { return unsafe.Slice((*T)(jittest.Address(a.bytes)), a.len()) }

func arrayOf[T tensor.Element](values ...T) array {
	dtype := tensor.DTypeOf[T]()
	return array{dtype, unsafe.Slice((*byte)(jittest.Address(values)), len(values)*dtype.Size())}
}

func (a array) numbers() []complex128 { return elementsOf[complex128](plainConvert(a, tensor.C128)) }

func runPlain(kernel kernels.Map, result tensor.DType, operands ...array) array {
	n := operands[0].len()
	out := array{result, make([]byte, n*result.Size())}
	var at [3]unsafe.Pointer
	for i, operand := range operands {
		at[i] = jittest.Address(operand.bytes)
	}
	kernel(jittest.Address(out.bytes), at[0], at[1], at[2], n)
	return out
}

func plainConvert(a array, to tensor.DType) array {
	for a.dtype != to {
		kernel, next := kernels.Plain().ConvertTowards(a.dtype, to)
		a = runPlain(kernel, next, a)
	}
	return a
}

// plain is what the plain Go kernels make of a function.
func plain(f elem.Func, result tensor.DType, operands ...array) array {
	dtype := operands[len(operands)-1].dtype
	switch {
	case f == elem.Convert:
		return plainConvert(operands[0], result)
	case f == elem.Bitcast:
		return array{result, operands[0].bytes}
	case f == elem.MulAdd: // which they may round twice
		x, y, sums := operands[0].numbers(), operands[1].numbers(), slices.Clone(operands[2].numbers())
		for i := range sums {
			sums[i] = complex(math.FMA(real(x[i]), real(y[i]), real(sums[i])), 0)
		}
		return plainConvert(arrayOf(sums...), result)
	case f != elem.Select && elem.Computed(dtype) != dtype:
		var widened []array
		for _, operand := range operands {
			widened = append(widened, plainConvert(operand, tensor.F32))
		}
		return plainConvert(plain(f, f.Result(tensor.F32), widened...), result)
	default:
		return runPlain(kernels.Plain().Map(f, dtype), result, operands...)
	}
}

// isRounded reports whether right answers may differ in their last bits.
func isRounded(f elem.Func, dtype tensor.DType) bool {
	if dtype.IsComplex() {
		return f == elem.Mul || f == elem.Div || f == elem.Abs || f == elem.Sign
	}
	return dtype.IsFloat() && ((f >= elem.Rsqrt && f <= elem.ErfInv) || f == elem.GELU || f == elem.TanhGELU || f == elem.Pow || f == elem.Atan2 || f == elem.MulAdd)
}

// isNear compares a rounded result with the plain kernels', which in f64 may be 3 ULP off themselves.
// Errors are measured against the larger of the result and scale.
func isNear(got, want, scale float64, dtype tensor.DType) bool {
	switch {
	case math.IsNaN(got) || math.IsNaN(want):
		return math.IsNaN(got) && math.IsNaN(want)
	case got == want:
		return math.Signbit(got) == math.Signbit(want) || scale > 0
	case math.IsInf(got, 0) || math.IsInf(want, 0):
		return false
	}
	ulps := map[int]float64{2: 1, 4: 3, 8: 6}[dtype.Real().Size()]
	return math.Abs(got-want) <= ulps*ref.ULP(max(math.Abs(want), scale), dtype)
}

var edges = []float64{
	0, math.Copysign(0, -1), 1, -1, 2, -2, 3, -3, 0.5, -0.5, 1.5, 2.5, 0.49999999999999994, 0.49999997, 127.5, -128.5, 255.5, 65504, 65520, 1e-5, 6e-8,
	0x1p23 + 1, 0x1p31, -0x1p31, 0x1p31 - 0.5, 0x1p32, 0x1p52 + 1, 0x1p63, -0x1p63, 0x1p64, 1e-40, 5e-324, 1e-310, math.MaxFloat32, math.MaxFloat64,
	1 + 0x1p-8 + 0x1p-40, 1 + 0x1p-11 + 0x1p-40, math.Inf(1), math.Inf(-1), math.NaN(),
}

// randomArray mixes edge cases, everyday numbers and any bits.
func randomArray(r testkit.Rand, dtype tensor.DType, n int) array {
	if dtype.IsComplex() {
		return array{dtype, randomArray(r, dtype.Real(), 2*n).bytes}
	}
	numbers := make([]float64, n)
	for i := range numbers {
		numbers[i] = testkit.Pick(r, testkit.Pick(r, edges...), r.NormFloat64(), 30*r.NormFloat64())
	}
	a := plainConvert(arrayOf(numbers...), dtype)
	for i := range n {
		switch {
		case dtype == tensor.Bool:
			a.bytes[i] = byte(r.IntN(2))
		case r.OneIn(3):
			bits := r.Uint64()
			if dtype.IsInteger() {
				bits = uint64(int64(bits) >> r.IntN(64))
			}
			copy(a.element(i), binary.LittleEndian.AppendUint64(nil, bits))
		case dtype.IsInteger() && r.OneIn(8): // just past a tie between two f32
			copy(a.element(i), binary.LittleEndian.AppendUint64(nil, (1<<24+1)<<r.IntN(39)+1))
		}
	}
	return a
}
