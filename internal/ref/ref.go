// Package ref is a slow and obvious interpreter of graphs, which tests compare everything else with.
// It shares no kernel with the product, and sums in the widest type.
package ref

import (
	"fmt"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/constant"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/tensor"
)

// Run computes the outputs of a graph.
func Run(g *graph.Graph, inputs ...*tensor.Tensor) ([]*tensor.Tensor, error) {
	if err := g.Err(); err != nil {
		return nil, err
	}
	return onTensors(inputs, func(in []Array) ([]Array, error) { return run(g, in) })
}

// Apply computes one op.
func Apply(op graph.Op, operands ...*tensor.Tensor) ([]*tensor.Tensor, error) {
	return onTensors(operands, func(in []Array) ([]Array, error) { return apply(op, in) })
}

func onTensors(inputs []*tensor.Tensor, f func([]Array) ([]Array, error)) ([]*tensor.Tensor, error) {
	in := make([]Array, len(inputs))
	for i, t := range inputs {
		in[i] = FromTensor(t)
	}
	out, err := f(in)
	results := make([]*tensor.Tensor, len(out))
	for i, a := range out {
		results[i] = a.Tensor()
	}
	return results, err
}

func run(g *graph.Graph, inputs []Array) ([]Array, error) {
	values := map[graph.Value]Array{}
	lookUp := func(list []graph.Value) (arrays []Array) {
		for _, v := range list {
			arrays = append(arrays, values[v])
		}
		return arrays
	}
	for i, v := range g.Arguments() {
		values[v] = inputs[i]
	}
	for _, n := range g.Nodes() {
		if n.IsInput() {
			continue
		}
		results, err := apply(n.Op(), lookUp(n.Operands()))
		if err != nil {
			return nil, err
		}
		for i, a := range results {
			values[n.Result(i)] = a
		}
	}
	return lookUp(g.Results()), nil
}

func apply(op graph.Op, in []Array) ([]Array, error) {
	types := make([]tensor.Type, len(in))
	for i, a := range in {
		types[i] = a.Type
	}
	out, err := op.Infer(types)
	if err != nil {
		return nil, err
	}
	switch op := op.(type) {
	case *constant.Constant:
		t, err := op.Tensor()
		if err != nil {
			return nil, err
		}
		return []Array{FromTensor(t)}, nil
	case prim.Composite:
		return emitted(func(args []graph.Value) []graph.Value { return []graph.Value{op.Decompose(args)} }, in)
	case prim.Expandable:
		return emitted(op.Expand, in)
	case prim.Barrier:
		return in, nil
	case prim.Rechunk:
		return []Array{bitcast(in[0], out[0])}, nil
	case prim.Gather:
		return gather(op, out[0], in[0], in[1])
	case prim.Scatter:
		return scatter(op, in)
	case prim.ReduceBy:
		return fold(op, out, in), nil
	case prim.ReduceWindow:
		return reduceWindow(op, out, in), nil
	case prim.GroupedDot:
		return groupedDot(out, in), nil
	case prim.Sort:
		return permuted(out, in, byKeys(op, in)), nil
	case prim.SortBy:
		return permuted(out, in, byBody(op, in)), nil
	case prim.TriangularSolve, prim.LU, prim.Cholesky:
		return linalg(op, out, in)
	case prim.While:
		return while(op, in)
	case prim.Switch:
		return pickBranch(op, in)
	case prim.Custom:
		return custom(op, out, in)
	}
	element := elementOf(op, out[0], in)
	if element == nil {
		return nil, fmt.Errorf("the reference lacks %s", op.Name())
	}
	return []Array{Generate(out[0], element)}, nil
}

// elementOf returns the function that gives each element of the result of an op that has one and cannot fail.
func elementOf(op graph.Op, result tensor.Type, in []Array) func(index []int) Scalar {
	switch op := op.(type) {
	case prim.Elementwise:
		if op.Func == elem.Bitcast {
			return bitcast(in[0], result).At
		}
		return elementwise(op.Func, result.DType, in)
	case prim.View:
		return view(op, result, in[0])
	case prim.Copy:
		return in[0].At
	case prim.Concatenate:
		return concatenate(op, in)
	case prim.Iota:
		return func(index []int) Scalar {
			return convert(Scalar{Bits: uint64(index[op.Axis])}, tensor.I64, result.DType)
		}
	case prim.Reduce:
		return reduce(op, in[0])
	case prim.ArgReduce:
		return argReduce(op, in[0])
	case prim.Pad:
		return pad(op.Axes, in[0], in[1].Elements[0])
	case prim.EmbedDiagonal:
		return embedDiagonal(op, in[0])
	case prim.Triangle:
		return triangle(op, in[0])
	case prim.Cumulative:
		return cumulative(op, in[0]).At
	case prim.DynamicSlice:
		return dynamicSlice(op, in[0], in[1:])
	case prim.DynamicUpdateSlice:
		return dynamicUpdateSlice(in[0], in[1], in[2:])
	case prim.Conv:
		return conv(op, in[0], in[1])
	case prim.FFT:
		return fft(op, in[0])
	case prim.Dot:
		return dot(op, in[0], in[1])
	default:
		return nil
	}
}

// emitted runs the graph that build makes of its operands.
func emitted(build func([]graph.Value) []graph.Value, in []Array) ([]Array, error) {
	g := graph.New()
	for i, a := range in {
		g.Input(fmt.Sprint(i), a.DType, a.Dims...)
	}
	for i, v := range build(g.Arguments()) {
		g.Output(fmt.Sprint(i), v)
	}
	if g.Err() != nil {
		return nil, g.Err()
	}
	return run(g, in)
}
