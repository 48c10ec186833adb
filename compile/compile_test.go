package compile_test

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/plait-go/plait/compile"
	"github.com/plait-go/plait/exec"
	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/ref"
	"github.com/plait-go/plait/internal/shape"
	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
	"github.com/plait-go/plait/threads"
)

type values = []graph.Value

func agrees(t *testing.T, g *graph.Graph, inputs []*tensor.Tensor, roundings float64, options ...exec.Option) {
	t.Helper()
	want, got := tk.Must(ref.Run(g, inputs...)), make([]*tensor.Tensor, len(g.Outputs()))
	f := tk.Must(exec.New(g, options...))
	for range 2 { // the second run finds the first's leavings in its memory
		tk.NoError(t, f.RunOrdered(t.Context(), got, inputs))
		for i := range want {
			tk.Close(t, got[i], want[i], roundings)
		}
	}
}

// grow adds a random op on square matrices. It keeps floats near one, so that roundings do not build up.
func grow(r tk.Rand, pool values, depth int) graph.Value {
	a, b := tk.Pick(r, pool...), tk.Pick(r, pool...)
	g, dtype, n := a.Graph(), a.DType(), a.Dim(0)
	tame := func(v graph.Value) graph.Value {
		if dtype.IsInteger() {
			return v
		}
		return ops.Tanh(ops.Mul(v, 1/float64(n)))
	}
	weights := func(dims ...int) graph.Value { return g.Constant(r.Tensor(dtype, dims...)) }
	nested := func(pool values) graph.Value {
		return grow(r, append(pool, grow(r, pool, depth+1)), depth+1)
	}
	choices := []func() graph.Value{
		func() graph.Value { return ops.Sub(a, ops.Max(b, 0)) },
		func() graph.Value { return tame(ops.Mul(ops.Add(a, weights(n)), b)) },
		func() graph.Value { return ops.Transpose(a) },
		func() graph.Value { return ops.Reverse(a, r.IntN(2)) },
		func() graph.Value { return ops.Reshape(ops.Reverse(ops.Reshape(a, -1), 0), n, n) },
		func() graph.Value { return ops.BroadcastTo(ops.SliceAxis(a, r.IntN(2), n-1, n), n, n) },
		func() graph.Value { return tame(ops.MatMul(a, b)) },
		func() graph.Value {
			return tame(ops.ReLU(ops.Add(ops.Add(ops.MatMul(a, ops.Transpose(weights(n, n))), weights(n)), b)))
		},
		func() graph.Value {
			groups := tk.Pick(r, 1, n)
			options := ops.ConvOptions{Windows: []ops.Window{{Padding: ops.Padding{Low: 1, High: 1}}}, Groups: groups}
			y := ops.Conv(ops.ExpandDims(a, 0), weights(3, n/groups, n), options)
			return tame(ops.Squeeze(ops.Min(ops.Add(ops.Mul(y, weights(n)), tk.Pick(r, b, weights(n))), 3), 0))
		},
		func() graph.Value {
			return tame(ops.ReduceMax(ops.Add(ops.Mul(ops.ExpandDims(a, 2), b), 1), r.IntN(3)))
		},
		func() graph.Value { return tame(ops.Add(a, ops.ReduceSum(b, r.IntN(2)))) },
		func() graph.Value { return ops.Concatenate(0, ops.SliceAxis(a, 0, 1, n), ops.SliceAxis(b, 0, 0, 1)) },
		func() graph.Value { return ops.Pad(a, 1, ops.Padding{Low: 1, High: -1}, ops.Padding{}) },
		func() graph.Value { return ops.Take(a, g.Constant(r.Indices(tensor.I32, -n, n-1, n)), r.IntN(2)) },
		func() graph.Value { return ops.Add(ops.Neg(weights(n, n)), ops.Triu(weights(n, n), 0)) },
		func() graph.Value { return ops.Barrier(a, b)[r.IntN(2)] },
		func() graph.Value {
			return ops.Cond(ops.Scalar(g, tensor.Bool, r.OneIn(2)), func() values { return values{nested(values{a, b})} }, func() values { return values{b} })[0]
		},
		func() graph.Value {
			count := r.IntN(4)
			return ops.While(values{ops.Scalar(g, tensor.I32, 0), a, b, a},
				func(s values) graph.Value { return ops.Less(s[0], count) },
				func(s values) values {
					row := ops.DynamicUpdateSlice(s[3], ops.SliceAxis(s[1], 0, 0, 1), values{s[0], s[0]})
					return values{ops.Add(s[0], 1), nested(values{s[1], s[2], b}), tk.Pick(r, s[1], s[2]), row}
				})[r.Between(1, 3)]
		},
	}
	return tk.Pick(r, choices[:len(choices)-min(depth, 2)]...)()
}

