package main

import (
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	tileRows   = 6
	thinRows   = 2
	depthSteps = 4 // in one turn of the loop over k
	cacheLine  = 64
)

// gemm emits microkernels for each tile up to the largest, whose sums take three quarters of the registers.
func gemm(m *machine) {
	var direct, indirect strings.Builder
	for rows := 1; rows <= tileRows; rows++ {
		var names [2][]string
		for vectors := 1; vectors <= m.widestTile(); vectors++ {
			names[0] = append(names[0], m.gemmTile(rows, vectors, false))
			names[1] = append(names[1], m.gemmTile(rows, vectors, true))
		}
		fmt.Fprintf(&direct, "{%s},\n", strings.Join(names[0], ", "))
		fmt.Fprintf(&indirect, "{%s},\n", strings.Join(names[1], ", "))
	}
	m.row("Gemm: &Gemm{Lanes: %d, MasksB: %v, Repeats: true, Direct: [][]Tile{\n%s}, Indirect: [][]Tile{\n%s}}", m.lanes(), m.isa == avx512, &direct, &indirect)
}

func (m *machine) widestTile() int { return map[isa]int{avx2: 2, avx512: 4}[m.isa] }

// fieldOf returns a field of a struct. The assembler takes its offset from the Go declaration, by way of go_asm.h.
func fieldOf(typ string, address reg.Register, name string) operand.Mem {
	return operand.Mem{Base: address, Symbol: operand.Symbol{Name: typ + "_" + name}}
}

func field(args reg.Register, name string) operand.Mem { return fieldOf("TileArgs", args, name) }

// tile is a microkernel while it is being written.
type tile struct {
	*machine
	args reg.Register
	sums []vec
	mask reg.Register // on AVX-512, of the lanes of the last vector
}

func (t *tile) load(name string) reg.Register {
	r := t.GP64()
	t.MOVQ(field(t.args, name), r)
	return r
}

func (m *machine) gemmTile(rows, vectors int, indirect bool) string {
	stem := map[bool]string{false: "gemm", true: "conv"}[indirect]
	name := m.function(fmt.Sprintf("%s%dx%d", stem, rows, vectors*m.lanes()), "args *TileArgs")
	t := &tile{machine: m, args: m.param("args"), sums: make([]vec, rows)}
	if m.isa == avx512 {
		t.mask = m.firstLanes(t.load("Last"))
	}
	restore, again := t.flushSubnormals(), m.newLabel("tile")
	m.here(again)
	for i := range t.sums {
		for range vectors {
			t.sums[i] = append(t.sums[i], m.zero()...)
		}
	}
	c, cRow := t.load("C"), t.load("CRow")
	for range rows {
		for j := range vectors {
			m.PREFETCHT0(operand.Mem{Base: c, Disp: j * m.isa.bytes})
		}
		m.ADDQ(cRow, c)
	}
	if indirect {
		t.multiplyTaps()
	} else {
		t.multiplyRows()
	}
	t.finish()
	t.repeat(again)
	restore()
	m.ret()
	return name
}

// repeat goes on to the next tile, if there is one. The addresses stay within their objects, so the collector need not know.
func (t *tile) repeat(again operand.LabelRef) {
	t.ifPresent(t.load("More"), func() {
		t.DECQ(field(t.args, "More"))
		steps := t.GP64()
		t.LEAQ(field(t.args, "Next"), steps)
		for _, name := range []string{"A", "B", "C", "Addend", "Bias", "Ahead"} {
			step := t.GP64()
			t.MOVQ(fieldOf("TileSteps", steps, name), step)
			t.ADDQ(step, field(t.args, name))
		}
		t.JMP(again)
	})
}

// flushSubnormals sets FTZ and DAZ where Flush asks for it: Intel's processors take some 150 cycles for a subnormal.
func (t *tile) flushSubnormals() (restore func()) {
	const flushToZero, denormalsAreZero = 1 << 15, 1 << 6
	saved, changed := t.AllocLocal(4), t.AllocLocal(4)
	t.ifPresent(t.load("Flush"), func() {
		mode := t.GP32()
		t.VSTMXCSR(saved)
		t.MOVL(saved, mode)
		t.ORL(operand.U32(flushToZero|denormalsAreZero), mode)
		t.MOVL(mode, changed)
		t.VLDMXCSR(changed)
	})
	return func() { t.ifPresent(t.load("Flush"), func() { t.VLDMXCSR(saved) }) }
}

