package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func fill(m *machine) {
	m.row("Fill: %s", m.function("fill", "dst, value unsafe.Pointer, n int"))
	dst, value := m.param("dst"), m.broadcast(operand.Mem{Base: m.param("value")})
	m.simple().sweep(m.param("n"), func(s span) { s.store(dst, value) })
	m.ret()
}

// rows emits the copy of a matrix whose rows are too short for a call each.
func rows(m *machine) {
	if m.dtype != f32 {
		return
	}
	m.row("Rows: %s", m.function("rows", rowsParameters))
	m.eachRow(1, func(s span, dst, _ reg.Register, row vec) { s.store(dst, row) })
}

const rowsParameters = "dst unsafe.Pointer, dstRow int, src unsafe.Pointer, srcRow, rows, n int"

// eachRow emits the rest of a kernel that writes some rows for each that it reads.
func (m *machine) eachRow(written uint8, write func(s span, first, second reg.Register, row vec)) {
	dst, dstRow, src, srcRow, rows, n := m.param("dst"), m.param("dstRow"), m.param("src"), m.param("srcRow"), m.param("rows"), m.param("n")
	loop, second, ahead := m.newLabel("row"), m.GP64(), m.GP64()
	m.here(loop)
	m.LEAQ(operand.Mem{Base: dst, Index: dstRow, Scale: 1}, second)
	// Rows are short and far apart, so the processor would fetch none early.
	const rowsAhead = 8
	m.LEAQ(operand.Mem{Base: src, Index: srcRow, Scale: rowsAhead}, ahead)
	m.sweep(n, func(s span) {
		s.prefetch(ahead, 0)
		write(s, dst, second, s.load(src))
	})
	m.LEAQ(operand.Mem{Base: dst, Index: dstRow, Scale: written}, dst)
	m.ADDQ(srcRow, src)
	m.DECQ(rows)
	m.JNZ(loop)
	m.ret()
}

// shuffle emits the kernel that rearranges rows which are shorter than a vector.
func shuffle(m *machine) {
	if m.dtype != f32 {
		return
	}
	name := m.function("shuffle", "dst unsafe.Pointer, dstStep int, src unsafe.Pointer, srcStep, count int, picks *Pick, n int")
	m.row("Shuffle: &Shuffle{Words: %d, Run: %s}", m.lanes(), name)
	dst, dstStep, src, srcStep, count := m.param("dst"), m.param("dstStep"), m.param("src"), m.param("srcStep"), m.param("count")
	// eachVector emits the loop, and the kernel's return.
	eachVector := func(gather func(result reg.Register)) {
		next := m.newLabel("vector")
		m.here(next)
		result := m.zero()[0]
		gather(result)
		m.VMOVUPS(result, operand.Mem{Base: dst})
		m.ADDQ(dstStep, dst)
		m.ADDQ(srcStep, src)
		m.DECQ(count)
		m.JNZ(next)
		m.ret()
	}
	// A few picks stay in registers.
	for n := 1; n <= 3; n++ {
		more, cursor := m.newLabel("more"), m.param("picks")
		m.CMPQ(m.param("n"), operand.U8(n))
		m.JNE(more)
		var takes []func(result reg.Register)
		for range n {
			takes = append(takes, m.nextPick(cursor, src))
		}
		eachVector(func(result reg.Register) {
			for _, take := range takes {
				take(result)
			}
		})
		m.here(more)
	}
	eachVector(func(result reg.Register) {
		next, cursor, left := m.newLabel("pick"), m.param("picks"), m.param("n")
		m.here(next)
		m.nextPick(cursor, src)(result)
		m.DECQ(left)
		m.JNZ(next)
	})
}

// nextPick loads a pick and moves on. It returns what emits the taking of its words.
func (m *machine) nextPick(cursor, src reg.Register) func(result reg.Register) {
	offset := m.GP64()
	m.MOVQ(fieldOf("Pick", cursor, "Offset"), offset)
	words, from := m.whole(fieldOf("Pick", cursor, "Words"))[0], operand.Mem{Base: src, Index: offset, Scale: 1}
	m.LEAQ(fieldOf("Pick", cursor, "_size"), cursor)
	if m.isa == avx512 {
		mask := m.K()
		m.VPMOVD2M(words, mask)
		return func(result reg.Register) { m.VPERMPS(from, words, mask, result) }
	}
	return func(result reg.Register) {
		picked := m.register()
		m.VPERMPS(from, words, picked)
		m.VBLENDVPS(words, picked, result, result)
	}
}

// runs emits the kernels of gathers and scatters.
func runs(m *machine) {
	m.runsKernel("None", func(_ span, _ reg.Register, update vec) vec { return update })
	m.runsKernel("Add", func(s span, dst reg.Register, update vec) vec { return m.add(s.load(dst), update) })
}

func (m *machine) runsKernel(fn string, combine func(s span, dst reg.Register, update vec) vec) {
	m.row("Func: elem.%s, Runs: %s", fn, m.function("runs"+fn, "dst, src unsafe.Pointer, to, from *int, count, n int"))
	to, from, count, n := m.param("to"), m.param("from"), m.param("count"), m.param("n")
	loop := m.newLabel("run")
	m.here(loop)
	dst, src, ahead, distance := m.param("dst"), m.param("src"), m.param("src"), m.GP64()
	m.ADDQ(operand.Mem{Base: to}, dst)
	m.ADDQ(operand.Mem{Base: from}, src)
	// The processor cannot guess where later runs lie, so each run fetches one of them.
	const runsAhead = 4
	m.MOVQ(operand.U32(runsAhead+1), distance)
	m.CMPQ(count, distance)
	m.CMOVQLT(count, distance)
	m.ADDQ(operand.Mem{Base: from, Index: distance, Scale: 8, Disp: -8}, ahead)
	m.sweep(n, func(s span) {
		s.prefetch(ahead, 0)
		s.store(dst, combine(s, dst, s.load(src)))
	})
	m.ADDQ(operand.U8(8), to)
	m.ADDQ(operand.U8(8), from)
	m.DECQ(count)
	m.JNZ(loop)
	m.ret()
}

// stream emits the copy that spares a large result from being read into the cache only to be overwritten.
func stream(m *machine) {
	if m.dtype != f32 {
		return
	}
	m.row("Stream: %s", m.function("stream", "dst, src unsafe.Pointer, n int, x, y uintptr"))
	upcoming := []reg.Register{m.param("x"), m.param("y")}
	dst, src, n, loop := m.param("dst"), m.param("src"), m.param("n"), m.newLabel("loop")
	m.TESTQ(n, n)
	m.JNZ(loop)
	m.SFENCE()
	m.RET()
	m.here(loop)
	for offset := 0; offset < cacheLine; offset += m.isa.bytes {
		m.VMOVNTPS(m.whole(operand.Mem{Base: src, Disp: offset})[0], operand.Mem{Base: dst, Disp: offset})
	}
	for _, ahead := range upcoming {
		m.PREFETCHT1(operand.Mem{Base: ahead})
		m.ADDQ(operand.U8(cacheLine), ahead)
	}
	m.ADDQ(operand.U8(cacheLine), src)
	m.ADDQ(operand.U8(cacheLine), dst)
	m.DECQ(n)
	m.JNZ(loop)
	m.ret()
}
