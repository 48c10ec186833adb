package arm64

import (
	"encoding/binary"
	"strconv"
	"strings"

	"github.com/plait-go/plait/internal/jit/ir"
)

// assembler encodes instructions.
type assembler struct {
	code    []byte
	listing *[]ir.Line
}

// instruction is a form and its fields. Those that the form lacks are zero.
type instruction struct {
	name    string
	d, n, m uint8
	imm     int
}

func (a *assembler) emit(name string, d, n, m uint8, imm int) {
	a.code = append(a.code, 0, 0, 0, 0)
	if a.listing != nil {
		*a.listing = append(*a.listing, ir.Line{})
	}
	a.write(len(a.code)-4, instruction{name, d, n, m, imm})
}

func (a *assembler) write(at int, in instruction) {
	f, known := forms[in.name]
	if !known {
		panic("jit: the instruction set has no " + in.name)
	}
	word := f.bits | uint32(in.d) | uint32(in.n)<<5
	if in.name == "tbz" {
		word |= uint32(in.m) << 19
	} else {
		word |= uint32(in.m) << 16
	}
	if f.imm.width > 0 {
		value := in.imm / f.imm.unit
		if f.imm.from > 0 {
			value = f.imm.from - value
		}
		word |= uint32(value) & (1<<f.imm.width - 1) << f.imm.at
	}
	binary.LittleEndian.PutUint32(a.code[at:], word)
	if a.listing != nil {
		(*a.listing)[at/4] = ir.Line{Form: in.name, Text: in.text(f), Bytes: binary.LittleEndian.AppendUint32(nil, word)}
	}
}

func (in instruction) text(f form) string {
	text, _, _ := strings.Cut(in.name, " ")
	numbers := map[rune]int{'D': int(in.d), 'N': int(in.n), 'M': int(in.m), 'B': int(in.m), 'I': in.imm}
	text += " "
	for _, letter := range f.syntax {
		if number, isField := numbers[letter]; isField {
			text += strconv.Itoa(number)
		} else {
			text += string(letter)
		}
	}
	return strings.TrimSpace(text)
}

// holds reports whether an unsigned field can take a value.
func (f field) holds(value int) bool {
	return value >= 0 && value%f.unit == 0 && value/f.unit < 1<<f.width
}

// forward is a branch whose target is still to come.
type forward struct {
	instruction
	at int
}

func (a *assembler) branch(name string, register, bit uint8) forward {
	a.emit(name, register, 0, bit, 0)
	return forward{instruction{name: name, d: register, m: bit}, len(a.code) - 4}
}

// land makes a branch go to the next instruction.
func (a *assembler) land(branch forward) { a.aim(branch, len(a.code)) }

// aim may cut a distance short only in code of more than [ir.MaxCode] bytes, which is never run.
func (a *assembler) aim(branch forward, target int) {
	branch.imm = target - branch.at
	a.write(branch.at, branch.instruction)
}
