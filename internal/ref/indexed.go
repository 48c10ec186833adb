package ref

import (
	"math"
	"slices"

	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/tensor"
)

func indexedDefinitions() []definition {
	return []definition{define(gather), define(scatter), defineElements(dynamicSlice), defineElements(dynamicUpdateSlice)}
}

// asIndex saturates far beyond any test's sizes.
func asIndex(s Scalar, d tensor.DType) int {
	const far = math.MaxInt32 / 2
	if d.IsSigned() {
		return int(min(max(int64(s.Bits), -far), far))
	}
	return int(min(s.Bits, far))
}

// locate splits an index of the windows into the start of its window in the operand, and the index within that.
func locate(m prim.IndexMap, operandRank int, starts Array, index []int) (start, within []int) {
	at := place(make([]int, starts.Rank()), m.PositionAxes(starts.Rank()), shape.Pick(index, shape.Others(len(index), m.WindowAxes)))
	start = place(make([]int, operandRank), m.OperandBatchAxes, shape.Pick(at, m.IndicesBatchAxes))
	for entry, axis := range m.IndexedAxes {
		if m.IndexVectorAxis < starts.Rank() {
			at[m.IndexVectorAxis] = entry
		}
		start[axis] = asIndex(starts.At(at), starts.DType)
	}
	return start, place(make([]int, operandRank), m.KeptAxes(operandRank), shape.Pick(index, m.WindowAxes))
}

func gather(op prim.Gather, results []tensor.Type, in []Array) (out []Array, err error) {
	x, starts := in[0], in[1]
	a := Generate(results[0], func(index []int) Scalar {
		start, within := locate(op.IndexMap, x.Rank(), starts, index)
		for axis, first := range start {
			last := x.Dims[axis] - max(op.Sizes[axis], 1)
			if op.Checked && first < 0 {
				first += x.Dims[axis]
			}
			if op.Checked && slices.Contains(op.IndexedAxes, axis) && (first < 0 || first > last) {
				err = tensor.ErrOutOfBounds
			}
			within[axis] += min(max(first, 0), last)
		}
		return x.At(within)
	})
	return []Array{a}, err
}

func scatter(op prim.Scatter, _ []tensor.Type, in []Array) ([]Array, error) {
	n := len(op.Body.Results)
	out, starts, updates := slices.Clone(in[:n]), in[n], in[n+1:]
	for i := range out {
		out[i].Elements = slices.Clone(out[i].Elements)
	}
	dims, dtypes, sizes := out[0].Dims, dtypesOf(slices.Concat(out, updates)), op.Sizes(out[0].Rank(), updates[0].Type)
	// The index vectors are taken in order, and within each its window.
	axes := append(shape.Others(updates[0].Rank(), op.WindowAxes), op.WindowAxes...)
	for ordered := range indices(shape.Pick(updates[0].Dims, axes)) {
		index := place(make([]int, len(axes)), axes, ordered)
		start, target := locate(op.IndexMap, len(dims), starts, index)
		inside := true
		for axis, first := range start {
			if op.Checked && first < 0 {
				first += dims[axis]
			}
			fits := first >= 0 && first+sizes[axis] <= dims[axis]
			if op.Checked && !fits {
				return nil, tensor.ErrOutOfBounds
			}
			target[axis] += first
			inside = inside && target[axis] >= 0 && target[axis] < dims[axis] && (fits || !op.WholeWindows)
		}
		if !inside {
			continue
		}
		args := make([]Scalar, 2*n)
		for i := range n {
			args[i], args[n+i] = out[i].At(target), updates[i].At(index)
		}
		for i, s := range evaluate(op.Body, dtypes, args) {
			out[i].Elements[flat(dims, target)] = s
		}
	}
	return out, nil
}

func clamped(x Array, sizes []int, starts []Array) []int {
	first := make([]int, len(starts))
	for axis, start := range starts {
		first[axis] = min(max(asIndex(start.Elements[0], start.DType), 0), x.Dims[axis]-sizes[axis])
	}
	return first
}

func dynamicSlice(op prim.DynamicSlice, _ tensor.Type, in []Array) element {
	x, starts := in[0], in[1:]
	return func(index []int) Scalar {
		for axis, first := range clamped(x, op.Sizes, starts) {
			index[axis] += first
		}
		return x.At(index)
	}
}

func dynamicUpdateSlice(_ prim.DynamicUpdateSlice, _ tensor.Type, in []Array) element {
	x, update, starts := in[0], in[1], in[2:]
	return func(index []int) Scalar {
		within := clamped(x, update.Dims, starts)
		for axis, first := range within {
			within[axis] = index[axis] - first
			if within[axis] < 0 || within[axis] >= update.Dims[axis] {
				return x.At(index)
			}
		}
		return update.At(within)
	}
}