func TestRandomGraphsAgreeWithTheReferenceWithPassesOnAndOff(t *testing.T) {
	budget := tk.Must(threads.NewBudget(4))
	tk.Seeds(t, 300, func(t *testing.T, r tk.Rand) {
		dtype, n := tk.Pick(r, tensor.F32, tensor.F32, tensor.F64, tensor.I32, tensor.U8), tk.Pick(r, 1, 2, 3, 5, 5, 9, 17)
		if r.OneIn(40) {
			dtype, n = tensor.F64, 70 // large enough for threads, and for memory to be reused
		}
		inputs := []*tensor.Tensor{r.Operand(dtype, n, n), r.Operand(dtype, n, n)}
		g := tk.Graph(func(pool values) values {
			for range r.Between(1, 14) {
				pool = append(pool, grow(r, pool[max(len(pool)-4, 0):], 0))
			}
			return values{pool[len(pool)-1], tk.Pick(r, pool...), tk.Pick(r, pool...)}
		}, inputs...)
		for _, skip := range [][]string{nil, compile.Passes(), {tk.Pick(r, compile.Passes()...)}} {
			agrees(t, g, inputs, 256, exec.WithoutPasses(skip...), exec.WithThreads(budget))
		}
	})
}

var stepName = regexp.MustCompile(`(?m)^\d+: (\w+)`)

func steps(g *graph.Graph) string {
	var names []string
	for _, match := range stepName.FindAllStringSubmatch(tk.Must(compile.Compile(g, nil, compile.Options{})).String(), -1) {
		names = append(names, match[1])
	}
	return strings.Join(names, " ")
}

