package sched

import "runtime"

// recruit brings in more threads if the work on offer repays them and there are slots to spare. Every member calls it
// before each piece, with the pieces on offer that it is about to take, so a team grows again when slots come free.
func (t *team) recruit(own int) {
	active := int(t.active.Load())
	if active >= t.width || t.shared.used.Load() >= int64(t.sharedSize) {
		return
	}
	wanted := t.wanted()
	if active >= wanted {
		return
	}
	spokenFor := own + int(t.coming.Load())
	recruits := Recruits(wanted-active, t.unclaimed(spokenFor+FanOut)-spokenFor)
	if recruits > 0 && t.callerAsleep.Load() {
		t.wakeCaller()
		return
	}
	yield := false
	for range recruits {
		woken := t.addHelper(wanted)
		yield = yield || woken
	}
	if yield {
		// The helper is next in line on this thread, from where the runtime lets no other take it for some 60 µs.
		// If it takes this thread over instead, another picks this goroutine up at once.
		runtime.Gosched()
	}
}

// addHelper adds one if there is room, and reports whether the runtime has a goroutine to wake for it.
func (t *team) addHelper(wanted int) (woken bool) {
	_, hasRoom := raise(&t.active, wanted)
	if !hasRoom {
		return false
	}
	hasSlot := t.budget.tryAcquireOf(t.sharedSize)
	if !hasSlot {
		t.active.Add(-1)
		return false
	}
	t.coming.Add(1)
	hasSleeper := lower(&t.sleeping)
	if hasSleeper {
		t.helperWake <- true
		return true
	}
	select {
	case thread := <-t.vacant:
		return t.join(thread)
	default:
	}
	thread, isNew := raise(&t.joined, t.width-1)
	if isNew {
		return t.join(thread)
	}
	// The room is the caller's, which has just gone to sleep.
	t.coming.Add(-1)
	t.unseat()
	return false
}

// join gives a place in the team to a helper of the pool, or else to a new goroutine.
func (t *team) join(thread int) (woken bool) {
	t.present.Add(1)
	t.helpers.Add(1)
	if p := t.shared.openPool(); p != nil {
		lent, wakes := p.lend(order{t, thread})
		if lent {
			return wakes
		}
	}
	t.group.Go(func() error {
		defer t.depart()
		return t.help(thread, false)
	})
	return true
}

// depart is the last that a helper does with a team.
func (t *team) depart() {
	t.present.Add(-1)
	t.helpers.Done()
}

func (t *team) unseat() {
	t.active.Add(-1)
	t.budget.release()
	// The caller may have gone to sleep on work that this helper now leaves, or has finished.
	if t.offered.Load() > 0 || t.left.Load() == 0 {
		t.wakeCaller()
	}
}

// sleepAsHelper gives up the slot, and reports whether the helper was handed one again before the run ended.
func (t *team) sleepAsHelper() bool {
	t.sleeping.Add(1)
	t.unseat()
	if t.over.Load() {
		t.dismissSleepers()
	}
	return <-t.helperWake
}

func (t *team) dismissSleepers() {
	for range t.sleeping.Swap(0) {
		t.helperWake <- false
	}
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
	// At the end of a run every helper comes here, and all but the first find the call made, without taking a lock.
	select {
	case t.callerWake <- struct{}{}:
	default:
	}
}
