package conv

import (
	"math"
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
// Each of those transforms is a product with a small matrix, so the GEMM kernels do them too.
const (
	winogradTile  = 4
	winogradPatch = 6
)

// The sixth point is infinity. These lose less to rounding than 0, ±1 and ±2 do.
var winogradPoints = []float64{0, 0.625, -0.625, 1.5, -1.5}

type winogradMatrices struct {
	input  [winogradPatch][winogradPatch]float32
	kernel [winogradPatch][3]float64
	output [winogradTile][winogradPatch]float32
}

func newWinogradMatrices() *winogradMatrices {
	m := new(winogradMatrices)
	for j := range winogradPatch {
		// The polynomial that is zero at every other finite point.
		polynomial, value := []float64{1}, 1.0
		for l, root := range winogradPoints {
			if l == j {
				continue
			}
			polynomial = slices.Insert(polynomial, 0, 0)
			for i := range len(polynomial) - 1 {
				polynomial[i] -= root * polynomial[i+1]
			}
			if j < len(winogradPoints) {
				value *= winogradPoints[j] - root
			}
		}
		for i, coefficient := range polynomial {
			m.input[j][i] = float32(coefficient)
		}
		if j == len(winogradPoints) {
			m.kernel[j][2], m.output[winogradTile-1][j] = 1, 1
			continue
		}
		for i := range winogradTile {
			m.output[i][j] = float32(math.Pow(winogradPoints[j], float64(i)))
		}
		for i := range 3 {
			m.kernel[j][i] = math.Pow(winogradPoints[j], float64(i)) / value
		}
	}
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
	g := newWinogradMatrices().kernel
	var both []float32
	for point := range winogradPatch * winogradPatch {
		for tap := range 9 {
			both = append(both, float32(g[point%winogradPatch][tap/3]*g[point/winogradPatch][tap%3]))
		}
	}
	matrix := loops.Reshaped(b, b.Literal(tensor.Vector(both...)), winogradPatch, winogradPatch, 3, 3)
	matmul.Dot(b, prim.Dot{DotAxes: prim.DotAxes{LHSContract: []int{2, 3}, RHSContract: []int{0, 1}}}, matmul.Unscaled, dst, matrix, kernel)
}

func matrixOf[R any](rows []R) strided.Matrix {
	return strided.Matrix{Data: unsafe.Pointer(&rows[0]), Row: int(unsafe.Sizeof(rows[0])), Column: 4}
}

// winogradConv is a convolution by Winograd's method. A unit of its transforms is a span of the tiles in a band, which
// is a line of tiles in one image.
type winogradConv struct {
	Fused
	engine              *matmul.Engine
	matrices            *winogradMatrices
	guard               *winogradGuard
	x                   plan.View
	patches, products   plan.View // both [column point, tile, row point, channel]
	down, across, spans plan.Cut
	bands, tiles        int
}

func winograd(b *plan.Builder, op Fused, dst plan.View, in []plan.View) {
	c := &winogradConv{Fused: op, engine: matmul.NewEngine(b.Kernels, tensor.F32), matrices: newWinogradMatrices(), x: loops.UnitStride(b, in[0])}
	c.down, c.across = plan.CutInto(dst.Dims[1], winogradTile), plan.CutInto(dst.Dims[2], winogradTile)
	c.bands = dst.Dims[0] * c.down.Count
	c.tiles = c.bands * c.across.Count
	channels := c.x.Dims[3]
	c.patches = b.Temp(tensor.F32, winogradPatch, c.tiles, winogradPatch, channels)
	c.products = b.Temp(tensor.F32, winogradPatch, c.tiles, winogradPatch, op.Features)
	c.guard = newWinogradGuard(b, op, c.engine, c.x, dst, in[len(in)-2], in[len(in)-1])
	perTile := func(n int) plan.Nanoseconds {
		return 50*machine.PerCall + 400*matmul.PerMultiplyAdd(c.engine)*float64(n)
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

// inside returns the first pixel of a patch that is not padding, its place in the patch, and how many there are.
func (c *winogradConv) inside(axis, tile int) (first, skipped, count int) {
	start := tile*winogradTile - c.Windows[axis].Low
	return max(start, 0), max(-start, 0), min(start+winogradPatch, c.x.Dims[1+axis]) - max(start, 0)
}

// evaluate transforms the patches of a span: first down each column of pixels, and then across.
func (c *winogradConv) evaluate(w *sched.Worker, band, span int) {
	x, engine, channels := &c.x, c.engine, c.x.Dims[3]
	column := winogradPatch * channels
	space := matmul.WorkspaceOf(w, engine.ScratchBytes()+x.Dims[2]*column*floatBytes)
	columns := rowsOf(unsafe.Add(space.Scratch, engine.ScratchBytes()), column)
	image, line := band/c.down.Count, band%c.down.Count
	c.guard.measure(w, columns.Data, image, line, plan.Share(x.Dims[2], span, c.spans.Count), plan.Share(x.Dims[2], span+1, c.spans.Count))

	firstTile, tiles := c.spans.Block(span)
	left, _, _ := c.inside(1, firstTile)
	right, _, width := c.inside(1, firstTile+tiles-1)
	y, skipped, height := c.inside(0, line)
	pixels := rowsOf(unsafe.Add(x.At(w), (image*x.Strides[0]+y*x.Strides[1])*floatBytes), x.Strides[2])
	block := matmul.Block{M: winogradPatch, N: channels, K: height, A: matrixOf(c.matrices.input[:]).From(0, skipped)}
	for i := left; i < right+width; i++ {
		block.B, block.C = rowsOf(pixels.At(i, 0), x.Strides[1]), rowsOf(columns.At(i-left, 0), channels)
		engine.Multiply(&block, space)
	}
	for tile := firstTile; tile < firstTile+tiles; tile++ {
		first, skipped, count := c.inside(1, tile)
		engine.Multiply(&matmul.Block{
			M: winogradPatch, N: column, K: count, A: matrixOf(c.matrices.input[:]).From(0, skipped), B: columns.From(first-left, 0),
			C: rowsOf(c.patches.At(w), c.tiles*column).From(0, (band*c.across.Count+tile)*column),
		}, space)
	}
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
	engine, column := c.engine, winogradPatch*features
	space := matmul.WorkspaceOf(w, engine.ScratchBytes()+winogradTile*column*floatBytes)
	columns := rowsOf(unsafe.Add(space.Scratch, engine.ScratchBytes()), column)
	firstTile, tiles := c.spans.Block(span)
	for tile := firstTile; tile < firstTile+tiles; tile++ {
		first, count := c.across.Block(tile)
		engine.Multiply(&matmul.Block{
			M: count, N: column, K: winogradPatch, A: matrixOf(c.matrices.output[:]), C: columns,
			B: rowsOf(c.products.At(w), c.tiles*column).From(0, (band*c.across.Count+tile)*column),
		}, space)
		for i := range count {
			pixel := (image*c.down.Length+y)*width + first + i
			block := matmul.Block{
				M: height, N: features, K: winogradPatch, A: matrixOf(c.matrices.output[:]), B: rowsOf(columns.At(i, 0), features),
				C: rowsOf(unsafe.Add(dst.At(w), pixel*features*floatBytes), width*features), Bias: epilogue.BiasAt(w, 0), Limits: epilogue.Limits,
			}
			if epilogue.Addend != nil {
				block.Addend = epilogue.Addend.Item(w, 0).From(pixel, 0)
				block.Addend.Row *= width
			}
			engine.Multiply(&block, space)
			epilogue.Activate(block.C, height, features)
		}
	}
}
