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

// Winograd's method makes a tile of 4×4 outputs of a 3×3 convolution from a patch of 6×6 pixels with 36 products in
// place of 144. Patches and kernel are evaluated as polynomials at six points each way, and the products interpolated.
const (
	winogradTile  = 4
	winogradPatch = 6
)

// The points are 0, these two with either sign, and infinity. They lose less to rounding than ±1 and ±2 do.
const nearPoint, farPoint = 0.625, 1.5

// kernelMatrix evaluates three taps at each point, and divides by what [toPoints] has multiplied by there.
func kernelMatrix() (m [winogradPatch][3]float64) {
	points := []float64{0, nearPoint, -nearPoint, farPoint, -farPoint}
	for j, point := range points {
		value := 1.0
		for _, other := range points {
			if other != point {
				value *= point - other
			}
		}
		m[j] = [3]float64{1 / value, point / value, point * point / value}
	}
	m[len(points)][2] = 1
	return m
}

// SuitsWinograd reports whether a convolution with constant weights is faster by Winograd's method. Its weights are
// four times as large, so there must be enough tiles to share the reading of them.
func SuitsWinograd(op Fused, x, result tensor.Type) bool {
	other := func(w prim.Window) bool {
		return w.Size != 3 || w.Stride != 1 || w.Dilation != 1 || w.Interior != 0 || min(w.Low, w.High) < 0 || max(w.Low, w.High) > 2
	}
	if x.DType != tensor.F32 || len(op.Windows) != 2 || slices.ContainsFunc(op.Windows, other) || op.Groups != 1 || x.Len() == 0 {
		return false
	}
	tiles := result.Dims[0] * shape.CeilDiv(result.Dims[1], winogradTile) * shape.CeilDiv(result.Dims[2], winogradTile)
	mostlyFull := 2*result.Len()/op.Features >= tiles*winogradTile*winogradTile
	return min(x.Dims[3], op.Features) >= machine.WinogradChannels && tiles >= machine.WinogradTiles && mostlyFull
}

// winogradKernel makes [column point, row point, channels, features] of a kernel.
func winogradKernel(b *plan.Builder, _ WinogradKernel, out, in []plan.View) {
	dst, kernel := out[0], in[0]
	g := kernelMatrix()
	var both []float32
	for point := range winogradPatch * winogradPatch {
		for tap := range 9 {
			both = append(both, float32(g[point%winogradPatch][tap/3]*g[point/winogradPatch][tap%3]))
		}
	}
	matrix := loops.Reshaped(b, b.Literal(tensor.Vector(both...)), winogradPatch, winogradPatch, 3, 3)
	matmul.Dot(b, prim.Dot{DotAxes: prim.DotAxes{LHSContract: []int{2, 3}, RHSContract: []int{0, 1}}}, matmul.Unscaled, dst, matrix, kernel)
}

// winogradConv is a convolution by Winograd's method. A unit of its transforms is a span of the tiles in a band, which
// is a line of tiles in one image.
type winogradConv struct {
	Fused
	evaluation, interpolation, finish transform
	guard                             *winogradGuard
	x                                 plan.View // whose lines are contiguous
	engine                            *matmul.Engine
	epilogue                          matmul.Epilogue
	pixels                            plan.View // the result as a matrix
	down, across, spans               plan.Cut
	bands, tiles                      int
}

func winograd(b *plan.Builder, op Fused, dst plan.View, in []plan.View) {
	c := &winogradConv{Fused: op, x: in[0], evaluation: newTransform(b, evaluating), interpolation: newTransform(b, interpolating), finish: newTransform(b, finishing)}
	if !c.x.HasUnitStride() || c.x.Strides[2] != c.x.Dims[3] {
		c.x = loops.Dense(b, tensor.F32, c.x)
	}
	c.engine = matmul.NewEngine(b, tensor.F32)
	c.down, c.across = plan.CutInto(dst.Dims[1], winogradTile), plan.CutInto(dst.Dims[2], winogradTile)
	c.bands = dst.Dims[0] * c.down.Count
	c.tiles = c.bands * c.across.Count
	c.guard = newWinogradGuard(b, op, c.engine, c.x, dst, in[len(in)-2], in[len(in)-1])
	b.Uses("Winograd transforms")
	loops.Through(b, tensor.F32, dst, dst.IsContiguous(), func(dst plan.View) {
		c.pixels, _ = dst.Reshape(dst.Len()/op.Features, op.Features)
		c.epilogue = matmul.NewEpilogue(b, op.EpilogueSteps, c.pixels, in[2:len(in)-2])
		if c.across.Count >= 2*c.engine.Rows && in[1].ByteSize() <= machine.WinogradWeightBytes && c.tiles*c.tileBytes() > 2*machine.WinogradSpanBytes {
			c.inSpans(b, in[1])
		} else {
			c.inPhases(b, in[1])
		}
	})
}

// tileBytes is the patch and the products of a tile.
func (c *winogradConv) tileBytes() int {
	return winogradPatch * winogradPatch * (c.x.Dims[3] + c.Features) * floatBytes
}

// transformCost is that of one tile of n channels.
func (c *winogradConv) transformCost(n int) plan.Nanoseconds {
	return 20*machine.PerCall + 300*matmul.PerMultiplyAdd(c.engine)*float64(n)
}

// points is the patches or the products of some tiles, as [column point, tile, row point, channel].
// A row of it is a column point, and a column a tile.
func points(at unsafe.Pointer, tiles, channels int) strided.Matrix {
	tile := winogradPatch * channels * floatBytes
	return strided.Matrix{Data: at, Row: tiles * tile, Column: tile}
}