func TestDecomposedFormsBecomeOneStep(t *testing.T) {
	r := tk.NewRand(1)
	weights := func(x graph.Value, dims ...int) graph.Value { return x.Graph().Constant(r.Tensor(x.DType(), dims...)) }
	rowMean := func(x graph.Value) graph.Value { return ops.ExpandDims(ops.ReduceMean(x, -1), -1) }
	normal := func(x graph.Value) graph.Value {
		centred := ops.Sub(x, rowMean(x))
		return ops.Div(centred, ops.Sqrt(ops.Add(rowMean(ops.Pow(centred, 2)), 1e-5)))
	}
	cdf := func(x graph.Value, root float64) graph.Value { return ops.Add(ops.Erf(ops.Div(x, root)), 1) }
	heads := func(x graph.Value, perm ...int) graph.Value {
		return ops.Transpose(ops.Reshape(x, 2, 8, 2, 4), perm...)
	}
	for name, c := range map[string]struct {
		f    func(x graph.Value) graph.Value
		want string
	}{
		"layer norm":           {func(x graph.Value) graph.Value { return ops.Add(ops.Mul(normal(x), weights(x, 8)), weights(x, 8)) }, "layer_norm"},
		"a scale for each row": {func(x graph.Value) graph.Value { return ops.Mul(normal(x), weights(x, 8, 1)) }, "layer_norm multiply"},
		"a mean along the wrong axis": {func(x graph.Value) graph.Value {
			centred := ops.Sub(x, ops.ExpandDims(ops.ReduceMean(x, -1), -2))
			return ops.Mul(centred, ops.Rsqrt(ops.Add(rowMean(ops.Mul(centred, centred)), 1e-5)))
		}, "reduce_add divide subtract reduce_add divide fused multiply"},
		"gelu":           {func(x graph.Value) graph.Value { return ops.Mul(ops.Mul(x, cdf(x, math.Sqrt2)), 0.5) }, "gelu"},
		"gelu, reversed": {func(x graph.Value) graph.Value { return ops.Mul(ops.Mul(0.5, x), cdf(x, math.Sqrt2)) }, "gelu"},
		"gelu by tanh": {func(x graph.Value) graph.Value {
			inner := ops.Mul(ops.Add(ops.Mul(0.044715, ops.Pow(x, 3)), x), math.Sqrt(2/math.Pi))
			return ops.Mul(ops.Mul(x, 0.5), ops.Add(ops.Tanh(inner), 1))
		}, "tanh_gelu"},
		"not quite gelu": {func(x graph.Value) graph.Value { return ops.Mul(ops.Mul(x, cdf(x, 1.414)), 0.5) }, "fused"},
		"softmax": {func(x graph.Value) graph.Value {
			e := ops.Exp(ops.Sub(x, ops.ExpandDims(ops.ReduceMax(x, -1), -1)))
			return ops.Div(e, ops.ExpandDims(ops.ReduceSum(e, -1), -1))
		}, "softmax"},
		"linear": {func(x graph.Value) graph.Value {
			return ops.GELU(ops.Add(x, ops.Add(weights(x, 8), ops.MatMul(x, ops.Transpose(weights(x, 8, 8))))))
		}, "linear"},
		"convolutions between transpositions": {func(x graph.Value) graph.Value {
			conv := func(x graph.Value, size, groups int) graph.Value {
				options := ops.ConvOptions{Windows: []ops.Window{{Padding: ops.Padding{Low: size / 2, High: size / 2}}}, Groups: groups}
				y := ops.Transpose(ops.Conv(ops.Transpose(x, 0, 2, 1), ops.Mul(weights(x, size, 8/groups, 8), 0.25), options), 0, 2, 1)
				return ops.Add(ops.Mul(ops.Add(y, weights(x, 8, 1)), ops.Tanh(weights(x, 8, 1))), weights(x, 8, 1))
			}
			first := ops.Clamp(conv(ops.Transpose(x, 0, 2, 1), 3, 2), 0, 2)
			return ops.Transpose(ops.ReLU(ops.Add(conv(ops.Tanh(ops.Min(conv(first, 3, 8), 1)), 1, 1), first)), 0, 2, 1)
		}, "convolution convolution linear"},
		"a product that is read twice": {func(x graph.Value) graph.Value {
			y := ops.MatMul(x, weights(x, 8, 8))
			return ops.Mul(ops.Tanh(y), y) // whose rows are too short for an epilogue
		}, "linear fused"},
		"attention": {func(x graph.Value) graph.Value {
			scores := ops.Add(ops.Div(ops.MatMul(heads(x, 0, 2, 1, 3), heads(x, 0, 2, 3, 1)), 2), weights(x, 2, 1, 1, 8))
			return ops.Reshape(ops.Transpose(ops.MatMul(ops.Softmax(scores, -1), heads(x, 0, 2, 1, 3)), 0, 2, 1, 3), 2, 8, 8)
		}, "attention"},
		"attention with a bias and a mask": {func(x graph.Value) graph.Value {
			scores := ops.Add(ops.Add(ops.MatMul(x, ops.Transpose(x, 0, 2, 1)), weights(x, 8, 8)), x)
			return ops.MatMul(ops.Softmax(scores, -1), x)
		}, "attention"},
		"attention as PyTorch exports it, with a query that sees no key": {func(x graph.Value) graph.Value {
			mask := ops.Log(ops.Iota(x.Graph(), tensor.F32, 0, 8, 1))
			p := ops.Softmax(ops.Add(ops.MatMul(ops.Mul(x, 0.5), ops.Mul(ops.Transpose(x, 0, 2, 1), 0.25)), mask), -1)
			return ops.MatMul(ops.Select(ops.NotEqual(p, p), 0, p), x)
		}, "attention"},
		"attention whose keys are scaled before they are turned": {func(x graph.Value) graph.Value {
			return ops.MatMul(ops.Softmax(ops.MatMul(x, ops.Transpose(ops.Mul(x, 0.25), 0, 2, 1)), -1), x)
		}, "attention"},
		"one row with a bias and a residual": {func(x graph.Value) graph.Value {
			return ops.Add(ops.Add(ops.MatMul(ops.Reshape(x, 1, 128), weights(x, 128, 128)), weights(x, 128)), ops.Reshape(x, 1, 128))
		}, "linear"},
		"linear on flattened rows": {func(x graph.Value) graph.Value {
			y := ops.Add(ops.MatMul(ops.Reshape(x, 16, 8), weights(x, 8, 8)), weights(x, 8))
			return ops.Tanh(ops.Add(ops.Reshape(y, 2, 8, 8), x))
		}, "linear"},
		"duplicates and constants": {func(x graph.Value) graph.Value {
			return ops.Sub(ops.ReduceSum(ops.Mul(x, ops.Exp(weights(x, 8))), 0), ops.Mul(ops.ReduceSum(x, 0), ops.ReduceSum(x, 0)))
		}, "reduce_add reduce_add fused"},
	} {
		t.Run(name, func(t *testing.T) {
			x := r.Tensor(tensor.F32, 2, 8, 8)
			g := tk.Graph(tk.One(func(in values) graph.Value { return c.f(in[0]) }), x)
			if got := steps(g); got != c.want {
				t.Errorf("the steps are %q, want %q", got, c.want)
			}
			agrees(t, g, []*tensor.Tensor{x}, 16)
		})
	}
}

