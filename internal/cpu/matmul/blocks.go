package matmul

import (
	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/shape"
)

// Blocks is a batch of products whose results are cut into blocks.
type Blocks struct {
	Items, M, N, K int
	Rows, Columns  plan.Cut
	BlockCost      plan.Nanoseconds
	Tallest        int // rows in a block
	// multiply computes the block of an item that begins at row i and column j.
	multiply func(w *sched.Worker, item, i, j, height, width int)
	// whole takes its place for items of one block.
	whole func(w *sched.Worker, start, end int) error
}

func newBlocks(dst, a plan.View) *Blocks {
	rank := dst.Rank()
	m, n := dst.Dims[rank-2], dst.Dims[rank-1]
	return &Blocks{Items: dst.Len() / (m * n), M: m, N: n, K: a.Dims[rank-1], Tallest: machine.BlockRows}
}

func (p *Blocks) count() int { return p.Rows.Count * p.Columns.Count }

func (p *Blocks) multiplyAdds() float64 { return float64(p.Items*p.M*p.N) * float64(p.K) }

func (p *Blocks) run(w *sched.Worker, start, end int) error {
	if p.whole != nil {
		return p.whole(w, start, end)
	}
	item, row, column := start/p.count(), start%p.count()/p.Columns.Count, start%p.Columns.Count
	for range end - start {
		i, height := p.Rows.Block(row)
		j, width := p.Columns.Block(column)
		p.multiply(w, item, i, j, height, width)
		column++
		if column == p.Columns.Count {
			column, row = 0, row+1
			if row == p.Rows.Count {
				row, item = 0, item+1
			}
		}
	}
	return nil
}

func AddBlocks(b *plan.Builder, p *Blocks) {
	b.Counts(p.multiplyAdds())
	run := p.run
	if p.whole != nil {
		run = p.whole
	}
	b.Split(p.Items*p.count(), p.BlockCost, run)
}

// PerMultiplyAdd is the time of one multiply-add in a large product.
func PerMultiplyAdd(engine *Engine) plan.Nanoseconds {
	return machine.PerVectorMultiplyAdd / float64(engine.Lanes)
}

// Cut chooses blocks of at least some columns, for products that take scale real multiply-adds for each of theirs.
func (p *Blocks) Cut(engine *Engine, scale float64, leastColumns, mostColumns int) {
	tallest := float64(p.Tallest)
	perElement := scale * PerMultiplyAdd(engine) * float64(p.K)
	perRow := perElement * float64(max(engine.Columns, leastColumns))
	p.Rows = plan.CutEvenly(p.M, max(int(min(2*machine.LongestPiece/perRow, tallest)), 4*engine.Rows), engine.Rows)
	columns := min(max(int(machine.ShortestPiece/(perElement*float64(p.Rows.Size))), leastColumns), mostColumns)
	p.Columns = plan.CutEvenly(p.N, max(columns/engine.Columns, 1)*engine.Columns, engine.Columns)
	p.BlockCost = 10*machine.PerCall + perElement*float64(max(p.Rows.Size, engine.Rows))*float64(max(p.Columns.Size, engine.Lanes))
}

// cutForCache makes blocks whose part of a stays in L2 while the panels of b go by. Where that part is only a
// stretch of its rows, the next block would find it gone, so blocks are as wide as leaves enough of them.
func (p *Blocks) cutForCache(engine *Engine, size int) {
	p.Tallest = min(p.Tallest, machine.ResidentBytes()/min(p.K*size, machine.DepthBytes))
	columns := 0
	if p.K*size > machine.DepthBytes {
		columns = min(p.N/shape.CeilDiv(machine.EnoughBlocks, p.Items*shape.CeilDiv(p.M, p.Tallest)), machine.WidestBlock)
	}
	p.Cut(engine, 1, columns, p.N)
}
