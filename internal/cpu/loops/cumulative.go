package loops

import (
	"unsafe"

	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/kernels"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/internal/strided"
	"github.com/plait-go/plait/tensor"
)

func cumulative(b *plan.Builder, op prim.Cumulative, out, in []plan.View) {
	dst, src := out[0], in[0]
	f := op.Body.Reduction()
	if f != elem.None {
		src = As(b, elem.Computed(src.DType), src)
		if src.DType == tensor.C64 {
			src = As(b, tensor.C128, src)
		}
		op.Body = prim.Combiner(f, src.DType)
	}
	Through(b, src.DType, dst, true, func(dst plan.View) {
		across := plan.Aligned(src.Without(op.Axis), dst.Without(op.Axis))
		lines := [2]plan.View{across[1].WithAxisOf(dst, op.Axis), across[0].WithAxisOf(src, op.Axis)}
		hasRows := across[0].Dims[across[0].Rank()-1] >= machine.ShortReduction && across[0].HasUnitStride() && across[1].HasUnitStride()
		switch scan := lineScanner(f, src.DType); {
		case f != elem.None && hasRows:
			scanRows(b, f, lines[0].Transposed(), lines[1].Transposed())
		case f == elem.Add && scan != nil && src.Dims[op.Axis] >= machine.LongRunningSum && across[0].Len() < 4*interleavedLines:
			sumLongLines(b, lines[0], lines[1])
		case scan != nil:
			scanLines(b, scan, lines[0], lines[1])
		default:
			scanByBody(b, op, dst, src)
		}
	})
}

// scanRows combines each row of some matrices with the result's row before it.
func scanRows(b *plan.Builder, f elem.Func, dst, src plan.View) {
	to, from, size, rows := dst.Matrices(), src.Matrices(), dst.ElementSize(), dst.Dims[dst.Rank()-2]
	// A long sum or product would stall in f32, so its totals are kept in f64 too, in scratch memory.
	isWide := dst.DType == tensor.F32 && (f == elem.Add || f == elem.Mul)
	expr, total, widen := prim.Combiner(f, dst.DType), dst.DType, kernels.Map(nil)
	steps := []int{to.Row, from.Row, to.Row}
	if isWide {
		const before, term, wideTerm, wide, narrow = 0, 1, 2, 3, 4
		total, widen, steps = tensor.F64, Converter(b, tensor.F32, tensor.F64), []int{0, from.Row, to.Row, 0}
		expr = prim.Expr{Results: []int{narrow, wide}, Steps: []prim.Step{
			{Func: elem.Convert, DType: tensor.F64, Args: [3]int{term}},
			{Func: f, DType: tensor.F64, Args: [3]int{before, wideTerm}},
			{Func: elem.Convert, DType: tensor.F32, Args: [3]int{wide}},
		}}
	}
	t := NewTape(b, expr, []tensor.DType{total, dst.DType})
	stretches := plan.CutEvenly(dst.Dims[dst.Rank()-1], 2*machine.FetchedRunBytes/size, 16)
	stretches = b.Refine(to.Batch.Len(), stretches, 16, float64(rows)*4*machine.PerCall, float64(rows)*2*machine.PerByte*float64(size))
	scan, perRow := t.overRows(steps...), machine.PerCall+2*machine.PerByte*float64(stretches.Size*size)
	most := perCall(perRow)
	b.Split(to.Batch.Len()*stretches.Count, float64(rows)*perRow, func(w *sched.Worker, start, end int) error {
		values := w.Pointers(len(t.Dtypes))
		t.Bind(values, w.Scratch(t.ScratchBytes(stretches.Size)), stretches.Size)
		for unit := start; unit < end; unit++ {
			j, n := stretches.Block(unit % stretches.Count)
			totals, terms := to.Item(w, unit/stretches.Count).From(0, j), from.Item(w, unit/stretches.Count).From(0, j)
			copy(strided.Bytes(totals.Data, n*size), strided.Bytes(terms.Data, n*size))
			if isWide {
				values[t.Results[1]] = values[0]
				widen(values[0], terms.Data, nil, nil, n)
			}
			for i := 1; i < rows; i += most {
				if err := w.Pause(); err != nil {
					return err
				}
				if !isWide {
					values[0] = totals.At(i-1, 0)
				}
				values[1], values[t.Results[0]] = terms.At(i, 0), totals.At(i, 0)
				scan(values, min(most, rows-i), n)
			}
		}
		return nil
	})
}

