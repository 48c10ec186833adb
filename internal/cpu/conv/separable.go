package conv

import (
	"slices"
	"unsafe"

	"github.com/plait-go/plait/internal/cpu/loops"
	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/matmul"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/internal/strided"
	"github.com/plait-go/plait/tensor"
)

// A separable convolution goes through its images in bands of a few lines, so that the wide values between its parts
// never leave the thread's cache. The lines that the depthwise part reads lie in a ring, and serve the next band too.

// pointwise is one of the products around the depthwise part.
type pointwise struct {
	matmul.Epilogue
	weights plan.View
	n       int
}

// matrixOf returns a view that gives an epilogue its type, for a result that is never whole in memory.
func matrixOf(dtype tensor.DType, rows, columns int) plan.View {
	return plan.View{Layout: tensor.Type{DType: dtype, Dims: []int{rows, columns}}.RowMajor()}
}

func newPointwise(b *plan.Builder, op matmul.Linear, engine *matmul.Engine, pixels int, in []plan.View) *pointwise {
	p := &pointwise{matmul.NewEpilogue(b, op.EpilogueSteps, matrixOf(in[0].DType, pixels, op.N), in[1:]), in[0], op.N}
	b.Uses(engine.String() + " on packed weights" + p.Describe())
	p.Shows(b, engine, pixels, op.N, false)
	b.Counts(float64(pixels) * p.multiplyAdds())
	return p
}

func (p *pointwise) multiplyAdds() float64 { return float64(p.n * p.weights.Dims[1]) }

// run computes some pixels of the result, from the first on.
func (p *pointwise) run(w *sched.Worker, engine *matmul.Engine, dst, x strided.Matrix, first, pixels int) {
	size := p.weights.ElementSize()
	panels := strided.Matrix{Data: p.weights.At(w), Row: p.weights.Strides[1] * size, Column: p.weights.Strides[0] * size}
	p.Multiply(w, engine, matmul.WorkspaceOf(w, 0), &matmul.Block{M: pixels, N: p.n, K: p.weights.Dims[1], A: x, B: panels, Packed: true, C: dst}, 0, first, 0)
}

func separable(b *plan.Builder, op Separable, out, in []plan.View) {
	dst, x := out[0], in[0]
	lines, channels := dst.Dims[0]*dst.Dims[1], op.Depthwise.Features
	wideBytes := (x.Len()/x.Dims[3] + dst.Len()/dst.Dims[3]) * channels * dst.ElementSize()
	before, depthwise, after := separableParts(op, in[1:])
	isPlain := dst.IsContiguous() && x.IsContiguous() &&
		isReadInPlace(op.Before.EpilogueSteps, before) && isReadInPlace(op.Depthwise.EpilogueSteps, depthwise) && isReadInPlace(op.After.EpilogueSteps, after)
	if lines > machine.ApartLines || wideBytes > machine.ApartBytes || !isPlain {
		inBands(b, op, dst, in)
		return
	}
	// The memory for running the parts in turn is there on any threads, and on few it is never touched.
	wide, filtered := x, dst
	if op.Before.N > 0 {
		wide = b.Temp(x.DType, append(x.Dims[:3:3], channels)...)
	}
	if op.After.N > 0 {
		filtered = b.Temp(x.DType, append(dst.Dims[:3:3], channels)...)
	}
	if lines >= machine.LinesPerThread*b.Threads() {
		inBands(b, op, dst, in)
		return
	}
	if op.Before.N > 0 {
		matmul.LowerLinear(b, op.Before, []plan.View{wide}, slices.Concat(in[:1], before))
	}
	fusedConv(b, op.Depthwise, []plan.View{filtered}, slices.Concat([]plan.View{wide}, depthwise))
	if op.After.N > 0 {
		matmul.LowerLinear(b, op.After, out, slices.Concat([]plan.View{filtered}, after))
	}
}

// isReadInPlace reports whether the weights of a part and the operands of its epilogue take no temporary memory.
func isReadInPlace(e matmul.EpilogueSteps, operands []plan.View) bool {
	others := 1 + prim.Count(e.Bias)
	for i, v := range operands {
		last := v.Rank() - 1
		isRepeatedRow := v.Without(last).Walk().IsUniform() && (v.Strides[last] == 0 || v.HasUnitStride())
		if isOther := i >= others && i < others+e.Others; !v.IsContiguous() && (!isOther || !isRepeatedRow) {
			return false
		}
	}
	return true
}

