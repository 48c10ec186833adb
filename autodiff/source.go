package autodiff

import (
	"errors"
	"fmt"
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/shape"
)

// GradSource returns a source with the inputs and the outputs of src, and then an output "grad:NAME" for each named
// input: the gradient of the output called loss, a real scalar.
func GradSource(src graph.Source, loss string, inputs ...string) (graph.Source, error) {
	if err := check(src); err != nil {
		return nil, err
	}
	ports, outputs := src.Inputs(), src.Outputs()
	target, err := find("output", portNames(outputs), loss)
	if err != nil {
		return nil, err
	}
	varying, err := find("input", portNames(ports), inputs...)
	if err != nil || len(inputs) == 0 {
		return nil, errors.Join(errors.New("name the inputs to differentiate by"), err)
	}
	for _, port := range shape.Pick(ports, varying) {
		port.Name = "grad:" + port.Name
		outputs = append(outputs, port)
	}
	return graph.Func(ports, outputs, func(g *graph.Graph, args []graph.Value) []graph.Value {
		// The source is built once, so that the outputs and the gradients see the same random draws.
		point := shape.Pick(args, varying)
		t := trace("grad", func(in []graph.Value) []graph.Value {
			all := slices.Clone(args)
			for i, position := range varying {
				all[position] = in[i]
			}
			return g.Call(src, all...)
		}, point)
		if !t.ok() {
			return t.failed(len(outputs))
		}
		call := func(in []graph.Value) []graph.Value { return g.Call(t.body, slices.Concat(in, t.captured)...) }
		gradients := Grad(func(in []graph.Value) graph.Value { return call(in)[target[0]] }, point...)
		// The compiler merges this with the forward pass of the gradients.
		return append(call(point), gradients...)
	}), nil
}

func check(src graph.Source) error {
	if src == nil {
		return errors.New("the source is nil")
	}
	return src.Err()
}

func portNames(ports []graph.Port) (names []string) {
	for _, port := range ports {
		names = append(names, port.Name)
	}
	return names
}

// find returns the position of each wanted name.
func find(kind string, names []string, wanted ...string) (positions []int, err error) {
	for i, name := range wanted {
		position := slices.Index(names, name)
		switch {
		case position < 0:
			return nil, fmt.Errorf("there is no %s %q; there are %q", kind, name, names)
		case slices.Contains(wanted[:i], name):
			return nil, fmt.Errorf("the %s %q is named twice", kind, name)
		}
		positions = append(positions, position)
	}
	return positions, nil
}
