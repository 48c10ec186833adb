package lower

import (
	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/cpu"
	"github.com/plait-go/plait/tensor"
)

// Cell returns the example that a cell of the capability table was read from.
func Cell(name string, dtype tensor.DType, axis Axis) (op Op, results, operands []tensor.Layout, err error) {
	for _, p := range cpu.Probes() {
		if p.Name == name {
			c, err := cellOf(p, dtype, axis)
			return c.op, c.results, c.operands, err
		}
	}
	panic("no probe is named " + name)
}

// Build returns the function that an op was made from.
func (o Op) Build() func([]graph.Value) []graph.Value { return o.build }
