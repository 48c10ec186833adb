package stablehlo

import (
	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/ops"
)

// checked marks an op of a printed graph that reports bad data as an error, where StableHLO carries on.
const checked = "plait.checked"

// indexNames are the names that gather or scatter has for the lists of an index map.
type indexNames struct{ window, collapsed, operandBatch, indicesBatch, indexed string }

var (
	gatherNames  = indexNames{"offset_dims", "collapsed_slice_dims", "operand_batching_dims", "start_indices_batching_dims", "start_index_map"}
	scatterNames = indexNames{"update_window_dims", "inserted_window_dims", "input_batching_dims", "scatter_indices_batching_dims", "scatter_dims_to_operand_dims"}
)

func indexedOps() map[string]translation {
	return map[string]translation{
		"stablehlo.gather": single(func(c *call) graph.Value { return gather(c, c.exactly(2), c.integers("slice_sizes")) }),
		"stablehlo.dynamic_gather": single(func(c *call) graph.Value {
			in := c.exactly(3)
			return gather(c, in[:2], c.knownIntegers(in[2]))
		}),
		"stablehlo.scatter": scatter,
		"stablehlo.dynamic_slice": single(func(c *call) graph.Value {
			in := c.atLeast(1)
			return ops.DynamicSlice(in[0], in[1:], c.integers("slice_sizes"))
		}),
		"stablehlo.dynamic_update_slice": single(func(c *call) graph.Value {
			in := c.atLeast(2)
			return ops.DynamicUpdateSlice(in[0], in[1], in[2:])
		}),
	}
}

func (c *call) indexMap(names indexNames) ops.IndexMap {
	return ops.IndexMap{
		WindowAxes: c.naturals(names.window), CollapsedAxes: c.naturals(names.collapsed),
		OperandBatchAxes: c.naturals(names.operandBatch), IndicesBatchAxes: c.naturals(names.indicesBatch),
		IndexedAxes: c.naturals(names.indexed), IndexVectorAxis: c.integerOr("index_vector_dim", 0),
	}
}

func gather(c *call, in []graph.Value, sizes []int) graph.Value {
	return c.g.Apply(prim.Gather{IndexMap: prim.IndexMap(c.indexMap(gatherNames)), Sizes: sizes, Checked: c.flag(checked)}, in...)
}

func scatter(c *call) []graph.Value {
	in := c.atLeast(3)
	n := len(in) / 2
	results := ops.ScatterWith(c.promoted(in[:n]), in[n], c.promoted(in[n+1:]), c.indexMap(scatterNames), c.body())
	c.stopIfFailed(c.op)
	node := results[0].Node()
	op, _ := node.Op().(prim.Scatter)
	op.Checked, op.WholeWindows = c.flag(checked), !c.firstFormat
	return c.applyAll(op, node.Operands())
}

func (c *call) applyAll(op graph.Op, operands []graph.Value) []graph.Value {
	first := c.g.Apply(op, operands...)
	c.stopIfFailed(c.op)
	return first.Node().Results()
}
