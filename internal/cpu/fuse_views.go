package cpu

import (
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/cpu/loops"
	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/fold"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/rewrite"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/ops"
)

// MayFuseViews reports whether a large node is made of parts, or is a part of an elementwise one.
func MayFuseViews(n *graph.Node) bool {
	switch n.Op().(type) {
	case prim.Concatenate, prim.Pad, prim.Scatter, prim.DynamicUpdateSlice:
	case prim.Slice:
		if rewrite.ElementwiseFunc(n.Operand(0).Node()) == elem.None {
			return false
		}
	default:
		return false
	}
	return n.Result(0).Len() >= machine.PiecewiseElements
}

// FuseViews fuses elementwise nodes through the slices, paddings, concatenations and updates of known windows between
// them. The result is cut into boxes in each of which every operand is a plain view, so no loop checks for a border.
func FuseViews(r *rewrite.Rewriter) rewrite.Rule {
	var known fold.Folder
	root, parts := make([]*graph.Node, len(r.Readers)), map[*graph.Node][]part{}
	computes, crosses := map[*graph.Node]bool{}, map[*graph.Node]bool{}
	for _, n := range slices.Backward(r.Live) {
		isElementwise := rewrite.ElementwiseFunc(n) != elem.None
		if n.Result(0).Len() < machine.PiecewiseElements {
			continue
		}
		if !isElementwise {
			parts[n] = partsOf(&known, n)
		}
		group := commonRoot(r.Readers[n.ID()], root)
		if (!isElementwise && parts[n] == nil) || (group == nil && rewrite.Is[prim.Slice](n)) {
			continue
		}
		if group == nil {
			group = n
		}
		root[n.ID()] = group
		isSliced := slices.ContainsFunc(r.Readers[n.ID()], func(reader *graph.Node) bool { return group != n && rewrite.Is[prim.Slice](reader) })
		computes[group] = computes[group] || isElementwise
		crosses[group] = crosses[group] || (isElementwise && isSliced) || (!isElementwise && !rewrite.Is[prim.Slice](n))
	}
	return func(n *graph.Node) graph.Value {
		if !computes[n] || !crosses[n] {
			return graph.Value{}
		}
		t := tiling{r: r, root: root, parts: parts, of: n, op: loops.Piecewise{Type: n.Result(0).Type()}}
		if !t.cover(make([]int, n.Result(0).Rank()), n.Result(0).Dims()) || t.inShortRows > n.Result(0).Len()/machine.BorderShare {
			return r.Decline(n, "it is not fused through views, which would make many boxes, short rows or too much work")
		}
		return r.To.Apply(t.op, t.operands...)
	}
}

// part is a value that lies in a node's result from some start on, which may be outside it. A scalar lies everywhere.
type part struct {
	value graph.Value
	start []int
}

// partsOf returns what a node's result is made of, the uppermost first, or nil if it is not made so.
func partsOf(known *fold.Folder, n *graph.Node) (parts []part) {
	origin := make([]int, n.Result(0).Rank())
	start := slices.Clone(origin)
	switch op := n.Op().(type) {
	case prim.Slice:
		for axis, step := range op.Step {
			if step != 1 {
				return nil
			}
			start[axis] = -op.Start[axis]
		}
		return []part{{n.Operand(0), start}}
	case prim.Concatenate:
		for _, v := range n.AllOperands() {
			parts = append(parts, part{v, slices.Clone(start)})
			start[op.Axis] += v.Dim(op.Axis)
		}
	case prim.Pad:
		for axis, p := range op.Axes {
			if p.Interior != 0 {
				return nil
			}
			start[axis] = p.Low
		}
		return []part{{n.Operand(0), start}, {n.Operand(1), nil}}
	case prim.DynamicUpdateSlice:
		return partsOfUpdate(known, n.Operand(0), n.Operand(1), n.Operands()[2:], shape.Range(0, len(origin)))
	case prim.Scatter:
		if n.NumOperands() == 3 && op.Body.Overwrites() && len(op.WindowAxes) == len(origin) && n.Operand(2).Rank() == len(origin) {
			return partsOfUpdate(known, n.Operand(0), n.Operand(2), n.Operands()[1:2], op.IndexedAxes)
		}
	}
	return parts
}

// partsOfUpdate takes a window that is known to fit, and is most of the operand. A smaller one is better written in place.
func partsOfUpdate(known *fold.Folder, operand, update graph.Value, indices []graph.Value, axes []int) []part {
	var starts []int64
	for _, v := range indices {
		some, err := fold.Elements[int64](known, v)
		if err != nil {
			return nil
		}
		starts = append(starts, some...)
	}
	start := make([]int, operand.Rank())
	for i, axis := range axes {
		if starts[i] < 0 || starts[i] > int64(operand.Dim(axis)-update.Dim(axis)) {
			return nil
		}
		start[axis] = int(starts[i])
	}
	if update.Len() <= operand.Len()/2 {
		return nil
	}
	return []part{{update, start}, {operand, make([]int, operand.Rank())}}
}

