package stablehlo

import (
	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/ops"
)

func controlOps() map[string]translation {
	inline := func(c *call) []graph.Value { return c.body()(c.all()) }
	return map[string]translation{
		"func.call":                      inline,
		"stablehlo.composite":            inline,
		"stablehlo.while":                while,
		"stablehlo.optimization_barrier": func(c *call) []graph.Value { return ops.Barrier(c.all()...) },
		"stablehlo.case":                 func(c *call) []graph.Value { return ops.Switch(c.only(), c.branches(len(c.op.Regions))...) },
		"stablehlo.if": func(c *call) []graph.Value {
			branches := c.branches(2)
			return ops.Cond(c.only(), branches[0], branches[1])
		},
		// A tuple is the tensors in it, and a token is none.
		"stablehlo.tuple":             forward,
		"stablehlo.get_tuple_element": tupleElement,
		"stablehlo.after_all":         forward,
		"stablehlo.create_token":      forward,
	}
}

func while(c *call) []graph.Value {
	bodies := c.bodies(2)
	return ops.While(c.atLeast(1), func(state []graph.Value) graph.Value {
		verdict := bodies[0](state)
		c.require(len(verdict) == 1, "the condition returns %d values", len(verdict))
		return verdict[0]
	}, bodies[1])
}

func (c *call) branches(n int) (branches []ops.Branch) {
	for _, body := range c.bodies(n) {
		branches = append(branches, func() []graph.Value { return body(nil) })
	}
	return branches
}

func tupleElement(c *call) []graph.Value {
	index := c.natural("index")
	c.require(len(c.op.Operands) == 1 && index < len(c.op.Operands[0].Widths), "its operand is not a tuple with an element %d", index)
	widths, rest := c.op.Operands[0].Widths, c.all()
	for _, width := range widths[:index] {
		rest = rest[width:]
	}
	return rest[:widths[index]]
}

func controlSpellings() []spelling {
	return []spelling{written(writeWhile), written(writeSwitch), bare[prim.Barrier]()}
}

func writeWhile(f *form, op prim.While, n *graph.Node) {
	f.control(op.Regions(), len(n.Results()), len(n.Results()))
}

func writeSwitch(f *form, op prim.Switch, _ *graph.Node) {
	f.control(op.Branches, 1, 0)
}

// control adds regions with so many arguments of their own. They read their captures by name, so the op takes only
// the operands that come before those.
func (f *form) control(regions []prim.Region, operands, own int) {
	f.operands = operands
	for _, r := range regions {
		f.regions = append(f.regions, region{r.Graph, own, operands})
		operands += r.Captures
	}
}
