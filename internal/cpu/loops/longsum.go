package loops

import (
	"unsafe"

	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/kernels"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/strided"
	"github.com/plait-go/plait/tensor"
)

// sumLongLines cuts running sums into segments, to be summed interleaved and by several threads. It first finds the total
// before each segment. A result is that total plus a sum within the segment, so sums of positive terms never fall.
func sumLongLines(b *plan.Builder, dst, src plan.View) {
	switch src.DType {
	case tensor.F32:
		sumInSegments[float32, float64](b, dst, src)
	case tensor.F64:
		sumInSegments[float64, float64](b, dst, src)
	case tensor.I32:
		sumInSegments[int32, int64](b, dst, src)
	default:
		sumInSegments[int64, int64](b, dst, src)
	}
}

func sumInSegments[T kernels.Ordered, Total float64 | int64](b *plan.Builder, dst, src plan.View) {
	// An odd number of cache lines keeps the segments that are summed interleaved in different sets.
	const segment = 2048 + 16
	last := dst.Rank() - 1
	to, from, toStep, fromStep := dst.Without(last).Walk(), src.Without(last).Walk(), dst.Strides[last]*dst.ElementSize(), src.Strides[last]*src.ElementSize()
	groups, rest := dst.Dims[last]/(interleavedLines*segment), dst.Dims[last]%(interleavedLines*segment)
	lines, perLine := to.Len(), groups*interleavedLines+1
	before := b.Temp(tensor.DTypeOf[Total](), lines, perLine)
	totals := func(w *sched.Worker, line int) []Total {
		return unsafe.Slice((*Total)(before.At(w)), lines*perLine)[line*perLine:][:perLine]
	}
	segments := func(line unsafe.Pointer, step, group int) strided.Matrix {
		return strided.Matrix{Data: line, Row: segment * step, Column: step}.From(group*interleavedLines, 0)
	}
	const cost = 0.5 * interleavedLines * segment
	b.Split(lines*groups, cost, func(w *sched.Worker, start, end int) error {
		for unit := start; unit < end; unit++ {
			line, group := unit/groups, unit%groups
			sums := totalsInterleaved[T, Total](segments(from.At(src.At(w), line), fromStep, group), segment)
			copy(totals(w, line)[1+group*interleavedLines:], sums[:])
		}
		return nil
	})
	b.Split(lines, float64(perLine+rest), func(w *sched.Worker, start, end int) error {
		for line := start; line < end; line++ {
			running := totals(w, line)
			running[0] = emptySum[Total]()
			for i := 1; i < perLine; i++ {
				running[i] += running[i-1]
			}
			out, in, sum := segments(to.At(dst.At(w), line), toStep, groups), segments(from.At(src.At(w), line), fromStep, groups), emptySum[Total]()
			for j := range rest {
				sum += Total(*(*T)(in.At(0, j)))
				*(*T)(out.At(0, j)) = T(running[perLine-1] + sum)
			}
		}
		return nil
	})
	b.Split(lines*groups, cost, func(w *sched.Worker, start, end int) error {
		for unit := start; unit < end; unit++ {
			line, group := unit/groups, unit%groups
			out, in := segments(to.At(dst.At(w), line), toStep, group), segments(from.At(src.At(w), line), fromStep, group)
			sumInterleaved[T](out, in, segment, [interleavedLines]Total(totals(w, line)[group*interleavedLines:]))
		}
		return nil
	})
}

// emptySum is the negative of zero, adding which changes no number, and no sign of a zero.
func emptySum[Total kernels.Ordered]() Total {
	var zero Total
	return -zero
}

func totalsInterleaved[T, Total kernels.Ordered](src strided.Matrix, columns int) [interleavedLines]Total {
	zero := emptySum[Total]()
	t0, t1, t2, t3 := zero, zero, zero, zero
	for j := range columns {
		from := src.At(0, j)
		t0, t1 = t0+Total(*(*T)(from)), t1+Total(*(*T)(unsafe.Add(from, src.Row)))
		t2, t3 = t2+Total(*(*T)(unsafe.Add(from, 2*src.Row))), t3+Total(*(*T)(unsafe.Add(from, 3*src.Row)))
	}
	return [...]Total{t0, t1, t2, t3}
}

// sumInterleaved writes the running sums of some rows, each added to what came before its row.
func sumInterleaved[T, Total kernels.Ordered](dst, src strided.Matrix, columns int, before [interleavedLines]Total) {
	zero := emptySum[Total]()
	t0, t1, t2, t3 := zero, zero, zero, zero
	b0, b1, b2, b3 := before[0], before[1], before[2], before[3]
	for j := range columns {
		from, to := src.At(0, j), dst.At(0, j)
		t0, t1 = t0+Total(*(*T)(from)), t1+Total(*(*T)(unsafe.Add(from, src.Row)))
		t2, t3 = t2+Total(*(*T)(unsafe.Add(from, 2*src.Row))), t3+Total(*(*T)(unsafe.Add(from, 3*src.Row)))
		*(*T)(to), *(*T)(unsafe.Add(to, dst.Row)) = T(b0+t0), T(b1+t1)
		*(*T)(unsafe.Add(to, 2*dst.Row)), *(*T)(unsafe.Add(to, 3*dst.Row)) = T(b2+t2), T(b3+t3)
	}
}
