package main

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/plait-go/plait/internal/sched"
)

type state int

const (
	away     state = iota // asleep, not started, or in the pool
	coming                // has been recruited
	looking               // is about to look for work
	running               // a piece
	spinning              // for news
)

type core struct {
	state state
	until time.Duration // when its state ends, or when it went away
	task  *task         // that it last worked on
}

type task struct {
	sched.TaskOutline
	times              []time.Duration
	memoryShare        float64 // of a piece's time, for which it would use all the bandwidth
	next               []*task // by priority
	needs, taken, done int
}

func (t *task) unclaimed() int { return len(t.times) - t.taken }

func byPriority(a, b *task) int { return cmp.Compare(a.Priority, b.Priority) }

// simulation is one run, which follows package sched event by event. Core zero is the caller's.
type simulation struct {
	policy sched.Policy
	costs  costs
	cores  []core
	ready  []*task // that have not ended, by priority
	left   int
	now    time.Duration

	memoryFree, wakerFree time.Duration // each serves one request at a time
}

// replay returns how long a run takes, given the memory's bandwidth in bytes a nanosecond. The helpers of a pool begin ready.
func replay(ctx context.Context, c cut, policy sched.Policy, costs costs, bandwidth float64) (time.Duration, error) {
	outline, err := c.job().Outline(ctx, policy, c.cores)
	if err != nil {
		return 0, err
	}
	s := simulation{policy: policy, costs: costs, cores: make([]core, outline.Width), left: len(c.phases)}
	tasks := make([]task, len(c.phases))
	for i, p := range c.phases {
		tasks[i] = task{TaskOutline: outline.Tasks[i], times: p.times, needs: len(p.After), memoryShare: p.bytes / bandwidth / float64(max(p.work(), 1))}
		for _, earlier := range p.After {
			tasks[earlier].next = inserted(tasks[earlier].next, &tasks[i])
		}
		if len(p.After) == 0 {
			s.ready = inserted(s.ready, &tasks[i])
		}
	}
	s.cores[0].state = looking
	for s.left > 0 {
		s.advance(s.earliest())
	}
	return s.now + s.ending(), nil
}

func inserted(tasks []*task, t *task) []*task {
	i, _ := slices.BinarySearchFunc(tasks, t, byPriority)
	return slices.Insert(tasks, i, t)
}

func (s *simulation) earliest() (first *core) {
	for i := range s.cores {
		if c := &s.cores[i]; c.state != away && (first == nil || c.until < first.until) {
			first = c
		}
	}
	return first
}

// advance takes a core from the end of one state into the next.
func (s *simulation) advance(c *core) {
	s.now = c.until
	if c.state == spinning {
		c.state = away
		return
	}
	if c.state == running {
		c.task.done++
		if c.task.done == len(c.task.times) {
			c.task = s.finish(c.task)
		}
	}
	if c.task == nil || c.task.unclaimed() == 0 {
		i := slices.IndexFunc(s.ready, func(t *task) bool { return t.unclaimed() > 0 })
		if i < 0 {
			*c = core{state: spinning, until: s.now + sched.Patience}
			return
		}
		c.task = s.ready[i]
	}
	took := c.task.times[c.task.taken]
	c.task.taken++
	c.state, c.until = running, s.now+s.costs.claim+took
	if c.task.memoryShare > 0 {
		s.memoryFree = max(s.memoryFree, s.now) + time.Duration(math.Round(c.task.memoryShare*float64(took)))
		c.until = max(c.until, s.memoryFree)
	}
	s.recruit()
}

// finish makes ready what a task's end allows, and returns the most urgent of it.
func (s *simulation) finish(t *task) (kept *task) {
	s.left--
	s.ready = slices.DeleteFunc(s.ready, func(other *task) bool { return other == t })
	pieces := 0
	for _, next := range t.next {
		next.needs--
		if next.needs == 0 {
			s.ready, kept, pieces = inserted(s.ready, next), cmp.Or(kept, next), pieces+len(next.times)
		}
	}
	for i := range s.cores {
		if pieces > 1 && s.cores[i].state == spinning {
			s.cores[i] = core{state: looking, until: s.now + s.costs.notice}
		}
	}
	return kept
}

func (s *simulation) recruit() {
	var demand sched.Demand
	active, unclaimed := 0, 0
	for _, t := range s.ready {
		demand, unclaimed = demand+t.Demand, unclaimed+t.unclaimed()
	}
	for _, c := range s.cores {
		if c.state != away {
			active++
		}
		if c.state == coming {
			unclaimed--
		}
	}
	recruits := sched.Recruits(min(demand.Threads(), len(s.cores))-active, unclaimed)
	if s.cores[0].state == away {
		recruits = min(recruits, 1) // a caller that sleeps is woken first, and alone
	}
	for range recruits {
		i := slices.IndexFunc(s.cores, func(c core) bool { return c.state == away })
		arrival := s.now + s.costs.call
		if i == 0 || s.now-s.cores[i].until >= s.policy.Ready {
			// Go's runtime wakes one thread at a time, however many goroutines wait (wakep, in runtime/proc.go).
			s.wakerFree = max(s.wakerFree, s.now) + s.costs.wake
			arrival = s.wakerFree
		}
		s.cores[i] = core{state: coming, until: arrival}
	}
}

// ending returns the time from the last piece until the caller returns.
func (s *simulation) ending() (took time.Duration) {
	if s.cores[0].state == away {
		took = s.costs.wake
	}
	switch {
	case !slices.ContainsFunc(s.cores[1:], func(c core) bool { return c != core{} }):
		return took
	case s.policy.Ready > 0:
		return took + s.costs.endPooled
	default:
		return took + s.costs.end
	}
}
