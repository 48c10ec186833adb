package batcher_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/plait-go/plait/batcher"
	"github.com/plait-go/plait/exec"
	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
	"github.com/plait-go/plait/threads"
)

// submitTogether puts rows in one batch of a model from "x" to "y", and returns how many runs that took.
func submitTogether(t *testing.T, model func(x graph.Value) graph.Value, rows ...exec.Inputs) (out []exec.Outputs, errs []error, runs uint64) {
	out, errs = make([]exec.Outputs, len(rows)), make([]error, len(rows))
	synctest.Test(t, func(t *testing.T) {
		f := testkit.Must(exec.New(graph.Func(graph.Ports("x"), graph.Ports("y"), func(_ *graph.Graph, args []graph.Value) []graph.Value {
			return []graph.Value{model(args[0])}
		}), exec.WithThreads(threads.Serial())))
		defer f.Close()
		b := testkit.Must(batcher.ForExecutor(f, batcher.Limits{Delay: time.Second}))
		defer b.Close()
		var callers sync.WaitGroup
		for i, row := range rows {
			callers.Go(func() { out[i], errs[i] = b.Submit(t.Context(), row) })
		}
		callers.Wait()
		runs = f.Stats().Runs
	})
	return out, errs, runs
}

func TestRowsOfOneTypeShareARun(t *testing.T) {
	strided := testkit.Must(tensor.Strided([]float32{5, 0, 6}, 0, []int{2}, []int{2}))
	out, errs, runs := submitTogether(t, func(x graph.Value) graph.Value { return ops.Mul(x, x) },
		exec.Inputs{"x": tensor.Vector[float32](1, 2)}, exec.Inputs{"x": tensor.Scalar[int32](3)},
		exec.Inputs{"x": strided}, exec.Inputs{"x": tensor.Scalar[int32](4)}, exec.Inputs{"x": tensor.Vector[float32]()})
	for i, want := range []*tensor.Tensor{
		tensor.Vector[float32](1, 4), tensor.Scalar[int32](9), tensor.Vector[float32](25, 36), tensor.Scalar[int32](16), tensor.Vector[float32](),
	} {
		testkit.NoError(t, errs[i])
		testkit.Same(t, out[i]["y"], want)
	}
	if runs != 3 {
		t.Errorf("%d runs for three types", runs)
	}
}

func TestABadRowFailsOnlyItsCaller(t *testing.T) {
	lookUp := func(x graph.Value) graph.Value {
		return ops.Take(x.Graph().Constant(tensor.Vector[float32](10, 20)), x, 0)
	}
	out, errs, _ := submitTogether(t, lookUp, exec.Inputs{"x": tensor.Scalar[int64](1)},
		exec.Inputs{"x": tensor.Scalar[int64](7)}, exec.Inputs{"z": tensor.Scalar[int64](0)}, exec.Inputs{"x": nil}, nil)
	testkit.NoError(t, errs[0])
	testkit.Same(t, out[0]["y"], tensor.Scalar[float32](20))
	for i, want := range []string{"7", `"x"`, "nil", "missing"} {
		testkit.Says(t, errs[1+i], want)
	}
}

func TestAnOutputWithoutABatchAxisIsNamed(t *testing.T) {
	_, errs, _ := submitTogether(t, func(x graph.Value) graph.Value { return ops.ReduceSum(x, 0) }, exec.Inputs{"x": tensor.Vector[float32](1, 2)})
	testkit.Says(t, errs[0], `"y"`, "no batch axis")
}

func TestAModelWithAFixedBatchIsRefused(t *testing.T) {
	g := graph.New()
	g.Output("y", g.Input("x", tensor.F32, 4, 2))
	_, err := batcher.ForExecutor(testkit.Must(exec.New(g)), batcher.Limits{})
	testkit.Says(t, err, `"x" is f32[4,2]`, "any size")
}

func TestRowsThatTheModelMixesRunAlone(t *testing.T) {
	rows := []exec.Inputs{{"x": tensor.Scalar[float32](2)}, {"x": tensor.Scalar[float32](4)}, {"x": tensor.Scalar[float32](8)}}
	for _, model := range []func(graph.Value) graph.Value{
		func(x graph.Value) graph.Value { return ops.Div(x, ops.ReduceMax(x)) },
		func(x graph.Value) graph.Value { return ops.Div(ops.Div(x, x), x.Dim(0)) },
	} {
		out, errs, _ := submitTogether(t, model, rows...)
		for i := range rows {
			testkit.NoError(t, errs[i])
			testkit.Same(t, out[i]["y"], tensor.Scalar[float32](1))
		}
	}
}

func TestRowsDrawApartEvenFromASeededOp(t *testing.T) {
	row := exec.Inputs{"x": tensor.Scalar[float32](0)}
	out, _, _ := submitTogether(t, func(x graph.Value) graph.Value { return ops.RandomBits(x.Graph().SeededKey(1), 0, x.Dims()...) }, row, row)
	if first := testkit.Must(tensor.At[uint64](out[0]["y"])); first == testkit.Must(tensor.At[uint64](out[1]["y"])) {
		t.Error("both rows drew", first)
	}
}

func TestABatchAxisThatIsNotTheFirstIsRefused(t *testing.T) {
	for says, second := range map[string]graph.Dim{`batch axis "batch" must be its first`: graph.Variable("batch"), "time is no batch axis": graph.Fixed(1)} {
		ports := []graph.Port{{Name: "x", DType: tensor.F32, Dims: []graph.Dim{graph.Variable("time"), second}}}
		f := testkit.Must(exec.New(graph.Func(ports, graph.Ports("y"), func(_ *graph.Graph, args []graph.Value) []graph.Value {
			return []graph.Value{ops.CumSum(args[0], 0)}
		})))
		_, err := batcher.ForExecutor(f, batcher.Limits{})
		testkit.Says(t, err, says)
	}
}

func TestZeroValuesAndANilContextAreErrors(t *testing.T) {
	for _, b := range []*batcher.Batcher[int, int]{nil, {}} {
		_, err := b.Submit(t.Context(), 1)
		testkit.Says(t, err, "not made")
		testkit.Says(t, b.Close(), "not made")
	}
	_, err := batcher.ForExecutor(new(exec.Executor), batcher.Limits{})
	testkit.Says(t, err, "exec.New")
	b := testkit.Must(batcher.New(func(_ context.Context, rows []int) ([]int, error) { return rows, nil }, batcher.Limits{}))
	defer b.Close()
	var none context.Context
	_, err = b.Submit(none, 1)
	testkit.Says(t, err, "context is nil")
}
