package jit

import (
	"github.com/plait-go/plait/internal/jit/ir"
	"github.com/plait-go/plait/tensor"
)

// Mask is a truth for each of some lanes, or a uniform one. It goes with lanes of any dtype.
type Mask struct {
	bits Vec // of i32 or i64, for the size of the lanes; in mask registers where the machine has those
}

func (b *Builder) maskClass() ir.Class {
	if b.traits.MaskRegisters {
		return ir.Mask
	}
	return ir.Vector
}

func (m Mask) irType() ir.Type {
	if m.bits.b.traits.MaskRegisters {
		return bySize(m.bits.dtype, ir.M32, ir.M64)
	}
	return m.bits.irType()
}

// Builder returns that of the kernel which m is part of.
func (m Mask) Builder() *Builder { return m.bits.b }

// over returns the mask as it is held for lanes of a dtype.
func (m Mask) over(dtype tensor.DType) Mask {
	switch {
	case dtype.Size() == m.bits.dtype.Size():
		return m
	case !m.bits.b.traits.MaskRegisters:
		return Mask{m.bits.Convert(bySize(dtype, tensor.I32, tensor.I64))}
	case dtype.Size() == 8:
		return Mask{m.bits.widen(ir.Mask, ir.M32, tensor.I64)}
	default:
		b := m.bits.b
		return Mask{m.bits.narrow(tensor.I32, func(low, high ir.Value) ir.Value {
			return b.pure(ir.Mask, ir.Inst{Op: ir.OpNarrow, Type: ir.M32, Args: [5]ir.Value{low, high}})
		})}
	}
}

func (x Vec) compare(op ir.Op, y Vec) Mask {
	require(x.dtype == y.dtype, "operands differ in their dtypes")
	switch {
	case x.has(op):
		return Mask{each(x.b.maskClass(), ir.Inst{Op: op, Type: x.irType()}, x, y).Signed()}
	case op == ir.OpNotEqual:
		return x.Equal(y).Not()
	case op == ir.OpNotGreater:
		return x.Greater(y).Not()
	case op == ir.OpGreaterEqual:
		return y.Greater(x).Not()
	default: // of unsigned integers, whose order is that of signed ones with the top bit flipped
		return x.Xor(x.signBit()).Signed().Greater(y.Xor(y.signBit()).Signed())
	}
}

// Equal returns x == y. As in Go, every comparison with NaN fails, but for NotEqual.
func (x Vec) Equal(y Vec) Mask { return x.compare(ir.OpEqual, y) }

// NotLess returns !(x < y), which holds for NaN.
func (x Vec) NotLess(y Vec) Mask { return y.compare(ir.OpNotGreater, x) }

// NotEqual returns x != y.
func (x Vec) NotEqual(y Vec) Mask { return x.compare(ir.OpNotEqual, y) }

// Greater returns x > y.
func (x Vec) Greater(y Vec) Mask { return x.compare(ir.OpGreater, y) }

// GreaterEqual returns x >= y.
func (x Vec) GreaterEqual(y Vec) Mask { return x.compare(ir.OpGreaterEqual, y) }

// Less returns x < y.
func (x Vec) Less(y Vec) Mask { return y.Greater(x) }

// LessEqual returns x <= y.
func (x Vec) LessEqual(y Vec) Mask { return y.GreaterEqual(x) }

// Above returns x > c.
func (x Vec) Above(c float64) Mask { return x.Greater(x.Const(c)) }

// Below returns x < c.
func (x Vec) Below(c float64) Mask { return x.Less(x.Const(c)) }

// Is returns x == c.
func (x Vec) Is(c float64) Mask { return x.Equal(x.Const(c)) }

// IsNaN returns x != x.
func (x Vec) IsNaN() Mask { return x.NotEqual(x) }

func (x Vec) isNumber() Mask { return x.compare(ir.OpEqual, x) }

func (m Mask) combine(op ir.Op, n Mask) Mask {
	return Mask{each(m.bits.b.maskClass(), ir.Inst{Op: op, Type: m.irType()}, m.bits, n.over(m.bits.dtype).bits)}
}

// And returns m && n.
func (m Mask) And(n Mask) Mask { return m.combine(ir.OpAnd, n) }

// AndNot returns m && !n.
func (m Mask) AndNot(n Mask) Mask { return n.combine(ir.OpAndNot, m) }

// Or returns m || n.
func (m Mask) Or(n Mask) Mask { return m.combine(ir.OpOr, n) }

// Xor returns m != n.
func (m Mask) Xor(n Mask) Mask { return m.combine(ir.OpXor, n) }

// Not returns !m.
func (m Mask) Not() Mask {
	if !m.bits.b.traits.MaskRegisters {
		return Mask{m.bits.Not()}
	}
	return Mask{each(ir.Mask, ir.Inst{Op: ir.OpNot, Type: m.irType()}, m.bits)}
}

// Select returns ifTrue in the lanes of m, and ifFalse in the others.
func (m Mask) Select(ifTrue, ifFalse Vec) Vec {
	require(ifTrue.dtype == ifFalse.dtype, "operands differ in their dtypes")
	if bits, ok := ifFalse.constant(); ok && bits == 0 {
		return m.Keep(ifTrue)
	}
	return each(ir.Vector, ir.Inst{Op: ir.OpSelect, Type: ifTrue.irType()}, m.over(ifTrue.dtype).bits, ifTrue, ifFalse)
}

// Keep returns x in the lanes of m, and zero in the others.
func (m Mask) Keep(x Vec) Vec {
	b, bits := x.b, m.over(x.dtype).bits
	if !b.traits.MaskRegisters {
		return x.And(bits.as(x.dtype))
	}
	kept := each(ir.Vector, ir.Inst{Op: ir.OpKeep, Type: x.irType()}, bits, x)
	for i := range kept.registers {
		// A scaling that is masked takes no time over the subnormals that it would make.
		if def := b.f.Insts[x.at(i)]; def.Op == ir.OpScale && def.Type == x.irType() && def.Args[2] == 0 {
			def.Result, def.Args[2] = 0, bits.at(i)
			kept.registers[i] = b.pure(ir.Vector, def)
		}
	}
	return kept
}

// Any returns whether m holds in some lane.
func (m Mask) Any() Cond {
	b := m.bits.b
	if !m.bits.fillsRegisters() {
		m = m.And(Whole(m.bits.lanes).mask(b, m.bits.dtype))
	}
	union := m.bits.registers[0]
	for _, r := range m.bits.registers[1:] {
		union = b.pure(b.maskClass(), ir.Inst{Op: ir.OpOr, Type: m.irType(), Args: [5]ir.Value{union, r}})
	}
	return Int{b: b, v: b.pure(ir.Scalar, ir.Inst{Op: ir.OpAny, Type: m.irType(), Args: [5]ir.Value{union}})}.NotZero()
}

// Spread is as [Vec.Spread].
func (m Mask) Spread(lanes int) Mask { return Mask{m.bits.Spread(lanes)} }
