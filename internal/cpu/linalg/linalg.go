// Package linalg plans batches of factorisations and triangular solves.
package linalg

import (
	"context"
	"math"
	"math/cmplx"
	"unsafe"

	"github.com/plait-go/plait/batching"
	"github.com/plait-go/plait/internal/cpu/loops"
	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/kernels"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

// Rules returns the rules of the family.
func Rules() []plan.Rule {
	x := plan.Square()
	return []plan.Rule{
		plan.For(triangularSolve, plan.Applying(prim.TriangularSolve{}, x, x)),
		plan.For(lu, plan.Applying(prim.LU{}, x)),
		plan.For(cholesky, plan.Applying(prim.Cholesky{}, x)),
	}
}

// field is the arithmetic that the factorisations need beyond Go's operators.
type field[T kernels.Float | kernels.Complex] struct {
	magnitude func(T) float64
	conj      func(T) T
	realPart  func(T) float64
	fromReal  func(float64) T
}

func realField[T kernels.Float]() field[T] {
	return field[T]{
		func(v T) float64 { return math.Abs(float64(v)) }, func(v T) T { return v },
		func(v T) float64 { return float64(v) }, func(f float64) T { return T(f) },
	}
}

func complexField[T kernels.Complex]() field[T] {
	return field[T]{
		func(v T) float64 { return cmplx.Abs(complex128(v)) }, func(v T) T { return T(cmplx.Conj(complex128(v))) },
		func(v T) float64 { return real(complex128(v)) }, func(f float64) T { return T(complex(f, 0)) },
	}
}

// factoriser works in place on one contiguous matrix of n×n. Its methods return the pivot at which they fail, or -1,
// and stop early if the context ends.
type factoriser interface {
	lu(ctx context.Context, a unsafe.Pointer, rows []int64) int
	cholesky(ctx context.Context, a unsafe.Pointer, n int) int
	poison(a unsafe.Pointer, n int)
	// solve works on some columns of b, whose rows are k elements apart.
	solve(ctx context.Context, op prim.TriangularSolve, a, b unsafe.Pointer, n, k, first, columns int)
}

func factoriserOf(dtype tensor.DType) factoriser {
	switch dtype {
	case tensor.F32:
		return realField[float32]()
	case tensor.F64:
		return realField[float64]()
	case tensor.C64:
		return complexField[complex64]()
	default:
		return complexField[complex128]()
	}
}

func subtractScaled[T kernels.Number](dst, src []T, factor T) {
	for j, v := range src[:len(dst)] {
		dst[j] -= factor * v
	}
}

func (f field[T]) lu(ctx context.Context, matrix unsafe.Pointer, rows []int64) int {
	n := len(rows)
	a := unsafe.Slice((*T)(matrix), n*n)
	for i := range rows {
		rows[i] = int64(i)
	}
	for k := 0; k < n && sched.Interrupted(ctx) == nil; k++ {
		best, largest := k, f.magnitude(a[k*n+k])
		for i := k + 1; i < n; i++ {
			if size := f.magnitude(a[i*n+k]); size > largest || math.IsNaN(size) {
				best, largest = i, size
			}
		}
		if largest == 0 {
			return k
		}
		pivot := a[k*n:][:n]
		rows[k], rows[best] = rows[best], rows[k]
		for j := range pivot {
			pivot[j], a[best*n+j] = a[best*n+j], pivot[j]
		}
		for i := k + 1; i < n; i++ {
			row := a[i*n:][:n]
			row[k] /= pivot[k]
			subtractScaled(row[k+1:], pivot[k+1:], row[k])
		}
	}
	return -1
}

// cholesky keeps the conjugate of each finished column above the diagonal, so that every update runs along a row.
func (f field[T]) cholesky(ctx context.Context, matrix unsafe.Pointer, n int) int {
	a := unsafe.Slice((*T)(matrix), n*n)
	for k := 0; k < n && sched.Interrupted(ctx) == nil; k++ {
		pivot := a[k*n:][:n]
		square := f.realPart(pivot[k])
		if !(square > 0) {
			return k
		}
		pivot[k] = f.fromReal(math.Sqrt(square))
		for i := k + 1; i < n; i++ {
			row := a[i*n:][:n]
			row[k] /= pivot[k]
			pivot[i] = f.conj(row[k])
			subtractScaled(row[k+1:i+1], pivot[k+1:], row[k])
		}
		clear(pivot[k+1:])
	}
	return -1
}

func (f field[T]) poison(matrix unsafe.Pointer, n int) {
	for i := range n * n {
		unsafe.Slice((*T)(matrix), n*n)[i] = f.fromReal(math.NaN())
	}
}

func (field[T]) solve(ctx context.Context, op prim.TriangularSolve, matrix, sides unsafe.Pointer, n, k, first, columns int) {
	a, b := unsafe.Slice((*T)(matrix), n*n), unsafe.Slice((*T)(sides), n*k)
	for step := 0; step < n && sched.Interrupted(ctx) == nil; step++ {
		i, solved := step, 0
		if op.Upper {
			i, solved = n-1-step, n-step
		}
		row := b[i*k+first:][:columns]
		for j := solved; j < solved+step; j++ {
			subtractScaled(row, b[j*k+first:], a[i*n+j])
		}
		for j := 0; j < columns && !op.UnitDiagonal; j++ {
			row[j] /= a[i*n+i]
		}
	}
}

// inPlace has work change a contiguous copy of src, in the dtype that it computes in, into dst.
func inPlace(b *plan.Builder, dst, src plan.View, work func(matrices plan.View)) {
	loops.Through(b, elem.Computed(dst.DType), dst, dst.IsContiguous(), func(dst plan.View) {
		loops.Convert(b, dst, src)
		work(dst)
	})
}

// factor adds the phases that call one for each item, and then report the first that failed, whatever thread met it.
func factor(b *plan.Builder, a plan.View, policy *batching.Policy, one func(w *sched.Worker, item int, matrix unsafe.Pointer) int) {
	n, items := a.Dims[a.Rank()-1], a.Matrices()
	count := items.Batch.Len()
	pivots := b.Temp(tensor.I64, count)
	b.AddBatch(uniformBatch(count, 1, float64(n)*float64(n)*float64(n)/3,
		func(w *sched.Worker, item, _ int) error {
			unsafe.Slice((*int64)(pivots.At(w)), count)[item] = int64(one(w, item, items.Item(w, item).Data))
			return w.Ctx.Err()
		}), policy)
	b.Split(1, float64(count), func(w *sched.Worker, _, _ int) error {
		for item, pivot := range unsafe.Slice((*int64)(pivots.At(w)), count) {
			if pivot >= 0 {
				return &ops.SingularError{Item: item, Pivot: int(pivot)}
			}
		}
		return nil
	})
}

func lu(b *plan.Builder, op prim.LU, out, in []plan.View) {
	factors, rows, src := out[0], out[1], in[0]
	loops.Through(b, tensor.I64, rows, rows.IsContiguous(), func(rows plan.View) {
		inPlace(b, factors, src, func(a plan.View) {
			f, n := factoriserOf(a.DType), a.Dims[a.Rank()-1]
			factor(b, a, op.Policy, func(w *sched.Worker, item int, matrix unsafe.Pointer) int {
				return f.lu(w.Ctx, matrix, unsafe.Slice((*int64)(rows.At(w)), rows.Len())[item*n:][:n])
			})
		})
	})
}

func cholesky(b *plan.Builder, op prim.Cholesky, out, in []plan.View) {
	dst, src := out[0], in[0]
	inPlace(b, dst, src, func(a plan.View) {
		f, n := factoriserOf(a.DType), a.Dims[a.Rank()-1]
		factor(b, a, op.Policy, func(w *sched.Worker, _ int, matrix unsafe.Pointer) int {
			pivot := f.cholesky(w.Ctx, matrix, n)
			if pivot >= 0 && op.Quiet {
				f.poison(matrix, n)
				return -1
			}
			return pivot
		})
	})
}

func triangularSolve(b *plan.Builder, op prim.TriangularSolve, out, in []plan.View) {
	dst, a, sides := out[0], in[0], in[1]
	a = loops.As(b, elem.Computed(a.DType), a)
	if !a.Pick(a.Rank()-2, a.Rank()-1).IsContiguous() {
		a = loops.Dense(b, a.DType, a)
	}
	inPlace(b, dst, sides, func(x plan.View) {
		f, matrices, solutions := factoriserOf(x.DType), a.Matrices(), x.Matrices()
		n, k := x.Dims[x.Rank()-2], x.Dims[x.Rank()-1]
		columns := plan.CutEvenly(k, 64, 8)
		b.AddBatch(uniformBatch(solutions.Batch.Len(), columns.Count, float64(n)*float64(n)*float64(k)/2,
			func(w *sched.Worker, item, block int) error {
				first, width := columns.Block(block)
				f.solve(w.Ctx, op, matrices.Item(w, item).Data, solutions.Item(w, item).Data, n, k, first, width)
				return w.Ctx.Err()
			}), op.Policy)
	})
}

// uniformBatch is a batch of factorisations.
func uniformBatch(items, blocks int, multiplyAdds float64, run func(w *sched.Worker, item, block int) error) plan.Batch {
	total := float64(items) * multiplyAdds
	return plan.Batch{
		// The policy's rate is that of the vector kernels, so these count for as many as would take the same time.
		Items:     plan.Items{Count: items, MultiplyAdds: total * batching.Default().MultiplyAddsPerNanosecond / machine.ScalarRate, NoVendor: "BLAS has no batched form of it"},
		Cost:      float64(items)*10*machine.PerCall + total/machine.ScalarRate,
		FirstUnit: func(item int) int { return item * blocks },
		Run: func(w *sched.Worker, start, end int) (err error) {
			for unit := start; unit < end && err == nil; unit++ {
				err = run(w, unit/blocks, unit%blocks)
			}
			return err
		},
	}
}
