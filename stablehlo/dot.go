package stablehlo

import (
	"slices"
	"strings"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/ops"
)

func dotOps() map[string]translation {
	return map[string]translation{
		"stablehlo.dot": single(func(c *call) graph.Value {
			return dot(c, ops.DotAxes{LHSContract: []int{-1}, RHSContract: []int{0}})
		}),
		"stablehlo.dot_general": single(func(c *call) graph.Value {
			return dot(c, ops.DotAxes{
				LHSBatch: c.naturals("lhs_batching_dimensions"), LHSContract: c.naturals("lhs_contracting_dimensions"),
				RHSBatch: c.naturals("rhs_batching_dimensions"), RHSContract: c.naturals("rhs_contracting_dimensions"),
			})
		}),
	}
}

// dot ignores precisions and algorithms, which only allow a product to be less exact.
func dot(c *call, axes ops.DotAxes) graph.Value {
	in := c.exactly(2)
	lhs, rhs := c.factors(in[0], in[1])
	return ops.Convert(ops.DotGeneral(lhs, rhs, axes), c.result().DType)
}

// factors converts the operands of a product to the dtype of its result, unless that would round them.
func (c *call) factors(lhs, rhs graph.Value) (graph.Value, graph.Value) {
	dtype := c.result().DType
	for _, v := range []graph.Value{lhs, rhs} {
		if v.DType().IsFloat() && !dtype.IsComplex() && (!dtype.IsFloat() || v.DType().Size() > dtype.Size()) {
			dtype = v.DType()
		}
	}
	return ops.Convert(lhs, dtype), ops.Convert(rhs, dtype)
}

func dotSpellings() []spelling {
	return []spelling{written(writeDot), expanded(expandGroupedDot)}
}

func writeDot(f *form, op prim.Dot, _ *graph.Node) {
	f.add("dot_dimension_numbers", "#stablehlo.dot<"+strings.Join(axisLists(
		[]string{"lhs_batching_dimensions", "rhs_batching_dimensions", "lhs_contracting_dimensions", "rhs_contracting_dimensions"},
		op.LHSBatch, op.RHSBatch, op.LHSContract, op.RHSContract), ", ")+">")
}

func expandGroupedDot(prim.GroupedDot, *graph.Node) expander {
	return func(in []graph.Value) []graph.Value {
		return each(slices.Collect(slices.Chunk(in, 2)), func(pair []graph.Value) graph.Value { return ops.MatMul(pair[0], pair[1]) })
	}
}
