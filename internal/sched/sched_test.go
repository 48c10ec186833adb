package sched_test

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/plait-go/plait/internal/sched"
	tk "github.com/plait-go/plait/internal/testkit"
)

type runner func(w *sched.Worker, task, piece int) error

func (r runner) RunPiece(w *sched.Worker, task, piece int) error { return r(w, task, piece) }

func run(t *testing.T, tasks []sched.Task, threads, limit int, r runner) {
	t.Helper()
	runUnder(t, tasks, sched.NewBudget(threads), limit, r)
}

func runUnder(t *testing.T, tasks []sched.Task, budget *sched.Budget, limit int, r runner) {
	t.Helper()
	seat := tk.Must(sched.Enter(t.Context(), budget, limit))
	defer seat.Leave()
	tk.NoError(t, sched.NewJob(tasks).Run(t.Context(), seat, r))
}

func TestEveryPieceRunsOnceAndAfterWhatItNeeds(t *testing.T) {
	pool := sched.NewPool(12)
	t.Cleanup(pool.Close)
	tk.Seeds(t, 200, func(t *testing.T, r tk.Rand) {
		tasks := make([]sched.Task, r.Between(1, 150))
		done, gauge, limit := make([][]atomic.Int32, len(tasks)), new(tk.Gauge), r.Between(1, 12)
		for i := range tasks {
			tasks[i] = sched.Task{Pieces: tk.Pick(r, 1, 1, 2, 20), Cost: time.Millisecond, After: r.Perm(i)[:min(i, r.IntN(3))]}
			done[i] = make([]atomic.Int32, tasks[i].Pieces)
		}
		ended := func(task int) error {
			for piece := range done[task] {
				if n := done[task][piece].Load(); n != 1 {
					return fmt.Errorf("piece %d of task %d has run %d times", piece, task, n)
				}
			}
			return nil
		}
		runUnder(t, tasks, tk.Pick(r, sched.NewBudget(12), pool), limit, func(_ *sched.Worker, task, piece int) error {
			defer gauge.Enter()()
			for _, earlier := range tasks[task].After {
				if err := ended(earlier); err != nil {
					return err
				}
			}
			if task%40 == 0 {
				time.Sleep(300 * time.Microsecond) // long enough for the others to go to sleep
			}
			done[task][piece].Add(1)
			return nil
		})
		for task := range tasks {
			tk.NoError(t, ended(task))
		}
		if gauge.Highest() > limit {
			t.Errorf("%d threads ran under a limit of %d", gauge.Highest(), limit)
		}
	})
}

func TestAChainStaysOnOneThread(t *testing.T) {
	tasks := []sched.Task{{Pieces: 50, Cost: time.Second}}
	for i := range 200 {
		tasks = append(tasks, sched.Task{Pieces: 1, Cost: time.Microsecond, After: []int{i}})
	}
	var threads []int
	run(t, tasks, 4, 0, func(w *sched.Worker, task, _ int) error {
		if task > 0 {
			threads = append(threads, w.Thread())
		}
		return nil
	})
	if len(slices.Compact(threads)) != 1 {
		t.Errorf("the chain changed threads: %v", threads)
	}
}

func TestTheLongestPathIsTakenFirst(t *testing.T) {
	// Task 3 is the shortest, and leads to the longest. Task 0 keeps one of the two threads out of the way.
	tasks := []sched.Task{{Cost: time.Hour}, {Cost: time.Second}, {Cost: 2 * time.Second}, {Cost: 1}, {Cost: time.Minute, After: []int{3}}}
	for i := range tasks {
		tasks[i].Pieces = 1
	}
	var order []int
	var others sync.WaitGroup
	others.Add(4)
	run(t, tasks, 2, 0, func(_ *sched.Worker, task, _ int) error {
		if task == 0 {
			others.Wait()
		} else {
			order = append(order, task)
			others.Done()
		}
		return nil
	})
	if want := []int{3, 4, 2, 1}; !slices.Equal(order, want) {
		t.Errorf("got %v, want %v", order, want)
	}
}

// setUps counts the pieces for which a runner has to set the worker's Args, and checks the others.
type setUps struct{ count atomic.Int32 }

func (s *setUps) RunPiece(w *sched.Worker, task, _ int) error {
	if !w.Repeats {
		s.count.Add(1)
		w.Args = make([]unsafe.Pointer, task)
	}
	if len(w.Args) != task {
		return errors.New("the worker has the Args of another task")
	}
	return nil
}

func TestAWorkerSetsUpOnceForAllItsPiecesOfATask(t *testing.T) {
	const tasks = 6
	for _, threads := range []int{1, 3} {
		job := sched.NewJob(slices.Repeat([]sched.Task{{Pieces: 1, Cost: time.Second}, {Pieces: 5000, Cost: time.Second}}, tasks/2))
		seat, err := sched.Enter(t.Context(), sched.NewBudget(threads), 0)
		var runner setUps
		if err == nil {
			err = job.Run(t.Context(), seat, &runner)
		}
		if got := int(runner.count.Load()); err != nil || got > tasks*threads {
			t.Errorf("%d threads set up %d times: %v", threads, got, err)
		}
	}
}
