package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// loopOverK adds K products to the sums. row addresses a row of a, by registers that move on with k.
func (t *tile) loopOverK(b, bRow, ahead reg.Register, moving []reg.Register, row func(i int) operand.Mem) {
	k := t.load("K")
	turns := func(steps int, turn func()) {
		loop, done := t.newLabel("loop"), t.newLabel("done")
		t.SUBQ(operand.U8(steps), k)
		t.JLT(done)
		t.here(loop)
		turn()
		for _, r := range moving {
			t.ADDQ(operand.U8(steps*t.dtype.size), r)
		}
		t.SUBQ(operand.U8(steps), k)
		t.JGE(loop)
		t.here(done)
		t.ADDQ(operand.U8(steps), k)
	}
	plain := func(steps int, prefetch func(depth int)) {
		turns(steps, func() {
			for depth := range steps {
				prefetch(depth)
				columns := t.loadRow(b, t.mask)
				t.ADDQ(bRow, b)
				t.addProducts(columns, row, depth)
			}
		})
	}
	nothing := func(int) {}
	switch {
	case len(t.sums[0]) == 1: // too few products to hide a prefetch behind
		plain(depthSteps, nothing)
	case len(t.sums) <= thinRows:
		gap := t.load("AheadGap")
		t.ifPresent(gap, func() { plain(depthSteps, t.prefetchQuarters(ahead, gap)) })
	default:
		if len(t.sums) >= tileRows-1 {
			t.ifDense(bRow, func() { turns(depthSteps, func() { t.denseTurn(b, ahead, row) }) })
		}
		plain(depthSteps, func(depth int) {
			for range (depth+1)*t.prefetches()/depthSteps - depth*t.prefetches()/depthSteps {
				t.PREFETCHT1(operand.Mem{Base: ahead})
				t.ADDQ(field(t.args, "AheadStep"), ahead)
			}
		})
	}
	plain(1, nothing)
}

// prefetches is how often a turn moves Ahead on.
func (t *tile) prefetches() int { return depthSteps * t.widestTile() * t.isa.bytes / (2 * cacheLine) }

// prefetchQuarters returns what emits a thin tile's prefetches for one depth. Memory bounds such a tile, and is read
// faster at four places than at one.
func (t *tile) prefetchQuarters(ahead, gap reg.Register) func(depth int) {
	const quarters = 4
	threeGaps, lines := t.GP64(), t.widestTile()*t.isa.bytes/cacheLine
	t.LEAQ(operand.Mem{Base: gap, Index: gap, Scale: 2}, threeGaps)
	places := [quarters]operand.Mem{{Base: ahead}, {Base: ahead, Index: gap, Scale: 1}, {Base: ahead, Index: gap, Scale: 2}, {Base: ahead, Index: threeGaps, Scale: 1}}
	return func(depth int) {
		for line := depth * lines; line < (depth+1)*lines; line++ {
			if t.PREFETCHT1(places[line%quarters]); line%quarters == quarters-1 {
				t.ADDQ(operand.U8(cacheLine), ahead)
			}
		}
	}
}

func (t *tile) addProducts(columns vec, row func(i int) operand.Mem, depth int) {
	for i, sums := range t.sums {
		at := row(i).Offset(depth * t.dtype.size)
		if len(sums) == 1 && t.isa == avx512 {
			byType(t.machine, t.VFMADD231PS_BCST, t.VFMADD231PD_BCST)(at, columns[0], sums[0])
			continue
		}
		element := t.broadcast(at)
		for j, sum := range sums {
			t.accumulate(sum, columns[j], element[0])
		}
	}
}

func (t *tile) rowBytes() int { return len(t.sums[0]) * t.isa.bytes }

// densePrefetches is the most lines of the next panel that a dense turn fetches.
func (t *tile) densePrefetches() int { return t.isa.bytes / avx2.bytes }

// ifDense emits code for a B of whole rows without gaps, in a strip tall enough that each tile prefetches little.
func (t *tile) ifDense(bRow reg.Register, then func()) {
	other := t.newLabel("sparse")
	t.CMPQ(bRow, operand.U32(t.rowBytes()))
	t.JNE(other)
	t.CMPQ(field(t.args, "Last"), operand.U8(t.lanes()))
	t.JNE(other)
	t.CMPQ(field(t.args, "AheadStep"), operand.U8(t.densePrefetches()*cacheLine/t.prefetches()))
	t.JGT(other)
	then()
	t.here(other)
}

// denseTurn has as few instructions as can be: a core that two threads share issues only two a cycle for each.
func (t *tile) denseTurn(b, ahead reg.Register, row func(i int) operand.Mem) {
	const rowsAhead = 6
	for line := range t.densePrefetches() {
		t.PREFETCHT1(operand.Mem{Base: ahead, Disp: line * cacheLine})
	}
	step := t.load("AheadStep")
	t.LEAQ(operand.Mem{Base: ahead, Index: step, Scale: uint8(t.prefetches())}, ahead)
	for depth := range depthSteps {
		t.addProducts(t.each(func(j int, r reg.Register) {
			at := operand.Mem{Base: b, Disp: depth*t.rowBytes() + j*t.isa.bytes}
			t.VMOVUPS(at, r)
			if t.isa == avx512 { // the panel lies in L2, and goes by faster than the processor fetches it
				t.PREFETCHT0(at.Offset(rowsAhead * t.rowBytes()))
			}
		}, t.sums[0]), row, depth)
	}
	t.ADDQ(operand.U32(depthSteps*t.rowBytes()), b)
}
