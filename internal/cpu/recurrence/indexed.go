package recurrence

import (
	"math"
	"slices"
	"unsafe"

	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/tensor"
)

// index returns an integer as a scalar. One that is too large for that saturates.
func (e *emitter) index(x element) jit.Int {
	if x.register == nil && x.dtype == tensor.U64 {
		return e.b.Const(int(min(x.bits, math.MaxInt)))
	}
	if x.register == nil {
		return e.b.Const(int(x.bits))
	}
	const instructions = 8 // with those that clamp it, and make an address
	e.instructions += instructions
	v := e.scalar(x).Vec()
	if x.dtype == tensor.U64 {
		v = v.Min(v.ConstBits(math.MaxInt64))
	}
	return v.Convert(tensor.I64).First()
}

// window returns the part of an array that has some dims along some of its axes. It moves the starts so that it fits.
func (e *emitter) window(x value, starts []jit.Int, sizes []int, f form, axes []int) value {
	offset := e.b.Const(0)
	for axis, start := range starts {
		if last := x.Dims[axis] - sizes[axis]; last > 0 {
			offset = offset.Add(start.Max(e.b.Const(0)).Min(e.b.Const(last)).Times(x.array.strides[axis] * x.DType.Size()))
		}
	}
	return value{form: f, array: x.array.part(x.array.at.Add(offset), shape.Pick(x.array.strides, axes))}
}

func (e *emitter) dynamicWindow(x value, starts []value, f form) value {
	first := make([]jit.Int, len(starts))
	for axis, start := range starts {
		first[axis] = e.index(e.small(start).elements[0])
	}
	return e.window(x, first, f.Dims, f, shape.Range(0, f.Rank()))
}

func (e *emitter) dynamicSlice(out form, x value, starts []value) value {
	v := e.preloaded(e.dynamicWindow(e.addressed(x), starts, out))
	if v.elements != nil && v.array.buffer != nil {
		v.array = nil // the elements outlast an update
	}
	return v
}

func (e *emitter) dynamicUpdateSlice(x, update value, starts []value) value {
	for i, start := range starts {
		starts[i] = e.small(start)
	}
	return e.updated([]value{x}, func(targets []value) { e.store(e.dynamicWindow(targets[0], starts, update.form), update.elements) })[0]
}

// starts returns where the window of the index vector at a position starts. If checked, one outside stops the kernel.
func (e *emitter) starts(m prim.IndexMap, x, vectors value, position, sizes []int, checked bool) []jit.Int {
	at := make([]int, vectors.Rank())
	for i, axis := range m.PositionAxes(vectors.Rank()) {
		at[axis] = position[i]
	}
	starts := slices.Repeat([]jit.Int{e.b.Const(0)}, x.Rank())
	for i, axis := range m.OperandBatchAxes {
		starts[axis] = e.b.Const(at[m.IndicesBatchAxes[i]])
	}
	for entry, axis := range m.IndexedAxes {
		if m.IndexVectorAxis < vectors.Rank() {
			at[m.IndexVectorAxis] = entry
		}
		starts[axis] = e.index(vectors.at(at))
		if checked {
			starts[axis] = e.checked(starts[axis], x.Dims[axis], sizes[axis])
		}
	}
	return starts
}

// checked counts a negative index from the end.
func (e *emitter) checked(index jit.Int, axisSize, windowSize int) jit.Int {
	b := e.b
	start := index.Add(index.ShiftRight(63).And(b.Const(axisSize)))
	b.If(e.excess(start, axisSize-windowSize).NotZero(), func() {
		b.If(e.stop.Get().Equal(b.Const(finished)), func() {
			b.StoreInt(tensor.I64, e.frame.Plus(int(unsafe.Offsetof(status{}.index))), index)
			b.StoreInt(tensor.I64, e.frame.Plus(int(unsafe.Offsetof(status{}.size))), b.Const(axisSize))
			e.stop.Set(b.Const(outOfBounds))
			e.fuel.Set(b.Const(0))
		})
	})
	e.mayStop = true
	return start
}

// excess is zero where start is from 0 to last.
func (e *emitter) excess(start jit.Int, last int) jit.Int {
	return start.Min(e.b.Const(last)).Max(e.b.Const(0)).Xor(start)
}

// windowsOf returns the axes of a gather's result or a scatter's updates that are not a window's, and a window's form.
func windowsOf(m prim.IndexMap, holder form, x value) (positionAxes []int, window form) {
	if x.Len() == 0 || holder.Len() == 0 {
		refuse("it indexes an empty tensor")
	}
	return shape.Others(holder.Rank(), m.WindowAxes), form{tensor.Type{DType: x.DType, Dims: shape.Pick(holder.Dims, m.WindowAxes)}, -1}
}

func (e *emitter) gather(op prim.Gather, out form, x, vectors value) value {
	e.handle(out)
	positionAxes, window := windowsOf(op.IndexMap, out, x)
	x = e.addressed(x)
	sizes := slices.Clone(op.Sizes)
	for axis := range sizes {
		sizes[axis] = max(sizes[axis], 1)
	}
	var elements []element
	for position := range indices(shape.Pick(out.Dims, positionAxes)) {
		starts := e.starts(op.IndexMap, x, vectors, position, sizes, op.Checked)
		elements = append(elements, e.load(e.window(x, starts, sizes, window, op.KeptAxes(x.Rank())))...)
	}
	return out.from(out.along(slices.Concat(positionAxes, op.WindowAxes)), elements)
}

func (e *emitter) scatter(op prim.Scatter, in []value) []value {
	n := len(op.Body.Results)
	x, vectors, updates := in[0], e.small(in[n]), in[n+1:]
	for i, update := range updates {
		updates[i] = e.small(update)
	}
	if !op.WholeWindows && !op.Checked && op.Overhangs(x.Rank(), updates[0].Type) != nil {
		refuse("it scatters windows that may be partly outside")
	}
	positionAxes, window := windowsOf(op.IndexMap, updates[0].form, x)
	sizes, places := op.Sizes(x.Rank(), updates[0].Type), updates[0].along(slices.Concat(positionAxes, op.WindowAxes))
	return e.updated(in[:n], func(targets []value) {
		for position := range indices(shape.Pick(updates[0].Dims, positionAxes)) {
			starts, outside := e.starts(op.IndexMap, x, vectors, position, sizes, op.Checked), e.b.Const(0)
			for axis, start := range starts {
				outside = outside.Or(e.excess(start, x.Dims[axis]-sizes[axis]))
			}
			e.b.If(outside.Equal(e.b.Const(0)), func() {
				windows, operands := make([]value, n), make([][]element, 2*n)
				for i, target := range targets {
					window.DType = target.DType
					windows[i] = e.window(target, starts, sizes, window, op.KeptAxes(x.Rank()))
					operands[i], operands[n+i] = e.load(windows[i]), shape.Pick(updates[i].elements, places[:window.Len()])
				}
				for i, elements := range e.evaluate(op.Body, operands) {
					e.store(windows[i], elements)
				}
			})
			places = places[window.Len():]
		}
	})
}
