package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type isa struct {
	name, file string
	bytes      int // in a vector
}

var (
	avx2   = isa{"AVX2", "avx2", 32}
	avx512 = isa{"AVX512", "avx512", 64}
)

type dtype struct {
	name         string
	size         int
	mantissaBits uint8
	exponentBias float64
}

var (
	f32 = dtype{"F32", 4, 23, 127}
	f64 = dtype{"F64", 8, 52, 1023}
)

// machine emits code for one instruction set and one element type.
type machine struct {
	*output
	isa   isa
	dtype dtype
	// unroll is the vectors that a loop works on at once: as many as the registers allow a long formula.
	unroll int
}

// simple returns the machine for a loop whose body needs few registers.
func (m *machine) simple() *machine {
	wider := *m
	wider.unroll = 4
	return &wider
}

type symbol = operand.Mem

func (m *machine) lanes() int { return m.isa.bytes / m.dtype.size }

// byType returns its first argument for f32 and its second for f64.
func byType[T any](m *machine, single, double T) T {
	if m.dtype == f32 {
		return single
	}
	return double
}

// function begins a kernel and returns its Go name.
func (m *machine) function(stem, parameters string, result ...string) string {
	name, signature := stem+m.dtype.name+m.isa.name, "("+parameters+") "+strings.Join(result, "")
	fmt.Fprintf(&m.declarations, "//go:noescape\nfunc %s%s\n\n", name, signature)
	m.Function(name)
	m.Attributes(attr.NOSPLIT)
	// avo cannot resolve these types, and any pointer has the same layout.
	m.SignatureExpr("func" + strings.NewReplacer("unsafe.Pointer", "*byte", "*TileArgs", "*byte", "*Pick", "*byte").Replace(signature))
	m.labels = 0
	return name
}

func (m *machine) ret() {
	m.VZEROUPPER()
	m.RET()
}

// row adds a row to the kernel table.
func (m *machine) row(format string, args ...any) { m.rowOf(m.dtype.name, format, args...) }

func (m *machine) rowOf(dtype, format string, args ...any) {
	fmt.Fprintf(&m.rows, "{ISA: %s, DType: tensor.%s, %s},\n", m.isa.name, dtype, fmt.Sprintf(format, args...))
}

func (m *machine) param(name string) reg.Register { return m.Load(m.Param(name), m.GP64()) }

// floatParam returns a float64 parameter in every lane.
func (m *machine) floatParam(name string) vec {
	parameter, err := m.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	scalar, v := m.XMM(), m.register()
	m.VMOVSD(parameter.Addr, scalar) // avo would load it by SSE, which among AVX can take hundreds of cycles
	if m.dtype == f32 {
		m.VCVTSD2SS(scalar, scalar, scalar)
	}
	byType(m, m.VBROADCASTSS, m.VBROADCASTSD)(scalar, v)
	return vec{v}
}

func (m *machine) newLabel(stem string) operand.LabelRef {
	m.labels++
	return operand.LabelRef(fmt.Sprintf("%s%d", stem, m.labels))
}

func (m *machine) here(label operand.LabelRef) { m.Label(string(label)) }

// ifPresent emits code that runs only where a pointer is not nil.
func (m *machine) ifPresent(pointer reg.Register, then func()) {
	absent := m.newLabel("absent")
	m.TESTQ(pointer, pointer)
	m.JZ(absent)
	then()
	m.here(absent)
}

func (m *machine) register() reg.VecVirtual {
	if m.isa == avx512 {
		return m.ZMM()
	}
	return m.YMM()
}

func (m *machine) data(name string, values ...operand.Constant) symbol {
	if s, ok := m.constants[name]; ok {
		return s
	}
	m.constants[name] = m.StaticGlobal(name)
	m.DataAttributes(attr.RODATA | attr.NOPTR)
	for _, value := range values {
		m.AppendDatum(value)
	}
	return m.constants[name]
}

func (m *machine) broadcast(from operand.Mem) vec {
	v := m.register()
	byType(m, m.VBROADCASTSS, m.VBROADCASTSD)(from, v)
	return vec{v}
}

// constant loads a number into every lane. It is loaded where it is used, which spares registers and costs no
// arithmetic unit.
func (m *machine) constant(value float64) vec {
	if m.dtype == f32 {
		bits := math.Float32bits(float32(value))
		return m.broadcast(m.data(fmt.Sprintf("f32_%08x", bits), operand.U32(bits)))
	}
	bits := math.Float64bits(value)
	return m.broadcast(m.data(fmt.Sprintf("f64_%016x", bits), operand.U64(bits)))
}

func (m *machine) zero() vec {
	v := m.register()
	m.VXORPS(v, v, v)
	return vec{v}
}

func (m *machine) signBit() vec { return m.constant(math.Copysign(0, -1)) }