func (t *tile) multiplyRows() {
	a, aRow := t.load("A"), t.load("ARow")
	// An address can reach three rows from one base.
	bases := []reg.Register{a}
	if len(t.sums) > 3 {
		lower := t.GP64()
		t.LEAQ(operand.Mem{Base: a, Index: aRow, Scale: 2}, lower)
		t.ADDQ(aRow, lower)
		bases = append(bases, lower)
	}
	t.loopOverK(t.load("B"), t.load("BRow"), t.load("Ahead"), bases, func(i int) operand.Mem {
		if i%3 == 0 {
			return operand.Mem{Base: bases[i/3]}
		}
		return operand.Mem{Base: bases[i/3], Index: aRow, Scale: uint8(i % 3)}
	})
}

func (t *tile) multiplyTaps() {
	table, taps, b, bRow, ahead := t.load("A"), t.load("Taps"), t.load("B"), t.load("BRow"), t.load("Ahead")
	loop, offset := t.newLabel("tap"), t.GP64()
	t.here(loop)
	rows := make([]reg.Register, len(t.sums))
	for i := range rows {
		rows[i] = t.GP64()
		t.MOVQ(operand.Mem{Base: table, Disp: 8 * i}, rows[i])
	}
	t.MOVQ(field(t.args, "Shift"), offset)
	t.loopOverK(b, bRow, ahead, []reg.Register{offset}, func(i int) operand.Mem { return operand.Mem{Base: rows[i], Index: offset, Scale: 1} })
	t.ADDQ(field(t.args, "ARow"), table)
	t.DECQ(taps)
	t.JNZ(loop)
}

// maskAt returns the mask if vector j is the last of a row.
func (t *tile) maskAt(j int, mask reg.Register) reg.Register {
	if j < len(t.sums[0])-1 {
		return nil
	}
	return mask
}

func (t *tile) loadRow(row, mask reg.Register) vec {
	return t.each(func(j int, r reg.Register) {
		t.loadVector(operand.Mem{Base: row, Disp: j * t.isa.bytes}, t.maskAt(j, mask), r)
	}, t.sums[0])
}

// finish has a second copy for ragged tiles on AVX2, where masked stores are slow.
func (t *tile) finish() {
	if t.isa == avx512 {
		t.addAndStore(t.mask)
		return
	}
	ragged, done, last := t.newLabel("ragged"), t.newLabel("done"), t.load("Last")
	t.CMPQ(last, operand.U8(t.lanes()))
	t.JNE(ragged)
	t.addAndStore(nil)
	t.JMP(done)
	t.here(ragged)
	t.addAndStore(t.firstLanes(last))
	t.here(done)
}

func (t *tile) addAndStore(mask reg.Register) {
	addRow := func(sums, values vec) {
		for j, sum := range sums {
			byType(t.machine, t.VADDPS, t.VADDPD)(values[j], sum, sum)
		}
	}
	bias := t.load("Bias")
	t.ifPresent(bias, func() {
		values := t.loadRow(bias, mask)
		for _, sums := range t.sums {
			addRow(sums, values)
		}
	})
	addend := t.load("Addend")
	t.ifPresent(addend, func() {
		for _, sums := range t.sums {
			addRow(sums, t.loadRow(addend, mask))
			t.ADDQ(field(t.args, "AddendRow"), addend)
		}
	})
	t.clamp(t.load("Limits"), t.sums...)
	c := t.load("C")
	for _, sums := range t.sums {
		for j, sum := range sums {
			t.storeVector(sum, t.maskAt(j, mask), operand.Mem{Base: c, Disp: j * t.isa.bytes})
		}
		t.ADDQ(field(t.args, "CRow"), c)
	}
}

// clamp limits values in place to a pair of bounds, if there is one. NaN stays.
func (m *machine) clamp(limits reg.Register, values ...vec) {
	m.ifPresent(limits, func() {
		low, high := m.broadcast(operand.Mem{Base: limits}), m.broadcast(operand.Mem{Base: limits, Disp: m.dtype.size})
		for _, v := range values {
			for _, r := range v {
				byType(m, m.VMAXPS, m.VMAXPD)(r, low[0], r)
				byType(m, m.VMINPS, m.VMINPD)(r, high[0], r)
			}
		}
	})
}
