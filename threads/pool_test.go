package threads_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/threads"
)

// meet makes n calls that end only if they run at once.
func meet(ctx context.Context, c *threads.Context, n int) error {
	var together sync.WaitGroup
	together.Add(n)
	return c.For(ctx, n, func(context.Context, int) error {
		together.Done()
		together.Wait()
		return nil
	})
}

// awaitHelpers returns the ids of the scheduler's goroutines once there are n, and all are asleep.
func awaitHelpers(t *testing.T, n int) (ids []string) {
	t.Helper()
	buffer := make([]byte, 1<<20)
	for range 5000 {
		ids = ids[:0]
		asleep := 0
		for stack := range strings.SplitSeq(string(buffer[:runtime.Stack(buffer, true)]), "\n\n") {
			if strings.Contains(stack, "internal/sched.") {
				ids, asleep = append(ids, strings.Fields(stack)[1]), asleep+strings.Count(stack, "[chan receive")
			}
		}
		if len(ids) == n && asleep == n {
			slices.Sort(ids)
			return ids
		}
		time.Sleep(2 * time.Millisecond)
	}
	t.Fatalf("there are %d helpers, and not %d that sleep", len(ids), n)
	return nil
}

func TestAPoolKeepsItsHelpersAsleepUntilItIsClosed(t *testing.T) {
	tk.NoError(t, meet(t.Context(), tk.Must(threads.NewBudget(5)), 5))
	awaitHelpers(t, 0)

	pool := tk.Must(threads.NewPool(5))
	tk.NoError(t, meet(t.Context(), pool, 5))
	first := awaitHelpers(t, 4)
	for range 20 {
		tk.NoError(t, meet(t.Context(), pool, 5))
		tk.Says(t, pool.For(t.Context(), 100, func(context.Context, int) error { panic("boom") }), "panic", "boom")
	}
	if later := awaitHelpers(t, 4); !slices.Equal(first, later) {
		t.Errorf("the helpers were %v, and are %v", first, later)
	}
	tk.NoError(t, pool.Close())
	awaitHelpers(t, 0)
	tk.NoError(t, meet(t.Context(), pool, 5))
	awaitHelpers(t, 0)
}

func TestClosingIsSafeAtAnyTime(t *testing.T) {
	for round := range 60 {
		n := 1 + round%6
		pool, gauge := tk.Must(threads.NewPool(n)), new(tk.Gauge)
		var callers sync.WaitGroup
		var calls atomic.Int64
		for range 3 {
			callers.Go(func() {
				for range 10 {
					err := pool.For(t.Context(), 8, func(context.Context, int) error {
						defer gauge.Enter()()
						runtime.Gosched()
						call := calls.Add(1)
						if call%100 == int64(round) {
							return pool.Close()
						}
						return nil
					})
					if err != nil {
						t.Error(err)
					}
				}
			})
		}
		callers.Wait()
		if gauge.Highest() > n || calls.Load() != 240 {
			t.Errorf("a pool of %d had %d threads, and made %d calls", n, gauge.Highest(), calls.Load())
		}
	}
	awaitHelpers(t, 0)
}

func TestClosingOtherContextsDoesNothing(t *testing.T) {
	for _, c := range []*threads.Context{threads.Serial(), threads.Ambient(), tk.Must(threads.NewBudget(3)), new(threads.Context)} {
		tk.NoError(t, c.Close())
		tk.NoError(t, meet(t.Context(), c, c.Size()))
	}
	_, err := threads.NewPool(0)
	tk.Says(t, err, "at least 1")
}

// BenchmarkLatency reports the median time of a loop of 64 µs of work, whose caller computes for 200 µs between loops.
func BenchmarkLatency(b *testing.B) {
	compute := func(d time.Duration) {
		for start := time.Now(); time.Since(start) < d; {
			continue
		}
	}
	body := func(context.Context, int) error {
		compute(time.Microsecond)
		return nil
	}
	for name, newContext := range map[string]func(int) (*threads.Context, error){"budget": threads.NewBudget, "pool": threads.NewPool} {
		b.Run(name, func(b *testing.B) {
			c := tk.Must(newContext(runtime.GOMAXPROCS(0)))
			defer c.Close()
			var times []time.Duration
			for b.Loop() {
				compute(200 * time.Microsecond)
				start := time.Now()
				err := c.For(b.Context(), 64, body)
				times = append(times, time.Since(start))
				tk.NoError(b, err)
			}
			slices.Sort(times)
			b.ReportMetric(float64(times[len(times)/2]), "ns/op")
		})
	}
}

func ExampleNewPool() {
	pool, _ := threads.NewPool(4)
	defer pool.Close()
	// An executor takes it in the same way as any context: exec.WithThreads(pool).
	state := []int{1, 2, 3, 4}
	for range 10 {
		err := pool.For(context.Background(), len(state), func(_ context.Context, i int) error {
			state[i] *= 2
			return nil
		})
		if err != nil {
			fmt.Println(err)
		}
	}
	fmt.Println(state)
	// Output: [1024 2048 3072 4096]
}
