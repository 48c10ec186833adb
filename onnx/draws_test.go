package onnx_test

import (
	"math"
	"slices"
	"testing"

	"github.com/plait-go/plait/autodiff"
	"github.com/plait-go/plait/exec"
	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/onnx"
	pb "github.com/plait-go/plait/onnx/internal/onnxtest"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/stablehlo"
	"github.com/plait-go/plait/tensor"
)

// drawingSources returns sources whose output y holds nothing but draws, each like the input x, from one node.
func drawingSources(seed ...pb.Field) map[string]graph.Source {
	draw := func(into string) pb.Field { return pb.Node("RandomUniformLike", "x", into, seed...) }
	file := func(fields ...pb.Field) []byte {
		return pb.Model(17, append(fields, pb.Inputs("x"), pb.Outputs("y"), pb.Weight("n", tensor.Scalar[int64](40)), pb.Weight("yes", tensor.Scalar(true)))...)
	}
	model := func(fields ...pb.Field) graph.Source { return testkit.Must(onnx.Parse(file(fields...))) }
	loop := func(into string) pb.Field {
		return pb.Node("Loop", "n", into, pb.Graph("body", "i go", "go r", draw("r")))
	}
	once := model(draw("y"))
	around := func(build func(g *graph.Graph, x graph.Value) graph.Value) graph.Source {
		return graph.Func(graph.Ports("x"), graph.Ports("y"), func(g *graph.Graph, args []graph.Value) []graph.Value {
			return []graph.Value{build(g, args[0])}
		})
	}
	twice := func(src graph.Source) graph.Source {
		return around(func(g *graph.Graph, x graph.Value) graph.Value {
			return ops.Concatenate(0, g.Call(src, x)[0], g.Call(src, x)[0])
		})
	}
	built := testkit.Must(graph.Build(twice(model(loop("y"))), tensor.Type{DType: tensor.F64, Dims: []int{3}}))
	return map[string]graph.Source{
		"once":        once,
		"Loop":        model(loop("y")),
		"nested Loop": model(pb.Node("Loop", "n", "y", pb.Graph("body", "j on", "on inner", loop("inner")))),
		"Scan":        model(pb.Node("Scan", "x", "y", pb.Int("num_scan_inputs", 1), pb.Graph("body", "v", "r", draw("r")))),
		"Loop that may stop": model(pb.Node("Loop", "n yes", "y", pb.Graph("body", "i go", "more r", draw("r"),
			pb.Node("ReduceMax", "r", "top"), pb.Node("Equal", "top top", "more")))),
		"Loop of growing state": model(pb.Node("Loop", "n yes first", "y", pb.Graph("body", "i go all", "go longer", draw("r"),
			pb.Node("Concat", "all r", "longer", pb.Int("axis", 0)))), pb.Node("Slice", "x zero zero", "first"), pb.Weight("zero", tensor.Vector[int64](0))),
		"stages": model(draw("r"), pb.Node("Cast", "r", "nonzero", pb.Int("to", 9)), pb.Node("Compress", "r nonzero", "y")),
		"function calls": testkit.Must(onnx.Parse(slices.Concat(
			file(pb.Node("local.Noise", "x", "a"), pb.Node("local.Noise", "x", "b"), pb.Node("Concat", "a b", "y", pb.Int("axis", 0))),
			pb.Function("Noise", "x", "r", []pb.Field{draw("r")})))),
		"calls of a model":       twice(once),
		"calls of a built graph": twice(built),
		"printed and read back": around(func(g *graph.Graph, x graph.Value) graph.Value {
			return g.Call(testkit.Must(stablehlo.Parse(testkit.Must(stablehlo.Print(built)))), x)[0]
		}),
		"a model in ops.Scan": around(func(g *graph.Graph, x graph.Value) graph.Value {
			_, stacked := ops.Scan(5, []graph.Value{x}, nil, func(carry, _ []graph.Value) (_, _ []graph.Value) { return carry, g.Call(once, x) })
			return stacked[0]
		}),
	}
}

func drawer(t *testing.T, src graph.Source) (*exec.Executor, func(options ...exec.RunOption) []float64) {
	t.Helper()
	e := testkit.Must(exec.New(src))
	t.Cleanup(func() { testkit.NoError(t, e.Close()) })
	return e, func(options ...exec.RunOption) []float64 {
		return testkit.Must(tensor.Data[float64](testkit.Must(e.Run(t.Context(), exec.Inputs{"x": tensor.Vector(1.0, 2, 3)}, options...))["y"]))
	}
}

func allDiffer(draws ...[]float64) bool {
	all := slices.Concat(draws...)
	return len(all) > 0 && len(slices.Compact(slices.Sorted(slices.Values(all)))) == len(all)
}

