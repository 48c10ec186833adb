package ops

import (
	"errors"
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/tensor"
)

// SelectAndScatter picks one element of x in each place of a window, and scatters that place's element of source to
// it, into a tensor of initial. keep takes the element picked so far and the next, and says whether to stay with the
// first. combine takes what has been scattered so far and an element of source.
func SelectAndScatter(x, source, initial graph.Value, windows []Window, keep, combine ScalarFunc) graph.Value {
	if keep == nil {
		return fail("select_and_scatter", errors.New("the body is nil"), x)
	}
	if u, ok := newUnpooling(x, source, initial, primWindows(windows)); ok {
		keeps, combines := trace("select_and_scatter", keep, list(x, x)), trace("select_and_scatter", combine, list(initial, source))
		if returnsOne(keeps, x.DType(), tensor.Bool) && returnsOne(combines, source.DType(), source.DType()) {
			return u.collect(u.pick(x, keeps), source, initial, combines)
		}
	}
	return selectByPosition(x, source, initial, windows, keep, combine)
}

// returnsOne reports whether a body of two operands has one result, of a dtype.
func returnsOne(body prim.Expr, operands, want tensor.DType) bool {
	if len(body.Results) != 1 {
		return false
	}
	if step := body.Results[0] - 2; step >= 0 {
		return body.Steps[step].DType == want
	}
	return operands == want
}

// selectByPosition is [SelectAndScatter] for any window. It finds the position of each pick, and scatters to that.
func selectByPosition(x, source, initial graph.Value, windows []Window, keep, combine ScalarFunc) graph.Value {
	g := x.Graph()
	// Padding has the position -1, which is never picked over an element, and is dropped if it is all there is.
	positions := Reshape(Iota(g, tensor.I64, 0, x.Len()), x.Dims()...)
	picked := ReduceWindow([]graph.Value{x, positions}, []graph.Value{Scalar(g, x.DType(), 0), Scalar(g, tensor.I64, -1)}, windows,
		func(v []graph.Value) []graph.Value {
			verdict := keep([]graph.Value{v[0], v[2]})
			if len(verdict) != 1 {
				return verdict
			}
			stay := Or(Less(v[3], 0), And(GreaterEqual(v[1], 0), verdict[0]))
			return []graph.Value{Select(stay, v[0], v[2]), Select(stay, v[1], v[3])}
		})[1]
	m := IndexMap{CollapsedAxes: []int{0}, IndexedAxes: []int{0}, IndexVectorAxis: x.Rank()}
	return Reshape(ScatterWith([]graph.Value{BroadcastTo(initial, x.Len())}, picked, []graph.Value{source}, m, combine)[0], x.Dims()...)
}

// unpooling is [SelectAndScatter] by elementwise ops on whole rows of channels. Each place notes which tap it picks,
// and each element then looks at the few places that cover it.
type unpooling struct {
	windows      []prim.Window
	dims, places []int
}

const (
	// Each tap, and each place that covers an element, adds nodes and a pass over the elements.
	mostUnpoolingTaps, mostUnpoolingCovers = 32, 4
	// fewestUnpoolingChannels is the shortest row that is worth working along.
	fewestUnpoolingChannels = 16
	// No tap has these numbers, which also differ from each other.
	noPick, noTap = -1, -2
)

func newUnpooling(x, source, initial graph.Value, windows []prim.Window) (u unpooling, ok bool) {
	places, err := prim.Positions(windows, x.Dims())
	if err != nil || x.Rank() == 0 || 2*x.Rank() > shape.MaxRank || x.Len() == 0 || source.Len() == 0 || !slices.Equal(places, source.Dims()) ||
		!initial.Type().Equal(tensor.Type{DType: source.DType()}) ||
		x.Dim(-1) < fewestUnpoolingChannels || windows[x.Rank()-1] != (prim.Window{Size: 1, Stride: 1, Dilation: 1}) {
		return u, false
	}
	taps, covers := 1, 1
	for _, w := range windows {
		if w.Dilation != 1 || w.Interior != 0 || min(w.Low, w.High) < 0 || max(w.Low, w.High) >= w.Size || w.Size > mostUnpoolingTaps || w.Stride > w.Size {
			return u, false
		}
		taps, covers = taps*w.Size, covers*shape.CeilDiv(w.Size, w.Stride)
		if taps > mostUnpoolingTaps || covers > mostUnpoolingCovers {
			return u, false
		}
	}
	return unpooling{windows, x.Dims(), places}, true
}

