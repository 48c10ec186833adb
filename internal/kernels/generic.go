package kernels

import (
	"slices"
	"unsafe"

	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/tensor"
)

// Sets of element types, for the plain Go kernels.
type (
	// Integer is any integer element.
	Integer interface {
		int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
	}
	// Float is a floating-point element that Go computes in.
	Float interface{ float32 | float64 }
	// Ordered is any element that Go can order.
	Ordered interface{ Integer | Float }
	// Complex is any complex element.
	Complex interface{ complex64 | complex128 }
	// Number is any element that Go has arithmetic for.
	Number interface{ Ordered | Complex }
)

// Table returns every kernel. Dispatch and the tests both read it, so a kernel cannot exist untested.
func Table() []Entry {
	return slices.Concat(
		boolEntries(), halfEntries(),
		integerEntries[int8](), integerEntries[int16](), integerEntries[int32](), integerEntries[int64](),
		integerEntries[uint8](), integerEntries[uint16](), integerEntries[uint32](), integerEntries[uint64](),
		rows[uint64](map[elem.Func]Map{elem.ThreeFry: binary(threeFry)}, nil),
		floatEntries[float32](), floatEntries[float64](),
		complexEntries[complex64, float32](), complexEntries[complex128, float64](),
	)
}

// rows makes table entries of the kernels for elements of type T.
func rows[T tensor.Element](maps map[elem.Func]Map, reduces map[elem.Func]Reduce) []Entry {
	var entries []Entry
	for f := range elem.Count {
		if kernel := maps[f]; kernel != nil {
			entries = append(entries, Entry{DType: tensor.DTypeOf[T](), Func: f, Map: kernel})
		}
		if kernel := reduces[f]; kernel != nil {
			entries = append(entries, Entry{DType: tensor.DTypeOf[T](), Func: f, Reduce: kernel})
		}
	}
	return entries
}

// unary and binary pay a call for each element, so the cheapest functions have loops of their own.
func unary[T, R any](f func(T) R) Map {
	return func(dst, x, _, _ unsafe.Pointer, n int) {
		out := slice[R](dst, n)
		for i, a := range slice[T](x, n) {
			out[i] = f(a)
		}
	}
}

func binary[T, R any](f func(a, b T) R) Map {
	return func(dst, x, y, _ unsafe.Pointer, n int) {
		out, a, b := operands[R, T](dst, x, y, n)
		for i := range out {
			out[i] = f(a[i], b[i])
		}
	}
}

func operands[R, T any](dst, x, y unsafe.Pointer, n int) (out []R, a, b []T) {
	return slice[R](dst, n), slice[T](x, n), slice[T](y, n)
}