func inBands(b *plan.Builder, op Separable, dst plan.View, in []plan.View) {
	engine, size, channels := matmul.NewEngine(b, dst.DType), dst.ElementSize(), op.Depthwise.Features
	beforeIn, depthwiseIn, afterIn := separableParts(op, in[1:])
	x, pixels := loops.UnitStride(b, in[0]), dst.Len()/dst.Dims[3]

	// The depthwise part sees the ring as if it were whole images.
	wide := x
	var before, after *pointwise
	var source plan.Matrices
	if len(beforeIn) > 0 {
		wide.Layout = tensor.Type{DType: x.DType, Dims: append(x.Dims[:3:3], channels)}.RowMajor()
		before = newPointwise(b, op.Before, engine, x.Len()/x.Dims[3], beforeIn)
		source = loops.UnitStride(b, loops.Reshaped(b, x, x.Len()/x.Dims[3], x.Dims[3])).Matrices()
	}
	along := func(axis int, w prim.Window) slide {
		return slide{w, x.Dims[axis], dst.Dims[axis], wide.Strides[axis] * size}
	}
	down, across := along(1, op.Depthwise.Windows[0]), along(2, op.Depthwise.Windows[1])
	lines := newLineKernel(b, &convolution{
		Epilogue: matmul.NewEpilogue(b, op.Depthwise.EpilogueSteps, matrixOf(dst.DType, pixels, channels), depthwiseIn[1:]),
		weights:  loops.UnitStride(b, loops.Reshaped(b, depthwiseIn[0], down.Size*across.Size, channels)),
		outer:    []slide{along(0, prim.Window{Size: 1, Stride: 1, Dilation: 1}), down}, last: across, outerTaps: down.Size,
	})
	b.Counts(float64(pixels*channels) * float64(down.Size*across.Size))

	bands, cost := plan.CutEvenly(down.places, shape.CeilDiv(machine.BandPixels, across.places), 1), lines.cost
	bands = b.Refine(dst.Dims[0], bands, 1, 0, cost)
	span, ringLines, ringBytes, bandBytes := (down.Size-1)*down.Dilation+1, 0, 0, 0
	if before != nil {
		ringLines = (bands.Size-1)*down.Stride + span
		ringBytes, cost = ringLines*down.bytes, cost+matmul.PerMultiplyAdd(engine)*before.multiplyAdds()*float64(down.Stride*across.size)
	}
	if len(afterIn) > 0 {
		after = newPointwise(b, op.After, engine, pixels, afterIn)
		bandBytes, cost = bands.Size*across.places*channels*size, cost+matmul.PerMultiplyAdd(engine)*after.multiplyAdds()*float64(across.places)
	}
	bandAt := shape.RoundUp(ringBytes, 64)
	tapsAt := bandAt + shape.RoundUp(bandBytes, 64)
	// reads returns the lines that a band reads, counted over all images.
	reads := func(unit int) (from, to int) {
		first, count := bands.Block(unit % bands.Count)
		top, _ := down.pixel(first, 0)
		bottom, _ := down.pixel(first+count-1, down.Size-1)
		start := unit / bands.Count * down.size
		return start + min(max(top, 0), down.size), start + min(max(bottom+1, 0), down.size)
	}

	matrix, merges := dst.Reshape(pixels, dst.Dims[3])
	loops.Through(b, dst.DType, dst, merges && matrix.HasUnitStride(), func(dst plan.View) {
		matrix, _ := dst.Reshape(pixels, dst.Dims[3])
		out := matrix.Matrices()
		b.Split(dst.Dims[0]*bands.Count, cost*float64(bands.Size), func(w *sched.Worker, start, end int) error {
			scratch := w.Scratch(tapsAt + lines.scratchBytes())
			ring, image, held := strided.Matrix{Data: scratch, Row: channels * size, Column: size}, x.At(w), 0
			if w.Continues {
				_, held = reads(start - 1)
			}
			for unit := start; unit < end; unit++ {
				if from, to := reads(unit); before != nil {
					for from = max(from, held); from < to; from = held {
						held = min(to, from+ringLines-from%ringLines)
						before.run(w, engine, ring.From(from%ringLines*across.size, 0), source.Item(w, 0).From(from*across.size, 0), from*across.size, (held-from)*across.size)
					}
					image = scratch
				}
				first, count := bands.Block(unit % bands.Count)
				first += unit / bands.Count * down.places
				result := out.Item(w, 0).From(first*across.places, 0)
				band := result
				if after != nil {
					band = strided.Matrix{Data: unsafe.Add(scratch, bandAt), Row: channels * size, Column: size}
				}
				for i := range count {
					lines.run(w, band.From(i*across.places, 0), image, ringBytes, first+i, 0, channels, unsafe.Add(scratch, tapsAt))
				}
				if after != nil {
					after.run(w, engine, result, band, first*across.places, count*across.places)
				}
			}
			return nil
		})
	})
}
