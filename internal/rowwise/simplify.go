package rowwise

import (
	"slices"
	"strconv"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/fold"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

// simplified returns a graph that computes what a node does by ops that are easier to follow, and its operands.
// The graph is nil if there is none.
func (b *body) simplified(n *graph.Node) (*graph.Graph, []graph.Value) {
	switch op := n.Op().(type) {
	case prim.Expandable:
		return graphOf(n, n.Operands(), op.Expand)
	case prim.Gather:
		if dims, ok := b.asBroadcast(op, n); ok {
			return graphOf(n, n.Operands()[:1], func(args []graph.Value) []graph.Value {
				return []graph.Value{ops.BroadcastTo(ops.Reshape(args[0], dims...), n.Result(0).Dims()...)}
			})
		}
		if chosen, ok := b.choiceInBlocks(op, n); ok {
			return graphOf(n, []graph.Value{n.Operand(0), chosen}, func(args []graph.Value) []graph.Value {
				dims := n.Result(0).Dims()
				blocks := ops.Reshape(args[0], slices.Insert(dims, 1, -1)...)
				within := ops.IndexMap{
					WindowAxes: op.WindowAxes, CollapsedAxes: []int{1}, IndexedAxes: []int{1},
					OperandBatchAxes: []int{0}, IndicesBatchAxes: []int{0}, IndexVectorAxis: 1,
				}
				return []graph.Value{ops.Gather(blocks, args[1], within, append([]int{1}, op.Sizes...))}
			})
		}
		return b.withBatchAxes(n, op.IndexMap, 1, func(m prim.IndexMap) graph.Op { op.IndexMap = m; return op })
	case prim.Scatter:
		return b.withBatchAxes(n, op.IndexMap, n.NumOperands()/2, func(m prim.IndexMap) graph.Op { op.IndexMap = m; return op })
	default:
		return nil, nil
	}
}

func graphOf(n *graph.Node, operands []graph.Value, build func(args []graph.Value) []graph.Value) (*graph.Graph, []graph.Value) {
	g := graph.New()
	g.SetPlace(n.Place())
	for i, v := range operands {
		g.Input(strconv.Itoa(i), v.DType(), v.Dims()...)
	}
	for i, v := range build(g.Arguments()) {
		g.Output(strconv.Itoa(i), v)
	}
	if g.Err() != nil {
		return nil, nil
	}
	return g, operands
}

func (b *body) knownIndices(v graph.Value) ([]int64, bool) {
	if !b.isStatic(v) || v.Len() == 0 {
		return nil, false
	}
	indices, err := fold.Elements[int64](&b.folder, v)
	return indices, err == nil
}

// asBroadcast recognises a gather that reads every element in order, as mask[arange(rows), arange(length)] does.
// It returns the dims from which its result is broadcast.
func (b *body) asBroadcast(op prim.Gather, n *graph.Node) (dims []int, ok bool) {
	x, indices, result := n.Operand(0), n.Operand(1), n.Result(0)
	if b.isStatic(x) || len(op.IndexedAxes) != len(op.CollapsedAxes) || len(op.OperandBatchAxes) > 0 ||
		op.IndexVectorAxis < indices.Rank()-1 || shape.Count(op.Sizes) != 1 || shape.Count(shape.Pick(x.Dims(), op.IndexedAxes)) != x.Len() {
		return nil, false
	}
	// A window that spans an axis could hold rows in a batch, so the graph of a lone row must keep such a gather too.
	if slices.ContainsFunc(op.WindowAxes, func(axis int) bool { return axis < result.Rank()-1 || axis == 0 }) {
		return nil, false
	}
	vectors, ok := b.knownIndices(indices)
	if !ok || len(op.IndexedAxes) == 0 {
		return nil, false
	}
	offsets, strides := make([]int, result.Len()), shape.RowMajor(x.Dims())
	for i, index := range vectors {
		axis := op.IndexedAxes[i%len(op.IndexedAxes)]
		if index < 0 || index >= int64(x.Dim(axis)) {
			return nil, false
		}
		offsets[i/len(op.IndexedAxes)] += int(index) * strides[axis]
	}
	dims = result.Dims()
	for axis, step := range shape.RowMajor(dims) {
		if dims[axis] > 1 && offsets[step] == 0 {
			dims[axis] = 1
		}
	}
	return dims, shape.Count(dims) == x.Len() && countsOver(offsets, result.Dims(), dims)
}

// countsOver reports whether elements of some dims are 0, 1, 2 and so on in the dims counted, broadcast.
func countsOver[T int | int64](elements []T, dims, counted []int) bool {
	steps, strides := shape.RowMajor(dims), shape.RowMajor(counted)
	for i, element := range elements {
		want := 0
		for axis, size := range counted {
			want += i / steps[axis] % size * strides[axis]
		}
		if element != T(want) {
			return false
		}
	}
	return true
}

// choiceInBlocks recognises x[arange(rows), argmax(y)] where x has been flattened, so that the indices add the start of
// a block to a choice that cannot leave it. It returns the choice.
func (b *body) choiceInBlocks(op prim.Gather, n *graph.Node) (graph.Value, bool) {
	x, indices, first := n.Operand(0), n.Operand(1), []int{0}
	add, ok := indices.Node().Op().(prim.Elementwise)
	if !ok || add.Func != elem.Add || indices.Rank() != 1 || op.IndexVectorAxis != 1 || !slices.Equal(op.IndexedAxes, first) ||
		!slices.Equal(op.CollapsedAxes, first) || !slices.Equal(op.WindowAxes, shape.Range(1, x.Rank())) || !slices.Equal(op.Sizes[1:], x.Dims()[1:]) {
		return graph.Value{}, false
	}
	chosen := indices.Node().Operand(0)
	search, isChoice := chosen.Node().Op().(prim.ArgReduce)
	starts, areKnown := b.knownIndices(indices.Node().Operand(1))
	if !isChoice || !areKnown {
		return graph.Value{}, false
	}
	block := chosen.Node().Operand(0).Dim(search.Axis)
	for i, start := range starts {
		if start != int64(i*block) {
			return graph.Value{}, false
		}
	}
	return chosen, len(starts)*block == x.Dim(0)
}

// withBatchAxes recognises the coordinates of a gather or a scatter that are just the position of their index vector,
// as the first is in x[arange(rows), chosen], and makes batch axes of them. The indices are operand at.
func (b *body) withBatchAxes(n *graph.Node, m prim.IndexMap, at int, remake func(prim.IndexMap) graph.Op) (*graph.Graph, []graph.Value) {
	x, joined := n.Operand(0), n.Operand(at).Node()
	join, ok := joined.Op().(prim.Concatenate)
	if !ok || join.Axis != m.IndexVectorAxis || joined.NumOperands() != len(m.IndexedAxes) || len(m.OperandBatchAxes) > 0 {
		return nil, nil
	}
	var others []graph.Value
	batched := m
	batched.IndexedAxes, batched.OperandBatchAxes, batched.IndicesBatchAxes = nil, nil, nil
	for i, axis := range m.IndexedAxes {
		part := joined.Operand(i)
		if part.Dim(m.IndexVectorAxis) != 1 {
			return nil, nil
		}
		along := b.countedAxis(part, x.Dim(axis), append([]int{m.IndexVectorAxis}, batched.IndicesBatchAxes...))
		isLastLeft := others == nil && i == len(m.IndexedAxes)-1
		if along < 0 || isLastLeft || !slices.Contains(m.CollapsedAxes, axis) {
			batched.IndexedAxes, others = append(batched.IndexedAxes, axis), append(others, part)
		} else {
			batched.OperandBatchAxes, batched.IndicesBatchAxes = append(batched.OperandBatchAxes, axis), append(batched.IndicesBatchAxes, along)
		}
	}
	if batched.OperandBatchAxes == nil {
		return nil, nil
	}
	batched.CollapsedAxes = slices.DeleteFunc(slices.Clone(m.CollapsedAxes), func(axis int) bool { return slices.Contains(batched.OperandBatchAxes, axis) })
	return graphOf(n, slices.Replace(n.Operands(), at, at+1, others...), func(args []graph.Value) []graph.Value {
		indices := ops.Concatenate(m.IndexVectorAxis, args[at:at+len(others)]...)
		first := indices.Graph().Apply(remake(batched), slices.Replace(args, at, at+len(others), indices)...)
		if first.Node() == nil {
			return nil
		}
		return first.Node().Results()
	})
}

// countedAxis returns the first axis of some size, and not among those taken, along which v counts from 0, or -1.
func (b *body) countedAxis(v graph.Value, size int, taken []int) int {
	indices, ok := b.knownIndices(v)
	if !ok {
		return -1
	}
	dims := v.Dims()
	for _, axis := range shape.Others(len(dims), taken) {
		counted := slices.Repeat([]int{1}, len(dims))
		counted[axis] = size
		if dims[axis] == size && countsOver(indices, dims, counted) {
			return axis
		}
	}
	return -1
}

// withoutSizes returns an op without the attributes that only repeat the dims of its result.
func withoutSizes(op graph.Op) graph.Op {
	switch op := op.(type) {
	case prim.Broadcast:
		return prim.Broadcast{Axes: op.Axes}
	case prim.Slice:
		return prim.Slice{Start: op.Start, Step: op.Step}
	case prim.Iota:
		return prim.Iota{Type: tensor.Type{DType: op.Type.DType}, Axis: op.Axis}
	case prim.Gather:
		op.Sizes = nil
		return op
	case prim.DynamicSlice:
		return prim.DynamicSlice{}
	default:
		return op
	}
}
