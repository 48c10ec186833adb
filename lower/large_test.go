package lower_test

import (
	"math"
	"slices"
	"testing"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/fold"
	"github.com/plait-go/plait/internal/kernels"
	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/lower"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

// These routes open only at sizes that the reference interpreter would take minutes over.

func asFloats(t *tensor.Tensor) []float64 {
	return tk.Must(tensor.Data[float64](tk.Must(fold.Convert(tk.Must(t.Clone()), tensor.F64))))
}

func cumSumOfRows() lower.Op {
	return lower.Unary(func(x graph.Value) graph.Value { return ops.CumSum(x, 1) })
}

func TestLongRunningSumsCarryOverTheirSegments(t *testing.T) {
	r := tk.NewRand(1)
	for _, dtype := range []tensor.DType{tensor.F32, tensor.F64, tensor.I32, tensor.I64} {
		for _, n := range []int{32 * 8256, 270_003} {
			x := r.Scattered(wholeNumbers(r, dtype, 2, n))
			want := asFloats(x)
			for i := range want {
				if i%n > 0 {
					want[i] += want[i-1]
				}
			}
			got := runGuarded(t, newCache(), cumSumOfRows(), []*tensor.Tensor{r.Scattered(r.Tensor(dtype, 2, n))}, []*tensor.Tensor{x})[0]
			if !slices.Equal(asFloats(got), want) {
				t.Errorf("the sums of %d terms of %v are wrong", n, dtype)
			}
		}
	}
}

func TestALongRunningSumOfPositiveTermsNeverFalls(t *testing.T) {
	r, terms := tk.NewRand(1), make([]float64, 300_000)
	for i := range terms {
		terms[i] = math.Exp(-200 * r.Float64())
	}
	got := tk.Must(tensor.Zeros(tensor.F64, 1, len(terms)))
	tk.NoError(t, into(t, cumSumOfRows(), got, tk.Of([]int{1, len(terms)}, terms...)))
	if !slices.IsSorted(asFloats(got)) {
		t.Error("it falls")
	}
}

func TestALargeRightOperandIsPackedFromAnyStrides(t *testing.T) {
	const m, k, n = 515, 261, 259
	r := tk.NewRand(1)
	a, b := wholeNumbers(r, tensor.F64, m, k), wholeNumbers(r, tensor.F64, k, n)
	want, left, right := make([]float64, m*n), asFloats(a), asFloats(b)
	for i := range want {
		for p := range k {
			want[i] += left[i/n*k+p] * right[p*n+i%n]
		}
	}
	for _, set := range kernels.Sets() {
		got := runGuarded(t, lower.NewCacheOf(set), lower.Binary(ops.MatMul), []*tensor.Tensor{r.Tensor(tensor.F64, m, n)}, []*tensor.Tensor{a, r.Scattered(b)})[0]
		tk.Same(t, got, tk.Of([]int{m, n}, want...))
	}
}

func TestRunningSumsAreAsAccurateDownColumnsAsAlongRows(t *testing.T) {
	const n, term = 200_000, float32(0.1)
	for _, dtype := range []tensor.DType{tensor.F32, tensor.C64} {
		for _, columns := range []int{3, 16} {
			x := tk.Must(tk.Must(fold.Convert(tensor.Scalar(term), dtype)).View(0, []int{n, columns}, []int{0, 0}))
			got := tk.Must(tensor.Zeros(dtype, n, columns))
			tk.NoError(t, into(t, lower.Unary(func(x graph.Value) graph.Value { return ops.CumSum(x, 0) }), got, tk.Must(x.Clone())))
			if last, want := asFloats(got)[got.Len()-1], float64(float32(n*float64(term))); last != want {
				t.Errorf("%d columns of %v end in %v, want %v", columns, dtype, last, want)
			}
		}
	}
}
