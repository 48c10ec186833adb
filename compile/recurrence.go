package compile

import (
	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/cpu/recurrence"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/tensor"
)

const recurrencePass = "fuse small loops"

// asOneKernel returns the plan of a loop over small tensors, or nil if its body must be a program.
func asOneKernel(op prim.While, place graph.Place, results, operands []tensor.Layout, options Options) *plan.Plan {
	if options.skips(recurrencePass) || !options.target.Compiles() {
		return nil
	}
	p, err := recurrence.Plan(options.target, op, results, operands)
	if err != nil {
		options.decline(place, "the loop is not one kernel, because "+err.Error())
	}
	return p
}
