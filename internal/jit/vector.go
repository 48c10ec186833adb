package jit

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/plait-go/plait/internal/jit/ir"
	"github.com/plait-go/plait/tensor"
)

// Vec is some lanes of f32, f64, i32, i64, u32 or u64, in as many registers as they need.
//
// A uniform Vec, such as a constant, has the same value in every lane and no number of lanes: it goes with any other.
type Vec struct {
	b         *Builder
	dtype     tensor.DType
	lanes     int
	registers []ir.Value
}

// storedTypes has the type of each real dtype in memory.
var storedTypes = [...]ir.Type{
	tensor.Bool: ir.U8, tensor.I8: ir.I8, tensor.U8: ir.U8, tensor.I16: ir.I16, tensor.U16: ir.U16, tensor.F16: ir.U16, tensor.BF16: ir.U16,
	tensor.I32: ir.I32, tensor.U32: ir.U32, tensor.I64: ir.I64, tensor.U64: ir.U64, tensor.F32: ir.F32, tensor.F64: ir.F64,
}

// Held returns the dtype of the lanes that hold a real dtype. Those of under 32 bits are widened, and bool is a u32.
func Held(dtype tensor.DType) tensor.DType {
	require(!dtype.IsComplex(), "lanes are real")
	switch {
	case dtype.Size() >= 4:
		return dtype
	case dtype.IsFloat():
		return tensor.F32
	case dtype.IsSigned():
		return tensor.I32
	default:
		return tensor.U32
	}
}

func bySize[T any](dtype tensor.DType, four, eight T) T {
	if dtype.Size() == 8 {
		return eight
	}
	return four
}

// Builder returns that of the kernel which x is part of.
func (x Vec) Builder() *Builder { return x.b }

// DType returns that of the lanes.
func (x Vec) DType() tensor.DType { return x.dtype }

// Lanes returns their number, or 0 if x is uniform.
func (x Vec) Lanes() int { return x.lanes }

func (x Vec) irType() ir.Type   { return storedTypes[x.dtype] }
func (x Vec) width() int        { return 8 * x.dtype.Size() }
func (x Vec) has(op ir.Op) bool { return x.b.machine.Has(op, x.irType()) }

// at returns register i, of which a uniform Vec has any number.
func (x Vec) at(i int) ir.Value {
	if x.lanes == 0 {
		return x.registers[0]
	}
	return x.registers[i]
}

// vec makes a Vec one register at a time.
func (b *Builder) vec(dtype tensor.DType, lanes int, register func(i int) ir.Value) Vec {
	require(dtype == Held(dtype), "lanes have 32 or 64 bits")
	each := b.Lanes(dtype)
	x := Vec{b, dtype, lanes, make([]ir.Value, max(1, (lanes+each-1)/each))}
	for i := range x.registers {
		x.registers[i] = register(i)
	}
	return x
}

// each applies an instruction to every register of the operands. The result is like the last of them.
func each(class ir.Class, in ir.Inst, operands ...Vec) Vec {
	last, lanes := operands[len(operands)-1], 0
	for _, x := range operands {
		require(x.dtype.Size() == last.dtype.Size() && (lanes == 0 || x.lanes == 0 || x.lanes == lanes), "operands differ in their lanes")
		lanes = max(lanes, x.lanes)
	}
	return last.b.vec(last.dtype, lanes, func(i int) ir.Value {
		for place, x := range operands {
			in.Args[place] = x.at(i)
		}
		return last.b.pure(class, in)
	})
}

// apply does an op that the machine has, on operands of one dtype.
func apply(op ir.Op, operands ...Vec) Vec {
	x := operands[0]
	for _, y := range operands {
		require(y.dtype == x.dtype, "operands differ in their dtypes")
	}
	if !x.has(op) {
		panic("jit: there is no " + op.String() + " of " + x.dtype.String())
	}
	return each(ir.Vector, ir.Inst{Op: op, Type: x.irType()}, operands...)
}

// Bits returns a uniform constant whose lanes have the given bits.
func (b *Builder) Bits(dtype tensor.DType, bits uint64) Vec {
	bits = bySize(dtype, bits<<32|bits&math.MaxUint32, bits)
	v, known := b.splats[bits]
	if !known {
		if bits == 0 {
			v = b.op(ir.OpZero, ir.U32, 0, 0)
		} else {
			v = b.tableVector(bytes.Repeat(binary.LittleEndian.AppendUint64(nil, bits), b.traits.VectorBytes/8))
		}
		b.splats[bits] = v
	}
	return b.vec(dtype, 0, func(int) ir.Value { return v })
}

func (b *Builder) tableVector(data []byte) ir.Value {
	return b.load(ir.Vector, b.addToTable(data).inst(ir.OpLoad, ir.U32, len(data)))
}

// Number returns a uniform constant. For an integer dtype, value must be whole and in range.
func (b *Builder) Number(dtype tensor.DType, value float64) Vec {
	switch {
	case dtype == tensor.F32:
		return b.Bits(dtype, uint64(math.Float32bits(float32(value))))
	case dtype == tensor.F64:
		return b.Bits(dtype, math.Float64bits(value))
	case value < 0:
		return b.Bits(dtype, uint64(int64(value)))
	default:
		return b.Bits(dtype, uint64(value))
	}
}

