package lower

import (
	"context"
	"math"
	"slices"
	"unsafe"

	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/routine"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/internal/strided"
	"github.com/plait-go/plait/tensor"
)

func (b *builder) scatter(op prim.GuardedScatter, out, in []view) {
	n := len(out)
	operands, indices, updates := in[:n], in[n], slices.Clone(in[n+1:])
	sizes := op.Sizes(out[0].Rank(), updates[0].Type)
	// The kernels take a window whole or not at all, so elements that hang over the edge get a margin to fall into.
	margins := op.Overhangs(out[0].Rank(), updates[0].Type)
	overhangs := margins != nil
	if !overhangs {
		margins = make([]prim.Padding, len(sizes))
	}
	// Several operands must have the same strides, so that one offset serves them all.
	targets := slices.Clone(out)
	for i, v := range operands {
		switch {
		case overhangs:
			targets[i] = b.padded(v, b.zero(v.DType), margins)
		case n > 1:
			targets[i] = b.dense(v.DType, v)
		default:
			b.copy(targets[i], v)
		}
		if n > 1 {
			updates[i] = b.dense(v.DType, updates[i])
		}
	}
	if updates[0].Len() > 0 {
		b.applyUpdates(op, targets, indices, updates, sizes, margins)
	}
	for i := 0; i < n && (overhangs || n > 1); i++ {
		inner := targets[i]
		for axis, margin := range margins {
			inner = inner.slice(axis, margin.Low, out[i].Dims[axis], 1)
		}
		b.copy(out[i], inner)
	}
}

// scattering is the phase that combines the updates into the targets.
type scattering struct {
	*windows
	targets, updates []view
	adjust           func(e indexEntry, offsets, indices []int) error
	tape             *tape // nil if updates overwrite
	size             int   // of the first target's elements
	stretches        cut   // of a run
	// Common bodies have these too, which take many windows at once.
	move runMover
	pass elementPass
}

func (b *builder) applyUpdates(op prim.GuardedScatter, targets []view, indices view, updates []view, sizes []int, margins []prim.Padding) {
	s := &scattering{windows: newWindows(op.IndexMap, op.Guard, targets[0], indices, updates[0], sizes), targets: targets, updates: updates, size: targets[0].size(), adjust: dropStarts}
	if op.Checked {
		s.adjust = checkStarts
	}
	overlapping := false
	for i, axis := range op.IndexedAxes {
		s.entries[i].shift, overlapping = margins[axis].Low, overlapping || sizes[axis] > 1
	}
	s.stretches = cutInto(s.run, s.run)
	perElement := 2 * perByte * float64(targets[0].size())
	if !op.Body.Overwrites() {
		s.tape = newTape(b.set, op.Body, slices.Repeat(dtypesOf(targets), 2))
		s.stretches, perElement = cutInto(s.run, s.tape.tile()), perElement+s.tape.cost
	}
	if len(targets) == 1 && (!overlapping || s.holderRuns.Len() == 1) && s.run*s.size <= copyBlockBytes {
		if op.Body.Overwrites() {
			s.move = b.runCopier(s.size, s.run)
		} else if op.Body.Reduction() == elem.Add {
			s.move, s.pass = b.runAdder(targets[0].DType, s.run), newElementPass(s.windows, targets[0].DType, indices.DType, true)
		}
	}
	runs := s.holderRuns.Len()
	// Different runs of windows that do not overlap never meet, so threads can share many by blocks.
	const runBlock = 16
	if blocks := cutEvenly(runs, runBlock, 1); !overlapping && blocks.count > 2 {
		b.split(blocks.count, float64(s.vectors.Len()*blocks.size)*(1+perElement*float64(s.run)), func(w *sched.Worker, start, end int) error {
			return s.apply(w, dropped+1, math.MaxInt, start*blocks.size, min(end*blocks.size, runs))
		})
		return
	}
	// Otherwise they share the work by where windows start: each reads every index, and applies the updates that start in
	// its own stretch of the target. Windows that do not overlap then meet their updates in order on one thread.
	perVector := float64(runs) * (2*perCall + perElement*float64(s.run))
	low, high, _ := shape.Span(targets[0].Dims, targets[0].Strides)
	const perIndexRead = 2
	size, cost, most := s.size, float64(s.vectors.Len())*perVector, 1
	if !overlapping && s.pass == nil {
		most = int(max(min(perVector/(8*perIndexRead), cost/shortestPiece, mostPieces), 1))
	}
	b.routine.Phases = append(b.routine.Phases, routine.Phase{
		Pieces: most, Cost: duration(cost),
		Divide: func(_ context.Context, threads int) (sched.Division, error) {
			return sched.Division{Pieces: min(most, threads)}, nil
		},
		Run: func(w *sched.Worker, piece int) error {
			span, owners := high-low+1, w.Division.Pieces
			return s.apply(w, (low+share(span, piece, owners))*size, (low+share(span, piece+1, owners))*size, 0, runs)
		},
	})
}

