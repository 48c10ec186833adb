package lower_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/plait-go/plait/cache"
	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/cpu/cputest"
	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/lower"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
	"github.com/plait-go/plait/threads"
)

type values = []graph.Value

func newCache() *lower.Cache { return lower.NewCache(lower.DefaultLimits()) }

func runPlan(ctx context.Context, plans *lower.Cache, budget *threads.Context, op lower.Op, results, operands []*tensor.Tensor) error {
	plan, err := plans.Plan(op, tk.Layouts(results...), tk.Layouts(operands...))
	if err != nil {
		return err
	}
	return plan.Run(ctx, budget, results, operands)
}

func into(t *testing.T, op lower.Op, result *tensor.Tensor, operands ...*tensor.Tensor) error {
	return runPlan(t.Context(), newCache(), threads.Ambient(), op, []*tensor.Tensor{result}, operands)
}

func runGuarded(t *testing.T, plans *lower.Cache, op lower.Op, results, operands []*tensor.Tensor) []*tensor.Tensor {
	t.Helper()
	return cputest.Guarded(t, results, operands, func() error { return runPlan(t.Context(), plans, threads.Ambient(), op, results, operands) })
}

func TestAPlanRunsWithoutAllocating(t *testing.T) {
	if tk.Race {
		t.Skip("the race detector empties pools at random")
	}
	x := []*tensor.Tensor{tensor.Vector[float32](1, 2)}
	p, ctx := tk.Must(newCache().Plan(lower.Unary(ops.Neg), tk.Layouts(x...), tk.Layouts(x...))), t.Context()
	if allocs := testing.AllocsPerRun(20, func() { tk.NoError(t, p.Run(ctx, threads.Serial(), x, x)) }); allocs > 0 {
		t.Errorf("it allocates %v times", allocs)
	}
}

func TestDotScalesConjugatesAndAccumulates(t *testing.T) {
	tk.Seeds(t, 200, func(t *testing.T, r tk.Rand) {
		dtype, m, n, k := r.DType(cputest.IsNumber), r.Size(), r.Size(), tk.Pick(r, r.Size(), r.Size(), 130)
		s := lower.Scaling{Alpha: tk.Pick[complex128](r, 1, 2, 0), Beta: tk.Pick[complex128](r, 0, 1, 3), ConjLHS: r.OneIn(2), ConjRHS: r.OneIn(2)}
		if dtype.IsComplex() && r.OneIn(2) {
			s.Alpha, s.Beta = 2-1i, 1i
		}
		a, b, c := r.Operand(dtype, m, k), r.Operand(dtype, k, n), r.Scattered(r.Tensor(dtype, m, n))
		want := tk.Reference(tk.One(func(in values) graph.Value {
			for i, conjugate := range []bool{s.ConjLHS, s.ConjRHS} {
				if conjugate {
					in[i] = ops.Conj(in[i])
				}
			}
			return ops.Add(ops.Mul(ops.MatMul(in[0], in[1]), s.Alpha), ops.Mul(in[2], s.Beta))
		}), a, b, c)[0]
		op := lower.Dot(ops.DotAxes{LHSContract: []int{1}, RHSContract: []int{0}}, s)
		tk.Close(t, runGuarded(t, newCache(), op, []*tensor.Tensor{c}, []*tensor.Tensor{a, b})[0], want, map[bool]float64{true: 2, false: 32}[dtype.Size() == 2])
	})
}

func TestUpdatesInPlaceAtAnyAlignment(t *testing.T) {
	r := tk.NewRand(1)
	for _, f := range listOf(ops.Add, ops.Sub, ops.Mul, ops.Min, ops.Max) {
		for offset := range 17 {
			a, b := tk.Must(r.Tensor(tensor.F32, 200).View(offset, []int{2, 83}, []int{83, 1})), r.Operand(tensor.F32, 83)
			want := tk.Reference(tk.One(func(in values) graph.Value { return f(in[0], in[1]) }), a, b)[0]
			tk.NoError(t, into(t, lower.Binary(f), a, a, b))
			tk.Same(t, a, want)
		}
	}
}

