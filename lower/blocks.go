package lower

import (
	"github.com/plait-go/plait/internal/gemm"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/shape"
)

const (
	// residentBytes of a left operand stay in the smallest L2 in use, beside two panels.
	residentBytes = 256 << 10
	// usualRows is the height of a block, unless its sums are very long.
	usualRows = 192
	// enoughBlocks keep threads evenly busy.
	enoughBlocks = 16
)

// blocked is a batch of products whose results are cut into blocks.
type blocked struct {
	items, m, n, k int
	rows, columns  cut
	blockCost      nanoseconds
	tallest        int // rows in a block
	// multiply computes the block of an item that begins at row i and column j.
	multiply func(w *sched.Worker, item, i, j, height, width int)
	// whole takes its place for items of one block.
	whole func(w *sched.Worker, start, end int) error
}

func newBlocked(dst, a view) *blocked {
	rank := dst.Rank()
	m, n := dst.Dims[rank-2], dst.Dims[rank-1]
	return &blocked{items: dst.Len() / (m * n), m: m, n: n, k: a.Dims[rank-1], tallest: usualRows}
}

func (p *blocked) blocks() int { return p.rows.count * p.columns.count }

func (p *blocked) multiplyAdds() float64 { return float64(p.items*p.m*p.n) * float64(p.k) }

func (p *blocked) run(w *sched.Worker, start, end int) error {
	if p.whole != nil {
		return p.whole(w, start, end)
	}
	item, row, column := start/p.blocks(), start%p.blocks()/p.columns.count, start%p.columns.count
	for range end - start {
		i, height := p.rows.block(row)
		j, width := p.columns.block(column)
		p.multiply(w, item, i, j, height, width)
		if column++; column == p.columns.count {
			if column, row = 0, row+1; row == p.rows.count {
				row, item = 0, item+1
			}
		}
	}
	return nil
}

func (b *builder) addBlocks(p *blocked) {
	b.routine.MultiplyAdds += p.multiplyAdds()
	run := p.run
	if p.whole != nil {
		run = p.whole
	}
	b.split(p.items*p.blocks(), p.blockCost, run)
}

// perMultiplyAdd is the time of one multiply-add in a large product.
func perMultiplyAdd(engine *gemm.Engine) nanoseconds { return 0.3 / float64(engine.Lanes) }

// cut chooses blocks of at least some columns, for products that take scale real multiply-adds for each of theirs.
func (p *blocked) cut(engine *gemm.Engine, scale float64, leastColumns, mostColumns int) {
	tallest := float64(p.tallest)
	perElement := scale * perMultiplyAdd(engine) * float64(p.k)
	perRow := perElement * float64(max(engine.Columns, leastColumns))
	p.rows = cutEvenly(p.m, max(int(min(2*longestPiece/perRow, tallest)), 4*engine.Rows), engine.Rows)
	columns := min(max(int(shortestPiece/(perElement*float64(p.rows.size))), leastColumns), mostColumns)
	p.columns = cutEvenly(p.n, max(columns/engine.Columns, 1)*engine.Columns, engine.Columns)
	p.blockCost = 10*perCall + perElement*float64(max(p.rows.size, engine.Rows))*float64(max(p.columns.size, engine.Lanes))
}

// cutForCache makes blocks whose part of a stays in L2 while the panels of b go by. Where that part is only a
// stretch of its rows, the next block would find it gone, so blocks are as wide as leaves enough of them.
func (p *blocked) cutForCache(engine *gemm.Engine, size int) {
	const widest = 384
	p.tallest = min(p.tallest, residentBytes/min(p.k*size, gemm.DepthBytes))
	columns := 0
	if p.k*size > gemm.DepthBytes {
		columns = min(p.n/shape.CeilDiv(enoughBlocks, p.items*shape.CeilDiv(p.m, p.tallest)), widest)
	}
	p.cut(engine, 1, columns, p.n)
}