// apply combines the runs from firstRun up to endRun, of the windows that start at an offset from low up to high.
func (s *scattering) apply(w *sched.Worker, low, high, firstRun, endRun int) error {
	var values []unsafe.Pointer
	room := int(unsafe.Sizeof(positions{}))
	scratch := w.Scratch(room)
	if s.tape != nil {
		scratch = w.Scratch(room + s.tape.scratchBytes(s.stretches.size))
		values = w.Pointers(len(s.tape.dtypes))
		s.tape.bind(values, unsafe.Add(scratch, room), s.stretches.size)
	}
	p := (*positions)(scratch)
	for first, vectors := 0, s.vectors.Len(); first < vectors; first += indexBlock {
		n, done := min(indexBlock, vectors-first), 0
		if s.pass != nil {
			done = s.pass(s.windows, w, first, n)
		}
		if err := w.Pause(); err != nil {
			return err
		}
		if done == n {
			continue
		}
		if err := s.locate(w, p, first+done, n-done, s.adjust); err != nil {
			return err
		}
		n = p.keep(n-done, low, high)
		for run := firstRun; run < endRun && n > 0 && s.move != nil; run++ {
			s.move(unsafe.Add(s.operand.at(w), s.operandRuns.Offset(run)), unsafe.Add(s.holder.at(w), s.holderRuns.Offset(run)), p.operand[:n], p.holder[:n], s.run)
		}
		for i := 0; i < n && s.move == nil; i++ {
			for run := firstRun; run < endRun; run++ {
				s.combine(w, values, p.operand[i]+s.operandRuns.Offset(run), p.holder[i]+s.holderRuns.Offset(run))
			}
		}
	}
	return nil
}

// combine applies one run. Its offsets are those in the first target and the first update.
func (s *scattering) combine(w *sched.Worker, values []unsafe.Pointer, to, from int) {
	size, count := s.size, len(s.targets)
	if s.tape == nil {
		copy(strided.Bytes(unsafe.Add(s.operand.at(w), to), s.run*size), strided.Bytes(unsafe.Add(s.holder.at(w), from), s.run*size))
		return
	}
	if len(s.tape.calls) == 1 && count == 1 && s.tape.results[0] == 2 {
		values[0], values[1] = unsafe.Add(s.operand.at(w), to), unsafe.Add(s.holder.at(w), from)
		values[2] = values[0]
		s.tape.run(values, s.run)
		return
	}
	for stretch := range s.stretches.count {
		skip, n := s.stretches.block(stretch)
		at := func(v *view, offset int) []byte {
			return strided.Bytes(unsafe.Add(v.at(w), (offset/size+skip)*v.size()), n*v.size())
		}
		// The old elements are copied, since a result may be another target's old element.
		for i := range count {
			copy(strided.Bytes(values[i], n*s.targets[i].size()), at(&s.targets[i], to))
			values[count+i] = unsafe.Pointer(unsafe.SliceData(at(&s.updates[i], from)))
		}
		s.tape.run(values, n)
		for i, result := range s.tape.results {
			copy(at(&s.targets[i], to), strided.Bytes(values[result], n*s.targets[i].size()))
		}
	}
}

// window returns the view of some sizes at starts that are read, and clamped, when the plan runs.
func (b *builder) window(v view, sizes []int, starts []view) view {
	shift, walk := b.temp(tensor.I64), strided.Walk{{Size: 1}}
	readers := make([]indexReader, len(starts))
	for axis, start := range starts {
		readers[axis] = newIndexReader(start.DType)
	}
	b.split(1, perCall, func(w *sched.Worker, _, _ int) error {
		index, offset := unsafe.Slice((*int)(shift.at(w)), 1), 0
		for axis, read := range readers {
			read(index, starts[axis].at(w), walk, 0)
			offset += min(max(index[0], 0), v.Dims[axis]-sizes[axis]) * v.Strides[axis]
		}
		index[0] = offset * v.size()
		return nil
	})
	window := v.with(sizes, v.Strides)
	window.shift = &shift.address
	return window
}

func (b *builder) dynamicUpdateSlice(dst, operand, update view, starts []view) {
	b.copy(dst, operand)
	b.copy(b.window(dst, update.Dims, starts), update)
}
