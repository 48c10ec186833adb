package main

import (
	"math"
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// shortRow is a row that fits in a few registers.
type shortRow struct {
	m     *machine
	width int          // in vectors
	mask  reg.Register // of the last one
}

func (r shortRow) maskOf(i int) reg.Register {
	if i < r.width-1 {
		return nil
	}
	return r.mask
}

func (r shortRow) load(array reg.Register) vec {
	return r.m.each(func(i int, to reg.Register) {
		r.m.loadVector(operand.Mem{Base: array, Disp: i * r.m.isa.bytes}, r.maskOf(i), to)
	}, make(vec, r.width))
}

// fold combines the elements of the row, and returns the result in every lane.
func (r shortRow) fold(combine func(a, b vec) vec, identity float64, v vec) vec {
	total := r.m.choose(vec{r.mask}, v[r.width-1:], r.m.constant(identity))
	for _, part := range slices.Backward(v[:r.width-1]) {
		total = combine(total, vec{part})
	}
	return r.m.across(combine, total)
}

// eachShortRow emits a loop over the rows for each width, and the kernel's return.
func (m *machine) eachShortRow(compute func(r shortRow, x vec) vec) {
	dst, x, rows, rest, step := m.param("dst"), m.param("x"), m.param("rows"), m.param("n"), m.param("n")
	m.IMUL3Q(operand.U32(m.dtype.size), step, step)
	for width := 1; width <= m.unroll; width++ {
		wider, loop := m.newLabel("wider"), m.newLabel("row")
		m.CMPQ(rest, operand.U8(m.lanes()))
		m.JGT(wider)
		r := shortRow{m, width, m.firstLanes(rest)}
		m.here(loop)
		for i, v := range compute(r, r.load(x)) {
			m.storeVector(v, r.maskOf(i), operand.Mem{Base: dst, Disp: i * m.isa.bytes})
		}
		m.ADDQ(step, dst)
		m.ADDQ(step, x)
		m.DECQ(rows)
		m.JNZ(loop)
		m.ret()
		m.here(wider)
		m.SUBQ(operand.U8(m.lanes()), rest)
	}
	m.ret()
}

// shortRows emits softmax and layer norm for rows that stay in registers, so that the processor works on several at once.
func shortRows(m *machine) {
	longFormula := m.unroll
	m = m.simple()
	softmax := m.function("shortSoftmax", "dst, x unsafe.Pointer, n, rows int")
	m.eachShortRow(func(r shortRow, x vec) vec {
		var e vec
		for part := range slices.Chunk(m.sub(x, r.fold(m.atLeast, math.Inf(-1), x)), longFormula) {
			e = append(e, m.expOfNegative(part)...)
		}
		return m.mul(e, m.div(m.constant(1), r.fold(m.add, 0, e)))
	})

	layerNorm := m.function("shortLayerNorm", "dst, x, scale, bias unsafe.Pointer, n, rows int, epsilon float64")
	scale, bias, count, epsilon := m.param("scale"), m.param("bias"), m.asFloat(m.param("n")), m.floatParam("epsilon")
	share := m.div(m.constant(1), count)
	m.eachShortRow(func(r shortRow, x vec) vec {
		centred := m.sub(x, m.div(r.fold(m.add, 0, x), count))
		factor := m.div(m.constant(1), m.sqrt(m.fma(r.fold(m.add, 0, m.mul(centred, centred)), share, epsilon)))
		return m.fma(m.mul(centred, factor), r.load(scale), r.load(bias))
	})
	m.row("ShortRows: &ShortRows{Longest: %d, Softmax: %s, LayerNorm: %s}", m.unroll*m.lanes(), softmax, layerNorm)
}
