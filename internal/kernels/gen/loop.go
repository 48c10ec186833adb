package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// page is how far ahead a long stream is fetched: Intel's processors stop their own fetching at the end of each.
const page = 4096

// span is the stretch of an array that one turn of a loop covers.
type span struct {
	m     *machine
	index reg.Register
	width int          // in vectors
	mask  reg.Register // the lanes that exist, in the last vector of an array; otherwise nil
}

// sweep emits loops over n elements: unrolled, then by single vectors, then one masked vector.
func (m *machine) sweep(n reg.Register, body func(span)) {
	index, left := m.GP64(), m.GP64()
	m.XORQ(index, index)
	m.MOVQ(n, left)
	for _, width := range []int{m.unroll, 1} {
		step := operand.U32(width * m.lanes())
		loop, done := m.newLabel("loop"), m.newLabel("done")
		m.CMPQ(left, step)
		m.JLT(done)
		m.here(loop)
		body(span{m: m, index: index, width: width})
		m.ADDQ(step, index)
		m.SUBQ(step, left)
		m.CMPQ(left, step)
		m.JGE(loop)
		m.here(done)
	}
	m.ifPresent(left, func() { body(span{m: m, index: index, width: 1, mask: m.firstLanes(left)}) })
}

// firstLanes returns a mask of count lanes, of at most a vector.
func (m *machine) firstLanes(count reg.Register) reg.Register {
	scratch := m.GP64()
	if m.isa == avx512 {
		mask := m.K()
		m.MOVQ(operand.I32(-1), scratch)
		m.BZHIQ(count, scratch, scratch)
		m.KMOVW(scratch.As32(), mask)
		return mask
	}
	const ones, zeros = operand.U64(1<<64 - 1), operand.U64(0)
	mask, back := m.YMM(), m.GP64()
	m.LEAQ(m.data("onesThenZeros", ones, ones, ones, ones, zeros, zeros, zeros, zeros).Offset(32), scratch)
	m.MOVQ(count, back)
	m.NEGQ(back)
	m.VMOVUPS(operand.Mem{Base: scratch, Index: back, Scale: uint8(m.dtype.size)}, mask)
	return mask
}

func (s span) address(array reg.Register, i int) operand.Mem {
	return operand.Mem{Base: array, Index: s.index, Scale: uint8(s.m.dtype.size), Disp: i * s.m.isa.bytes}
}

// loadVector reads the lanes of a mask, or all if that is nil. The others are zero, and their memory is not touched.
func (m *machine) loadVector(from operand.Mem, mask, to reg.Register) {
	switch {
	case mask == nil:
		m.VMOVUPS(from, to)
	case m.isa == avx512:
		byType(m, m.VMOVUPS_Z, m.VMOVUPD_Z)(from, mask, to)
	default:
		byType(m, m.VMASKMOVPS, m.VMASKMOVPD)(from, mask, to)
	}
}

func (m *machine) storeVector(from, mask reg.Register, to operand.Mem) {
	switch {
	case mask == nil:
		m.VMOVUPS(from, to)
	case m.isa == avx512:
		byType(m, m.VMOVUPS, m.VMOVUPD)(from, mask, to)
	default:
		m.storeInPieces(from, mask, to)
	}
}

// storeInPieces takes the place of AVX2's masked store, which AMD's processors run as some forty steps of microcode.
func (m *machine) storeInPieces(from, mask reg.Register, to operand.Mem) {
	words, at, rest, done := m.GP32(), m.GP64(), m.XMM(), m.newLabel("stored")
	ifAtLeast := func(count int, then func()) {
		fewer := m.newLabel("fewer")
		m.TESTL(operand.U32(1<<(count-1)), words)
		m.JZ(fewer)
		then()
		m.here(fewer)
	}
	piece := func(count int, store instruction, bringDown func()) {
		ifAtLeast(count, func() {
			store(rest, operand.Mem{Base: at})
			bringDown()
			m.SHRL(operand.U8(count), words)
			m.ADDQ(operand.U8(count*f32.size), at)
		})
	}
	m.VMOVMSKPS(mask, words)
	ifAtLeast(8, func() {
		m.VMOVUPS(from, to)
		m.JMP(done)
	})
	m.LEAQ(to, at)
	m.VMOVAPS(from.(reg.Vec).AsX(), rest)
	piece(4, m.VMOVUPS, func() { m.VEXTRACTF128(operand.U8(1), from, rest) })
	piece(2, m.VMOVSD, func() { m.VMOVHLPS(rest, rest, rest) })
	if m.dtype == f32 {
		ifAtLeast(1, func() { m.VMOVSS(rest, operand.Mem{Base: at}) })
	}
	m.here(done)
}

func (s span) load(array reg.Register) vec {
	return s.m.each(func(i int, r reg.Register) { s.m.loadVector(s.address(array, i), s.mask, r) }, make(vec, s.width))
}

func (s span) prefetch(array reg.Register, bytesAhead int) {
	for i := 0; i < s.width; i += cacheLine / s.m.isa.bytes {
		s.m.PREFETCHT0(s.address(array, i).Offset(bytesAhead))
	}
}

func (s span) store(array reg.Register, v vec) {
	for i := range s.width {
		s.m.storeVector(v.at(i), s.mask, s.address(array, i))
	}
}

// update replaces the lanes of a loop variable that the span covers by change(variable).
func (s span) update(variable vec, change func(vec) vec) {
	old := variable[:s.width]
	next := change(old)
	if s.mask != nil {
		next = s.m.choose(vec{s.mask}, next, old)
	}
	s.m.assign(variable, next)
}
