package recurrence_test

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/plait-go/plait/compile"
	"github.com/plait-go/plait/exec"
	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/cpu/cputest"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/cpu/recurrence"
	"github.com/plait-go/plait/internal/fold"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/ref"
	"github.com/plait-go/plait/internal/sched"
	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

type values = []graph.Value

const pass = "fuse small loops"

func compilingTargets(t *testing.T) (targets []plan.Target) {
	for _, target := range plan.Targets() {
		if target.Compiles() {
			targets = append(targets, target)
		}
	}
	if len(targets) == 0 {
		t.Skip("no code is generated here")
	}
	return targets
}

// loopCase is the While that gives a function's first result, with its operands.
type loopCase struct {
	op                prim.While
	operands, results []*tensor.Tensor
}

func newLoopCase(f tk.Func, inputs ...*tensor.Tensor) (c loopCase) {
	node := tk.Graph(f, inputs...).Results()[0].Node()
	c.op, _ = node.Op().(prim.While)
	for _, v := range node.AllOperands() {
		if v.Node().IsInput() {
			c.operands = append(c.operands, inputs[v.Node().ID()])
		} else {
			c.operands = append(c.operands, tk.Must(new(fold.Folder).Tensor(v)))
		}
	}
	for _, v := range node.Results() {
		c.results = append(c.results, tk.NewRand(1).Tensor(v.DType(), v.Dims()...))
	}
	return c
}

func (c loopCase) plan(target plan.Target) (*plan.Plan, error) {
	return recurrence.Plan(target, c.op, tk.Layouts(c.results...), tk.Layouts(c.operands...))
}

func (c loopCase) run(t *testing.T, p *plan.Plan) []*tensor.Tensor {
	return cputest.Guarded(t, c.results, c.operands, func() error { return p.Run(t.Context(), sched.NewBudget(3), c.results, c.operands) })
}

func execute(t *testing.T, f tk.Func, inputs []*tensor.Tensor, options ...exec.Option) (results []*tensor.Tensor) {
	e := tk.Must(exec.New(tk.Graph(f, inputs...), options...))
	defer func() { tk.NoError(t, e.Close()) }()
	in := exec.Inputs{}
	for i, x := range inputs {
		in[strconv.Itoa(i)] = x
	}
	out := tk.Must(e.Run(t.Context(), in))
	for i := range len(out) {
		results = append(results, tk.Must(out[strconv.Itoa(i)].Clone()))
	}
	return results
}

func same(t *testing.T, got, want []*tensor.Tensor) {
	t.Helper()
	for i := range want {
		tk.Same(t, got[i], want[i])
	}
}

func TestRandomLoopsAgreeWithTheReferenceAndTheGeneralPath(t *testing.T) {
	targets, tried, taken := compilingTargets(t), 0, 0
	tk.Seeds(t, 200, func(t *testing.T, r tk.Rand) {
		f, inputs := randomLoop(r)
		want, c := tk.Reference(f, inputs...), newLoopCase(f, inputs...)
		same(t, execute(t, f, inputs), want)
		same(t, execute(t, f, inputs, exec.WithoutPasses(pass)), want)
		for _, target := range targets {
			p, err := c.plan(target)
			t.Log(target, tk.Layouts(inputs...), err)
			tried++
			if err == nil {
				taken++
				same(t, c.run(t, p), want)
			}
		}
	})
	if 4*taken < 3*tried {
		t.Errorf("only %d of %d loops became kernels", taken, tried)
	}
}

// count repeats a step as often as an i64 says.
func count(times graph.Value, state values, step func(i graph.Value, state values) values) values {
	n := len(state)
	return ops.While(append(state, ops.Scalar(times.Graph(), tensor.I64, 0)),
		func(s values) graph.Value { return ops.Less(s[n], times) },
		func(s values) values { return append(step(s[n], s[:n:n]), ops.Add(s[n], 1)) })
}

