package main

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/plait-go/plait/internal/sched"
)

// costs are what the scheduler adds to the pieces.
type costs struct {
	wake, call     time.Duration // until a helper begins, if it was asleep and if it was spinning in a pool
	notice         time.Duration // from the end of a phase until an idle thread begins on the next
	claim          time.Duration // for each piece
	end, endPooled time.Duration // from the last piece until the run returns
}

// measureCosts takes medians of small runs on two threads.
func measureCosts(ctx context.Context) (c costs, err error) {
	if min(runtime.NumCPU(), runtime.GOMAXPROCS(0)) < 2 {
		return c, errors.New("measuring how long threads take to wake needs two processors")
	}
	pool := sched.NewPool(2)
	defer pool.Close()
	fresh, err := timeMeetings(ctx, sched.NewBudget(2))
	if err != nil {
		return c, err
	}
	pooled, err := timeMeetings(ctx, pool)
	if err != nil {
		return c, err
	}
	c = costs{wake: fresh.first, call: pooled.first, notice: pooled.later, end: fresh.end, endPooled: pooled.end}

	const pieces = 20_000
	empty := sched.NewJob([]sched.Task{{Pieces: pieces, Cost: time.Second}})
	var times []time.Duration
	for range 15 {
		start := time.Now()
		if err := runJob(ctx, pool, empty, func(int) {}); err != nil {
			return c, err
		}
		times = append(times, 2*time.Since(start)/pieces)
	}
	c.claim = median(times)
	return c, nil
}

type meetingTimes struct{ first, later, end time.Duration }

// timeMeetings runs a chain of phases whose two pieces wait for each other, so that each needs both threads.
func timeMeetings(ctx context.Context, budget *sched.Budget) (meetingTimes, error) {
	const phases, samples = 16, 101
	// Between runs the caller computes long enough for the runtime to put its idle threads to sleep.
	const between = 300 * time.Microsecond
	tasks := []sched.Task{{Pieces: 2, Cost: time.Second}}
	for i := range phases - 1 {
		tasks = append(tasks, sched.Task{Pieces: 2, Cost: time.Second, After: []int{i}})
	}
	job := sched.NewJob(tasks)
	var first, later, end []time.Duration
	for range samples {
		for start := time.Now(); time.Since(start) < between; {
			continue
		}
		var arrivals atomic.Int64
		var met [phases]time.Duration
		start := time.Now()
		err := runJob(ctx, budget, job, func(task int) {
			both, arrived := int64(2*task+2), arrivals.Add(1)
			if arrived == both {
				met[task] = time.Since(start)
			}
			for arrivals.Load() < both && ctx.Err() == nil {
				continue
			}
		})
		took := time.Since(start)
		if err != nil {
			return meetingTimes{}, err
		}
		first, later, end = append(first, met[0]), append(later, (met[phases-1]-met[0])/(phases-1)), append(end, took-met[phases-1])
	}
	return meetingTimes{median(first), median(later), median(end)}, nil
}

type taskFunc func(task int)

func (f taskFunc) RunPiece(_ *sched.Worker, task, _ int) error {
	f(task)
	return nil
}

func runJob(ctx context.Context, budget *sched.Budget, job *sched.Job, f taskFunc) error {
	seat, err := sched.Enter(ctx, budget, 0)
	if err != nil {
		return err
	}
	defer seat.Leave()
	return job.Run(ctx, seat, f)
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}
