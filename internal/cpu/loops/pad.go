package loops

import (
	"slices"

	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/shape"
)

func pad(b *plan.Builder, dst, src, value plan.View, axes []prim.Padding) {
	inner, borders, spread := dst, []plan.View(nil), false
	for axis, p := range axes {
		// Negative padding cuts off the elements that it reaches.
		step := p.Interior + 1
		first := min(shape.CeilDiv(max(-p.Low, 0), step), src.Dims[axis])
		start, count := 0, 0
		if first < src.Dims[axis] {
			start = p.Low + first*step
			count = min(src.Dims[axis]-first, shape.CeilDiv(max(dst.Dims[axis]-start, 0), step))
		}
		if count == 0 {
			Copy(b, dst, value.Broadcast(dst.Dims))
			return
		}
		if count == 1 {
			step = 1
		}
		end := start + (count-1)*step + 1
		borders = append(borders, inner.Slice(axis, 0, start, 1), inner.Slice(axis, end, dst.Dims[axis]-end, 1))
		src, inner, spread = src.Slice(axis, first, count, 1), inner.Slice(axis, start, count, step), spread || step > 1
	}
	if spread {
		borders = []plan.View{dst}
	} else if last := len(axes) - 1; last > 0 && src.Dims[last] < dst.Dims[last] && slices.Equal(src.Dims[:last], dst.Dims[:last]) {
		parts := []plan.View{value.Broadcast(borders[2*last].Dims), src, value.Broadcast(borders[2*last+1].Dims)}
		if joinShortRows(b, dst, slices.DeleteFunc(parts, func(v plan.View) bool { return v.Len() == 0 }), last) {
			return
		}
	}
	b.Together(func() {
		for _, border := range borders {
			Copy(b, border, value.Broadcast(border.Dims))
		}
		if !spread {
			Copy(b, inner, src)
		}
	})
	if spread {
		Copy(b, inner, src)
	}
}

// Padded returns src with padding, in temporary memory unless there is none.
func Padded(b *plan.Builder, src, value plan.View, axes []prim.Padding) plan.View {
	if !slices.ContainsFunc(axes, func(p prim.Padding) bool { return p != prim.Padding{} }) {
		return src
	}
	dims := make([]int, len(axes))
	for axis, p := range axes {
		dims[axis], _ = p.Size(src.Dims[axis]) // the shape rule has checked it
	}
	dst := b.Temp(src.DType, dims...)
	if !b.Failed() {
		pad(b, dst, src, value, axes)
	}
	return dst
}
