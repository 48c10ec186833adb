package jit

import (
	"github.com/plait-go/plait/internal/jit/ir"
	"github.com/plait-go/plait/tensor"
)

// Span is the lanes of a load or a store, and which of them are there in memory.
type Span struct {
	Lanes  int
	count  Int
	ragged bool
}

// Whole returns a span of so many lanes, which need not fill their registers.
func Whole(lanes int) Span { return Span{Lanes: lanes} }

// First returns a span of which only the first count lanes are there. The others load as zero, and their memory is
// never touched. count fits 32 bits, and may be negative or more than lanes.
func First(count Int, lanes int) Span {
	if count.v == 0 && count.constant >= lanes {
		return Whole(lanes)
	}
	return Span{lanes, count, true}
}

// Times returns the span of n lanes for each of s's, such as that of the parts of complex numbers.
func (s Span) Times(n int) Span {
	if !s.ragged {
		return Whole(s.Lanes * n)
	}
	return First(s.count.Times(n), s.Lanes*n)
}

// present returns the count of the lanes that are there. It is past the span only if it is past its registers too.
func (s Span) present(b *Builder, dtype tensor.DType) Int {
	switch {
	case !s.ragged:
		return b.Const(s.Lanes)
	case s.Lanes%b.Lanes(dtype) != 0:
		return s.count.Min(b.Const(s.Lanes))
	default:
		return s.count
	}
}

func (s Span) mask(b *Builder, dtype tensor.DType) Mask {
	index := bySize(dtype, tensor.I32, tensor.I64)
	return b.Iota(index, s.Lanes).Less(s.present(b, dtype).Splat(index))
}

// Select returns ifPresent in the lanes that are there, and otherwise in the others. It is free in a whole span.
func (s Span) Select(ifPresent, otherwise Vec) Vec {
	if !s.ragged {
		return ifPresent.Spread(s.Lanes)
	}
	return s.mask(ifPresent.b, ifPresent.dtype).Select(ifPresent, otherwise)
}

// access returns the load or store of a span's register i. ops are the whole, the masked and the counted way to do it.
// The last two have their mask or count at a place among the operands.
func (s Span) access(dtype tensor.DType, at Addr, i int, t ir.Type, ops [3]ir.Op, place int) ir.Inst {
	b, n, size := at.b, at.b.Lanes(dtype), dtype.Size()
	at = at.Plus(i * n * size)
	if bytes := min(n, s.Lanes-i*n) * size; !s.ragged && bytes >= 4 && isPowerOfTwo(bytes) {
		return at.inst(ops[0], t, bytes)
	}
	in := at.inst(ops[1], t, n*size)
	if b.machine.Has(in.Op, t) {
		in.Args[place] = s.mask(b, dtype).bits.at(i)
	} else {
		in.Op, in.Args[place] = ops[2], s.present(b, dtype).Plus(-i*n).register()
	}
	return in
}

// Load reads adjacent elements of a real dtype into lanes of the dtype that [Held] gives. Nothing need be aligned.
func (b *Builder) Load(dtype tensor.DType, from Addr, s Span) Vec {
	require(s.Lanes > 0, "a span has no lanes")
	if dtype == tensor.F16 || dtype == tensor.BF16 {
		return b.Load(tensor.U16, from, s).FromHalf(dtype)
	}
	return b.vec(Held(dtype), s.Lanes, func(i int) ir.Value {
		t := storedTypes[dtype]
		v := b.load(ir.Vector, s.access(dtype, from, i, t, [3]ir.Op{ir.OpLoad, ir.OpLoadMasked, ir.OpLoadFirst}, 0))
		if dtype.Size() < 4 {
			return b.op(ir.OpUnpack, t, v, 0)
		}
		return v
	})
}

