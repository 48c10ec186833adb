package kernels

import (
	"math"
	"slices"
	"unsafe"

	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/tensor"
)

func conversions[S tensor.Element](to map[tensor.DType]Map) []Entry {
	var entries []Entry
	for _, d := range tensor.DTypes() {
		if to[d] != nil {
			entries = append(entries, Entry{DType: tensor.DTypeOf[S](), Func: elem.Convert, To: d, Map: to[d]})
		}
	}
	return entries
}

func conversionsFrom[S Ordered]() []Entry {
	return conversions[S](map[tensor.DType]Map{
		tensor.Bool: unary(func(a S) bool { return a != 0 }),
		tensor.I8:   toInteger[S, int8](math.MinInt8, math.MaxInt8),
		tensor.I16:  toInteger[S, int16](math.MinInt16, math.MaxInt16),
		tensor.I32:  toInteger[S, int32](math.MinInt32, math.MaxInt32),
		tensor.I64:  toInteger[S, int64](math.MinInt64, math.MaxInt64),
		tensor.U8:   toInteger[S, uint8](0, math.MaxUint8),
		tensor.U16:  toInteger[S, uint16](0, math.MaxUint16),
		tensor.U32:  toInteger[S, uint32](0, math.MaxUint32),
		tensor.U64:  toInteger[S, uint64](0, math.MaxUint64),
		tensor.F16:  unary(func(a S) tensor.Float16 { return tensor.NewFloat16(roundToOdd(float64(a))) }),
		tensor.BF16: unary(func(a S) tensor.BFloat16 { return tensor.NewBFloat16(roundToOdd(float64(a))) }),
		tensor.F32:  toSingle[S](),
		tensor.F64:  cast[S, float64],
		tensor.C64:  unary(func(a S) complex64 { return complex(single(a), 0) }),
		tensor.C128: unary(func(a S) complex128 { return complex(float64(a), 0) }),
	})
}

func halfEntries() []Entry {
	return slices.Concat(
		conversions[tensor.Float16](map[tensor.DType]Map{tensor.F32: unary(tensor.Float16.Float32)}),
		conversions[tensor.BFloat16](map[tensor.DType]Map{tensor.F32: unary(tensor.BFloat16.Float32)}),
		rows[tensor.Float16](map[elem.Func]Map{elem.Select: choose[uint16]}, nil),
		rows[tensor.BFloat16](map[elem.Func]Map{elem.Select: choose[uint16]}, nil),
	)
}

func cast[S, D Ordered](dst, x, _, _ unsafe.Pointer, n int) {
	out := slice[D](dst, n)
	for i, a := range slice[S](x, n) {
		out[i] = D(a)
	}
}

// single rounds once. On 32-bit processors, Go's own conversion misrounds some integers of 47 and 48 bits.
func single[S Ordered](a S) float32 {
	if exact := float64(a); math.Abs(exact) < 1<<53 {
		return float32(exact)
	}
	return float32(a)
}

func toSingle[S Ordered]() Map {
	if d := tensor.DTypeOf[S](); d == tensor.I64 || d == tensor.U64 {
		return unary(single[S])
	}
	return cast[S, float32]
}

// toInteger wraps integers. It saturates floats and takes NaN to zero, where Go's result depends on the processor.
func toInteger[S Ordered, D Integer](lowest, highest D) Map {
	if !tensor.DTypeOf[S]().IsFloat() {
		return cast[S, D]
	}
	return unary(func(a S) D {
		switch f := float64(a); {
		case math.IsNaN(f):
			return 0
		case f <= float64(lowest):
			return lowest
		case f >= float64(highest):
			return highest
		default:
			return D(f)
		}
	})
}

// roundToOdd narrows f so that rounding the result again, to half precision, is the same as rounding f once.
func roundToOdd(f float64) float32 {
	nearest := float32(f)
	bits := math.Float32bits(nearest)
	switch {
	case bits&1 == 1:
	case math.Abs(float64(nearest)) < math.Abs(f):
		bits++
	case math.Abs(float64(nearest)) > math.Abs(f):
		bits--
	}
	return math.Float32frombits(bits)
}
