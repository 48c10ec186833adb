package loops

import (
	"unsafe"

	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/kernels"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/strided"
)

// terms is what a reduction combines: the result of an expression, computed a stretch at a time.
type terms struct {
	tape        *Tape
	kept, along []cursor // of each operand
}

func newTerms(b *plan.Builder, r *reduction) *terms {
	t := &terms{tape: NewTape(b, r.expr, plan.DtypesOf(r.kept))}
	for i := range r.kept {
		t.kept, t.along = append(t.kept, newCursor(b, r.kept[i])), append(t.along, newCursor(b, r.along[i]))
	}
	return t
}

// read returns n adjacent terms, in buffer unless they lie so already: along the walks of moving, at an element of fixed.
func (t *terms) read(w *sched.Worker, buffer unsafe.Pointer, fixed []cursor, at int, moving []cursor, start, n int) unsafe.Pointer {
	if s := &moving[0]; len(t.tape.Calls) == 0 {
		return s.mover.Contiguous(buffer, fixed[0].walk.At(s.At(w), at), s.walk, start, n)
	}
	tile, result := t.tape.Tile(), t.tape.Results[0]
	scratch, values := unsafe.Add(buffer, termBytes), w.Pointers(len(t.tape.Dtypes))
	t.tape.Bind(values, scratch, tile)
	for done := 0; done < n; done += tile {
		for i := range moving {
			s := &moving[i]
			values[i] = s.mover.Contiguous(t.tape.buffer(scratch, tile, i), fixed[i].walk.At(s.At(w), at), s.walk, start+done, min(tile, n-done))
		}
		values[result] = unsafe.Add(buffer, done*t.tape.Dtypes[result].Size())
		t.tape.Run(values, min(tile, n-done))
	}
	return buffer
}

// bufferBytes returns the size of read's buffer.
func (t *terms) bufferBytes() int { return termBytes + t.tape.ScratchBytes(t.tape.Tile()) }

func (t *terms) cost(n int) plan.Nanoseconds {
	return machine.PerCall*float64(1+len(t.tape.Calls)) + float64(n)*(t.tape.Cost+machine.PerByte*float64(len(t.kept)*t.tape.widest))
}

// combineColumns sets n totals, from element i of kept on, to the combination of count entries from the first on.
func (t *terms) combineColumns(w *sched.Worker, kernel kernels.Map, totals, buffer unsafe.Pointer, first, count, i, n int) {
	kept, size := &t.kept[0], t.tape.Dtypes[t.tape.Results[0]].Size()
	if offset, run := kept.walk.Locate(i); len(t.tape.Calls) == 0 && kept.walk[0].Stride == size && run >= n && count > 1 {
		base, along := unsafe.Add(kept.At(w), offset), t.along[0].walk
		for entry, sofar := first+1, along.At(base, first); entry < first+count; entry, sofar = entry+1, totals {
			kernel(totals, sofar, along.At(base, entry), nil, n)
		}
		return
	}
	copy(strided.Bytes(totals, n*size), strided.Bytes(t.read(w, buffer, t.along, first, t.kept, i, n), n*size))
	for entry := first + 1; entry < first+count; entry++ {
		kernel(totals, totals, t.read(w, buffer, t.along, entry, t.kept, i, n), nil, n)
	}
}
