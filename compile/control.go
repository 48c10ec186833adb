package compile

import (
	"slices"
	"strconv"
	"sync"
	"time"
	"unsafe"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/offheap"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/program"
	"github.com/plait-go/plait/internal/routine"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/internal/strided"
	"github.com/plait-go/plait/tensor"
)

// The bodies of loops and branches are compiled once, into programs that one piece of the outer program runs.
// They take over that piece's slot, and can recruit more threads like any run.

// region is a compiled body, and where in the outer step's Args its inputs are.
type region struct {
	*program.Program
	inputs []int
}

func compileRegion(g *graph.Graph, inputs []int, layouts []tensor.Layout, options Options) (region, error) {
	p, err := assemble(g, shape.Pick(layouts, inputs), options)
	return region{p, inputs}, err
}

var frames = sync.Pool{New: func() any { return new(program.Frame) }}

// caller runs regions from within a piece.
type caller struct {
	worker *sched.Worker
	frame  *program.Frame
	arena  unsafe.Pointer
}

func withCaller(w *sched.Worker, body func(caller) error) error {
	frame, _ := frames.Get().(*program.Frame)
	err := w.Nest(func(inner *sched.Worker) error { return body(caller{inner, frame, w.Args[len(w.Args)-1]}) })
	frame.Program = nil
	clear(frame.Bases[:cap(frame.Bases)])
	frames.Put(frame)
	return err
}

// run calls a region with its outputs, and the addresses that its inputs index.
func (c caller) run(r *region, outputs, args []unsafe.Pointer) error {
	bases := c.frame.Bases[:0]
	bases = append(bases, c.arena)
	for _, output := range outputs { //nolint:staticcheck // for so few, a loop beats the runtime's copy
		bases = append(bases, output)
	}
	for _, i := range r.inputs {
		bases = append(bases, args[i])
	}
	c.frame.Program, c.frame.Bases = r.Program, bases
	return c.frame.RunNested(c.worker)
}

func oneStep(family string, results, operands []tensor.Layout, tempBytes int, cost time.Duration, run func(*sched.Worker) error) *routine.Routine {
	return &routine.Routine{Family: family, Results: results, Operands: operands, TempBytes: tempBytes, InPlace: make([]bool, len(operands)), Phases: []routine.Phase{
		{Pieces: 1, Cost: cost, Run: func(w *sched.Worker, _ int) error { return run(w) }},
	}}
}

func compileSwitch(op prim.Switch, results, operands []tensor.Layout, options Options) (*routine.Routine, error) {
	options.inBody = true
	layouts, n := slices.Concat(results, operands), len(results)
	branches, arena, cost := make([]region, len(op.Branches)), 0, time.Duration(0)
	for i, inputs := range prim.RegionOperands(op.Branches, shape.Range(n+1, len(layouts))) {
		g, err := optimise(op.Branches[i].Graph, options)
		if err == nil {
			branches[i], err = compileRegion(g, inputs, layouts, options)
		}
		if err != nil {
			return nil, err
		}
		arena, cost = max(arena, branches[i].ArenaBytes), max(cost, branches[i].Cost())
	}
	return oneStep(op.Name(), results, operands, arena, cost, func(w *sched.Worker) error {
		picked := min(*(*uint32)(w.Args[n]), uint32(len(branches)-1))
		return withCaller(w, func(c caller) error { return c.run(&branches[picked], w.Args[:n], w.Args) })
	}), nil
}

// loop keeps its state in the step's results. An iteration writes a value that it replaces into a spare buffer, and
// the two change places. One that it passes on, or only updates a part of, stays where it is.
type loop struct {
	start, cond, body region
	counter           *counter // takes the place of cond
	changed           []int    // the parts of the state that the body returns
	spares            []int    // for each of those, an offset in the temporary memory, or -1
	flag              int      // the offset of the condition
	results           []tensor.Layout
}

