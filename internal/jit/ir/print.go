package ir

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
)

// String prints the function before it is lowered. Scalars are named s, vectors v, masks m and variables var.
// Constants and arguments stand where they are used.
func (f *Func) String() string {
	p := printer{Func: f, names: make([]string, len(f.Values)), constants: make([]*Inst, len(f.Values))}
	var text strings.Builder
	depth := 0
	for i := range f.Insts {
		in := &f.Insts[i]
		if in.IsConstant() {
			p.constants[in.Result] = in
			continue
		}
		if in.Op == OpElse || in.Op == OpEndIf || in.Op == OpRepeatIf {
			depth--
		}
		fmt.Fprintf(&text, "%s%s\n", strings.Repeat("  ", depth), p.statement(in))
		if in.Op == OpElse || in.Op == OpIf || in.Op == OpLoop {
			depth++
		}
	}
	return text.String()
}

type printer struct {
	*Func
	names     []string
	named     int
	constants []*Inst
}

func (p *printer) statement(in *Inst) string {
	var operands []string
	for _, v := range in.Args[:Base] {
		if v > 0 {
			operands = append(operands, p.operand(v, in.Type))
		}
	}
	if in.Imm != 0 || (in.Type == Int && in.Op != OpAddress && in.Args[1] == 0) {
		operands = append(operands, fmt.Sprint(in.Imm))
	}
	switch {
	case in.Op == OpIf || in.Op == OpRepeatIf:
		return fmt.Sprint(in.Op, " ", operands[0], " ", in.Cond, " ", operands[1])
	case in.Op.IsControl() || in.Op == OpFence || in.Op == OpFlushOn || in.Op == OpFlushOff:
		return in.Op.String()
	case in.Op == OpCopy:
		return p.name(in.Result) + " = " + operands[0]
	case in.Args[Base] > 0 || in.Space != Pointer:
		operands = append(operands, p.address(in))
	}
	text := fmt.Sprint(in.Op, ".", in.Type, " ", strings.Join(operands, ", "))
	if in.Result > 0 {
		return p.name(in.Result) + " = " + text
	}
	return text
}

func (p *printer) name(v Value) string {
	if p.names[v] == "" {
		prefix := [classCount]string{Scalar: "s", Vector: "v", Mask: "m"}[p.Values[v].Class]
		if p.Values[v].Variable {
			prefix = "var"
		}
		p.named++
		p.names[v] = fmt.Sprint(prefix, p.named)
	}
	return p.names[v]
}

func (p *printer) operand(v Value, t Type) string {
	switch c := p.constants[v]; {
	case c == nil:
		return p.name(v)
	case c.Op == OpZero || c.Op == OpConst:
		return fmt.Sprint(c.Imm)
	case c.Op == OpAddress:
		return "&" + p.address(c)
	case c.Space == Table:
		return elements(p.Table[c.Offset:][:c.Size], t)
	default:
		return fmt.Sprintf("args[%d]", c.Offset)
	}
}

func (p *printer) address(in *Inst) string {
	text := [...]string{Arguments: "args", Table: "table", Scratch: "scratch", Words: "words"}[in.Space]
	if in.Space == Pointer {
		text = p.operand(in.Args[Base], Int)
	}
	if in.Args[Index] > 0 {
		text += fmt.Sprintf(" + %s*%d", p.operand(in.Args[Index], Int), 1<<in.Shift)
	}
	if in.Offset != 0 {
		text += fmt.Sprintf(" + %d", in.Offset)
	}
	if in.Splat {
		text += ", splat"
	}
	return "[" + text + "]"
}

// elements prints the lanes of a constant, or one if they are all the same.
func elements(data []byte, t Type) string {
	var lanes []string
	for lane := range slices.Chunk(data, max(t.Size(), 4)) {
		var word [8]byte
		copy(word[:], lane)
		switch bits := binary.LittleEndian.Uint64(word[:]); t {
		case F32:
			lanes = append(lanes, fmt.Sprint(math.Float32frombits(uint32(bits))))
		case F64:
			lanes = append(lanes, fmt.Sprint(math.Float64frombits(bits)))
		default:
			lanes = append(lanes, fmt.Sprintf("%#x", bits))
		}
	}
	if len(slices.Compact(slices.Clone(lanes))) == 1 {
		return lanes[0]
	}
	return "{" + strings.Join(lanes, " ") + "}"
}
