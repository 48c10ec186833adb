package jit

import (
	"slices"
	"sync"

	"github.com/plait-go/plait/internal/cpu/machine"

	"github.com/plait-go/plait/internal/jit/amd64"
	"github.com/plait-go/plait/internal/jit/arm64"
	"github.com/plait-go/plait/internal/jit/execmem"
	"github.com/plait-go/plait/internal/jit/ir"
	"github.com/plait-go/plait/tensor"
)

// ISA is an instruction set.
type ISA uint8

// The instruction sets.
const (
	AVX2   ISA = iota + 1 // with FMA and F16C
	AVX512                // F, BW, DQ and VL
	NEON
)

var isas = [...]struct {
	name, arch string
	needs      machine.Features
	machine    func() ir.Machine
}{
	AVX2:   {"avx2", "amd64", machine.AVX2Kernels, sync.OnceValue(func() ir.Machine { return amd64.AVX2() })},
	AVX512: {"avx512", "amd64", machine.AVX512Kernels, sync.OnceValue(func() ir.Machine { return amd64.AVX512() })},
	NEON:   {"neon", "arm64", machine.NEONKernels, sync.OnceValue(func() ir.Machine { return arm64.NEON() })},
}

// Target is what a kernel is compiled for.
type Target struct {
	ISA ISA
}

func (t Target) String() string { return isas[t.ISA].name }

func (t Target) machine() ir.Machine { return isas[t.ISA].machine() }

// VectorBytes returns the size of a vector register.
func (t Target) VectorBytes() int { return t.machine().Traits().VectorBytes }

// Lanes returns how many elements of a real dtype one register holds. Those of under 32 bits take 32.
func (t Target) Lanes(dtype tensor.DType) int { return t.VectorBytes() / max(dtype.Size(), 4) }

// Registers returns how many vector registers a kernel has before it spills.
func (t Target) Registers() int { return len(t.machine().Registers(&ir.Func{}, ir.Vector)) }

// AllTargets lists every target, whether or not it runs here.
func AllTargets() []Target { return []Target{{AVX2}, {AVX512}, {NEON}} }

// Targets lists those that this processor and build can run, the best last.
// Whether they may also be compiled at run time is for [Available] to say.
func Targets() []Target {
	return slices.DeleteFunc(AllTargets(), func(t Target) bool { return !execmem.CanEnter || !machine.Detected().Has(t.Needs()) })
}

// Needs returns the features that the target's instructions use.
func (t Target) Needs() machine.Features { return isas[t.ISA].needs }
