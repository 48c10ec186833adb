package stablehlo

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/tensor"
)

// formOf returns how a node without an [expansion] is written. The form has no name if there is none.
func formOf(n *graph.Node) form {
	op, x := n.Op(), n.Operand(0)
	if prepared, ok := op.(verbatim); ok {
		op = prepared.Op
	}
	f := form{name: "stablehlo." + op.Name()}
	switch op := op.(type) {
	case prim.Reshape, prim.Rechunk, prim.DynamicUpdateSlice, prim.Barrier:
	case prim.Elementwise:
		if f.name = spelling(op.Func); op.Func.IsComparison() {
			f.enum("comparison_direction", "comparison_direction", directions[op.Func])
		}
	case prim.Transpose:
		f.array("permutation", op.Perm)
	case prim.Broadcast:
		f.array("broadcast_dimensions", op.Axes)
	case prim.Slice:
		f.array("start_indices", op.Start)
		f.array("limit_indices", op.Limit)
		f.array("strides", op.Step)
	case prim.Reverse:
		f.array("dimensions", op.Axes)
	case prim.Concatenate:
		f.integer("dimension", op.Axis)
	case prim.Iota:
		f.integer("iota_dimension", op.Axis)
	case prim.Pad:
		f.array("edge_padding_low", each(op.Axes, func(p prim.Padding) int { return p.Low }))
		f.array("edge_padding_high", each(op.Axes, func(p prim.Padding) int { return p.High }))
		f.array("interior_padding", each(op.Axes, func(p prim.Padding) int { return p.Interior }))
	case prim.DynamicSlice:
		f.array("slice_sizes", op.Sizes)
	case prim.Gather:
		f.add("dimension_numbers", "#stablehlo.gather"+indexNumbers(op.IndexMap, gatherNames))
		f.array("slice_sizes", op.Sizes)
		f.checked = op.Checked
	case prim.Scatter:
		f.add("scatter_dimension_numbers", "#stablehlo.scatter"+indexNumbers(op.IndexMap, scatterNames))
		f.body(op.Body, slices.Concat(n.Results(), n.Results()))
		f.checked = op.Checked
	case prim.Dot:
		f.add("dot_dimension_numbers", "#stablehlo.dot<"+strings.Join(axisLists(
			[]string{"lhs_batching_dimensions", "rhs_batching_dimensions", "lhs_contracting_dimensions", "rhs_contracting_dimensions"},
			op.LHSBatch, op.RHSBatch, op.LHSContract, op.RHSContract), ", ")+">")
	case prim.Conv:
		labels := convLabels(len(op.Windows))
		image, kernel := strings.Join(labels[0], ", "), strings.Join(labels[1], ", ")
		f.add("dimension_numbers", fmt.Sprintf("#stablehlo.conv<[%s]x[%s]->[%[1]s]>", image, kernel))
		f.integer("feature_group_count", op.Groups)
		f.integer("batch_group_count", 1)
		f.windows(op.Windows, "lhs_dilation", "rhs_dilation")
	case prim.ReduceBy:
		f.array("dimensions", op.Axes)
		f.body(op.Body, n.Operands())
	case prim.ReduceWindow:
		f.array("window_dimensions", each(op.Windows, func(w prim.Window) int { return w.Size }))
		f.windows(op.Windows, "base_dilations", "window_dilations")
		f.body(op.Body, n.Operands())
	case prim.SortBy:
		f.name = "stablehlo.sort"
		f.integer("dimension", x.Rank()-1)
		f.add("is_stable", "true")
		f.body(op.Less, twice(n.Operands()))
	case prim.FFT:
		f.enum("fft_type", "fft_type", map[bool]string{false: "FFT", true: "IFFT"}[op.Inverse])
		f.array("fft_length", []int{x.Dim(-1)})
	case prim.TriangularSolve:
		f.add("left_side", "true")
		f.add("lower", strconv.FormatBool(!op.Upper))
		f.add("unit_diagonal", strconv.FormatBool(op.UnitDiagonal))
		f.enum("transpose_a", "transpose", "NO_TRANSPOSE")
	case prim.Cholesky:
		f.add("lower", "true")
		f.checked = !op.Quiet
	case prim.While:
		f.control(op.Regions(), len(n.Results()), len(n.Results()))
	case prim.Switch:
		f.control(op.Branches, 1, 0)
	case graph.RandomKey:
		return randomKeyForm(op)
	case prim.Custom:
		return customCall("plait.custom." + url.PathEscape(op.Label))
	default:
		f.name = ""
	}
	if f.name == "" && slices.ContainsFunc(ownOps, func(own graph.Op) bool { return own.Name() == op.Name() }) {
		return customCall("plait." + op.Name())
	}
	return f
}

func customCall(target string) form {
	return form{name: "stablehlo.custom_call", properties: []string{"call_target_name = " + strconv.Quote(target)}}
}

func each[T, U any](list []T, f func(T) U) []U {
	mapped := make([]U, len(list))
	for i, entry := range list {
		mapped[i] = f(entry)
	}
	return mapped
}

func commas(list []int) string { return strings.Join(each(list, strconv.Itoa), ", ") }

func (f *form) add(name, value string)       { f.properties = append(f.properties, name+" = "+value) }
func (f *form) integer(name string, n int)   { f.add(name, strconv.Itoa(n)+" : i64") }
func (f *form) enum(name, kind, word string) { f.add(name, "#stablehlo<"+kind+" "+word+">") }

func (f *form) array(name string, list []int) {
	f.add(name, strings.TrimSuffix("array<i64: "+commas(list), ": ")+">")
}

// axisLists spells the lists of axes that are not empty.
func axisLists(names []string, lists ...[]int) (fields []string) {
	for i, list := range lists {
		if len(list) > 0 {
			fields = append(fields, names[i]+" = ["+commas(list)+"]")
		}
	}
	return fields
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

func (f *form) windows(windows []prim.Window, operandDilations, windowDilations string) {
	if len(windows) == 0 {
		return
	}
	f.array("window_strides", each(windows, func(w prim.Window) int { return w.Stride }))
	f.array(operandDilations, each(windows, func(w prim.Window) int { return w.Interior + 1 }))
	f.array(windowDilations, each(windows, func(w prim.Window) int { return w.Dilation }))
	pairs := each(windows, func(w prim.Window) string { return fmt.Sprintf("[%d, %d]", w.Low, w.High) })
	f.add("padding", fmt.Sprintf("dense<[%s]> : tensor<%dx2xi64>", strings.Join(pairs, ", "), len(windows)))
}

// body adds the region of an expression that takes a scalar like each of some values.
func (f *form) body(expr prim.Expr, like []graph.Value) {
	f.regions = append(f.regions, region{Graph: graphOf(scalarsLike(like), expr.Emit), own: len(like)})
}

func scalarsLike(values []graph.Value) []tensor.Type {
	return each(values, func(v graph.Value) tensor.Type { return tensor.Type{DType: v.DType()} })
}

// control adds regions with so many arguments of their own. They read their captures by name, so the op takes only
// the operands that come before those.
func (f *form) control(regions []prim.Region, operands, own int) {
	f.operands = operands
	for _, r := range regions {
		f.regions = append(f.regions, region{r.Graph, own, operands})
		operands += r.Captures
	}
}
