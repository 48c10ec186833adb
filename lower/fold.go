package lower

import (
	"slices"
	"unsafe"

	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/internal/strided"
)

// recurrence applies a body to a tile of running totals and to one entry of the operands after another.
// Each kernel call works on as many independent totals as the tile has.
type recurrence struct {
	tape    *tape
	entries []stream       // over the totals, at the first entry
	along   []strided.Walk // over the entries
	tiles   cut
}

func (b *builder) newRecurrence(body prim.Expr, operands []view, axes []int) *recurrence {
	r := &recurrence{tape: newTape(b.set, body, slices.Repeat(dtypesOf(operands), 2))}
	for _, v := range operands {
		r.entries, r.along = append(r.entries, b.stream(v.without(axes...))), append(r.along, v.pick(axes...).walk())
	}
	r.tiles = cutEvenly(operands[0].without(axes...).Len(), r.tape.tile(), 16)
	return r
}

// split adds the phase. begin sets a tile's totals, and returns the first entry to combine; after sees each new total.
func (r *recurrence) split(b *builder, entries int,
	begin func(w *sched.Worker, totals []unsafe.Pointer, start, n int) int,
	after func(w *sched.Worker, totals []unsafe.Pointer, start, n, entry int),
) {
	t, count := r.tape, len(r.entries)
	cost := float64(entries+1) * (perCall*float64(len(t.calls)+2*count) + (t.cost+perByte*float64(t.widest))*float64(r.tiles.size))
	b.split(r.tiles.count, cost, func(w *sched.Worker, first, last int) error {
		room := r.tiles.size * t.widest
		scratch, values := w.Scratch(t.scratchBytes(r.tiles.size)+2*count*room), w.Pointers(len(t.dtypes))
		spare := unsafe.Add(scratch, t.scratchBytes(r.tiles.size))
		t.bind(values, scratch, r.tiles.size)
		for tile := first; tile < last; tile++ {
			start, n := r.tiles.block(tile)
			entry := begin(w, values[:count], start, n)
			after(w, values[:count], start, n, entry-1)
			for ; entry < entries; entry++ {
				if err := w.Pause(); err != nil {
					return err
				}
				for i := range r.entries {
					s := &r.entries[i]
					values[count+i] = s.mover.Adjacent(t.buffer(scratch, r.tiles.size, count+i), r.along[i].At(s.at(w), entry), s.walk, start, n)
				}
				t.run(values, n)
				// A result may be another of the old totals, so all are saved before any is replaced.
				for i, result := range t.results {
					saved := unsafe.Add(spare, (entry%2*count+i)*room)
					copy(strided.Bytes(saved, n*t.dtypes[i].Size()), strided.Bytes(values[result], n*t.dtypes[i].Size()))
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

// fold reduces operands along some axes by any body.
func (b *builder) fold(body prim.Expr, out, operands, initial []view, axes []int) {
	if f := body.Reduction(); f != elem.None {
		b.through(elem.Computed(out[0].DType), out[0], true, func(total view) {
			b.reduce(f, total, operands[0], axes)
			b.apply(f, total, b.as(total.DType, initial[0]).broadcast(total.Dims), total)
		})
		return
	}
	entries, r := operands[0].pick(axes...).Len(), b.newRecurrence(body, operands, axes)
	results := make([]stream, len(out))
	for i, v := range out {
		results[i] = b.stream(v)
	}
	r.split(b, entries, func(w *sched.Worker, totals []unsafe.Pointer, _, n int) int {
		for i, total := range totals {
			results[i].mover.Fill(total, initial[i].at(w), n)
		}
		return 0
	}, func(w *sched.Worker, totals []unsafe.Pointer, start, n, entry int) {
		for i := 0; i < len(totals) && entry == entries-1; i++ {
			results[i].write(w, totals[i], start, n)
		}
	})
}

func (b *builder) reduceWindow(op prim.ReduceWindow, out, in []view) {
	operands, initial, rank := slices.Clone(in[:len(out)]), in[len(out):], out[0].Rank()
	// A step along the rows makes every read a shuffle, so an extreme is first taken along the other axes.
	if f, last := op.Body.Reduction(), rank-1; (f == elem.Max || f == elem.Min) && rank > 1 && op.Windows[last].Stride > 1 &&
		in[0].hasAdjacentRows() && slices.ContainsFunc(op.Windows[:last], func(w prim.Window) bool { return w.Size > 1 }) {
		still := prim.Window{Size: 1, Stride: 1, Dilation: 1}
		partial := b.temp(in[0].DType, append(slices.Clone(out[0].Dims[:last]), in[0].Dims[last])...)
		across := append(slices.Repeat([]prim.Window{still}, last), op.Windows[last])
		op.Windows = append(slices.Clone(op.Windows[:last]), still)
		b.reduceWindow(op, []view{partial}, in)
		op.Windows, operands[0] = across, partial
	}
	paddings := make([]prim.Padding, rank)
	for axis, w := range op.Windows {
		paddings[axis] = w.Padding
	}
	for i, v := range operands {
		operands[i] = sliding(b.padded(v, initial[i], paddings), op.Windows, out[0].Dims)
	}
	b.fold(op.Body, out, operands, initial, shape.Range(rank, 2*rank))
}

// sliding shows each place of a window: the axes that count the places come first, and then those of the window.
func sliding(v view, windows []prim.Window, places []int) view {
	dims, strides := slices.Concat(places, places), slices.Concat(v.Strides, v.Strides)
	for axis, w := range windows {
		dims[len(places)+axis] = w.Size
		// A step that is never taken could overflow.
		strides[axis] *= min(w.Stride, v.Dims[axis])
		strides[len(places)+axis] *= min(w.Dilation, v.Dims[axis])
	}
	return v.with(dims, strides)
}
