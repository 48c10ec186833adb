package conv

import (
	"unsafe"

	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/strided"
)

// patches is a depthwise convolution with a wide window. A unit of it copies one vector of channels of a patch of the
// image, with zeros to its sides, and of the weights. All of that is adjacent and stays in the cache.
type patches struct {
	*convolution
	kernels                plan.Lazy[slidingKind, slidingArgs]
	lanes, mostPixels      int // of a kernel
	mover                  *strided.Mover
	down                   slide
	bands, spans, channels plan.Cut
	vector                 int // in bytes, as are the parts of the scratch memory
	weightBytes, lineBytes int
	outBytes, scratchBytes int
}

func wideDepthwise(b *plan.Builder, c *convolution) {
	b.Uses("sliding depthwise" + c.Describe())
	p := &patches{convolution: c, mover: b.Mover(c.dst), lanes: b.Code.Lanes(c.dst.DType), mostPixels: min(machine.SlidingPixels, b.Code.Registers()/2)}
	p.kernels.Target, p.vector = b.Target, p.lanes*c.dst.ElementSize()
	p.down = (slide{prim.Window{Size: 1, Stride: 1, Dilation: 1}, 1, 1, 0})
	if len(c.outer) > 1 {
		p.down = c.outer[1]
	}
	p.channels, p.spans = plan.CutInto(c.dst.Dims[1], p.lanes), plan.CutEvenly(c.last.places, machine.PatchCalls*p.mostPixels, 1)
	widest := slidingKind{c.dst.DType, plan.CutEvenly(p.spans.Size, p.mostPixels, 1).Size}
	plan.Shows(b, widest.String(), widest.Source)
	p.weightBytes, p.lineBytes, p.outBytes = p.down.Size*c.last.Size*p.vector, (p.spans.Size+c.last.Size-1)*p.vector, p.spans.Size*p.vector
	perLine := float64(p.spans.Size) * (3 + 0.3*float64(p.down.Size*c.last.Size))
	// A band is tall enough to repay the lines that it shares with its neighbours, and short enough to share among threads.
	tallest := min(machine.PatchBytes/p.lineBytes/p.down.Stride, int(machine.LongestPiece/16/perLine))
	p.bands = plan.CutEvenly(p.down.places, max(tallest, 4), 1)
	p.scratchBytes = p.vector + p.weightBytes + p.outBytes + min((p.bands.Size-1)*p.down.Stride+p.down.Size, p.down.size)*p.lineBytes + p.vector

	b.Split(c.outer[0].places*p.bands.Count*p.spans.Count*p.channels.Count, perLine*float64(p.bands.Size), func(w *sched.Worker, start, end int) error {
		for unit := start; unit < end; unit++ {
			patch := unit / p.channels.Count
			p.run(w, patch/p.spans.Count/p.bands.Count, patch/p.spans.Count%p.bands.Count, patch%p.spans.Count, unit%p.channels.Count)
		}
		return nil
	})
}

func (p *patches) run(w *sched.Worker, image, band, span, vector int) {
	firstLine, lines := p.bands.Block(band)
	firstPixel, pixels := p.spans.Block(span)
	firstChannel, channels := p.channels.Block(vector)
	size, across := p.mover.Size, &p.last
	vectors := func(at unsafe.Pointer) strided.Matrix { return strided.Matrix{Data: at, Row: p.vector, Column: size} }
	bias := w.Scratch(p.scratchBytes)
	weights, out, patch := unsafe.Add(bias, p.vector), unsafe.Add(bias, p.vector+p.weightBytes), unsafe.Add(bias, p.vector+p.weightBytes+p.outBytes)
	// Idle lanes could hold subnormals, which are slow.
	clear(strided.Bytes(bias, p.vector))
	if channels < p.lanes {
		clear(strided.Bytes(bias, p.scratchBytes))
	}
	if p.Bias != nil {
		copy(strided.Bytes(bias, channels*size), strided.Bytes(p.BiasAt(w, firstChannel), channels*size))
	}
	p.mover.Copy(vectors(weights), strided.Matrix{Data: p.weights.At(w), Row: p.weights.Strides[0] * size, Column: size}.From(0, firstChannel), p.weightBytes/p.vector, channels)

	top, _ := p.down.pixel(firstLine, 0)
	bottom, _ := p.down.pixel(firstLine+lines-1, p.down.Size)
	top, bottom = max(top, 0), min(bottom, p.down.size)
	left, _ := across.pixel(firstPixel, 0)
	width := pixels + across.Size - 1
	begin := min(max(-left, 0), width)
	end := max(min(across.size-left, width), begin)
	for row := top; row < bottom; row++ {
		line := strided.Bytes(unsafe.Add(patch, (row-top)*p.lineBytes), width*p.vector)
		clear(line[:begin*p.vector])
		clear(line[end*p.vector:])
		if begin < end {
			from := unsafe.Add(p.x.At(w), image*p.outer[0].bytes+row*p.down.bytes+(left+begin)*across.bytes+firstChannel*size)
			p.mover.Copy(vectors(unsafe.Pointer(&line[begin*p.vector])), strided.Matrix{Data: from, Row: across.bytes, Column: size}, end-begin, channels)
		}
	}

	dst := strided.Matrix{Data: p.dst.At(w), Row: p.dst.Strides[0] * size, Column: size}
	calls := plan.CutEvenly(pixels, p.mostPixels, 1)
	for line := firstLine; line < firstLine+lines; line++ {
		row, _ := p.down.pixel(line, 0)
		x, taps, rows := patch, weights, max(min(row+p.down.Size, bottom)-max(row, top), 0)
		if rows > 0 {
			x, taps = unsafe.Add(patch, max(row-top, 0)*p.lineBytes), unsafe.Add(weights, max(top-row, 0)*across.Size*p.vector)
		}
		for call := range calls.Count {
			first, n := calls.Block(call)
			p.kernels.Get(slidingKind{p.dst.DType, n}).Call(&slidingArgs{
				dst: unsafe.Add(out, first*p.vector), x: unsafe.Add(x, min(rows, 1)*first*p.vector), weights: taps, bias: bias, limits: p.Limits,
				xRow: p.lineBytes, rows: rows, columns: across.Size,
			})
		}
		pixel := (image*p.down.places+line)*across.places + firstPixel
		p.Finish(w, vectors(out), pixel, firstChannel, pixels, channels)
		p.mover.Copy(dst.From(pixel, firstChannel), vectors(out), pixels, channels)
	}
}