func TestBadViewsAreRefusedBeforeAnythingIsWritten(t *testing.T) {
	memory := tk.NewRand(1).Tensor(tensor.F32, 64)
	before := cputest.Buffer(memory)
	view := func(offset int, strides ...int) *tensor.Tensor {
		return tk.Must(memory.View(offset, []int{3, 3}, strides))
	}
	other := tk.NewRand(2).Tensor(tensor.F32, 3, 3)
	for name, c := range map[string]struct {
		op   lower.Op
		dst  *tensor.Tensor
		a    *tensor.Tensor
		want error
	}{
		"repeated rows":        {lower.Binary(ops.Add), view(0, 0, 1), other, lower.ErrSelfOverlap},
		"rows that overlap":    {lower.Binary(ops.Add), view(0, 2, 1), other, lower.ErrSelfOverlap},
		"shifted operand":      {lower.Binary(ops.Add), view(0, 3, 1), view(1, 3, 1), lower.ErrOverlap},
		"transposed operand":   {lower.Binary(ops.Add), view(0, 3, 1), view(0, 1, 3), lower.ErrOverlap},
		"product in place":     {lower.Binary(ops.MatMul), view(0, 3, 1), view(0, 3, 1), lower.ErrOverlap},
		"result of wrong type": {lower.Binary(ops.Less), view(0, 3, 1), other, lower.ErrMismatch},
	} {
		if err := into(t, c.op, c.dst, c.a, other); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
	plan := tk.Must(newCache().Plan(lower.Copy(), tk.Layouts(other), tk.Layouts(other)))
	for _, dst := range []*tensor.Tensor{view(0, 1, 3), memory, nil} {
		if err := plan.Run(t.Context(), nil, []*tensor.Tensor{dst}, []*tensor.Tensor{other}); !errors.Is(err, lower.ErrMismatch) {
			t.Errorf("into %v: got %v, want a mismatch", dst, err)
		}
	}
	if !bytes.Equal(cputest.Buffer(memory), before) {
		t.Error("a refused run wrote to its result")
	}
	// The two halves of a matrix interleave, and share nothing.
	tk.NoError(t, into(t, lower.Copy(), view(0, 6, 1), view(3, 6, 1)))
}

func TestKnownFaultsOfOtherEngines(t *testing.T) {
	reduced := func(f func(graph.Value, ...int) graph.Value, x *tensor.Tensor, axis int, dims ...int) *tensor.Tensor {
		got := tk.Must(tensor.Zeros(x.DType(), dims...))
		tk.NoError(t, into(t, lower.Unary(func(v graph.Value) graph.Value { return f(v, axis) }), got, x))
		return got
	}
	nan := float32(math.NaN())
	for n := 1; n <= 70; n++ {
		for position := range n {
			x := slices.Repeat([]float32{3}, n)
			x[position] = nan
			tk.Same(t, reduced(ops.ReduceMax, tensor.Vector(x...), 0), tensor.Scalar(nan))
			tk.Same(t, reduced(ops.ReduceMin, tensor.Vector(x...), 0), tensor.Scalar(nan))
		}
	}

	const many = 1 << 25
	ones := tensor.Vector(slices.Repeat([]float32{1}, 16)...)
	tk.Same(t, reduced(ops.ReduceSum, tk.Must(ones.View(0, []int{many}, []int{0})), 0), tensor.Scalar[float32](many))
	if !testing.Short() {
		tk.Same(t, reduced(ops.ReduceSum, tk.Must(ones.View(0, []int{many, 16}, []int{0, 1})), 0, 16), tensor.Vector(slices.Repeat([]float32{many}, 16)...))
	}

	used := tk.Of([]int{16, 16}, slices.Repeat([]float32{nan}, 256)...)
	tk.NoError(t, into(t, lower.Binary(ops.MatMul), used, tk.Of[float32]([]int{16, 0}), tk.Of[float32]([]int{0, 16})))
	tk.Same(t, used, tk.Must(tensor.Zeros(tensor.F32, 16, 16)))

	m, x, seven := ops.IndexMap{CollapsedAxes: []int{0}, IndexedAxes: []int{0}}, tensor.Vector[int32](10, 11, 12, 13), tensor.Scalar[uint8](7)
	got := tensor.Scalar[int32](0)
	tk.NoError(t, into(t, lower.Binary(func(x, i graph.Value) graph.Value { return ops.Gather(x, i, m, []int{1}) }), got, x, seven))
	tk.Same(t, got, tensor.Scalar[int32](13))
	tk.NoError(t, into(t, lower.Nary(tk.One(func(in values) graph.Value { return ops.Scatter(in[0], in[1], in[2], m, ops.UpdateSet) })), x, x, seven, tensor.Scalar[int32](0)))
	tk.Same(t, x, tensor.Vector[int32](10, 11, 12, 13))
	if err := into(t, lower.Binary(func(x, i graph.Value) graph.Value { return ops.Take(x, i, 0) }), got, x, seven); !errors.Is(err, tensor.ErrOutOfBounds) {
		t.Errorf("Take at 7 of 4: got %v", err)
	}

	quotients := tensor.Vector[int32](0, 0)
	tk.NoError(t, into(t, lower.Binary(ops.Div), quotients, tensor.Vector[int32](5, math.MinInt32), tensor.Vector[int32](0, -1)))
	tk.Same(t, quotients, tensor.Vector[int32](-1, math.MinInt32))
}

func TestPlansAreKeyedByAllThatTheyDependOn(t *testing.T) {
	plans, dims := newCache(), []int{4, 4}
	layout := tensor.Type{DType: tensor.F32, Dims: dims}.RowMajor()
	plan := func(op lower.Op, operand tensor.Layout) *lower.Plan {
		return tk.Must(plans.Plan(op, []tensor.Layout{{Type: tensor.Type{DType: operand.DType, Dims: []int{4, 4}}, Strides: []int{4, 1}}}, []tensor.Layout{operand}))
	}
	plus := func(n int) lower.Op { return lower.Unary(func(x graph.Value) graph.Value { return ops.Add(x, n) }) }
	first := plan(plus(1), layout)
	dims[0] = 9
	layout.Dims = []int{4, 4}
	if plan(plus(1), layout) != first {
		t.Error("an equal op missed the cache")
	}
	for _, other := range []*lower.Plan{
		plan(plus(2), layout), plan(plus(1).Accumulating(), layout), plan(plus(1), tensor.Layout{Type: layout.Type, Strides: []int{1, 4}}),
		plan(plus(1), tensor.Type{DType: tensor.I32, Dims: layout.Dims}.RowMajor()),
	} {
		if other == first {
			t.Error("a different op hit the cache")
		}
	}
	if stats := plans.Stats(); stats.Hits != 1 || stats.Misses != 5 || stats.Entries != 5 {
		t.Errorf("got %+v", stats)
	}
	// The plan still has the dims that it was made from, and outlives its cache entry.
	plans.SetLimits(cache.Limits{})
	x := tk.Must(tensor.Zeros(tensor.F32, 4, 4))
	tk.NoError(t, first.Run(t.Context(), nil, []*tensor.Tensor{x}, []*tensor.Tensor{x}))
	tk.Same(t, x, tk.Of([]int{4, 4}, slices.Repeat([]float32{1}, 16)...))
}

func TestOneKeyCompilesOnceAndIsChargedByRank(t *testing.T) {
	charged := func(rank int) int {
		plans, layouts := newCache(), []tensor.Layout{tensor.Type{DType: tensor.F32, Dims: slices.Repeat([]int{1}, rank)}.RowMajor()}
		var racers sync.WaitGroup
		for range 16 {
			racers.Go(func() { tk.Must(plans.Plan(lower.Unary(ops.Exp), layouts, layouts)) })
		}
		racers.Wait()
		if stats := plans.Stats(); stats.Misses != 1 || stats.Hits != 15 {
			t.Errorf("got %+v, want one miss", stats)
		}
		return plans.Stats().RetainedBytes
	}
	if low, high := charged(1), charged(64); low >= high {
		t.Errorf("rank 1 is charged %d bytes, and rank 64 %d", low, high)
	}
}

func listOf(f ...func(a, b graph.Value) graph.Value) []func(a, b graph.Value) graph.Value { return f }
