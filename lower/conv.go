package lower

import (
	"slices"
	"unsafe"

	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/gemm"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/strided"
)

// Pixels are read where they lie, so there is no im2col buffer, and as a rule no padded copy either.

func (b *builder) conv(op prim.Conv, dst, x, kernel view) {
	if kernel.Len() == 0 {
		b.copy(dst, b.zero(dst.DType).broadcast(dst.Dims))
		return
	}
	dtype, features := productDType(dst.DType), dst.Dims[dst.Rank()-1]
	x, kernel = b.adjacentRows(b.as(dtype, x)), b.as(dtype, kernel)
	b.through(dtype, dst, dst.hasAdjacentRows(), func(dst view) {
		// A complex convolution is a real one with twice the channels, as in [staging].
		if dtype.IsComplex() {
			dst, x, kernel, features = dst.doubled(), x.doubled(), b.realBlocks(kernel), 2*features
		}
		b.fusedConv(prim.FusedConv{Conv: op, Features: features}, dst, []view{x, kernel})
	})
}

// doubled shows adjacent complex elements as twice as many real ones.
func (v view) doubled() view {
	v, _ = v.parts().reshape(append(slices.Clone(v.Dims[:v.Rank()-1]), 2*v.Dims[v.Rank()-1])...)
	return v
}

// realBlocks makes each element x + yi of the last two axes the block [[x, y], [-y, x]].
func (b *builder) realBlocks(rhs view) view {
	rank := rhs.Rank()
	batch, k, n := rhs.Dims[:rank-2], rhs.Dims[rank-2], rhs.Dims[rank-1]
	blocks := b.temp(rhs.DType.Real(), slices.Concat(batch, []int{k, 2, n, 2})...)
	upper, lower := blocks.without(rank-1), blocks.slice(rank-1, 1, 1, 1).without(rank-1)
	part := func(v view, i int) view { return v.slice(rank, i, 1, 1) }
	b.copy(upper, rhs.parts())
	b.apply(elem.Neg, part(lower, 0), part(upper, 1))
	b.copy(part(lower, 1), part(upper, 0))
	return b.reshaped(blocks, slices.Concat(batch, []int{2 * k, 2 * n})...)
}

// slide is the geometry of a convolution along one spatial axis.
type slide struct {
	prim.Window
	size, places int // of the input and of the output
	bytes        int // between pixels of the input
}

// pixel returns the pixel that a tap reads at a place, and whether that is not padding.
func (s *slide) pixel(place, tap int) (int, bool) {
	i := place*s.Stride + tap*s.Dilation - s.Low
	return i, uint(i) < uint(s.size)
}

// list writes the addresses that a tap reads at some places, from the first on, in the line at an offset of x.
func (s *slide) list(entries []unsafe.Pointer, x, zeros unsafe.Pointer, offset, first, tap int) {
	i, _ := s.pixel(first, tap)
	stride, size, bytes := s.Stride, uint(s.size), s.bytes
	for j := range entries {
		at := zeros
		if uint(i) < size {
			at = unsafe.Add(x, offset+i*bytes)
		}
		entries[j], i = at, i+stride
	}
}

// convolution is a [prim.FusedConv] on views. Its output is taken as lines of pixels, along the last spatial axis.
type convolution struct {
	finish
	dst, x, weights  view
	outer            []slide // the batch, and every spatial axis but the last
	last             slide
	channels, groups int // channels that one tap of one group reads
	outerTaps        int
}

