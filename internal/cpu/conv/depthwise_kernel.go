package conv

import (
	"fmt"
	"unsafe"

	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/matmul"
	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/tensor"
)

// depthwiseArgs has the parameters of a kernels.Depthwise, and the bytes between the weights of neighbouring taps.
type depthwiseArgs struct {
	dst, x, weights, taps, bias, limits     unsafe.Pointer
	dstStep, xStep, pixels, count, channels int
	weightStep                              int
}

// depthwiseKind is a kernel for which each entry of the list of taps stands for a run of them along the line.
// Those lie xStep apart in the input, and the windows of neighbouring pixels stride times as far.
type depthwiseKind struct {
	dtype       tensor.DType
	run, stride int
}

// singleTaps is the kind that serves any window.
func singleTaps(dtype tensor.DType) depthwiseKind { return depthwiseKind{dtype, 1, 1} }

func (k depthwiseKind) String() string {
	return fmt.Sprintf("%v depthwise, runs of %d taps, stride %d", k.dtype, k.run, k.stride)
}

func (k depthwiseKind) source(b *jit.Builder, args *depthwiseArgs) {
	dst, x, left := jit.NewVar(b.Addr(&args.dst)), jit.NewVar(b.Addr(&args.x)), jit.NewVar(b.Int(&args.pixels))
	together, vectors := []int{machine.DepthwiseTogether, 1}, (b.Target().Registers()+1)/8
	if k.run > 1 { // whose weights need registers too
		together, vectors = []int{machine.OverlappingTogether, 2, 1}, vectors/2
	}
	for _, pixels := range together {
		b.While(func() jit.Cond { return left.Get().GreaterEqual(b.Const(pixels)) }, func() {
			to, from := dst.Get(), x.Get()
			b.Sweep(b.Int(&args.channels), vectors*b.Lanes(k.dtype), func(s jit.Step) { k.step(b, args, s, pixels, to, from) })
			dst.Set(to.Index(b.Int(&args.dstStep), pixels))
			x.Set(from.Index(b.Int(&args.xStep), pixels*k.stride))
			left.Set(left.Get().Plus(-pixels))
		})
	}
}

// step computes some channels of some pixels, which share each load of the weights and of the input.
func (k depthwiseKind) step(b *jit.Builder, args *depthwiseArgs, s jit.Step, pixels int, dst, x jit.Addr) {
	bias := jit.NewVar(b.Zero(jit.Held(k.dtype), s.Lanes))
	b.If(b.Addr(&args.bias).NotNil(), func() { bias.Set(s.Load(k.dtype, b.Addr(&args.bias))) })
	sums := make([]*jit.Var[jit.Vec], pixels)
	for i := range sums {
		sums[i] = jit.NewVar(bias.Get())
	}
	// An address without an index keeps a load and its product one operation on Intel's processors.
	image, allWeights := s.At(k.dtype, x).Int(), s.At(k.dtype, b.Addr(&args.weights)).Int()
	entry := jit.NewVar(b.Addr(&args.taps))
	b.Repeat(b.Int(&args.count), func() {
		weights, from := make([]jit.Vec, k.run), allWeights.Add(b.LoadInt(tensor.I64, entry.Get().Plus(8)))
		for tap := range weights {
			weights[tap], from = b.Load(k.dtype, from.Addr(), s.Span), from.Add(b.Int(&args.weightStep))
		}
		from = image.Add(b.LoadInt(tensor.I64, entry.Get()))
		for place := range (pixels-1)*k.stride + k.run {
			input := b.Load(k.dtype, from.Addr(), s.Span)
			for pixel, sum := range sums {
				if tap := place - pixel*k.stride; tap >= 0 && tap < k.run {
					sum.Set(weights[tap].MulAdd(input, sum.Get()))
				}
			}
			from = from.Add(b.Int(&args.xStep))
		}
		entry.Set(entry.Get().Plus(16))
	})
	matmul.Clamp(b, k.dtype, b.Addr(&args.limits), sums...)
	to := s.At(k.dtype, dst).Int()
	for _, sum := range sums {
		b.Store(k.dtype, to.Addr(), s.Span, sum.Get())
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
