package jit

import (
	"math"

	"github.com/plait-go/plait/internal/jit/ir"
)

// And returns x & y. Like the next four it takes floats too, by their bits.
func (x Vec) And(y Vec) Vec { return apply(ir.OpAnd, x, y) }

// AndNot returns x &^ y.
func (x Vec) AndNot(y Vec) Vec { return apply(ir.OpAndNot, y, x) }

// Or returns x | y.
func (x Vec) Or(y Vec) Vec { return apply(ir.OpOr, x, y) }

// Xor returns x ^ y.
func (x Vec) Xor(y Vec) Vec { return apply(ir.OpXor, x, y) }

// Not returns ^x.
func (x Vec) Not() Vec {
	if x.has(ir.OpNot) {
		return apply(ir.OpNot, x)
	}
	return x.Xor(x.ConstBits(math.MaxUint64))
}

func (x Vec) shift(op ir.Op, n int) Vec {
	require(x.dtype.IsInteger() && n >= 0, "a shift is of integers, by a count that is not negative")
	switch {
	case n == 0:
		return x
	case n >= x.width():
		return x.b.Zero(x.dtype, x.lanes)
	default:
		return each(ir.Vector, ir.Inst{Op: op, Type: x.irType(), Imm: int32(n)}, x)
	}
}

// ShiftLeft returns x << n, of integers.
func (x Vec) ShiftLeft(n int) Vec { return x.shift(ir.OpShiftLeft, n) }

// ShiftRight returns x >> n, which keeps the sign of a signed dtype.
func (x Vec) ShiftRight(n int) Vec {
	switch {
	case !x.dtype.IsSigned():
		return x.shift(ir.OpShiftRight, n)
	case x.has(ir.OpShiftRight):
		return x.shift(ir.OpShiftRight, min(n, x.width()-1))
	default:
		return x.keepingSign(func(u Vec) Vec { return u.ShiftRight(n) })
	}
}

// keepingSign makes a signed shift of an unsigned one.
func (x Vec) keepingSign(shift func(Vec) Vec) Vec {
	ones := x.Less(x.Const(0)).Keep(x.Const(-1))
	return shift(x.Xor(ones).Unsigned()).Signed().Xor(ones)
}

// RotateLeft rotates the bits of an unsigned x by n, which is less than their number.
func (x Vec) RotateLeft(n int) Vec {
	require(x.dtype.IsUnsigned() && n < x.width(), "a rotation is of unsigned integers, by less than their width")
	if x.has(ir.OpRotateLeft) {
		return x.shift(ir.OpRotateLeft, n)
	}
	return x.ShiftLeft(n).Or(x.ShiftRight(x.width() - n))
}

// ShiftLeftBy shifts each lane by that of n, read as unsigned. A large count shifts everything out.
func (x Vec) ShiftLeftBy(n Vec) Vec {
	if count, ok := n.constant(); ok {
		return x.ShiftLeft(int(min(count, 64)))
	}
	if x.has(ir.OpShiftBy) {
		return apply(ir.OpShiftBy, x, x.shiftCount(n))
	}
	return apply(ir.OpShiftLeftBy, x, n.Bitcast(x.dtype))
}

// ShiftRightBy is as [Vec.ShiftLeftBy], and keeps the sign of a signed dtype.
func (x Vec) ShiftRightBy(n Vec) Vec {
	switch count, isConstant := n.constant(); {
	case isConstant:
		return x.ShiftRight(int(min(count, 64)))
	case x.has(ir.OpShiftBy):
		return apply(ir.OpShiftBy, x, x.shiftCount(n).Neg())
	case x.has(ir.OpShiftRightBy) || !x.dtype.IsSigned():
		return apply(ir.OpShiftRightBy, x, n.Bitcast(x.dtype))
	default:
		return x.keepingSign(func(u Vec) Vec { return u.ShiftRightBy(n) })
	}
}

// shiftCount brings a count within the byte that OpShiftBy reads.
func (x Vec) shiftCount(n Vec) Vec {
	count := n.Unsigned()
	return count.Min(count.Const(float64(x.width()))).Bitcast(x.dtype)
}
