package plan

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/shape"
)

// Only the order of each sum is fixed by the layouts. How outputs are cut changes no bit, so a plan is lowered again
// for each count of threads that runs it, and its rules cut for [Builder.Threads].

// ByThreads keeps a value for each count of threads that it has been asked for. Counts up to [machine.FewThreads] share one.
type ByThreads[T any] struct {
	mu    sync.Mutex
	first atomic.Pointer[counted[T]]
}

type counted[T any] struct {
	threads int
	value   T
	next    *counted[T]
}

// Get returns the value for some threads, and has it made the first time.
func (c *ByThreads[T]) Get(threads int, newValue func(threads int) T) *T {
	threads = max(threads, machine.FewThreads)
	if found := c.find(threads); found != nil {
		return found
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.find(threads) == nil {
		c.first.Store(&counted[T]{threads, newValue(threads), c.first.Load()})
	}
	return c.find(threads)
}

func (c *ByThreads[T]) find(threads int) *T {
	for entry := c.first.Load(); entry != nil; entry = entry.next {
		if entry.threads == threads {
			return &entry.value
		}
	}
	return nil
}

// ThreadsFor returns how many threads work of some cost is cut for under a budget.
func ThreadsFor(cost time.Duration, budget *sched.Budget) int {
	// Asking for the size would show beside the smallest graphs.
	if !isWorthCutting(cost) {
		return 1
	}
	return budget.Size()
}

func isWorthCutting(cost time.Duration) bool { return cost >= Duration(2*machine.FinestPiece) }

// Threads returns how many threads the phases are being cut for.
func (b *Builder) Threads() int { return b.threads }

// piecesOf returns how many pieces n units of work become.
func (b *Builder) piecesOf(n int, unit Nanoseconds) int {
	total := float64(n) * unit
	length := min(max(total/machine.MostPieces, machine.ShortestPiece), machine.LongestPiece)
	pieces := shape.CeilDiv(n, shape.CeilDiv(n, int(max(min(total/length, float64(n)), 1))))
	if b.threads <= machine.FewThreads {
		return pieces
	}
	pieces = max(pieces, b.wantedPieces(total))
	if pieces > b.threads {
		pieces = shape.RoundUp(pieces, b.threads)
	}
	return min(pieces, n)
}

// wantedPieces returns a few pieces for each thread, or as many as the work is worth if that is less than one.
func (b *Builder) wantedPieces(total Nanoseconds) int {
	each := total / float64(b.threads)
	if each < machine.FinestPiece {
		return max(int(total/machine.FinestPiece), 1)
	}
	return b.threads * int(min(max(each/machine.ShortestPiece, 1), machine.PiecesPerThread))
}

// Axis is a cut of outputs that may be made finer, into multiples of a granule.
type Axis struct {
	*Cut
	Granule int
}

// finer returns the cut itself, and even cuts into more blocks: every count up to a dozen, and then ever fewer of them.
func (a Axis) finer(most int) []Cut {
	cuts := []Cut{*a.Cut}
	for count := a.Count + 1; count <= most && cuts[len(cuts)-1].Size > a.Granule; count += 1 + count/12 {
		if c := CutInto(a.Length, shape.RoundUp(shape.CeilDiv(a.Length, count), a.Granule)); c.Size < cuts[len(cuts)-1].Size {
			cuts = append(cuts, c)
		}
	}
	return cuts
}

// RefineGrid makes the blocks of some items smaller, where the threads would then end sooner by the cost of a block.
// It reports whether it changed them.
func (b *Builder) RefineGrid(items int, rows, columns Axis, cost func(height, width int) Nanoseconds) bool {
	most := 2 * machine.PiecesPerThread * b.threads / max(items, 1)
	if b.threads <= machine.FewThreads || rows.Count*columns.Count >= most {
		return false
	}
	span := func(down, across Cut) Nanoseconds {
		turns := shape.CeilDiv(items*down.Count*across.Count, b.threads)
		return (float64(turns) + machine.UnevenShare) * cost(down.Size, across.Size)
	}
	best, changed := span(*rows.Cut, *columns.Cut), false
	widths := columns.finer(most)
	for _, down := range rows.finer(most) {
		for _, across := range widths {
			if t := span(down, across); t < best && down.Count*across.Count <= most {
				best, changed, *rows.Cut, *columns.Cut = t, true, down, across
			}
		}
	}
	return changed
}

// Refine is [Builder.RefineGrid] along one axis, for blocks that cost so much each and so much for each entry.
func (b *Builder) Refine(items int, c Cut, granule int, perBlock, perEntry Nanoseconds) Cut {
	if b.threads > machine.FewThreads {
		b.RefineGrid(items, Axis{&c, granule}, Axis{new(CutInto(1, 1)), 1}, func(size, _ int) Nanoseconds { return perBlock + perEntry*float64(size) })
	}
	return c
}
