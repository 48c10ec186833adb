package matmul

import (
	"math"
	"unsafe"

	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/internal/kernels"
	"github.com/plait-go/plait/internal/strided"
	"github.com/plait-go/plait/tensor"
)

// rowArgs is the argument of the kernels that take rows of n elements of x in turn.
type rowArgs struct {
	dst, x, y             unsafe.Pointer
	dstRow, xRow, rows, n int
}

// DotKernel returns the kernel of matrix-vector products.
func DotKernel(b *plan.Builder, dtype tensor.DType) kernels.Dot {
	kernel := plan.Kernel(b, dotKey(dtype), dotSource(dtype))
	if kernel == nil {
		return kernels.Plain().Dot(dtype)
	}
	most := machine.BytesPerCall / dtype.Size()
	return func(dst unsafe.Pointer, dstStep int, x unsafe.Pointer, xRow, rows int, y unsafe.Pointer, n int) {
		step := rows
		if rows*n > most {
			step = max(strided.Quotient(most, n), 1)
		}
		for i := 0; i < rows; i += step {
			kernel.Call(&rowArgs{unsafe.Add(dst, i*dstStep), unsafe.Add(x, i*xRow), y, dstStep, xRow, min(step, rows-i), n})
		}
	}
}

func dotKey(dtype tensor.DType) string { return dtype.String() + " dot products" }

func dotSource(dtype tensor.DType) jit.Source[rowArgs] {
	return func(b *jit.Builder, args *rowArgs) {
		const page = 4096
		dst, x, lanes := jit.NewVar(b.Addr(&args.dst)), jit.NewVar(b.Addr(&args.x)), 4*b.Lanes(dtype)
		b.Repeat(b.Int(&args.rows), func() {
			row, sums := x.Get(), jit.NewVar(b.Zero(jit.Held(dtype), lanes))
			b.Sweep(b.Int(&args.n), lanes, func(s jit.Step) {
				s.Prefetch(dtype, row, page)
				s.Update(sums, func(sum jit.Vec) jit.Vec { return s.Load(dtype, row).MulAdd(s.Load(dtype, b.Addr(&args.y)), sum) })
			})
			b.Store(dtype, dst.Get(), jit.Whole(1), sums.Get().Reduce(jit.Vec.Add))
			dst.Set(dst.Get().Add(b.Int(&args.dstRow)))
			x.Set(row.Add(b.Int(&args.xRow)))
		})
	}
}

// expandKernel returns the kernel that lays complex numbers out for the real microkernels.
func expandKernel(b *plan.Builder, part tensor.DType) kernels.Expand {
	kernel := plan.Kernel(b, expandKey(part), expandSource(part))
	if kernel == nil {
		return kernels.Plain().Expand(part)
	}
	return func(dst unsafe.Pointer, dstRow int, src unsafe.Pointer, srcRow, rows, n int) {
		kernel.Call(&rowArgs{dst: dst, x: src, dstRow: dstRow, xRow: srcRow, rows: rows, n: n})
	}
}

func expandKey(part tensor.DType) string { return part.String() + " pairs as blocks" }

func expandSource(part tensor.DType) jit.Source[rowArgs] {
	return func(b *jit.Builder, args *rowArgs) {
		// Rows are short and far apart, so the processor would fetch none early.
		const rowsAhead = 8
		dst, x, lanes := jit.NewVar(b.Addr(&args.dst)), jit.NewVar(b.Addr(&args.x)), b.Lanes(tensor.F32)
		signs := b.Number(part, math.Copysign(0, -1)).Spread(lanes)
		evenSigns := signs.Shuffle(b.Zero(part, lanes), func(lane int) int { return lane + lane%2*b.Lanes(part) })
		b.Repeat(b.Int(&args.rows), func() {
			row, upper := x.Get(), dst.Get()
			lower := upper.Add(b.Int(&args.dstRow))
			b.Sweep(b.Int(&args.n), lanes, func(s jit.Step) {
				s.Prefetch(part, row.Index(b.Int(&args.xRow), rowsAhead), 0)
				pairs := s.Load(part, row)
				s.Store(part, upper, pairs)
				s.Store(part, lower, pairs.Shuffle(pairs, func(lane int) int { return lane ^ 1 }).Xor(evenSigns))
			})
			dst.Set(lower.Add(b.Int(&args.dstRow)))
			x.Set(row.Add(b.Int(&args.xRow)))
		})
	}
}
