package jit

import (
	"math"

	"github.com/plait-go/plait/internal/jit/ir"
	"github.com/plait-go/plait/tensor"
)

// Convert changes the dtype of the lanes, and keeps their number. Integers wrap. What becomes a float is rounded once,
// to the nearest. A float that becomes an integer is rounded towards zero and saturates, and NaN becomes 0.
func (x Vec) Convert(to tensor.DType) Vec {
	b, from := x.b, x.dtype
	require(to == Held(to), "lanes have 32 or 64 bits")
	switch {
	case from == to:
		return x
	case from.IsInteger() && to.IsFloat():
		return x.toFloat(to)
	case from.IsFloat() && to.IsInteger():
		return x.toInteger(to)
	case from.Size() < to.Size():
		return x.widen(ir.Vector, x.irType(), to)
	case to == tensor.F32:
		return x.narrow(to, func(low, high ir.Value) ir.Value { return b.op(ir.OpNarrow, ir.F32, low, high) })
	case from.Size() > to.Size():
		return x.narrow(to, func(low, high ir.Value) ir.Value { return b.shuffle(low, high, func(word int) int { return 2 * word }) })
	default:
		return x.as(to)
	}
}

func (x Vec) widen(class ir.Class, t ir.Type, to tensor.DType) Vec {
	return x.b.vec(to, x.lanes, func(i int) ir.Value {
		return x.b.pure(class, ir.Inst{Op: ir.OpWidenLow + ir.Op(i%2), Type: t, Args: [5]ir.Value{x.at(i / 2)}})
	})
}

func (x Vec) narrow(to tensor.DType, pair func(low, high ir.Value) ir.Value) Vec {
	return x.b.vec(to, x.lanes, func(i int) ir.Value { return pair(x.at(2*i), x.at(min(2*i+1, len(x.registers)-1))) })
}

// wholeMagic is an f64 whose lowest bits hold, in two's complement, a whole number of under 2⁵¹ that is added to it.
const wholeMagic = 0x1.8p52

func (x Vec) toFloat(to tensor.DType) Vec {
	switch {
	case x.dtype.Size() > to.Size():
		return x.toF64RoundingToOdd().Convert(to)
	case x.dtype.Size() < to.Size():
		wide := x.Convert(tensor.I64)
		if wide.has(ir.OpToFloat) {
			return wide.toFloat(to)
		}
		return wide.Add(x.b.Number(to, wholeMagic).Signed()).as(to).Plus(-wholeMagic)
	case x.has(ir.OpToFloat):
		return apply(ir.OpToFloat, x).as(to)
	case x.dtype == tensor.U32:
		high, low := x.ShiftRight(16).Signed().toFloat(to), x.And(x.Const(math.MaxUint16)).Signed().toFloat(to)
		return high.MulAdd(high.Const(1<<16), low)
	}
	// Each half becomes the mantissa of a float, and only their sum is rounded.
	bits, offset := x.Unsigned(), 0x1p84+0x1p52
	if x.dtype.IsSigned() {
		bits, offset = bits.Xor(bits.signBit()), offset+0x1p63
	}
	high := bits.ShiftRight(32).as(to).Or(x.b.Number(to, 0x1p84))
	low := bits.And(bits.Const(math.MaxUint32)).as(to).Or(x.b.Number(to, 0x1p52))
	return high.Plus(-offset).Add(low)
}

// toF64RoundingToOdd converts so that rounding the result to a narrower float is the same as rounding x.
func (x Vec) toF64RoundingToOdd() Vec {
	if x.dtype.IsFloat() || x.dtype.Size() == 4 {
		return x.Convert(tensor.F64)
	}
	lost := x.Const(1<<11 - 1)
	odd := x.Or(x.And(lost).Add(lost)).AndNot(lost)
	return x.Abs().Below(1<<53).Select(x, odd).Convert(tensor.F64)
}

