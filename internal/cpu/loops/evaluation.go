package loops

import (
	"slices"
	"unsafe"

	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/kernels"
	"github.com/plait-go/plait/internal/memory"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/internal/strided"
)

// evaluateInOrder takes the results and then the operands.
func evaluateInOrder(b *plan.Builder, t *Tape, views []plan.View) {
	n, cost := views[0].Len(), t.Cost
	if n == 0 {
		return
	}
	e := &evaluation{tape: t, row: n, tile: min(t.Tile(), shape.RoundUp(n, tileGranule))}
	for i, v := range views {
		s := newCursor(b, v)
		if i < len(t.Results) {
			e.out = append(e.out, s)
		} else {
			e.in = append(e.in, s)
		}
		if s.walk[0].Size >= machine.LongRow {
			e.row = min(e.row, s.walk[0].Size)
		}
		cost += machine.PerByte * float64(v.ElementSize())
	}
	const granule = 4 * tileGranule
	run := e.run
	if e.findLines() {
		run = e.runLines
		e.findSingles(b.Kernels)
		traffic := 0
		for _, s := range slices.Concat(e.out, e.in) {
			traffic += s.walk[0].Size * s.walk[0].Stride
		}
		if traffic > machine.SharedCacheBytes() && len(e.in) > 0 {
			e.stream = b.Kernels.Stream
		}
	} else {
		e.findRepeats()
	}
	b.Split(shape.CeilDiv(n, granule), granule*cost, func(w *sched.Worker, start, end int) error {
		run(w, start*granule, min(end*granule, n))
		return nil
	})
}

type evaluation struct {
	tape    *Tape
	out, in []cursor
	stream  kernels.Stream // for a result that could not stay in the cache anyway
	lines   []strided.Walk // over the rows of each operand, and then of the result
	singles []bool         // of each operand: its rows are one element, which kernels read where it lies
	periods []int          // of each operand that repeats: a tile of it is read once, and entered anywhere
	tile    int
	row     int // tiles end with rows, so that a broadcast row is read where it lies
}

// findLines reports whether the one result is computed, and each row of each view is dense or one element.
func (e *evaluation) findLines() bool {
	if len(e.out) > 1 || e.tape.Results[0] < len(e.in) {
		return false
	}
	for i, s := range slices.Concat(e.in, e.out) {
		inner, size := s.walk[0], s.mover.Size
		if (inner.Stride != size && (inner.Stride != 0 || i == len(e.in))) || (len(s.walk) > 1 && inner.Size != e.row) {
			return false
		}
		if len(s.walk) == 1 {
			e.lines = append(e.lines, strided.Walk{{Size: inner.Size / e.row, Stride: e.row * inner.Stride}})
		} else {
			e.lines = append(e.lines, s.walk[1:])
		}
	}
	return true
}

func (e *evaluation) findSingles(set *kernels.Set) {
	e.singles = make([]bool, len(e.in))
	for i, s := range e.in {
		if s.walk[0].Stride == 0 {
			e.tape, e.singles[i] = e.tape.readingOne(set, i)
		}
	}
}

// runLines is run without its bookkeeping, which would outweigh the work on small tensors and on rows.
func (e *evaluation) runLines(w *sched.Worker, start, end int) {
	t, out, line, column := e.tape, &e.out[0], 0, start
	values := w.Pointers(len(t.Dtypes))
	t.Bind(values, w.Scratch(t.ScratchBytes(e.tile)), e.tile)
	if start >= e.row {
		line, column = start/e.row, start%e.row
	}
	for left, buffer, isFirst := end-start, values[t.Results[0]], true; left > 0; isFirst = false {
		n := min(e.tile, left, e.row-column)
		for i := range e.in {
			switch s := &e.in[i]; {
			case s.walk[0].Stride != 0 || e.singles[i]:
				values[i] = unsafe.Add(s.At(w), e.lines[i].Offset(line)+column*s.walk[0].Stride)
			case isFirst || (column == 0 && len(s.walk) > 1):
				s.mover.Fill(values[i], e.lines[i].At(s.At(w), line), min(e.tile, left, e.row))
			}
		}
		to := unsafe.Add(out.At(w), e.lines[len(e.in)].Offset(line)+column*out.mover.Size)
		if e.stream == nil || n < e.tile || uintptr(to)%memory.Alignment != 0 {
			values[t.Results[0]] = to
			t.Run(values, n)
		} else {
			values[t.Results[0]] = buffer
			t.Run(values, n)
			e.stream(to, buffer, n*out.mover.Size/memory.Alignment, e.following(values, 0), e.following(values, len(e.in)-1))
		}
		left, column = left-n, column+n
		if column == e.row {
			line, column = line+1, 0
		}
	}
	if e.stream != nil {
		e.stream(nil, nil, 0, 0, 0)
	}
}

// following returns where the next tile of an operand begins.
func (e *evaluation) following(values []unsafe.Pointer, operand int) uintptr {
	return uintptr(values[operand]) + uintptr(e.tile*e.in[operand].walk[0].Stride)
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
		if s := &e.in[i]; s.walk.IsUniform() {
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
