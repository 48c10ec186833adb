package recurrence

import (
	"slices"

	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/internal/jit/vmath"
	"github.com/plait-go/plait/internal/shape"
)

// buffer is memory that is updated in place. Each update makes a new version, and the old ones can no longer be read.
type buffer struct {
	version   int
	isScratch bool // and so lost when the kernel returns
}

// array is where a value lies in memory.
type array struct {
	at      jit.Addr
	strides []int
	buffer  *buffer // or nil, if the memory does not change
	version int
	owns    bool // it is all of the buffer, and may update it
}

func (a *array) part(at jit.Addr, strides []int) *array {
	return &array{at: at, strides: strides, buffer: a.buffer, version: a.version}
}

func (v value) ownsBuffer() bool { return v.array != nil && v.array.owns }

// readOnly returns a value that cannot be updated in place.
func (v value) readOnly() value {
	if v.ownsBuffer() {
		v.array = v.array.part(v.array.at, v.array.strides)
	}
	return v
}

func (v value) checkCurrent() {
	if a := v.array; a.buffer != nil && a.version != a.buffer.version {
		refuse("it reads a %v after it has updated it", v.Type)
	}
}

// newBuffer lets a value's memory be updated in place.
func (e *emitter) newBuffer(v value, isScratch bool) value {
	b := &buffer{isScratch: isScratch}
	e.buffers = append(e.buffers, b)
	return value{form: v.form, array: &array{at: v.array.at, strides: v.array.strides, buffer: b, owns: true}}
}

// renewed returns what a buffer holds after an update.
func (e *emitter) renewed(v value) value {
	a := *v.array
	e.versions++
	a.version, a.buffer.version = e.versions, e.versions
	return value{form: v.form, array: &a}
}

// small returns a value with its elements.
func (e *emitter) small(v value) value {
	if v.elements == nil {
		v.elements = e.load(v)
	}
	return v
}

// preloaded is [emitter.small] where that can be done.
func (e *emitter) preloaded(v value) value {
	if v.isSmall() {
		return e.small(v)
	}
	return v
}

// beforeUpdates reads a small part of a buffer now, since it may be needed after the buffer has changed.
func (e *emitter) beforeUpdates(v value) value {
	if v.array.buffer != nil && v.Len() <= machine.MostStateInRegisters {
		return value{form: v.form, elements: e.load(v)}
	}
	return v
}

// runs cuts sorted offsets into stretches of neighbours that fit a register.
func runs(sorted []int, width int) (all [][]int) {
	for len(sorted) > 0 {
		n := 1
		for n < min(width, len(sorted)) && sorted[n] == sorted[0]+n {
			n++
		}
		all, sorted = append(all, sorted[:n]), sorted[n:]
	}
	return all
}

// widthFor returns how many of some elements go into one register.
func (e *emitter) widthFor(f form) int {
	if f.Len() <= machine.FewScalars {
		return 1
	}
	return e.b.Lanes(f.DType)
}

func (e *emitter) load(v value) []element {
	e.handle(v.form)
	v.checkCurrent()
	places := offsets(v.Dims, v.array.strides)
	sorted := slices.Compact(slices.Sorted(slices.Values(places)))
	loaded := make([]element, 0, len(sorted))
	for _, run := range runs(sorted, e.widthFor(v.form)) {
		at, varies := v.array.at.Plus(run[0]*v.DType.Size()), e.depth > 0
		if len(run) == 1 {
			loaded = append(loaded, elementsOf(vmath.Broadcast(e.b, v.DType, at), 0, varies)...)
		} else {
			loaded = append(loaded, elementsOf(vmath.Load(e.b, v.DType, at, jit.Whole(len(run))), len(run), varies)...)
		}
		e.instructions += min(e.depth, 1)
	}
	for i, offset := range places {
		places[i], _ = slices.BinarySearch(sorted, offset)
	}
	return shape.Pick(loaded, places)
}

// store writes elements to a value's memory.
func (e *emitter) store(to value, elements []element) {
	e.handle(to.form)
	places := offsets(to.Dims, to.array.strides)
	order := shape.Range(0, len(places))
	slices.SortFunc(order, func(i, j int) int { return places[i] - places[j] })
	elements = shape.Pick(elements, order)
	width := e.b.Lanes(to.DType)
	if !slices.ContainsFunc(elements, func(x element) bool { return !x.isUniform() }) {
		width = e.widthFor(to.form)
	}
	for _, run := range runs(shape.Pick(places, order), width) {
		vmath.Store(e.b, to.array.at.Plus(run[0]*to.DType.Size()), jit.Whole(len(run)), e.pack(elements[:len(run)]))
		elements = elements[len(run):]
		e.instructions++
	}
}

// copied returns a copy of a small value in scratch memory.
func (e *emitter) copied(v value) value {
	v = e.small(v)
	to := value{form: v.form, array: &array{at: e.b.Scratch(v.ByteSize()), strides: shape.RowMajor(v.Dims)}}
	e.store(to, v.elements)
	return to
}

// addressed returns a value with its memory.
func (e *emitter) addressed(v value) value {
	if v.array == nil {
		return e.copied(v)
	}
	return v
}

// updated returns what some values become when write has changed their memory, or that of copies.
func (e *emitter) updated(values []value, write func(targets []value)) []value {
	targets, lasting := make([]value, len(values)), false
	for i, v := range values {
		if v.ownsBuffer() {
			v.checkCurrent()
			targets[i], lasting = e.renewed(v), lasting || !v.array.buffer.isScratch
		} else {
			targets[i] = e.copied(v)
		}
	}
	if lasting {
		e.written = true
		e.unlessStopped(func() { write(targets) })
	} else {
		write(targets)
	}
	return targets
}
