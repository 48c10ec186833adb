package exec

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/plait-go/plait/internal/program"
	"github.com/plait-go/plait/tensor"
)

// steadySteps is how often the inputs must grow alike before more of that is expected, and the most programs that are
// then compiled at once. So at most half of all compilations are in vain.
const steadySteps = 8

// growth watches for inputs that grow by the same step from run to run, as a decoder's do.
type growth struct {
	mu     sync.Mutex
	dims   []int // of all the inputs, when last seen or expected
	step   []int
	steady int // how often the step has been taken in a row
}

// expect notes layouts that have no program. It returns them and those expected next, at most n in all.
func (g *growth) expect(layouts []tensor.Layout, n int) [][]tensor.Layout {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.note(layouts)
	expected := [][]tensor.Layout{layouts}
	for g.steady >= steadySteps && len(expected) < n {
		next, ok := grown(expected[len(expected)-1], g.step)
		if !ok {
			break
		}
		g.note(next)
		expected = append(expected, next)
	}
	return expected
}

func (g *growth) note(layouts []tensor.Layout) {
	var dims []int
	for _, l := range layouts {
		dims = append(dims, l.Dims...)
	}
	if len(dims) != len(g.dims) {
		g.dims, g.step, g.steady = dims, nil, 0
		return
	}
	step := make([]int, len(dims))
	for i := range step {
		step[i] = dims[i] - g.dims[i]
	}
	if !slices.Equal(step, g.step) || slices.ContainsFunc(step, func(by int) bool { return by < 0 }) {
		g.steady = 0
	}
	g.dims, g.step, g.steady = dims, step, g.steady+1
}

// grown returns the layouts a step later. Only contiguous ones say what their strides will be.
func grown(layouts []tensor.Layout, step []int) ([]tensor.Layout, bool) {
	next := make([]tensor.Layout, len(layouts))
	for i, l := range layouts {
		typ := tensor.Type{DType: l.DType, Dims: slices.Clone(l.Dims)}
		for axis := range typ.Dims {
			typ.Dims[axis] += step[axis]
		}
		step = step[len(typ.Dims):]
		switch {
		case slices.Equal(typ.Dims, l.Dims):
			next[i] = l
		case l.IsContiguous() && typ.Check() == nil:
			next[i] = typ.RowMajor()
		default:
			return nil, false
		}
	}
	return next, true
}

// compileAhead returns the program for new layouts, and compiles those for the expected ones beside it. That uses threads
// that would wait, and finds the compiler still in the processor's caches, which a run would flush.
func (e *Executor) compileAhead(ctx context.Context, threads int, layouts []tensor.Layout) (*program.Program, error) {
	ahead := e.growth.expect(layouts, e.programsAtOnce())[1:]
	var taken atomic.Int32
	compileRest := func() {
		for i := int(taken.Add(1)); i <= len(ahead); i = int(taken.Add(1)) {
			_, _ = e.program(ctx, ahead[i-1]) // a failure is for the run that brings these layouts, if one does
		}
	}
	var helpers sync.WaitGroup
	defer helpers.Wait()
	for range min(threads-1, len(ahead)) {
		helpers.Go(compileRest)
	}
	p, err := e.program(ctx, layouts)
	if err == nil {
		compileRest()
	}
	return p, err
}

// programsAtOnce leaves most of the cache to the programs that are known to be needed.
func (e *Executor) programsAtOnce() int {
	const share = 4
	latest, limits := e.latest.Load(), e.programs.all.Limits()
	if latest == nil {
		return 1
	}
	return min(steadySteps, limits.Entries/share, limits.Bytes/share/max(latest.RetainedBytes(), 1))
}
