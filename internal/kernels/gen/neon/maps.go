package main

import (
	"math"
	"strings"
)

// maps emits the elementwise kernels.
func maps(m *machine) {
	m.instructionMap("Neg", fneg, "x")
	m.instructionMap("Abs", fabs, "x")
	m.instructionMap("Floor", frintm, "x")
	m.instructionMap("Ceil", frintp, "x")
	m.instructionMap("RoundEven", frintn, "x")
	m.instructionMap("Sqrt", fsqrt, "x")
	m.unaryMap("Rsqrt", func(x *vec) *vec { return m.div(m.constant(1), m.apply(fsqrt, x)) })
	m.unaryMap("Exp", m.exp)
	m.unaryMap("Tanh", m.tanh)
	m.unaryMap("Logistic", m.logistic)
	m.unaryMap("ReLU", func(x *vec) *vec { return m.atLeast(x, 0) })
	if m.dtype == f32 {
		m.unaryMap("GELU", m.gelu)
		m.unaryMap("TanhGELU", m.tanhGELU)
	}
	m.instructionMap("Add", fadd, "x", "y")
	m.instructionMap("Sub", fsub, "x", "y")
	m.instructionMap("Mul", fmul, "x", "y")
	m.instructionMap("Div", fdiv, "x", "y")
	m.instructionMap("Min", fmin, "x", "y")
	m.instructionMap("Max", fmax, "x", "y")
	m.elementwise("MulAdd", func(v []*vec) *vec { return m.accumulate(v[2], v[0], v[1]) }, "x", "y", "z")
}

func (m *machine) elementwise(fn string, f func([]*vec) *vec, operands ...string) {
	m.row("Func: elem.%s, Map: %s", fn, m.function(strings.ToLower(fn), "dst, x, y, z unsafe.Pointer, n int", func() {
		dst, rows := m.param("dst"), make([]gp, len(operands))
		for i, name := range operands {
			rows[i] = m.param(name)
		}
		m.sweep(m.param("n"), func(s span) {
			values := make([]*vec, len(rows))
			for i, row := range rows {
				values[i] = s.load(row)
			}
			s.store(dst, f(values))
		})
	}))
}

func (m *machine) instructionMap(fn string, op opcode, operands ...string) {
	m.elementwise(fn, func(v []*vec) *vec { return m.apply(op, v...) }, operands...)
}

func (m *machine) unaryMap(fn string, f func(*vec) *vec) {
	m.elementwise(fn, func(v []*vec) *vec { return f(v[0]) }, "x")
}

// reductions emits the kernels that reduce a row to one element.
func reductions(m *machine) {
	m.reduction("Add", fadd, math.Copysign(0, -1))
	m.reduction("Mul", fmul, 1)
	m.reduction("Min", fmin, math.Inf(1))
	m.reduction("Max", fmax, math.Inf(-1))
}

func (m *machine) reduction(fn string, combine opcode, identity float64) {
	m.row("Func: elem.%s, Reduce: %s", fn, m.function("reduce"+fn, "dst, x unsafe.Pointer, n int", func() {
		x := m.param("x")
		m.storeResult(m.fold(m.param("n"), combine, identity, func(s span) *vec { return s.load(x) }), m.param("dst"))
	}))
}

// dot emits the kernel of matrix-vector products.
func dot(m *machine) {
	const parameters = "dst unsafe.Pointer, dstStep int, x unsafe.Pointer, xRow, rows int, y unsafe.Pointer, n int"
	m.row("Dot: %s", m.function("dot", parameters, func() {
		dst, x, y := m.param("dst"), m.param("x"), m.param("y")
		m.countDown(m.param("rows"), 1, func() {
			sums := m.partials(0)
			m.sweep(m.param("n"), func(s span) { m.accumulate(sums[s.slot], s.load(x), s.load(y)) })
			m.storeResult(m.across(fadd, sums), dst)
			m.emit("ADD %v, %v", m.param("dstStep"), dst)
			m.emit("ADD %v, %v", m.param("xRow"), x)
		})
	}))
}

func (m *machine) storeResult(v *vec, dst gp) {
	m.emit("FMOV%s F%v, (%v)", m.dtype.letter, v, dst)
}
