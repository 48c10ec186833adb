package graph_test

import (
	"testing"

	"github.com/plait-go/plait/exec"
	"github.com/plait-go/plait/graph"
	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

func run(t *testing.T, src graph.Source, inputs exec.Inputs) exec.Outputs {
	t.Helper()
	e, err := exec.New(src)
	tk.NoError(t, err)
	outputs, err := e.Run(t.Context(), inputs)
	tk.NoError(t, err)
	return outputs
}

func TestABodyCapturesEachOuterValueOnceAndRepeatsConstants(t *testing.T) {
	g := graph.New()
	x, two := g.Input("x", tensor.F32), ops.Scalar(g, tensor.F32, 2)
	body, captured := g.Body([]tensor.Type{x.Type()}, func(args []graph.Value) []graph.Value {
		return []graph.Value{ops.Add(ops.Mul(ops.Mul(x, x), two), args[0])}
	})
	if len(captured) != 1 || captured[0] != x || len(g.Nodes()) != 2 {
		t.Fatalf("the body captured %v, and left the graph with %d nodes", captured, len(g.Nodes()))
	}
	tk.Same(t, run(t, body, exec.Inputs{"0": tensor.Scalar[float32](1), "1": tensor.Scalar[float32](3)})["0"], tensor.Scalar[float32](19))
}

func TestABodyWithOtherOperandsForgetsWhatItCaptured(t *testing.T) {
	for _, first := range []float64{0, 1, 2} {
		g := graph.New()
		x, known := g.Input("x", tensor.F32), ops.Add(ops.Scalar(g, tensor.F32, first), 0)
		branch := func() []graph.Value { return []graph.Value{ops.Add(ops.Mul(ops.Pow(x, known), known), known)} }
		node := ops.Switch(g.Input("i", tensor.I32), branch)[0].Node()
		g.Output("y", g.Apply(node.Op(), node.Operand(0), x, g.Input("other", tensor.F32)))
		got := run(t, g, exec.Inputs{"x": tensor.Scalar[float32](2), "i": tensor.Scalar[int32](0), "other": tensor.Scalar[float32](3)})
		tk.Close(t, got["y"], tensor.Scalar[float32](27), 4)
	}
}

func TestAScalarBodyReadsPartOfAComputedConstant(t *testing.T) {
	g := graph.New()
	limits := ops.Neg(g.Constant(tensor.Vector(-1.0, -5)))
	g.Output("y", ops.Reduce([]graph.Value{g.Input("x", tensor.F64, 3)}, []graph.Value{ops.Scalar(g, tensor.F64, 0)}, []int{0},
		func(v []graph.Value) []graph.Value {
			return []graph.Value{ops.Min(ops.Add(v[0], v[1]), ops.Reshape(ops.SliceAxis(limits, 0, 1, 2)))}
		})[0])
	tk.Same(t, run(t, g, exec.Inputs{"x": tensor.Vector(2.0, 2, 2)})["y"], tensor.Scalar(5.0))
}
