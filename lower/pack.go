package lower

import (
	"slices"

	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/fold"
	"github.com/plait-go/plait/internal/gemm"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/shape"
)

// mostPackedBytes bounds the temporary memory of a right operand that is packed beforehand.
const mostPackedBytes = 64 << 20

// rearranged copies operands beforehand, where that costs less than reading them as they lie.
func (b *builder) rearranged(p product, work *blocked, engine *gemm.Engine) product {
	packs := !p.packed && repaysPacking(p)
	if isTinyOnceCopied(p, work, engine) && !suitsDots(p, work, engine) {
		tile, _ := engine.Tiny(work.m, work.n, work.k, false)
		p.a, packs = b.adjacentRows(p.a), !p.packed && (tile == nil || !p.b.hasAdjacentRows())
	}
	if packs {
		p.b, p.packed = b.packedCopy(engine, p.b), true
	}
	return p
}

// repaysPacking reports whether b is better packed once, beforehand, than a read from memory for each of its panels.
func repaysPacking(p product) bool {
	const manyColumns = 256
	manyRows := 512
	if !p.a.hasAdjacentRows() {
		manyRows = usualRows // its blocks are low, and each would pack b again
	}
	return p.b.Rank() == 2 && p.a.ByteSize() > 4*residentBytes && p.a.Dims[0] >= manyRows &&
		p.b.Dims[1] >= manyColumns && p.b.ByteSize() <= mostPackedBytes
}

// isTinyOnceCopied reports whether many items would take one microkernel call each, given operands in the right layout.
func isTinyOnceCopied(p product, work *blocked, engine *gemm.Engine) bool {
	const manyItems = 16
	tile, _ := engine.Tiny(work.m, work.n, work.k, true)
	return tile != nil && work.n > 1 && work.items >= manyItems && work.items <= mostPackedBytes/engine.PackedBytes(work.k, work.n)
}

// packedCopy returns matrices of [..., K, N] as [..., panels, K, width].
func (b *builder) packedCopy(engine *gemm.Engine, src view) view {
	rows := src.Rank() - 2
	k, n := src.Dims[rows], src.Dims[rows+1]
	width := engine.PanelWidth(n)
	panels := b.temp(src.DType, slices.Concat(src.Dims[:rows], []int{shape.CeilDiv(n, width), k, width})...)
	b.pack(panels, src)
	return panels
}

func (b *builder) pack(dst, src view) {
	last := src.Rank() - 1
	batch, n, width := shape.Range(0, last-1), src.Dims[last], dst.Dims[last+1]
	whole := n / width
	if last == 1 && src.hasAdjacentRows() && dst.hasAdjacentRows() && whole > 1 {
		b.packInBands(dst, src, whole)
	} else if whole > 0 {
		panels, _ := src.slice(last, 0, whole*width, 1).reshape(slices.Concat(src.Dims[:last], []int{whole, width})...) // splitting an axis is always a view
		b.copy(dst.slice(last-1, 0, whole, 1), panels.pick(slices.Concat(batch, []int{last, last - 1, last + 1})...))
	}
	if rest := n - whole*width; rest > 0 {
		ragged := dst.slice(last-1, whole, 1, 1).without(last - 1)
		b.fill(ragged, fold.Identity(elem.Add, dst.DType))
		b.copy(ragged.slice(last, 0, rest, 1), src.slice(last, whole*width, rest, 1))
	}
}

// packInBands fills the whole panels of one matrix from as few rows at a time as the processor can fetch along.
func (b *builder) packInBands(dst, src view, panels int) {
	const bandRows = 16
	to, from, mover := dst.matrices(), src.matrices(), b.mover(dst)
	bands, width := cutInto(src.Dims[0], bandRows), dst.Dims[2]
	b.split(bands.count, float64(panels)*(perCall+2*perByte*float64(bands.size*width*dst.size())), func(w *sched.Worker, start, end int) error {
		for band := start; band < end; band++ {
			first, rows := bands.block(band)
			for panel := range panels {
				mover.Copy(to.item(w, panel).From(first, 0), from.item(w, 0).From(first, panel*width), rows, width)
			}
		}
		return nil
	})
}
