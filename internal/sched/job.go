package sched

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// Task is work whose pieces can run in any order and at the same time.
type Task struct {
	Pieces int
	Cost   time.Duration // an estimate for all the pieces on one thread
	After  []int         // earlier tasks that must end first
	Divide Divider       // may be nil
}

// Divider cuts a task anew for each run, given the most threads that the run may use. It must be pure.
type Divider func(ctx context.Context, threads int) (Division, error)

// Division is how a task is cut in one run.
type Division struct {
	Pieces  int
	Threads int  // that it asks for, however small it is
	InOrder bool // all threads take the next piece, and have no ranges of their own
	// Mode and Fine mean something only to the task.
	Mode uint8
	Fine bool
}

// Job is an immutable graph of tasks. Any number of runs can share it.
type Job struct {
	tasks              []jobTask
	byPriority         []int32 // longest path to the end first
	roots              []int32
	divided            []int // the tasks that have a Divider
	tracked            int   // tasks that have a slot
	ends               int   // tasks that no other follows
	pieces, mostPieces int   // of all tasks, and of one
	cost               time.Duration
}

type jobTask struct {
	pieces   int
	divide   Divider
	next     []int32 // by priority
	needs    int32
	priority int32
	slot     int32         // of its progress and its cursors, if it needs any
	division int32         // its place in divided
	pathCost time.Duration // of the longest path from its start to the end
	// sharedCost is its cost and that of the tasks of several pieces which follow before idle helpers would sleep.
	sharedCost time.Duration
}

// NewJob returns the job of the tasks, which are in the order that one thread should take them in.
func NewJob(tasks []Task) *Job {
	j := &Job{tasks: make([]jobTask, len(tasks)), byPriority: make([]int32, len(tasks))}
	for i, task := range slices.Backward(tasks) {
		t := &j.tasks[i]
		t.pathCost += task.Cost + 1
		switch {
		case task.mayBeShared():
			t.sharedCost += task.Cost
		case task.Cost > Patience:
			t.sharedCost = 0
		}
		for _, earlier := range task.After {
			e := &j.tasks[earlier]
			e.pathCost, e.sharedCost = max(e.pathCost, t.pathCost), max(e.sharedCost, t.sharedCost)
		}
		j.cost, j.pieces, j.mostPieces = j.cost+task.Cost, j.pieces+task.Pieces, max(j.mostPieces, task.Pieces)
		j.byPriority[i] = int32(i)
	}
	slices.SortStableFunc(j.byPriority, func(a, b int32) int { return cmp.Compare(j.tasks[b].pathCost, j.tasks[a].pathCost) })
	for priority, i := range j.byPriority {
		task, t := tasks[i], &j.tasks[i]
		t.pieces, t.divide, t.needs, t.priority = task.Pieces, task.Divide, int32(len(task.After)), int32(priority)
		if task.Divide != nil {
			t.division, j.divided = int32(len(j.divided)), append(j.divided, int(i))
		}
		if task.mayBeShared() || t.needs > 1 {
			t.slot = int32(j.tracked)
			j.tracked++
		}
		for _, earlier := range task.After {
			j.tasks[earlier].next = append(j.tasks[earlier].next, i)
		}
		if len(task.After) == 0 {
			j.roots = append(j.roots, i)
		}
	}
	for i := range j.tasks {
		if len(j.tasks[i].next) == 0 {
			j.ends++
		}
	}
	return j
}

func (t Task) mayBeShared() bool { return t.Pieces > 1 || t.Divide != nil }

// Cost returns the sum of the tasks' costs.
func (j *Job) Cost() time.Duration { return j.cost }

// division returns how a task is cut. Its error has been reported before the run began.
func (j *Job) division(ctx context.Context, task, threads int) Division {
	t := &j.tasks[task]
	if t.divide == nil {
		return Division{Pieces: t.pieces}
	}
	d, _ := t.divide(ctx, threads)
	return d
}

// Width returns the most threads that the job is worth waking.
func (j *Job) Width() int { return j.worth(costPerThread) }

func (j *Job) worth(perThread time.Duration) int {
	return int(min(int64(j.pieces), int64(j.cost/perThread)))
}

// isSerial reports whether the job is not worth a second thread at some cost, and has no task that could ask for one.
func (j *Job) isSerial(perThread time.Duration) bool {
	return (j.cost < 2*perThread || j.pieces < 2) && len(j.divided) == 0
}
