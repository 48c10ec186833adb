package lower

import (
	"unsafe"

	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/gemm"
	"github.com/plait-go/plait/internal/kernels"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/internal/strided"
	"github.com/plait-go/plait/tensor"
)

// thin is the most rows or columns for which dot products beat tiles.
const thin = 3

// streamedWidth is the bytes of each row that a streamed block reads: a page.
const streamedWidth = 4096

// isStreamed reports whether a few rows meet a wide matrix that is too large to stay in a thread's cache.
func isStreamed(a, b view) bool {
	const fewRows, leastBytes = 6, 512 << 10
	row := b.Dims[b.Rank()-1] * b.size()
	return a.Dims[a.Rank()-2] <= fewRows && b.hasAdjacentRows() && row >= streamedWidth && row*b.Dims[b.Rank()-2] >= leastBytes
}

// product is dst = a×b, finished, for batches of real matrices. The rows of dst are adjacent.
type product struct {
	finish
	dst, a, b view
	packed    bool // b is [..., panels, K, width]
}

// right returns the matrices of b. If they are packed, a column is a panel.
func (p *product) right() matrices {
	if !p.packed {
		return p.b.matrices()
	}
	panels, size := p.b.Rank()-3, p.b.size()
	return matrices{p.b.address, p.b.pick(shape.Range(0, panels)...).walk(), p.b.Strides[panels+1] * size, p.b.Strides[panels] * size}
}

// suitsDots reports whether a thin product has sums that are adjacent on both sides, and either long or too few to
// fill a tile's lanes.
func suitsDots(p product, work *blocked, engine *gemm.Engine) bool {
	return !p.packed && p.describe() == "" && p.a.hasAdjacentRows() && p.b.transposed().hasAdjacentRows() &&
		min(work.m, work.n) <= thin && (work.k >= 2*engine.Lanes || (work.n == 1 && work.k > 1))
}

func (b *builder) product(p product) *blocked {
	engine, size, work := gemm.New(b.set, p.dst.DType), p.dst.size(), newBlocked(p.dst, p.a)
	p = b.rearranged(p, work, engine)
	if p.a.hasAdjacentRows() && p.b.hasAdjacentRows() && b.asTiny(work, engine, p) {
		return work
	}
	if suitsDots(p, work, engine) {
		b.asDots(work, p)
		return work
	}
	var streamed gemm.Streaming
	switch {
	case !p.packed && isStreamed(p.a, p.b):
		streamed = gemm.StreamingFor(work.m)
		work.cut(engine, 1, streamedWidth/size, work.n)
	case p.a.hasAdjacentRows() && p.packed:
		work.cutForCache(engine, size)
	case p.a.hasAdjacentRows():
		// Each block also packs its part of b, so it is as tall as leaves enough blocks.
		work.tallest = max(work.tallest, work.m/shape.CeilDiv(enoughBlocks, work.items*shape.CeilDiv(work.n, engine.Columns)))
		work.cut(engine, 1, 0, work.n)
	default:
		// Each block copies the rows of a that are not adjacent, so blocks must be wide enough to repay that.
		work.cut(engine, 1, 256, work.n)
	}
	dst, lhs, rhs := p.dst.matrices(), p.a.matrices(), p.right()
	columnsPerStep, weights := 1, ""
	if p.packed {
		columnsPerStep, weights = engine.Columns, " on packed weights"
	}
	b.uses(engine.String() + weights + p.describe())
	work.multiply = func(w *sched.Worker, item, i, j, height, width int) {
		p.multiply(w, engine, workspace(w, engine.ScratchBytes()), &gemm.Block{
			M: height, N: width, K: work.k, Packed: p.packed, Streamed: streamed,
			A: lhs.item(w, item).From(i, 0), B: rhs.item(w, item).From(0, j/columnsPerStep), C: dst.item(w, item).From(i, j),
		}, item, i, j)
	}
	return work
}