func scramble(i graph.Value, s values) values { return values{ops.Add(ops.Mul(s[0], 31), i)} }

// nested runs loops in a loop in a loop, and adds to its history after them.
func nested(in values) values {
	return count(in[2], values{in[0], in[1]}, func(i graph.Value, s values) values {
		x := count(in[3], s[:1:1], func(_ graph.Value, s values) values {
			return count(in[4], count(in[5], s, scramble)[:1], scramble)[:1]
		})[0]
		at := values{i, ops.Scalar(i.Graph(), tensor.I64, 0)}
		return values{x, ops.DynamicUpdateSlice(s[1], ops.Add(ops.DynamicSlice(s[1], at, []int{1, x.Len()}), x), at)}
	})
}

func nestedInputs(items int, counts ...int64) []*tensor.Tensor {
	r := tk.NewRand(1)
	inputs := []*tensor.Tensor{r.Tensor(tensor.I64, items), r.Tensor(tensor.I64, 13, items)}
	for _, n := range counts {
		inputs = append(inputs, tensor.Scalar(n))
	}
	return inputs
}

func TestInterruptedLoopsGoOnWhereTheyStopped(t *testing.T) {
	for _, counts := range [][]int64{{9000, 1, 1, 0}, {2, 4000, 2, 1}, {2, 2, 9000, 7000}, {20, 10, 30, 20}} {
		for _, items := range []int{3, 41} {
			inputs := nestedInputs(items, counts...)
			want, c := execute(t, nested, inputs, exec.WithoutPasses(pass)), newLoopCase(nested, inputs...)
			for _, target := range compilingTargets(t) {
				same(t, c.run(t, tk.Must(c.plan(target))), want)
			}
		}
	}
}

// impatient is a context that ends when it has been asked some times.
type impatient struct {
	context.Context //nolint:containedctx // it is one
	cancel          context.CancelFunc
	left            atomic.Int64
}

func (c *impatient) ask() {
	if c.left.Add(-1) == 0 {
		c.cancel()
	}
}

func (c *impatient) Done() <-chan struct{} {
	c.ask()
	return c.Context.Done()
}

func (c *impatient) Err() error {
	c.ask()
	return c.Context.Err()
}

func TestEndlessLoopsNoticeCancellation(t *testing.T) {
	const forever = 1 << 62
	for _, counts := range [][]int64{{forever, 0, 0, 0}, {1, forever, 1, 1}, {1, 1, forever, 1}} {
		for _, target := range compilingTargets(t) {
			c, ctx := newLoopCase(nested, nestedInputs(3, counts...)...), new(impatient)
			ctx.Context, ctx.cancel = context.WithCancel(t.Context())
			ctx.left.Store(50)
			if err := tk.Must(c.plan(target)).Run(ctx, nil, c.results, c.operands); !errors.Is(err, context.Canceled) {
				t.Errorf("%v with counts %v: got %v", target, counts, err)
			}
		}
	}
}

func TestAnIndexOutOfRangeIsAnError(t *testing.T) {
	f := func(in values) values {
		return count(in[1], values{in[1]}, func(i graph.Value, s values) values { return values{ops.Add(s[0], ops.Take(in[0], ops.Neg(i), 0))} })
	}
	c := newLoopCase(f, tk.NewRand(1).Tensor(tensor.I64, 5000), tensor.Scalar[int64](1<<62))
	for _, target := range compilingTargets(t) {
		err := tk.Must(c.plan(target)).Run(t.Context(), nil, c.results, c.operands)
		tk.Says(t, err, "index -5001", "size 5000")
		if !errors.Is(err, tensor.ErrOutOfBounds) {
			t.Errorf("got %v", err)
		}
	}
}

