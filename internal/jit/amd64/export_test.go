package amd64

import "github.com/plait-go/plait/internal/jit/ir"

// EveryAddress encodes each base with each index, and with displacements at the ends of every size that they have.
func EveryAddress(m *Machine) []ir.Line {
	var lines []ir.Line
	a := assembler{encoding: m.encoding, listing: &lines}
	registers := uint8(m.bytes / 2)
	for base := range uint8(16) {
		for i, offset := range []int{0, 1, 4, 127, 128, -128, -129, 127 * 4, 128 * 4, 127 * 64, 128 * 64, -128 * 64, -129 * 64, 1 << 19} {
			for index := range uint8(16) {
				at, v := memory(base, offset, m.bytes), vector((base+3*index+uint8(i))%registers, m.bytes)
				if index != rsp {
					at = at.indexed(general(index), i%4)
				}
				a.emit("vaddps", v, vector((5*base+index)%registers, m.bytes), at)
				a.emit("vbroadcastss", v, at.sized(4))
				a.emit("mov", general(v.register%16), at.sized(8))
			}
		}
	}
	return lines
}
