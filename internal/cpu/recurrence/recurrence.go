// Package recurrence compiles a whole loop over small tensors into one kernel, which keeps the state in registers.
//
// A small tensor is a list of elements, each of which is a constant or a lane of some register. Views, concatenations
// and paddings only rearrange such lists, and lanes are shuffled together when arithmetic needs them. Large tensors stay
// in memory, where windows of them are read and updated in place. A loop over many items that never meet, such as an
// ensemble of trajectories, runs to its end on one tile of them at a time, with an item in each lane.
package recurrence

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/plait-go/plait/internal/cpu/loops"
	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/tensor"
)

// Plan returns the plan that runs a loop as one kernel, on a target that compiles. An error says why there is none.
func Plan(target plan.Target, op prim.While, results, operands []tensor.Layout) (*plan.Plan, error) {
	l := loop{op: op, results: results, operands: operands}
	tiles := chooseTiling(target.Code, op)
	whole, rest, err := l.compileTiles(target.Code, tiles)
	if err != nil && tiles.items > 0 {
		tiles = tiling{}
		whole, rest, err = l.compileTiles(target.Code, tiles)
	}
	if err != nil {
		return nil, err
	}
	return plan.Build(target, plan.Recipe{Family: op.Name(), Results: results, Operands: operands, Lower: func(b *plan.Builder, out, in []plan.View) {
		b.Uses("recurrence")
		plan.Shows(b, "recurrence", whole.source)
		for i, result := range out {
			if result.Len() > 0 && !whole.inRegisters[i] {
				loops.Copy(b, result, in[i])
			}
		}
		count, frameBytes := tiles.count(), max(whole.frameBytes, rest.frameBytes)
		frames := b.Temp(tensor.U8, count, frameBytes)
		b.Split(count, machine.AssumedIterations*whole.cost, func(w *sched.Worker, start, end int) error {
			for tile := start; tile < end; tile++ {
				k := whole
				if tile == count-1 {
					k = rest
				}
				if err := k.run(w, tile*tiles.size, unsafe.Add(frames.At(w), tile*frameBytes)); err != nil {
					return err
				}
			}
			return nil
		})
	}})
}

// loop is a While on fixed layouts.
type loop struct {
	op                prim.While
	results, operands []tensor.Layout
}

type arguments struct {
	Slots unsafe.Pointer // the addresses of the results and the operands
	Frame unsafe.Pointer // a status, and then the state of each loop that can be interrupted
	First int            // item of the tile
}

// status is why a kernel has returned.
type status struct {
	stop        int64 // finished, outOfBounds, or the number of the innermost loop that was interrupted
	index, size int64 // that were out of bounds
}

const finished, outOfBounds = 0, -1

type kernel struct {
	code        *jit.Kernel[arguments]
	source      jit.Source[arguments]
	inRegisters []bool // for each part of the state; the others must be in the results beforehand
	frameBytes  int
	cost        plan.Nanoseconds // of an iteration
}

func (k *kernel) run(w *sched.Worker, first int, frame unsafe.Pointer) error {
	args, s := arguments{unsafe.Pointer(unsafe.SliceData(w.Args)), frame, first}, (*status)(frame)
	s.stop = finished
	for {
		k.code.Call(&args)
		switch s.stop {
		case finished:
			return nil
		case outOfBounds:
			return fmt.Errorf("index %d is %w of an axis of size %d", s.index, tensor.ErrOutOfBounds, s.size)
		}
		if err := w.Pause(); err != nil {
			return err
		}
	}
}

// compileTiles returns the kernel of the last tile, which may be short, and that of the others.
func (l loop) compileTiles(target jit.Target, tiles tiling) (whole, last *kernel, err error) {
	whole, err = l.compile(target, tiles)
	if err != nil || tiles.items == 0 || tiles.items%tiles.size == 0 {
		return whole, whole, err
	}
	last, err = l.compile(target, tiling{tiles.items, tiles.items % tiles.size})
	return whole, last, err
}

// refusal is the panic with which an emitter gives up, from however deep in the builder's blocks.
type refusal string

func refuse(format string, args ...any) { panic(refusal(fmt.Sprintf(format, args...))) }

func (l loop) compile(target jit.Target, tiles tiling) (k *kernel, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case refusal:
			k, err = nil, errors.New(string(r))
		default:
			panic(r)
		}
	}()
	k = &kernel{source: func(b *jit.Builder, args *arguments) { l.emit(b, args, tiles) }}
	k.code, err = jit.Compile(target, func(b *jit.Builder, args *arguments) {
		e, inRegisters := l.emit(b, args, tiles)
		k.inRegisters, k.frameBytes, k.cost = inRegisters, shape.RoundUp(e.frameBytes, jit.CacheLine), float64(e.instructions)*machine.PerLoopInstruction
	})
	return k, err
}

func (l loop) emit(b *jit.Builder, args *arguments, tiles tiling) (e *emitter, inRegisters []bool) {
	e = newEmitter(b, b.Addr(&args.Frame), tiles)
	slot := func(i int, layout tensor.Layout) value {
		at := b.LoadInt(tensor.I64, b.Addr(&args.Slots).Plus(8*i)).Addr()
		if axis := tiles.axis(layout.Dims); axis >= 0 {
			at = at.Index(b.Int(&args.First), layout.Strides[axis]*layout.DType.Size())
		}
		return value{form: e.formOf(layout.Type), array: &array{at: at, strides: layout.Strides}}
	}
	n := len(l.results)
	operands, inRegisters := make([]value, len(l.operands)), make([]bool, n)
	for i, layout := range l.operands {
		if i < n && updatedInPlace(l.op, i) {
			if tiles.items > 0 && tiles.axis(layout.Dims) < 0 {
				refuse("every tile would update the same %v", layout.Type)
			}
			operands[i] = e.newBuffer(slot(i, l.results[i]), false)
			continue
		}
		operands[i] = e.preloaded(slot(n+i, layout))
		if i < n {
			inRegisters[i] = !passedOn(l.op, i)
		}
	}
	for i, v := range e.while(l.op, operands) {
		if inRegisters[i] {
			e.store(slot(i, l.results[i]), v.elements)
		}
	}
	b.StoreInt(tensor.I64, e.frame, e.stop.Get())
	if e.shuffles > machine.ShufflesPerStep*e.steps {
		refuse("it would mostly shuffle lanes")
	}
	return e, inRegisters
}