// The bodies here are of floats, for which the order of a sum matters a little.
func TestUsualBodiesBecomeKernels(t *testing.T) {
	r := tk.NewRand(2)
	zero := func(i graph.Value) graph.Value { return ops.Scalar(i.Graph(), tensor.I64, 0) }
	for name, step := range map[string]func(i, x, w graph.Value) graph.Value{
		"a recurrent layer": func(_, x, w graph.Value) graph.Value {
			return ops.Add(w, ops.Tanh(ops.MatMul(ops.SliceAxis(x, 0, 0, 1), w)))
		},
		"a matrix by a vector": func(i, x, w graph.Value) graph.Value {
			return ops.Add(w, ops.Cos(ops.MatMul(x, ops.Reshape(ops.DynamicSlice(x, values{i, zero(i)}, []int{1, 12}), 12))))
		},
		"a softmax": func(_, x, w graph.Value) graph.Value { return ops.Softmax(ops.Add(x, w), 1) },
		"a reduction by any body": func(i, x, w graph.Value) graph.Value {
			return ops.Add(w, ops.Reduce(values{x}, values{ops.Convert(i, x.DType())}, []int{0}, func(a values) values { return values{ops.Cos(ops.Sub(a[0], a[1]))} })[0])
		},
		"a scan": func(_, x, w graph.Value) graph.Value {
			_, stacked := ops.Scan(12, values{ops.ReduceMin(w, 0)}, values{x}, func(carry, entries values) (next, outputs values) {
				return values{ops.Sin(ops.Add(carry[0], entries[0]))}, carry
			})
			return stacked[0]
		},
		"an update in a branch": func(i, x, w graph.Value) graph.Value {
			update := func() values { return values{ops.DynamicUpdateSlice(x, ops.SliceAxis(w, 0, 0, 2), values{i, zero(i)})} }
			return ops.Cond(ops.NotEqual(i, 1), update, func() values { return values{x} })[0]
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := func(in values) values {
				return count(in[2], in[:1:1], func(i graph.Value, s values) values { return values{step(i, s[0], in[1])} })
			}
			c := newLoopCase(f, r.Operand(tensor.F32, 12, 12), r.Operand(tensor.F32, 12, 12), tensor.Scalar[int64](3))
			want := tk.Must(ref.Apply(c.op, c.operands...))
			for _, target := range compilingTargets(t) {
				p := tk.Must(c.plan(target))
				tk.Within(t, c.run(t, p)[0], want[0], 1e-4)
				if allocs := testing.AllocsPerRun(5, func() { tk.NoError(t, p.Run(t.Context(), nil, c.results, c.operands)) }); allocs > 0 && !tk.Race {
					t.Errorf("a run allocates %v times", allocs)
				}
			}
		})
	}
}

func TestOtherLoopsSayWhyTheyAreLeft(t *testing.T) {
	if !tk.Must(plan.Active()).Compiles() {
		t.Skip("no code is generated here")
	}
	for reason, step := range map[string]func(i, x graph.Value) graph.Value{
		"works on all of a f32[5000]": func(_, x graph.Value) graph.Value { return ops.Reverse(x, 0) },
		"after it has updated it": func(i, x graph.Value) graph.Value {
			changed := ops.DynamicUpdateSlice(x, ops.SliceAxis(x, 0, 9, 11), values{i})
			return ops.DynamicUpdateSlice(changed, ops.DynamicSlice(x, values{i}, []int{2}), values{ops.Add(i, 5)})
		},
	} {
		f := func(in values) values {
			return count(in[1], in[:1:1], func(i graph.Value, s values) values { return values{step(i, s[0])} })
		}
		inputs := []*tensor.Tensor{tk.NewRand(1).Tensor(tensor.F32, 5000), tensor.Scalar[int64](3)}
		if text := tk.Must(compile.Compile(tk.Graph(f, inputs...), nil, compile.Options{})).Explain(); !strings.Contains(text, reason) {
			t.Errorf("want %q in\n%s", reason, text)
		}
		same(t, execute(t, f, inputs), tk.Reference(f, inputs...))
	}
}
