package plan

import (
	"math"
	"reflect"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/tensor"
)

// Rule is all that the back end knows of one type of op. Each family lists its own, beside their plans.
type Rule struct {
	Op reflect.Type
	// Lower adds the phases. It takes any strides, and at least one result is not empty.
	Lower func(b *Builder, op graph.Op, out, in []View)
	// InPlace counts the first operands that may be the same view as the result: the plan has finished with each of
	// their elements before it writes there.
	InPlace int
	// Declines reports operands on which a composite runs as its decomposition. It may be nil.
	Declines func(operands []tensor.Type) bool
	Probes   []Probe
}

// AnyOperand is the [Rule.InPlace] of an elementwise op.
const AnyOperand = math.MaxInt

// For returns the rule of ops of one type, and the examples of them that the capability table shows.
func For[Op graph.Op](lower func(b *Builder, op Op, out, in []View), probes ...Probe) Rule {
	return Rule{Op: reflect.TypeFor[Op](), Probes: probes, Lower: func(b *Builder, op graph.Op, out, in []View) {
		typed, _ := op.(Op) // the rule was found by this type
		lower(b, typed, out, in)
	}}
}

// InPlaceOn sets [Rule.InPlace].
func (r Rule) InPlaceOn(operands int) Rule {
	r.InPlace = operands
	return r
}

// Unless sets [Rule.Declines].
func (r Rule) Unless(declines func(operands []tensor.Type) bool) Rule {
	r.Declines = declines
	return r
}

// Probe is an example of an op, from whose plans its rows of the capability table are read.
type Probe struct {
	Name     string
	Build    func(args []graph.Value) []graph.Value
	Operands []tensor.Type // with a zero dtype where it is the row's
}

// Dims is an operand of a probe that has the dtype of the table's row.
func Dims(dims ...int) tensor.Type { return tensor.Type{Dims: dims} }

// Square is the usual operand of a probe.
func Square() tensor.Type { return Dims(6, 6) }

// Applying returns the probe of a primitive.
func Applying(op graph.Op, operands ...tensor.Type) Probe {
	return Probe{op.Name(), func(args []graph.Value) []graph.Value {
		if v := args[0].Graph().Apply(op, args...); v.Node() != nil {
			return v.Node().Results()
		}
		return nil
	}, operands}
}

// Calling returns the probe of a function with one result.
func Calling(name string, f func(args []graph.Value) graph.Value, operands ...tensor.Type) Probe {
	return Probe{name, func(args []graph.Value) []graph.Value { return []graph.Value{f(args)} }, operands}
}