// Store undoes [Builder.Load]. Narrow integers keep their lowest bits, and half precision is rounded.
func (b *Builder) Store(dtype tensor.DType, to Addr, s Span, x Vec) {
	require(x.dtype == Held(dtype) && s.Lanes > 0, "a value is stored as another dtype, or in no lanes")
	if dtype == tensor.F16 || dtype == tensor.BF16 {
		dtype, x = tensor.U16, x.ToHalf(dtype)
	}
	for i, v := range x.Spread(s.Lanes).registers {
		t := storedTypes[dtype]
		if size := dtype.Size(); size < 4 {
			t, v = [...]ir.Type{1: ir.U8, 2: ir.U16}[size], b.pack(v, size)
		}
		in := s.access(dtype, to, i, t, [3]ir.Op{ir.OpStore, ir.OpStoreMasked, ir.OpStoreFirst}, 1)
		in.Args[0] = v
		b.here(0, in)
	}
}

// Broadcast reads one element into a uniform Vec.
func (b *Builder) Broadcast(dtype tensor.DType, from Addr) Vec {
	switch {
	case dtype == tensor.F16 || dtype == tensor.BF16:
		return b.Broadcast(tensor.U16, from).FromHalf(dtype)
	case dtype.Size() < 4:
		return b.LoadInt(dtype, from).Splat(Held(dtype))
	}
	return b.vec(dtype, 0, func(int) ir.Value {
		in := from.inst(ir.OpLoad, storedTypes[dtype], dtype.Size())
		in.Splat = true
		return b.load(ir.Vector, in)
	})
}

// Uniform returns a field of the kernel's arguments as a uniform Vec.
func Uniform[T tensor.Element](b *Builder, field *T) Vec {
	return b.Broadcast(tensor.DTypeOf[T](), Field(b, field))
}

// Gather reads the elements of an array at indices of i32 or i64, which must fit i32 unless the elements have 64 bits.
// Every lane is read, so in a ragged span give those that are not there a valid index, by [Span.Select].
func (b *Builder) Gather(dtype tensor.DType, array Addr, indices Vec) Vec {
	require(indices.dtype.IsSigned(), "indices are signed integers")
	indices = indices.Convert(bySize(dtype, tensor.I32, tensor.I64))
	switch {
	case dtype == tensor.F16 || dtype == tensor.BF16:
		return b.Gather(tensor.U16, array, indices).FromHalf(dtype)
	case indices.lanes == 0:
		return b.Broadcast(dtype, array.Index(indices.First(), dtype.Size()))
	case dtype.Size() < 4:
		return b.gatherNarrow(dtype, array, indices)
	case !indices.fillsRegisters():
		indices = Whole(indices.lanes).mask(b, dtype).Select(indices, indices.Lane(0))
	}
	return b.vec(dtype, indices.lanes, func(i int) ir.Value {
		return b.here(ir.Vector, ir.Inst{Op: ir.OpGather, Type: storedTypes[dtype], Args: [5]ir.Value{indices.at(i), array.Int().register()}})
	})
}

// gatherNarrow goes lane by lane, since a machine's own gather would read past the last element.
func (b *Builder) gatherNarrow(dtype tensor.DType, array Addr, indices Vec) Vec {
	span, lanes := Whole(indices.lanes), b.Scratch(4*indices.lanes)
	b.Store(tensor.I32, lanes, span, indices)
	for i := range indices.lanes {
		lane := lanes.Plus(4 * i)
		b.StoreInt(tensor.I32, lane, b.LoadInt(dtype, array.Index(b.LoadInt(tensor.I32, lane), dtype.Size())))
	}
	return b.Load(Held(dtype), lanes, span)
}

// Stream stores whole registers past the caches, where the machine can. The address is aligned to a register.
// Other threads may not see them until the same thread has run a [Builder.Fence].
func (b *Builder) Stream(to Addr, x Vec) {
	require(x.lanes > 0 && x.fillsRegisters(), "Stream takes whole registers")
	op := ir.OpStore
	if x.has(ir.OpStream) {
		op = ir.OpStream
	}
	for i, v := range x.registers {
		in := to.Plus(i*b.traits.VectorBytes).inst(op, x.irType(), b.traits.VectorBytes)
		in.Args[0] = v
		b.here(0, in)
	}
}

// Fence waits for what was streamed.
func (b *Builder) Fence() {
	if b.machine.Has(ir.OpFence, ir.F32) {
		b.here(0, ir.Inst{Op: ir.OpFence})
	}
}
