package recurrence_test

import (
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/shape"
	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

// inventor writes random bodies. Every result is exact in any order, since only small whole numbers are summed.
type inventor struct {
	tk.Rand
	pool    []graph.Value // all of one type
	step    graph.Value   // an i32 that goes up
	ordered []int         // the axes along which elements may meet
	depth   int
}

func (v inventor) any() graph.Value { return tk.Pick(v.Rand, v.pool...) }

// whole returns numbers from 0 to 3 that depend on x.
func whole(x graph.Value) graph.Value {
	return ops.Convert(ops.And(ops.Convert(x, tensor.I32), 3), x.DType())
}

// index returns a scalar that is at times out of range.
func (v inventor) index() graph.Value {
	if v.OneIn(4) {
		return ops.Scalar(v.step.Graph(), tensor.I64, v.Between(-1, 4))
	}
	return ops.Convert(ops.Sub(ops.Mul(v.step, v.Between(1, 3)), 2), tk.Pick(v.Rand, tensor.I8, tensor.I32, tensor.I64, tensor.U32, tensor.U64))
}

func (v inventor) starts(rank int) (starts []graph.Value) {
	dtype := v.index().DType()
	for range rank {
		starts = append(starts, ops.Convert(v.index(), dtype))
	}
	return starts
}

func (v inventor) grown(n int) inventor {
	v.pool = slices.Clone(v.pool)
	for range n {
		if v.OneIn(3) || len(v.ordered) == 0 {
			v.pool = append(v.pool, v.elementwise())
		} else {
			v.pool = append(v.pool, v.structured())
		}
	}
	return v
}

// last returns a value that depends on the newest of the pool.
func (v inventor) last() graph.Value {
	return ops.Add(v.pool[len(v.pool)-1], v.any())
}

func (v inventor) elementwise() graph.Value {
	x, y := v.any(), v.any()
	switch v.IntN(9) {
	case 0:
		return ops.Select(ops.Less(x, y), v.any(), v.any())
	case 1:
		return ops.Max(x, y)
	case 2:
		return ops.Convert(ops.Convert(x, v.DType(isReal)), x.DType())
	case 3:
		return ops.Add(x, ops.Convert(v.step, x.DType()))
	case 4:
		return ops.Mul(whole(x), whole(y))
	case 5:
		if x.DType() == tensor.Bool {
			return ops.Xor(x, y)
		}
		return ops.Rem(x, y)
	case 6:
		return v.control()
	case 7:
		bits := ops.ThreeFry(ops.Convert(v.step, tensor.U64), ops.Convert(x, tensor.U64))
		return ops.Convert(ops.And(bits, 7), x.DType())
	default:
		return ops.Add(x, y)
	}
}

func (v inventor) control() graph.Value {
	if v.depth > 1 {
		return v.any()
	}
	v.depth++
	branch := func() []graph.Value { return []graph.Value{v.grown(2).last()} }
	if v.OneIn(2) {
		return ops.Switch(ops.Convert(v.index(), tensor.I32), branch, branch, branch)[0]
	}
	g := v.step.Graph()
	limit := tk.Pick(v.Rand, ops.Min(v.step, 3), ops.Scalar(g, tensor.I32, v.IntN(4)))
	return ops.While([]graph.Value{v.any(), ops.Scalar(g, tensor.I32, 0)},
		func(s []graph.Value) graph.Value { return ops.Less(s[1], limit) },
		func(s []graph.Value) []graph.Value {
			v.pool, v.step = append(slices.Clip(v.pool), s[0], s[0]), s[1]
			return []graph.Value{ops.Add(v.grown(2).last(), s[0]), ops.Add(s[1], 1)}
		})[0]
}

func (v inventor) structured() graph.Value {
	x, y, axis := v.any(), v.any(), tk.Pick(v.Rand, v.ordered...)
	g, dims, n, others := x.Graph(), x.Dims(), x.Dim(axis), shape.Others(x.Rank(), []int{axis})
	back := func(reduced graph.Value) graph.Value {
		return ops.BroadcastInDim(ops.Convert(reduced, x.DType()), dims, others)
	}
	cut, sizes := v.Between(1, n), x.Dims()
	sizes[axis] = cut
	switch v.IntN(12) {
	case 0:
		return ops.Concatenate(axis, ops.SliceAxis(x, axis, cut, n), ops.SliceAxis(y, axis, 0, cut))
	case 1:
		return ops.Reverse(x, axis)
	case 2:
		paddings := make([]ops.Padding, x.Rank())
		paddings[axis] = ops.Padding{Low: cut - 2, High: 3 - cut - n, Interior: 1}
		return ops.Pad(x, ops.Convert(v.step, x.DType()), paddings...)
	case 3:
		return back(ops.ReduceSum(whole(x), axis))
	case 4:
		return back(ops.ReduceMax(x, axis))
	case 5:
		return back(tk.Pick(v.Rand, ops.ArgMax, ops.ArgMin)(x, axis))
	case 6:
		return ops.CumSum(whole(x), axis)
	case 7:
		return ops.DynamicUpdateSlice(x, ops.DynamicSlice(y, v.starts(x.Rank()), sizes), v.starts(x.Rank()))
	case 8:
		matrix := g.Constant(v.Indices(tensor.I32, 0, 3, n, n))
		if v.OneIn(2) {
			matrix = ops.Add(matrix, v.step)
		}
		axes := ops.DotAxes{LHSContract: []int{axis}, RHSContract: []int{v.IntN(2)}}
		return ops.MoveAxis(ops.DotGeneral(whole(x), whole(ops.Convert(matrix, x.DType())), axes), -1, axis)
	case 9:
		return ops.Take(x, ops.Rem(ops.Add(g.Constant(v.Indices(tensor.I32, -n, n, n)), v.step), n), axis)
	case 10:
		m := ops.IndexMap{WindowAxes: others, CollapsedAxes: []int{axis}, IndexedAxes: []int{axis}, IndexVectorAxis: 1}
		at := ops.Add(g.Constant(v.Indices(tensor.I32, -2, n, cut)), v.step)
		return ops.Scatter(x, at, ops.SliceAxis(y, axis, 0, cut), m, tk.Pick(v.Rand, ops.UpdateSet, ops.UpdateMax))
	default:
		return ops.Add(ops.Reshape(ops.MoveAxis(x, axis, tk.Pick(v.Rand, v.ordered...)), dims...), ops.Convert(ops.Iota(g, tensor.I32, axis, dims...), x.DType()))
	}
}

func isReal(d tensor.DType) bool { return !d.IsComplex() }

// randomLoop returns a loop that reads a sequence and stacks another, and its operands.
func randomLoop(r tk.Rand) (tk.Func, []*tensor.Tensor) {
	dims, steps, seed := make([]int, r.IntN(3)), r.Between(1, 6), r.Int()
	for i := range dims {
		dims[i] = tk.Pick(r, 1, 2, 3, 4, 5, 9, 17)
	}
	ordered := shape.Range(0, len(dims))
	if len(dims) > 0 && r.OneIn(3) { // items that never meet
		axis := r.IntN(len(dims))
		dims[axis], ordered = tk.Pick(r, 70, 96), slices.Delete(ordered, axis, axis+1)
		if len(dims) > 1 {
			dims[1-axis] = r.Between(1, 5)
		}
	}
	dtype := r.DType(isReal)
	operands := []*tensor.Tensor{r.Operand(dtype, dims...), r.Operand(dtype, dims...), r.Operand(dtype, dims...), r.Operand(dtype, append([]int{steps}, dims...)...)}
	return func(in []graph.Value) []graph.Value {
		g := in[0].Graph()
		return ops.While([]graph.Value{in[0], in[1], in[3], ops.Scalar(g, tensor.I32, 0)},
			func(s []graph.Value) graph.Value { return ops.Less(s[3], steps) },
			func(s []graph.Value) []graph.Value {
				at := append([]graph.Value{s[3]}, slices.Repeat([]graph.Value{ops.Scalar(g, tensor.I32, 0)}, len(dims))...)
				entry := func(x graph.Value) graph.Value {
					return ops.Reshape(ops.DynamicSlice(x, at, append([]int{1}, dims...)), dims...)
				}
				v := inventor{Rand: tk.NewRand(seed), pool: []graph.Value{s[0], s[1], in[2], entry(in[3]), entry(s[2])}, step: s[3], ordered: ordered}.grown(5)
				stacked := ops.DynamicUpdateSlice(s[2], ops.ExpandDims(v.last(), 0), at)
				return []graph.Value{v.last(), tk.Pick(v.Rand, s[0], s[1], v.any()), stacked, ops.Add(s[3], 1)}
			})
	}, operands
}
