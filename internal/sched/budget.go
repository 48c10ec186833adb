// Package sched runs a graph of tasks, each cut into pieces, on a bounded number of threads.
// It is the one scheduler behind executors, plans and parallel loops.
package sched

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// Budget is a number of slots, of which a goroutine holds one while it computes.
// A nil Budget is serial: it never waits and has no slot to spare.
type Budget struct {
	size   int     // zero follows GOMAXPROCS
	parent *Budget // a slot of a limited run is a slot of its budget too
	pool   *pool   // nil unless helpers stay between runs

	waiting atomic.Int64 // len(queue), for workers to read between pieces
	_       padding
	used    atomic.Int64
	_       padding

	mu    sync.Mutex      // for waiting only: a free slot is taken and given back without it
	queue []chan struct{} // callers that wait, first come first served
}

// NewBudget returns a budget of size slots, or one that follows GOMAXPROCS if size is zero.
func NewBudget(size int) *Budget { return &Budget{size: size} }

// Limit returns a budget that takes its slots from b, and at most n of them. Zero means no limit.
func (b *Budget) Limit(n int) *Budget {
	if b == nil || n <= 0 || n >= b.Size() {
		return b
	}
	return &Budget{size: n, parent: b}
}

// Size returns the number of slots.
func (b *Budget) Size() int {
	switch {
	case b == nil:
		return 1
	case b.size == 0:
		return runtime.GOMAXPROCS(0)
	default:
		return b.size
	}
}

// acquire waits for a slot. The slot is counted as held even on error, so that every path ends in one release;
// a cancelled caller only unwinds, and computes nothing with it.
func (b *Budget) acquire(ctx context.Context) error {
	var err error
	for ; b != nil; b = b.parent {
		if waitErr := b.wait(ctx); waitErr != nil {
			err = waitErr
		}
	}
	return err
}

func (b *Budget) wait(ctx context.Context) error {
	taken := b.take(b.Size())
	if taken {
		return nil
	}
	granted := make(chan struct{})
	b.mu.Lock()
	b.queue = append(b.queue, granted)
	b.waiting.Add(1)
	b.grantLocked() // a slot may have come back before anyone could see this caller wait
	b.mu.Unlock()

	select {
	case <-granted:
		return nil
	case <-ctx.Done():
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if i := slices.Index(b.queue, granted); i >= 0 {
		b.queue = slices.Delete(b.queue, i, i+1)
		b.waiting.Add(-1)
		b.used.Add(1)
	}
	return ctx.Err()
}

func (b *Budget) take(size int) bool {
	if b.waiting.Load() > 0 {
		return false
	}
	_, ok := raise(&b.used, size)
	return ok
}

// tryAcquire takes a slot only if one is free and no caller waits.
func (b *Budget) tryAcquire() bool { return b.tryAcquireOf(b.root().Size()) }

// tryAcquireOf is given the size of the root, since asking for GOMAXPROCS takes a lock that the whole process shares.
func (b *Budget) tryAcquireOf(rootSize int) bool {
	if b.parent == nil {
		return b.take(rootSize)
	}
	taken := b.take(b.size)
	if !taken {
		return false
	}
	taken = b.parent.tryAcquireOf(rootSize)
	if !taken {
		b.giveBack()
	}
	return taken
}

func (b *Budget) release() {
	for ; b != nil; b = b.parent {
		b.giveBack()
	}
}

func (b *Budget) giveBack() {
	b.used.Add(-1)
	if b.waiting.Load() > 0 {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.grantLocked()
	}
}

func (b *Budget) grantLocked() {
	for len(b.queue) > 0 {
		_, ok := raise(&b.used, b.Size())
		if !ok {
			return
		}
		b.waiting.Add(-1)
		close(b.queue[0])
		b.queue = slices.Delete(b.queue, 0, 1)
	}
}

// wanted reports whether a caller waits for a slot.
func (b *Budget) wanted() bool {
	for ; b != nil; b = b.parent {
		if b.waiting.Load() > 0 {
			return true
		}
	}
	return false
}

// root returns the budget that runs share.
func (b *Budget) root() *Budget {
	for b.parent != nil {
		b = b.parent
	}
	return b
}