func TestDrawsAreNewUnlessTheRunHasASeed(t *testing.T) {
	for name, src := range drawingSources() {
		t.Run(name, func(t *testing.T) {
			e, draw := drawer(t, src)
			first := draw(exec.Seed(0))
			compilations := e.Stats().Compilations
			if !allDiffer(first, draw(), draw(), draw(exec.Seed(1)), draw(exec.Seed(0), exec.Stream(1))) {
				t.Error("a draw repeats")
			}
			if e.Stats().Compilations != compilations {
				t.Error("a new seed was compiled for")
			}
			if _, again := drawer(t, src); !slices.Equal(first, again(exec.Seed(0), exec.MaxThreads(1))) {
				t.Error("the seed does not repeat the draws")
			}
		})
	}
}

func TestASeedAttributeRepeatsRunsButNotSteps(t *testing.T) {
	for name, src := range drawingSources(pb.Float("seed", 0)) {
		t.Run(name, func(t *testing.T) {
			_, draw := drawer(t, src)
			if first := draw(); !slices.Equal(first, draw()) || !slices.Equal(first, draw(exec.Seed(3))) {
				t.Error("the attribute does not repeat the draws")
			}
			if !allDiffer(draw(), draw(exec.Stream(1))) {
				t.Error("a draw repeats")
			}
		})
	}
}

func TestOnlyNodesOfOneSeedDrawAlike(t *testing.T) {
	pair := func(a, b pb.Field) (first, second []float64) {
		_, draw := drawer(t, testkit.Must(onnx.Parse(pb.Model(17, pb.Inputs("x"), pb.Outputs("y"),
			pb.Node("RandomNormalLike", "x", "a", a), pb.Node("RandomNormalLike", "x", "b", b), pb.Node("Concat", "a b", "y", pb.Int("axis", 0))))))
		both := draw(exec.Seed(0))
		return both[:3], both[3:]
	}
	if zero := pb.Float("seed", 0); !allDiffer(pair(nil, nil)) || !allDiffer(pair(nil, zero)) || !slices.Equal(pair(zero, zero)) {
		t.Error("two nodes must draw alike if they have the same seed, and only then")
	}
}

func TestAWarmRunThatDrawsAllocatesNothing(t *testing.T) {
	if testkit.Race {
		t.Skip("the race detector empties pools at random")
	}
	e, _ := drawer(t, drawingSources()["Loop"])
	out, in := make([]*tensor.Tensor, 1), []*tensor.Tensor{tensor.Vector(1.0)}
	run := func() { testkit.NoError(t, e.RunOrdered(t.Context(), out, in, exec.Stream(2))) }
	if allocs := testing.AllocsPerRun(100, run); allocs > 0 {
		t.Errorf("a run allocates %v times", allocs)
	}
}

func TestDropoutInTrainingScalesWhatItKeeps(t *testing.T) {
	const n, ratio = 20000, 0.75
	src := testkit.Must(onnx.Parse(pb.Model(17, pb.Inputs("x ratio training"), pb.Outputs("y mask"), pb.Node("Dropout", "x ratio training", "y mask"))))
	e, _ := drawer(t, src)
	in := exec.Inputs{"x": tensor.Vector(slices.Repeat([]float32{2}, n)...), "ratio": tensor.Scalar[float32](ratio), "training": tensor.Scalar(true)}
	out, kept := testkit.Must(e.Run(t.Context(), in, exec.Seed(1))), 0.0
	y := testkit.Must(tensor.Data[float32](out["y"]))
	for i, isKept := range testkit.Must(tensor.Data[bool](out["mask"])) {
		want := float32(0)
		if isKept {
			want, kept = 8, kept+1
		}
		if y[i] != want {
			t.Fatalf("element %d is %v, want %v", i, y[i], want)
		}
	}
	if math.Abs(kept-n*(1-ratio)) > 4*math.Sqrt(n*ratio*(1-ratio)) {
		t.Errorf("it kept %v of %d", kept, n)
	}
	in["ratio"] = tensor.Scalar[float32](1)
	_, err := e.Run(t.Context(), in)
	testkit.Says(t, err, "ratio is 1")
}

func TestAGradientSeesTheDrawsOfItsForwardPass(t *testing.T) {
	// The loss is linear in x, so it equals the sum of x times its gradient.
	src := testkit.Must(onnx.Parse(pb.Model(17, pb.Inputs("x"), pb.Outputs("loss"), pb.Weight("n", tensor.Scalar[int64](4)),
		pb.Node("Loop", "n _ x", "last", pb.Graph("body", "i go v", "go next", pb.Node("RandomUniformLike", "v", "r"), pb.Node("Mul", "v r", "next"))),
		pb.Node("ReduceSum", "last", "loss", pb.Int("keepdims", 0)))))
	e, _ := drawer(t, testkit.Must(autodiff.GradSource(src, "loss", "x")))
	out := testkit.Must(e.Run(t.Context(), exec.Inputs{"x": tensor.Vector(2.0, 3)}))
	gradient := testkit.Must(tensor.Data[float64](out["grad:x"]))
	testkit.Within(t, out["loss"], tensor.Scalar(2*gradient[0]+3*gradient[1]), 1e-14)
}
