package onnx

import (
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/fold"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

func controlOps() map[string]translation {
	return map[string]translation{"If": ifOp, "Loop": loopOp, "Scan": scanOp}
}

func (c *call) subgraphBody(attribute string) *body {
	if b := c.model.bodies[c.required(attribute).Graph]; b != nil {
		return b
	}
	c.fail("its attribute %s is not a graph", attribute)
	return nil
}

// subgraph builds the graph that an attribute holds. It returns so many results even if it fails.
func (c *call) subgraph(attribute string, results int, args ...item) []item {
	b := c.subgraphBody(attribute)
	if b != nil && (len(b.Inputs) != len(args) || len(b.outputs) != results) {
		c.fail("its %s has %d inputs and %d outputs, not %d and %d", attribute, len(b.Inputs), len(b.outputs), len(args), results)
	}
	if c.failed() {
		return make([]item, results)
	}
	inner := c.newScope(b, c.scope)
	for i, info := range b.Inputs {
		inner.values[info.Name] = args[i]
	}
	return inner.build()
}

// decide returns the one element of a value that chooses what is built.
func decide[T tensor.Element](c *call, v graph.Value) (element T) {
	t, err := c.demand(ops.Reshape(v))
	if err == nil {
		var elements []T
		if elements, err = fold.ElementsOf[T](t); err == nil {
			return elements[0]
		}
	}
	c.fail("what it computes depends on a value: %w", err)
	return element
}

func (c *call) isKnownTrue(v graph.Value) bool {
	value, known := c.known.Uniform(v)
	return known && value != 0
}

func ifOp(c *call) graph.Value {
	condition := c.in(0)
	branch := func(taken bool) []item {
		if taken {
			return c.subgraph("then_branch", len(c.Outputs))
		}
		return c.subgraph("else_branch", len(c.Outputs))
	}
	if _, known := c.known.Uniform(condition); !known {
		var results []graph.Value
		fixed := func(taken bool) ops.Branch { return func() []graph.Value { return c.asTensors(branch(taken)) } }
		if c.g.Try(func() { results = ops.Cond(ops.Reshape(condition), fixed(true), fixed(false)) }) == nil {
			return c.give(asItems(results...)...)
		}
	}
	return c.give(branch(decide[bool](c, condition))...)
}

func loopOp(c *call) graph.Value {
	b, yes := c.subgraphBody("body"), ops.Scalar(c.g, tensor.Bool, true)
	l := loop{call: c, going: yes, state: c.itemsFrom(2)}
	if b == nil || len(b.outputs) <= len(l.state) || len(b.Inputs) < 2 {
		return c.fail("its body does not have a condition and %d carried values", len(l.state))
	}
	if l.scans = b.Outputs[1+len(l.state):]; c.has(0) {
		l.limit = ops.Reshape(c.in(0))
	}
	if l.isCounted = c.has(0) && !c.has(1) || b.outputs[0] == b.Inputs[1].Name; c.has(1) {
		l.going = ops.Reshape(c.in(1))
	}
	// Some exporters declare the counter and the condition as vectors of one element.
	asDeclared := func(v graph.Value, input int) graph.Value {
		return ops.Reshape(v, slices.Repeat([]int{1}, len(b.Inputs[input].Dims))...)
	}
	l.step = func(i graph.Value, state []item) (graph.Value, []item) {
		results := c.subgraph("body", len(b.outputs), append(asItems(asDeclared(i, 0), asDeclared(yes, 1)), state...)...)
		if c.has(0) && !c.has(1) {
			return yes, results[1:]
		}
		return ops.Reshape(c.asTensors(results[:1])[0]), results[1:]
	}
	return c.give(l.build()...)
}

func scanOp(c *call) graph.Value {
	if c.opset < 9 {
		return batchedScan(c)
	}
	return c.give(asItems(c.scan(c.all(), c.ints("scan_input_directions"))...)...)
}

// scan applies the body along the last inputs. It returns the states, and then what the steps gave, stacked.
func (c *call) scan(inputs []graph.Value, directions []int) []graph.Value {
	b, states := c.subgraphBody("body"), len(inputs)-toInt(c.required("num_scan_inputs").Int)
	if b == nil || states < 0 || states >= len(inputs) || states > len(b.outputs) {
		c.fail("its num_scan_inputs does not fit its inputs and its body")
		return nil
	}
	entry := func(list []int, i int) int {
		if i < len(list) {
			return list[i]
		}
		return 0
	}
	directed := func(v graph.Value, direction int) graph.Value {
		if direction != 0 {
			return ops.Reverse(v, 0)
		}
		return v
	}
	var scanned []graph.Value
	for i, v := range inputs[states:] {
		scanned = append(scanned, directed(ops.MoveAxis(v, entry(c.ints("scan_input_axes"), i), 0), entry(directions, i)))
		if scanned[i].Dim(0) != scanned[0].Dim(0) {
			c.fail("it scans %d and %d entries together", scanned[0].Dim(0), scanned[i].Dim(0))
		}
	}
	yes := ops.Scalar(c.g, tensor.Bool, true)
	l := loop{call: c, limit: ops.Scalar(c.g, tensor.I64, scanned[0].Dim(0)), going: yes, isCounted: true, state: asItems(inputs[:states]...), scans: b.Outputs[states:]}
	l.step = func(i graph.Value, state []item) (graph.Value, []item) {
		args := slices.Clone(state)
		for _, v := range scanned {
			args = append(args, item{tensor: entryAt(v, i)})
		}
		return yes, c.subgraph("body", len(b.outputs), args...)
	}
	results := c.asTensors(l.build())
	for i, v := range results[states:] {
		results[states+i] = ops.MoveAxis(directed(v, entry(c.ints("scan_output_directions"), i)), 0, entry(c.ints("scan_output_axes"), i))
	}
	return results
}

// batchedScan is the Scan of opset 8, whose inputs all have a batch axis, and whose first gives each one's length.
func batchedScan(c *call) graph.Value {
	inputs, batch := c.asTensors(c.itemsFrom(1)), c.in(1).Dim(0)
	states, columns := len(inputs)-c.int("num_scan_inputs", 0), make([][]graph.Value, len(c.Outputs))
	longest, lengths := c.in(len(inputs)).Dim(1), c.intsFrom("", 0)
	if batch == 0 || c.has(0) && len(lengths) != batch {
		return c.fail("it has %d lengths for a batch of %d", len(lengths), batch)
	}
	for row := 0; row < batch && c.hasRoom(batch-row) && c.proceed(); row++ {
		length, args := longest, make([]graph.Value, len(inputs))
		if c.has(0) {
			length = lengths[row]
		}
		for i, v := range inputs {
			if args[i] = ops.Squeeze(ops.SliceAxis(v, 0, row, row+1), 0); i >= states {
				args[i] = ops.SliceAxis(args[i], 0, 0, length)
			}
		}
		results := c.scan(args, c.ints("directions"))
		if len(results) != len(columns) || c.failed() {
			return c.fail("it has %d outputs, and its body %d", len(columns), len(results))
		}
		for i, v := range results {
			if i >= states {
				padding := make([]ops.Padding, v.Rank())
				padding[0].High = longest - length
				v = ops.Pad(v, 0, padding...)
			}
			columns[i] = append(columns[i], v)
		}
	}
	results := make([]item, len(columns))
	for i, column := range columns {
		results[i].tensor = stackAlong(0, column)
	}
	return c.give(results...)
}
