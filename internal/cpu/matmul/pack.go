package matmul

import (
	"slices"

	"github.com/plait-go/plait/internal/cpu/machine"

	"github.com/plait-go/plait/internal/cpu/loops"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/fold"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/shape"
)

// rearranged copies operands beforehand, where that costs less than reading them as they lie.
func rearranged(b *plan.Builder, p Problem, work *Blocks, engine *Engine) Problem {
	packs := !p.Packed && repaysPacking(p)
	if isTinyOnceCopied(p, work, engine) && !suitsDots(p, work, engine) {
		p.A, packs = loops.UnitStride(b, p.A), !p.Packed && (!engine.isTiny(work.M, work.N, work.K, false) || !p.B.HasUnitStride())
	}
	if packs {
		p.B, p.Packed = PackedCopy(b, engine, p.B), true
	}
	return p
}

// repaysPacking reports whether b is better packed once, beforehand, than a read from memory for each of its panels.
func repaysPacking(p Problem) bool {
	manyRows := 512
	if !p.A.HasUnitStride() {
		manyRows = machine.BlockRows // its blocks are low, and each would pack b again
	}
	return p.B.Rank() == 2 && p.A.ByteSize() > 4*machine.ResidentBytes() && p.A.Dims[0] >= manyRows &&
		p.B.Dims[1] >= machine.PackedColumns && p.B.ByteSize() <= machine.MostPackedBytes
}

// isTinyOnceCopied reports whether many items would take one microkernel call each, given operands in the right layout.
func isTinyOnceCopied(p Problem, work *Blocks, engine *Engine) bool {
	return engine.isTiny(work.M, work.N, work.K, true) && work.N > 1 && work.Items >= machine.PackedItems && work.Items <= machine.MostPackedBytes/engine.PackedBytes(work.K, work.N)
}

// PackedCopy returns matrices of [..., K, N] as [..., panels, K, width].
func PackedCopy(b *plan.Builder, engine *Engine, src plan.View) plan.View {
	rows := src.Rank() - 2
	k, n := src.Dims[rows], src.Dims[rows+1]
	width := engine.PanelWidth(n)
	panels := b.Temp(src.DType, slices.Concat(src.Dims[:rows], []int{shape.CeilDiv(n, width), k, width})...)
	pack(b, panels, src)
	return panels
}

func packOperand(b *plan.Builder, _ Pack, out, in []plan.View) { pack(b, out[0], in[0]) }

func pack(b *plan.Builder, dst, src plan.View) {
	last := src.Rank() - 1
	batch, n, width := shape.Range(0, last-1), src.Dims[last], dst.Dims[last+1]
	whole := n / width
	if last == 1 && src.HasUnitStride() && dst.HasUnitStride() && whole > 1 {
		packInBands(b, dst, src, whole)
	} else if whole > 0 {
		panels, _ := src.Slice(last, 0, whole*width, 1).Reshape(slices.Concat(src.Dims[:last], []int{whole, width})...) // splitting an axis is always a view
		loops.Copy(b, dst.Slice(last-1, 0, whole, 1), panels.Pick(slices.Concat(batch, []int{last, last - 1, last + 1})...))
	}
	if rest := n - whole*width; rest > 0 {
		ragged := dst.Slice(last-1, whole, 1, 1).Without(last - 1)
		loops.Fill(b, ragged, fold.Identity(elem.Add, dst.DType))
		loops.Copy(b, ragged.Slice(last, 0, rest, 1), src.Slice(last, whole*width, rest, 1))
	}
}

// packInBands fills the whole panels of one matrix from as few rows at a time as the processor can fetch along.
func packInBands(b *plan.Builder, dst, src plan.View, panels int) {
	to, from, mover := dst.Matrices(), src.Matrices(), b.Mover(dst)
	bands, width := plan.CutInto(src.Dims[0], machine.PackedBandRows), dst.Dims[2]
	b.Split(bands.Count, float64(panels)*(machine.PerCall+2*machine.PerByte*float64(bands.Size*width*dst.ElementSize())), func(w *sched.Worker, start, end int) error {
		for band := start; band < end; band++ {
			first, rows := bands.Block(band)
			for panel := range panels {
				mover.Copy(to.Item(w, panel).From(first, 0), from.Item(w, 0).From(first, panel*width), rows, width)
			}
		}
		return nil
	})
}
