package sort_test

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
	"sort": func(r tk.Rand) cputest.Example {
		x := cputest.AnyOperand(r, 1, nil)
		options := ops.SortOptions{Axis: r.IntN(x.Rank()), Keys: r.Between(1, 2), Descending: r.OneIn(2)}
		return cputest.Example{F: func(in values) values { return ops.Sort(options, in...) }, Operands: []*tensor.Tensor{x, r.Operand(r.DType(nil), x.Dims()...)}}
	},
	"top k": func(r tk.Rand) cputest.Example {
		x, k := r.Operand(r.DType(cputest.IsReal), 2, 500), tk.Pick(r, 0, 1, 5, 40, 300, 500)
		return cputest.Example{F: func(in values) values {
			top, indices := ops.TopK(in[0], k, -1)
			return values{top, indices}
		}, Operands: []*tensor.Tensor{x}}
	},
	"sort by": func(r tk.Rand) cputest.Example {
		x := cputest.AnyOperand(r, 1, tensor.DType.IsInteger)
		byResidue := func(v values) values { return values{ops.Less(ops.Rem(v[0], 3), ops.Rem(v[1], 3))} }
		return cputest.Example{F: func(in values) values { return ops.SortBy(0, byResidue, in...) }, Operands: []*tensor.Tensor{x, r.Operand(tensor.F16, x.Dims()...)}}
	},
}

func TestEveryThreadCountAndStrategyGivesTheSameBits(t *testing.T) {
	r := tk.NewRand(1)
	batch := r.Tensor(tensor.F64, 5, 70, 70)
	cputest.GiveTheSameBits(t, map[string]cputest.Example{
		"sort": cputest.Exactly(func(in values) graph.Value { return ops.Sort(ops.SortOptions{Axis: 1}, in[0])[0] }, batch),
	})
}
