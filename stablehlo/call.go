package stablehlo

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/fold"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/stablehlo/internal/mlir"
	"github.com/plait-go/plait/tensor"
)

// call is one op being translated. Its methods do not return if the op lacks what they are asked for.
type call struct {
	*builder
	op       *mlir.Op
	operands []graph.Value
	read     reading
}

// require fails unless a condition holds. An earlier failure of the graph comes first, as the likely cause.
func (c *call) require(ok bool, format string, args ...any) {
	if !ok {
		c.stopIfFailed(c.op)
		mlir.Fail(c.op.Position, "%s: %w", nameOf(c.op), fmt.Errorf(format, args...))
	}
}

// all returns the operands, of which there may be any number.
func (c *call) all() []graph.Value {
	c.read.operands = true
	return c.operands
}

// exactly returns the operands, of which there must be n.
func (c *call) exactly(n int) []graph.Value {
	c.require(len(c.operands) == n, "it takes %d operands, not %d", n, len(c.operands))
	return c.all()
}

func (c *call) atLeast(n int) []graph.Value {
	c.require(len(c.operands) >= n, "it takes at least %d operands, not %d", n, len(c.operands))
	return c.all()
}

func (c *call) only() graph.Value { return c.exactly(1)[0] }

// result returns the declared type of the last result.
func (c *call) result() tensor.Type {
	types := mlir.Types(c.op.Results)
	c.require(len(types) > 0, "it has no result")
	return types[len(types)-1]
}

func (c *call) has(name string) bool {
	_, ok := c.op.Attributes[name]
	return ok
}

// optional returns an attribute, which is zero if it is left out. All attributes are read through it.
func (c *call) optional(name string) mlir.Attribute {
	c.read.attributes = append(c.read.attributes, name)
	return c.op.Attributes[name]
}

func (c *call) flag(name string) bool { return c.choice(name, "false", "true") == "true" }

// choice returns an attribute that is one of some words. The first is its default.
func (c *call) choice(name string, words ...string) string {
	if !c.has(name) {
		return words[0]
	}
	word := c.optional(name).Text
	c.require(slices.Contains(words, word), "%s is %q, not one of %v", name, word, words)
	return word
}

func (c *call) attribute(name string) mlir.Attribute {
	c.require(c.has(name), "the attribute %s is missing", name)
	return c.optional(name)
}

func (c *call) integer(name string) int { return c.number(name, c.attribute(name).Text) }

func (c *call) integerOr(name string, otherwise int) int {
	if !c.has(name) {
		return otherwise
	}
	return c.integer(name)
}

func (c *call) number(name, text string) int {
	if truth := slices.Index([]string{"false", "true"}, text); truth >= 0 {
		return truth
	}
	n, err := strconv.Atoi(text)
	c.require(err == nil, "%s has %q, which is not an integer", name, text)
	return n
}

// natural returns an axis or a size.
func (c *call) natural(name string) int {
	n := c.integer(name)
	c.require(n >= 0, "%s is negative", name)
	return n
}

// naturals returns a list of axes or sizes, which is empty if it is left out.
func (c *call) naturals(name string) []int {
	list := c.integers(name)
	c.require(len(list) == 0 || slices.Min(list) >= 0, "%s has a negative entry: %v", name, list)
	return list
}

// integers returns the entries of a list, of a list of pairs or of a literal, in row-major order.
func (c *call) integers(name string) (list []int) {
	a := c.optional(name)
	if a.Dense != nil {
		return c.knownIntegers(c.literal(a.Dense))
	}
	c.require(a.Text == "" && a.Fields == nil, "%s is not a list", name)
	for _, entry := range a.List {
		if entry.List == nil {
			list = append(list, c.number(name, entry.Text))
		}
		for _, part := range entry.List {
			list = append(list, c.number(name, part.Text))
		}
	}
	return list
}

// perAxis returns a list of n entries, which all have a default if it is left out.
func (c *call) perAxis(name string, n, otherwise int) []int {
	if !c.has(name) {
		return slices.Repeat([]int{otherwise}, n)
	}
	list := c.integers(name)
	c.require(len(list) == n, "%s has %d entries, not %d", name, len(list), n)
	return list
}

// knownIntegers returns the elements of an operand that decides a shape.
func (c *call) knownIntegers(v graph.Value) []int {
	wide, err := fold.Elements[int64](&c.known, v)
	c.require(err == nil, "a shape depends on %v: %w", v, err)
	list := make([]int, len(wide))
	for i, n := range wide {
		list[i] = int(n)
		c.require(int64(list[i]) == n, "%d: %w", n, tensor.ErrOverflow)
	}
	return list
}

func (c *call) literal(dense *mlir.Dense) graph.Value {
	c.require(dense != nil && dense.Elements != nil, "its value is not a dense literal")
	return ops.BroadcastTo(c.g.Apply(dense.Elements), dense.Type.Dims...)
}

// bodies returns a function that builds each of the op's n regions.
func (c *call) bodies(n int) []ops.ScalarFunc {
	regions := c.regions(c.op)
	c.read.regions = true
	c.require(len(regions) == n, "it takes %d regions, not %d", n, len(regions))
	bodies := make([]ops.ScalarFunc, n)
	for i, r := range regions {
		bodies[i] = func(args []graph.Value) []graph.Value { return c.region(c.op, r, args) }
	}
	return bodies
}

func (c *call) body() ops.ScalarFunc { return c.bodies(1)[0] }

// promoted converts operands to the dtypes of the results, since a body may compute in wider ones.
func (c *call) promoted(operands []graph.Value) []graph.Value {
	results := mlir.Types(c.op.Results)
	c.require(len(results) == len(operands), "it has %d results, not %d", len(operands), len(results))
	converted := make([]graph.Value, len(operands))
	for i, v := range operands {
		converted[i] = ops.Convert(v, results[i].DType)
	}
	return converted
}
