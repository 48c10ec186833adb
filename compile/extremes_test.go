package compile_test

import (
	"errors"
	"math"
	"testing"

	"github.com/plait-go/plait/compile"
	"github.com/plait-go/plait/exec"
	"github.com/plait-go/plait/graph"
	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

func constantOf(like graph.Value, dims []int, elements ...float32) graph.Value {
	return like.Graph().Constant(tk.Of(dims, elements...))
}

func runWith(t *testing.T, g *graph.Graph, inputs []*tensor.Tensor, options ...exec.Option) *tensor.Tensor {
	t.Helper()
	out := make([]*tensor.Tensor, 1)
	tk.NoError(t, tk.Must(exec.New(g, options...)).RunOrdered(t.Context(), out, inputs))
	return out[0]
}

func TestNoRewriteSpoilsAFiniteResult(t *testing.T) {
	const huge = 3e38
	scaled := func(weight, scale float32) func(x graph.Value) graph.Value {
		return func(x graph.Value) graph.Value {
			return ops.Mul(ops.MatMul(x, constantOf(x, []int{2, 2}, weight, weight, weight, weight)), constantOf(x, []int{2}, scale, scale))
		}
	}
	ones := func(x graph.Value) graph.Value { return constantOf(x, []int{2, 2}, 1, 1, 1, 1) }
	row := func(x graph.Value, value float32) graph.Value { return constantOf(x, []int{2}, value, value) }
	scaledAttention := func(queries int) func(x graph.Value) graph.Value {
		return func(x graph.Value) graph.Value {
			q := ops.Add(ops.BroadcastTo(x, queries, 2), ops.Iota(x.Graph(), tensor.F32, 0, queries, 2))
			return ops.MatMul(ops.Softmax(ops.MatMul(ops.Mul(q, 0.125), ops.Mul(ops.Transpose(q), 0.125)), -1), q)
		}
	}
	rowMean := func(x graph.Value) graph.Value { return ops.ExpandDims(ops.ReduceMean(x, -1), -1) }
	for name, c := range map[string]struct {
		f    func(x graph.Value) graph.Value
		x    [2]float32
		want float32
	}{
		"a scale that overflows its weights":      {scaled(0x1p100, 0x1p40), [2]float32{0x1p-101, 0x1p-101}, 0x1p40},
		"a scale that overflows cancelling terms": {scaled(1, 8), [2]float32{huge, -huge}, 0},
		"a scale under which its weights vanish":  {scaled(0x1p-80, 0x1p-80), [2]float32{0x1p120, 0}, 0x1p-40},
		"two biases whose sum overflows": {func(x graph.Value) graph.Value {
			return ops.Add(ops.Add(ops.MatMul(x, ones(x)), row(x, huge)), row(x, huge))
		}, [2]float32{-huge, 0}, huge},
		"a bias after a residual": {func(x graph.Value) graph.Value {
			return ops.Add(ops.Add(ops.MatMul(x, constantOf(x, []int{2, 2}, 1, 0, 0, 1)), ops.Neg(x)), row(x, huge))
		}, [2]float32{huge, huge}, huge},
		"one scaled query":    {scaledAttention(1), [2]float32{0x1p65, 0x1p65}, 0x1p65},
		"many scaled queries": {scaledAttention(8), [2]float32{0x1p65, 0x1p65}, 0x1p65},
		"two masks whose sum overflows": {func(x graph.Value) graph.Value {
			scores := ops.Add(ops.Add(ops.MatMul(x, ones(x)), row(x, -huge)), row(x, -huge))
			return ops.MatMul(ops.Softmax(scores, -1), ones(x))
		}, [2]float32{huge, 0}, 1},
		"gelu far below zero": {func(x graph.Value) graph.Value {
			return ops.Mul(ops.Mul(x, 0.5), ops.Add(ops.Erf(ops.Div(x, math.Sqrt2)), 1))
		}, [2]float32{-huge, -1e20}, 0},
		"gelu far above zero": {func(x graph.Value) graph.Value {
			return ops.Mul(ops.Mul(x, 0.5), ops.Add(ops.Erf(ops.Div(x, math.Sqrt2)), 1))
		}, [2]float32{huge, huge}, huge},
		"gelu by tanh far above zero": {func(x graph.Value) graph.Value {
			inner := ops.Mul(ops.Add(ops.Mul(0.044715, ops.Pow(x, 3)), x), math.Sqrt(2/math.Pi))
			return ops.Mul(ops.Mul(x, 0.5), ops.Add(ops.Tanh(inner), 1))
		}, [2]float32{huge, huge}, huge},
		"softmax over the whole range": {func(x graph.Value) graph.Value {
			e := ops.Exp(ops.Sub(x, ops.ExpandDims(ops.ReduceMax(x, -1), -1)))
			return ops.ReduceSum(ops.Div(e, ops.ExpandDims(ops.ReduceSum(e, -1), -1)))
		}, [2]float32{huge, -huge}, 1},
		"a layer norm whose variance overflows": {func(x graph.Value) graph.Value {
			centred := ops.Sub(x, rowMean(x))
			return ops.ReduceSum(ops.Div(centred, ops.Sqrt(ops.Add(rowMean(ops.Mul(centred, centred)), 1e-5))))
		}, [2]float32{huge, -huge}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			x := tk.Of([]int{1, 2}, c.x[:]...)
			got := runWith(t, tk.Graph(tk.One(func(in values) graph.Value { return c.f(in[0]) }), x), []*tensor.Tensor{x})
			for _, element := range tk.Must(tensor.Data[float32](got)) {
				if element != c.want {
					t.Fatalf("got %v, want %v", element, c.want)
				}
			}
		})
	}
}

