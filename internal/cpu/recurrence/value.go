package recurrence

import (
	"iter"
	"slices"

	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/tensor"
)

// form is the type of a tensor within one tile.
type form struct {
	tensor.Type
	itemAxis int // or -1
}

// value is a tensor as its elements, or as memory, or as both.
type value struct {
	form
	elements []element // in row-major order
	array    *array
}

func (e *emitter) formOf(t tensor.Type) form {
	if t.DType.IsComplex() {
		refuse("it has complex numbers")
	}
	return form{tensor.Type{DType: t.DType, Dims: e.tiles.narrow(t.Dims)}, e.tiles.axis(t.Dims)}
}

func (f form) isSmall() bool { return f.Len() <= machine.MostLoopElements }

// handle is called before the elements of a tensor are listed.
func (e *emitter) handle(f form) {
	if !f.isSmall() {
		refuse("it works on all of a %v", f.Type)
	}
	e.spend(f.Len())
}

// order returns the row-major places of a tensor's elements as they fill registers: with the items side by side.
func (e *emitter) order(f form) []int {
	e.handle(f)
	axes := shape.Range(0, f.Rank())
	if f.itemAxis >= 0 {
		axes = append(slices.Delete(axes, f.itemAxis, f.itemAxis+1), f.itemAxis)
	}
	return offsets(shape.Pick(f.Dims, axes), shape.Pick(shape.RowMajor(f.Dims), axes))
}

// from returns the value whose elements are given in an order.
func (f form) from(order []int, elements []element) value {
	v := value{form: f, elements: make([]element, len(order))}
	for i, place := range order {
		v.elements[place] = elements[i]
	}
	return v
}

// generate returns the value with an element for each index, which at may change.
func (e *emitter) generate(f form, at func(index []int) element) value {
	e.handle(f)
	v := value{form: f, elements: make([]element, 0, f.Len())}
	for index := range indices(f.Dims) {
		v.elements = append(v.elements, at(index))
	}
	return v
}

func (v value) at(index []int) element {
	place := 0
	for axis, i := range index {
		place = place*v.Dims[axis] + i
	}
	return v.elements[place]
}

// indices yields each index in row-major order, in one slice that it fills anew.
func indices(dims []int) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		index := make([]int, len(dims))
		for place := range shape.Count(dims) {
			for axis, size := range slices.Backward(dims) {
				index[axis], place = place%size, place/size
			}
			if !yield(index) {
				return
			}
		}
	}
}

func offsetOf(index, strides []int) (offset int) {
	for axis, i := range index {
		offset += i * strides[axis]
	}
	return offset
}

// offsets returns that of each element, in row-major order.
func offsets(dims, strides []int) []int {
	all := make([]int, 0, shape.Count(dims))
	for index := range indices(dims) {
		all = append(all, offsetOf(index, strides))
	}
	return all
}

// along returns the row-major places of the elements along some axes, at index zero of the others.
func (f form) along(axes []int) []int {
	return offsets(shape.Pick(f.Dims, axes), shape.Pick(shape.RowMajor(f.Dims), axes))
}
