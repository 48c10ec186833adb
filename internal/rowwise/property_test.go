package rowwise_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/plait-go/plait/einsum"
	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/ref"
	"github.com/plait-go/plait/internal/rowwise"
	"github.com/plait-go/plait/internal/shape"
	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

// generator builds a random model. Each step keeps the dims [rows, length, features], and picks its axes blindly.
type generator struct {
	tk.Rand
	g    *graph.Graph
	mask graph.Value // [rows, length]
}

// axis favours those along which a model may work.
func (r generator) axis() int { return tk.Pick(r.Rand, 0, 1, 1, 2, 2, 2) }

func (r generator) penalty() float64 {
	return tk.Pick(r.Rand, math.Inf(-1), -math.MaxFloat32, -math.MaxFloat32, -1e9, -3)
}

func (r generator) weights(dims ...int) graph.Value {
	return ops.Reshape(ops.Sin(ops.Iota(r.g, tensor.F64, 0, shape.Count(dims))), dims...)
}

func (r generator) spread(x, like graph.Value, axis int) graph.Value {
	return ops.BroadcastTo(ops.ExpandDims(x, axis), like.Dims()...)
}

// bias hides keys, in one of the ways in which exporters spell that, or in one that only looks like it.
func (r generator) bias() graph.Value {
	rows, length := r.mask.Dim(0), r.mask.Dim(1)
	keys, queries := ops.Iota(r.g, tensor.F64, 2, 1, 1, length), ops.Iota(r.g, tensor.F64, 1, 1, length, 1)
	visible := ops.ExpandDims(ops.Greater(r.mask, 0), 1)
	switch r.IntN(8) {
	case 0:
		visible = ops.Less(keys, ops.ExpandDims(ops.ReduceSum(r.mask, 1), 1, 2))
	case 1:
		visible = ops.LessEqual(keys, ops.ExpandDims(ops.ReduceSum(r.mask, 1), 1, 2))
	case 2:
		visible = ops.And(visible, ops.Less(keys, queries))
	case 3:
		visible = ops.LessEqual(keys, queries)
	case 4:
		visible = ops.ExpandDims(ops.Greater(r.mask, 0), 2)
	case 5:
		places := ops.Reshape(ops.Iota(r.g, tensor.I64, 0, rows*length), rows, 1, length)
		visible = ops.Greater(ops.Take(ops.Reshape(r.mask, -1), places, 0), 0)
	}
	return ops.Select(visible, ops.Scalar(r.g, tensor.F64, 0), r.penalty())
}

var byCoordinates = ops.IndexMap{CollapsedAxes: []int{0, 1, 2}, IndexedAxes: []int{0, 1, 2}, IndexVectorAxis: 3}

// coordinates gives each element a position, mostly its own, in which the data choose along one axis.
func (r generator) coordinates(x graph.Value, axis int) graph.Value {
	var parts []graph.Value
	for i := range 3 {
		parts = append(parts, ops.Iota(r.g, tensor.I64, tk.Pick(r.Rand, i, i, i, i, i, r.axis()), append(x.Dims(), 1)...))
	}
	parts[axis] = ops.ExpandDims(ops.Convert(ops.Greater(x, 0.3), tensor.I64), 3)
	return ops.Concatenate(3, parts...)
}

