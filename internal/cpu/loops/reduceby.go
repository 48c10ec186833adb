package loops

import (
	"slices"
	"unsafe"

	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/internal/strided"
)

// recurrence applies a body to a tile of running totals and to one entry of the operands after another.
// Each kernel call works on as many independent totals as the tile has.
type recurrence struct {
	tape    *Tape
	entries []cursor       // over the totals, at the first entry
	along   []strided.Walk // over the entries
	tiles   plan.Cut
}

func newRecurrence(b *plan.Builder, body prim.Expr, operands []plan.View, axes []int) *recurrence {
	record := NewTape
	if operands[0].Without(axes...).Len() == 1 {
		record = NewScalarTape
	}
	r := &recurrence{tape: record(b, body, slices.Repeat(plan.DtypesOf(operands), 2))}
	for _, v := range operands {
		r.entries, r.along = append(r.entries, newCursor(b, v.Without(axes...))), append(r.along, v.Pick(axes...).Walk())
	}
	r.tiles = plan.CutEvenly(operands[0].Without(axes...).Len(), r.tape.Tile(), 16)
	return r
}

// split adds the phase. begin sets a tile's totals, and returns the first entry to combine; after sees each new total.
func (r *recurrence) split(b *plan.Builder, entries int,
	begin func(w *sched.Worker, totals []unsafe.Pointer, start, n int) int,
	after func(w *sched.Worker, totals []unsafe.Pointer, start, n, entry int),
) {
	t, count := r.tape, len(r.entries)
	perTile, perTotal := float64(entries+1)*machine.PerCall*float64(len(t.Calls)+2*count), float64(entries+1)*(t.Cost+machine.PerByte*float64(t.widest))
	r.tiles = b.Refine(1, r.tiles, 16, perTile, perTotal)
	b.Split(r.tiles.Count, perTile+perTotal*float64(r.tiles.Size), func(w *sched.Worker, first, last int) error {
		room := r.tiles.Size * t.widest
		scratch, values := w.Scratch(t.ScratchBytes(r.tiles.Size)+2*count*room), w.Pointers(len(t.Dtypes))
		spare := unsafe.Add(scratch, t.ScratchBytes(r.tiles.Size))
		t.Bind(values, scratch, r.tiles.Size)
		for tile := first; tile < last; tile++ {
			start, n := r.tiles.Block(tile)
			entry := begin(w, values[:count], start, n)
			after(w, values[:count], start, n, entry-1)
			for ; entry < entries; entry++ {
				if err := w.Pause(); err != nil {
					return err
				}
				for i := range r.entries {
					s := &r.entries[i]
					values[count+i] = s.mover.Contiguous(t.buffer(scratch, r.tiles.Size, count+i), r.along[i].At(s.At(w), entry), s.walk, start, n)
				}
				t.Run(values, n)
				// A result may be another of the old totals, so all are saved before any is replaced.
				for i, result := range t.Results {
					saved := unsafe.Add(spare, (entry%2*count+i)*room)
					copy(strided.Bytes(saved, n*t.Dtypes[i].Size()), strided.Bytes(values[result], n*t.Dtypes[i].Size()))
				}
				for i := range count {
					values[i] = unsafe.Add(spare, (entry%2*count+i)*room)
				}
				after(w, values[:count], start, n, entry)
			}
		}
		return nil
	})
}

func reduceOperandsBy(b *plan.Builder, op prim.ReduceBy, out, in []plan.View) {
	reduceBy(b, op.Body, out, in[:len(out)], in[len(out):], op.Axes)
}

// reduceBy reduces operands along some axes by any body.
func reduceBy(b *plan.Builder, body prim.Expr, out, operands, initial []plan.View, axes []int) {
	if f := body.Reduction(); f != elem.None {
		Through(b, elem.Computed(out[0].DType), out[0], true, func(total plan.View) {
			Reduce(b, f, total, operands[0], axes)
			Apply(b, f, total, As(b, total.DType, initial[0]).Broadcast(total.Dims), total)
		})
		return
	}
	entries, r := operands[0].Pick(axes...).Len(), newRecurrence(b, body, operands, axes)
	results := make([]cursor, len(out))
	for i, v := range out {
		results[i] = newCursor(b, v)
	}
	r.split(b, entries, func(w *sched.Worker, totals []unsafe.Pointer, _, n int) int {
		for i, total := range totals {
			results[i].mover.Fill(total, initial[i].At(w), n)
		}
		return 0
	}, func(w *sched.Worker, totals []unsafe.Pointer, start, n, entry int) {
		for i := 0; i < len(totals) && entry == entries-1; i++ {
			results[i].write(w, totals[i], start, n)
		}
	})
}

func reduceWindow(b *plan.Builder, op prim.ReduceWindow, out, in []plan.View) {
	operands, initial, rank := slices.Clone(in[:len(out)]), in[len(out):], out[0].Rank()
	// A step along the rows makes every read a shuffle, so an extreme is first taken along the other axes.
	if f, last := op.Body.Reduction(), rank-1; (f == elem.Max || f == elem.Min) && rank > 1 && op.Windows[last].Stride > 1 &&
		in[0].HasUnitStride() && slices.ContainsFunc(op.Windows[:last], func(w prim.Window) bool { return w.Size > 1 }) {
		still := prim.Window{Size: 1, Stride: 1, Dilation: 1}
		partial := b.Temp(in[0].DType, append(slices.Clone(out[0].Dims[:last]), in[0].Dims[last])...)
		across := append(slices.Repeat([]prim.Window{still}, last), op.Windows[last])
		op.Windows = append(slices.Clone(op.Windows[:last]), still)
		reduceWindow(b, op, []plan.View{partial}, in)
		op.Windows, operands[0] = across, partial
	}
	paddings := make([]prim.Padding, rank)
	for axis, w := range op.Windows {
		paddings[axis] = w.Padding
	}
	for i, v := range operands {
		operands[i] = windowsOf(Padded(b, v, initial[i], paddings), op.Windows, out[0].Dims)
	}
	reduceBy(b, op.Body, out, operands, initial, shape.Range(rank, 2*rank))
}

// windowsOf shows each place of a window: the axes that count the places come first, and then those of the window.
func windowsOf(v plan.View, windows []prim.Window, places []int) plan.View {
	dims, strides := slices.Concat(places, places), slices.Concat(v.Strides, v.Strides)
	for axis, w := range windows {
		dims[len(places)+axis] = w.Size
		// A step that is never taken could overflow.
		strides[axis] *= min(w.Stride, v.Dims[axis])
		strides[len(places)+axis] *= min(w.Dilation, v.Dims[axis])
	}
	return v.With(dims, strides)
}
