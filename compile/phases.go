package compile

import (
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/rewrite"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/ops"
)

// A transposed convolution, like the gradient of a strided one, spreads its input out with zeros. Along an axis that is
// spread by a factor f, every f-th output meets the real pixels with the same taps. Each such phase of the output is an
// ordinary convolution with those taps alone, and the phases are then interleaved.

// mostPhases bounds the convolutions that one is split into.
const mostPhases = 64

func hasDilatedInput(n *graph.Node) bool {
	op, ok := n.Op().(prim.Conv)
	return ok && slices.ContainsFunc(op.Windows, func(w prim.Window) bool { return w.Interior > 0 })
}

// splitPhases replaces a convolution of a dilated input by its phases, which take its bias along.
func splitPhases(r *rewrite.Rewriter) rewrite.Rule {
	var conv, bias graph.Value
	dilated := rewrite.All(func(v graph.Value) bool { return hasDilatedInput(v.Node()) }, rewrite.Capture(&conv))
	biased := rewrite.Applied(elem.Add, rewrite.All(r.Private, dilated), rewrite.All(rewrite.SameInEachRow, rewrite.Capture(&bias)))
	return func(n *graph.Node) graph.Value {
		var p phasedConv
		switch v := n.Result(0); {
		case biased(v):
			p.bias = rewrite.FirstRow(r.Value(bias))
		case !dilated(v):
			return graph.Value{}
		}
		op, _ := rewrite.OpOf[prim.Conv](conv)
		p.x, p.kernel, p.groups = r.Value(conv.Node().Operand(0)), r.Value(conv.Node().Operand(1)), op.Groups
		if p.x.Len() == 0 || p.kernel.Len() == 0 || conv.Len() == 0 || 2*conv.Rank() > shape.MaxRank {
			return graph.Value{}
		}
		// With joined phases, a depthwise convolution would no longer be one.
		count, mayJoin := 1, op.Groups == 1 || p.kernel.Dim(-2) > 1
		for i, w := range op.Windows {
			axis := phasesAlong(w, p.x.Dim(1+i), conv.Dim(1+i), mayJoin)
			p.axes, count = append(p.axes, axis), count*len(axis.phases)
			if count > mostPhases {
				return r.Decline(n, "it works on the zeros between its pixels, because it has too many phases")
			}
		}
		return p.interleaved(conv.Dims())
	}
}

// phase is an ordinary convolution along one axis, with some of the kernel's taps.
type phase struct {
	first, step int // of its taps in the kernel
	window      ops.Window
}

// phasedAxis gives an axis of the output as [places, period], of which the first few entries are too many.
type phasedAxis struct {
	phases         []phase
	places, period int
	surplus        int
	// joined phases read the same pixels, so they are one convolution with period times the features.
	joined int
}