func (x Vec) toInteger(to tensor.DType) Vec {
	bits := 8 * to.Size()
	lowest, limit := 0.0, math.Ldexp(1, bits)
	highest := x.b.Bits(to, math.MaxUint64)
	if to.IsSigned() {
		lowest, limit, highest = -limit/2, limit/2, x.b.Bits(to, 1<<(bits-1)-1)
	}
	switch {
	case x.dtype.Size() < to.Size():
		return x.Convert(tensor.F64).toInteger(to)
	case x.dtype.Size() > to.Size():
		clamped := x.isNumber().Keep(x.AtLeast(x.Const(lowest)).AtMost(x.Const(limit - 1)))
		return clamped.Trunc().Plus(wholeMagic).Signed().Convert(to)
	case x.as(to).has(ir.OpSaturate):
		return apply(ir.OpSaturate, x.as(to))
	}
	var inRange Vec
	if to.IsSigned() {
		inRange = x.isNumber().Keep(x)
	} else {
		inRange = x.Above(0).Keep(x)
	}
	return x.GreaterEqual(x.Const(limit)).Select(highest, inRange.truncate(to))
}

// truncate converts a float of the same size that is not NaN, nor negative if to is unsigned. One above the range gives anything.
func (x Vec) truncate(to tensor.DType) Vec {
	switch {
	case x.as(to).has(ir.OpTruncate):
		return apply(ir.OpTruncate, x.as(to))
	case to == tensor.U32:
		upper := x.Plus(-0x1p31).truncate(tensor.I32)
		return x.Below(0x1p31).Select(x.truncate(tensor.I32), upper.Xor(upper.signBit())).as(to)
	}
	whole := x.AtLeast(x.Const(-0x1p63)).Trunc()
	high := whole.Times(0x1p-32).Floor()
	low := high.NegMulAdd(x.Const(0x1p32), whole).Plus(wholeMagic).as(to)
	return high.Plus(wholeMagic).as(to).ShiftLeft(32).Or(low.And(low.Const(math.MaxUint32)))
}

// ToHalf rounds x, of any dtype, once to f16 or bf16. It returns the bits, as u32.
func (x Vec) ToHalf(dtype tensor.DType) Vec {
	require(dtype == tensor.F16 || dtype == tensor.BF16, "half precision is f16 or bf16")
	if x.dtype != tensor.F32 {
		x = x.toF64RoundingToOdd().toF32RoundingToOdd()
	}
	b, bits := x.b, x.Unsigned()
	if dtype == tensor.F16 {
		return b.vec(tensor.U32, x.lanes, func(i int) ir.Value { return b.op(ir.OpUnpack, ir.U16, b.op(ir.OpPack, ir.F16, x.at(i), 0), 0) })
	}
	const quiet = 1 << 22 // without which a NaN could lose all its payload
	rounded := bits.Plus(0x7fff).Add(bits.ShiftRight(16).And(bits.Const(1)))
	return x.IsNaN().Select(bits.Or(bits.Const(quiet)), rounded).ShiftRight(16)
}

func (x Vec) toF32RoundingToOdd() Vec {
	nearest := x.Convert(tensor.F32)
	back, bits := nearest.Convert(tensor.F64).Abs(), nearest.Unsigned()
	towardsZero := bits.Sub(back.Greater(x.Abs()).Keep(bits.Const(1)))
	return back.Equal(x.Abs()).Select(bits, towardsZero.Or(bits.Const(1))).as(tensor.F32)
}

// FromHalf returns as f32 the f16 or bf16 whose bits are the lowest of x's 32.
func (x Vec) FromHalf(dtype tensor.DType) Vec {
	require((dtype == tensor.F16 || dtype == tensor.BF16) && x.dtype.Size() == 4, "half precision is f16 or bf16, in lanes of 32 bits")
	if dtype == tensor.BF16 {
		return x.Unsigned().ShiftLeft(16).as(tensor.F32)
	}
	return x.b.vec(tensor.F32, x.lanes, func(i int) ir.Value { return x.b.op(ir.OpUnpack, ir.F16, x.b.pack(x.at(i), 2), 0) })
}

// pack gathers the lowest byte, or two, of each lane at the start of a register.
func (b *Builder) pack(v ir.Value, size int) ir.Value {
	t := [...]ir.Type{1: ir.U8, 2: ir.U16}[size]
	if def := &b.f.Insts[v]; def.Op == ir.OpUnpack && def.Type != ir.F16 && def.Type.Size() == size {
		return def.Args[0]
	}
	if b.machine.Has(ir.OpPack, t) {
		return b.op(ir.OpPack, t, v, 0)
	}
	inBlocks := b.shuffleBytes(v, func(i int) int { return i/size%4*4 + i%size })
	return b.shuffle(inBlocks, inBlocks, func(word int) int { return word/size%2*4 + word%size })
}
