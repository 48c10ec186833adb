// Package program is the runnable form of a compiled graph, which package compile makes and package exec runs.
package program

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"
	"unsafe"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/constant"
	"github.com/plait-go/plait/internal/routine"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/tensor"
)

// Program is immutable, and any number of runs can share it.
//
// A run supplies a list of base addresses: an arena of ArenaBytes, then each output, then each input,
// then a random.State if the graph draws.
type Program struct {
	Inputs, Outputs []tensor.Layout
	Steps           []Step
	ArenaBytes      int
	Constants       []*constant.Constant // keeps the memory that Args point into

	Declined []Note

	job   *sched.Job
	tasks []task
}

// Note says why the compiler left something as it was.
type Note struct {
	Place  graph.Place
	Reason string
}

// Sealed lets a public type embed a program without showing any of it.
type Sealed struct{ p *Program }

// Seal puts a program into a value that embeds [Sealed], and returns that.
func Seal[S interface{ seal(*Program) }](into S, p *Program) S {
	into.seal(p)
	return into
}

func (s *Sealed) seal(p *Program)  { s.p = p }
func (s *Sealed) unseal() *Program { return s.p }

// Of returns the program in a value that embeds [Sealed].
func Of[S interface{ unseal() *Program }](sealed S) *Program { return sealed.unseal() }

// Step is one plan, bound to memory.
type Step struct {
	Routine *routine.Routine
	Args    []Arg // as the routine expects them
	After   []int // earlier steps that write what it reads, or use memory that it takes over
	Place   graph.Place
	Reads   string // names an input that is its last operand, which is where indices are
}

// Arg is an address: an offset from a constant if there is one, and otherwise from one of the run's bases.
type Arg struct {
	Constant unsafe.Pointer
	Base     int
	Offset   int
}

type task struct {
	step  *Step
	index int
	run   func(w *sched.Worker, piece int) error
}

// Link prepares a program whose fields are set for running.
func (p *Program) Link() {
	var tasks []sched.Task
	lastTask := make([]int, len(p.Steps))
	for i := range p.Steps {
		step := &p.Steps[i]
		after := make([]int, len(step.After))
		for j, earlier := range step.After {
			after[j] = lastTask[earlier]
		}
		tasks = step.Routine.AppendTasks(tasks, after)
		lastTask[i] = len(tasks) - 1
		for _, phase := range step.Routine.Phases {
			p.tasks = append(p.tasks, task{step, i, phase.Run})
		}
	}
	p.job = sched.NewJob(tasks)
}

// Cost returns a rough time for a run on one thread.
func (p *Program) Cost() time.Duration { return p.job.Cost() }

// Frame binds a program to the memory of one run. It can be used again for another.
type Frame struct {
	Program *Program
	Bases   []unsafe.Pointer
	Log     *Log // nil unless the run is being profiled
}

// Log records the pieces of a run.
type Log struct {
	mu     sync.Mutex
	Events []Event
}

// Event is one piece.
type Event struct {
	Step, Thread int
	Start, End   time.Time
	Route        string
}

// Run computes the outputs.
func (f *Frame) Run(ctx context.Context, seat sched.Seat) error {
	return f.explain(f.Program.job.Run(ctx, seat, f))
}

// RunNested is Run from a worker that [sched.Worker.Nest] gave.
func (f *Frame) RunNested(w *sched.Worker) error { return f.explain(f.Program.job.RunNested(w, f)) }

// explain names the step that a run has failed in.
func (f *Frame) explain(err error) error {
	runtime.KeepAlive(f.Program)
	if err == nil {
		return nil
	}
	failed, ok := errors.AsType[*sched.TaskError](err)
	if !ok {
		return err
	}
	step := f.Program.tasks[failed.Task].step
	err = &graph.Error{Place: step.Place.String(), Op: step.Routine.Family, Err: failed.Err}
	if step.Reads != "" && errors.Is(err, tensor.ErrOutOfBounds) {
		return fmt.Errorf("%w: %q holds an index out of range: %w", graph.ErrInput, step.Reads, err)
	}
	return err
}

// RunPiece implements [sched.Runner].
func (f *Frame) RunPiece(w *sched.Worker, index, piece int) error {
	t := &f.Program.tasks[index]
	w.Args = w.Args[:0]
	for _, arg := range t.step.Args {
		base := arg.Constant
		if base == nil {
			base = f.Bases[arg.Base]
		}
		w.Args = append(w.Args, unsafe.Add(base, arg.Offset))
	}
	if f.Log == nil {
		return t.run(w, piece)
	}
	w.Route = ""
	start := time.Now()
	err := t.run(w, piece)
	event := Event{t.index, w.Thread(), start, time.Now(), w.Route}
	f.Log.mu.Lock()
	defer f.Log.mu.Unlock()
	f.Log.Events = append(f.Log.Events, event)
	return err
}

// RetainedBytes estimates the memory that the program holds, apart from the constants that programs share.
// It counts its plans, which it keeps alive after their cache has evicted them.
func (p *Program) RetainedBytes() int {
	const perStep, perArg, perPlan = 256, 32, 2048
	bytes, plans := 0, map[*routine.Routine]bool{}
	for _, step := range p.Steps {
		bytes += perStep + perArg*len(step.Args)
		plans[step.Routine] = true
	}
	return bytes + perPlan*len(plans)
}

// ConstantBytes returns the size of the constants.
func (p *Program) ConstantBytes() (bytes int) {
	for _, c := range p.Constants {
		bytes += c.Layout().ByteSize()
	}
	return bytes
}