func compileWhile(op prim.While, results, operands []tensor.Layout, options Options) (*routine.Routine, error) {
	options.inBody = true
	layouts, n := slices.Concat(results, operands), len(results)
	inputs := prim.RegionOperands(op.Regions(), slices.Concat(shape.Range(0, n), shape.Range(2*n, len(layouts))))
	l := &loop{results: results, counter: findCounter(op, inputs[0])}
	for i, v := range op.Body.Graph.Results() {
		if v != op.Body.Graph.Arguments()[i] && (l.counter == nil || i != l.counter.state) {
			l.changed = append(l.changed, i)
		}
	}
	cond, err := optimise(op.Cond.Graph, options)
	if err != nil {
		return nil, err
	}
	body, err := optimise(withOutputs(op.Body.Graph, l.changed), options)
	if err != nil {
		return nil, err
	}
	if l.start, err = compileRegion(identity(results), shape.Range(n, 2*n), layouts, options); err != nil {
		return nil, err
	}
	if l.cond, err = compileRegion(cond, inputs[0], layouts, options); err != nil {
		return nil, err
	}
	if l.body, err = compileRegion(body, inputs[1], layouts, options); err != nil {
		return nil, err
	}
	l.flag = shape.RoundUp(max(l.start.ArenaBytes, l.cond.ArenaBytes, l.body.ArenaBytes), offheap.Alignment)
	temp, used := l.flag+offheap.Alignment, findUsage(body)
	for output, i := range l.changed {
		if updatesInPlace(used, body.Results()[output], body.Arguments()[i]) || results[i].Len() == 0 {
			l.spares = append(l.spares, -1)
		} else {
			l.spares, temp = append(l.spares, temp), temp+shape.RoundUp(results[i].ByteSize(), offheap.Alignment)
		}
	}
	const assumedIterations = 100
	return oneStep(op.Name(), results, operands, temp, assumedIterations*min(l.body.Cost(), time.Second), l.run), nil
}

// updatesInPlace reports whether a result is written over a part of an argument that nothing else reads.
func updatesInPlace(u *usage, result, argument graph.Value) bool {
	_, ok := opOf[prim.DynamicUpdateSlice](result)
	readers := u.readers[result.Node().ID()]
	return ok && u.onlyReader(argument) == result.Node() && result.Node().Operand(0) == argument && slices.Equal(readers, []*graph.Node{nil})
}

// inputsLike returns a graph with an input of each type.
func inputsLike(types []tensor.Type) *graph.Graph {
	g := graph.New()
	for i, t := range types {
		g.Input(strconv.Itoa(i), t.DType, t.Dims...)
	}
	return g
}

func withOutputs(body *graph.Graph, outputs []int) *graph.Graph {
	g := inputsLike(graph.Types(body.Arguments()))
	for i, v := range shape.Pick(g.Call(body, g.Arguments()...), outputs) {
		g.Output(strconv.Itoa(i), v)
	}
	return g
}

func identity(layouts []tensor.Layout) *graph.Graph {
	types := make([]tensor.Type, len(layouts))
	for i, l := range layouts {
		types[i] = l.Type
	}
	g := inputsLike(types)
	for i, v := range g.Arguments() {
		g.Output(strconv.Itoa(i), v)
	}
	return g
}

func (l *loop) run(w *sched.Worker) error {
	return withCaller(w, func(c caller) error { return l.iterate(w, c) })
}

func (l *loop) runBody(w *sched.Worker, c caller, next, args []unsafe.Pointer) error {
	if len(l.body.Steps) == 0 {
		return w.Pause() // as steps would, to notice cancellation
	}
	return c.run(&l.body, next, args)
}

func (l *loop) iterate(w *sched.Worker, c caller) error {
	temp := c.arena
	pointers := w.Pointers(len(w.Args) + len(l.changed) + 1)
	args, next, flag := pointers[:len(w.Args)], pointers[len(w.Args):][:len(l.changed)], pointers[len(pointers)-1:]
	copy(args, w.Args)
	flag[0] = unsafe.Add(temp, l.flag)
	for output, i := range l.changed {
		if next[output] = args[i]; l.spares[output] >= 0 {
			next[output] = unsafe.Add(temp, l.spares[output])
		}
	}
	if err := c.run(&l.start, args[:len(l.results)], args); err != nil {
		return err
	}
	for {
		if l.counter != nil {
			*(*bool)(flag[0]) = l.counter.goesOn(args)
		} else if err := c.run(&l.cond, flag, args); err != nil {
			return err
		}
		if !*(*bool)(flag[0]) {
			break
		}
		if err := l.runBody(w, c, next, args); err != nil {
			return err
		}
		if l.counter != nil {
			l.counter.advance(args)
		}
		for output, i := range l.changed {
			args[i], next[output] = next[output], args[i]
		}
	}
	for _, i := range l.changed {
		if bytes := l.results[i].ByteSize(); args[i] != w.Args[i] {
			copy(strided.Bytes(w.Args[i], bytes), strided.Bytes(args[i], bytes))
		}
	}
	return nil
}
