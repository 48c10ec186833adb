package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// expand emits the kernel that lays complex numbers out for the real microkernels.
func expand(m *machine) {
	m.row("Expand: %s", m.function("expand", rowsParameters))
	evenSigns := m.binary(m.VUNPCKLPS, m.VUNPCKLPD, m.signBit(), m.zero())
	m.eachRow(2, func(s span, upper, lower reg.Register, pairs vec) {
		s.store(upper, pairs)
		s.store(lower, m.xor(m.swapPairs(pairs), evenSigns))
	})
}

// swapPairs exchanges each even lane with the next.
func (m *machine) swapPairs(v vec) vec {
	return m.each(func(i int, r reg.Register) {
		byType(m, m.VPERMILPS, m.VPERMILPD)(byType(m, operand.U8(0xb1), operand.U8(0x55)), v[i], r)
	}, v)
}
