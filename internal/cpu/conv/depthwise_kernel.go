package conv

import (
	"fmt"
	"unsafe"

	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/matmul"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/internal/kernels"
	"github.com/plait-go/plait/tensor"
)

// depthwiseArgs has the parameters of a [kernels.Depthwise].
type depthwiseArgs struct {
	dst, x, weights, taps, bias, limits     unsafe.Pointer
	dstStep, xStep, pixels, count, channels int
}

// depthwiseKernel is the machine code for a dtype, or else plain Go.
type depthwiseKernel struct {
	code  *jit.Kernel[depthwiseArgs]
	plain kernels.Depthwise
}

func newDepthwiseKernel(b *plan.Builder, dtype tensor.DType) depthwiseKernel {
	return depthwiseKernel{plan.Kernel(b, depthwiseKey(dtype), depthwiseSource(dtype)), kernels.Plain().Depthwise(dtype)}
}

func (k depthwiseKernel) call(a *depthwiseArgs) {
	if k.code != nil {
		k.code.Call(a)
		return
	}
	k.plain(a.dst, a.dstStep, a.x, a.xStep, a.pixels, a.weights, a.taps, a.count, a.bias, a.limits, a.channels)
}

func depthwiseKey(dtype tensor.DType) string { return dtype.String() + " depthwise" }

func depthwiseSource(dtype tensor.DType) jit.Source[depthwiseArgs] {
	return func(b *jit.Builder, args *depthwiseArgs) {
		dst, x, left := jit.NewVar(b.Addr(&args.dst)), jit.NewVar(b.Addr(&args.x)), jit.NewVar(b.Int(&args.pixels))
		lanes := (b.Target().Registers() + 1) / 8 * b.Lanes(dtype) // so that the sums take half the registers
		for _, pixels := range []int{machine.DepthwiseTogether, 1} {
			b.While(func() jit.Cond { return left.Get().GreaterEqual(b.Const(pixels)) }, func() {
				to, from := dst.Get(), x.Get()
				b.Sweep(b.Int(&args.channels), lanes, func(s jit.Step) { depthwisePixels(b, args, dtype, s, pixels, to, from) })
				dst.Set(to.Index(b.Int(&args.dstStep), pixels))
				x.Set(from.Index(b.Int(&args.xStep), pixels))
				left.Set(left.Get().Plus(-pixels))
			})
		}
	}
}

// depthwisePixels computes a step of the channels of some pixels, which share each load of the weights.
func depthwisePixels(b *jit.Builder, args *depthwiseArgs, dtype tensor.DType, s jit.Step, pixels int, dst, x jit.Addr) {
	bias := jit.NewVar(b.Zero(jit.Held(dtype), s.Lanes))
	b.If(b.Addr(&args.bias).NotNil(), func() { bias.Set(s.Load(dtype, b.Addr(&args.bias))) })
	sums := make([]*jit.Var[jit.Vec], pixels)
	for i := range sums {
		sums[i] = jit.NewVar(bias.Get())
	}
	// An address without an index keeps a load and its product one operation on Intel's processors.
	image, allWeights := s.At(dtype, x).Int(), s.At(dtype, b.Addr(&args.weights)).Int()
	tap := jit.NewVar(b.Addr(&args.taps))
	b.Repeat(b.Int(&args.count), func() {
		from := image.Add(b.LoadInt(tensor.I64, tap.Get()))
		weights := b.Load(dtype, allWeights.Addr().Add(b.LoadInt(tensor.I64, tap.Get().Plus(8))), s.Span)
		for _, sum := range sums {
			sum.Set(weights.MulAdd(b.Load(dtype, from.Addr(), s.Span), sum.Get()))
			from = from.Add(b.Int(&args.xStep))
		}
		tap.Set(tap.Get().Plus(16))
	})
	matmul.Clamp(b, dtype, b.Addr(&args.limits), sums...)
	to := s.At(dtype, dst).Int()
	for _, sum := range sums {
		b.Store(dtype, to.Addr(), s.Span, sum.Get())
		to = to.Add(b.Int(&args.dstStep))
	}
}

// slidingArgs has a window of rows ≥ 0 by columns taps summed onto the bias, and clamped unless limits is nil.
// Every pixel, tap and the bias is one vector of channels. Those of a line are adjacent, and so are all the taps.
type slidingArgs struct {
	dst, x, weights, bias, limits unsafe.Pointer
	xRow, rows, columns           int
}

// slidingKind is the kernel for some pixels of a line under a wide window.
type slidingKind struct {
	dtype  tensor.DType
	pixels int
}

func (k slidingKind) String() string {
	return fmt.Sprintf("%v sliding window, %d pixels", k.dtype, k.pixels)
}

// Source holds a few weights in registers while a line slides past them, so that each load feeds as many sums.
func (k slidingKind) Source(b *jit.Builder, args *slidingArgs) {
	span := jit.Whole(b.Lanes(k.dtype))
	bytes := span.Lanes * k.dtype.Size()
	vector := func(array jit.Addr, i int) jit.Vec { return b.Load(k.dtype, array.Plus(i*bytes), span) }
	bias, sums := vector(b.Addr(&args.bias), 0), make([]*jit.Var[jit.Vec], k.pixels)
	for i := range sums {
		sums[i] = jit.NewVar(bias)
	}
	line, weights := jit.NewVar(b.Addr(&args.x)), jit.NewVar(b.Addr(&args.weights))
	b.Repeat(b.Int(&args.rows), func() {
		x, left := jit.NewVar(line.Get()), jit.NewVar(b.Int(&args.columns))
		for taps := machine.SlidingTaps; taps > 0; taps /= 2 {
			b.While(func() jit.Cond { return left.Get().GreaterEqual(b.Const(taps)) }, func() {
				held := make([]jit.Vec, taps)
				for tap := range held {
					held[tap] = vector(weights.Get(), tap)
				}
				for i := range k.pixels + taps - 1 {
					pixel := vector(x.Get(), i)
					for tap := min(i, taps-1); tap >= 0 && i-tap < k.pixels; tap-- {
						sums[i-tap].Set(pixel.MulAdd(held[tap], sums[i-tap].Get()))
					}
				}
				x.Set(x.Get().Plus(taps * bytes))
				weights.Set(weights.Get().Plus(taps * bytes))
				left.Set(left.Get().Plus(-taps))
			})
		}
		line.Set(line.Get().Add(b.Int(&args.xRow)))
	})
	matmul.Clamp(b, k.dtype, b.Addr(&args.limits), sums...)
	for i, sum := range sums {
		b.Store(k.dtype, b.Addr(&args.dst).Plus(i*bytes), span, sum.Get())
	}
}
