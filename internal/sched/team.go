package sched

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// team is the caller of one run and the helpers that it has started. A helper starts once, when there is first work
// for it. Whoever finds nothing to do spins briefly, then gives up its slot and sleeps.
type team struct {
	board
	ctx        context.Context // ends on the first error
	group      *errgroup.Group
	runner     Runner
	budget     *Budget
	shared     *Budget // the root of budget, and its size when the run began
	sharedSize int32
	width      int32

	active       atomic.Int32 // members that hold a slot
	alive        atomic.Int32 // helpers that have not returned
	callerAsleep atomic.Bool
	callerWake   chan struct{}

	mu       sync.Mutex // for sleeping and waking only
	wake     sync.Cond
	started  int
	sleeping int
	handed   int // slots taken on behalf of sleeping helpers
	over     bool
}

const (
	// Waking a sleeping thread takes about as long as this, so spinning for less would gain nothing.
	spinFor = 200 * time.Microsecond
	// After this long, spinning lets other goroutines run, in case the budget is larger than the machine.
	politeAfter = 20 * time.Microsecond
)

var teams = sync.Pool{New: func() any {
	t := &team{callerWake: make(chan struct{}, 1)}
	t.wake.L = &t.mu
	return t
}}

func (j *Job) runTogether(ctx context.Context, budget *Budget, r Runner, width, threads int) error {
	t, _ := teams.Get().(*team)
	t.reset(ctx, j, width, threads)
	t.group, t.ctx = errgroup.WithContext(ctx)
	t.runner, t.budget, t.shared, t.width = r, budget, budget.root(), int32(width)
	t.sharedSize = int32(t.shared.Size())
	t.started, t.sleeping, t.over = 0, 0, false
	t.active.Store(1)

	if err := t.lead(); err != nil {
		t.group.Go(func() error { return err })
	}
	t.mu.Lock()
	t.over = true
	t.wake.Broadcast()
	t.mu.Unlock()
	// Helpers are about to return, and going to sleep in Wait would cost more than they take.
	spin(func() bool { return t.alive.Load() == 0 })
	err := t.group.Wait()

	t.job, t.ctx, t.group, t.runner, t.budget, t.shared = nil, nil, nil, nil, nil, nil
	teams.Put(t)
	return err
}

// spin waits briefly for a condition, and reports whether it came true.
func spin(condition func() bool) bool {
	var start time.Time
	for {
		for range 200 {
			if condition() {
				return true
			}
		}
		if start.IsZero() {
			start = time.Now()
		} else if waited := time.Since(start); waited > spinFor {
			return false
		} else if waited > politeAfter {
			runtime.Gosched()
		}
	}
}

func (t *team) ended() bool { return t.left.Load() == 0 || t.ctx.Err() != nil }

// idle waits briefly for news, and reports whether there is any.
func (t *team) idle() bool {
	return spin(func() bool { return t.offered.Load() > 0 || t.ended() || t.budget.wanted() }) &&
		(t.offered.Load() > 0 || t.ended())
}