func TestAnOutlierStaysInItsWindowsOfWinogradsMethod(t *testing.T) {
	const channels, features = 32, 35
	tk.Seeds(t, 40, func(t *testing.T, r tk.Rand) {
		var options ops.ConvOptions
		for range 2 {
			options.Windows = append(options.Windows, ops.Window{Padding: ops.Padding{Low: r.IntN(3), High: r.IntN(3)}})
		}
		x, kernel := r.Tensor(tensor.F32, 2, r.Between(13, 17), r.Between(13, 17)+tk.Pick(r, 0, 0, 0, 60), channels), r.Tensor(tensor.F32, 3, 3, channels, features)
		pixels, weights := tk.Must(tensor.Data[float32](x)), tk.Must(tensor.Data[float32](kernel))
		pixels[r.IntN(len(pixels))] = tk.Pick(r, 1e7, -1e20, -3.4e38, float32(math.Inf(1)), float32(math.NaN()))
		if r.OneIn(4) { // only the transform of the pixels would overflow
			for i := range pixels {
				pixels[i] = 1e38
			}
			for i := range weights {
				weights[i] = 1e-20 * max(weights[i], -weights[i])
			}
		}
		inputs := []*tensor.Tensor{r.Scattered(x)}
		g := tk.Graph(tk.One(func(in values) graph.Value {
			y := ops.Conv(in[0], in[0].Graph().Constant(kernel), options)
			y = ops.Add(y, y.Graph().Constant(r.Tensor(tensor.F32, features)))
			return ops.Max(ops.Add(y, y.Graph().Constant(r.Tensor(tensor.F32, y.Dims()...))), -20)
		}), x)
		tk.Says(t, errors.New(tk.Must(compile.Compile(g, nil, compile.Options{})).Explain()), "Winograd")
		got := tk.Must(tensor.Data[float32](runWith(t, g, inputs)))
		for i, want := range tk.Must(tensor.Data[float32](runWith(t, g, inputs, exec.WithoutPasses(compile.Passes()...)))) {
			g, w := float64(got[i]), float64(want)
			if near := math.Abs(g-w) <= 1e-3*max(1, math.Abs(w)); !near && g != w && !(math.IsNaN(g) && math.IsNaN(w)) {
				t.Fatalf("element %d is %v, want %v", i, g, w)
			}
		}
	})
}

func TestFoldingLeavesTheErrorsOfABodyToTheRunThatReachesIt(t *testing.T) {
	outside := func(g *graph.Graph) graph.Value {
		return ops.Take(g.Constant(tk.Of[float32]([]int{2, 2}, 1, 2, 3, 4)), g.Constant(tensor.Scalar[int64](7)), 1)
	}
	for name, f := range map[string]func(taken, x graph.Value) values{
		"branch": func(taken, x graph.Value) values {
			return ops.Cond(taken, func() values { return values{outside(x.Graph())} }, func() values { return values{x} })
		},
		"loop": func(taken, x graph.Value) values {
			return ops.While(values{taken, x}, func(state values) graph.Value { return state[0] },
				func(state values) values { return values{ops.Not(state[0]), ops.Add(state[1], outside(x.Graph()))} })[1:]
		},
	} {
		t.Run(name, func(t *testing.T) {
			x := tensor.Vector[float32](5, 6)
			g := tk.Graph(func(in values) values { return f(in[0], in[1]) }, tensor.Scalar(false), x)
			tk.Same(t, runWith(t, g, []*tensor.Tensor{tensor.Scalar(false), x}), x)
			_, err := tk.Must(exec.New(g)).Run(t.Context(), exec.Inputs{"0": tensor.Scalar(true), "1": x})
			tk.Says(t, err, "index 7")
		})
	}
}
