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
