package loops

import (
	"math"
	"slices"
	"testing"

	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/jit/jittest"
	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/tensor"
)

func TestNormKernelsAgreeWithTheirFormulas(t *testing.T) {
	for _, target := range plan.Targets() {
		t.Run(target.String(), func(t *testing.T) {
			tk.Seeds(t, 200, func(t *testing.T, r tk.Rand) {
				tk.Must(plan.Build(target, plan.Recipe{Lower: func(b *plan.Builder, _, _ []plan.View) {
					checkNorm[float32](t, b, r, 2e-6)
					checkNorm[float64](t, b, r, 1e-14)
				}}))
			})
		})
	}
}

// checkNorm runs a softmax or a layer norm on operands that end at unreadable pages.
func checkNorm[T float32 | float64](t *testing.T, b *plan.Builder, r tk.Rand, tolerance float64) {
	dtype, n, count := tensor.DTypeOf[T](), tk.Pick(r, r.Between(1, 17), r.Between(17, 70), r.Between(60, 200)), tk.Pick(r, 1, 2, machine.NormRows+2)
	var operands [4][]T
	var rows [4]Rows
	for i := range operands {
		values := make([]T, count*n)
		for j := range values {
			values[j] = T(r.Between(-40, 40)) / 8
		}
		operands[i] = jittest.Guarded(t, values, true)
		rows[i] = Rows{jittest.Address(operands[i]), n * dtype.Size()}
	}
	dst, x, terms, args := operands[0], operands[1], operands[2:], NormArgs{Dst: rows[0], X: rows[1], Count: count, N: n}
	if r.OneIn(4) {
		x[r.IntN(len(x))] = T(tk.Pick(r, math.NaN(), math.Inf(1), math.Inf(-1)))
	}
	want := make([]float64, len(x))
	for i, v := range x {
		want[i] = float64(v)
	}
	if r.OneIn(2) {
		dst, args.Dst = x, args.X
	}
	if r.OneIn(3) {
		last := (count - 1) * n
		args.Terms[0].At, args.Terms[1].At, args.Number = jittest.Address(terms[0][last:]), jittest.Address(terms[1][last:]), 0.25
		layerNormKernel(b, dtype, n)(args)
		for row := range slices.Chunk(want, n) {
			standardize(row, args.Number)
			for i := range row {
				row[i] = row[i]*float64(terms[0][last+i]) + float64(terms[1][last+i])
			}
		}
		tolerance *= 5 // the largest scale
	} else {
		biases := r.IntN(3)
		args.Number = tk.Pick(r, 1, 1.5)
		copy(args.Terms[:biases], rows[2:])
		SoftmaxKernel(b, dtype, n, args.Number != 1, biases)(args)
		for i := range want {
			want[i] *= args.Number
			for _, bias := range terms[:biases] {
				want[i] += float64(bias[i])
			}
		}
		for row := range slices.Chunk(want, n) {
			exponentiate(row)
		}
	}
	for i, got := range dst {
		if math.IsNaN(float64(got)) != math.IsNaN(want[i]) || math.Abs(float64(got)-want[i]) > tolerance {
			t.Fatalf("element %d of %d rows of %v[%d] is %v, want %v", i, count, dtype, n, got, want[i])
		}
	}
}

// standardize gives a row a mean of 0 and, but for epsilon, a variance of 1.
func standardize(row []float64, epsilon float64) {
	var sum, squares float64
	for _, v := range row {
		sum += v
	}
	for i := range row {
		row[i] -= sum / float64(len(row))
		squares += row[i] * row[i]
	}
	for i := range row {
		row[i] /= math.Sqrt(squares/float64(len(row)) + epsilon)
	}
}

// exponentiate makes a row its softmax.
func exponentiate(row []float64) {
	largest, sum := slices.Max(row), 0.0
	for i := range row {
		row[i] = math.Exp(row[i] - largest)
		sum += row[i]
	}
	for i := range row {
		row[i] /= sum
	}
}
