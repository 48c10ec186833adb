package exec

import (
	"context"
	"fmt"
	"slices"

	"github.com/plait-go/plait/compile"
	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/backstage"
	"github.com/plait-go/plait/internal/key"
	"github.com/plait-go/plait/internal/program"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/stage"
	"github.com/plait-go/plait/tensor"
)

// compiled is the program of a whole source, or of one of its stages. A stage that computes nothing has none.
type compiled struct {
	*program.Program
	stage.Slots
}

// programFor returns the program for the layouts of some inputs.
func (e *Executor) programFor(ctx context.Context, seat sched.Seat, inputs []*tensor.Tensor) (*program.Program, error) {
	if p := e.latest.Load(); p != nil && slices.EqualFunc(inputs, p.Inputs, (*tensor.Tensor).HasLayout) {
		return p, nil
	}
	layouts := layoutsOf(inputs)
	if found, ok := e.programs.Lookup(keyOf(layouts)); ok {
		return e.keepLatest(found.Program, nil)
	}
	return e.keepLatest(e.compileAhead(ctx, seat, layouts))
}

func (e *Executor) keepLatest(p *program.Program, err error) (*program.Program, error) {
	if limits := e.programs.Limits(); err == nil && limits.Entries > 0 && limits.Bytes > 0 {
		e.latest.Store(p)
	}
	return p, err
}

func layoutsOf(tensors []*tensor.Tensor) []tensor.Layout {
	layouts := make([]tensor.Layout, len(tensors))
	for i, t := range tensors {
		layouts[i] = t.Layout()
	}
	return layouts
}

func appendLayouts(k []byte, layouts []tensor.Layout) []byte {
	for _, l := range layouts {
		k = key.AppendInts(append(k, byte(l.DType)), l.Dims...)
		// The stride of an axis of size 1 means nothing, so contiguous tensors can differ in theirs.
		if l.IsContiguous() {
			k = key.AppendInts(k)
		} else {
			k = key.AppendInts(k, l.Strides...)
		}
	}
	return k
}

func keyOf(layouts []tensor.Layout) string {
	return string(appendLayouts(make([]byte, 0, 128), layouts))
}

func (e *Executor) program(layouts []tensor.Layout) (*program.Program, error) {
	found, err := e.programs.Get(keyOf(layouts), func() (*compiled, int, error) {
		g, err := build(e.source, nil, layouts)
		if err != nil {
			return nil, 0, err
		}
		p, err := e.compile(g, layouts, e.options)
		if err != nil {
			return nil, 0, err
		}
		return &compiled{Program: p}, p.RetainedBytes(), nil
	})
	if err != nil {
		return nil, err
	}
	return found.Program, nil
}

// recoverInto turns a panic into an error, since a source and its ops can be the user's own functions.
func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic while building the graph: %v", cause)
	}
}

func build(src graph.Source, evaluate func(stage.Cut) ([]*tensor.Tensor, error), layouts []tensor.Layout) (g *graph.Graph, err error) {
	defer recoverInto(&err)
	types := make([]tensor.Type, len(layouts))
	for i, l := range layouts {
		types[i] = l.Type
	}
	return backstage.Of(graph.New()).BuildStaged(src, evaluate, types...)
}

func (e *Executor) compile(g *graph.Graph, layouts []tensor.Layout, options compile.Options) (p *program.Program, err error) {
	defer recoverInto(&err)
	e.compilations.Add(1)
	result, err := compile.Compile(g, layouts, options)
	if err != nil {
		return nil, err
	}
	const heavyBytes = 16 << 20
	if p = program.Of(result); p.ConstantBytes() >= heavyBytes {
		e.heavy.Store(true)
	}
	return p, nil
}
