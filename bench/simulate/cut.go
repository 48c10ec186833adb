package main

import (
	"slices"
	"time"

	"github.com/plait-go/plait/internal/sched"
)

// cut is a program as it is cut for some cores, with the time of every piece.
type cut struct {
	cores  int
	phases []phase
}

type phase struct {
	sched.Task // its After indexes the phases of the cut
	step       int
	times      []time.Duration
	bytes      float64 // that go to or from memory
}

func (c cut) job() *sched.Job {
	var tasks []sched.Task
	for _, p := range c.phases {
		tasks = append(tasks, p.Task)
	}
	return sched.NewJob(tasks)
}

// ofStep returns the phases of one step, to count and not to replay.
func (c cut) ofStep(step int) cut {
	return cut{c.cores, slices.DeleteFunc(slices.Clone(c.phases), func(p phase) bool { return p.step != step })}
}

func (p phase) work() (total time.Duration) {
	for _, t := range p.times {
		total += t
	}
	return total
}

func sum[T int | float64 | time.Duration](c cut, of func(phase) T) (total T) {
	for _, p := range c.phases {
		total += of(p)
	}
	return total
}

func (c cut) work() time.Duration { return sum(c, phase.work) }
func (c cut) bytes() float64      { return sum(c, func(p phase) float64 { return p.bytes }) }
func (c cut) pieces() int         { return sum(c, func(p phase) int { return len(p.times) }) }

// dealt returns how long the phases take one after another, if each piece goes at no cost to the core that is free first.
func (c cut) dealt() time.Duration {
	return sum(c, func(p phase) time.Duration {
		ends := make([]time.Duration, c.cores)
		for _, t := range p.times {
			ends[slices.Index(ends, slices.Min(ends))] += t
		}
		return slices.Max(ends)
	})
}
