package fft_test

import (
	"testing"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/cpu/cputest"
	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

type values = []graph.Value

func TestPlansAgreeWithTheReferenceOnAnyStrides(t *testing.T) {
	cputest.AgreeWithTheReference(t, examples)
}

var examples = map[string]func(r tk.Rand) cputest.Example{
	"fft": func(r tk.Rand) cputest.Example {
		x, transform := r.Operand(r.DType(tensor.DType.IsComplex), tk.Pick(r, 0, 1, 2, 12, 17, 67, 134), r.Between(0, 3)), tk.Pick(r, ops.FFT, ops.IFFT)
		return cputest.Roughly(func(in values) graph.Value { return transform(in[0], 0) }, x)
	},
}

func TestEveryThreadCountAndStrategyGivesTheSameBits(t *testing.T) {
	r := tk.NewRand(1)
	cputest.GiveTheSameBits(t, map[string]cputest.Example{
		"fft": cputest.Exactly(func(in values) graph.Value { return ops.FFT(in[0], 1) }, r.Tensor(tensor.C64, 40, 256)),
	})
}