// inPhases transforms all the patches, and then multiplies them, so that large weights are read only once.
func (c *winogradConv) inPhases(b *plan.Builder, weights plan.View) {
	channels := c.x.Dims[3]
	patches := b.Temp(tensor.F32, winogradPatch, c.tiles, winogradPatch, channels)
	products := b.Temp(tensor.F32, winogradPatch, c.tiles, winogradPatch, c.Features)
	c.spans = b.Refine(c.bands, plan.CutInto(c.across.Count, c.across.Count), 1, c.transformCost(channels)/8, c.transformCost(channels))
	own := func(w *sched.Worker, v *plan.View, band, span int) strided.Matrix {
		return points(v.At(w), c.tiles, v.Dims[3]).From(0, band*c.across.Count+span*c.spans.Size)
	}
	c.eachSpan(b, c.transformCost(channels), func(w *sched.Worker, band, span int) {
		c.evaluate(w, own(w, &patches, band, span), band, span)
		c.measure(w, band, span)
	})
	matmul.AddBlocks(b, matmul.BlocksOf(b, matmul.Problem{Dst: products.Pick(0, 2, 1, 3), A: patches.Pick(0, 2, 1, 3), B: weights, Packed: true}))
	c.eachSpan(b, c.transformCost(c.Features), func(w *sched.Worker, band, span int) {
		if !c.convolvesPlainly(w, band, span) {
			c.interpolate(w, own(w, &products, band, span), band, span)
		}
	})
}

// inSpans takes each span from pixels to pixels, so that its patches and products never leave the cache.
func (c *winogradConv) inSpans(b *plan.Builder, weights plan.View) {
	channels, features := c.x.Dims[3], c.Features
	multiplyAdds := float64(winogradPatch * winogradPatch * channels * features)
	perTile := c.transformCost(channels) + c.transformCost(features) + multiplyAdds*matmul.PerMultiplyAdd(c.engine)
	c.spans = plan.CutEvenly(c.across.Count, max(machine.WinogradSpanBytes/c.tileBytes(), 3*c.engine.Rows), c.engine.Rows)
	c.spans = b.Refine(c.bands, c.spans, 1, machine.PerByte*float64(weights.ByteSize()), perTile)
	b.Counts(float64(c.tiles) * multiplyAdds)
	b.Uses(c.engine.String() + " on packed weights")
	new(matmul.Epilogue).Shows(b, c.engine, c.spans.Size, features, false)

	// The transforms' buffers come first in the scratch memory.
	patchesAt := shape.RoundUp(max((winogradPatch+1)*c.bufferRow(c.spans.Size), winogradTile*winogradPatch*features*floatBytes), 64)
	c.eachSpan(b, machine.PerByte*float64(winogradTile*winogradTile*channels*floatBytes), c.measure)
	c.eachSpan(b, perTile, func(w *sched.Worker, band, span int) {
		if c.convolvesPlainly(w, band, span) {
			return
		}
		_, tiles := c.spans.Block(span)
		space := matmul.WorkspaceOf(w, patchesAt+tiles*c.tileBytes())
		patches := points(unsafe.Add(space.Scratch, patchesAt), tiles, channels)
		products := points(unsafe.Add(patches.Data, winogradPatch*patches.Row), tiles, features)
		c.evaluate(w, patches, band, span)
		block := matmul.Block{M: tiles, N: features, K: channels, Packed: true}
		for i := range winogradPatch {
			for j := range winogradPatch {
				block.A = rowsOf(unsafe.Add(patches.At(i, 0), j*channels*floatBytes), winogradPatch*channels)
				block.C = rowsOf(unsafe.Add(products.At(i, 0), j*features*floatBytes), winogradPatch*features)
				panels := unsafe.Add(weights.At(w), (i*weights.Strides[0]+j*weights.Strides[1])*floatBytes)
				block.B = strided.Matrix{Data: panels, Row: weights.Strides[3] * floatBytes, Column: weights.Strides[2] * floatBytes}
				c.engine.Multiply(&block, space)
			}
		}
		c.interpolate(w, products, band, span)
	})
}

// eachSpan adds a phase.
func (c *winogradConv) eachSpan(b *plan.Builder, perTile plan.Nanoseconds, visit func(w *sched.Worker, band, span int)) {
	b.Split(c.bands*c.spans.Count, float64(c.spans.Size)*perTile, func(w *sched.Worker, start, end int) error {
		for unit := start; unit < end; unit++ {
			visit(w, unit/c.spans.Count, unit%c.spans.Count)
		}
		return nil
	})
}

func (c *winogradConv) measure(w *sched.Worker, band, span int) {
	width := c.x.Dims[2]
	c.guard.measure(w, band/c.down.Count, band%c.down.Count, plan.Share(width, span, c.spans.Count), plan.Share(width, span+1, c.spans.Count))
}

// convolvesPlainly reports whether the guard distrusts a band, whose first span then computes all of it.
// The guard judges whole bands, so that the spans change no bit.
func (c *winogradConv) convolvesPlainly(w *sched.Worker, band, span int) bool {
	image := band / c.down.Count
	y, height := c.down.Block(band % c.down.Count)
	if c.guard.trusts(w, image, y, height) {
		return false
	}
	if span == 0 {
		c.guard.convolve(w, &c.epilogue, c.pixels, image, y, height)
	}
	return true
}

const floatBytes = 4

func rowsOf(p unsafe.Pointer, stride int) strided.Matrix {
	return strided.Matrix{Data: p, Row: stride * floatBytes, Column: floatBytes}
}
