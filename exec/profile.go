package exec

import (
	"time"

	"github.com/plait-go/plait/internal/program"
)

// Profile collects when and on which thread each piece of work ran. Runs add to it, one at a time.
type Profile struct{ Steps []StepProfile }

// StepProfile is one step of one run.
type StepProfile struct {
	Index        int    // in its program
	Op           string // with the types of its operands and results
	Place        string
	MultiplyAdds float64
	Route        string // how a batch of items was run, if it was one
	Pieces       []Span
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
		steps[i] = StepProfile{Index: i, Op: step.Plan.String(), Place: step.Place.String(), MultiplyAdds: step.Plan.MultiplyAdds()}
	}
	for _, event := range log.Events() {
		step := &steps[event.Step]
		if step.Pieces = append(step.Pieces, Span{event.Thread, event.Start, event.End, event.Phase}); event.Route != "" {
			step.Route = event.Route
		}
	}
	p.Steps = append(p.Steps, steps...)
}
