package conv

import (
	"math"
	"unsafe"

	"github.com/plait-go/plait/internal/cpu/loops"
	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/matmul"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/strided"
)

// mostContrast is how far a pixel's bound may exceed the sum of those in any window of its tile.
const mostContrast = 8

// winogradGuard keeps each pixel within its own windows. Winograd's method spreads the rounding error of the largest
// pixel of a patch over the whole tile, and NaN with it. So the guard bounds what each pixel can add to a sum, and has a
// band of tiles convolved plainly where a pixel dwarfs a window beside it, or could overflow in the transforms.
type winogradGuard struct {
	engine       *matmul.Engine
	measuring    *jit.Kernel[measureArgs]
	x            plan.View
	taps         plan.Matrices
	reach        plan.View // for each channel, what a pixel of 1 can add to a transformed sum
	bounds       plan.View // for each pixel of x
	down, across slide
}

func newWinogradGuard(b *plan.Builder, op Fused, engine *matmul.Engine, x, dst, kernel, reach plan.View) *winogradGuard {
	along := func(axis int) slide {
		return slide{op.Windows[axis-1], x.Dims[axis], dst.Dims[axis], x.Strides[axis] * x.ElementSize()}
	}
	return &winogradGuard{
		engine: engine, measuring: plan.Kernel(b, measureKey, measureSource),
		x: x, taps: kernel.Matrices(), reach: loops.UnitStride(b, reach), bounds: b.Temp(x.DType, x.Dims[:3]...), down: along(1), across: along(2),
	}
}

func (g *winogradGuard) pixels(w *sched.Worker, image, line int) strided.Matrix {
	size := g.x.ElementSize()
	return strided.Matrix{Data: unsafe.Add(g.x.At(w), image*g.x.Strides[0]*size+line*g.down.bytes), Row: g.across.bytes, Column: size}
}

func (g *winogradGuard) boundsOf(w *sched.Worker, image, line int) []float32 {
	return unsafe.Slice((*float32)(g.bounds.At(w)), g.bounds.Len())[(image*g.down.size+line)*g.across.size:][:g.across.size]
}

// measure finds the bounds of a band's share of the lines, from one pixel up to another.
func (g *winogradGuard) measure(w *sched.Worker, image, band, left, right int) {
	channels := g.x.Dims[3]
	most := max(machine.BytesPerCall/(channels*floatBytes), 1)
	end := min((band+1)*winogradTile, g.down.size)
	if (band+1)*winogradTile >= g.down.places {
		end = g.down.size
	}
	for line := band * winogradTile; line < end; line++ {
		for i := left; i < right; i += most {
			args := measureArgs{unsafe.Pointer(&g.boundsOf(w, image, line)[i]), g.pixels(w, image, line).At(i, 0), g.reach.At(w), min(most, right-i), channels}
			if g.measuring != nil {
				g.measuring.Call(&args)
			} else {
				plainMeasure(&args)
			}
		}
	}
}

// extent is the bounds of the pixels that a rectangle of outputs reads.
type extent struct{ least, most, sum float32 }

func (g *winogradGuard) extentOf(w *sched.Worker, image, top, height, left, width int) extent {
	e := extent{least: math.MaxFloat32}
	first, end := max(left-g.across.Low, 0), min(left+width+2-g.across.Low, g.across.size)
	for line := max(top-g.down.Low, 0); line < min(top+height+2-g.down.Low, g.down.size); line++ {
		for _, bound := range g.boundsOf(w, image, line)[first:end] {
			// Branches are faster here than min and max, and the sum keeps a NaN.
			e.sum += bound
			if bound < e.least {
				e.least = bound
			}
			if bound > e.most {
				e.most = bound
			}
		}
	}
	return e
}

// trusts reports whether Winograd's method is accurate on some lines of the output.
func (g *winogradGuard) trusts(w *sched.Worker, image, top, height int) bool {
	band := g.extentOf(w, image, top, height, 0, g.across.places)
	if isFinite := band.sum <= math.MaxFloat32/mostContrast; !isFinite || band.most <= mostContrast*band.least {
		return isFinite
	}
	for left := 0; left < g.across.places; left += winogradTile {
		width := min(winogradTile, g.across.places-left)
		tile := g.extentOf(w, image, top, height, left, width)
		for i := 0; i < height*width && tile.most > mostContrast*tile.least; i++ {
			if tile.most > mostContrast*g.extentOf(w, image, top+i/width, 1, left+i%width, 1).sum {
				return false
			}
		}
	}
	return true
}

// unit is the matrix by which a microkernel only finishes a row of sums.
var unit float32 = 1

// convolve computes some lines of the output, which is a matrix of pixels, tap by tap.
func (g *winogradGuard) convolve(w *sched.Worker, f *matmul.Epilogue, dst plan.View, image, top, height int) {
	channels, features, size, width := g.x.Dims[3], dst.Dims[1], dst.ElementSize(), g.across.places
	sumsAt := g.engine.ScratchBytes() + g.engine.PackedBytes(channels, features)
	space := matmul.WorkspaceOf(w, sumsAt+height*width*features*size)
	sums := strided.Matrix{Data: unsafe.Add(space.Scratch, sumsAt), Row: features * size, Column: size}
	clear(strided.Bytes(sums.Data, height*width*sums.Row))
	for tap := range g.down.Size * g.across.Size {
		weights := g.engine.Pack(unsafe.Add(space.Scratch, g.engine.ScratchBytes()), g.taps.Item(w, tap), channels, features)
		shift, _ := g.across.pixel(0, tap%g.across.Size)
		first, end := max(-shift, 0), min(g.across.size-shift, width)
		for i := 0; i < height && first < end; i++ {
			if line, inside := g.down.pixel(top+i, tap/g.across.Size); inside {
				totals := sums.From(i*width+first, 0)
				g.engine.Multiply(&matmul.Block{
					M: end - first, N: features, K: channels, A: g.pixels(w, image, line).From(first+shift, 0),
					B: weights, Packed: true, InCache: true, C: totals, Addend: totals,
				}, space)
			}
		}
	}
	for i := range height * width {
		pixel := (image*g.down.places+top)*width + i
		out := strided.Matrix{Data: unsafe.Add(dst.At(w), pixel*sums.Row), Row: sums.Row, Column: size}
		f.Multiply(w, g.engine, space, &matmul.Block{M: 1, N: features, K: 1, A: rowsOf(unsafe.Pointer(&unit), 1), B: sums.From(i, 0), C: out}, 0, pixel, 0)
	}
}
