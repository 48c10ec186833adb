package arm64

import (
	"math/bits"

	"github.com/plait-go/plait/internal/jit/ir"
)

// Forms by the bytes that they move, or by type.
var (
	vectorLoads  = [...]string{4: "ldr s", 8: "ldr d", 16: "ldr q"}
	vectorStores = [...]string{1: "str b", 2: "str h", 4: "str s", 8: "str d", 16: "str q"}
	splatLoads   = [...]string{4: "ld1r 4s", 8: "ld1r 2d"}
	laneLoads    = [...][]string{1: {"ld1 b0"}, 2: {"ld1 h0"}, 4: {"ld1 s0", "ld1 s1", "ld1 s2", "ld1 s3"}, 8: {"ld1 d0", "ld1 d1"}}
	scalarStores = [...]string{4: "str w", 8: "str x"}
	scalarLoads  = [...]string{ir.I8: "ldrsb", ir.U8: "ldrb", ir.I16: "ldrsh", ir.U16: "ldrh", ir.I32: "ldrsw", ir.U32: "ldr w", ir.I64: "ldr x", ir.U64: "ldr x"}
)

func (e *emitter) memoryOp() {
	switch in := e.in; {
	case in.Op == ir.OpLoad && e.f.Values[in.Result].Class == ir.Scalar:
		e.access(scalarLoads[in.Type], e.dst)
	case in.Op == ir.OpLoad && in.Splat:
		e.access(splatLoads[in.Size], e.dst)
	case in.Op == ir.OpLoad:
		e.access(vectorLoads[in.Size], e.dst)
	case in.Op == ir.OpLoadFirst:
		e.loadFirst()
	case in.Op == ir.OpGather:
		e.gather()
	case in.Op == ir.OpStore && e.f.Values[in.Args[0]].Class == ir.Scalar:
		e.access(scalarStores[in.Size], e.a)
	case in.Op == ir.OpStore:
		e.access(vectorStores[in.Size], e.a)
	case in.Op == ir.OpStoreFirst:
		e.storeFirst()
	case in.Op == ir.OpPrefetch:
		e.access([...]string{1: "prfm l1", 2: "prfm l2"}[in.Imm], 0)
	}
}

// address returns that of the instruction, without any index.
func (e *emitter) address() (base uint8, offset int) {
	switch offset = int(e.in.Offset); e.in.Space {
	case ir.Arguments:
		return argumentsRegister, offset
	case ir.Table:
		return tableRegister, offset
	case ir.Scratch:
		return scratchRegister, offset + e.f.Words
	case ir.Words:
		return scratchRegister, offset
	default:
		return e.register(e.in.Args[ir.Base]), offset
	}
}

// access emits a load or a store at the instruction's address.
func (e *emitter) access(name string, register uint8) {
	base, offset := e.address()
	if field := forms[name].imm; offset != 0 && (field.width == 0 || !field.holds(offset)) {
		e.addImmediate(addressTemp, base, offset)
		base, offset = addressTemp, 0
	}
	e.emit(name, register, base, 0, offset)
}

func log2(n int) int { return bits.TrailingZeros(uint(n)) }

// inPieces moves all the elements of the instruction, or none, or as many as count in pieces whose sizes are its bits.
// pieces finds the address in addressTemp.
func (e *emitter) inPieces(count uint8, whole, pieces func()) {
	e.emit("cmp imm", 0, count, 0, int(e.in.Size)/e.in.Type.Size())
	ragged := e.branch("b.lt", 0, 0)
	whole()
	done := e.branch("b", 0, 0)
	e.land(ragged)
	e.emit("cmp imm", 0, count, 0, 0)
	none := e.branch("b.le", 0, 0)
	base, offset := e.address()
	e.addImmediate(addressTemp, base, offset)
	pieces()
	e.land(none)
	e.land(done)
}

func (e *emitter) ifPiece(count uint8, bytes int, move func()) {
	absent := e.branch("tbz", count, uint8(log2(bytes/e.in.Type.Size())))
	move()
	e.land(absent)
}

// loadFirst starts from the end, and rotates what it has upwards to make room for each piece.
func (e *emitter) loadFirst() {
	dst, count, size := e.dst, e.a, e.in.Type.Size()
	e.emit("movi", dst, 0, 0, 0)
	e.inPieces(count, func() { e.access(vectorLoads[e.in.Size], dst) }, func() {
		e.emit("add", addressTemp, addressTemp, count, log2(size))
		for bytes := size; bytes < int(e.in.Size); bytes *= 2 {
			e.ifPiece(count, bytes, func() {
				e.addImmediate(addressTemp, addressTemp, -bytes)
				if bytes > size {
					e.emit("ext", dst, dst, dst, 16-bytes)
				}
				e.emit(laneLoads[bytes][0], dst, addressTemp, 0, 0)
			})
		}
	})
}

func (e *emitter) storeFirst() {
	v, count, size := e.a, e.b, e.in.Type.Size()
	e.inPieces(count, func() { e.access(vectorStores[e.in.Size], v) }, func() {
		e.moveVector(vectorTemp, v)
		for bytes := int(e.in.Size) / 2; bytes >= size; bytes /= 2 {
			e.ifPiece(count, bytes, func() {
				e.emit(vectorStores[bytes], vectorTemp, addressTemp, 0, 0)
				if bytes > size {
					e.addImmediate(addressTemp, addressTemp, bytes)
					e.emit("ext", vectorTemp, vectorTemp, vectorTemp, bytes)
				}
			})
		}
	})
}

func (e *emitter) gather() {
	size := e.in.Type.Size()
	for lane, load := range laneLoads[size] {
		e.emit([...]string{4: "smov", 8: "umov"}[size], addressTemp, e.a, 0, lane)
		e.emit("add", addressTemp, e.b, addressTemp, log2(size))
		if lane == 0 {
			load = vectorLoads[size] // which does not wait for what was in the register
		}
		e.emit(load, e.dst, addressTemp, 0, 0)
	}
}