// Zero returns so many lanes of zeros.
func (b *Builder) Zero(dtype tensor.DType, lanes int) Vec { return b.Bits(dtype, 0).Spread(lanes) }

// Const is [Builder.Number] in x's dtype.
func (x Vec) Const(value float64) Vec { return x.b.Number(x.dtype, value) }

// ConstBits is [Builder.Bits] in x's dtype.
func (x Vec) ConstBits(bits uint64) Vec { return x.b.Bits(x.dtype, bits) }

// constant returns the bits of every lane, if x is a constant.
func (x Vec) constant() (bits uint64, ok bool) {
	def := &x.b.f.Insts[x.registers[0]]
	if x.lanes != 0 || !def.IsConstant() || def.Space == ir.Arguments {
		return 0, false
	}
	if def.Op == ir.OpLoad {
		var word [8]byte
		copy(word[:x.dtype.Size()], x.b.f.Table[def.Offset:])
		bits = binary.LittleEndian.Uint64(word[:])
	}
	return bits, true
}

// integers returns a constant with a number of its own in each lane.
func (b *Builder) integers(dtype tensor.DType, lanes int, number func(lane int) int) Vec {
	return b.vec(dtype, lanes, func(i int) ir.Value {
		data := make([]byte, 0, b.traits.VectorBytes+8)
		for lane := range b.Lanes(dtype) {
			data = binary.LittleEndian.AppendUint64(data, uint64(number(i*b.Lanes(dtype)+lane)))[:len(data)+dtype.Size()]
		}
		return b.tableVector(data)
	})
}

// Iota returns the integers 0, 1, 2, … in so many lanes.
func (b *Builder) Iota(dtype tensor.DType, lanes int) Vec {
	require(dtype.IsInteger(), "Iota gives integers")
	return b.integers(dtype, lanes, func(lane int) int { return lane })
}

// Splat returns a uniform Vec of x, converted to a dtype.
func (x Int) Splat(dtype tensor.DType) Vec {
	switch {
	case dtype.IsFloat():
		return x.Splat(tensor.I64).Convert(dtype)
	case x.v == 0:
		return x.b.Bits(dtype, uint64(x.constant))
	default:
		return x.b.vec(dtype, 0, func(int) ir.Value { return x.b.op(ir.OpSplat, storedTypes[dtype], x.v, 0) })
	}
}

// First returns the first lane of a Vec of integers.
func (x Vec) First() Int {
	require(x.dtype.IsInteger(), "a scalar is an integer")
	wide := x.Convert(tensor.I64)
	return Int{b: x.b, v: x.b.pure(ir.Scalar, ir.Inst{Op: ir.OpFirst, Type: ir.I64, Args: [5]ir.Value{wide.registers[0]}})}
}

// Spread gives a uniform Vec a number of lanes. Any other must have that many.
func (x Vec) Spread(lanes int) Vec {
	if x.lanes == lanes {
		return x
	}
	require(x.lanes == 0, "a value has another number of lanes than its place")
	return x.b.vec(x.dtype, lanes, x.at)
}

// Slice returns the lanes from one up to another. from is the first of a register.
func (x Vec) Slice(from, to int) Vec {
	each := x.b.Lanes(x.dtype)
	require(from%each == 0 && from < to && (to <= x.lanes || x.lanes == 0), "a slice does not start at a register, or is out of range")
	return x.b.vec(x.dtype, to-from, func(i int) ir.Value { return x.at(from/each + i) })
}

// Join returns the lanes of each part in turn. All but the last fill their registers.
func Join(parts ...Vec) Vec {
	joined := Vec{b: parts[0].b, dtype: parts[0].dtype}
	for _, part := range parts {
		require(part.dtype == joined.dtype && part.lanes > 0 && joined.fillsRegisters(), "parts differ in dtype, are uniform, or do not fill their registers")
		joined.lanes, joined.registers = joined.lanes+part.lanes, slices.Concat(joined.registers, part.registers)
	}
	return joined
}

func (x Vec) fillsRegisters() bool { return x.lanes%x.b.Lanes(x.dtype) == 0 }

// Bitcast reads x's bits as another dtype of the same size.
func (x Vec) Bitcast(dtype tensor.DType) Vec {
	require(dtype.Size() == x.dtype.Size(), "a bitcast changes the size of lanes")
	return x.as(dtype)
}

func (x Vec) as(dtype tensor.DType) Vec {
	x.dtype = dtype
	return x
}

// Signed reads x's bits as signed integers.
func (x Vec) Signed() Vec { return x.as(bySize(x.dtype, tensor.I32, tensor.I64)) }

// Unsigned reads x's bits as unsigned integers.
func (x Vec) Unsigned() Vec { return x.as(bySize(x.dtype, tensor.U32, tensor.U64)) }
