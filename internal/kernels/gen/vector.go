package main

import (
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// vec is a value spread over several registers, which every operation treats alike: that is how loops are unrolled.
// A vec of one register stands for itself in every position. Masks are vecs too.
type vec []reg.Register

func (v vec) at(i int) reg.Register { return v[i%len(v)] }

type instruction = func(...operand.Op)

// each makes a new vec, as wide as the widest operand, one register at a time.
func (m *machine) each(emit func(i int, result reg.Register), operands ...vec) vec {
	var result vec
	for i := range len(slices.MaxFunc(operands, func(a, b vec) int { return len(a) - len(b) })) {
		result = append(result, m.register())
		emit(i, result[i])
	}
	return result
}

func (m *machine) binary(single, double instruction, a, b vec) vec {
	return m.each(func(i int, r reg.Register) { byType(m, single, double)(b.at(i), a.at(i), r) }, a, b)
}

func (m *machine) add(a, b vec) vec { return m.binary(m.VADDPS, m.VADDPD, a, b) }
func (m *machine) sub(a, b vec) vec { return m.binary(m.VSUBPS, m.VSUBPD, a, b) }
func (m *machine) mul(a, b vec) vec { return m.binary(m.VMULPS, m.VMULPD, a, b) }
func (m *machine) div(a, b vec) vec { return m.binary(m.VDIVPS, m.VDIVPD, a, b) }
func (m *machine) and(a, b vec) vec { return m.binary(m.VANDPS, m.VANDPD, a, b) }
func (m *machine) or(a, b vec) vec  { return m.binary(m.VORPS, m.VORPD, a, b) }
func (m *machine) xor(a, b vec) vec { return m.binary(m.VXORPS, m.VXORPD, a, b) }
func (m *machine) neg(x vec) vec    { return m.xor(x, m.signBit()) }
func (m *machine) abs(x vec) vec    { return m.binary(m.VANDNPS, m.VANDNPD, m.signBit(), x) }

// atLeast and atMost return x where either operand is NaN, or both are zeros.
func (m *machine) atLeast(x, bound vec) vec { return m.binary(m.VMAXPS, m.VMAXPD, bound, x) }
func (m *machine) atMost(x, bound vec) vec  { return m.binary(m.VMINPS, m.VMINPD, bound, x) }

// minimum is IEEE 754's: taking both orders keeps a NaN, and the sign of a negative zero.
func (m *machine) minimum(a, b vec) vec { return m.or(m.atMost(a, b), m.atMost(b, a)) }

func (m *machine) maximum(a, b vec) vec {
	larger := m.and(m.atLeast(a, b), m.atLeast(b, a))
	return m.choose(m.compare(a, unordered, b), m.add(a, b), larger)
}

// withSignOf gives a non-negative magnitude the sign of x.
func (m *machine) withSignOf(magnitude, x vec) vec { return m.or(magnitude, m.and(x, m.signBit())) }

func (m *machine) sqrt(x vec) vec {
	return m.each(func(i int, r reg.Register) { byType(m, m.VSQRTPS, m.VSQRTPD)(x[i], r) }, x)
}

// Rounding modes, with the bit that suppresses the inexact flag.
const (
	toNearest operand.U8 = 8 + iota
	down
	up
)

func (m *machine) round(mode operand.U8, x vec) vec {
	return m.each(func(i int, r reg.Register) {
		if m.isa == avx512 {
			byType(m, m.VRNDSCALEPS, m.VRNDSCALEPD)(mode, x[i], r)
		} else {
			byType(m, m.VROUNDPS, m.VROUNDPD)(mode, x[i], r)
		}
	}, x)
}

// fma returns a×b + c.
func (m *machine) fma(a, b, c vec) vec {
	return m.each(func(i int, r reg.Register) {
		m.VMOVAPS(a.at(i), r)
		byType(m, m.VFMADD213PS, m.VFMADD213PD)(c.at(i), b.at(i), r)
	}, a, b, c)
}

// accumulate adds a×b to sum, in place.
func (m *machine) accumulate(sum reg.Register, a, b operand.Op) {
	byType(m, m.VFMADD231PS, m.VFMADD231PD)(a, b, sum)
}

// assign overwrites the first registers of a variable that lives across a loop.
func (m *machine) assign(variable, value vec) {
	for i := range value {
		m.VMOVAPS(value[i], variable[i])
	}
}

// variable returns enough copies of a value for an unrolled loop to update independently.
func (m *machine) variable(initial vec) vec {
	return m.each(func(_ int, r reg.Register) { m.VMOVAPS(initial[0], r) }, make(vec, m.unroll))
}

// polynomial evaluates coefficients, lowest degree first, by Horner's rule.
func (m *machine) polynomial(x vec, coefficients ...float64) vec {
	last := len(coefficients) - 1
	p := m.fma(m.constant(coefficients[last]), x, m.constant(coefficients[last-1]))
	for _, coefficient := range slices.Backward(coefficients[:last-1]) {
		c := m.constant(coefficient)
		for i := range p {
			byType(m, m.VFMADD213PS, m.VFMADD213PD)(c[0], x[i], p[i])
		}
	}
	return p
}

// Predicates of VCMPPS.
const (
	equal     operand.U8 = 0
	less      operand.U8 = 1
	lessEqual operand.U8 = 2
	unordered operand.U8 = 3
	notEqual  operand.U8 = 4 // true for NaN
	notLess   operand.U8 = 5 // true for NaN

	greaterEqual operand.U8 = 13
	greater      operand.U8 = 14
)

func (m *machine) maskRegister() reg.Register {
	if m.isa == avx512 {
		return m.K()
	}
	return m.register()
}

func (m *machine) compare(a vec, predicate operand.U8, b vec) vec {
	var mask vec
	for i := range max(len(a), len(b)) {
		mask = append(mask, m.maskRegister())
		byType(m, m.VCMPPS, m.VCMPPD)(predicate, b.at(i), a.at(i), mask[i])
	}
	return mask
}

func (m *machine) choose(mask, ifSet, ifClear vec) vec {
	return m.each(func(i int, r reg.Register) {
		if m.isa == avx512 {
			m.VXORPS(r, r, r) // avo takes a masked result for an input, and would keep it live from the start
			byType(m, m.VBLENDMPS, m.VBLENDMPD)(ifSet.at(i), ifClear.at(i), mask.at(i), r)
		} else {
			byType(m, m.VBLENDVPS, m.VBLENDVPD)(mask.at(i), ifSet.at(i), ifClear.at(i), r)
		}
	}, mask, ifSet, ifClear)
}

// across combines all the lanes of all the registers, and returns the result in every lane.
func (m *machine) across(combine func(a, b vec) vec, v vec) vec {
	for len(v) > 1 {
		v = combine(v[:len(v)/2], v[len(v)/2:])
	}
	with := func(shuffle func(r reg.Register)) {
		v = combine(v, m.each(func(_ int, r reg.Register) { shuffle(r) }, v))
	}
	const swapHalves, swapNeighbours operand.U8 = 0x4e, 0xb1
	if m.isa == avx512 {
		with(func(r reg.Register) { m.VSHUFF64X2(swapHalves, v[0], v[0], r) })
		with(func(r reg.Register) { m.VSHUFF64X2(swapNeighbours, v[0], v[0], r) })
	} else {
		with(func(r reg.Register) { m.VPERM2F128(operand.U8(1), v[0], v[0], r) })
	}
	with(func(r reg.Register) { m.VPERMILPS(swapHalves, v[0], r) })
	if m.dtype == f32 {
		with(func(r reg.Register) { m.VPERMILPS(swapNeighbours, v[0], r) })
	}
	return v
}
