package onnx

import (
	"fmt"
	"math"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/fold"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/onnx/internal/proto"
	"github.com/plait-go/plait/tensor"
)

// call is one node while it is translated. Its methods fail the graph and return zero values, as ops do,
// so a translation checks for errors only where it would otherwise index out of range.
type call struct {
	*scope
	*node
	outputs []graph.Value
	items   []item // take the place of outputs
	read    reading
}

func (c *call) fail(format string, args ...any) graph.Value {
	return c.g.Fail("import", fmt.Errorf(format, args...))
}

func (c *call) failed() bool { return c.g.Err() != nil }

// also gives the node its next outputs.
func (c *call) also(values ...graph.Value) { c.outputs = append(c.outputs, values...) }

// wants reports whether the model uses output i.
func (c *call) wants(i int) bool { return i < len(c.Outputs) && c.Outputs[i] != "" }

// has reports whether the optional input i is given. That does not count as reading it.
func (c *call) has(i int) bool { return i < len(c.Inputs) && c.Inputs[i] != "" }

func (c *call) in(i int) graph.Value {
	if !c.has(i) {
		return c.fail("its input %d is missing", i)
	}
	c.read.inputs[i] = true
	return c.value(c.Inputs[i])
}

// all returns every input, of which there must be one.
func (c *call) all() []graph.Value {
	values := []graph.Value{c.in(0)}
	for i := 1; i < len(c.Inputs); i++ {
		values = append(values, c.in(i))
	}
	return values
}

// knownElements returns the elements of an input that decides a shape. If they depend on the model's inputs,
// that ends a stage, and the rest of the graph is built for these elements.
func knownElements[T tensor.Element](c *call, i int) (values []T) {
	t, err := c.demand(c.in(i))
	if err == nil {
		values, err = fold.ElementsOf[T](t)
	}
	if err != nil && !c.failed() {
		c.fail("its input %q decides a shape: %w", c.Inputs[i], err)
	}
	return values
}

func (c *call) knownInts(i int) []int { return toInts(knownElements[int64](c, i)) }

func knownScalar[T tensor.Element](c *call, i int) (value T) {
	values := knownElements[T](c, i)
	if len(values) != 1 {
		c.fail("its input %d has %d elements, not 1", i, len(values))
		return value
	}
	return values[0]
}

// toInt saturates, so that the largest i64 still means "to the end" where int has 32 bits.
func toInt(v int64) int { return int(min(max(v, math.MinInt), math.MaxInt)) }

func toInts(values []int64) []int {
	ints := make([]int, len(values))
	for i, v := range values {
		ints[i] = toInt(v)
	}
	return ints
}

func (c *call) attribute(name string) *proto.Attribute {
	for i, a := range c.Attributes {
		if a.Name == name {
			c.read.attributes[i] = true
			return a
		}
	}
	return nil
}

func (c *call) required(name string) *proto.Attribute {
	if a := c.attribute(name); a != nil {
		return a
	}
	c.fail("its attribute %s is missing", name)
	return &proto.Attribute{}
}

func (c *call) int(name string, otherwise int) int {
	if a := c.attribute(name); a != nil {
		return toInt(a.Int)
	}
	return otherwise
}

func (c *call) flag(name string) bool { return c.int(name, 0) != 0 }

func (c *call) float(name string, otherwise float64) float64 {
	if a := c.attribute(name); a != nil {
		return float64(a.Float)
	}
	return otherwise
}

func (c *call) string(name, otherwise string) string {
	if a := c.attribute(name); a != nil {
		return a.String
	}
	return otherwise
}

func (c *call) ints(name string) []int {
	if a := c.attribute(name); a != nil {
		return toInts(a.Ints)
	}
	return nil
}

// intsFrom returns a list that was an attribute in older opsets, and is input i in newer ones.
func (c *call) intsFrom(name string, i int) []int {
	if c.has(i) {
		return c.knownInts(i)
	}
	return c.ints(name)
}

func (c *call) dtype(name string) tensor.DType {
	dtype, err := proto.DataType(c.required(name).Int).DType()
	if err != nil {
		c.fail("%w", err)
	}
	return dtype
}

// axes counts negative axes from the end, and fails if they are not distinct axes of that rank.
func (c *call) axes(rank int, axes ...int) []int {
	axes = shape.WrapAll(axes, rank)
	if err := shape.CheckAxes(rank, axes); err != nil {
		c.fail("%w", err)
		return nil
	}
	return axes
}

// axis returns the attribute "axis" for a rank, or zero if it fails.
func (c *call) axis(rank, otherwise int) int {
	if axes := c.axes(rank, c.int("axis", otherwise)); axes != nil {
		return axes[0]
	}
	return 0
}
