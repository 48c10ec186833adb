package sched

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// team is the caller of one run and its helpers. A helper joins when there is first work for it.
// Whoever finds nothing to do spins briefly, then gives up its slot and sleeps, or goes back to its pool.
type team struct {
	board
	ctx        context.Context // ends on the first error
	group      *errgroup.Group
	runner     Runner
	budget     *Budget
	shared     *Budget // the root of budget, and its size when the run began
	sharedSize int
	callerWake chan struct{}
	helperWake chan bool // true hands a sleeping helper a slot, and false ends it
	vacant     chan int  // the numbers of the helpers that have gone back to their pool

	_            padding
	active       atomic.Int64 // members that hold a slot, which each reads before each piece
	callerAsleep atomic.Bool
	over         atomic.Bool
	_            padding
	joined       atomic.Int64 // helpers so far
	coming       atomic.Int64 // helpers that have a slot and have yet to wake
	sleeping     atomic.Int64 // helpers that nobody has undertaken to wake
	_            padding
	present      atomic.Int64 // the count of helpers, which a spin can read
	helpers      sync.WaitGroup
	_            padding
}

var teams = sync.Pool{New: func() any { return &team{callerWake: make(chan struct{}, 1)} }}

func (j *Job) runTogether(ctx context.Context, budget *Budget, r Runner, policy Policy, width, threads int) error {
	t, _ := teams.Get().(*team)
	t.reset(ctx, j, policy, width, threads)
	t.group, t.ctx = errgroup.WithContext(ctx)
	t.runner, t.budget, t.shared = r, budget, budget.root()
	t.sharedSize = t.shared.Size()
	if cap(t.helperWake) < width {
		t.helperWake, t.vacant = make(chan bool, width), make(chan int, width)
	}
	t.active.Store(1)
	t.joined.Store(0)
	t.over.Store(false)

	t.fail(t.lead())
	t.over.Store(true)
	t.dismissSleepers()
	// Helpers are about to leave, and going to sleep in Wait would cost more than they take.
	spin(Patience, func() bool { return t.present.Load() == 0 })
	t.helpers.Wait()
	err := t.group.Wait()
	for range len(t.vacant) {
		<-t.vacant
	}

	t.job, t.ctx, t.group, t.runner, t.budget, t.shared = nil, nil, nil, nil, nil, nil
	teams.Put(t)
	return err
}

// fail ends the run if there is an error, for members that the group did not start.
func (t *team) fail(err error) {
	if err != nil {
		t.group.Go(func() error { return err })
	}
}

func (t *team) ended() bool { return t.left.Load() == 0 || t.ctx.Err() != nil }

// idle waits briefly for news, and reports whether there is any.
func (t *team) idle() bool {
	news := false
	spin(Patience, func() bool {
		news = t.offered.Load() > 0 || t.ended()
		return news || t.budget.wanted()
	})
	return news
}

// lead is the caller's part.
func (t *team) lead() (err error) {
	w := newWorker(t.ctx, t.budget, 0)
	defer w.retire(&err)
	t.begin()
	for err == nil && t.left.Load() > 0 {
		task, ok := t.pick()
		if ok {
			err = t.work(w, task)
			continue
		}
		news := t.idle()
		if news {
			err = t.ctx.Err()
		} else {
			err = t.sleepAsCaller()
		}
	}
	return err
}

// help is a helper's part. It begins with a slot.
func (t *team) help(thread int, pooled bool) (err error) {
	w := newWorker(t.ctx, t.budget, thread)
	seated := true
	defer func() {
		if seated {
			t.unseat()
		}
	}()
	defer w.retire(&err)
	for seated {
		t.coming.Add(-1)
		err = t.workWhileNeeded(w)
		if err != nil || t.ended() {
			break
		}
		if pooled {
			// Other runs can use it meanwhile, such as that of a loop's body.
			t.unsettle(w.home)
			t.vacant <- thread
			break
		}
		seated = t.sleepAsHelper()
	}
	return err
}

// workWhileNeeded returns when the run has ended, work has run out, or another caller wants the slot.
func (t *team) workWhileNeeded(w *Worker) (err error) {
	for news := true; news && err == nil && !t.ended() && !t.budget.wanted(); {
		task, ok := t.pick()
		if ok {
			err = t.work(w, task)
		} else {
			news = t.idle()
		}
	}
	return err
}

// work runs what it can get of a task, and goes on with a successor that the task's end makes ready.
func (t *team) work(w *Worker, task int) error {
	for more := true; more; {
		finished, err := t.runPieces(w, task)
		if err != nil || !finished {
			return err
		}
		task, more = t.finish(task, t.mustLeave(w))
	}
	return nil
}

func (t *team) mustLeave(w *Worker) bool { return w.thread != 0 && t.budget.wanted() }

// runPieces reports whether this worker was the one to end the task.
func (t *team) runPieces(w *Worker, task int) (finished bool, err error) {
	w.Division = t.division(task)
	if w.Division.Pieces == 1 {
		t.recruit(0)
		w.Repeats = false
		return true, t.runPiece(w, task, 0, false)
	}
	t.recruit(1)
	if w.home < 0 {
		w.home = t.settle() // only now, since recruiting can move the goroutine to another processor
	}
	d := t.deal(task)
	r, emptied := w.home%d.ranges, 0
	done, next := 0, -1
	for t.isOffered(task) && !t.mustLeave(w) {
		piece, ok := d.claim(r)
		if !ok {
			r, emptied = (r+1)%d.ranges, emptied+1
			if emptied == d.ranges {
				t.withdraw(task)
			}
			continue
		}
		w.Repeats = done > 0
		if err := t.runPiece(w, task, piece, piece == next); err != nil {
			return false, err
		}
		done, next = done+1, piece+1
		t.recruit(1)
	}
	if done == 0 {
		return false, nil
	}
	finished = t.report(task, done)
	if finished && emptied < d.ranges {
		t.withdraw(task)
	}
	return finished, nil
}

func (t *team) runPiece(w *Worker, task, piece int, continues bool) error {
	if err := w.runPiece(t.runner, task, piece, continues); err != nil || w.thread != 0 {
		return err
	}
	return w.share()
}
