package exec

import (
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/tensor"
)

// Graph returns the graph that a run on inputs of the given types would compile, which may include optional ones.
// For a source whose shapes depend on data, the error is [graph.ErrStaged].
func (e *Executor) Graph(inputs map[string]tensor.Type) (g *graph.Graph, err error) {
	if !e.isMade() {
		return nil, errNotMade
	}
	if err := e.enter(); err != nil {
		return nil, err
	}
	defer e.calls.Done()
	defer recoverInto(&err)
	given := func(name string) bool { _, ok := inputs[name]; return ok }
	var optional []string
	for _, port := range e.optional {
		if given(port.Name) {
			optional = append(optional, port.Name)
		}
	}
	ports := slices.Concat(e.inputs, graph.Ports(optional...))
	if len(inputs) != len(ports) || slices.ContainsFunc(ports, func(p graph.Port) bool { return !given(p.Name) }) {
		return nil, misnamed(ports, inputs, given)
	}
	types := make([]tensor.Type, len(ports))
	for i, port := range ports {
		types[i] = inputs[port.Name]
	}
	return graph.Build(graph.Require(e.source, optional...), types...)
}
