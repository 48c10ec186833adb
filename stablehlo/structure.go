package stablehlo

import (
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

func structureOps() map[string]translation {
	literal := single(func(c *call) graph.Value { return c.literal(c.attribute("value").Dense) })
	return map[string]translation{
		"stablehlo.constant":                 literal,
		"chlo.constant":                      literal,
		"stablehlo.iota":                     single(indices),
		"stablehlo.dynamic_iota":             shaped(indices),
		"stablehlo.reshape":                  single(reshape),
		"stablehlo.dynamic_reshape":          shaped(reshape),
		"stablehlo.broadcast_in_dim":         single(broadcastInDim),
		"stablehlo.dynamic_broadcast_in_dim": shaped(broadcastInDim),
		"stablehlo.broadcast": single(func(c *call) graph.Value {
			return ops.BroadcastTo(c.only(), append(c.naturals("broadcast_sizes"), c.only().Dims()...)...)
		}),
		"stablehlo.transpose": single(func(c *call) graph.Value {
			return c.g.Apply(prim.Transpose{Perm: c.naturals("permutation")}, c.all()...)
		}),
		"stablehlo.reverse":     single(func(c *call) graph.Value { return ops.Reverse(c.only(), c.naturals("dimensions")...) }),
		"stablehlo.concatenate": single(func(c *call) graph.Value { return ops.Concatenate(c.natural("dimension"), c.atLeast(1)...) }),
		"stablehlo.slice": single(func(c *call) graph.Value {
			return ops.Slice(c.only(), c.integers("start_indices"), c.integers("limit_indices"), c.integers("strides"))
		}),
		"stablehlo.pad": single(func(c *call) graph.Value {
			return pad(c, c.exactly(2), c.integers("edge_padding_low"), c.integers("edge_padding_high"), c.integers("interior_padding"))
		}),
		"stablehlo.dynamic_pad": single(func(c *call) graph.Value {
			in := c.exactly(5)
			return pad(c, in, c.knownIntegers(in[2]), c.knownIntegers(in[3]), c.knownIntegers(in[4]))
		}),
		"stablehlo.get_dimension_size": single(func(c *call) graph.Value {
			return ops.Scalar(c.g, tensor.I32, c.only().Dim(c.axis("dimension", c.only())))
		}),
	}
}

// axis returns an attribute that is an axis of x.
func (c *call) axis(name string, x graph.Value) int {
	axis := c.natural(name)
	c.require(axis < x.Rank(), "%v has no axis %d", x, axis)
	return axis
}

// shaped translates an op like a static one, but for a last operand that repeats the dims of its result.
func shaped(static func(c *call) graph.Value) translation {
	return single(func(c *call) graph.Value {
		last := len(c.atLeast(1)) - 1
		dims := c.knownIntegers(c.operands[last])
		c.require(slices.Equal(dims, c.result().Dims), "it is given the dims %v for %v", dims, c.result())
		c.operands = c.operands[:last]
		return static(c)
	})
}

func indices(c *call) graph.Value {
	c.exactly(0)
	return ops.Iota(c.g, c.result().DType, c.natural("iota_dimension"), c.result().Dims...)
}

func reshape(c *call) graph.Value { return ops.Reshape(c.only(), c.result().Dims...) }

func broadcastInDim(c *call) graph.Value {
	return ops.BroadcastInDim(c.only(), c.result().Dims, c.naturals("broadcast_dimensions"))
}

func pad(c *call, in []graph.Value, low, high, interior []int) graph.Value {
	c.require(len(low) == len(high) && len(low) == len(interior), "the paddings %v, %v and %v differ in length", low, high, interior)
	axes := make([]ops.Padding, len(low))
	for i := range axes {
		axes[i] = ops.Padding{Low: low[i], High: high[i], Interior: interior[i]}
	}
	return ops.Pad(in[0], in[1], axes...)
}

func structureSpellings() []spelling {
	return []spelling{
		bare[prim.Reshape](),
		written(writeTranspose),
		written(writeBroadcast),
		written(writeSlice),
		written(writeReverse),
		written(writeConcatenate),
		written(writeIota),
		written(writePad),
		expanded(expandCopy),
		expanded(expandTriangle),
		expanded(expandDiagonal),
		expanded(expandEmbedDiagonal),
	}
}

func writeTranspose(f *form, op prim.Transpose, _ *graph.Node) {
	f.array("permutation", op.Perm)
}

func writeBroadcast(f *form, op prim.Broadcast, _ *graph.Node) {
	f.array("broadcast_dimensions", op.Axes)
}

func writeSlice(f *form, op prim.Slice, _ *graph.Node) {
	f.array("start_indices", op.Start)
	f.array("limit_indices", op.Limit)
	f.array("strides", op.Step)
}

func writeReverse(f *form, op prim.Reverse, _ *graph.Node) {
	f.array("dimensions", op.Axes)
}

func writeConcatenate(f *form, op prim.Concatenate, _ *graph.Node) {
	f.integer("dimension", op.Axis)
}

func writeIota(f *form, op prim.Iota, _ *graph.Node) {
	f.integer("iota_dimension", op.Axis)
}

func writePad(f *form, op prim.Pad, _ *graph.Node) {
	f.array("edge_padding_low", each(op.Axes, func(p prim.Padding) int { return p.Low }))
	f.array("edge_padding_high", each(op.Axes, func(p prim.Padding) int { return p.High }))
	f.array("interior_padding", each(op.Axes, func(p prim.Padding) int { return p.Interior }))
}

func expandCopy(prim.Copy, *graph.Node) expander { return slices.Clone[[]graph.Value] }

func expandTriangle(op prim.Triangle, _ *graph.Node) expander {
	return to(func(in []graph.Value) graph.Value {
		offsets := diagonals(in[0].Graph(), in[0].Dims())
		if op.Upper {
			return ops.Select(ops.GreaterEqual(offsets, op.Offset), in[0], 0)
		}
		return ops.Select(ops.LessEqual(offsets, op.Offset), in[0], 0)
	})
}

func expandEmbedDiagonal(op prim.EmbedDiagonal, n *graph.Node) expander {
	return to(func(in []graph.Value) graph.Value {
		axes := make([]ops.Padding, in[0].Rank())
		axes[len(axes)-1] = ops.Padding{Low: max(op.Offset, 0), High: max(-op.Offset, 0)}
		return ops.Select(ops.Equal(diagonals(in[0].Graph(), n.Result(0).Dims()), op.Offset), ops.ExpandDims(ops.Pad(in[0], 0, axes...), -2), 0)
	})
}

func expandDiagonal(op prim.Diagonal, n *graph.Node) expander {
	return to(func(in []graph.Value) graph.Value { return stridedDiagonal(op, in[0], n.Result(0).Dims()) })
}

// stridedDiagonal steps through each matrix as one long row.
func stridedDiagonal(op prim.Diagonal, x graph.Value, dims []int) graph.Value {
	last, columns := len(dims)-1, x.Dim(-1)
	rows := ops.Reshape(x, append(x.Dims()[:last], x.Dim(-2)*columns)...)
	start, limit, step := make([]int, len(dims)), slices.Clone(dims), slices.Repeat([]int{1}, len(dims))
	if row, column := op.Start(); dims[last] > 0 {
		start[last], step[last] = row*columns+column, columns+1
		limit[last] = start[last] + (dims[last]-1)*step[last] + 1
	}
	return ops.Slice(rows, start, limit, step)
}

// diagonals returns column minus row for the last two of some dims.
func diagonals(g *graph.Graph, dims []int) graph.Value {
	matrix := dims[len(dims)-2:]
	return ops.Sub(ops.Iota(g, tensor.I64, 1, matrix...), ops.Iota(g, tensor.I64, 0, matrix...))
}
