package program

import (
	"sync"
	"time"
	"unsafe"

	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/tensor"
)

// The bodies of loops and branches are compiled once, into programs that one piece of the outer program runs.
// They take over that piece's slot, and can recruit more threads like any run.

// Region is a compiled body, and where in the outer step's Args its inputs are.
type Region struct {
	*Program
	Args []int
}

var frames = sync.Pool{New: func() any { return new(Frame) }}

// caller runs regions from within a piece.
type caller struct {
	worker *sched.Worker
	frame  *Frame
	arena  unsafe.Pointer
}

func withCaller(w *sched.Worker, body func(caller) error) error {
	frame, _ := frames.Get().(*Frame)
	frame.Log, _ = w.Recorder.(*Log)
	err := w.Nest(func(inner *sched.Worker) error { return body(caller{inner, frame, w.Args[len(w.Args)-1]}) })
	*frame = Frame{Bases: frame.Bases}
	clear(frame.Bases[:cap(frame.Bases)])
	frames.Put(frame)
	return err
}

// run calls a region with its outputs, and the addresses that its inputs index.
func (c caller) run(r *Region, outputs, args []unsafe.Pointer) error {
	bases := c.frame.Bases[:0]
	bases = append(bases, c.arena)
	for _, output := range outputs { //nolint:staticcheck // for so few, a loop beats the runtime's copy
		bases = append(bases, output)
	}
	for _, i := range r.Args {
		bases = append(bases, args[i])
	}
	c.frame.Program, c.frame.Bases = r.Program, bases
	return c.frame.RunNested(c.worker)
}

// oneStep returns the plan of one piece.
func oneStep(family string, results, operands []tensor.Layout, tempBytes int, cost time.Duration, run func(*sched.Worker) error) (*plan.Plan, error) {
	return plan.Build(plan.Target{}, plan.Recipe{Family: family, Results: results, Operands: operands, Lower: func(b *plan.Builder, _, _ []plan.View) {
		b.Temp(tensor.U8, tempBytes)
		b.Add(plan.Phase{Pieces: 1, Cost: cost, Run: func(w *sched.Worker, _ int) error { return run(w) }})
	}})
}

// Branching returns the plan that runs the region which its first operand picks, or the last.
func Branching(family string, results, operands []tensor.Layout, branches []Region) (*plan.Plan, error) {
	arena, cost, n := 0, time.Duration(0), len(results)
	for _, branch := range branches {
		arena, cost = max(arena, branch.ArenaBytes()), max(cost, branch.Cost())
	}
	return oneStep(family, results, operands, arena, cost, func(w *sched.Worker) error {
		picked := min(*(*uint32)(w.Args[n]), uint32(len(branches)-1))
		return withCaller(w, func(c caller) error { return c.run(&branches[picked], w.Args[:n], w.Args) })
	})
}
