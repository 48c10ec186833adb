package exec

import (
	"context"
	"fmt"
	"slices"

	"github.com/plait-go/plait/compile"
	"github.com/plait-go/plait/exec/internal/stage"
	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/key"
	"github.com/plait-go/plait/internal/program"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/tensor"
)

// compiled is the program of a whole source, or of one of its stages. A stage that computes nothing has none.
type compiled struct {
	*program.Program
	stage.Slots
}

func (c *compiled) retainedBytes() int {
	const overhead = 256
	if c.Program == nil {
		return overhead
	}
	return overhead + c.RetainedBytes()
}

// programFor returns the program for the layouts of some inputs. It gives up the slot while one is compiled.
func (e *Executor) programFor(ctx context.Context, seat sched.Seat, inputs []*tensor.Tensor) (*program.Program, error) {
	if p := e.latest.Load(); p != nil && slices.EqualFunc(inputs, p.Inputs(), (*tensor.Tensor).HasLayout) {
		return p, nil
	}
	layouts := layoutsOf(inputs)
	if found, ok := e.programs.lookup(keyOf(layouts)); ok {
		return e.keepLatest(found.Program, nil)
	}
	var p *program.Program
	err := seat.Away(ctx, func() (err error) {
		p, err = e.keepLatest(e.compileAhead(ctx, seat.Budget().Size(), layouts))
		return err
	})
	return p, err
}

func (e *Executor) keepLatest(p *program.Program, err error) (*program.Program, error) {
	if err == nil && e.programs.keepsAny() {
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

// program returns the program of the whole source. The caller must not hold a thread's slot.
func (e *Executor) program(ctx context.Context, layouts []tensor.Layout) (*program.Program, error) {
	src := e.source
	found, err := e.obtain(ctx, keyOf(layouts), recipe{
		build: func(interrupted func() error) (*graph.Graph, error) { return build(src, nil, interrupted, layouts) },
		compile: func(ctx context.Context, g *graph.Graph) (*compiled, error) {
			p, err := e.compile(ctx, g, layouts, e.options)
			return &compiled{Program: p}, err
		},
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

func build(src graph.Source, evaluate func(graph.Cut) ([]*tensor.Tensor, error), interrupted func() error, layouts []tensor.Layout) (g *graph.Graph, err error) {
	defer recoverInto(&err)
	types := make([]tensor.Type, len(layouts))
	for i, l := range layouts {
		types[i] = l.Type
	}
	return graph.BuildWith(src, graph.BuildOptions{Evaluate: evaluate, Interrupted: interrupted}, types...)
}

func (e *Executor) compile(ctx context.Context, g *graph.Graph, layouts []tensor.Layout, options compile.Options) (p *program.Program, err error) {
	defer recoverInto(&err)
	e.compilations.Add(1)
	result, err := compile.CompileContext(ctx, g, layouts, options)
	if err != nil {
		return nil, err
	}
	const heavyBytes = 16 << 20
	if p = (*program.Program)(result); p.ConstantBytes() >= heavyBytes {
		e.heavy.Store(true)
	}
	return p, nil
}
