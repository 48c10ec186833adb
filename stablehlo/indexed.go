package stablehlo

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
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

func indexedSpellings() []spelling {
	return []spelling{
		spelt(expandGather, writeGather),
		spelt(expandScatter, writeScatter),
		spelt(expandDynamicSlice, writeDynamicSlice),
		spelt(expandDynamicUpdate, nil),
	}
}

func writeGather(f *form, op prim.Gather, _ *graph.Node) {
	f.add("dimension_numbers", "#stablehlo.gather"+indexNumbers(op.IndexMap, gatherNames))
	f.array("slice_sizes", op.Sizes)
	f.checked = op.Checked
}

func writeScatter(f *form, op prim.Scatter, n *graph.Node) {
	f.add("scatter_dimension_numbers", "#stablehlo.scatter"+indexNumbers(op.IndexMap, scatterNames))
	f.body(op.Body, slices.Concat(n.Results(), n.Results()))
	f.checked = op.Checked
}

func writeDynamicSlice(f *form, op prim.DynamicSlice, _ *graph.Node) {
	f.array("slice_sizes", op.Sizes)
}

func indexNumbers(m prim.IndexMap, names indexNames) string {
	fields := axisLists([]string{names.window, names.collapsed, names.operandBatch, names.indicesBatch, names.indexed},
		m.WindowAxes, slices.Sorted(slices.Values(m.CollapsedAxes)), slices.Sorted(slices.Values(m.OperandBatchAxes)),
		shape.Pick(m.IndicesBatchAxes, ascending(m.OperandBatchAxes)), m.IndexedAxes)
	return "<" + strings.Join(append(fields, fmt.Sprint("index_vector_dim = ", m.IndexVectorAxis)), ", ") + ">"
}

// ascending returns the permutation that sorts a list.
func ascending(list []int) []int {
	return slices.SortedFunc(slices.Values(shape.Range(0, len(list))), func(i, j int) int { return list[i] - list[j] })
}

func expandGather(op prim.Gather, _ *graph.Node) expander {
	if !op.Checked {
		return nil
	}
	return withWrappedIndices(op, op.IndexMap, 1)
}

func expandScatter(op prim.Scatter, n *graph.Node) expander {
	if op.Checked {
		return withWrappedIndices(op, op.IndexMap, len(n.Results()))
	}
	margins := op.Overhangs(n.Result(0).Rank(), n.Operand(n.NumOperands()-1).Type())
	if margins == nil {
		return nil
	}
	return func(in []graph.Value) []graph.Value { return expandOverhangs(op, margins, in) }
}

func expandDynamicSlice(_ prim.DynamicSlice, n *graph.Node) expander {
	return withUniformStarts(n, 1)
}

func expandDynamicUpdate(_ prim.DynamicUpdateSlice, n *graph.Node) expander {
	return withUniformStarts(n, 2)
}

// withWrappedIndices counts the negative indices in one operand from the end. Those out of range stay so.
func withWrappedIndices(op graph.Op, m prim.IndexMap, operand int) expander {
	return func(in []graph.Value) []graph.Value {
		g, in := in[0].Graph(), slices.Clone(in)
		if in[operand].DType().IsSigned() {
			index := ops.Convert(in[operand], tensor.I64)
			wrapped := ops.Add(index, perEntry(m, index, in[0].Dim))
			in[operand] = ops.Select(ops.And(ops.Less(index, 0), ops.GreaterEqual(wrapped, 0)), wrapped, index)
		}
		return g.Apply(verbatim{op}, in...).Node().Results()
	}
}

// expandOverhangs scatters into a margin, so that XLA keeps the part of a window that is inside.
func expandOverhangs(op prim.Scatter, margins []prim.Padding, in []graph.Value) []graph.Value {
	n := len(in) / 2
	operands := each(in[:n], func(v graph.Value) graph.Value {
		return v.Graph().Apply(prim.Pad{Axes: margins}, v, ops.Scalar(v.Graph(), v.DType(), 0))
	})
	// A sum that overflows is negative, and so it is still dropped.
	indices := ops.Add(wideIndices(in[n]), perEntry(op.IndexMap, in[n], func(axis int) int { return margins[axis].Low }))
	op.WholeWindows = true
	results := indices.Graph().Apply(op, slices.Concat(operands, []graph.Value{indices}, in[n+1:])...).Node().Results()
	crop := each(margins, func(p prim.Padding) ops.Padding { return ops.Padding{Low: -p.Low, High: -p.High} })
	return each(results, func(v graph.Value) graph.Value { return ops.Pad(v, 0, crop...) })
}

// perEntry returns a number for each entry of the index vectors, from the axis that it indexes.
func perEntry(m prim.IndexMap, indices graph.Value, number func(axis int) int) graph.Value {
	numbers := indices.Graph().Constant(tensor.Vector(each(m.IndexedAxes, func(axis int) int64 { return int64(number(axis)) })...))
	if m.IndexVectorAxis == indices.Rank() {
		return ops.Reshape(numbers)
	}
	return ops.BroadcastInDim(numbers, indices.Dims(), []int{m.IndexVectorAxis})
}

// wideIndices converts indices to i64, saturating.
func wideIndices(indices graph.Value) graph.Value {
	if indices.DType() == tensor.U64 {
		indices = ops.Min(indices, uint64(math.MaxInt64))
	}
	return ops.Convert(indices, tensor.I64)
}

// withUniformStarts gives the operands from first on one dtype, as StableHLO demands.
func withUniformStarts(n *graph.Node, first int) expander {
	if !slices.ContainsFunc(n.Operands()[first:], func(v graph.Value) bool { return v.DType() != n.Operand(first).DType() }) {
		return nil
	}
	return to(func(in []graph.Value) graph.Value {
		return in[0].Graph().Apply(n.Op(), slices.Concat(in[:first], each(in[first:], wideIndices))...)
	})
}
