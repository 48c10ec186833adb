package onnx

import (
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

func indexedOps() map[string]translation {
	return map[string]translation{
		"Gather":         func(c *call) graph.Value { return ops.Take(c.in(0), c.in(1), c.int("axis", 0)) },
		"GatherElements": func(c *call) graph.Value { return ops.TakeAlongAxis(c.in(0), c.in(1), c.int("axis", 0)) },
		"GatherND":       gatherND,
		"ScatterND":      func(c *call) graph.Value { return c.scatterByCoordinates(c.in(0), c.in(1), c.in(2)) },
		"Scatter":        scatterElements, "ScatterElements": scatterElements, "TensorScatter": tensorScatter,
		"OneHot": oneHot, "Trilu": trilu, "ReverseSequence": reverseSequence,
	}
}

// byCoordinates maps the last axis of the indices to the axes of x that follow the batch axes.
func (c *call) byCoordinates(x, indices graph.Value, batch int) prim.IndexMap {
	end := batch + indices.Dim(-1)
	if batch < 0 || batch >= indices.Rank() || end > x.Rank() {
		c.fail("the indices %v do not fit %v with %d batch axes", indices, x, batch)
		return prim.IndexMap{}
	}
	positions := indices.Rank() - 1
	return prim.IndexMap{
		WindowAxes: shape.Range(positions, positions+x.Rank()-end), CollapsedAxes: shape.Range(batch, end),
		OperandBatchAxes: shape.Range(0, batch), IndicesBatchAxes: shape.Range(0, batch),
		IndexedAxes: shape.Range(batch, end), IndexVectorAxis: positions,
	}
}

func gatherND(c *call) graph.Value {
	x, indices := c.in(0), c.in(1)
	m, sizes := c.byCoordinates(x, indices, c.int("batch_dims", 0)), x.Dims()
	for _, axis := range slices.Concat(m.CollapsedAxes, m.OperandBatchAxes) {
		sizes[axis] = 1
	}
	return c.g.Apply(prim.Gather{IndexMap: m, Sizes: sizes, Checked: true}, x, indices)
}

// scatterByCoordinates combines as the attribute "reduction" says.
func (c *call) scatterByCoordinates(x, indices, updates graph.Value) graph.Value {
	funcs := map[string]elem.Func{"none": elem.None, "add": elem.Add, "mul": elem.Mul, "min": elem.Min, "max": elem.Max}
	body := prim.Combiner(funcs[c.choice("reduction", "none", "add", "mul", "min", "max")], x.DType())
	m := c.byCoordinates(x, indices, 0)
	if window := dimsFrom(x, indices.Dim(-1)); !c.failed() && !slices.Equal(dimsFrom(updates, indices.Rank()-1), window) {
		return c.fail("the updates %v do not end in the dims %s", updates, shape.Format(window))
	}
	return c.g.Apply(prim.Scatter{IndexMap: m, Body: body, Checked: true}, x, indices, updates)
}

// coordinatesAlong returns for each index its own position, with the index itself in place of one axis.
func (c *call) coordinatesAlong(indices graph.Value, axis int) graph.Value {
	coordinates := make([]graph.Value, max(indices.Rank(), axis+1))
	for i := range coordinates {
		coordinates[i] = ops.Iota(c.g, tensor.I64, i, indices.Dims()...)
	}
	coordinates[axis] = ops.Convert(indices, tensor.I64)
	return stack(indices.Rank(), coordinates...)
}

func scatterElements(c *call) graph.Value {
	x := c.in(0)
	indices := c.ranked(1, x.Rank(), x.Rank())
	return c.scatterByCoordinates(x, c.coordinatesAlong(indices, c.axis(x.Rank(), 0)), c.in(2))
}

func tensorScatter(c *call) graph.Value {
	cache := c.in(0)
	axis, update := c.axis(cache.Rank(), -2), c.ranked(1, cache.Rank(), cache.Rank())
	if c.failed() || axis == 0 {
		return c.fail("its axis is that of the batch")
	}
	positions := ops.Iota(c.g, tensor.I64, axis, update.Dims()[:axis+1]...)
	if c.has(2) {
		positions = ops.Add(positions, along(c.shaped(2, cache.Dim(0)), positions, 0))
	}
	if c.choice("mode", "linear", "circular") == "circular" {
		positions = floorMod(positions, cache.Dim(axis))
	}
	return c.scatterByCoordinates(cache, c.coordinatesAlong(positions, axis), update)
}

// isAt returns, along a new axis of the given size, which place each index names.
func (c *call) isAt(indices graph.Value, axis, size int) graph.Value {
	indices = ops.ExpandDims(indices, axis)
	return ops.Equal(indices, along(c.count(tensor.I64, size), indices, axis))
}

func oneHot(c *call) graph.Value {
	indices, depth, values := ops.Convert(c.in(0), tensor.I64), c.knownSize("depth", 1, 1), c.shaped(2, 2)
	if c.opset >= 11 {
		indices = ops.Select(ops.Less(indices, 0), ops.Add(indices, depth), indices)
	}
	return ops.Select(c.isAt(indices, c.axis(indices.Rank()+1, -1), depth), entry(values, 0, 1), entry(values, 0, 0))
}

func trilu(c *call) graph.Value {
	x, k := c.ranked(0, 2, shape.MaxRank), ops.Scalar(c.g, tensor.I64, 0)
	if c.has(1) {
		k = c.scalar(1)
	}
	if c.int("upper", 1) != 0 {
		return ops.Select(ops.GreaterEqual(c.diagonalNumbers(x), k), x, 0)
	}
	return ops.Select(ops.LessEqual(c.diagonalNumbers(x), k), x, 0)
}

func reverseSequence(c *call) graph.Value {
	x := c.in(0)
	axes := c.axes(x.Rank(), c.int("batch_axis", 1), c.int("time_axis", 0))
	if c.failed() {
		return x
	}
	lengths, steps := along(c.sequenceLengths(1, x.Dim(axes[0]), x.Dim(axes[1])), x, axes[0]), along(c.count(tensor.I64, x.Dim(axes[1])), x, axes[1])
	from := ops.Select(ops.Less(steps, lengths), ops.Sub(ops.Sub(lengths, 1), steps), steps)
	return ops.TakeAlongAxis(x, ops.BroadcastTo(from, x.Dims()...), axes[1])
}