// phasesAlong stops once it has more than mostPhases.
func phasesAlong(w prim.Window, size, outputs int, mayJoin bool) phasedAxis {
	factor := w.Interior + 1
	window := func(taps, stride, dilation, start, places int) ops.Window {
		end := start + (places-1)*stride + (taps-1)*dilation + 1
		return ops.Window{Size: taps, Stride: stride, Dilation: dilation, Padding: ops.Padding{Low: -start, High: end - size}}
	}
	if mayJoin && w.Stride == 1 && w.Dilation == 1 && w.Size%factor == 0 {
		// The output is a part of the whole result, in which phase 0 begins with the last tap on the first pixel.
		offset, taps := w.Size-1-w.Low, w.Size/factor
		surplus := (offset%factor + factor) % factor
		places := shape.CeilDiv(surplus+outputs, factor)
		// On a short axis, one more place costs more than separate phases do.
		const shortAxis = 8
		if places > shortAxis || places == shape.CeilDiv(outputs, factor) {
			start := (offset-surplus)/factor - (taps - 1)
			return phasedAxis{[]phase{{0, 1, window(taps, 1, 1, start, places)}}, places, factor, surplus, factor}
		}
	}
	period, step := factor/gcd(factor, w.Stride), factor/gcd(factor, w.Dilation)
	axis := phasedAxis{places: shape.CeilDiv(outputs, period), period: min(period, outputs), joined: 1}
	for output := range min(axis.period, mostPhases+1) {
		var p phase
		for tap := range min(step, w.Size) {
			if at := output*w.Stride + tap*w.Dilation - w.Low; at%factor == 0 {
				p = phase{tap, step, window(shape.CeilDiv(w.Size-tap, step), w.Stride/(factor/period), w.Dilation/(factor/step), at/factor, axis.places)}
			}
		}
		axis.phases = append(axis.phases, p)
	}
	return axis
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

type phasedConv struct {
	x, kernel, bias graph.Value // the bias may be absent
	groups          int
	axes            []phasedAxis
}

func (p *phasedConv) interleaved(dims []int) graph.Value {
	whole, start, limit := slices.Clone(dims), make([]int, len(dims)), slices.Clone(dims)
	for i, axis := range p.axes {
		whole[1+i], start[1+i], limit[1+i] = axis.places*axis.period, axis.surplus, axis.surplus+dims[1+i]
	}
	y := ops.Reshape(p.combined(nil), whole...)
	if slices.Equal(whole, dims) {
		return y
	}
	return ops.Slice(y, start, limit, nil)
}

// combined returns all the phases that begin with some chosen for the first axes, as
// [batch, places, period, places, period, …, groups, features of a group].
func (p *phasedConv) combined(chosen []phase) graph.Value {
	if len(chosen) == len(p.axes) {
		return p.convolved(chosen)
	}
	var parts []graph.Value
	for _, next := range p.axes[len(chosen)].phases {
		parts = append(parts, p.combined(append(chosen, next)))
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return ops.Concatenate(2+2*len(chosen), parts...)
}

// convolved is [phasedConv.combined] with a phase for every axis.
func (p *phasedConv) convolved(chosen []phase) graph.Value {
	spatial, features := len(chosen), p.kernel.Dim(-1)/p.groups
	places, columns, order := []int{p.x.Dim(0)}, []int{p.groups}, []int{0}
	var windows []ops.Window
	for i, axis := range p.axes {
		places, columns, order = append(places, axis.places), append(columns, axis.joined), append(order, 1+i, spatial+2+i)
		windows = append(windows, chosen[i].window)
	}
	columns, order = append(columns, features), append(order, spatial+1, 2*spatial+2)
	y := ops.Full(p.x.Graph(), p.x.DType(), 0, append(places, shape.Count(columns))...)
	if !slices.ContainsFunc(windows, func(w ops.Window) bool { return w.Size == 0 }) {
		y = ops.Conv(p.x, p.tapsOf(chosen), ops.ConvOptions{Windows: windows, Groups: p.groups})
	}
	if p.bias.Node() != nil {
		bias := ops.BroadcastInDim(ops.Reshape(p.bias, p.groups, features), columns, []int{0, spatial + 1})
		y = ops.Add(y, ops.Reshape(bias, -1))
	}
	return ops.Transpose(ops.Reshape(y, slices.Concat(places, columns)...), order...)
}

// tapsOf returns the kernel of some phases, whose features are [groups, joined phases…, features of a group].
// It is only a view, so that it is folded and packed like any weight.
func (p *phasedConv) tapsOf(chosen []phase) graph.Value {
	spatial, channels := len(chosen), p.kernel.Dim(-2)
	start, steps := make([]int, spatial+2), slices.Repeat([]int{1}, spatial+2)
	var split, sizes, tapAxes, phaseAxes []int
	for i, c := range chosen {
		start[i], steps[i] = c.first, c.step
		split, sizes = append(split, c.window.Size, p.axes[i].joined), append(sizes, c.window.Size)
		tapAxes, phaseAxes = append(tapAxes, 2*i), append(phaseAxes, 2*i+1)
	}
	taps := ops.Reshape(ops.Slice(p.kernel, start, p.kernel.Dims(), steps), append(split, channels, p.groups, -1)...)
	// A later output meets a pixel with an earlier tap.
	taps = ops.Reverse(taps, phaseAxes...)
	taps = ops.Transpose(taps, slices.Concat(tapAxes, []int{2 * spatial, 2*spatial + 1}, phaseAxes, []int{2*spatial + 2})...)
	return ops.Reshape(taps, append(sizes, channels, -1)...)
}
