package lower_test

import (
	"math/cmplx"
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/ref"
	"github.com/plait-go/plait/internal/shape"
	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

type values = []graph.Value

// example is a random use of an op, and how many roundings it may be from the reference.
type example struct {
	f         tk.Func
	operands  []*tensor.Tensor
	roundings float64
}

func exactly(f func(in values) graph.Value, operands ...*tensor.Tensor) example {
	return example{tk.One(f), operands, 0}
}

func roughly(f func(in values) graph.Value, operands ...*tensor.Tensor) example {
	if d := operands[0].DType(); elem.Computed(d) != d {
		return example{tk.One(f), operands, 2}
	}
	return example{tk.One(f), operands, 64}
}

func anyOperand(r tk.Rand, lowestRank int, filter func(tensor.DType) bool) *tensor.Tensor {
	return r.Operand(r.DType(filter), r.Dims(r.Between(lowestRank, 4))...)
}

func isReal(d tensor.DType) bool    { return !d.IsComplex() }
func isInexact(d tensor.DType) bool { return d.IsFloat() || d.IsComplex() }
func isNumber(d tensor.DType) bool  { return d != tensor.Bool }

var families = map[string]func(r tk.Rand) example{
	"elementwise": func(r tk.Rand) example {
		f := tk.Pick(r, elem.Neg, elem.Abs, elem.Exp, elem.Add, elem.Mul, elem.Max, elem.Less, elem.Xor, elem.Rem, elem.Imag)
		dtype, dims := r.DType(f.Accepts), r.Dims(r.Between(0, 4))
		if r.OneIn(8) {
			dims = []int{r.Between(1, 2), r.Between(60, 100), r.Between(60, 100)}
		}
		return roughly(func(in values) graph.Value { return in[0].Graph().Apply(prim.Elementwise{Func: f}, in[:f.Arity()]...) },
			r.Operand(dtype, dims...), r.Operand(dtype, dims...))
	},
	"select and convert": func(r tk.Rand) example {
		x, to := anyOperand(r, 0, nil), r.DType(nil)
		return exactly(func(in values) graph.Value { return ops.Convert(ops.Select(in[1], in[0], 1), to) }, x, r.Operand(tensor.Bool, x.Dims()...))
	},
	"bitcast": func(r tk.Rand) example {
		x, to := anyOperand(r, 0, tensor.DType.IsInteger), r.DType(tensor.DType.IsInteger)
		if ratio := to.Size() / x.DType().Size(); ratio > 1 {
			x = r.Operand(x.DType(), append(x.Dims(), ratio)...)
		}
		return exactly(func(in values) graph.Value { return ops.Bitcast(in[0], to) }, x)
	},
	"views": func(r tk.Rand) example {
		x := anyOperand(r, 2, nil)
		perm, axes, offset, step := r.Perm(x.Rank()), r.Axes(x.Rank()), r.Between(-3, 3), r.Between(1, 3)
		view := tk.Pick(r,
			func(v graph.Value) graph.Value { return v },
			func(v graph.Value) graph.Value { return ops.Reshape(v, v.Dim(0)*v.Dim(1), shape.Count(v.Dims()[2:])) },
			func(v graph.Value) graph.Value { return ops.Diagonal(v, offset) },
			func(v graph.Value) graph.Value { return ops.BroadcastTo(v, append([]int{2}, v.Dims()...)...) },
			func(v graph.Value) graph.Value {
				return ops.Slice(v, make([]int, v.Rank()), v.Dims(), slices.Repeat([]int{step}, v.Rank()))
			})
		return exactly(func(in values) graph.Value { return view(ops.Reverse(ops.Transpose(in[0], perm...), axes...)) }, x)
	},
	"structure": func(r tk.Rand) example {
		x, offset := r.Operand(r.DType(isNumber), r.Size(), r.Size()), r.Between(-3, 3)
		axis := r.IntN(2)
		return exactly(tk.Pick(r,
			func(in values) graph.Value { return ops.Tril(in[0], offset) },
			func(in values) graph.Value { return ops.Triu(in[0], offset) },
			func(in values) graph.Value { return ops.EmbedDiagonal(in[0], offset) },
			func(in values) graph.Value {
				return ops.Concatenate(axis, in[0], ops.Iota(in[0].Graph(), x.DType(), 1, x.Dims()...), ops.SliceAxis(in[0], axis, 0, 0), in[0])
			}), x)
	},
	"pad": func(r tk.Rand) example {
		x := r.Operand(r.DType(nil), r.Dims(r.Between(0, 3))...)
		var axes []ops.Padding
		for _, size := range x.Dims() {
			p := ops.Padding{Low: r.Between(-4, 3), Interior: tk.Pick(r, 0, 0, 1, 2)}
			p.High = max(r.Between(-4, 3), -p.Low-size)
			axes = append(axes, p)
		}
		return exactly(func(in values) graph.Value { return ops.Pad(in[0], in[1], axes...) }, x, r.Operand(x.DType()))
	},
	"reduce": func(r tk.Rand) example {
		f := tk.Pick(r, elem.Add, elem.Add, elem.Min, elem.Max, elem.And, elem.Or, elem.Mul)
		x := anyOperand(r, 0, f.Accepts)
		if r.OneIn(5) {
			x = r.Operand(x.DType(), tk.Pick(r, []int{300, 70}, []int{2, 9000}, []int{5000, 3}, []int{3, 260, 17})...)
		}
		if f == elem.Mul && isInexact(x.DType()) {
			x = r.Operand(x.DType(), r.Between(0, 4), r.Between(0, 4))
		}
		axes := r.Axes(x.Rank())
		return roughly(func(in values) graph.Value { return in[0].Graph().Apply(prim.Reduce{Func: f, Axes: axes}, in[0]) }, x)
	},
	"arg reduce": func(r tk.Rand) example {
		x, find := r.Operand(r.DType(isReal), r.Size(), 1+r.Size(), r.Size()), tk.Pick(r, ops.ArgMin, ops.ArgMax)
		if r.OneIn(3) {
			x = r.Tensor(x.DType(), 3, 700, tk.Pick(r, 1, 1, 70))
		}
		if a := ref.FromTensor(x); x.DType().IsFloat() && x.Len() > 0 && r.OneIn(2) {
			for range 4 {
				a.Elements[r.IntN(x.Len())].Z = cmplx.NaN()
			}
			x = a.Tensor()
		}
		return exactly(func(in values) graph.Value { return find(in[0], 1) }, x)
	},
	"cumulative": func(r tk.Rand) example {
		x, scan := anyOperand(r, 1, nil), tk.Pick(r, ops.CumSum, ops.CumMin, ops.CumMax)
		if axis := r.IntN(x.Rank()); !r.OneIn(4) {
			return roughly(func(in values) graph.Value { return scan(in[0], axis) }, x)
		}
		return roughly(func(in values) graph.Value { return ops.CumProd(in[0], -1) }, r.Operand(x.DType(), r.Size(), 4))
	},
	"fold": func(r tk.Rand) example {
		x := anyOperand(r, 0, tensor.DType.IsInteger)
		axes := r.Axes(x.Rank())
		return example{func(in values) values { return ops.Reduce(in[:2], in[2:], axes, exchange) },
			[]*tensor.Tensor{x, r.Operand(x.DType(), x.Dims()...), r.Operand(x.DType()), r.Operand(x.DType())}, 0}
	},
	"reduce window": func(r tk.Rand) example {
		x := r.Operand(r.DType(tensor.DType.IsInteger), r.Dims(r.Between(0, 2))...)
		windows, body := randomWindows(r, x.Rank()), tk.Pick[ops.ScalarFunc](r, sum, hash)
		return example{func(in values) values { return ops.ReduceWindow(in[:1], in[1:], windows, body) }, []*tensor.Tensor{x, r.Operand(x.DType())}, 0}
	},
	"dot": randomDot,
	"grouped dot": func(r tk.Rand) example {
		e, dtype := example{roundings: 64}, r.DType(func(d tensor.DType) bool { return elem.Computed(d) == d })
		count := r.Between(1, 4)
		for side, depths := 0, r.Dims(count); side < 2; side++ {
			for _, k := range depths {
				e.operands = append(e.operands, r.Operand(dtype, [][]int{{r.Size(), k}, {k, r.Size()}}[side]...))
			}
		}
		e.f = func(in values) values { return ops.GroupedMatMul(in[:count], in[count:]) }
		return e
	},
	"conv": func(r tk.Rand) example {
		dtype, groups, windows := r.DType(nil), tk.Pick(r, 1, 1, 2, 3, 19), randomWindows(r, r.Between(0, 2))
		channels, features := tk.Pick(r, 0, 1, 1, 2, 5), tk.Pick(r, 1, 1, 3, 16, 70/groups)
		x, kernel := []int{r.Between(1, 2)}, []int(nil)
		for _, w := range windows {
			x, kernel = append(x, r.Between(1, 9)), append(kernel, w.Size)
		}
		return roughly(func(in values) graph.Value {
			return ops.Conv(in[0], in[1], ops.ConvOptions{Windows: windows, Groups: groups})
		},
			r.Operand(dtype, append(x, groups*channels)...), r.Operand(dtype, append(kernel, channels, groups*features)...))
	},
	"gather": func(r tk.Rand) example {
		x, indices, m, sizes, _ := randomIndexing(r, r.DType(nil))
		return exactly(func(in values) graph.Value { return ops.Gather(in[0], in[1], m, sizes) }, x, indices)
	},
	"take": func(r tk.Rand) example {
		x := r.Operand(r.DType(nil), r.Size(), 5, r.Size())
		if r.OneIn(2) {
			return exactly(func(in values) graph.Value { return ops.Take(in[0], in[1], 1) }, x, r.Indices(tensor.I16, -5, 4, r.Dims(r.IntN(2))...))
		}
		return exactly(func(in values) graph.Value { return ops.TakeAlongAxis(in[0], in[1], 1) }, x, r.Indices(tensor.I64, -5, 4, x.Dims()[0], 7, x.Dims()[2]))
	},
	"scatter": func(r tk.Rand) example {
		x, indices, m, _, dims := randomIndexing(r, r.DType(nil))
		how := tk.Pick(r, ops.UpdateSet, ops.UpdateAdd, ops.UpdateMul, ops.UpdateMin, ops.UpdateMax)
		e := exactly(func(in values) graph.Value { return ops.Scatter(in[0], in[1], in[2], m, how) }, x, indices, r.Operand(x.DType(), dims...))
		if x.DType().IsComplex() {
			e.roundings = 64
		}
		return e
	},
	"scatter of whole windows": func(r tk.Rand) example {
		x, indices, m, _, dims := randomIndexing(r, tensor.I32)
		op := prim.Scatter{IndexMap: prim.IndexMap(m), Body: prim.Combiner(tk.Pick(r, elem.None, elem.Add, elem.Max), tensor.I32), WholeWindows: true}
		return exactly(func(in values) graph.Value { return in[0].Graph().Apply(op, in...) }, x, indices, r.Operand(tensor.I32, dims...))
	},
	"scatter with a body": func(r tk.Rand) example {
		x, indices, m, _, dims := randomIndexing(r, tensor.I16)
		body := func(v values) values {
			return values{ops.Convert(v[1], tensor.I16), ops.Add(ops.Mul(ops.Convert(ops.Sub(v[0], v[2]), tensor.I64), 3), v[3])}
		}
		return example{func(in values) values { return ops.ScatterWith(in[:2], in[2], in[3:], m, body) },
			[]*tensor.Tensor{x, r.Operand(tensor.I64, x.Dims()...), indices, r.Operand(tensor.I16, dims...), r.Operand(tensor.I64, dims...)}, 0}
	},
	"dynamic slices": func(r tk.Rand) example {
		x := anyOperand(r, 0, nil)
		sizes, operands := x.Dims(), []*tensor.Tensor{x, nil}
		for axis, size := range sizes {
			sizes[axis], operands = r.Between(min(size, 1), size), append(operands, r.Indices(r.DType(tensor.DType.IsInteger), -2, size))
		}
		operands[1] = r.Operand(x.DType(), sizes...)
		return example{func(in values) values {
			return values{ops.DynamicSlice(in[0], in[2:], sizes), ops.DynamicUpdateSlice(in[0], in[1], in[2:])}
		}, operands, 0}
	},
	"sort": func(r tk.Rand) example {
		x := anyOperand(r, 1, nil)
		options := ops.SortOptions{Axis: r.IntN(x.Rank()), Keys: r.Between(1, 2), Descending: r.OneIn(2)}
		return example{func(in values) values { return ops.Sort(options, in...) }, []*tensor.Tensor{x, r.Operand(r.DType(nil), x.Dims()...)}, 0}
	},
	"top k": func(r tk.Rand) example {
		x, k := r.Operand(r.DType(isReal), 2, 500), tk.Pick(r, 0, 1, 5, 40, 300, 500)
		return example{func(in values) values {
			top, indices := ops.TopK(in[0], k, -1)
			return values{top, indices}
		}, []*tensor.Tensor{x}, 0}
	},
	"sort by": func(r tk.Rand) example {
		x := anyOperand(r, 1, tensor.DType.IsInteger)
		byResidue := func(v values) values { return values{ops.Less(ops.Rem(v[0], 3), ops.Rem(v[1], 3))} }
		return example{func(in values) values { return ops.SortBy(0, byResidue, in...) }, []*tensor.Tensor{x, r.Operand(tensor.F16, x.Dims()...)}, 0}
	},
	"fft": func(r tk.Rand) example {
		x, transform := r.Operand(r.DType(tensor.DType.IsComplex), tk.Pick(r, 0, 1, 2, 12, 17, 67, 134), r.Between(0, 3)), tk.Pick(r, ops.FFT, ops.IFFT)
		return roughly(func(in values) graph.Value { return transform(in[0], 0) }, x)
	},
	"linear algebra": func(r tk.Rand) example {
		dtype, batch, n := r.DType(isInexact), r.Between(0, 3), r.Between(0, 9)
		part := ops.Triangular{Upper: r.OneIn(2), UnitDiagonal: r.OneIn(2)}
		// A heavy diagonal makes the matrices well conditioned and positive definite, and reversing them forces pivoting.
		a := r.Scattered(tk.Reference(tk.One(func(in values) graph.Value {
			return ops.Add(ops.Mul(in[0], 0.125), ops.EmbedDiagonal(ops.Full(in[0].Graph(), dtype, 4, n), 0))
		}), r.Tensor(dtype, batch, n, n))[0])
		e := roughly(func(in values) graph.Value { return ops.Cholesky(in[0]) }, a, r.Operand(dtype, batch, n, r.Size()))
		e.f = tk.Pick(r, e.f, tk.One(func(in values) graph.Value { return ops.TriangularSolve(in[0], in[1], part) }), func(in values) values {
			factors, rows := ops.LU(ops.Reverse(in[0], 1))
			return values{factors, rows}
		})
		return e
	},
	"composites": func(r tk.Rand) example {
		dtype, n := r.DType(tensor.DType.IsFloat), r.Size()
		return roughly(tk.Pick(r,
			func(in values) graph.Value { return ops.Softmax(in[0], 0) },
			func(in values) graph.Value { return ops.GELU(in[0]) },
			func(in values) graph.Value { return ops.LayerNorm(in[0], in[1], 0.5, 0.25) },
		), r.Operand(dtype, r.Size(), n), r.Operand(dtype, n))
	},
	"attention": func(r tk.Rand) example {
		dtype, heads, queries, keys, depth := r.DType(tensor.DType.IsFloat), r.Between(1, 3), tk.Pick(r, r.Size(), r.Size(), 2, 260), r.Size(), r.Size()
		biased := r.OneIn(2)
		return roughly(func(in values) graph.Value {
			if biased {
				return ops.Attention(in[0], in[1], in[2], ops.AttentionOptions{Bias: in[3], Scale: 0.25, ZeroNaN: depth%2 == 0})
			}
			return ops.Attention(in[0], in[1], in[2], ops.AttentionOptions{})
		}, r.Operand(dtype, heads, queries, depth), r.Operand(dtype, heads, keys, depth), r.Operand(dtype, keys, r.Size()), r.Operand(dtype, queries, keys))
	},
}

func sum(v values) values { return values{ops.Add(v[0], v[1])} }

// hash and exchange depend on the order of the elements, and the latter returns one total as the other.
func hash(v values) values     { return values{ops.Add(ops.Mul(v[0], 3), v[1])} }
func exchange(v values) values { return values{ops.Add(ops.Mul(v[1], v[2]), v[3]), v[0]} }

func randomWindows(r tk.Rand, rank int) (windows []ops.Window) {
	for range rank {
		w := ops.Window{Size: r.Between(1, 3), Stride: r.Between(1, 2), Dilation: tk.Pick(r, 1, 1, 2)}
		if r.OneIn(2) {
			w.Padding = ops.Padding{Low: r.Between(1, 2), High: r.Between(-1, 2), Interior: tk.Pick(r, 0, 0, 1)}
		}
		windows = append(windows, w)
	}
	return windows
}

func randomDot(r tk.Rand) example {
	var lhs, rhs []int
	var axes ops.DotAxes
	dims := r.Dims(r.Between(0, 5))
	roles := make([]int, len(dims))
	for i := range roles {
		roles[i] = r.IntN(4)
	}
	if r.OneIn(8) {
		dims, roles = tk.Pick(r, []int{200, 3, 9}, []int{7, 140, 9}, []int{13, 20, 600}), []int{0, 1, 2}
	}
	for i, size := range dims {
		switch roles[i] {
		case 2:
			axes.LHSContract, axes.RHSContract = append(axes.LHSContract, len(lhs)), append(axes.RHSContract, len(rhs))
		case 3:
			axes.LHSBatch, axes.RHSBatch = append(axes.LHSBatch, len(lhs)), append(axes.RHSBatch, len(rhs))
		}
		if roles[i] != 1 {
			lhs = append(lhs, size)
		}
		if roles[i] != 0 {
			rhs = append(rhs, size)
		}
	}
	dtype := r.DType(nil)
	return roughly(func(in values) graph.Value { return ops.DotGeneral(in[0], in[1], axes) }, r.Operand(dtype, lhs...), r.Operand(dtype, rhs...))
}

// randomIndexing returns an operand, indices that stray outside it, the sizes of a window, and the dims of all windows.
func randomIndexing(r tk.Rand, dtype tensor.DType) (x, indices *tensor.Tensor, m ops.IndexMap, sizes, windows []int) {
	dims, positions := make([]int, r.Between(0, 3)), []int{tk.Pick(r, 0, 1, 3, 3, 5, 300)}[:r.IntN(2)]
	for axis := range dims {
		dims[axis] = tk.Pick(r, 1, 2, 3, 4, 9)
		sizes = append(sizes, 1)
		switch role := r.IntN(4); role {
		case 0:
			m.OperandBatchAxes, m.IndicesBatchAxes = append(m.OperandBatchAxes, axis), append(m.IndicesBatchAxes, len(positions))
			positions = append(positions, dims[axis])
			continue
		case 1:
			m.CollapsedAxes = append(m.CollapsedAxes, axis)
		default:
			sizes[axis] = tk.Pick(r, dims[axis], r.Between(1, dims[axis]))
			windows = append(windows, sizes[axis])
		}
		if !r.OneIn(3) {
			m.IndexedAxes = slices.Insert(m.IndexedAxes, r.Between(0, len(m.IndexedAxes)), axis)
		}
	}
	m.WindowAxes = r.Perm(len(windows) + len(positions))[:len(windows)]
	slices.Sort(m.WindowAxes)
	for i, axis := range shape.Others(len(windows)+len(positions), m.WindowAxes) {
		windows = slices.Insert(windows, axis, positions[i])
	}
	if m.IndexVectorAxis = len(positions); len(m.IndexedAxes) != 1 || r.OneIn(2) {
		m.IndexVectorAxis = r.Between(0, len(positions))
		positions = slices.Insert(positions, m.IndexVectorAxis, len(m.IndexedAxes))
		for i, axis := range m.IndicesBatchAxes {
			if axis >= m.IndexVectorAxis {
				m.IndicesBatchAxes[i]++
			}
		}
	}
	return r.Operand(dtype, dims...), r.Scattered(r.Indices(r.DType(tensor.DType.IsInteger), -2, 5, positions...)), m, sizes, windows
}
