package conv

import (
	"slices"
	"unsafe"

	"github.com/plait-go/plait/internal/cpu/loops"
	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/internal/kernels"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/internal/strided"
)

// stretch is pixels of a line that lose the same taps to padding, and so are one call of the kernel.
type stretch struct {
	place, pixels, firstTap, taps int
	offset                        int // in a line of input, of what the first tap reads
}

func (s *slide) stretches(mostPixels int) (all []stretch) {
	middleEnd := min(shape.CeilDiv(max(s.size+s.Low-(s.Size-1)*s.Dilation, 0), s.Stride), s.places)
	for place := 0; place < s.places; {
		first, _ := s.pixel(place, 0)
		next := stretch{place: place, pixels: 1, firstTap: min(shape.CeilDiv(max(-first, 0), s.Dilation), s.Size)}
		next.taps = max(min(shape.CeilDiv(max(s.size-first, 0), s.Dilation), s.Size)-next.firstTap, 0)
		if next.taps > 0 {
			next.offset = (first + next.firstTap*s.Dilation) * s.bytes
		} else {
			next.firstTap = 0
		}
		if next.taps == s.Size {
			next.pixels = min(middleEnd-place, mostPixels)
		}
		all, place = append(all, next), place+next.pixels
	}
	return all
}

// lineKernel computes lines of a depthwise convolution, and leaves out the taps that read padding.
type lineKernel struct {
	*convolution
	plain kernels.Depthwise
	// single takes the taps one by one. overlapping, which may be nil too, takes each whole line of a window.
	single, overlapping *jit.Kernel[depthwiseArgs]
	stretches           []stretch
	cost                plan.Nanoseconds
}

func newLineKernel(b *plan.Builder, c *convolution) *lineKernel {
	b.Uses("depthwise" + c.Describe())
	taps := c.last.places * c.outerTaps * c.last.Size
	cost := 20*machine.PerCall + float64(taps)*(0.2+machine.PerByte/2*float64(c.weights.Dims[1]*c.weights.ElementSize()))
	perPixel := c.outerTaps * c.last.Size * max(c.weights.Dims[1]*c.weights.ElementSize(), 64)
	kind := singleTaps(c.weights.DType)
	k := &lineKernel{
		convolution: c, plain: kernels.Plain().Depthwise(kind.dtype), single: plan.Kernel(b, kind.String(), kind.source),
		stretches: c.last.stretches(max(machine.DepthwiseBytes/perPixel, 1)), cost: cost,
	}
	if s := c.last; s.Dilation == 1 && s.Stride < s.Size && s.Size < machine.WideWindow {
		kind.run, kind.stride = s.Size, s.Stride
		k.overlapping = plan.Kernel(b, kind.String(), kind.source)
	}
	return k
}

func (k *lineKernel) scratchBytes() int {
	return k.outerTaps * k.last.Size * int(unsafe.Sizeof([2]int{}))
}

// run computes some channels of a line from an input whose offsets wrap around at ring bytes, unless that is zero.
// It lists its taps by columns, so that each stretch needs only the start of the list.
func (k *lineKernel) run(w *sched.Worker, dst strided.Matrix, x unsafe.Pointer, ring, line, first, channels int, scratch unsafe.Pointer) {
	skip := first * k.weights.ElementSize()
	dst, x = dst.From(0, first), unsafe.Add(x, skip)
	s, weightRow := &k.last, k.weights.Strides[0]*k.weights.ElementSize()
	taps := unsafe.Slice((*[2]int)(scratch), k.outerTaps*s.Size)[:0]
	for outer := range k.outerTaps {
		if offset, inside := k.lineOf(line, outer); inside {
			if ring > 0 {
				offset %= ring
			}
			taps = append(taps, [2]int{offset, outer * s.Size * weightRow})
		}
	}
	height := len(taps)
	for i := range (s.Size - 1) * height {
		taps = append(taps, [2]int{taps[i][0] + s.Dilation*s.bytes, taps[i][1] + weightRow})
	}
	args := depthwiseArgs{taps: scratch, bias: k.BiasAt(w, first), limits: k.Limits, dstStep: dst.Row, channels: channels, weightStep: weightRow}
	for _, part := range k.stretches {
		args.dst, args.x, args.weights = dst.At(part.place, 0), unsafe.Add(x, part.offset), unsafe.Add(k.weights.At(w), part.firstTap*weightRow+skip)
		args.pixels, args.count, args.xStep = part.pixels, part.taps*height, s.Stride*s.bytes
		switch {
		case k.overlapping != nil && part.taps == s.Size:
			args.count, args.xStep = height, s.bytes
			k.overlapping.Call(&args)
		case k.single != nil:
			k.single.Call(&args)
		default:
			k.plain(args.dst, args.dstStep, args.x, args.xStep, args.pixels, args.weights, args.taps, args.count, args.bias, args.limits, channels)
		}
	}
	k.Finish(w, dst, line*s.places, first, s.places, channels)
}

func depthwise(b *plan.Builder, c *convolution) {
	lines, out := newLineKernel(b, c), c.dst.Matrices()
	count, all := c.dst.Dims[0]/c.last.places, c.dst.Dims[1]
	channels := b.Refine(count, plan.CutInto(all, all), machine.LongRow, 20*machine.PerCall, lines.cost/float64(all))
	b.Split(count*channels.Count, lines.cost/float64(channels.Count), func(w *sched.Worker, start, end int) error {
		for unit := start; unit < end; unit++ {
			line := unit / channels.Count
			first, n := channels.Block(unit % channels.Count)
			lines.run(w, out.Item(w, 0).From(line*c.last.places, 0), c.x.At(w), 0, line, first, n, w.Scratch(lines.scratchBytes()))
		}
		return nil
	})
}

// spread makes a convolution with narrow groups a depthwise one. It repeats each channel for every feature of its group,
// and returns the image of the groups' first channels, with an axis to slide along to their others.
func spread(b *plan.Builder, x plan.View, groups, features int) (plan.View, slide) {
	last := x.Rank() - 1
	members, pixels := x.Dims[last]/groups, x.Dims[:last]
	grouped := loops.Reshaped(b, x, shape.Count(pixels), groups, members)
	images := b.Temp(x.DType, members, shape.Count(pixels), groups, features/groups)
	loops.Copy(b, images, grouped.Broadcast(images.Dims, 1, 2, 0))
	window := prim.Window{Size: members, Stride: 1, Dilation: 1}
	return loops.Reshaped(b, images.Without(0), append(slices.Clone(pixels), features)...), slide{window, members, 1, images.Strides[0] * x.ElementSize()}
}