// asTiny gives each item to one microkernel call, if one can do it.
func (b *builder) asTiny(work *blocked, engine *gemm.Engine, p product) bool {
	tile, sizes := engine.Tiny(work.m, work.n, work.k, p.packed)
	if tile == nil {
		return false
	}
	b.uses("one gemm tile" + p.describe())
	dst, lhs, rhs := p.dst.matrices(), p.a.matrices(), p.right()
	sizes.ARow, sizes.BRow, sizes.CRow, sizes.Limits = lhs.row, rhs.row, dst.row, p.limits
	// A call repeats its tile over the panels of an item, or else over items.
	isWide := sizes.More > 0
	sizes.Next = kernels.TileSteps{A: lhs.batch[0].Stride, B: rhs.batch[0].Stride, C: dst.batch[0].Stride}
	if p.addend != nil {
		sizes.AddendRow, sizes.Next.Addend = p.addend.row, p.addend.batch[0].Stride
	}
	if isWide {
		if sizes.Next = engine.Across(p.addend != nil, p.bias != nil); p.packed {
			sizes.Next.B = rhs.column
		}
	}
	work.rows, work.columns = cutInto(work.m, work.m), cutInto(work.n, work.n)
	work.blockCost = 2*perCall + perMultiplyAdd(engine)*float64(work.m*work.k*max(work.n, engine.Lanes))
	work.whole = func(w *sched.Worker, start, end int) error {
		t := workspace(w, 0).Args
		*t = sizes
		for a, b, c := lhs.at(w), rhs.at(w), dst.at(w); start < end; {
			t.A, t.B, t.C, t.Bias = lhs.batch.At(a, start), rhs.batch.At(b, start), dst.batch.At(c, start), p.biasAt(w, 0)
			if t.Ahead = uintptr(t.B); p.addend != nil {
				t.Addend = p.addend.item(w, start).Data
			}
			count := 1
			if t.More = sizes.More; !isWide && end-start > 1 {
				if count = min(end-start, lhs.batch.Run(start), rhs.batch.Run(start), dst.batch.Run(start)); p.addend != nil {
					count = min(count, p.addend.batch.Run(start))
				}
				t.More = count - 1
			}
			tile(t)
			for item := start; item < start+count && p.activation != nil; item++ {
				p.activate(strided.Matrix{Data: dst.batch.At(c, item), Row: dst.row, Column: dst.column}, work.m, work.n)
			}
			start += count
		}
		return nil
	}
	return true
}

// asDots makes each element a dot product. With a vector on either side, tiles would leave most lanes idle.
func (b *builder) asDots(work *blocked, p product) {
	b.uses("dot products")
	kernel, dst, lhs, rhs := b.set.Dot(p.dst.DType), p.dst.matrices(), p.a.matrices(), p.b.matrices()
	size, stretches := p.dst.size(), cutEvenly(work.k, 4*chunkAlongRows, 64)
	sum, perElement := b.set.Reduce(elem.Add, p.dst.DType), perCall+perByte*float64(work.k*size)
	lines := max(int(shortestPiece/perElement), 3)
	work.rows, work.columns = cutInto(work.m, lines), cutInto(work.n, lines)
	work.blockCost = perElement * float64(work.rows.size*work.columns.size)
	work.multiply = func(w *sched.Worker, item, i, j, height, width int) {
		a, b, c := lhs.item(w, item).From(i, 0), rhs.item(w, item).From(0, j), dst.item(w, item).From(i, j)
		// The larger operand goes first, where the kernel prefetches, and is read once.
		if work.n > work.m {
			a, b, c, height, width = b.Transposed(), a.Transposed(), c.Transposed(), width, height
		}
		if stretches.count == 1 {
			for column := range width {
				kernel(c.At(0, column), c.Row, a.Data, a.Row, height, b.At(0, column), work.k)
			}
			return
		}
		partial := w.Scratch(stretches.count * size)
		for row := range height {
			for column := range width {
				for s := range stretches.count {
					first, n := stretches.block(s)
					kernel(unsafe.Add(partial, s*size), 0, a.At(row, first), 0, 1, b.At(first, column), n)
				}
				sum(c.At(row, column), partial, stretches.count)
			}
		}
	}
}

// productDType returns the dtype in which products of d are summed.
func productDType(d tensor.DType) tensor.DType {
	if d == tensor.Bool {
		return tensor.I64
	}
	return elem.Computed(d)
}
