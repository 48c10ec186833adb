package exec_test

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/plait-go/plait/cache"
	"github.com/plait-go/plait/exec"
	"github.com/plait-go/plait/graph"
	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
	"github.com/plait-go/plait/threads"
)

// negating returns a source that calls a hook as it is built. A staged one calls it after its first stage.
func negating(staged bool, hook func()) graph.Source {
	return function(func(x graph.Value) graph.Value {
		y := ops.Neg(x)
		if staged {
			if _, err := x.Graph().Evaluate([]graph.Value{y}, nil); err != nil {
				return x.Graph().Fail("test", err)
			}
		}
		hook()
		return y
	})
}

// eachKindOfSource runs a test on a clock of its own, where a deadlock or a goroutine that stays is a failure.
func eachKindOfSource(t *testing.T, test func(t *testing.T, staged bool)) {
	t.Helper()
	for name, staged := range map[string]bool{"whole": false, "staged": true} {
		t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, staged) }) })
	}
}

func negates(ctx context.Context, t *testing.T, f *exec.Executor, n int) {
	t.Helper()
	out, err := f.Run(ctx, ones(n))
	if err != nil {
		t.Error(err)
	} else if last := tk.Must(tensor.At[int32](out["y"], n-1)); last != -1 {
		t.Errorf("got %d, want -1", last)
	}
}

func wantDeadline(t *testing.T, call func(ctx context.Context) error) {
	t.Helper()
	const patience = 100 * time.Millisecond
	start := time.Now()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	if err := call(ctx); !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != patience {
		t.Errorf("got %v after %v", err, time.Since(start))
	}
}

func running(f *exec.Executor, n int) func(context.Context) error {
	return func(ctx context.Context) error { return f.RunInto(ctx, exec.Outputs{}, ones(n)) }
}

func TestABodyMayRunAnotherExecutor(t *testing.T) {
	eachKindOfSource(t, func(t *testing.T, staged bool) {
		budget := tk.Must(threads.NewBudget(1))
		inner := tk.Must(exec.New(function(ops.Neg), exec.WithThreads(budget)))
		src := negating(staged, func() { negates(t.Context(), t, inner, 1) })
		var callers sync.WaitGroup
		outer := tk.Must(exec.New(src, exec.WithThreads(budget)))
		for i := range 6 {
			callers.Go(func() { negates(t.Context(), t, outer, 1+i%2) })
		}
		callers.Wait()
		// Here the slot is that of an enclosing loop.
		for _, own := range []*threads.Context{budget, threads.Serial()} {
			nested := tk.Must(exec.New(src, exec.WithThreads(own)))
			tk.NoError(t, budget.For(t.Context(), 2, func(ctx context.Context, i int) error { return running(nested, 1+i)(ctx) }))
		}
	})
}

func TestABlockedBodyHoldsUpNoOneWhoHasADeadlineOrAnotherModel(t *testing.T) {
	eachKindOfSource(t, func(t *testing.T, staged bool) {
		budget, release := budgetOf(1), make(chan struct{})
		slow := tk.Must(exec.New(negating(staged, func() { <-release }), budget))
		var patient sync.WaitGroup
		patient.Go(func() {
			time.Sleep(time.Millisecond) // it joins the build of a caller who then gives up
			negates(t.Context(), t, slow, 1)
		})
		wantDeadline(t, running(slow, 1))
		wantDeadline(t, running(slow, 1))
		negates(t.Context(), t, tk.Must(exec.New(function(ops.Neg), budget)), 1)
		close(release)
		patient.Wait()
	})
}

func TestALaterCallerTakesOverABuild(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var builds atomic.Int32
		f := tk.Must(exec.New(negating(false, func() { builds.Add(1); time.Sleep(5 * time.Second) }), budgetOf(1)))
		wantDeadline(t, func(ctx context.Context) error {
			_, err := f.PrepareContext(ctx, map[string]tensor.Type{"x": ones(1)["x"].Type()})
			return err
		})
		wantDeadline(t, running(f, 1))
		negates(t.Context(), t, f, 1)
		if builds.Load() != 1 {
			t.Errorf("the body ran %d times", builds.Load())
		}
	})
}