func scanByBody(b *plan.Builder, op prim.Cumulative, dst, src plan.View) {
	r, result, along := newRecurrence(b, op.Body, []plan.View{src}, []int{op.Axis}), newCursor(b, dst.Without(op.Axis)), dst.Pick(op.Axis).Walk()
	r.split(b, src.Dims[op.Axis], func(w *sched.Worker, totals []unsafe.Pointer, start, n int) int {
		result.mover.Read(totals[0], src.At(w), r.entries[0].walk, start, n)
		return 1
	}, func(w *sched.Worker, totals []unsafe.Pointer, start, n, entry int) {
		result.mover.Write(along.At(dst.At(w), entry), result.walk, start, n, totals[0])
	})
}

// scanner writes the running totals along each row of a matrix.
type scanner func(dst, src strided.Matrix, rows, columns int)

// interleavedLines are summed at once, since each addition in a line waits for the one before.
const interleavedLines = 4

func scanLines(b *plan.Builder, scan scanner, dst, src plan.View) {
	to, from, length := dst.Matrices(), src.Matrices(), dst.Dims[dst.Rank()-1]
	groups := plan.CutInto(dst.Dims[dst.Rank()-2], shape.RoundUp(max(1024/length, 2*interleavedLines), interleavedLines))
	b.Split(to.Batch.Len()*groups.Count, machine.PerCall+0.5*float64(groups.Size*length), func(w *sched.Worker, start, end int) error {
		for unit := start; unit < end; unit++ {
			i, n := groups.Block(unit % groups.Count)
			scan(to.Item(w, unit/groups.Count).From(i, 0), from.Item(w, unit/groups.Count).From(i, 0), n, length)
		}
		return nil
	})
}

func lineScanner(f elem.Func, dtype tensor.DType) scanner {
	switch dtype {
	case tensor.F32:
		return scanWith[float32, float64](f) // a long sum would stall in f32
	case tensor.F64:
		return scanWith[float64, float64](f)
	case tensor.I32:
		return scanWith[int32, int32](f)
	case tensor.I64:
		return scanWith[int64, int64](f)
	default:
		return nil
	}
}

func scanWith[T, Total kernels.Ordered](f elem.Func) scanner {
	switch f {
	case elem.Add:
		return sumLines[T, Total]
	case elem.Mul, elem.Min, elem.Max:
		return func(dst, src strided.Matrix, rows, columns int) {
			for i := range rows {
				scanLine[T, Total](f, dst.From(i, 0), src.From(i, 0), columns)
			}
		}
	default:
		return nil
	}
}

func scanLine[T, Total kernels.Ordered](f elem.Func, dst, src strided.Matrix, n int) {
	total := Total(*(*T)(src.Data))
	*(*T)(dst.Data) = T(total)
	for j := 1; j < n; j++ {
		switch v := Total(*(*T)(unsafe.Add(src.Data, j*src.Column))); f {
		case elem.Mul:
			total *= v
		case elem.Min:
			// The branch is nearly always guessed right, and spares the wait for min's care over NaN and zeros.
			if stands := total < v; !stands {
				total = min(total, v)
			}
		default:
			if stands := total > v; !stands {
				total = max(total, v)
			}
		}
		*(*T)(unsafe.Add(dst.Data, j*dst.Column)) = T(total)
	}
}

func sumLines[T, Total kernels.Ordered](dst, src strided.Matrix, rows, columns int) {
	i := 0
	for ; i+interleavedLines <= rows; i += interleavedLines {
		zero := emptySum[Total]()
		t0, t1, t2, t3 := zero, zero, zero, zero
		first, firstTotal := src.At(i, 0), dst.At(i, 0)
		for j := range columns {
			from, to := unsafe.Add(first, j*src.Column), unsafe.Add(firstTotal, j*dst.Column)
			t0, t1 = t0+Total(*(*T)(from)), t1+Total(*(*T)(unsafe.Add(from, src.Row)))
			t2, t3 = t2+Total(*(*T)(unsafe.Add(from, 2*src.Row))), t3+Total(*(*T)(unsafe.Add(from, 3*src.Row)))
			*(*T)(to), *(*T)(unsafe.Add(to, dst.Row)) = T(t0), T(t1)
			*(*T)(unsafe.Add(to, 2*dst.Row)), *(*T)(unsafe.Add(to, 3*dst.Row)) = T(t2), T(t3)
		}
	}
	for ; i < rows; i++ {
		from, to := src.At(i, 0), dst.At(i, 0)
		total := Total(*(*T)(from))
		*(*T)(to) = T(total)
		for j := 1; j < columns; j++ {
			total += Total(*(*T)(unsafe.Add(from, j*src.Column)))
			*(*T)(unsafe.Add(to, j*dst.Column)) = T(total)
		}
	}
}
