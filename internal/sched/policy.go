package sched

import (
	"context"
	"time"
)

// Policy decides how many threads work is worth, and how long they wait for more. It is exported for bench/simulate.
type Policy struct {
	CostPerThread time.Duration // the least work that repays bringing in another thread
	Ready         time.Duration // how long a helper that has left a run spins for another call
}

const (
	// costPerThread repays waking a thread, and costPerReadyThread calling one that spins.
	costPerThread, costPerReadyThread = 25 * time.Microsecond, 10 * time.Microsecond
	// Patience is how long an idle thread spins before it gives up its slot. Waking it can take as long.
	Patience = 200 * time.Microsecond
	// poolPatience spans what a loop does between two runs, such as sampling a token.
	poolPatience = 2 * time.Millisecond
	// FanOut is how many helpers a thread wakes before a piece. Each does the same, so they wake as a tree.
	FanOut = 2
)

// Policy returns that of the runs under b.
func (b *Budget) Policy() Policy {
	if b.openPool() != nil {
		return Policy{CostPerThread: costPerReadyThread, Ready: poolPatience}
	}
	return Policy{CostPerThread: costPerThread}
}

// Demand is a number of threads, in fractions so that many small tasks add up to one.
type Demand int64

const oneThread Demand = 64

// Threads rounds a demand up.
func (d Demand) Threads() int { return int((d + oneThread - 1) / oneThread) }

// demand returns the threads that a task repays from when it is ready until it ends.
func (p Policy) demand(t *jobTask, d Division) Demand {
	const mostThreads = 1 << 20 // keeps sums from overflowing
	repaid := func(cost time.Duration, threads int) Demand {
		return min(Demand(cost/(p.CostPerThread/time.Duration(oneThread))), Demand(min(threads, mostThreads))*oneThread)
	}
	// One thread goes on along the whole path. The others stay only for the work that they can share.
	return max(repaid(t.pathCost, 1), repaid(t.sharedCost, d.Pieces), Demand(d.Threads)*oneThread, 1)
}

// Recruits returns how many helpers a thread wakes before a piece, given how many more the demand has room for,
// and the pieces on offer that neither it nor a helper on its way will take.
func Recruits(room, unclaimed int) int { return max(min(FanOut, room, unclaimed), 0) }

// width returns the most threads, out of some, that a run is worth.
func (j *Job) width(ctx context.Context, p Policy, threads int) (int, error) {
	width := j.worth(p.CostPerThread)
	for _, task := range j.divided {
		d, err := j.tasks[task].divide(ctx, threads)
		if err != nil {
			return 0, &TaskError{task, err}
		}
		width = max(width, d.Threads)
	}
	return min(width, threads), nil
}

// Outline is what the scheduler decides about a run before it begins.
type Outline struct {
	Width int // the most threads that take part
	Tasks []TaskOutline
}

// TaskOutline is what the scheduler decides about a task.
type TaskOutline struct {
	Division
	Demand   Demand
	Priority int // the least is taken first
}

// Outline returns the decisions for a run on some threads, and runs nothing.
func (j *Job) Outline(ctx context.Context, p Policy, threads int) (Outline, error) {
	width, err := j.width(ctx, p, threads)
	if err != nil {
		return Outline{}, err
	}
	outline := Outline{Width: max(width, 1)}
	for task := range j.tasks {
		t, d := &j.tasks[task], j.division(ctx, task, threads)
		outline.Tasks = append(outline.Tasks, TaskOutline{d, p.demand(t, d), int(t.priority)})
	}
	return outline, nil
}

// Follows reports whether a piece is dealt to the same thread, out of some, as the piece before it.
func (d Division) Follows(piece, threads int) bool {
	if d.InOrder && threads > 1 {
		return false
	}
	ranges := min(threads, d.Pieces)
	each, shorter := d.Pieces/ranges, ranges-d.Pieces%ranges
	if piece < shorter*each {
		return piece%each != 0
	}
	return (piece-shorter*each)%(each+1) != 0
}
