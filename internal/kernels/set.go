package kernels

import (
	"os"
	"slices"
	"sync"

	"github.com/plait-go/plait/internal/cpu/machine"

	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/tensor"
)

// ISA is an instruction set.
type ISA uint8

// The instruction sets.
const (
	Generic ISA = iota // plain Go
	AVX2
	AVX512
	NEON
)

var isaNames = []string{"generic", "avx2", "avx512", "neon"}

func (i ISA) String() string { return isaNames[i] }

// Needs returns the features that the kernels of an instruction set use.
func (i ISA) Needs() machine.Features {
	return [...]machine.Features{AVX2: machine.AVX2Kernels, AVX512: machine.AVX512Kernels, NEON: machine.NEONKernels}[i]
}

const dtypeCount = tensor.C128 + 1

// Set is the best kernel for each job, up to one instruction set. A job without a kernel gives nil.
type Set struct {
	ISA       ISA
	Stream    Stream
	Rows      Rows
	Shuffle   *Shuffle
	runs      [elem.Count][dtypeCount]Runs
	maps      [elem.Count][dtypeCount]Map
	fetching  [elem.Count][dtypeCount]Map
	withOne   [elem.Count][dtypeCount]Map
	reduces   [elem.Count][dtypeCount]Reduce
	converts  [dtypeCount][dtypeCount]Map
	softmax   [dtypeCount]Softmax
	layerNorm [dtypeCount]LayerNorm
	shortRows [dtypeCount]*ShortRows
	gemm      [dtypeCount]*Gemm
	dot       [dtypeCount]Dot
	expand    [dtypeCount]Expand
	depthwise [dtypeCount]Depthwise
	sliding   [dtypeCount]*Sliding
	fill      [16 + 1]Fill
	transpose [16 + 1]*Transpose
}

// Sets returns a set for each instruction set that this processor and build can run, plain Go first.
var Sets = sync.OnceValue(func() []*Set {
	var sets []*Set
	table, previous := Table(), Set{}
	for isa := range ISA(len(isaNames)) {
		if !machine.Detected().Has(isa.Needs()) || !slices.ContainsFunc(table, func(e Entry) bool { return e.ISA == isa }) {
			continue
		}
		set := previous
		set.ISA = isa
		for _, entry := range table {
			if entry.ISA == isa {
				set.add(entry)
			}
		}
		sets, previous = append(sets, &set), set
	}
	return sets
})

// Plain returns the kernels in plain Go.
func Plain() *Set { return Sets()[0] }

// Active returns the best set that the environment variable PLAIT_ISA allows.
var Active = sync.OnceValues(func() (*Set, error) { return Capped(os.Getenv("PLAIT_ISA")) })

// Capped returns the best set that is no better than the named one. An empty name is no cap.
func Capped(name string) (*Set, error) {
	features, err := machine.Detected().Capped(name)
	if err != nil {
		return nil, err
	}
	allowed := slices.DeleteFunc(slices.Clone(Sets()), func(s *Set) bool { return !features.Has(s.ISA.Needs()) })
	return allowed[len(allowed)-1], nil
}

func (s *Set) add(e Entry) {
	switch {
	case e.Func == elem.Convert:
		s.converts[e.DType][e.To] = e.Map
	case e.FetchesY:
		s.fetching[e.Func][e.DType] = e.Map
	case e.OneY:
		s.withOne[e.Func][e.DType] = e.Map
	case e.Map != nil:
		s.maps[e.Func][e.DType] = e.Map
	case e.Reduce != nil:
		s.reduces[e.Func][e.DType] = e.Reduce
	case e.Softmax != nil:
		s.softmax[e.DType] = e.Softmax
	case e.LayerNorm != nil:
		s.layerNorm[e.DType] = e.LayerNorm
	case e.ShortRows != nil:
		s.shortRows[e.DType] = e.ShortRows
	case e.Rows != nil:
		s.Rows = e.Rows
	case e.Stream != nil:
		s.Stream = e.Stream
	case e.Shuffle != nil:
		s.Shuffle = e.Shuffle
	case e.Runs != nil:
		s.runs[e.Func][e.DType] = e.Runs
	case e.Fill != nil:
		s.fill[e.DType.Size()] = e.Fill
	case e.Dot != nil:
		s.dot[e.DType] = e.Dot
	case e.Expand != nil:
		s.expand[e.DType] = e.Expand
	case e.Depthwise != nil:
		s.depthwise[e.DType] = e.Depthwise
	case e.Sliding != nil:
		s.sliding[e.DType] = e.Sliding
	case e.Gemm != nil:
		s.gemm[e.DType] = e.Gemm
	case e.Transpose != nil:
		s.transpose[e.DType.Size()] = e.Transpose
	}
}

// Map returns the kernel of a function on operands of dtype d.
func (s *Set) Map(f elem.Func, d tensor.DType) Map { return s.maps[f][d] }

// FetchingMap is [Set.Map] for a second operand that comes from memory.
func (s *Set) FetchingMap(f elem.Func, d tensor.DType) Map {
	if kernel := s.fetching[f][d]; kernel != nil {
		return kernel
	}
	return s.maps[f][d]
}

// MapWithOne is [Set.Map] for a second operand of one element, or nil if there is no such kernel.
func (s *Set) MapWithOne(f elem.Func, d tensor.DType) Map { return s.withOne[f][d] }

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

// Runs returns the kernel that combines runs by a function, or copies them.
func (s *Set) Runs(f elem.Func, d tensor.DType) Runs { return s.runs[f][d] }

// Softmax returns the kernel for a dtype.
func (s *Set) Softmax(d tensor.DType) Softmax { return s.softmax[d] }

// LayerNorm returns the kernel for a dtype.
func (s *Set) LayerNorm(d tensor.DType) LayerNorm { return s.layerNorm[d] }

// ShortRows returns the kernels for rows of n elements of a dtype, if those are short.
func (s *Set) ShortRows(d tensor.DType, n int) *ShortRows {
	if short := s.shortRows[d]; short != nil && n <= short.Longest {
		return short
	}
	return nil
}

// Dot returns the kernel for a dtype.
func (s *Set) Dot(d tensor.DType) Dot { return s.dot[d] }

// Expand returns the kernel for complex numbers whose parts have a dtype.
func (s *Set) Expand(part tensor.DType) Expand { return s.expand[part] }

// Depthwise returns the kernel for a dtype.
func (s *Set) Depthwise(d tensor.DType) Depthwise { return s.depthwise[d] }

// Sliding returns the kernels for a dtype.
func (s *Set) Sliding(d tensor.DType) *Sliding { return s.sliding[d] }

// Gemm returns the microkernels for a dtype.
func (s *Set) Gemm(d tensor.DType) *Gemm { return s.gemm[d] }

// Transpose returns the kernel for elements of a size.
func (s *Set) Transpose(size int) *Transpose { return s.transpose[size] }

// Fill returns the kernel for elements of a size.
func (s *Set) Fill(size int) Fill { return s.fill[size] }