// lead is the caller's part.
func (t *team) lead() (err error) {
	w := newWorker(t.ctx, t.budget, 0)
	defer w.retire(&err)
	for _, task := range t.job.roots {
		t.offer(int(task))
	}
	for t.left.Load() > 0 {
		task, ok := t.pick()
		switch {
		case ok:
			err = t.work(w, task)
		case t.idle():
			err = t.ctx.Err()
		default:
			err = t.sleepAsCaller()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *team) sleepAsCaller() error {
	t.callerAsleep.Store(true)
	t.active.Add(-1)
	err := Seat{budget: t.budget}.Await(t.ctx, t.callerWake)
	t.callerAsleep.Store(false)
	t.active.Add(1)
	return err
}

func (t *team) wakeCaller() {
	select {
	case t.callerWake <- struct{}{}:
	default:
	}
}

// help is a helper's part. It begins with a slot.
func (t *team) help(thread int) (err error) {
	w := newWorker(t.ctx, t.budget, thread)
	seated := true
	defer func() {
		if seated {
			t.unseat()
		}
		t.alive.Add(-1)
	}()
	defer w.retire(&err)
	for !t.ended() {
		if !t.budget.wanted() {
			if task, ok := t.pick(); ok {
				if err := t.work(w, task); err != nil {
					return err
				}
				continue
			}
			if t.idle() {
				continue
			}
		}
		t.unseat()
		if seated = t.sleepAsHelper(); !seated {
			break
		}
	}
	return nil
}

func (t *team) unseat() {
	t.active.Add(-1)
	t.budget.release()
	// The caller may have gone to sleep on work that this helper now leaves, or has finished.
	if t.offered.Load() > 0 || t.left.Load() == 0 {
		t.wakeCaller()
	}
}

// sleepAsHelper reports whether the helper was handed a slot, and not woken by the end of the run.
func (t *team) sleepAsHelper() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sleeping++
	for t.handed == 0 && !t.over {
		t.wake.Wait()
	}
	if t.handed == 0 {
		return false
	}
	t.handed--
	return true
}

// recruit brings in one more thread if there is work on offer and a slot to spare.
// Every member calls it before each piece, so a team doubles quickly, and grows again when slots come free.
func (t *team) recruit() {
	if t.active.Load() >= t.width || t.offered.Load() == 0 || t.shared.used.Load() >= t.sharedSize {
		return
	}
	if t.callerAsleep.Load() {
		t.wakeCaller()
		return
	}
	if t.addHelper() {
		// The helper is next in line on this thread, from where the runtime lets no other take it for some 60 µs.
		// If it takes this thread over instead, another picks this goroutine up at once.
		runtime.Gosched()
	}
}

func (t *team) addHelper() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.over || (t.sleeping == 0 && t.started == int(t.width)-1) || !t.budget.tryAcquire() {
		return false
	}
	t.active.Add(1)
	if t.sleeping > 0 {
		t.sleeping--
		t.handed++
		t.wake.Signal()
		return true
	}
	t.started++
	t.alive.Add(1)
	thread := t.started
	t.group.Go(func() error { return t.help(thread) })
	return true
}

// work runs what it can get of a task, and goes on with a successor that the task's end makes ready.
func (t *team) work(w *Worker, task int) error {
	for more := true; more; {
		finished, err := t.runPieces(w, task)
		if err != nil || !finished {
			return err
		}
		task, more = t.finish(task, w.thread != 0 && t.budget.wanted())
	}
	return nil
}

// runPieces reports whether this worker was the one to end the task.
func (t *team) runPieces(w *Worker, task int) (finished bool, err error) {
	w.Division = t.states[task].Division
	pieces := w.Division.Pieces
	if pieces == 1 {
		t.recruit()
		w.Repeats = false
		return true, t.runPiece(w, task, 0, false)
	}
	var done int64
	next := -1
	for w.thread == 0 || !t.budget.wanted() {
		if t.recruit(); w.home < 0 {
			w.home = t.settle()
		}
		piece, ok := t.claim(task, w.home)
		if !ok {
			break
		}
		w.Repeats = done > 0
		if err := t.runPiece(w, task, piece, piece == next); err != nil {
			return false, err
		}
		done, next = done+1, piece+1
	}
	return done > 0 && t.states[task].done.Add(done) == int64(pieces), nil
}

func (t *team) runPiece(w *Worker, task, piece int, continues bool) error {
	if err := w.runPiece(t.runner, task, piece, continues); err != nil || w.thread != 0 {
		return err
	}
	return w.share()
}

// finish offers the successors that a task's end makes ready. Unless it is leaving, the worker keeps the most urgent
// for itself, so that a chain of small tasks never changes threads.
func (t *team) finish(task int, leaving bool) (kept int, ok bool) {
	for _, next := range t.job.tasks[task].next {
		successor := &t.states[next]
		if successor.met.Add(1) < t.job.tasks[next].needs {
			continue
		}
		keep := !ok && !leaving
		if keep {
			kept, ok = int(next), true
		}
		if !keep || successor.Pieces > 1 {
			t.offer(int(next))
		}
	}
	t.left.Add(-1)
	return kept, ok
}