func (r generator) step(x, y graph.Value) graph.Value {
	axis, dims, mask := r.axis(), x.Dims(), ops.ExpandDims(r.mask, 2)
	size := dims[axis]
	switch r.IntN(32) {
	case 0:
		return ops.Add(ops.Tanh(x), y)
	case 1:
		return ops.Mul(x, mask)
	case 2:
		return ops.Softmax(x, axis)
	case 3:
		return ops.CumSum(x, axis)
	case 4:
		return ops.Reverse(x, axis)
	case 5:
		return ops.Div(x, float64(size))
	case 6:
		return ops.Add(x, ops.Iota(r.g, tensor.F64, axis, dims...))
	case 7:
		return ops.Add(x, r.weights(dims[axis:]...))
	case 8:
		return r.spread(ops.ReduceSum(ops.Mul(x, mask), axis), x, axis)
	case 9:
		hidden := ops.Select(ops.Greater(mask, 0), ops.Tanh(x), tk.Pick(r.Rand, -2.0, 0))
		return r.spread(tk.Pick(r.Rand, ops.ReduceMax, ops.ReduceMin, ops.ReduceSum)(hidden, axis), x, axis)
	case 10:
		return ops.MoveAxis(ops.MatMul(ops.MoveAxis(x, axis, 2), r.weights(size, size)), 2, axis)
	case 11:
		return ops.Attention(ops.Tanh(x), ops.Tanh(y), y, ops.AttentionOptions{Bias: r.bias(), HiddenAt: tk.Pick(r.Rand, 0, math.Inf(-1), -1e4, 0.5)})
	case 12:
		return ops.MatMul(ops.Softmax(ops.Add(ops.MatMul(ops.Tanh(x), ops.MoveAxis(ops.Tanh(y), 1, 2)), r.bias()), 2), y)
	case 13:
		return ops.Reshape(ops.Transpose(x, r.Perm(3)...), dims...)
	case 14:
		order := r.Perm(3)
		moved := ops.Transpose(x, order...)
		flat := ops.Softmax(ops.Reshape(moved, -1, moved.Dim(2)), tk.Pick(r.Rand, 0, 1, 1))
		return ops.Transpose(ops.Reshape(flat, moved.Dims()...), shape.Inverse(order)...)
	case 15:
		return r.spread(ops.Take(x, ops.Scalar(r.g, tensor.I64, tk.Pick(r.Rand, 0, -1, size-1, size/2)), axis), x, axis)
	case 16:
		first := tk.Pick(r.Rand, 0, size-1)
		return ops.Add(y, ops.SliceAxis(x, axis, first, first+1))
	case 17:
		return ops.Concatenate(axis, ops.SliceAxis(x, axis, 1, size), ops.SliceAxis(y, axis, 0, 1))
	case 18:
		return ops.Sort(ops.SortOptions{Axis: axis}, x)[0]
	case 19:
		return ops.TakeAlongAxis(y, r.spread(ops.ArgMax(ops.Mul(ops.Abs(x), mask), axis), x, axis), axis)
	case 20:
		_, history := ops.Scan(size, []graph.Value{ops.Full(r.g, tensor.F64, 0, slices.Delete(x.Dims(), axis, axis+1)...)}, []graph.Value{ops.MoveAxis(x, axis, 0)},
			func(carry, entries []graph.Value) (next, outputs []graph.Value) {
				next = []graph.Value{ops.Tanh(ops.Add(carry[0], entries[0]))}
				return next, next
			})
		return ops.MoveAxis(history[0], 0, axis)
	case 21:
		return ops.While([]graph.Value{ops.Full(r.g, tensor.F64, 0, dims...), x, ops.Scalar(r.g, tensor.I64, 0)},
			func(s []graph.Value) graph.Value { return ops.Less(s[2], size) },
			func(s []graph.Value) []graph.Value { return []graph.Value{s[1], r.step(s[0], y), ops.Add(s[2], 1)} })[0]
	case 22:
		condition := tk.Pick(r.Rand, ops.Scalar(r.g, tensor.Bool, size > 2), ops.Greater(ops.ReduceSum(x), 0))
		return ops.Cond(condition, func() []graph.Value { return []graph.Value{r.step(x, y)} }, func() []graph.Value { return []graph.Value{y} })[0]
	case 23:
		windows := slices.Repeat([]ops.Window{{Size: 1}}, 3)
		windows[axis] = ops.Window{Size: 2, Padding: ops.Padding{High: 1}}
		return ops.SumPool(x, windows...)
	case 24:
		return ops.Div(ops.Mul(x, mask), mask)
	case 25:
		table := ops.SliceAxis(r.weights(16), 0, 1, 1+size)
		return ops.Mul(x, ops.BroadcastInDim(table, dims, []int{axis}))
	case 26:
		return ops.Gather(y, r.coordinates(x, axis), byCoordinates, []int{1, 1, 1})
	case 27:
		return ops.Scatter(y, r.coordinates(x, axis), x, byCoordinates, ops.UpdateAdd)
	case 28:
		z := einsum.Einsum(tk.Pick(r.Rand, "bld,bmd->blm", "bld,bmd->bml", "bld,cmd->blm", "bld,cmd->clm"), x, y)
		return einsum.Einsum(tk.Pick(r.Rand, "blm,bmd->bld", "bml,bmd->bld", "clm,bmd->bld"), z, ops.Mul(x, mask))
	case 29:
		starts := ops.Mul(ops.Iota(r.g, tensor.I64, 0, dims[0]), tk.Pick(r.Rand, dims[1], dims[1], 1))
		return r.spread(ops.Take(ops.Reshape(y, -1, dims[2]), ops.Add(ops.ArgMax(ops.ReduceSum(x, 2), 1), starts), 0), x, 1)
	case 30: // only a lone row has the other meaning
		equations := []string{"bld,de->ble", tk.Pick(r.Rand, "bld,de->ble", "bld,ed->ble", "bld,de->bel")}
		return ops.Reshape(einsum.Einsum(equations[1/dims[0]], x, r.weights(dims[2], dims[2])), dims...)
	default:
		return ops.LayerNorm(x, 1, 0, 1e-5)
	}
}

