package loops

import (
	"slices"
	"unsafe"

	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/internal/strided"
)

// evaluateInTiles takes the results and then the operands, with any strides. What is not adjacent is copied through tiles.
func evaluateInTiles(b *plan.Builder, expr prim.Expr, views []plan.View) {
	n, in := views[0].Len(), views[len(expr.Results):]
	if n == 0 {
		return
	}
	e := &evaluation{row: n, strides: make([]stride, len(in))}
	cost := 0.0
	for i, v := range views {
		s := newCursor(b, v)
		if i < len(expr.Results) {
			e.out = append(e.out, s)
		} else {
			e.in = append(e.in, s)
		}
		if s.walk[0].Size >= machine.LongRow {
			e.row = min(e.row, s.walk[0].Size)
		}
		cost += machine.PerByte * float64(v.ElementSize())
	}
	dtypes := plan.DtypesOf(in)
	for i, s := range e.in {
		if s.walk.IsUniform() && b.Compiles() && allAreVector(expr, dtypes) && !slices.Contains(expr.Results, i) {
			e.strides[i] = constant
		}
	}
	e.tape = newTape(b, formula{expr: expr, operands: dtypes, strides: e.strides})
	e.tile = min(e.tape.Tile(), shape.RoundUp(n, tileGranule))
	e.findRepeats()
	b.Split(shape.CeilDiv(n, pieceGranule), pieceGranule*(cost+e.tape.Cost), func(w *sched.Worker, start, end int) error {
		e.run(w, start*pieceGranule, min(end*pieceGranule, n))
		return nil
	})
}

type evaluation struct {
	tape    *Tape
	out, in []cursor
	strides []stride // with which the tape reads each operand
	periods []int    // of each operand that repeats: a tile of it is read once, and entered anywhere
	tile    int
	row     int // tiles end with rows, so that a broadcast row is read where it lies
}

// findRepeats notes the operands that are one short row over and over.
func (e *evaluation) findRepeats() {
	for _, s := range e.in {
		period := 0
		if len(s.walk) == 2 && s.walk[1].Stride == 0 && s.walk[0].Size < machine.LongRow && e.tile >= 4*machine.LongRow && s.walk.Len() >= 2*e.tile {
			period = s.walk[0].Size
		}
		e.periods = append(e.periods, period)
	}
}

func (e *evaluation) run(w *sched.Worker, start, end int) {
	t := e.tape
	scratch, values := w.Scratch(t.ScratchBytes(e.tile)), w.Pointers(len(t.Dtypes))
	t.Bind(values, scratch, e.tile)
	longest := e.tile
	for i := range e.in {
		if s := &e.in[i]; e.strides[i] == constant {
			values[i] = s.At(w)
		} else if s.walk.IsUniform() {
			s.mover.Fill(values[i], s.At(w), min(e.tile, end-start))
		} else if e.periods[i] > 0 {
			s.mover.Read(values[i], s.At(w), s.walk, 0, e.tile)
			longest = e.tile - machine.LongRow
		}
	}
	for rowEnd := start - start%e.row + e.row; start < end; {
		n := min(longest, end-start, rowEnd-start)
		for i := range e.in {
			if s, buffer, period := &e.in[i], t.buffer(scratch, e.tile, i), e.periods[i]; period > 0 {
				values[i] = unsafe.Add(buffer, (start-strided.Quotient(start, period)*period)*s.mover.Size)
			} else if !s.walk.IsUniform() {
				values[i] = s.read(w, buffer, start, n)
			}
		}
		for i, result := range t.Results {
			if result >= len(e.in) {
				values[result] = e.out[i].target(w, t.buffer(scratch, e.tile, result), start, n)
			}
		}
		t.Run(values, n)
		for i, result := range t.Results {
			e.out[i].write(w, values[result], start, n)
		}
		start += n
		if start == rowEnd {
			rowEnd += e.row
		}
	}
}
