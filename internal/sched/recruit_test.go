package sched_test

import (
	"errors"
	"math"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/plait-go/plait/internal/sched"
	tk "github.com/plait-go/plait/internal/testkit"
)

func TestWorkRecruitsNoMoreThreadsThanItRepays(t *testing.T) {
	serial := sched.Task{Pieces: 1, Cost: time.Second, After: []int{0}}
	for name, c := range map[string]struct {
		first sched.Task
		most  int
	}{
		"few pieces":   {sched.Task{Pieces: 6, Cost: time.Second}, 6},
		"cheap pieces": {sched.Task{Pieces: 64, Cost: 70 * time.Microsecond}, 3},
	} {
		// The last task makes the job as a whole worth every thread.
		tasks := []sched.Task{c.first, serial, {Pieces: 64, Cost: time.Second, After: []int{1}}}
		var threads tk.Gauge
		before := runtime.NumGoroutine()
		run(t, tasks, 64, 0, func(w *sched.Worker, task, _ int) error {
			if task == 0 {
				defer threads.Enter()()
				time.Sleep(200 * time.Microsecond)
			}
			if started := runtime.NumGoroutine() - before; task < 2 && (w.Thread() >= c.most || started >= c.most) {
				t.Errorf("%s: thread %d runs, and %d have started", name, w.Thread(), started)
			}
			return nil
		})
		if threads.Highest() < 2 {
			t.Errorf("%s: no helper came", name)
		}
	}
}

func TestDemandCountsTheWorkThatHelpersCanStayFor(t *testing.T) {
	const µs = time.Microsecond
	for gap, want := range map[time.Duration]int{10 * µs: 12, 1000 * µs: 2} {
		job := sched.NewJob([]sched.Task{
			{Pieces: 64, Cost: 45 * µs}, {Pieces: 1, Cost: gap, After: []int{0}}, {Pieces: 64, Cost: 245 * µs, After: []int{1}},
		})
		outline := tk.Must(job.Outline(t.Context(), sched.NewBudget(64).Policy(), 64))
		if got := outline.Tasks[0].Demand.Threads(); got != want {
			t.Errorf("before a gap of %v the demand is %d, not %d", gap, got, want)
		}
	}
}

func TestEveryThreadWakesAgainAndHasARangeOfItsOwn(t *testing.T) {
	const threads = 100
	pool := sched.NewPool(threads)
	defer pool.Close()
	meetTwice(t, sched.NewBudget(threads))
	meetTwice(t, pool)
}

func meetTwice(t *testing.T, budget *sched.Budget) {
	threads, each := budget.Size(), 3
	wide := sched.Task{Pieces: threads * each, Cost: time.Second}
	tasks := []sched.Task{wide, {Pieces: 1, Cost: time.Second, After: []int{0}}, wide}
	tasks[2].After = []int{1}
	var together [3]sync.WaitGroup
	together[0].Add(threads)
	together[2].Add(threads)
	runUnder(t, tasks, budget, 0, func(w *sched.Worker, task, piece int) error {
		switch {
		case task == 1:
			time.Sleep(5 * time.Millisecond) // long enough for the others to go to sleep
		case !w.Repeats:
			if piece%each != 0 {
				t.Errorf("a thread began task %d with piece %d", task, piece)
			}
			together[task].Done()
			together[task].Wait()
		}
		return nil
	})
}

func TestARunIsRightAfterOnesThatLeftCountlessPieces(t *testing.T) {
	stop := errors.New("stop")
	for range 8 {
		seat := tk.Must(sched.Enter(t.Context(), sched.NewBudget(3), 0))
		err := sched.NewJob([]sched.Task{{Pieces: math.MaxInt, Cost: time.Second}}).Run(t.Context(), seat, runner(func(_ *sched.Worker, _, piece int) error {
			if piece < 0 {
				t.Errorf("piece %d ran", piece)
			}
			return stop
		}))
		seat.Leave()
		if !errors.Is(err, stop) {
			t.Fatalf("got %v", err)
		}
		var counts [7]int
		run(t, []sched.Task{{Pieces: len(counts), Cost: time.Second}}, 3, 0, func(_ *sched.Worker, _, piece int) error {
			counts[piece]++
			return nil
		})
		if counts != [7]int{1, 1, 1, 1, 1, 1, 1} {
			t.Fatalf("the pieces ran %v times", counts)
		}
	}
}

func TestAPieceFollowsTheOneBeforeItInItsRange(t *testing.T) {
	var starts []int
	for piece := range 11 {
		if !(sched.Division{Pieces: 11}).Follows(piece, 4) {
			starts = append(starts, piece)
		}
	}
	var mu sync.Mutex
	var began []int
	var together sync.WaitGroup
	together.Add(4)
	run(t, []sched.Task{{Pieces: 11, Cost: time.Second}}, 4, 0, func(w *sched.Worker, _, piece int) error {
		if !w.Repeats {
			mu.Lock()
			began = append(began, piece)
			mu.Unlock()
			together.Done()
			together.Wait()
		}
		return nil
	})
	slices.Sort(began)
	if !slices.Equal(starts, began) {
		t.Errorf("ranges start at %v, and threads began at %v", starts, began)
	}
}
