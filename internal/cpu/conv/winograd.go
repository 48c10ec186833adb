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

func winograd(b *plan.Builder, op Fused, dst plan.View, in []plan.View) {
	const size = 4
	x, engine, matrices := loops.UnitStride(b, in[0]), matmul.NewEngine(b.Kernels, tensor.F32), newWinogradMatrices()
	down, across := plan.CutInto(dst.Dims[1], winogradTile), plan.CutInto(dst.Dims[2], winogradTile)
	bands, channels, features := dst.Dims[0]*down.Count, x.Dims[3], op.Features
	tiles := bands * across.Count
	// Both are [column point, tile, row point, channel].
	patches, products := b.Temp(tensor.F32, winogradPatch, tiles, winogradPatch, channels), b.Temp(tensor.F32, winogradPatch, tiles, winogradPatch, features)
	rowsOf := func(p unsafe.Pointer, stride int) strided.Matrix {
		return strided.Matrix{Data: p, Row: stride * size, Column: size}
	}
	cost := func(n int) plan.Nanoseconds {
		return float64(across.Count) * (50*machine.PerCall + 400*matmul.PerMultiplyAdd(engine)*float64(n))
	}
	// inside returns the first pixel of a patch that is not padding, its place in the patch, and how many there are.
	inside := func(axis, tile int) (first, skipped, count int) {
		start := tile*winogradTile - op.Windows[axis].Low
		return max(start, 0), max(-start, 0), min(start+winogradPatch, x.Dims[1+axis]) - max(start, 0)
	}
	guard := newWinogradGuard(b, op, engine, x, dst, in[len(in)-2], in[len(in)-1])
	b.Uses("Winograd transforms")

	b.Split(bands, cost(channels), func(w *sched.Worker, start, end int) error {
		space, column := matmul.WorkspaceOf(w, engine.ScratchBytes()+x.Dims[2]*winogradPatch*channels*size), winogradPatch*channels
		columns := rowsOf(unsafe.Add(space.Scratch, engine.ScratchBytes()), column)
		for band := start; band < end; band++ {
			guard.measure(w, columns.Data, band/down.Count, band%down.Count)
			y, skipped, count := inside(0, band%down.Count)
			pixels := rowsOf(unsafe.Add(x.At(w), (band/down.Count*x.Strides[0]+y*x.Strides[1])*size), x.Strides[2])
			block := matmul.Block{M: winogradPatch, N: channels, K: count, A: matrixOf(matrices.input[:]).From(0, skipped)}
			for i := range x.Dims[2] {
				block.B, block.C = rowsOf(pixels.At(i, 0), x.Strides[1]), rowsOf(columns.At(i, 0), channels)
				engine.Multiply(&block, space)
			}
			for tile := range across.Count {
				first, skipped, count := inside(1, tile)
				engine.Multiply(&matmul.Block{
					M: winogradPatch, N: column, K: count, A: matrixOf(matrices.input[:]).From(0, skipped), B: columns.From(first, 0),
					C: rowsOf(patches.At(w), tiles*column).From(0, (band*across.Count+tile)*column),
				}, space)
			}
		}
		return nil
	})

	matmul.AddBlocks(b, matmul.BlocksOf(b, matmul.Problem{Dst: products.Pick(0, 2, 1, 3), A: patches.Pick(0, 2, 1, 3), B: in[1], Packed: true}))

	loops.Through(b, tensor.F32, dst, dst.IsContiguous(), func(dst plan.View) {
		width := dst.Dims[2]
		matrix, _ := dst.Reshape(dst.Len()/features, features)
		f := matmul.NewEpilogue(b, op.EpilogueSteps, matrix, in[2:len(in)-2])
		b.Split(bands, cost(features), func(w *sched.Worker, start, end int) error {
			for band := start; band < end; band++ {
				y, height := down.Block(band % down.Count)
				if !guard.trusts(w, band/down.Count, y, height) {
					guard.convolve(w, &f, matrix, band/down.Count, y, height)
					continue
				}
				space, column := matmul.WorkspaceOf(w, engine.ScratchBytes()+winogradTile*winogradPatch*features*size), winogradPatch*features
				columns := rowsOf(unsafe.Add(space.Scratch, engine.ScratchBytes()), column)
				for tile := range across.Count {
					first, count := across.Block(tile)
					engine.Multiply(&matmul.Block{
						M: count, N: column, K: winogradPatch, A: matrixOf(matrices.output[:]), C: columns,
						B: rowsOf(products.At(w), tiles*column).From(0, (band*across.Count+tile)*column),
					}, space)
					for i := range count {
						pixel := (band/down.Count*down.Length+y)*width + first + i
						block := matmul.Block{
							M: height, N: features, K: winogradPatch, A: matrixOf(matrices.output[:]), B: rowsOf(columns.At(i, 0), features),
							C: rowsOf(unsafe.Add(dst.At(w), pixel*features*size), width*features), Bias: f.BiasAt(w, 0), Limits: f.Limits,
						}
						if f.Addend != nil {
							block.Addend = f.Addend.Item(w, 0).From(pixel, 0)
							block.Addend.Row *= width
						}
						engine.Multiply(&block, space)
						f.Activate(block.C, height, features)
					}
				}
			}
			return nil
		})
	})
}
