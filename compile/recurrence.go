package compile

import (
	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/cpu/recurrence"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/rewrite"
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

// sparingKernels keeps a rule, which prepares a loop's body to be a program, from the loops that will be one kernel.
func sparingKernels(options Options, newRule func(*rewrite.Rewriter) rewrite.Rule) func(*rewrite.Rewriter) rewrite.Rule {
	if options.skips(recurrencePass) || !options.target.Compiles() {
		return newRule
	}
	return func(r *rewrite.Rewriter) rewrite.Rule {
		rule := newRule(r)
		return func(n *graph.Node) graph.Value {
			if op, ok := n.Op().(prim.While); ok && loopsOverProduct(n) {
				if _, err := recurrence.Plan(options.target, op, rowMajor(n.Results()), rowMajor(n.Operands())); err == nil {
					return graph.Value{}
				}
			}
			return rule(n)
		}
	}
}

func rowMajor(values []graph.Value) []tensor.Layout {
	layouts := make([]tensor.Layout, len(values))
	for i, v := range values {
		layouts[i] = v.Type().RowMajor()
	}
	return layouts
}
