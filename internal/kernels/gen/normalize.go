package main

import (
	"math"

	"github.com/mmcloughlin/avo/reg"
)

func softmax(m *machine) {
	m.row("Softmax: %s", m.function("softmax", "dst, x, bias unsafe.Pointer, n int, scale float64"))
	dst, x, bias, n, scale := m.param("dst"), m.param("x"), m.param("bias"), m.param("n"), m.floatParam("scale")

	// The maximum may pass over a NaN, which still reaches every result through the sum.
	largest, found := vec{m.register()}, m.newLabel("found")
	findLargest := func(logits func(span) vec) {
		m.assign(largest, m.fold(n, m.atLeast, math.Inf(-1), func(s span) vec {
			v := logits(s)
			s.store(dst, v)
			return v
		}))
	}
	m.ifPresent(bias, func() {
		findLargest(func(s span) vec { return m.fma(s.load(x), scale, s.load(bias)) })
		m.JMP(found)
	})
	findLargest(func(s span) vec { return m.mul(s.load(x), scale) })
	m.here(found)

	sum := m.fold(n, m.add, 0, func(s span) vec {
		e := m.expOfNegative(m.sub(s.load(dst), largest))
		s.store(dst, e)
		return e
	})
	reciprocal := m.div(m.constant(1), sum)
	m.sweep(n, func(s span) { s.store(dst, m.mul(s.load(dst), reciprocal)) })
	m.ret()
}

func layerNorm(m *machine) {
	m = m.simple()
	m.row("LayerNorm: %s", m.function("layerNorm", "dst, x, scale, bias unsafe.Pointer, n int, epsilon float64"))
	dst, x, scale, bias, n := m.param("dst"), m.param("x"), m.param("scale"), m.param("bias"), m.param("n")

	count := m.asFloat(n)

	// The variance has a pass of its own, since sums of x and x² cancel when the mean is large.
	mean := m.div(m.fold(n, m.add, 0, func(s span) vec { return s.load(x) }), count)
	squares := m.fold(n, m.add, 0, func(s span) vec {
		centred := m.sub(s.load(x), mean)
		return m.mul(centred, centred)
	})
	factor := m.div(m.constant(1), m.sqrt(m.add(m.div(squares, count), m.floatParam("epsilon"))))
	m.sweep(n, func(s span) {
		s.store(dst, m.fma(m.mul(m.sub(s.load(x), mean), factor), s.load(scale), s.load(bias)))
	})
	m.ret()
}

func (m *machine) expOfNegative(x vec) vec {
	if m.dtype == f32 {
		return m.exp2Small(m.mul(x, m.constant(math.Log2E)))
	}
	return m.exp(x)
}

// asFloat returns a whole number in every lane.
func (m *machine) asFloat(n reg.Register) vec {
	scalar, v := m.XMM(), m.register()
	m.VXORPS(scalar, scalar, scalar)
	byType(m, m.VCVTSI2SSQ, m.VCVTSI2SDQ)(n, scalar, scalar)
	byType(m, m.VBROADCASTSS, m.VBROADCASTSD)(scalar, v)
	return vec{v}
}
