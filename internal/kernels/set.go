package kernels

import (
	"sync"

	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/tensor"
)

const dtypeCount = tensor.C128 + 1

// Set is the kernel for each job. A job without one gives nil.
type Set struct {
	maps      [elem.Count][dtypeCount]Map
	reduces   [elem.Count][dtypeCount]Reduce
	converts  [dtypeCount][dtypeCount]Map
	softmax   [dtypeCount]Softmax
	layerNorm [dtypeCount]LayerNorm
	gemm      [dtypeCount]*Gemm
	dot       [dtypeCount]Dot
	expand    [dtypeCount]Expand
	depthwise [dtypeCount]Depthwise
}

// Plain returns the kernels of the [Table].
var Plain = sync.OnceValue(func() *Set {
	set := new(Set)
	for _, entry := range Table() {
		set.add(entry)
	}
	return set
})

func (s *Set) add(e Entry) {
	switch {
	case e.Func == elem.Convert:
		s.converts[e.DType][e.To] = e.Map
	case e.Map != nil:
		s.maps[e.Func][e.DType] = e.Map
	case e.Reduce != nil:
		s.reduces[e.Func][e.DType] = e.Reduce
	case e.Softmax != nil:
		s.softmax[e.DType] = e.Softmax
	case e.LayerNorm != nil:
		s.layerNorm[e.DType] = e.LayerNorm
	case e.Dot != nil:
		s.dot[e.DType] = e.Dot
	case e.Expand != nil:
		s.expand[e.DType] = e.Expand
	case e.Depthwise != nil:
		s.depthwise[e.DType] = e.Depthwise
	case e.Gemm != nil:
		s.gemm[e.DType] = e.Gemm
	}
}

// Map returns the kernel of a function on operands of dtype d.
func (s *Set) Map(f elem.Func, d tensor.DType) Map { return s.maps[f][d] }

// ConvertTowards returns the first step of a conversion, and the dtype that it gives.
// Half precision goes by way of f32, and a complex number that becomes real by way of its real part.
func (s *Set) ConvertTowards(from, to tensor.DType) (Map, tensor.DType) {
	switch {
	case s.converts[from][to] != nil:
		return s.converts[from][to], to
	case from.IsComplex():
		return s.maps[elem.Real][from], from.Real()
	default:
		return s.converts[from][tensor.F32], tensor.F32
	}
}

// Reduce returns the kernel that reduces a row by a function.
func (s *Set) Reduce(f elem.Func, d tensor.DType) Reduce { return s.reduces[f][d] }

// Softmax returns the kernel for a dtype.
func (s *Set) Softmax(d tensor.DType) Softmax { return s.softmax[d] }

// LayerNorm returns the kernel for a dtype.
func (s *Set) LayerNorm(d tensor.DType) LayerNorm { return s.layerNorm[d] }

// Dot returns the kernel for a dtype.
func (s *Set) Dot(d tensor.DType) Dot { return s.dot[d] }

// Expand returns the kernel for complex numbers whose parts have a dtype.
func (s *Set) Expand(part tensor.DType) Expand { return s.expand[part] }

// Depthwise returns the kernel for a dtype.
func (s *Set) Depthwise(d tensor.DType) Depthwise { return s.depthwise[d] }

// Gemm returns the microkernels for a dtype.
func (s *Set) Gemm(d tensor.DType) *Gemm { return s.gemm[d] }