func (b *builder) fusedConv(op prim.FusedConv, dst view, in []view) {
	if op.Winograd {
		b.winograd(op, dst, in)
		return
	}
	x, spatial := in[0], len(op.Windows)
	c := &convolution{weights: in[1], groups: op.Groups, channels: x.Dims[spatial+1] / op.Groups, outerTaps: 1}
	windows := slices.Concat([]prim.Window{{Size: 1, Stride: 1, Dilation: 1}}, op.Windows)
	// With few channels, the taps along a line are better read as one run, for which their padding must be there.
	const fewChannels = 16
	joins := op.Groups == 1 && c.channels < fewChannels && spatial > 0 && windows[spatial].Dilation == 1
	paddings := make([]prim.Padding, spatial+2)
	for axis, w := range windows {
		if w.Interior > 0 || (joins && axis == spatial) {
			paddings[axis], windows[axis].Padding = w.Padding, prim.Padding{}
		}
	}
	if slices.ContainsFunc(paddings, func(p prim.Padding) bool { return p != prim.Padding{} }) {
		x = b.padded(x, b.zero(x.DType), paddings)
	} else if !x.hasAdjacentRows() || (joins && x.Strides[spatial] != c.channels) {
		x = b.dense(x.DType, x)
	}
	var member slide
	spreads := op.IsNarrow() && !op.IsDepthwise(x.Dims[spatial+1])
	if spreads {
		x, member = b.spread(x, op.Groups, op.Features)
	}
	for axis, w := range windows {
		c.outer = append(c.outer, slide{w, x.Dims[axis], dst.Dims[axis], x.Strides[axis] * x.size()})
	}
	if c.x, c.last, c.outer = x, c.outer[spatial], c.outer[:spatial]; joins {
		c.channels, c.last.Size = c.channels*c.last.Size, 1
	}
	if spreads {
		c.outer, c.channels = append(c.outer[:spatial:spatial], member), 1
	}
	for _, s := range c.outer {
		c.outerTaps *= s.Size
	}
	taps, pixels := c.outerTaps*c.last.Size, dst.Len()/op.Features
	b.routine.MultiplyAdds += float64(dst.Len()) * float64(taps*c.channels)

	matrix, merges := dst.reshape(pixels, op.Features)
	b.through(dst.DType, dst, merges && matrix.hasAdjacentRows(), func(dst view) {
		c.dst, _ = dst.reshape(pixels, op.Features)
		c.finish = b.newFinish(op.Epilogue, c.dst, in[2:])
		if op.IsNarrow() {
			if spreads {
				c.weights = b.reshaped(c.weights, taps/member.Size/c.last.Size, c.last.Size, member.Size, op.Features).pick(0, 2, 1, 3)
			}
			c.weights = b.adjacentRows(b.reshaped(c.weights, taps, op.Features))
			if sliding := b.set.Sliding(dst.DType); sliding != nil && !spreads && op.IsWide() {
				b.wideDepthwise(c, sliding)
			} else {
				b.depthwise(c)
			}
			return
		}
		engine := gemm.New(b.set, dst.DType)
		if features := op.Features / op.Groups; !op.Packed {
			c.weights = b.packedCopy(engine, b.reshaped(c.weights, taps*c.channels, op.Groups, features).pick(1, 0, 2))
		}
		b.convByProducts(c, engine)
	})
}

// lineOf returns the offset of the line of input that a tap of the outer axes reads for a line of output,
// and whether that is not padding.
func (c *convolution) lineOf(line, tap int) (offset int, inside bool) {
	for axis := len(c.outer) - 1; axis >= 0; axis-- {
		s := &c.outer[axis]
		outerLine, outerTap := strided.Quotient(line, s.places), strided.Quotient(tap, s.Size)
		i, ok := s.pixel(line-outerLine*s.places, tap-outerTap*s.Size)
		if !ok {
			return 0, false
		}
		offset, line, tap = offset+i*s.bytes, outerLine, outerTap
	}
	return offset, true
}

// fillTable lists, for each tap, what it reads for n pixels of output.
func (c *convolution) fillTable(table []unsafe.Pointer, x, zeros unsafe.Pointer, first, n int) {
	s := &c.last
	for done := 0; done < n; {
		line := strided.Quotient(first+done, s.places)
		place := first + done - line*s.places
		run := min(n-done, s.places-place)
		for outer := range c.outerTaps {
			offset, lineInside := c.lineOf(line, outer)
			for tap := range s.Size {
				entries := table[(outer*s.Size+tap)*n+done:][:run]
				if lineInside {
					s.list(entries, x, zeros, offset, place, tap)
					continue
				}
				for j := range entries {
					entries[j] = zeros
				}
			}
		}
		done += run
	}
}

func (b *builder) convByProducts(c *convolution, engine *gemm.Engine) {
	const pointerSize = int(unsafe.Sizeof(unsafe.Pointer(nil)))
	size, taps, features := c.dst.size(), c.outerTaps*c.last.Size, c.dst.Dims[1]/c.groups
	work := &blocked{items: c.groups, m: c.dst.Dims[0], n: features, k: taps * c.channels, tallest: usualRows}
	work.cut(engine, 1, 0, features)
	b.uses(engine.String() + " on addresses of pixels" + c.describe())
	out, weights := c.dst.matrices(), c.weights
	// All the groups and columns of some pixels share one table.
	across, zeros := c.groups*work.columns.count, c.groups*c.channels*size
	b.split(work.rows.count*across, work.blockCost, func(w *sched.Worker, start, end int) error {
		space := workspace(w, zeros)
		clear(strided.Bytes(space.Scratch, zeros))
		for unit := start; unit < end; unit++ {
			group := unit % across / work.columns.count
			i, height := work.rows.block(unit / across)
			j, width := work.columns.block(unit % work.columns.count)
			table := w.Pointers(taps * height)
			if unit == start || unit%across == 0 {
				c.fillTable(table, c.x.at(w), space.Scratch, i, height)
			}
			panels := strided.Matrix{Data: unsafe.Add(weights.at(w), group*weights.Strides[0]*size), Row: weights.Strides[2] * size, Column: weights.Strides[1] * size}
			c.multiply(w, engine, space, &gemm.Block{
				M: height, N: width, K: c.channels, Taps: taps, Shift: group * c.channels * size,
				A: strided.Matrix{Data: unsafe.Pointer(&table[0]), Row: height * pointerSize, Column: pointerSize},
				B: panels.From(0, j/engine.Columns), Packed: true, C: out.item(w, 0).From(i, group*features+j),
			}, 0, i, group*features+j)
		}
		return nil
	})
}