// allIndices lists the indices into some dims, in row-major order.
func allIndices(dims []int) [][]int {
	all, strides := make([][]int, shape.Count(dims)), shape.RowMajor(dims)
	for i := range all {
		for axis, size := range dims {
			all[i] = append(all[i], i/strides[axis]%size)
		}
	}
	return all
}

// pick returns the number of the tap that each place picks.
func (u unpooling) pick(x graph.Value, keep prim.Expr) graph.Value {
	g, rank := x.Graph(), len(u.dims)
	sizes, paddings, outline := make([]int, rank), make([]Padding, rank), slices.Repeat([]int{1}, rank)
	for i, w := range u.windows {
		sizes[i], paddings[i] = w.Size, Padding(w.Padding)
		if w.Padding != (prim.Padding{}) {
			outline[i] = u.dims[i]
		}
	}
	isPadded := slices.ContainsFunc(paddings, func(p Padding) bool { return p != Padding{} })
	x, inside := padded(x, Scalar(g, x.DType(), 0), paddings), padded(Full(g, tensor.Bool, true, outline...), false, paddings)
	var best, picked, found graph.Value
	for number, tap := range allIndices(sizes) {
		next, exists := x, inside
		for i, w := range u.windows {
			next = stepAlong(next, i, tap[i], u.places[i], w.Stride)
			if paddings[i] != (Padding{}) {
				exists = stepAlong(exists, i, tap[i], u.places[i], w.Stride)
			}
		}
		if number == 0 {
			best, picked, found = next, Full(g, tensor.I32, 0, u.places...), exists
			continue
		}
		stay := keep.Emit(list(best, next))[0]
		if isPadded { // no place is all padding, so a tap on it that is picked at first gives way
			stay, found = Or(Not(exists), And(found, stay)), Or(found, exists)
		}
		best, picked = Select(stay, best, next), Select(stay, picked, Scalar(g, tensor.I32, number))
	}
	return picked
}

// collect takes each padded axis as [blocks, stride], so that a place covers its own block and the next few.
// It combines in the order of the places, as a scatter does.
func (u unpooling) collect(picked, source, initial graph.Value, combine prim.Expr) graph.Value {
	rank := len(u.dims)
	covers, paddings, start, limit := make([]int, rank), make([]Padding, rank), make([]int, rank), make([]int, rank)
	var split, whole, blockAxes []int
	for i, w := range u.windows {
		covers[i], start[i], limit[i] = shape.CeilDiv(w.Size, w.Stride), w.Low, w.Low+u.dims[i]
		blocks := shape.CeilDiv(limit[i], w.Stride)
		paddings[i] = Padding{Low: covers[i] - 1, High: blocks - u.places[i]}
		split, whole, blockAxes = append(split, blocks, w.Stride), append(whole, blocks*w.Stride), append(blockAxes, 2*i)
	}
	picked, source = padded(picked, noPick, paddings), padded(source, initial, paddings)
	result := BroadcastTo(initial, split...)
	for _, cover := range allIndices(covers) {
		shifted := func(v graph.Value) graph.Value {
			for i, first := range cover {
				v = SliceAxis(v, i, first, first+split[2*i])
			}
			return BroadcastInDim(v, split, blockAxes)
		}
		isPicked := Equal(shifted(picked), u.tapsInBlock(source.Graph(), cover))
		result = Select(isPicked, combine.Emit(list(result, shifted(source)))[0], result)
	}
	return Slice(Reshape(result, whole...), start, limit, nil)
}

// tapsInBlock returns the number of the tap that one of the places that cover a block has on each of its elements.
func (u unpooling) tapsInBlock(g *graph.Graph, cover []int) graph.Value {
	var dims, strides []int
	for _, w := range u.windows {
		dims, strides = append(dims, 1, w.Stride), append(strides, w.Stride)
	}
	var numbers []int32
	for _, element := range allIndices(strides) {
		number := 0
		for i, w := range u.windows {
			tap := element[i] + (shape.CeilDiv(w.Size, w.Stride)-1-cover[i])*w.Stride
			if tap >= w.Size {
				number = noTap
				break
			}
			number = number*w.Size + tap
		}
		numbers = append(numbers, int32(number))
	}
	return Reshape(g.Constant(tensor.Vector(numbers...)), dims...)
}
