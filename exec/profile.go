package exec

import (
	"time"

	"github.com/plait-go/plait/compile"
	"github.com/plait-go/plait/internal/program"
)

// Profile collects when and on which thread each piece of work ran. Runs add to it, one at a time.
type Profile struct {
	Steps []StepProfile
	// Programs are those that ran, in order: one for each run, or for each of its stages.
	Programs []*compile.Program
}

// StepProfile is one step of one run.
type StepProfile struct {
	Index        int    // in its program
	Op           string // with the types of its operands and results
	Place        string
	MultiplyAdds float64
	Route        string // how a batch of items was run, if it was one
	Pieces       []Span
	Inner        []InnerStep // of a loop or a choice of branches
}

// InnerStep sums up all the times that one step inside a loop or a branch ran.
type InnerStep struct {
	Op, Place    string
	Runs         int
	MultiplyAdds float64
	Busy         time.Duration // on all threads
	Inner        []InnerStep
}

func innerSteps(outer program.Step, log *program.Log) (steps []InnerStep) {
	for _, body := range outer.Bodies {
		totals := log.TotalsOf(body.Program)
		runs := int(totals.Runs.Load())
		if runs == 0 {
			continue
		}
		for i, step := range body.Steps() {
			steps = append(steps, InnerStep{
				Op: step.Plan.String(), Place: step.Place.String(), Runs: runs, MultiplyAdds: float64(runs) * step.Plan.MultiplyAdds(),
				Busy: time.Duration(totals.Busy[i].Load()), Inner: innerSteps(step, log),
			})
		}
	}
	return steps
}

// Span is the time that one thread spent on one piece.
type Span struct {
	Thread     int
	Start, End time.Time
	Phase      int // of its step; a phase begins when the one before has ended
}

// Profiled has a run record its steps in p, which makes it slower.
func Profiled(p *Profile) RunOption { return RunOption{profile: p} }

func (p *Profile) add(prog *program.Program, log *program.Log) {
	steps := make([]StepProfile, len(prog.Steps()))
	for i, step := range prog.Steps() {
		steps[i] = StepProfile{Index: i, Op: step.Plan.String(), Place: step.Place.String(), MultiplyAdds: step.Plan.MultiplyAdds(), Inner: innerSteps(step, log)}
	}
	for _, event := range log.Events() {
		step := &steps[event.Step]
		if step.Pieces = append(step.Pieces, Span{event.Thread, event.Start, event.End, event.Phase}); event.Route != "" {
			step.Route = event.Route
		}
	}
	p.Steps, p.Programs = append(p.Steps, steps...), append(p.Programs, (*compile.Program)(prog))
}
