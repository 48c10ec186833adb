package matmul

import (
	"unsafe"

	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/internal/kernels"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/tensor"
)

// Tiling is the size of the microkernels of a dtype.
type Tiling struct {
	// Rows and Columns are the size of the largest tile. Panels are Columns wide.
	Rows, Columns int
	// Lanes is the number of elements in a vector.
	Lanes int
}

// TilingOf returns that of an integer dtype, f32 or f64.
func TilingOf(target plan.Target, dtype tensor.DType) Tiling {
	if !hasVectorTiles(target, dtype) {
		plain := kernels.Plain().Gemm(dtype)
		return Tiling{plain.Rows(), plain.Columns(), plain.Lanes}
	}
	lanes := target.Code.Lanes(dtype)
	return Tiling{tileRows, tileVectors(target.Code) * lanes, lanes}
}

func hasTiles(dtype tensor.DType) bool {
	return dtype.IsInteger() || dtype == tensor.F32 || dtype == tensor.F64
}

func hasVectorTiles(target plan.Target, dtype tensor.DType) bool {
	return target.Compiles() || (target.Linked && dtype.IsFloat())
}

// PanelWidth returns the width of the panels of a matrix with n columns.
func (t Tiling) PanelWidth(n int) int { return min(t.Columns, shape.RoundUp(n, t.Lanes)) }

// tileCall is what picks a microkernel, beside its arguments.
type tileCall struct {
	rows, vectors int
	indirect      bool
	activation    elem.Func // only where the target compiles
}

// kindOf returns the best microkernel for a call.
func (e *Engine) kindOf(c tileCall, t *kernels.TileArgs) tileKind {
	k := tileKind{dtype: e.dtype, activation: c.activation, rows: uint8(c.rows), vectors: uint8(c.vectors), indirect: c.indirect, ragged: t.Last < e.Lanes}
	if e.tiles.Target.Linked {
		return k.general()
	}
	k.dense = !k.ragged && t.BRow == c.vectors*e.Lanes*e.mover.Size
	if t.AheadStep != 0 {
		k.prefetch = k.fullPrefetch()
	}
	if k.prefetch == spread && t.AheadStep <= e.sparingStep {
		k.prefetch = sparing
	}
	return k
}

// sparingStep returns the longest [kernels.TileArgs.AheadStep] with which a sparing tile skips no line.
func sparingStep(target jit.Target) int {
	return sparingLines(target) * jit.CacheLine / aheadSteps(target)
}

// run computes the tiles of a call. It may change the addresses in t, and its More.
func (e *Engine) run(c tileCall, t *kernels.TileArgs) {
	if e.plain != nil {
		tiles := e.plain.Direct
		if c.indirect {
			tiles = e.plain.Indirect
		}
		tiles[c.rows-1][c.vectors-1](t)
		return
	}
	kernel, steps := e.tiles.Get(e.kindOf(c, t)), t.K
	if c.indirect {
		steps *= t.Taps
	}
	steps += machine.StepsAroundTile
	for t.More > 0 && (t.More+1)*steps > machine.StepsPerCall {
		count, more := max(machine.StepsPerCall/steps, 1), t.More
		t.More = count - 1
		kernel.Call(t)
		t.A, t.B, t.C = unsafe.Add(t.A, count*t.Next.A), unsafe.Add(t.B, count*t.Next.B), unsafe.Add(t.C, count*t.Next.C)
		t.Addend, t.Bias = unsafe.Add(t.Addend, count*t.Next.Addend), unsafe.Add(t.Bias, count*t.Next.Bias)
		t.Ahead, t.More = t.Ahead+uintptr(count*t.Next.Ahead), more-count
	}
	kernel.Call(t)
}

// Shows lists the largest microkernel of a product of m×n among the plan's kernels. The others differ from it only in
// their size, their prefetches and their ragged ends.
func (f *Epilogue) Shows(b *plan.Builder, e *Engine, m, n int, indirect bool) {
	if e.plain != nil {
		return
	}
	width := e.PanelWidth(n)
	kind := e.kindOf(tileCall{min(m, e.Rows), width / e.Lanes, indirect, f.inTiles}, &kernels.TileArgs{Last: min(n, width) - width + e.Lanes, BRow: width * e.mover.Size})
	plan.Shows(b, kind.String(), kind.Source)
}
