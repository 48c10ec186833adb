package conv

import (
	"unsafe"

	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/internal/strided"
)

// groupTiles is the most patches that are transformed together.
func (c *winogradConv) groupTiles() int {
	return max(machine.WinogradBytes/(winogradPatch*winogradTile*c.x.Dims[3]*floatBytes), 2)
}

// bufferRow returns room for a line of such patches. An odd number of cache lines keeps the rows in different sets.
func (c *winogradConv) bufferRow(tiles int) int {
	return shape.RoundUp(((min(tiles, c.groupTiles())-1)*winogradTile+winogradPatch)*c.x.Dims[3]*floatBytes, 128) + 64
}

// evaluate transforms the patches of a span, a few at a time: first down each column of pixels, and then across.
func (c *winogradConv) evaluate(w *sched.Worker, patches strided.Matrix, band, span int) {
	image, line, width := band/c.down.Count, band%c.down.Count, c.x.Dims[2]
	pixel, overlap := c.x.Dims[3]*floatBytes, winogradPatch-winogradTile
	firstTile, tiles := c.spans.Block(span)
	groups, row := plan.CutEvenly(tiles, c.groupTiles(), 1), c.bufferRow(tiles)
	// The buffer has a row for each point, and then one of zeros.
	buffer := w.Scratch((winogradPatch + 1) * row)
	zeros, top := unsafe.Add(buffer, winogradPatch*row), line*winogradTile-c.Windows[0].Low
	if top < 0 || top+winogradPatch > c.x.Dims[1] {
		clear(strided.Bytes(zeros, row))
	}
	for group := range groups.Count {
		first, count := groups.Block(group)
		left, pixels := (firstTile+first)*winogradTile-c.Windows[1].Low, count*winogradTile+overlap
		begin, end := max(-left, 0), min(width-left, pixels)
		down := transformArgs{dst: unsafe.Add(buffer, begin*pixel), dstRow: row, rows: winogradPatch, n: (end - begin) * c.x.Dims[3], count: 1}
		for i := range down.from {
			down.from[i] = zeros
			if y := top + i; y >= 0 && y < c.x.Dims[1] {
				down.from[i] = c.guard.pixels(w, image, y).At(left+begin, 0)
			}
			columns := strided.Bytes(unsafe.Add(buffer, i*row), pixels*pixel)
			clear(columns[:begin*pixel])
			clear(columns[end*pixel:])
		}
		c.evaluation.call(&down)

		across := transformArgs{dstRow: patches.Row, rows: winogradPatch, n: c.x.Dims[3], count: winogradPatch, fromStep: row, dstStep: pixel}
		for tile := range count {
			for i := range across.from {
				across.from[i] = unsafe.Add(buffer, (tile*winogradTile+i)*pixel)
			}
			across.dst = patches.At(0, first+tile)
			c.evaluation.call(&across)
		}
	}
}

// interpolate transforms the products of a span into pixels of the output.
func (c *winogradConv) interpolate(w *sched.Worker, products strided.Matrix, band, span int) {
	epilogue, dst := &c.epilogue, &c.pixels
	image, features, width := band/c.down.Count, c.Features, c.across.Length
	y, height := c.down.Block(band % c.down.Count)
	pixel := features * floatBytes
	column := winogradPatch * pixel
	buffer, out := w.Scratch(winogradTile*column), rowsOf(dst.At(w), features)
	across := transformArgs{dst: buffer, dstRow: column, rows: winogradTile, n: winogradPatch * features, count: 1}
	down := transformArgs{dstRow: width * pixel, rows: height, n: features, fromStep: column, dstStep: pixel, bias: epilogue.BiasAt(w, 0), limits: epilogue.Limits}
	for i := range down.from {
		down.from[i] = unsafe.Add(buffer, i*pixel)
	}
	firstTile, tiles := c.spans.Block(span)
	for tile := firstTile; tile < firstTile+tiles; tile++ {
		for i := range across.from {
			across.from[i] = products.At(i, tile-firstTile)
		}
		c.interpolation.call(&across)
		left, count := c.across.Block(tile)
		first := (image*c.down.Length+y)*width + left
		down.dst, down.count = out.At(first, 0), count
		if epilogue.Addend != nil {
			addend := epilogue.Addend.Item(w, 0)
			down.addend, down.addendStep, down.addendRow = addend.At(first, 0), addend.Row, width*addend.Row
		}
		c.finish.call(&down)
	}
	left := firstTile * winogradTile
	for i := range height {
		first := (image*c.down.Length+y+i)*width + left
		epilogue.Finish(w, out.From(first, 0), first, 0, min(tiles*winogradTile, width-left), features)
	}
}
