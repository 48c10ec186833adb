package sched

import (
	"context"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
)

// board is the state of one run of a job: which tasks are ready, and which of their pieces are taken.
// It has no lock.
type board struct {
	job       *Job
	policy    Policy
	width     int
	divisions []Division      // of the tasks that have a Divider
	settled   []atomic.Uint64 // a bit for each range that is a worker's home
	ready     []atomic.Uint64 // a bit for each task that has pieces to take, by priority
	progress  []progress
	cursors   cursors

	_       padding
	offered atomic.Int64 // bits set in ready, for idle workers to watch
	left    atomic.Int64 // tasks that no other follows and that have not ended
	_       padding
	demand  atomic.Int64 // of the tasks that are ready or running
	_       padding
}

// progress is kept only for the tasks that have several dependencies or may have several pieces.
type progress struct {
	met  atomic.Int64 // dependencies that have ended
	done atomic.Int64 // pieces that have ended
	_    [cacheLine - 16]byte
}

func zeroed[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

// zeroedBits returns n bits, in memory that fills at least a cache line.
func zeroedBits(s []atomic.Uint64, n int) []atomic.Uint64 {
	return zeroed(slices.Grow(s[:0], cacheLine/8), (n+63)/64)
}

func (b *board) reset(ctx context.Context, job *Job, policy Policy, width, threads int) {
	b.job, b.policy, b.width = job, policy, width
	b.settled = zeroedBits(b.settled, width)
	b.ready = zeroedBits(b.ready, len(job.tasks))
	b.progress = zeroed(b.progress, job.tracked)
	b.divisions = b.divisions[:0]
	mostPieces := job.mostPieces
	for _, task := range job.divided {
		d := job.division(ctx, task, threads)
		b.divisions, mostPieces = append(b.divisions, d), max(mostPieces, d.Pieces)
	}
	b.cursors.reset(width, job.tracked, mostPieces)
	b.offered.Store(0)
	b.left.Store(int64(job.ends))
	b.demand.Store(0)
}

func (b *board) division(task int) Division {
	t := &b.job.tasks[task]
	if t.divide == nil {
		return Division{Pieces: t.pieces}
	}
	return b.divisions[t.division]
}

func (b *board) demandOf(task int) int64 {
	return int64(b.policy.demand(&b.job.tasks[task], b.division(task)))
}

// wanted returns how many threads the tasks that are ready or running repay.
func (b *board) wanted() int { return min(Demand(b.demand.Load()).Threads(), b.width) }

func (b *board) begin() {
	var demand int64
	for _, task := range b.job.roots {
		demand += b.demandOf(int(task))
		b.offer(int(task))
	}
	b.demand.Store(demand)
}

func (b *board) readyBit(task int) (word *atomic.Uint64, bit uint64) {
	priority := b.job.tasks[task].priority
	return &b.ready[priority/64], 1 << (priority % 64)
}

func (b *board) offer(task int) {
	word, bit := b.readyBit(task)
	b.offered.Add(1)
	word.Or(bit)
}

func (b *board) isOffered(task int) bool {
	word, bit := b.readyBit(task)
	return word.Load()&bit != 0
}

// withdraw takes a task off the board, and reports whether this call was the one that did.
func (b *board) withdraw(task int) bool {
	word, bit := b.readyBit(task)
	before := word.And(^bit)
	if before&bit == 0 {
		return false
	}
	b.offered.Add(-1)
	return true
}

// offers yields the tasks on offer, that with the longest path ahead of it first.
func (b *board) offers(yield func(task int) bool) {
	if b.offered.Load() == 0 {
		return
	}
	for i := range b.ready {
		for word := b.ready[i].Load(); word != 0; word &= word - 1 {
			if !yield(int(b.job.byPriority[i*64+bits.TrailingZeros64(word)])) {
				return
			}
		}
	}
}

// pick returns the most urgent task on offer. A task of one piece is the caller's alone.
func (b *board) pick() (task int, ok bool) {
	for task := range b.offers {
		if b.division(task).Pieces > 1 {
			return task, true
		}
		won := b.withdraw(task)
		if won {
			return task, true
		}
	}
	return 0, false
}

// unclaimed counts the pieces on offer, and stops once it has found enough.
func (b *board) unclaimed(enough int) (pieces int) {
	for task := range b.offers {
		if b.division(task).Pieces == 1 {
			pieces++
		} else {
			d := b.deal(task)
			pieces += d.unclaimed(enough - pieces)
		}
		if pieces >= enough {
			break
		}
	}
	return pieces
}

// deal returns the ranges of a task that has several pieces.
func (b *board) deal(task int) deal {
	d := b.division(task)
	ranges := min(b.width, d.Pieces)
	if d.InOrder {
		ranges = 1
	}
	return deal{&b.cursors, int(b.job.tasks[task].slot), ranges, d.Pieces / ranges, d.Pieces % ranges}
}

// homes remembers the range of each of Go's processors, since a sync.Pool keeps what it is given with the processor.
// Goroutines move between them from run to run, and the caches do not.
var homes = sync.Pool{New: func() any { return new(int) }}

// settle returns the range that this processor had last, or the next that is free.
func (b *board) settle() int {
	home, _ := homes.Get().(*int)
	defer homes.Put(home)
	for range b.width {
		*home %= b.width
		bit := uint64(1) << (*home % 64)
		before := b.settled[*home/64].Or(bit)
		if before&bit == 0 {
			break
		}
		*home++
	}
	return *home
}

// unsettle frees the home of a worker that leaves, if it had one.
func (b *board) unsettle(home int) {
	if home >= 0 {
		b.settled[home/64].And(^(uint64(1) << (home % 64)))
	}
}

// report counts pieces of a task as ended, and reports whether they were its last.
func (b *board) report(task, pieces int) bool {
	done := b.progress[b.job.tasks[task].slot].done.Add(int64(pieces))
	return done == int64(b.division(task).Pieces)
}

// finish offers the successors that a task's end makes ready. Unless it is leaving, the worker keeps the most urgent
// for itself, so that a chain of small tasks never changes threads.
func (b *board) finish(task int, leaving bool) (kept int, ok bool) {
	successors := b.job.tasks[task].next
	change := -b.demandOf(task)
	for _, successor := range successors {
		next := int(successor)
		if t := &b.job.tasks[next]; t.needs > 1 {
			met := b.progress[t.slot].met.Add(1)
			if met < int64(t.needs) {
				continue
			}
		}
		change += b.demandOf(next)
		keep := !ok && !leaving
		if keep {
			kept, ok = next, true
		}
		if !keep || b.division(next).Pieces > 1 {
			b.offer(next)
		}
	}
	if change != 0 {
		b.demand.Add(change)
	}
	if len(successors) == 0 {
		b.left.Add(-1)
	}
	return kept, ok
}
