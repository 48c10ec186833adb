// Package ref is a slow and obvious interpreter of graphs, which tests compare everything else with.
// It shares no kernel with the product, and sums in the widest type.
package ref

import (
	"github.com/plait-go/plait/graph"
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
