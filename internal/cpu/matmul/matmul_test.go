package matmul_test

import (
	"testing"

	"github.com/plait-go/plait/internal/cpu/plan"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/cpu/cputest"
	"github.com/plait-go/plait/internal/elem"
	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

type values = []graph.Value

func TestPlansAgreeWithTheReferenceOnAnyStrides(t *testing.T) {
	cputest.AgreeWithTheReference(t, examples)
}

var examples = map[string]func(r tk.Rand) cputest.Example{
	"dot": randomDot,
	"grouped dot": func(r tk.Rand) cputest.Example {
		e, dtype := cputest.Example{Roundings: 64}, r.DType(func(d tensor.DType) bool { return elem.Computed(d) == d })
		count := r.Between(1, 4)
		for side, depths := 0, r.Dims(count); side < 2; side++ {
			for _, k := range depths {
				e.Operands = append(e.Operands, r.Operand(dtype, [][]int{{r.Size(), k}, {k, r.Size()}}[side]...))
			}
		}
		e.F = func(in values) values { return ops.GroupedMatMul(in[:count], in[count:]) }
		return e
	},
	"batches of small products": func(r tk.Rand) cputest.Example {
		dtype, items, k := tk.Pick(r, tensor.F32, tensor.F64, tensor.I32), tk.Pick(r, 1, 3, 17), r.Between(1, 9)
		return cputest.Exactly(func(in values) graph.Value { return ops.MatMul(in[0], in[1]) },
			cputest.WholeNumbers(r, dtype, items, r.Between(1, 6), k), cputest.WholeNumbers(r, dtype, items, k, tk.Pick(r, 2, 3, 7, 11, 16, 32, 48, 64)))
	},
	"deep and flat products": func(r tk.Rand) cputest.Example {
		dtype, sizes := tk.Pick(r, tensor.F32, tensor.F64, tensor.I32), tk.Pick(r, []int{2, 9001, 4}, []int{2, 70, 300}, []int{1100, 3, 1})
		if r.OneIn(8) { // streamed along the rows of the right operand, or by dot products with its columns
			sizes = tk.Pick(r, []int{1, 515, 1027}, []int{2, 131, 1030})
		}
		whole := func(dims ...int) *tensor.Tensor { return cputest.WholeNumbers(r, dtype, dims...) }
		rhs := tk.Pick(r, whole(sizes[1:]...), tk.Must(whole(sizes[2], sizes[1]).Transpose(1, 0)))
		return cputest.Exactly(func(in values) graph.Value { return ops.MatMul(in[0], in[1]) }, whole(sizes[:2]...), rhs)
	},
}

func TestEveryThreadCountAndStrategyGivesTheSameBits(t *testing.T) {
	r := tk.NewRand(1)
	wide := r.Tensor(tensor.F32, 1025, 513)
	cputest.GiveTheSameBits(t, map[string]cputest.Example{
		"dot":         cputest.Exactly(func(in values) graph.Value { return ops.MatMul(ops.Transpose(in[0]), ops.SliceAxis(in[0], 1, 0, 70)) }, wide),
		"batched dot": cputest.Exactly(func(in values) graph.Value { return ops.MatMul(in[0], in[0]) }, r.Tensor(tensor.C64, 3, 200, 200)),
		"grouped dot": {F: func(in values) values { return ops.GroupedMatMul(in, in) }, Operands: []*tensor.Tensor{r.Tensor(tensor.F32, 200, 200), r.Tensor(tensor.F32, 3, 3), r.Tensor(tensor.F32, 90, 90)}},
	})
}

func randomDot(r tk.Rand) cputest.Example {
	var lhs, rhs []int
	var axes ops.DotAxes
	dims := r.Dims(r.Between(0, 5))
	roles := make([]int, len(dims))
	for i := range roles {
		roles[i] = r.IntN(4)
	}
	if r.OneIn(8) {
		dims, roles = tk.Pick(r, []int{200, 3, 9}, []int{7, 140, 9}, []int{13, 20, 600}), []int{0, 1, 2}
	}
	for i, size := range dims {
		switch roles[i] {
		case 2:
			axes.LHSContract, axes.RHSContract = append(axes.LHSContract, len(lhs)), append(axes.RHSContract, len(rhs))
		case 3:
			axes.LHSBatch, axes.RHSBatch = append(axes.LHSBatch, len(lhs)), append(axes.RHSBatch, len(rhs))
		}
		if roles[i] != 1 {
			lhs = append(lhs, size)
		}
		if roles[i] != 0 {
			rhs = append(rhs, size)
		}
	}
	dtype := r.DType(nil)
	return cputest.Roughly(func(in values) graph.Value { return ops.DotGeneral(in[0], in[1], axes) }, r.Operand(dtype, lhs...), r.Operand(dtype, rhs...))
}

func TestALargeRightOperandIsPackedFromAnyStrides(t *testing.T) {
	const m, k, n = 515, 261, 259
	r := tk.NewRand(1)
	a, b := cputest.WholeNumbers(r, tensor.F64, m, k), cputest.WholeNumbers(r, tensor.F64, k, n)
	want, left, right := make([]float64, m*n), cputest.AsFloats(a), cputest.AsFloats(b)
	for i := range want {
		for p := range k {
			want[i] += left[i/n*k+p] * right[p*n+i%n]
		}
	}
	for _, target := range plan.Targets() {
		got := cputest.Results(t, target, cputest.Binary(ops.MatMul), []*tensor.Tensor{r.Tensor(tensor.F64, m, n)}, []*tensor.Tensor{a, r.Scattered(b)})[0]
		tk.Same(t, got, tk.Of([]int{m, n}, want...))
	}
}
