package jit

import (
	"encoding/binary"
	"math/bits"

	"github.com/plait-go/plait/internal/jit/ir"
)

// Int is a signed scalar of 64 bits, which wraps.
type Int struct {
	b        *Builder
	v        ir.Value // or none, for a constant
	constant int
}

// Const returns a scalar constant.
func (b *Builder) Const(value int) Int { return Int{b: b, constant: value} }

// Int returns a field of the kernel's arguments.
func (b *Builder) Int(field *int) Int { return Field(b, field).word() }

// isImmediate reports whether a number may stand in code. Larger ones go into the table, so that no input can spell
// instructions there.
func isImmediate(value int) bool { return value > -1<<20 && value < 1<<20 }

func (x Int) is(value int) bool { return x.v == 0 && x.constant == value }

func (x Int) register() ir.Value {
	switch {
	case x.v != 0:
		return x.v
	case isImmediate(x.constant):
		return x.b.pure(ir.Scalar, ir.Inst{Op: ir.OpConst, Type: ir.Int, Imm: int32(x.constant)})
	default:
		return x.b.addToTable(binary.LittleEndian.AppendUint64(nil, uint64(x.constant))).word().v
	}
}

func (x Int) withImmediate(op ir.Op, imm int) Int {
	return Int{b: x.b, v: x.b.pure(ir.Scalar, ir.Inst{Op: op, Type: ir.Int, Args: [5]ir.Value{x.register()}, Imm: int32(imm)})}
}

// binary gives folded if both operands are constants.
func (x Int) binary(op ir.Op, y Int, folded int) Int {
	if x.v == 0 && y.v == 0 {
		return x.b.Const(folded)
	}
	return Int{b: x.b, v: x.b.pure(ir.Scalar, ir.Inst{Op: op, Type: ir.Int, Args: [5]ir.Value{x.register(), y.register()}})}
}

// Plus returns x + n.
func (x Int) Plus(n int) Int { return x.Add(x.b.Const(n)) }

// Times returns x × n.
func (x Int) Times(n int) Int { return x.Mul(x.b.Const(n)) }

// Add returns x + y.
func (x Int) Add(y Int) Int {
	if x.v == 0 {
		x, y = y, x
	}
	switch {
	case y.is(0):
		return x
	case x.v != 0 && y.v == 0 && isImmediate(y.constant):
		return x.withImmediate(ir.OpAdd, y.constant)
	default:
		return x.binary(ir.OpAdd, y, x.constant+y.constant)
	}
}

// Sub returns x - y.
func (x Int) Sub(y Int) Int {
	if y.v == 0 {
		return x.Plus(-y.constant)
	}
	return x.binary(ir.OpSub, y, 0)
}

// Mul returns x × y.
func (x Int) Mul(y Int) Int {
	if x.v == 0 {
		x, y = y, x
	}
	switch {
	case y.is(0):
		return y
	case y.v == 0 && y.constant > 0 && isPowerOfTwo(y.constant):
		return x.ShiftLeft(log2(y.constant))
	default:
		return x.binary(ir.OpMul, y, x.constant*y.constant)
	}
}

func isPowerOfTwo(n int) bool { return bits.OnesCount(uint(n)) == 1 }
func log2(n int) int          { return bits.TrailingZeros(uint(n)) }

// And returns x & y.
func (x Int) And(y Int) Int { return x.binary(ir.OpAnd, y, x.constant&y.constant) }

// Or returns x | y.
func (x Int) Or(y Int) Int { return x.binary(ir.OpOr, y, x.constant|y.constant) }

// Xor returns x ^ y.
func (x Int) Xor(y Int) Int { return x.binary(ir.OpXor, y, x.constant^y.constant) }

// Min returns the lower of x and y.
func (x Int) Min(y Int) Int { return x.binary(ir.OpMin, y, min(x.constant, y.constant)) }

// Max returns the higher of x and y.
func (x Int) Max(y Int) Int { return x.binary(ir.OpMax, y, max(x.constant, y.constant)) }

// ShiftLeft returns x << n, for n from 0 to 63.
func (x Int) ShiftLeft(n int) Int { return x.shift(ir.OpShiftLeft, n, x.constant<<n) }

// ShiftRight returns x >> n, which keeps the sign, for n from 0 to 63.
func (x Int) ShiftRight(n int) Int { return x.shift(ir.OpShiftRight, n, x.constant>>n) }

func (x Int) shift(op ir.Op, n, folded int) Int {
	require(n < 64, "a scalar is shifted by more than 63")
	switch {
	case x.v == 0:
		return x.b.Const(folded)
	case n == 0:
		return x
	default:
		return x.withImmediate(op, n)
	}
}

// Cond is a comparison of scalars, which decides a branch or a loop.
type Cond struct {
	cond ir.Cond
	x, y Int
}

// Equal returns x == y.
func (x Int) Equal(y Int) Cond { return Cond{ir.Equal, x, y} }

// NotEqual returns x != y.
func (x Int) NotEqual(y Int) Cond { return Cond{ir.NotEqual, x, y} }

// Less returns x < y.
func (x Int) Less(y Int) Cond { return Cond{ir.Less, x, y} }

// LessEqual returns x <= y.
func (x Int) LessEqual(y Int) Cond { return Cond{ir.LessEqual, x, y} }

// Greater returns x > y.
func (x Int) Greater(y Int) Cond { return Cond{ir.Greater, x, y} }

// GreaterEqual returns x >= y.
func (x Int) GreaterEqual(y Int) Cond { return Cond{ir.GreaterEqual, x, y} }

// NotZero returns x != 0.
func (x Int) NotZero() Cond { return x.NotEqual(x.b.Const(0)) }

// Not returns the opposite of c.
func (c Cond) Not() Cond { return Cond{c.cond.Not(), c.x, c.y} }

// known returns the outcome of a comparison of constants.
func (c Cond) known() (holds, ok bool) {
	x, y := c.x.constant, c.y.constant
	outcomes := [...]bool{ir.Equal: x == y, ir.NotEqual: x != y, ir.Less: x < y, ir.GreaterEqual: x >= y, ir.Greater: x > y, ir.LessEqual: x <= y}
	return outcomes[c.cond], c.x.v == 0 && c.y.v == 0
}

func (c Cond) inst(op ir.Op) ir.Inst {
	in := ir.Inst{Op: op, Type: ir.Int, Cond: c.cond, Args: [5]ir.Value{c.x.register()}}
	if c.y.v == 0 && isImmediate(c.y.constant) {
		in.Imm = int32(c.y.constant)
	} else {
		in.Args[1] = c.y.register()
	}
	return in
}
