package stablehlo

import (
	"cmp"
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/fold"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

func reduceOps() map[string]translation {
	return map[string]translation{
		"stablehlo.reduce": func(c *call) []graph.Value {
			operands, initial := c.reduced()
			return ops.Reduce(operands, initial, c.naturals("dimensions"), c.body())
		},
		"stablehlo.reduce_window": func(c *call) []graph.Value {
			operands, initial := c.reduced()
			return ops.ReduceWindow(operands, initial, c.reducingWindows(operands[0]), c.body())
		},
		"stablehlo.select_and_scatter": single(func(c *call) graph.Value {
			in, bodies, dtype := c.exactly(3), c.bodies(2), c.result().DType
			c.require(in[2].Rank() == 0, "the initial value is %v, not a scalar", in[2])
			return ops.SelectAndScatter(in[0], ops.Convert(in[1], dtype), ops.Convert(in[2], dtype), c.reducingWindows(in[0]), bodies[0], bodies[1])
		}),
	}
}

func (c *call) reduced() (operands, initial []graph.Value) {
	n := len(c.atLeast(2)) / 2
	return c.promoted(c.operands[:n]), c.promoted(c.operands[n:])
}

func (c *call) reducingWindows(x graph.Value) []ops.Window {
	windows := c.windows(c.perAxis("padding", 2*x.Rank(), 0), "base_dilations", "window_dilations")
	for i, size := range c.positives("window_dimensions", x.Rank()) {
		windows[i].Size = size
	}
	return windows
}

func reduceSpellings() []spelling {
	return []spelling{
		written(writeReduceBy),
		written(writeReduceWindow),
		expandedFromOne(expandReduce),
		expandedFromOne(expandArgReduce),
		expandedFromOne(expandCumulative),
	}
}

func writeReduceBy(f *form, op prim.ReduceBy, n *graph.Node) {
	f.array("dimensions", op.Axes)
	f.body(op.Body, n.Operands())
}

func writeReduceWindow(f *form, op prim.ReduceWindow, n *graph.Node) {
	f.array("window_dimensions", each(op.Windows, func(w prim.Window) int { return w.Size }))
	f.windows(op.Windows, "base_dilations", "window_dilations")
	f.body(op.Body, n.Operands())
}

func identity(f elem.Func, x graph.Value) graph.Value {
	return x.Graph().Constant(fold.Identity(f, x.DType()))
}

func withIdentity(op graph.Op, f elem.Func, x graph.Value) graph.Value {
	return x.Graph().Apply(op, x, identity(f, x))
}

func expandReduce(op prim.Reduce, x graph.Value) graph.Value {
	return withIdentity(prim.ReduceBy{Axes: op.Axes, Body: prim.Combiner(op.Func, x.DType())}, op.Func, x)
}

// expandArgReduce writes what JAX does, which [ops.Reduce] knows again.
func expandArgReduce(op prim.ArgReduce, x graph.Value) graph.Value {
	g, better := x.Graph(), prim.Elementwise{Func: elem.Less}
	if op.Func == elem.Max {
		better.Func = elem.Greater
	}
	// The barrier keeps ops.Reduce from recognising it here and now. It is not printed.
	index := ops.Iota(g, tensor.I64, op.Axis, x.Dims()...)
	initial := []graph.Value{identity(op.Func, x), ops.Scalar(g, tensor.I64, 0)}
	traced := ops.Reduce(ops.Barrier(x, index), initial, []int{op.Axis}, func(v []graph.Value) []graph.Value {
		keep := ops.Or(g.Apply(better, v[0], v[2]), isNaN(v[0]))
		keepIndex := ops.Or(keep, ops.And(ops.Equal(v[0], v[2]), ops.Less(v[1], v[3])))
		return []graph.Value{ops.Select(keep, v[0], v[2]), ops.Select(keepIndex, v[1], v[3])}
	})
	return g.Apply(traced[0].Node().Op(), x, index, initial[0], initial[1]).Node().Result(1)
}

func expandCumulative(op prim.Cumulative, x graph.Value) graph.Value {
	n := x.Dim(op.Axis)
	if n <= 1 {
		return x
	}
	windows := slices.Repeat([]prim.Window{{Size: 1, Stride: 1, Dilation: 1}}, x.Rank())
	windows[op.Axis].Size, windows[op.Axis].Low = n, n-1
	// The only other body is logaddexp, whose identity is that of Max.
	return withIdentity(prim.ReduceWindow{Windows: windows, Body: op.Body}, cmp.Or(op.Body.Reduction(), elem.Max), x)
}
