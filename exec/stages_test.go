package exec_test

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/plait-go/plait/cache"
	"github.com/plait-go/plait/exec"
	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

// countdown takes 1 from every element until their sum is not positive, with a stage for each step.
type countdown struct {
	builds, steps atomic.Int64
	onStep        func() error
}

func (c *countdown) executor(t *testing.T, options ...exec.Option) *exec.Executor {
	t.Helper()
	counted := &ops.Custom[bool]{
		Name:  "counted",
		Shape: func(_ bool, in []tensor.Type) ([]tensor.Type, error) { return in, nil },
		Run: func(_ context.Context, call ops.CustomCall[bool]) error {
			if c.steps.Add(1); c.onStep != nil {
				return c.onStep()
			}
			return call.Results[0].CopyFrom(call.Operands[0])
		},
	}
	f, err := exec.New(graph.Func(graph.Ports("x"), graph.Ports("y"), func(g *graph.Graph, x []graph.Value) []graph.Value {
		for c.builds.Add(1); ; x[0] = counted.Call(true, ops.Sub(x[0], 1))[0] {
			positive, err := g.Evaluate([]graph.Value{ops.Greater(ops.ReduceSum(x[0], 0), 0)}, x)
			if err != nil {
				return []graph.Value{g.Fail("countdown", err)}
			}
			if more, _ := tensor.At[bool](positive[0]); !more {
				return x
			}
		}
	}), options...)
	testkit.NoError(t, err)
	t.Cleanup(func() { f.Close() })
	return f
}

func countDownFrom(ctx context.Context, f *exec.Executor, n int64) error {
	out, err := f.Run(ctx, exec.Inputs{"x": tensor.Vector(n+7, n-7)})
	if err != nil {
		return err
	}
	if got, _ := tensor.Data[int64](out["y"]); !slices.Equal(got, []int64{7, -7}) {
		return errors.New("the countdown ended at " + out["y"].String())
	}
	return nil
}

func TestStagesComputeNothingTwiceAndWarmRunsBuildNothing(t *testing.T) {
	var c countdown
	f := c.executor(t)
	testkit.NoError(t, countDownFrom(t.Context(), f, 0))
	for _, run := range []struct{ from, builds int64 }{{3, 1}, {3, 0}, {6, 1}, {1, 1}, {6, 0}, {0, 0}} {
		c.builds.Store(0)
		c.steps.Store(0)
		testkit.NoError(t, countDownFrom(t.Context(), f, run.from))
		if c.builds.Load() != run.builds || c.steps.Load() != run.from {
			t.Errorf("from %d it took %d steps and %d builds, want %d builds", run.from, c.steps.Load(), c.builds.Load(), run.builds)
		}
	}
	if runs := f.Stats().Runs; runs != 7 {
		t.Errorf("it counted %d runs, not 7", runs)
	}
}

func TestStagesSurviveEvictionAndConcurrentRuns(t *testing.T) {
	for _, entries := range []int{-1, 5, 100} {
		f := new(countdown).executor(t, exec.WithPrograms(cache.Limits{Entries: entries, Bytes: 1 << 20}))
		var runs errgroup.Group
		for i := range int64(32) {
			runs.Go(func() error { return countDownFrom(t.Context(), f, i%8) })
		}
		testkit.NoError(t, runs.Wait())
	}
}

func TestTheLastStageTakesADonation(t *testing.T) {
	x := tensor.Vector[int64](3, 1)
	_, err := new(countdown).executor(t, exec.WithDonation("x", "y")).Run(t.Context(), exec.Inputs{"x": x})
	testkit.NoError(t, err)
	testkit.Same(t, x, tensor.Vector[int64](1, -1))
}

func TestAFailureOrACancellationEndsAStagedRun(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, c := range []struct {
		want   error
		onStep func() error
	}{
		{errors.ErrUnsupported, func() error { return errors.ErrUnsupported }},
		{context.Canceled, func() error { cancel(); return nil }},
	} {
		if err := countDownFrom(ctx, (&countdown{onStep: c.onStep}).executor(t), 5); !errors.Is(err, c.want) {
			t.Errorf("got %v, want %v", err, c.want)
		}
	}
}

func TestAListKeepsItsValuesForAsLongAsItIsLive(t *testing.T) {
	const rounds, length, size = 8, 4, 1 << 10
	var computed atomic.Int32
	count := tap(func(context.Context, ops.CustomCall[int]) error { computed.Add(1); return nil })
	src := function(func(x graph.Value) graph.Value {
		for round := range rounds {
			var list []graph.Value
			for i := range length {
				list = append(list, count(x, round*length+i))
				if _, err := x.Graph().EvaluateWithLists([]graph.Value{ops.ReduceSum(list[i])}, []graph.Value{x}, list); err != nil {
					return x.Graph().Fail("test", err)
				}
			}
			x = ops.ReduceMax(ops.Reshape(ops.Concatenate(0, list...), length, size), 0)
		}
		return x
	})
	// There is room for the values of three rounds, and not of all.
	f := testkit.Must(exec.New(src, exec.WithMemory(testkit.Must(exec.NewMemoryBudget(3*length*size*4)))))
	testkit.Must(f.Run(t.Context(), ones(size)))
	if computed.Load() != rounds*length {
		t.Errorf("%d values took %d computations", rounds*length, computed.Load())
	}
}
