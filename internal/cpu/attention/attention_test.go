package attention_test

import (
	"math"
	"testing"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/cpu/cputest"
	"github.com/plait-go/plait/internal/fold"
	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

type values = []graph.Value

func TestPlansAgreeWithTheReferenceOnAnyStrides(t *testing.T) {
	cputest.AgreeWithTheReference(t, examples)
}

var examples = map[string]func(r tk.Rand) cputest.Example{
	"attention": func(r tk.Rand) cputest.Example {
		dtype, heads, queries, keys, depth := r.DType(tensor.DType.IsFloat), r.Between(1, 3), tk.Pick(r, r.Size(), r.Size(), 2, 260), r.Size(), r.Size()
		biased := r.OneIn(2)
		return cputest.Roughly(func(in values) graph.Value {
			if biased {
				return ops.Attention(in[0], in[1], in[2], ops.AttentionOptions{Bias: in[3], Scale: 0.25, ZeroNaN: depth%2 == 0})
			}
			return ops.Attention(in[0], in[1], in[2], ops.AttentionOptions{})
		}, r.Operand(dtype, heads, queries, depth), r.Operand(dtype, heads, keys, depth), r.Operand(dtype, keys, r.Size()), r.Operand(dtype, queries, keys))
	},
	"hidden queries": func(r tk.Rand) cputest.Example {
		dtype, queries, keys, depth := r.DType(tensor.DType.IsFloat), tk.Pick(r, r.Size(), 2, 260), r.Between(1, 6), r.Size()
		limit := tk.Pick(r, math.Inf(-1), -1000)
		bias := make([]float64, queries*keys)
		for i := range bias {
			bias[i] = tk.Pick(r, limit, limit, math.Inf(-1), 0.5)
		}
		return cputest.Roughly(func(in values) graph.Value {
			return ops.Attention(in[0], in[1], in[2], ops.AttentionOptions{Bias: in[3], HiddenAt: limit})
		}, r.Operand(dtype, 2, queries, depth), r.Operand(dtype, 2, keys, depth), r.Operand(dtype, keys, r.Size()),
			r.Scattered(tk.Must(fold.Convert(tk.Of([]int{queries, keys}, bias...), dtype))))
	},
}

func TestEveryThreadCountAndStrategyGivesTheSameBits(t *testing.T) {
	r := tk.NewRand(1)
	batch := r.Tensor(tensor.F64, 5, 70, 70)
	cputest.GiveTheSameBits(t, map[string]cputest.Example{
		"attention": cputest.Exactly(func(in values) graph.Value { return ops.Attention(in[0], in[0], in[0], ops.AttentionOptions{}) }, batch),
	})
}
