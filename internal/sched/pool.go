package sched

import "sync/atomic"

// pool keeps helpers between runs. Each starts when it is first needed.
// A run that finds none free, or finds the pool closed, starts helpers of its own as any run does.
type pool struct {
	helpers []keptHelper
	closed  atomic.Bool
}

// keptHelper is a goroutine that serves one run after another. Whoever sets taken may give it one order.
type keptHelper struct {
	taken  atomic.Bool
	asleep atomic.Bool
	orders chan order    // nil until it has started
	ended  chan struct{} // closed as it returns
	_      padding
}

// order is a place in a team. That of no team ends the helper.
type order struct {
	team   *team
	thread int
}

// NewPool returns a budget of size slots, whose helpers stay ready between runs until [Budget.Close].
func NewPool(size int) *Budget {
	const mostKept = 4096 // more than any machine runs at once
	return &Budget{size: size, pool: &pool{helpers: make([]keptHelper, min(size-1, mostKept))}}
}

func (b *Budget) openPool() *pool {
	if b == nil {
		return nil
	}
	if p := b.root().pool; p != nil && !p.closed.Load() {
		return p
	}
	return nil
}

// Close ends the idle helpers of a pool, and has the others end with their runs. It does nothing to other budgets.
func (b *Budget) Close() {
	if b == nil || b.pool == nil {
		return
	}
	b.pool.closed.Store(true)
	for i := range b.pool.helpers {
		h := &b.pool.helpers[i]
		taken := h.take()
		if taken && h.orders != nil {
			h.orders <- order{}
			<-h.ended
		}
	}
}

// lend gives an order to a free helper, if there is one, and reports whether it must first wake or start.
func (p *pool) lend(o order) (lent, wakes bool) {
	for i := range p.helpers {
		// Threads begin at different helpers, and meet the same one in each run.
		h := &p.helpers[(o.thread-1+i)%len(p.helpers)]
		taken := h.take()
		if !taken {
			continue
		}
		wakes = h.orders == nil || h.asleep.Load()
		if h.orders == nil {
			h.orders, h.ended = make(chan order, 1), make(chan struct{})
			go p.serve(h)
		}
		h.orders <- o
		return true, wakes
	}
	return false, false
}

func (h *keptHelper) take() bool { return !h.taken.Load() && h.taken.CompareAndSwap(false, true) }

func (p *pool) serve(h *keptHelper) {
	defer close(h.ended)
	for o := <-h.orders; o.team != nil; o = h.await() {
		o.team.fail(o.team.help(o.thread, true))
		// It is free before the run returns, so that the next run finds it.
		h.taken.Store(false)
		leaves := false
		if p.closed.Load() {
			leaves = h.take() // or else an order is on its way
		}
		o.team.depart()
		if leaves {
			return
		}
	}
}

func (h *keptHelper) await() order {
	called := spin(poolPatience, func() bool { return len(h.orders) > 0 })
	if !called {
		h.asleep.Store(true)
		defer h.asleep.Store(false)
	}
	return <-h.orders
}