func TestCloseLeavesABlockedBodyNothingToDo(t *testing.T) {
	eachKindOfSource(t, func(t *testing.T, staged bool) {
		release := make(chan struct{})
		f := tk.Must(exec.New(negating(staged, func() { <-release }), budgetOf(1)))
		wantDeadline(t, running(f, 1))
		tk.NoError(t, f.Close())
		before := f.Stats()
		close(release)
		synctest.Wait()
		if after := f.Stats(); after != before {
			t.Errorf("the counters went from %+v to %+v", before, after)
		}
	})
}

func TestADeadlineEndsCompilingAhead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const firstAhead = 10
		release := make(chan struct{})
		defer close(release)
		f := tk.Must(exec.New(function(func(x graph.Value) graph.Value {
			if x.Len() >= firstAhead {
				<-release
			}
			return ops.Neg(x)
		}), budgetOf(2)))
		for n := 1; n < firstAhead-1; n++ {
			negates(t.Context(), t, f, n)
		}
		wantDeadline(t, running(f, firstAhead-1))
	})
}

func TestCancellationStopsBuilding(t *testing.T) {
	for name, option := range map[string]exec.Option{"budget": budgetOf(1), "serial": exec.WithThreads(threads.Serial())} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			var added atomic.Int32
			f := tk.Must(exec.New(function(func(x graph.Value) graph.Value {
				cancel()
				synctest.Wait()
				for x.Graph().Err() == nil && added.Add(1) < 10000 {
					x = ops.Neg(x)
				}
				return x
			}), option))
			err := running(f, 1)(ctx)
			time.Sleep(time.Second)
			if !errors.Is(err, context.Canceled) || added.Load() > 100 || f.Stats().Compilations > 0 {
				t.Errorf("%s: got %v after %d nodes, and %+v", name, err, added.Load(), f.Stats())
			}
		})
	}
}

func TestCancellationStopsFoldingBeforeCloseReturns(t *testing.T) {
	// Folding these products would take many minutes.
	f := tk.Must(exec.New(function(func(x graph.Value) graph.Value {
		m := x.Graph().Constant(tk.Must(tensor.Zeros(tensor.F32, 2048, 2048)))
		for range 5000 {
			m = ops.MatMul(m, m)
		}
		return ops.Add(ops.Convert(x, tensor.F32), m)
	}), budgetOf(1)))
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		for f.Stats().Plans.Misses == 0 && ctx.Err() == nil {
			runtime.Gosched()
		}
		cancel()
	}()
	if err := running(f, 1)(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	tk.NoError(t, f.Close())
}

func TestABodyThatExitsFailsItsRun(t *testing.T) {
	eachKindOfSource(t, func(t *testing.T, staged bool) {
		f := tk.Must(exec.New(negating(staged, runtime.Goexit), budgetOf(1)))
		tk.Says(t, running(f, 1)(t.Context()), "exited")
	})
}

func TestProgramsAboveTheByteLimitAreKeptButOnlyAFew(t *testing.T) {
	f := tk.Must(exec.New(function(ops.Neg), exec.WithPrograms(cache.Limits{Bytes: 100})))
	for run := range 12 {
		negates(t.Context(), t, f, 1+run%3)
	}
	if got := f.Stats().Compilations; got != 3 {
		t.Errorf("three shapes took %d compilations", got)
	}
	for n := 50; n > 0; n-- {
		negates(t.Context(), t, f, n)
	}
	if stats := f.Stats(); stats.Programs.Entries != 0 || stats.LargePrograms.Entries != 8 {
		t.Errorf("it keeps %+v", stats)
	}
}
