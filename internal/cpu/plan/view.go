package plan

import (
	"slices"
	"unsafe"

	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/internal/strided"
	"github.com/plait-go/plait/tensor"
)

// Address is a place in one of a plan's results, operands or its temporary memory.
type Address struct {
	slot, Offset int
	Shift        *Address // of an int that an earlier phase has computed, to add to the offset
}

func (a Address) At(w *sched.Worker) unsafe.Pointer {
	if a.Shift != nil {
		a.Offset += *(*int)(unsafe.Add(w.Args[a.Shift.slot], a.Shift.Offset))
	}
	return unsafe.Add(w.Args[a.slot], a.Offset)
}

// View is a tensor whose memory is known only when the plan runs.
type View struct {
	tensor.Layout
	Address
}

func (v View) ElementSize() int { return v.DType.Size() }

func (v View) With(dims, strides []int) View {
	v.Dims, v.Strides = dims, strides
	return v
}

// Pick returns the view along some axes, in their order, at index zero of the others.
func (v View) Pick(axes ...int) View {
	return v.With(shape.Pick(v.Dims, axes), shape.Pick(v.Strides, axes))
}

// Without returns the view at index zero of some axes.
func (v View) Without(axes ...int) View { return v.Pick(shape.Others(v.Rank(), axes)...) }

// WithAxisOf appends an axis of another view.
func (v View) WithAxisOf(other View, axis int) View {
	return v.With(append(slices.Clone(v.Dims), other.Dims[axis]), append(slices.Clone(v.Strides), other.Strides[axis]))
}

// Slice returns count entries along an axis, step apart.
func (v View) Slice(axis, start, count, step int) View {
	v.Offset += start * v.Strides[axis] * v.ElementSize()
	v = v.With(slices.Clone(v.Dims), slices.Clone(v.Strides))
	v.Dims[axis] = count
	v.Strides[axis] *= step
	return v
}

// Broadcast makes axis axes[i] of the result of axis i of v.
func (v View) Broadcast(dims []int, axes ...int) View {
	strides, _, _ := prim.Broadcast{Dims: dims, Axes: axes}.Strides(v.Layout)
	return v.With(dims, strides)
}

// Reshape returns the view under other dims, if its strides allow that.
func (v View) Reshape(dims ...int) (View, bool) {
	strides, ok := shape.ReshapeStrides(v.Dims, v.Strides, dims)
	return v.With(dims, strides), ok
}

func (v View) Walk() strided.Walk { return strided.NewWalk(v.Dims, v.Strides, v.ElementSize()) }

// HasUnitStride reports whether neighbours along the last axis are neighbours in memory.
func (v View) HasUnitStride() bool { return v.Dims[v.Rank()-1] == 1 || v.Strides[v.Rank()-1] == 1 }

// Matrices is a view whose last two axes make matrices.
type Matrices struct {
	Address
	Batch       strided.Walk
	Row, Column int
}

func (v View) Matrices() Matrices {
	rows := v.Rank() - 2
	m := Matrices{v.Address, v.Without(rows, rows+1).Walk(), v.Strides[rows] * v.ElementSize(), v.Strides[rows+1] * v.ElementSize()}
	if v.Dims[rows+1] == 1 {
		m.Column = v.ElementSize()
	}
	return m
}

func (m *Matrices) Item(w *sched.Worker, i int) strided.Matrix {
	return strided.Matrix{Data: m.Batch.At(m.At(w), i), Row: m.Row, Column: m.Column}
}

// Aligned reorders the axes of views of the same dims to follow the memory of the first, and merges the axes that
// are evenly spaced in all of them. At least one axis remains.
func Aligned(views ...View) []View {
	first := views[0]
	var dims, axes []int
	for _, axis := range shape.MemoryOrder(first.Strides) {
		last := len(axes) - 1
		switch {
		case first.Dims[axis] == 1:
		case last >= 0 && !slices.ContainsFunc(views, func(v View) bool { return v.Strides[axes[last]] != v.Strides[axis]*v.Dims[axis] }):
			dims[last], axes[last] = dims[last]*first.Dims[axis], axis
		default:
			dims, axes = append(dims, first.Dims[axis]), append(axes, axis)
		}
	}
	result := make([]View, len(views))
	for i, v := range views {
		result[i] = v.With(dims, shape.Pick(v.Strides, axes))
		if len(dims) == 0 {
			result[i] = v.With([]int{1}, []int{1})
		}
	}
	return result
}

// CrossAxis returns an axis other than the last along which an aligned view is adjacent, which makes reading it in
// order a transposition.
func (v View) CrossAxis() (axis int, ok bool) {
	axis = slices.Index(v.Strides, 1)
	return axis, axis >= 0 && shape.Abs(v.Strides[v.Rank()-1]) > 1
}

// Transposed exchanges the last two axes.
func (v View) Transposed() View {
	return v.Pick(append(shape.Range(0, v.Rank()-2), v.Rank()-1, v.Rank()-2)...)
}

// Parts shows complex elements as real ones, with a last axis of size 2.
func (v View) Parts() View {
	v = v.With(append(slices.Clone(v.Dims), 2), append(slices.Clone(v.Strides), 0))
	for i := range v.Strides {
		v.Strides[i] *= 2
	}
	v.DType, v.Strides[v.Rank()-1] = v.DType.Real(), 1
	return v
}

func DtypesOf(views []View) []tensor.DType {
	dtypes := make([]tensor.DType, len(views))
	for i, v := range views {
		dtypes[i] = v.DType
	}
	return dtypes
}

// TypesOf returns the type of each view.
func TypesOf(views []View) []tensor.Type {
	types := make([]tensor.Type, len(views))
	for i, v := range views {
		types[i] = v.Type
	}
	return types
}
