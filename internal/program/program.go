// Package program is the runnable form of a compiled graph, which package compile makes and package exec runs.
package program

import (
	"time"
	"unsafe"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/constant"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/tensor"
)

// Program is immutable, and any number of runs can share it.
//
// A run supplies a list of base addresses: an arena of ArenaBytes, then each output, then each input,
// then a random.State if the graph draws.
type Program struct {
	parts     Parts
	cost      time.Duration
	schedules plan.ByThreads[schedule]
}

// Parts is what the compiler makes a program of.
type Parts struct {
	Inputs, Outputs []tensor.Layout
	Steps           []Step
	ArenaBytes      int
	Constants       []*constant.Constant // keeps the memory that Args point into
	Declined        []Note
}

// Inputs returns the layouts of the inputs, which the caller must not change.
func (p *Program) Inputs() []tensor.Layout { return p.parts.Inputs }

// Outputs returns the layouts of the outputs, which the caller must not change.
func (p *Program) Outputs() []tensor.Layout { return p.parts.Outputs }

// Steps returns the steps, in the order that one thread takes them in.
func (p *Program) Steps() []Step { return p.parts.Steps }

// ArenaBytes returns the size of a run's working memory.
func (p *Program) ArenaBytes() int { return p.parts.ArenaBytes }

// Declined returns what the compiler left as it was.
func (p *Program) Declined() []Note { return p.parts.Declined }

// Note says why the compiler left something as it was.
type Note struct {
	Place  graph.Place
	Reason string
}

// Step is one plan, bound to memory.
type Step struct {
	Plan   *plan.Plan
	Args   []Arg // as the plan expects them
	After  []int // earlier steps that write what it reads, or use memory that it takes over
	Place  graph.Place
	Reads  string // names an input that is its last operand, which is where indices are
	Bodies []Body // of a loop or a choice of branches
}

// Body is a program that a step runs, with its part in that step.
type Body struct {
	*Program
	Role string
}

// AppendAddresses appends what the step's Args stand for in a run with some bases.
func (s *Step) AppendAddresses(addresses, bases []unsafe.Pointer) []unsafe.Pointer {
	for _, arg := range s.Args {
		base := arg.Constant
		if base == nil {
			base = bases[arg.Base]
		}
		addresses = append(addresses, unsafe.Add(base, arg.Offset))
	}
	return addresses
}

// Arg is an address: an offset from a constant if there is one, and otherwise from one of the run's bases.
type Arg struct {
	Constant unsafe.Pointer
	Base     int
	Offset   int
}

// ConstantArg returns the address of a constant, and holds it from now on.
func ConstantArg(c *constant.Constant) Arg { return Arg{Constant: c.Hold()} }

type task struct {
	step         *Step
	index, phase int
	run          func(w *sched.Worker, piece int) error
}

// schedule is the phases of all the steps, cut for some threads.
type schedule struct {
	job   *sched.Job
	tasks []task
}

// New returns the program of some steps.
func New(parts Parts) *Program {
	p := &Program{parts: parts}
	for _, step := range parts.Steps {
		p.cost += step.Plan.Cost()
	}
	return p
}

func (p *Program) scheduleFor(budget *sched.Budget) *schedule {
	return p.schedules.Get(plan.ThreadsFor(p.cost, budget), p.newSchedule)
}

func (p *Program) newSchedule(threads int) (s schedule) {
	var tasks []sched.Task
	lastTask := make([]int, len(p.parts.Steps))
	for i := range p.parts.Steps {
		step := &p.parts.Steps[i]
		after, phases := shape.Pick(lastTask, step.After), step.Plan.Phases(threads)
		tasks = plan.AppendTasks(tasks, phases, after)
		lastTask[i] = len(tasks) - 1
		for j, phase := range phases {
			s.tasks = append(s.tasks, task{step, i, j, phase.Run})
		}
	}
	s.job = sched.NewJob(tasks)
	return s
}

// Cost returns a rough time for a run on one thread.
func (p *Program) Cost() time.Duration { return p.cost }

// RetainedBytes estimates the memory that the program holds, apart from the constants that programs share.
// It counts its plans, which it keeps alive after their cache has evicted them.
func (p *Program) RetainedBytes() int {
	const perStep, perArg, perPlan = 256, 32, 2048
	bytes, plans := 0, map[*plan.Plan]bool{}
	for _, step := range p.parts.Steps {
		bytes += perStep + perArg*len(step.Args)
		plans[step.Plan] = true
	}
	return bytes + perPlan*len(plans)
}

// ConstantBytes returns the size of the constants.
func (p *Program) ConstantBytes() (bytes int) {
	for _, c := range p.parts.Constants {
		bytes += c.Layout().ByteSize()
	}
	return bytes
}
