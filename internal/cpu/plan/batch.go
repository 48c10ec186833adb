package plan

import (
	"context"

	"github.com/plait-go/plait/batching"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/shape"
)

// Batch is work on items that are each cut into blocks. Blocks are numbered through all the items, as units.
// A strategy only deals them out.
type Batch struct {
	Items
	Cost      Nanoseconds
	FirstUnit func(item int) int // with Items, the number of units
	Run       func(w *sched.Worker, start, end int) error
	Whole     func(w *sched.Worker) // the vendor's route
}

// AddBatch adds a phase that the batch policy divides when it runs: the operation's own, or else that of the context.
func (b *Builder) AddBatch(work Batch, own *batching.Policy) {
	work.Op = b.plan.family
	units := work.FirstUnit(work.Count)
	pieces := b.piecesOf(units, work.Cost/float64(units))
	stretch := shape.CeilDiv(units, pieces)

	divide := func(ctx context.Context, threads int) (sched.Division, error) {
		policy, _ := batching.From(ctx)
		if own != nil {
			policy = *own
		}
		chosen, err := RouteOf(policy, work.Items, threads)
		d := sched.Division{Pieces: 1, Mode: uint8(chosen.Strategy)}
		switch {
		case chosen.Strategy == batching.ProviderItems && units > work.Count:
			d.Pieces, d.InOrder = pieces, true
		case chosen.Strategy != batching.OuterParallel:
		case chosen.Lanes < min(threads, work.Count):
			d.Pieces, d.Threads = chosen.Lanes, chosen.Lanes
		case policy.Strategy == batching.Auto:
			// Lanes that end early, and threads without a lane, help with the blocks that are left.
			d.Pieces, d.Threads, d.Fine = max(pieces, chosen.Lanes), chosen.Lanes, true
		default:
			d.Pieces, d.Threads = max(min(pieces, work.Count), chosen.Lanes), chosen.Lanes
		}
		return d, err
	}
	run := func(w *sched.Worker, piece int) error {
		d := w.Division
		w.Route = batching.Strategy(d.Mode).String()
		if batching.Strategy(d.Mode) == batching.WholeBatchVendor {
			work.Whole(w)
			return nil
		}
		start, end := Share(units, piece, d.Pieces), Share(units, piece+1, d.Pieces)
		if !d.Fine && !d.InOrder {
			start, end = work.FirstUnit(Share(work.Count, piece, d.Pieces)), work.FirstUnit(Share(work.Count, piece+1, d.Pieces))
		}
		for {
			err := work.Run(w, start, min(start+stretch, end))
			start += stretch
			if err != nil || start >= end {
				return err
			}
			if err := w.Pause(); err != nil {
				return err
			}
		}
	}
	b.Add(Phase{Pieces: pieces, Cost: Duration(work.Cost), Divide: divide, Run: run})
}
