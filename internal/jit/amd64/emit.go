package amd64

import "github.com/plait-go/plait/internal/jit/ir"

// emitter turns the instructions of one function into machine code.
type emitter struct {
	assembler
	machine *Machine
	f       *ir.Func
	open    []forward // for each open branch its jump, and for each open loop its start
	// The flags say whether this register is zero, as long as the code has this length.
	tested    operand
	testedEnd int

	in           *ir.Inst
	dst, a, b, c operand
	temps        [2]uint8
}

// Emit implements [ir.Machine].
func (m *Machine) Emit(f *ir.Func, listing *[]ir.Line) []byte {
	e := emitter{assembler: assembler{encoding: m.encoding, code: make([]byte, 0, 8*len(f.Insts)), listing: listing}, machine: m, f: f}
	for i := range f.Insts {
		in := &f.Insts[i]
		e.in, e.temps = in, f.Temps[i]
		e.dst, e.a, e.b, e.c = e.operand(in.Result), e.operand(in.Args[0]), e.operand(in.Args[1]), e.operand(in.Args[2])
		switch {
		case in.Op == ir.OpCopy:
			e.move(e.dst, e.a)
		case in.Op.IsControl():
			e.control()
		case in.Type == ir.Int:
			e.scalarOp()
		case in.Op.HasEffect() || (in.Op >= ir.OpLoad && in.Op <= ir.OpGather):
			e.memoryOp()
		default:
			e.vectorOp()
		}
	}
	e.emit("vzeroupper")
	e.emit("ret")
	return e.code
}

func (e *emitter) operand(v ir.Value) operand {
	if v == ir.InMemory {
		return e.address()
	}
	switch info := e.f.Values[v]; info.Class {
	case ir.Scalar:
		return general(info.Register)
	case ir.Vector:
		return vector(info.Register, e.machine.bytes)
	case ir.Mask:
		return maskRegister(info.Register)
	default:
		return operand{}
	}
}

// returnAddress is the bytes between RSP and the caller's frame.
const returnAddress = 8

// address returns that of the instruction.
func (e *emitter) address() operand {
	in := e.in
	at := memory(e.f.Values[in.Args[ir.Base]].Register, int(in.Offset), int(in.Size))
	switch in.Space {
	case ir.Arguments:
		at.register = rdi
	case ir.Table:
		at.register = rsi
	case ir.Scratch:
		at.register, at.value = rdx, at.value+int32(e.f.Words)
	case ir.Words:
		at.register, at.value = rsp, at.value+returnAddress
	}
	if index := in.Args[ir.Index]; index > 0 {
		at = at.indexed(e.operand(index), int(in.Shift))
	}
	if in.Splat {
		at.copies = uint8(e.machine.bytes) / in.Size
	}
	return at
}

// move copies a register, or loads one.
func (e *emitter) move(dst, src operand) {
	switch {
	case dst == src:
	case dst.kind == generalKind:
		e.emit("mov", dst, src)
	case dst.kind == maskKind && src.kind == memoryKind:
		e.emit("kmovw", dst, src.sized(2))
	case dst.kind == maskKind:
		e.emit("kmovw", dst, src)
	case src.kind == vectorKind:
		e.emit("vmovaps", dst, src)
	default:
		e.loadVector(dst, src)
	}
}

var jumps = [...]string{ir.Equal: "je", ir.NotEqual: "jne", ir.Less: "jl", ir.GreaterEqual: "jge", ir.Greater: "jg", ir.LessEqual: "jle"}

func (e *emitter) control() {
	last := len(e.open) - 1
	switch e.in.Op {
	case ir.OpIf:
		e.compare()
		e.open = append(e.open, e.jump(jumps[e.in.Cond.Not()]))
	case ir.OpElse:
		skipped := e.open[last]
		e.open[last] = e.jump("jmp")
		e.land(skipped)
	case ir.OpEndIf:
		e.land(e.open[last])
		e.open = e.open[:last]
	case ir.OpLoop:
		e.open = append(e.open, forward{end: len(e.code)})
	case ir.OpRepeatIf:
		e.compare()
		e.aim(e.jump(jumps[e.in.Cond]), e.open[last].end)
		e.open = e.open[:last]
	}
	e.tested = operand{}
}

func (e *emitter) compare() {
	switch {
	case e.b.kind != 0:
		e.emit("cmp", e.a, e.b)
	case e.in.Imm != 0 || e.in.Cond > ir.NotEqual || e.tested != e.a || e.testedEnd != len(e.code):
		e.emit("cmp imm", e.a, immediate(int(e.in.Imm)))
	}
}

var scalarNames = [ir.OpCount]string{
	ir.OpAdd: "add", ir.OpSub: "sub", ir.OpMul: "imul", ir.OpAnd: "and", ir.OpOr: "or", ir.OpXor: "xor",
	ir.OpShiftLeft: "shl", ir.OpShiftRight: "sar", ir.OpMin: "cmovg", ir.OpMax: "cmovl",
}

func (e *emitter) scalarOp() {
	dst, a, b, op, imm := e.dst, e.a, e.b, e.in.Op, int(e.in.Imm)
	if dst == b {
		a, b = b, a // only subtraction minds, and its result is apart
	}
	switch {
	case op == ir.OpConst:
		e.emit("mov imm", dst, immediate(imm))
	case op == ir.OpAddress:
		e.emit("lea", dst, e.address())
	case op == ir.OpAdd && b.kind == 0 && dst == a:
		e.addImmediate(dst, imm)
	case op == ir.OpAdd && b.kind == 0:
		e.emit("lea", dst, memory(a.register, imm, 0))
	case op == ir.OpAdd && b.kind == generalKind && dst != a:
		e.emit("lea", dst, memory(a.register, 0, 0).indexed(b, 0))
	case b.kind == 0:
		e.move(dst, a)
		e.emit(scalarNames[op], dst, immediate(imm))
	default:
		e.move(dst, a)
		if op == ir.OpMin || op == ir.OpMax {
			e.emit("cmp", dst, b)
		}
		e.emit(scalarNames[op], dst, b)
	}
}

func (e *emitter) addImmediate(dst operand, value int) {
	if value == int(int8(value)) {
		e.emit("add imm8", dst, immediate(value))
	} else {
		e.emit("add imm", dst, immediate(value))
	}
	e.tested, e.testedEnd = dst, len(e.code)
}