func TestCountedLoopsStopWhereTheirConditionsDo(t *testing.T) {
	for _, dtype := range []tensor.DType{tensor.I32, tensor.I64} {
		r := tk.NewRand(int(dtype))
		inputs := []*tensor.Tensor{r.Indices(dtype, -3, 0), r.Indices(dtype, 20, 30), r.Indices(dtype, 9, 12)}
		for _, limit := range []func(state, outside values) graph.Value{
			func(state, _ values) graph.Value { return state[1] },
			func(_, outside values) graph.Value { return outside[2] },
			func(state, _ values) graph.Value { return ops.Scalar(state[0].Graph(), dtype, 7) },
			func(state, _ values) graph.Value { return ops.Scalar(state[0].Graph(), dtype, -7) },
		} {
			agrees(t, tk.Graph(func(in values) values {
				return ops.While(in, func(s values) graph.Value { return ops.Less(s[0], limit(s, in)) },
					func(s values) values { return values{ops.Add(2, s[0]), ops.Sub(s[1], 1), ops.Add(s[2], s[0])} })
			}, inputs...), inputs, 0)
		}
	}
}

func TestConstantsThatDifferOnlyInTypeShareNothing(t *testing.T) {
	g := graph.New()
	want := []*tensor.Tensor{tensor.Scalar[uint8](1), tensor.Scalar(true), tensor.Scalar[int32](1), tensor.Scalar[float32](1), tensor.Vector[float32](1), tensor.Scalar[int32](0x3f800000)}
	for i, c := range want {
		g.Output(strconv.Itoa(i), ops.Max(g.Constant(c), g.Constant(c)))
	}
	out := tk.Must(tk.Must(exec.New(g)).Run(t.Context(), nil))
	for i, c := range want {
		tk.Same(t, out[strconv.Itoa(i)], c)
	}
}

func TestALongChainReusesItsMemory(t *testing.T) {
	for _, n := range []int{16, 1 << 16} {
		g := graph.New()
		x := g.Input("x", tensor.F32, n)
		for range 10000 {
			x = ops.CumSum(x, 0)
		}
		g.Output("y", x)
		if bytes := tk.Must(compile.Compile(g, nil, compile.Options{})).MemoryBytes(); bytes > 512<<10 {
			t.Errorf("a chain of %d elements takes %d bytes", n, bytes)
		}
	}
}

