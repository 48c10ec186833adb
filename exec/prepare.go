package exec

import (
	"context"
	"fmt"
	"slices"

	"github.com/plait-go/plait/compile"
	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/program"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/tensor"
)

// Prepared describes the program for some input types.
type Prepared struct {
	Outputs map[string]tensor.Type
	// MemoryBytes is the working memory of one run, apart from its inputs, its outputs and the weights.
	MemoryBytes int
	Program     *compile.Program
}

// Prepare compiles for contiguous inputs of the given types, and runs nothing. A run on such inputs then compiles nothing.
// For a source whose shapes depend on data, the error is [graph.ErrStaged].
func (e *Executor) Prepare(inputs map[string]tensor.Type) (Prepared, error) {
	return e.PrepareContext(context.Background(), inputs)
}

// PrepareContext is [Executor.Prepare] that returns when ctx ends.
func (e *Executor) PrepareContext(ctx context.Context, inputs map[string]tensor.Type) (Prepared, error) {
	if err := e.checkCall(ctx); err != nil {
		return Prepared{}, err
	}
	if err := e.enter(); err != nil {
		return Prepared{}, err
	}
	defer e.calls.Done()
	given := func(name string) bool { _, ok := inputs[name]; return ok }
	if len(inputs) != len(e.inputs) || slices.ContainsFunc(e.inputs, func(p graph.Port) bool { return !given(p.Name) }) {
		return Prepared{}, misnamed(e.inputs, inputs, given)
	}
	layouts := make([]tensor.Layout, len(e.inputs))
	for i, port := range e.inputs {
		if err := inputs[port.Name].Check(); err != nil {
			return Prepared{}, fmt.Errorf("%w: %q: %w", graph.ErrInput, port.Name, err)
		}
		layouts[i] = inputs[port.Name].RowMajor()
	}
	var p *program.Program
	err := sched.Inherited(ctx).Away(ctx, func() (err error) {
		p, err = e.keepLatest(e.program(ctx, layouts))
		return err
	})
	if err != nil {
		return Prepared{}, err
	}
	prepared := Prepared{Outputs: map[string]tensor.Type{}, MemoryBytes: p.ArenaBytes(), Program: (*compile.Program)(p)}
	for i, port := range e.outputs {
		prepared.Outputs[port.Name] = tensor.Type{DType: p.Outputs()[i].DType, Dims: slices.Clone(p.Outputs()[i].Dims)}
	}
	return prepared, nil
}
