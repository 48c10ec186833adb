package graph_test

import (
	"errors"
	"testing"

	gonum "gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/topo"

	"github.com/plait-go/plait/exec"
	"github.com/plait-go/plait/graph"
	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

func double() graph.Source {
	return graph.Func([]graph.Port{{Name: "x", DType: tensor.F32, Dims: []graph.Dim{graph.Variable("n")}}}, graph.Ports("y"),
		func(_ *graph.Graph, x []graph.Value) []graph.Value { return []graph.Value{ops.Add(x[0], x[0])} })
}

func TestMistakesStickToTheGraph(t *testing.T) {
	nothing := func(*graph.Graph, []graph.Value) []graph.Value { return nil }
	for want, mistake := range map[string]func(g *graph.Graph, x graph.Value){
		`input named "x" already`:    func(g *graph.Graph, _ graph.Value) { g.Input("x", tensor.F32) },
		`output named "y" already`:   func(g *graph.Graph, x graph.Value) { g.Output("y", x); g.Output("y", x) },
		"negative size":              func(g *graph.Graph, _ graph.Value) { g.Input("z", tensor.F32, -1) },
		"zero Value":                 func(g *graph.Graph, _ graph.Value) { g.Output("y", graph.Value{}) },
		"another graph":              func(g *graph.Graph, _ graph.Value) { g.Output("y", graph.New().Input("x", tensor.F32)) },
		"the op is nil":              func(g *graph.Graph, x graph.Value) { g.Apply(nil, x) },
		"the tensor is nil":          func(g *graph.Graph, _ graph.Value) { g.Constant(nil) },
		"the weight is nil":          func(g *graph.Graph, _ graph.Value) { g.Weight(nil) },
		"dtype":                      func(g *graph.Graph, _ graph.Value) { g.Constant(new(tensor.Tensor)) },
		"constant":                   func(g *graph.Graph, _ graph.Value) { g.Weight(new(graph.Weight)) },
		"the source is nil":          func(g *graph.Graph, x graph.Value) { g.Call(nil, x) },
		"the graph is nil":           func(g *graph.Graph, x graph.Value) { g.Call((*graph.Graph)(nil), x) },
		"has no body":                func(g *graph.Graph, x graph.Value) { g.Call(graph.Func(nil, nil, nil), x) },
		"and was given 2":            func(g *graph.Graph, x graph.Value) { g.Call(double(), x, x) },
		"but the model takes f32[n]": func(g *graph.Graph, x graph.Value) { g.Call(double(), ops.Convert(x, tensor.F64)) },
		"0 values for its 1 outputs": func(g *graph.Graph, _ graph.Value) { g.Call(graph.Func(nil, graph.Ports("y"), nothing)) },
		"body: the function is nil":  func(g *graph.Graph, _ graph.Value) { g.Body(nil, nil) },
		"inside a body": func(g *graph.Graph, _ graph.Value) {
			g.Body(nil, func([]graph.Value) []graph.Value { return []graph.Value{g.Input("z", tensor.F32)} })
		},
		"a body that has ended": func(g *graph.Graph, x graph.Value) {
			g.Body(nil, func([]graph.Value) []graph.Value { x = ops.Neg(x); return nil })
			g.Output("y", x)
		},
		"an op that failed": func(g *graph.Graph, x graph.Value) {
			if g.Try(func() { x = ops.Not(x) }) != nil {
				ops.Neg(x)
			}
		},
	} {
		t.Run(want, func(t *testing.T) {
			g := graph.New()
			x := g.Input("x", tensor.F32, 2)
			mistake(g, x)
			ops.Reshape(x, 7) // a later mistake does not hide the first
			_, err := exec.New(g)
			tk.Says(t, err, want, "graph_test.go:")
		})
	}
}

func TestANilGraphActsAsOneThatFailed(t *testing.T) {
	g := graph.Value{}.Graph()
	x := g.Input("x", tensor.F32)
	g.Output("y", g.Call(double(), g.Constant(tensor.Scalar(1.0)))[0])
	g.SetPlace(graph.Label("here"))
	body, _ := g.Body(nil, nil)
	_, evaluating := g.Evaluate([]graph.Value{x}, nil)
	_, executing := exec.New(g)
	for _, err := range []error{body.Err(), evaluating, executing, g.Try(func() {})} {
		tk.Says(t, err, "the graph is nil")
	}
}

func TestBuildRefusesTypesThatThePortsDoNotTake(t *testing.T) {
	if _, err := graph.Build(double(), tensor.Type{DType: tensor.F32}); !errors.Is(err, graph.ErrInput) {
		t.Fatal(err)
	}
}

func TestAGraphCanBeCalledTwiceAndInsideItself(t *testing.T) {
	g := tk.Must(graph.Build(double(), tensor.Type{DType: tensor.F32, Dims: []int{1}}))
	g.Output("z", g.Call(g, g.Call(g, g.Results()...)...)[0])
	tk.Same(t, run(t, g, exec.Inputs{"x": tensor.Vector[float32](1)})["z"], tensor.Vector[float32](8))
}

func TestOnlyABorrowedWeightSharesItsTensor(t *testing.T) {
	data, g := []float64{1}, graph.New()
	g.Output("constant", g.Constant(tensor.Vector(data...)))
	g.Output("copied", g.Weight(tk.Must(graph.NewWeight(tensor.Vector(data...)))))
	g.Output("borrowed", g.Weight(tk.Must(graph.BorrowWeight(tensor.Vector(data...)))))
	data[0] = 2
	got := run(t, g, nil)
	for name, want := range map[string]float64{"constant": 1, "copied": 1, "borrowed": 2} {
		tk.Same(t, got[name], tensor.Vector(want))
	}
}

func TestDirectedHasOneEdgeToEachReader(t *testing.T) {
	g := graph.New()
	x := g.Input("x", tensor.F32)
	ops.Add(ops.Mul(x, x), x)
	d := g.Directed()
	ops.Neg(x)
	for what, holds := range map[string]bool{
		"later nodes are left out": d.Nodes().Len() == 3 && d.Node(3) == nil && d.Node(-1) == nil,
		"an edge counts once":      d.From(0).Len() == 2 && d.To(1).Len() == 1 && d.From(9).Len() == 0,
		"edges have a direction":   d.HasEdgeFromTo(0, 1) && !d.HasEdgeFromTo(1, 0) && d.HasEdgeBetween(1, 0) && d.Edge(1, 0) == nil,
		"an edge names its ends":   d.Edge(0, 2).From() == gonum.Node(x.Node()) && d.Edge(0, 2).ReversedEdge().From().ID() == 2,
		"gonum can order it":       tk.Must(topo.Sort(d))[2].ID() == 2,
	} {
		if !holds {
			t.Errorf("it does not hold that %s", what)
		}
	}
}

func TestWhatRewritesUseIsSafeToMisuse(t *testing.T) {
	g := graph.New()
	x := g.Input("x", tensor.F32, 2)
	g.Grow(-1)
	if g.Node(-1) != nil || g.Node(g.NumNodes()) != nil || g.Node(0) != x.Node() {
		t.Error("Node does not find just the nodes that there are")
	}
	if g.Try(nil) == nil || g.Try(func() { g.Repeat(nil) }) == nil || g.Err() != nil {
		t.Errorf("Try does not keep its errors to itself: the graph has %v", g.Err())
	}
	g.Recycle()
	if g.Err() == nil {
		t.Error("a recycled graph has no error")
	}
}
