package lower

import (
	"math"
	"slices"
	"unsafe"

	"github.com/plait-go/plait/internal/gemm"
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
func (*inside) SuitsWinograd(op prim.FusedConv, x, result tensor.Type) bool {
	const fewestChannels, fewestTiles = 32, 16
	other := func(w prim.Window) bool {
		return w.Size != 3 || w.Stride != 1 || w.Dilation != 1 || w.Interior != 0 || min(w.Low, w.High) < 0 || max(w.Low, w.High) > 2
	}
	if x.DType != tensor.F32 || len(op.Windows) != 2 || slices.ContainsFunc(op.Windows, other) || op.Groups != 1 || x.Len() == 0 {
		return false
	}
	tiles := result.Dims[0] * shape.CeilDiv(result.Dims[1], winogradTile) * shape.CeilDiv(result.Dims[2], winogradTile)
	mostlyFull := 2*result.Len()/op.Features >= tiles*winogradTile*winogradTile
	return min(x.Dims[3], op.Features) >= fewestChannels && tiles >= fewestTiles && mostlyFull
}

// winogradKernel makes [column point, row point, channels, features] of a kernel.
func (b *builder) winogradKernel(dst, kernel view) {
	g := newWinogradMatrices().kernel
	var both []float32
	for point := range winogradPatch * winogradPatch {
		for tap := range 9 {
			both = append(both, float32(g[point%winogradPatch][tap/3]*g[point/winogradPatch][tap%3]))
		}
	}
	matrix := b.reshaped(b.literal(tensor.Vector(both...)), winogradPatch, winogradPatch, 3, 3)
	b.dot(prim.Dot{DotAxes: prim.DotAxes{LHSContract: []int{2, 3}, RHSContract: []int{0, 1}}}, unscaled, dst, matrix, kernel)
}

func matrixOf[R any](rows []R) strided.Matrix {
	return strided.Matrix{Data: unsafe.Pointer(&rows[0]), Row: int(unsafe.Sizeof(rows[0])), Column: 4}
}

func (b *builder) winograd(op prim.FusedConv, dst view, in []view) {
	const size = 4
	x, engine, matrices := b.adjacentRows(in[0]), gemm.New(b.set, tensor.F32), newWinogradMatrices()
	down, across := cutInto(dst.Dims[1], winogradTile), cutInto(dst.Dims[2], winogradTile)
	bands, channels, features := dst.Dims[0]*down.count, x.Dims[3], op.Features
	tiles := bands * across.count
	// Both are [column point, tile, row point, channel].
	patches, products := b.temp(tensor.F32, winogradPatch, tiles, winogradPatch, channels), b.temp(tensor.F32, winogradPatch, tiles, winogradPatch, features)
	rowsOf := func(p unsafe.Pointer, stride int) strided.Matrix {
		return strided.Matrix{Data: p, Row: stride * size, Column: size}
	}
	cost := func(n int) nanoseconds {
		return float64(across.count) * (50*perCall + 400*perMultiplyAdd(engine)*float64(n))
	}
	// inside returns the first pixel of a patch that is not padding, its place in the patch, and how many there are.
	inside := func(axis, tile int) (first, skipped, count int) {
		start := tile*winogradTile - op.Windows[axis].Low
		return max(start, 0), max(-start, 0), min(start+winogradPatch, x.Dims[1+axis]) - max(start, 0)
	}
	guard := b.newWinogradGuard(op, engine, x, dst, in[len(in)-2], in[len(in)-1])
	b.uses("Winograd transforms")

	b.split(bands, cost(channels), func(w *sched.Worker, start, end int) error {
		space, column := workspace(w, engine.ScratchBytes()+x.Dims[2]*winogradPatch*channels*size), winogradPatch*channels
		columns := rowsOf(unsafe.Add(space.Scratch, engine.ScratchBytes()), column)
		for band := start; band < end; band++ {
			guard.measure(w, columns.Data, band/down.count, band%down.count)
			y, skipped, count := inside(0, band%down.count)
			pixels := rowsOf(unsafe.Add(x.at(w), (band/down.count*x.Strides[0]+y*x.Strides[1])*size), x.Strides[2])
			block := gemm.Block{M: winogradPatch, N: channels, K: count, A: matrixOf(matrices.input[:]).From(0, skipped)}
			for i := range x.Dims[2] {
				block.B, block.C = rowsOf(pixels.At(i, 0), x.Strides[1]), rowsOf(columns.At(i, 0), channels)
				engine.Multiply(&block, space)
			}
			for tile := range across.count {
				first, skipped, count := inside(1, tile)
				engine.Multiply(&gemm.Block{
					M: winogradPatch, N: column, K: count, A: matrixOf(matrices.input[:]).From(0, skipped), B: columns.From(first, 0),
					C: rowsOf(patches.at(w), tiles*column).From(0, (band*across.count+tile)*column),
				}, space)
			}
		}
		return nil
	})

	b.addBlocks(b.product(product{dst: products.pick(0, 2, 1, 3), a: patches.pick(0, 2, 1, 3), b: in[1], packed: true}))

	b.through(tensor.F32, dst, dst.IsContiguous(), func(dst view) {
		width := dst.Dims[2]
		matrix, _ := dst.reshape(dst.Len()/features, features)
		f := b.newFinish(op.Epilogue, matrix, in[2:len(in)-2])
		b.split(bands, cost(features), func(w *sched.Worker, start, end int) error {
			for band := start; band < end; band++ {
				y, height := down.block(band % down.count)
				if !guard.trusts(w, band/down.count, y, height) {
					guard.convolve(w, &f, matrix, band/down.count, y, height)
					continue
				}
				space, column := workspace(w, engine.ScratchBytes()+winogradTile*winogradPatch*features*size), winogradPatch*features
				columns := rowsOf(unsafe.Add(space.Scratch, engine.ScratchBytes()), column)
				for tile := range across.count {
					first, count := across.block(tile)
					engine.Multiply(&gemm.Block{
						M: count, N: column, K: winogradPatch, A: matrixOf(matrices.output[:]), C: columns,
						B: rowsOf(products.at(w), tiles*column).From(0, (band*across.count+tile)*column),
					}, space)
					for i := range count {
						pixel := (band/down.count*down.length+y)*width + first + i
						block := gemm.Block{
							M: height, N: features, K: winogradPatch, A: matrixOf(matrices.output[:]), B: rowsOf(columns.At(i, 0), features),
							C: rowsOf(unsafe.Add(dst.at(w), pixel*features*size), width*features), Bias: f.biasAt(w, 0), Limits: f.limits,
						}
						if f.addend != nil {
							block.Addend = f.addend.item(w, 0).From(pixel, 0)
							block.Addend.Row *= width
						}
						engine.Multiply(&block, space)
						f.activate(block.C, height, features)
					}
				}
			}
			return nil
		})
	})
}