// tiling cuts the result of a group's root into boxes.
type tiling struct {
	r           *rewrite.Rewriter
	root        []*graph.Node
	parts       map[*graph.Node][]part
	of          *graph.Node
	op          loops.Piecewise
	operands    []graph.Value
	inShortRows int // elements
}

// cover adds boxes for a part of the result, and reports whether they are few and cheap enough.
func (t *tiling) cover(start, dims []int) bool {
	b := boxWalk{tiling: t, dims: dims}
	result := b.visit(t.of.Result(0), start)
	if b.isCostly || len(t.op.Boxes) == machine.MostBoxes {
		return false
	}
	if b.cutAt > 0 {
		first, rest, restStart := slices.Clone(dims), slices.Clone(dims), slices.Clone(start)
		first[b.cutAxis], rest[b.cutAxis], restStart[b.cutAxis] = b.cutAt, dims[b.cutAxis]-b.cutAt, start[b.cutAxis]+b.cutAt
		return t.cover(start, first) && t.cover(restStart, rest)
	}
	box, numbers := loops.Box{Start: start}, make([]int, len(b.windows))
	for i, w := range b.windows {
		if w.step.Func == elem.None {
			numbers[i], box.Operands, t.operands = box.Operands, box.Operands+1, append(t.operands, t.viewOf(w.part, dims))
		}
	}
	for i, w := range b.windows {
		if w.step.Func != elem.None {
			for j := range w.step.Func.Arity() {
				w.step.Args[j] = numbers[w.step.Args[j]]
			}
			numbers[i], box.Expr.Steps = box.Operands+len(box.Expr.Steps), append(box.Expr.Steps, w.step)
		}
	}
	box.Expr.Results = []int{numbers[result]}
	t.op.Boxes = append(t.op.Boxes, box)
	if dims[len(dims)-1] < min(machine.LongRow, t.op.Type.Dims[len(dims)-1]) {
		t.inShortRows += shape.Count(dims)
	}
	return box.Operands < loops.MostChainArrays
}

// viewOf returns a window of an old value, in the new graph.
func (t *tiling) viewOf(p part, dims []int) graph.Value {
	if p.value.Rank() == 0 {
		return ops.BroadcastTo(t.r.Value(p.value), dims...)
	}
	limit := slices.Clone(dims)
	for axis := range limit {
		limit[axis] += p.start[axis]
	}
	return ops.Slice(t.r.Value(p.value), p.start, limit, nil)
}

// boxWalk finds the expression of one box, or else where the box must be cut.
type boxWalk struct {
	*tiling
	dims           []int
	windows        []window
	cutAxis, cutAt int
	isCostly       bool
}

// window is the elements of a value from some start on, in the dims of a box. Without a function it is an operand.
type window struct {
	part
	step prim.Step // whose arguments are windows
}

// visit returns the number of a window.
func (b *boxWalk) visit(v graph.Value, start []int) int {
	if i := slices.IndexFunc(b.windows, func(w window) bool { return w.value == v && slices.Equal(w.start, start) }); i >= 0 {
		return i
	}
	b.isCostly = b.isCostly || len(b.windows) >= machine.MostLoopSteps
	if b.isCostly || b.cutAt > 0 {
		return 0
	}
	n, w := v.Node(), window{part: part{v, start}}
	if b.root[n.ID()] == b.of {
		if b.parts[n] != nil {
			return b.visitParts(b.parts[n], start)
		}
		w.step = prim.Step{Func: rewrite.ElementwiseFunc(n), DType: v.DType()}
		isRecomputed := slices.ContainsFunc(b.windows, func(other window) bool { return other.value == v })
		b.isCostly = isRecomputed && w.step.Func.Cost() > machine.CheapFunction
		for i, operand := range n.AllOperands() {
			w.step.Args[i] = b.visit(operand, start)
		}
	}
	b.windows = append(b.windows, w)
	return len(b.windows) - 1
}

// visitParts goes on in the uppermost part that the box meets, or asks for a cut at that part's edge.
func (b *boxWalk) visitParts(parts []part, start []int) int {
	for _, p := range parts {
		inner, meets := make([]int, len(p.start)), true
		for axis := range inner {
			inner[axis] = start[axis] - p.start[axis]
			meets = meets && max(inner[axis], 0) < min(inner[axis]+b.dims[axis], p.value.Dim(axis))
		}
		if !meets {
			continue
		}
		for axis, first := range inner {
			for _, edge := range []int{-first, p.value.Dim(axis) - first} {
				if edge > 0 && edge < b.dims[axis] {
					b.cutAxis, b.cutAt = axis, edge
					return 0
				}
			}
		}
		return b.visit(p.value, inner)
	}
	return 0 // never reached, since the parts cover the result
}
