package compile_test

import (
	"strings"
	"testing"

	"github.com/plait-go/plait/compile"
	"github.com/plait-go/plait/exec"
	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/cpu/plan"
	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
	"github.com/plait-go/plait/threads"
)

// randomEnding returns an elementwise expression of y, which no fixed step of an epilogue can do.
func randomEnding(r tk.Rand, y graph.Value) graph.Value {
	constant := func(dtype tensor.DType, dims ...int) graph.Value { return y.Graph().Constant(r.Tensor(dtype, dims...)) }
	vector, whole := constant(y.DType(), y.Dim(-1)), constant(y.DType(), y.Dims()...)
	silu := ops.Mul(y, ops.Logistic(y))
	return tk.Pick(r,
		silu,
		ops.Mul(y, ops.Clamp(ops.Add(ops.Mul(y, 1.0/6), 0.5), 0, 1)),
		ops.Mul(whole, silu),
		ops.Sub(vector, y),
		ops.ReLU(ops.Add(ops.Mul(y, ops.Add(ops.Abs(vector), 2)), whole)),
		ops.Select(constant(tensor.Bool, y.Dims()...), ops.Tanh(y), vector),
	)
}

func TestAnExpressionOfAProductJoinsItAndChangesNoBit(t *testing.T) {
	if !tk.Must(plan.Active()).Compiles() {
		t.Skip("an expression needs compiled kernels")
	}
	conv := func(r tk.Rand, x graph.Value, size, stride, groups, features int) graph.Value {
		window := ops.Window{Stride: stride, Padding: ops.Padding{Low: size / 2, High: size / 2}}
		kernel := x.Graph().Constant(r.Tensor(x.DType(), size, size, x.Dim(3)/groups, features))
		y := ops.Conv(x, kernel, ops.ConvOptions{Windows: []ops.Window{window, window}, Groups: groups})
		if r.OneIn(2) {
			y = ops.Add(y, y.Graph().Constant(r.Tensor(y.DType(), features)))
		}
		if groups == 1 && size == 3 && r.OneIn(2) {
			y = ops.Add(y, y.Graph().Constant(r.Tensor(y.DType(), y.Dims()...)))
		}
		return randomEnding(r, y)
	}
	for name, c := range map[string]struct {
		dims []int
		f    func(r tk.Rand, x graph.Value) graph.Value
	}{
		"one gemm tile":       {[]int{1, 1, 3, 9}, func(r tk.Rand, x graph.Value) graph.Value { return conv(r, x, 1, 1, 1, 64) }},
		"packed weights":      {[]int{2, 9, 13, 70}, func(r tk.Rand, x graph.Value) graph.Value { return conv(r, x, 1, 1, 1, 150) }},
		"addresses":           {[]int{2, 9, 13, 6}, func(r tk.Rand, x graph.Value) graph.Value { return conv(r, x, 3, 2, tk.Pick(r, 1, 2), 38) }},
		"depthwise":           {[]int{2, 5, 7, 19}, func(r tk.Rand, x graph.Value) graph.Value { return conv(r, x, 3, 1, 19, 19) }},
		"sliding":             {[]int{2, 9, 13, 19}, func(r tk.Rand, x graph.Value) graph.Value { return conv(r, x, 7, 1, 19, 19) }},
		"Winograd":            {[]int{2, 10, 11, 32}, func(r tk.Rand, x graph.Value) graph.Value { return conv(r, x, 3, 1, 1, 35) }},
		"Winograd transforms": {[]int{1, 10, 190, 32}, func(r tk.Rand, x graph.Value) graph.Value { return conv(r, x, 3, 1, 1, 35) }},
		"separable": {[]int{2, 23, 25, 5}, func(r tk.Rand, x graph.Value) graph.Value {
			return conv(r, conv(r, conv(r, x, 1, 1, 1, 21), 3, r.Between(1, 2), 21, 21), 1, 1, 1, 17)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			tk.Seeds(t, 12, func(t *testing.T, r tk.Rand) {
				dtype := tk.Pick(r, tensor.F32, tensor.F64)
				if strings.HasPrefix(name, "Winograd") {
					dtype = tensor.F32
				}
				inputs := []*tensor.Tensor{r.Tensor(dtype, c.dims...)}
				g := tk.Graph(tk.One(func(in values) graph.Value { return c.f(r, in[0]) }), inputs...)
				text := tk.Must(compile.Compile(g, nil, compile.Options{})).Explain()
				if strings.Contains(steps(g), " ") || !strings.Contains(text, name) {
					t.Fatalf("it is compiled as\n%s", text)
				}
				want := runWith(t, g, inputs, exec.WithoutPasses("fuse epilogues"))
				for _, n := range []int{1, 7, 64} {
					tk.Same(t, runWith(t, g, inputs, exec.WithThreads(tk.Must(threads.NewBudget(n)))), want)
				}
			})
		})
	}
}