func TestDonatedInputsAreReadBeforeTheyAreOverwritten(t *testing.T) {
	budget := tk.Must(threads.NewBudget(4))
	tk.Seeds(t, 300, func(t *testing.T, r tk.Rand) {
		n := tk.Pick(r, 3, 3, 3, 5, 5, 5, 5, 5, 5, 48)
		inputs := []*tensor.Tensor{r.Tensor(tensor.I32, n, n), r.Tensor(tensor.I32, n, n)}
		g := tk.Graph(func(pool values) values {
			for range r.Between(0, 5) {
				pool = append(pool, grow(r, pool, 1))
			}
			return shape.Pick(slices.Repeat(pool, 2), r.Perm(2 * len(pool))[:3])
		}, inputs...)
		want, got := tk.Must(ref.Run(g, inputs...)), make([]*tensor.Tensor, 3)
		f := tk.Must(exec.New(g, exec.WithDonation("0", "1"), exec.WithDonation("1", "0"), exec.WithThreads(budget)))
		tk.NoError(t, f.RunOrdered(t.Context(), got, inputs))
		for i := range want {
			tk.Same(t, got[i], want[i])
		}
		if got[0] != inputs[1] || got[1] != inputs[0] {
			t.Error("the outputs are not the donated tensors")
		}
	})
}

func TestAnUpdateOfADonatedInputCopiesNothing(t *testing.T) {
	x := tk.NewRand(1).Tensor(tensor.F32, 8, 8)
	g := tk.Graph(func(in values) values { return values{ops.Sub(in[0], ops.Mul(in[1], 0.5)), ops.MatMul(in[0], in[1])} }, x, x)
	p := tk.Must(compile.Compile(g, nil, compile.Options{Donations: []compile.Donation{{Input: 0, Output: 0}}}))
	if strings.Contains(p.String(), "copy") || p.MemoryBytes() > 0 {
		t.Errorf("it takes %d bytes, in\n%v", p.MemoryBytes(), p)
	}
}

func TestAWeightIsStillThereAfterItWasPacked(t *testing.T) {
	r := tk.NewRand(1)
	matrix, x := r.Tensor(tensor.F32, 301, 301), r.Tensor(tensor.F32, 301)
	for _, view := range []func(graph.Value) graph.Value{ops.Conj, func(w graph.Value) graph.Value { return ops.Transpose(w) }} {
		w := tk.Must(graph.NewWeight(matrix))
		product := tk.Graph(tk.One(func(in values) graph.Value { return ops.MatMul(in[0], view(in[0].Graph().Weight(w))) }), x)
		tk.Must(compile.Compile(product, nil, compile.Options{}))
		g := graph.New()
		g.Output("w", g.Weight(w))
		tk.Same(t, tk.Must(tk.Must(exec.New(g)).Run(t.Context(), nil))["w"], matrix)
	}
}

func TestWinogradsMethodAgreesWithPlainConvolution(t *testing.T) {
	tk.Seeds(t, 20, func(t *testing.T, r tk.Rand) {
		channels, features := r.Between(32, 40), tk.Pick(r, 32, 37, 70)
		var options ops.ConvOptions
		for range 2 {
			options.Windows = append(options.Windows, ops.Window{Padding: ops.Padding{Low: r.IntN(3), High: r.IntN(3)}})
		}
		x := r.Operand(tensor.F32, 2, r.Between(11, 15), r.Between(11, 15)+tk.Pick(r, 0, 0, 90), channels)
		g := tk.Graph(tk.One(func(in values) graph.Value {
			weights := func(dims ...int) graph.Value { return in[0].Graph().Constant(r.Tensor(tensor.F32, dims...)) }
			y := ops.Conv(in[0], weights(3, 3, channels, features), options)
			return ops.Max(ops.Add(ops.Add(y, weights(features)), weights(y.Dims()...)), -20)
		}), x)
		if text := tk.Must(compile.Compile(g, nil, compile.Options{})).Explain(); !strings.Contains(text, "Winograd") {
			t.Fatalf("it is compiled as\n%s", text)
		}
		run := func(options ...exec.Option) *tensor.Tensor {
			return tk.Must(tk.Must(exec.New(g, options...)).Run(t.Context(), exec.Inputs{"0": x}))["0"]
		}
		tk.Close(t, run(), run(exec.WithoutPasses(compile.Passes()...)), 64)
	})
}

func TestASumOverAVastBroadcastIsLeftToTheRunWhichCanBeCancelled(t *testing.T) {
	g := graph.New()
	g.Output("sum", ops.ReduceSum(ops.Full(g, tensor.F32, 1, 1<<28)))
	if steps := tk.Must(compile.Compile(g, nil, compile.Options{})).String(); !strings.Contains(steps, "reduce") {
		t.Errorf("the steps are:\n%s", steps)
	}
}