func randomModel(seed int) rowwise.Builder {
	return builder(func(g *graph.Graph, x, mask graph.Value) graph.Value {
		r, values := generator{tk.NewRand(seed), g, mask}, []graph.Value{x}
		for range r.Between(1, 4) {
			values = append(values, r.step(values[len(values)-1], tk.Pick(r.Rand, values...)))
		}
		return values[len(values)-1]
	})
}

// builder makes a model of the inputs "x" and "mask".
func builder(model func(g *graph.Graph, x, mask graph.Value) graph.Value) rowwise.Builder {
	return func(types map[string]tensor.Type) (*graph.Graph, error) {
		g := graph.New()
		x, mask := types["x"], types["mask"]
		g.Output("y", model(g, g.Input("x", x.DType, x.Dims...), g.Input("mask", mask.DType, mask.Dims...)))
		return g, g.Err()
	}
}

func inputs(dims []int, isPadded bool) []rowwise.Input {
	return []rowwise.Input{
		{Name: "x", Type: tensor.Type{DType: tensor.F64, Dims: dims}, Sequence: isPadded},
		{Name: "mask", Type: tensor.Type{DType: tensor.F64, Dims: dims[:2]}, Sequence: isPadded, Mask: isPadded},
	}
}

func run(build rowwise.Builder, x, mask *tensor.Tensor) *tensor.Tensor {
	return tk.Must(ref.Run(tk.Must(build(map[string]tensor.Type{"x": x.Type(), "mask": mask.Type()})), x, mask))[0]
}

func rowOf(t *tensor.Tensor, row, length int) *tensor.Tensor {
	return tk.Must(tk.Must(t.Slice(0, row, row+1)).Slice(1, 0, length))
}

// The sizes are few and small, so that they often coincide.
func TestWhatIsAcceptedGivesTheLoneResults(t *testing.T) {
	const models = 1500
	accepted, acceptedPadded := 0, 0
	for seed := range models {
		r, build := tk.NewRand(-seed), randomModel(seed)
		dims, isPadded := []int{r.Between(1, 4), r.Between(1, 4), r.Between(2, 4)}, r.OneIn(2)
		elements, flags, lengths := make([]float64, shape.Count(dims)), make([]float64, dims[0]*dims[1]), make([]int, dims[0])
		for i := range elements {
			elements[i] = r.NormFloat64()
		}
		for row := range lengths {
			lengths[row] = dims[1]
			if isPadded {
				lengths[row] = r.Between(1, dims[1])
			}
			for i := range lengths[row] {
				flags[row*dims[1]+i] = 1
			}
		}
		x, mask := tk.Of(dims, elements...), tk.Of(dims[:2], flags...)
		batch, together := rowwise.New(build, 1).Batch(inputs(dims, isPadded)), run(build, x, mask)
		for row, length := range lengths {
			loneDims, err := batch.Row(length)
			if err != nil {
				continue
			}
			if length < dims[1] {
				acceptedPadded++
			} else if dims[0] > 1 {
				accepted++
			}
			alone := run(build, rowOf(x, row, length), rowOf(mask, row, length))
			if !slices.Equal(loneDims[0], alone.Dims()[1:]) {
				t.Fatalf("seed %d: the dims are %v, not those of %v", seed, loneDims, alone)
			}
			tk.Within(labelled{t, fmt.Sprint("seed ", seed)}, rowOf(together, row, length), alone, 1e-6)
		}
	}
	if accepted < models/2 || acceptedPadded < models/10 {
		t.Errorf("only %d rows were accepted in batches, and %d with padding", accepted, acceptedPadded)
	}
}

// labelled says which case a failure is about.
type labelled struct {
	*testing.T
	label string
}

func (l labelled) Fatalf(format string, args ...any) { l.T.Fatalf(l.label+": "+format, args...) }
