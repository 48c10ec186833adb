package main

import (
	"math"
	"strings"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const mapParameters = "dst, x, y, z unsafe.Pointer, n int"

// maps emits the elementwise kernels.
func maps(m *machine) {
	m.unaryMap("Neg", m.neg)
	m.unaryMap("Abs", m.abs)
	m.unaryMap("Floor", func(x vec) vec { return m.round(down, x) })
	m.unaryMap("Ceil", func(x vec) vec { return m.round(up, x) })
	m.unaryMap("RoundEven", func(x vec) vec { return m.round(toNearest, x) })
	m.unaryMap("Sqrt", m.sqrt)
	m.unaryMap("Rsqrt", func(x vec) vec { return m.div(m.constant(1), m.sqrt(x)) })
	m.unaryMap("Exp", m.exp)
	m.unaryMap("Log", m.log)
	m.unaryMap("Expm1", m.expm1)
	m.unaryMap("Log1p", m.log1p)
	m.boundedMap("Sin", sineReach, func(x vec) vec { return m.sine(x, 0) })
	m.boundedMap("Cos", sineReach, func(x vec) vec { return m.sine(x, 1) })
	m.unaryMap("Tanh", m.tanh)
	m.unaryMap("Logistic", m.logistic)
	m.unaryMap("ReLU", m.relu)
	m.unaryMap("Erf", byType(m, m.erf, m.wideErf))
	if m.dtype == f32 {
		m.unaryMap("GELU", m.gelu)
		m.unaryMap("TanhGELU", m.tanhGELU)
	}
	m.simple().binaryMap("Add", m.add)
	m.simple().binaryMap("Sub", m.sub)
	m.simple().binaryMap("Mul", m.mul)
	m.binaryMap("Div", m.div)
	m.binaryMap("Min", m.minimum)
	m.binaryMap("Max", m.maximum)

	m.beginMap("MulAdd")
	dst, x, y, z := m.param("dst"), m.param("x"), m.param("y"), m.param("z")
	m.simple().sweep(m.param("n"), func(s span) { s.store(dst, m.fma(s.load(x), s.load(y), s.load(z))) })
	m.ret()
}

// power emits the kernel of f32, which computes in f64.
func power(m *machine) {
	if m.dtype != f64 {
		return
	}
	// One vector's chain is longer than the processor looks ahead, and AVX2 has no registers for more.
	width := 1
	if m.isa == avx512 {
		width = 2
	}
	m.rowOf("F32", "Func: elem.Pow, Map: %s, Multiple: %d", m.function("narrowPow", mapParameters), width*m.lanes())
	dst, x, y := m.param("dst"), m.param("x"), m.param("y")
	m.wholeVectors(width*m.lanes(), func(at func(reg.Register, int) operand.Mem) {
		var bases, exponents vec
		for i := range width {
			bases = append(bases, m.loadWidened(at(x, f32.size).Offset(i*m.isa.bytes/2))...)
			exponents = append(exponents, m.loadWidened(at(y, f32.size).Offset(i*m.isa.bytes/2))...)
		}
		for i, result := range m.narrowPow(bases, exponents) {
			m.storeNarrowed(vec{result}, at(dst, f32.size).Offset(i*m.isa.bytes/2))
		}
	})
}

func (m *machine) beginMap(fn string) {
	m.row("Func: elem.%s, Map: %s", fn, m.function(strings.ToLower(fn), mapParameters))
}

func (m *machine) unaryMap(fn string, f func(vec) vec) {
	m.beginMap(fn)
	m.sweepUnary(f)
}

func (m *machine) boundedMap(fn string, reach int, f func(vec) vec) {
	m.row("Func: elem.%s, Map: %s, Reach: %d, Largest: largest%s%s", fn, m.function(strings.ToLower(fn), mapParameters), reach, m.dtype.name, m.isa.name)
	m.sweepUnary(f)
}

// largest emits the test that bounded maps need. A NaN counts as zero: they keep it.
func largest(m *machine) {
	m.function("largest", "x unsafe.Pointer, n int", "float64")
	x, result := m.param("x"), m.XMM()
	found := m.fold(m.param("n"), m.atLeast, 0, func(s span) vec { return m.atLeast(m.zero(), m.abs(s.load(x))) })[0].(reg.Vec).AsX()
	byType(m, m.VCVTSS2SD, m.VMOVSD)(found, found, result)
	m.VMOVSD(result, operand.NewParamAddr("ret", 16))
	m.ret()
}

func (m *machine) sweepUnary(f func(vec) vec) {
	dst, x := m.param("dst"), m.param("x")
	m.sweep(m.param("n"), func(s span) {
		s.prefetch(x, page/2)
		s.store(dst, f(s.load(x)))
	})
	m.ret()
}

func (m *machine) binaryMap(fn string, f func(a, b vec) vec) {
	m.beginMap(fn)
	dst, x, y := m.param("dst"), m.param("x"), m.param("y")
	m.sweep(m.param("n"), func(s span) { s.store(dst, f(s.load(x), s.load(y))) })
	m.ret()

	m.row("Func: elem.%s, Map: %s, OneY: true", fn, m.function(strings.ToLower(fn)+"One", mapParameters))
	dst, x, one := m.param("dst"), m.param("x"), m.broadcast(operand.Mem{Base: m.param("y")})
	m.sweep(m.param("n"), func(s span) { s.store(dst, f(s.load(x), one)) })
	m.ret()
}

// reductions emits the kernels that reduce a row to one element, and those that combine a row into another.
func reductions(m *machine) {
	m.simple().reduction("Add", m.add, math.Copysign(0, -1))
	m.simple().reduction("Mul", m.mul, 1)
	m.reduction("Min", m.minimum, math.Inf(1))
	m.reduction("Max", m.maximum, math.Inf(-1))
}

func (m *machine) reduction(fn string, combine func(a, b vec) vec, identity float64) {
	m.row("Func: elem.%s, Reduce: %s", fn, m.function("reduce"+fn, "dst, x unsafe.Pointer, n int"))
	x := m.param("x")
	total := m.fold(m.param("n"), combine, identity, func(s span) vec {
		s.prefetch(x, page)
		return s.load(x)
	})
	m.storeFirst(total, m.param("dst"))
	m.ret()

	m.row("Func: elem.%s, Map: %s, FetchesY: true", fn, m.function("accumulate"+fn, mapParameters))
	dst, totals, terms := m.param("dst"), m.param("x"), m.param("y")
	m.sweep(m.param("n"), func(s span) {
		s.prefetch(terms, page/2)
		s.store(dst, combine(s.load(totals), s.load(terms)))
	})
	m.ret()
}

// fold combines n terms, and returns the result in every lane.
func (m *machine) fold(n reg.Register, combine func(a, b vec) vec, identity float64, term func(span) vec) vec {
	partial := m.variable(m.constant(identity))
	m.sweep(n, func(s span) {
		next := term(s)
		s.update(partial, func(old vec) vec { return combine(old, next) })
	})
	return m.across(combine, partial)
}

// dot emits the kernel of matrix-vector products.
func dot(m *machine) {
	m = m.simple()
	m.row("Dot: %s", m.function("dot", "dst unsafe.Pointer, dstStep int, x unsafe.Pointer, xRow, rows int, y unsafe.Pointer, n int"))
	dst, dstStep, x, xRow, rows, y, n := m.param("dst"), m.param("dstStep"), m.param("x"), m.param("xRow"), m.param("rows"), m.param("y"), m.param("n")
	loop := m.newLabel("row")
	m.here(loop)
	sums := m.variable(m.zero())
	m.sweep(n, func(s span) {
		s.prefetch(x, page)
		a, b := s.load(x), s.load(y)
		for i := range a {
			m.accumulate(sums[i], a[i], b[i])
		}
	})
	m.storeFirst(m.across(m.add, sums), dst)
	m.ADDQ(dstStep, dst)
	m.ADDQ(xRow, x)
	m.DECQ(rows)
	m.JNZ(loop)
	m.ret()
}

func (m *machine) storeFirst(v vec, dst reg.Register) {
	byType(m, m.VMOVSS, m.VMOVSD)(v[0].(reg.Vec).AsX(), operand.Mem{Base: dst})
}
