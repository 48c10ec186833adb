package index

import (
	"unsafe"

	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/internal/jit/vmath"
	"github.com/plait-go/plait/internal/strided"
	"github.com/plait-go/plait/tensor"
)

// runArgs is count runs of n adjacent elements, each from the next offset of bytes in from to the next in to.
type runArgs struct {
	dst, src, to, from unsafe.Pointer
	count, n           int
}

// runKernel combines runs with what is there by a function, or with elem.None replaces that. It returns nil where
// plain Go must serve.
func runKernel(b *plan.Builder, f elem.Func, dtype tensor.DType) runMover {
	kernel := plan.Kernel(b, "runs "+f.String()+" "+dtype.String(), runs(f, dtype))
	if kernel == nil {
		return nil
	}
	most := 4 * machine.CopyBlockBytes / dtype.Size() // elements in a call, which cannot be preempted
	return func(dst, src unsafe.Pointer, to, from []int, n int) {
		count := max(strided.Quotient(most, n), 1)
		for i := 0; i < len(to); i += count {
			kernel.Call(&runArgs{dst, src, unsafe.Pointer(&to[i]), unsafe.Pointer(&from[i]), min(count, len(to)-i), n})
		}
	}
}

func runs(f elem.Func, dtype tensor.DType) jit.Source[runArgs] {
	return func(b *jit.Builder, args *runArgs) {
		count, lanes := b.Int(&args.count), b.Lanes(dtype.Real())
		sweep := b.SweepBy
		if f == elem.None {
			sweep = b.Cover
		}
		run := func(base, offsets *unsafe.Pointer, i jit.Int) jit.Addr {
			return b.Addr(base).Add(b.LoadInt(tensor.I64, b.Addr(offsets).Index(i, 8))).Int().Addr()
		}
		b.For(b.Const(0), count, 1, func(i jit.Int) {
			dst, src := run(&args.dst, &args.to, i), run(&args.src, &args.from, i)
			// The processor cannot guess where later runs lie, so each run fetches one of them.
			later := run(&args.src, &args.from, i.Plus(machine.RunsAhead).Min(count.Plus(-1)))
			sweep(b.Int(&args.n), []int{4 * lanes, lanes}, func(s jit.Step) {
				s.Prefetch(dtype, later, 0)
				update := vmath.Load(b, dtype, s.At(dtype, src), s.Span)
				if f != elem.None {
					update = vmath.Apply(f, dtype, vmath.Load(b, dtype, s.At(dtype, dst), s.Span), update)
				}
				vmath.Store(b, s.At(dtype, dst), s.Span, update)
			})
		})
	}
}
