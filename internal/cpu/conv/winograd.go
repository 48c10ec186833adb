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
	patches, products                 plan.View // both [column point, tile, row point, channel]
	down, across, spans               plan.Cut
	bands, tiles                      int
}

func winograd(b *plan.Builder, op Fused, dst plan.View, in []plan.View) {
	c := &winogradConv{Fused: op, x: in[0], evaluation: newTransform(b, evaluating), interpolation: newTransform(b, interpolating), finish: newTransform(b, finishing)}
	if !c.x.HasUnitStride() || c.x.Strides[2] != c.x.Dims[3] {
		c.x = loops.Dense(b, tensor.F32, c.x)
	}
	engine := matmul.NewEngine(b, tensor.F32)
	c.down, c.across = plan.CutInto(dst.Dims[1], winogradTile), plan.CutInto(dst.Dims[2], winogradTile)
	c.bands = dst.Dims[0] * c.down.Count
	c.tiles = c.bands * c.across.Count
	channels := c.x.Dims[3]
	c.patches = b.Temp(tensor.F32, winogradPatch, c.tiles, winogradPatch, channels)
	c.products = b.Temp(tensor.F32, winogradPatch, c.tiles, winogradPatch, op.Features)
	c.guard = newWinogradGuard(b, op, engine, c.x, dst, in[len(in)-2], in[len(in)-1])
	perTile := func(n int) plan.Nanoseconds {
		return 50*machine.PerCall + 400*matmul.PerMultiplyAdd(engine)*float64(n)
	}
	c.spans = b.Refine(c.bands, plan.CutInto(c.across.Count, c.across.Count), 1, perTile(channels)/8, perTile(channels))
	units := c.bands * c.spans.Count
	b.Uses("Winograd transforms")

	b.Split(units, float64(c.spans.Size)*perTile(channels), func(w *sched.Worker, start, end int) error {
		for unit := start; unit < end; unit++ {
			c.evaluate(w, unit/c.spans.Count, unit%c.spans.Count)
		}
		return nil
	})
	matmul.AddBlocks(b, matmul.BlocksOf(b, matmul.Problem{Dst: c.products.Pick(0, 2, 1, 3), A: c.patches.Pick(0, 2, 1, 3), B: in[1], Packed: true}))
	loops.Through(b, tensor.F32, dst, dst.IsContiguous(), func(dst plan.View) {
		pixels, _ := dst.Reshape(dst.Len()/op.Features, op.Features)
		epilogue := matmul.NewEpilogue(b, op.EpilogueSteps, pixels, in[2:len(in)-2])
		b.Split(units, float64(c.spans.Size)*perTile(op.Features), func(w *sched.Worker, start, end int) error {
			for unit := start; unit < end; unit++ {
				c.interpolate(w, &epilogue, &pixels, unit/c.spans.Count, unit%c.spans.Count)
			}
			return nil
		})
	})
}

const floatBytes = 4

func rowsOf(p unsafe.Pointer, stride int) strided.Matrix {
	return strided.Matrix{Data: p, Row: stride * floatBytes, Column: floatBytes}
}

// evaluate transforms the patches of a span, a few at a time: first down each column of pixels, and then across.
func (c *winogradConv) evaluate(w *sched.Worker, band, span int) {
	image, line, width := band/c.down.Count, band%c.down.Count, c.x.Dims[2]
	pixel, overlap := c.x.Dims[3]*floatBytes, winogradPatch-winogradTile
	firstTile, tiles := c.spans.Block(span)
	groups := plan.CutEvenly(tiles, max(machine.WinogradBytes/(winogradPatch*winogradTile*pixel), 2), 1)
	// The buffer has a row for each point, and then one of zeros. An odd number of lines keeps them in different sets.
	row := shape.RoundUp((groups.Size*winogradTile+overlap)*pixel, 128) + 64
	buffer := w.Scratch((winogradPatch + 1) * row)
	zeros, top := unsafe.Add(buffer, winogradPatch*row), line*winogradTile-c.Windows[0].Low
	if top < 0 || top+winogradPatch > c.x.Dims[1] {
		clear(strided.Bytes(zeros, row))
	}
	for group := range groups.Count {
		first, count := groups.Block(group)
		first += firstTile
		left, pixels := first*winogradTile-c.Windows[1].Low, count*winogradTile+overlap
		begin, end := max(-left, 0), min(width-left, pixels)
		down := transformArgs{dst: unsafe.Add(buffer, begin*pixel), dstRow: row, rows: winogradPatch, n: (end - begin) * c.x.Dims[3], count: 1}
		for i := range down.from {
			down.from[i] = zeros
			if y := top + i; y >= 0 && y < c.x.Dims[1] {
				down.from[i] = c.guard.pixels(w, image, y).At(left+begin, 0)
			}
			columns := strided.Bytes(unsafe.Add(buffer, i*row), pixels*pixel)
			clear(columns[:begin*pixel])
			clear(columns[end*pixel:])
		}
		c.evaluation.call(&down)

		across := transformArgs{dstRow: c.tiles * winogradPatch * pixel, rows: winogradPatch, n: c.x.Dims[3], count: winogradPatch, fromStep: row, dstStep: pixel}
		for tile := range count {
			for i := range across.from {
				across.from[i] = unsafe.Add(buffer, (tile*winogradTile+i)*pixel)
			}
			across.dst = unsafe.Add(c.patches.At(w), (band*c.across.Count+first+tile)*winogradPatch*pixel)
			c.evaluation.call(&across)
		}
	}
	c.guard.measure(w, image, line, plan.Share(width, span, c.spans.Count), plan.Share(width, span+1, c.spans.Count))
}

// interpolate transforms the products of a span into pixels of the output.
func (c *winogradConv) interpolate(w *sched.Worker, epilogue *matmul.Epilogue, dst *plan.View, band, span int) {
	image, features, width := band/c.down.Count, c.Features, c.across.Length
	y, height := c.down.Block(band % c.down.Count)
	// The guard judges whole bands, so that the spans change no bit.
	if !c.guard.trusts(w, image, y, height) {
		if span == 0 {
			c.guard.convolve(w, epilogue, *dst, image, y, height)
		}
		return
	}
	pixel := features * floatBytes
	column := winogradPatch * pixel
	buffer, out := w.Scratch(winogradTile*column), rowsOf(dst.At(w), features)
	across := transformArgs{dst: buffer, dstRow: column, rows: winogradTile, n: winogradPatch * features, count: 1}
	down := transformArgs{dstRow: width * pixel, rows: height, n: features, fromStep: column, dstStep: pixel, bias: epilogue.BiasAt(w, 0), limits: epilogue.Limits}
	for i := range down.from {
		down.from[i] = unsafe.Add(buffer, i*pixel)
	}
	firstTile, tiles := c.spans.Block(span)
	for tile := firstTile; tile < firstTile+tiles; tile++ {
		for i := range across.from {
			across.from[i] = unsafe.Add(c.products.At(w), (i*c.tiles+band*c.across.Count+tile)*column)
		}
		c.interpolation.call(&across)
		left, count := c.across.Block(tile)
		first := (image*c.down.Length+y)*width + left
		down.dst, down.count = out.At(first, 0), count
		if epilogue.Addend != nil {
			addend := epilogue.Addend.Item(w, 0)
			down.addend, down.addendStep, down.addendRow = addend.At(first, 0), addend.Row, width*addend.Row
		}
		c.finish.call(&down)
		for i := range height {
			epilogue.Activate(out.From(first+i*width, 0), count, features)
		}
	}
}
