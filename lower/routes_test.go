package lower_test

import (
	"maps"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/fold"
	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

func allFamilies() map[string]func(r tk.Rand) example {
	all := maps.Clone(families)
	maps.Copy(all, routes)
	return all
}

func common(r tk.Rand) tensor.DType {
	return tk.Pick(r, tensor.F32, tensor.F32, tensor.F64, tensor.I32, tensor.I64, tensor.U8, tensor.C128)
}

// wholeNumbers are so small that their sums are exact in any order.
func wholeNumbers(r tk.Rand, dtype tensor.DType, dims ...int) *tensor.Tensor {
	return tk.Must(fold.Convert(r.Indices(tensor.I32, -3, 3, dims...), dtype))
}

// routes have the shapes that get ways of their own, which small random ones seldom are.
var routes = map[string]func(r tk.Rand) example{
	"copies of short rows": func(r tk.Rand) example {
		rows, columns := r.Between(100, 170), tk.Pick(r, 2, 3, 5, 8, 13, 31, 40)
		strides := tk.Pick(r, []int{1, 0}, []int{0, 1}, []int{1, rows}, []int{columns + 2, 1}, []int{-columns, -1}, []int{2 * columns, 2}, []int{100, 1})
		x := tk.Must(r.Tensor(common(r), 200*rows).View(50*rows, []int{rows, columns}, strides))
		if r.OneIn(2) {
			x = tk.Must(x.Transpose(1, 0))
		}
		if r.OneIn(2) {
			return exactly(func(in values) graph.Value { return ops.Neg(in[0]) }, x)
		}
		return exactly(func(in values) graph.Value { return ops.Concatenate(0, in[0], in[0]) }, x)
	},
	"copies of several short axes": func(r tk.Rand) example {
		x := r.Tensor(common(r), r.Between(1, 2), r.Between(530, 560), r.Between(2, 3), r.Between(2, 5), r.Between(2, 4))
		x = tk.Must(x.Transpose(tk.Pick(r, []int{0, 1, 2, 4, 3}, []int{0, 1, 4, 3, 2}, []int{2, 0, 1, 4, 3}, []int{0, 1, 3, 2, 4})...))
		if r.OneIn(2) {
			return exactly(func(in values) graph.Value { return ops.Neg(in[0]) }, x)
		}
		return exactly(func(in values) graph.Value { return ops.Concatenate(0, in[0], in[0]) }, x)
	},
	"columns by index": func(r tk.Rand) example {
		dtype, rows, how := common(r), r.Between(33, 70), tk.Pick(r, ops.UpdateSet, ops.UpdateAdd, ops.UpdateMul)
		if dtype.IsComplex() {
			how = ops.UpdateAdd
		}
		m := ops.IndexMap{WindowAxes: []int{0}, CollapsedAxes: []int{1}, IndexedAxes: []int{1}, IndexVectorAxis: 1}
		return exactly(func(in values) graph.Value { return ops.Scatter(in[0], in[1], in[2], m, how) },
			r.Tensor(dtype, rows, 90), r.Indices(tensor.I32, -2, 91, 270), r.Tensor(dtype, rows, 270))
	},
	"reductions near a short axis": func(r tk.Rand) example {
		x := r.Tensor(common(r), r.Between(1, 3), r.Between(200, 330), tk.Pick(r, 2, 3, 7, 9, 20))
		axes := tk.Pick(r, []int{2}, []int{2}, []int{1}, []int{0, 1})
		return roughly(func(in values) graph.Value { return ops.ReduceSum(in[0], axes...) }, x)
	},
	"wide depthwise windows": func(r tk.Rand) example {
		dtype, channels := tk.Pick(r, tensor.F32, tensor.F64), tk.Pick(r, 16, 19, 33)
		padding := func() ops.Padding { return ops.Padding{Low: r.Between(-1, 9), High: r.Between(-1, 9)} }
		x, kernel, windows := []int{r.Between(1, 2), tk.Pick(r, 11, 20, 120)}, []int{r.Between(6, 9)}, []ops.Window{{Padding: padding()}}
		if r.OneIn(2) {
			x, kernel = []int{x[0], r.Between(5, 9), min(x[1], 16)}, []int{r.Between(1, 3), kernel[0]}
			windows = []ops.Window{{Stride: r.Between(1, 3), Padding: padding()}, windows[0]}
		}
		return roughly(func(in values) graph.Value {
			return ops.Conv(in[0], in[1], ops.ConvOptions{Windows: windows, Groups: channels})
		}, r.Operand(dtype, append(x, channels)...), r.Operand(dtype, append(kernel, 1, channels)...))
	},
	"a short row over and over": func(r tk.Rand) example {
		dtype, columns := tk.Pick(r, tensor.F64, tensor.I64, tensor.C128), tk.Pick(r, 2, 3, 7, 63)
		return exactly(func(in values) graph.Value { return ops.Sub(in[0], in[1]) }, r.Tensor(dtype, r.Between(1500, 3000)/columns, columns), r.Operand(dtype, columns))
	},
	"broadcasts along long rows": func(r tk.Rand) example {
		dtype, rows, columns := tk.Pick(r, tensor.F64, tensor.I64, tensor.I16), r.Between(2, 5), tk.Pick(r, 64, 65, 700)
		operand := func() *tensor.Tensor {
			return r.Tensor(dtype, tk.Pick(r, 1, 2), tk.Pick(r, 1, rows), tk.Pick(r, 1, columns))
		}
		return exactly(func(in values) graph.Value { return ops.Sub(ops.Max(in[0], in[1]), in[2]) }, operand(), operand(), operand())
	},
	"batches of small products": func(r tk.Rand) example {
		dtype, items, k := tk.Pick(r, tensor.F32, tensor.F64, tensor.I32), tk.Pick(r, 1, 3, 17), r.Between(1, 9)
		return exactly(func(in values) graph.Value { return ops.MatMul(in[0], in[1]) },
			wholeNumbers(r, dtype, items, r.Between(1, 6), k), wholeNumbers(r, dtype, items, k, tk.Pick(r, 2, 3, 7, 11, 16, 32, 48, 64)))
	},
	"running totals": func(r tk.Rand) example {
		x, axis := r.Tensor(common(r), r.Between(1, 3), r.Between(5, 20), tk.Pick(r, 3, 19, 70)), r.IntN(3)
		return roughly(func(in values) graph.Value { return ops.CumSum(in[0], axis) }, x)
	},
	"rows and elements by index": func(r tk.Rand) example {
		dtype, width, most := common(r), tk.Pick(r, 1, 1, 2, 3, 17, 70), tk.Pick(r, 8, 8, 10)
		m := ops.IndexMap{WindowAxes: []int{1}, CollapsedAxes: []int{0}, IndexedAxes: []int{0}, IndexVectorAxis: 1}
		operands := []*tensor.Tensor{r.Tensor(dtype, 9, width), r.Indices(tk.Pick(r, tensor.I32, tensor.I64), 8-most, most, 300), r.Tensor(dtype, 300, width)}
		if how := tk.Pick(r, ops.UpdateSet, ops.UpdateAdd); !r.OneIn(3) {
			return exactly(func(in values) graph.Value { return ops.Scatter(in[0], in[1], in[2], m, how) }, operands...)
		}
		return exactly(func(in values) graph.Value { return ops.Gather(in[0], in[1], m, []int{1, width}) }, operands...)
	},
	"deep and flat products": func(r tk.Rand) example {
		dtype, sizes := tk.Pick(r, tensor.F32, tensor.F64, tensor.I32), tk.Pick(r, []int{2, 9001, 4}, []int{2, 70, 300}, []int{1100, 3, 1})
		if r.OneIn(8) { // streamed along the rows of the right operand, or by dot products with its columns
			sizes = tk.Pick(r, []int{1, 515, 1027}, []int{2, 131, 1030})
		}
		whole := func(dims ...int) *tensor.Tensor { return wholeNumbers(r, dtype, dims...) }
		rhs := tk.Pick(r, whole(sizes[1:]...), tk.Must(whole(sizes[2], sizes[1]).Transpose(1, 0)))
		return exactly(func(in values) graph.Value { return ops.MatMul(in[0], in[1]) }, whole(sizes[:2]...), rhs)
	},
	"places of extremes in short rows": func(r tk.Rand) example {
		dtype, find := tk.Pick(r, tensor.F32, tensor.F64), tk.Pick(r, ops.ArgMin, ops.ArgMax)
		// Their quotients have many ties, both zeros, infinities and NaN.
		dims := []int{r.Between(1, 300), r.Between(1, 20)}
		whole := func() *tensor.Tensor { return tk.Must(fold.Convert(r.Indices(tensor.I32, -2, 2, dims...), dtype)) }
		return exactly(func(in values) graph.Value { return find(ops.Div(in[0], in[1]), 1) }, whole(), whole())
	},
}
