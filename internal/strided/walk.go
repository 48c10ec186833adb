// Package strided walks and copies memory with any strides. Strides and offsets here are in bytes.
//
// Nothing is checked: a plan has checked its layouts against the memory behind them. Addresses are always made from
// a base and an offset, never stepped, because Go forbids a pointer past the end of an allocation.
package strided

import "unsafe"

// Axis is one loop of a walk.
type Axis struct{ Size, Stride int }

// Walk visits the elements of a view in row-major order, by as few loops as the strides allow.
// It has at least one axis, and the innermost comes first.
type Walk []Axis

// NewWalk returns the walk over a view whose strides count elements of the given size.
func NewWalk(dims, strides []int, size int) Walk {
	walk := make(Walk, 0, 2)
	for i := len(dims) - 1; i >= 0; i-- {
		last := len(walk) - 1
		switch {
		case dims[i] == 1:
		case last >= 0 && walk[last].Size*walk[last].Stride == strides[i]*size:
			walk[last].Size *= dims[i]
		default:
			walk = append(walk, Axis{dims[i], strides[i] * size})
		}
	}
	if len(walk) == 0 {
		walk = append(walk, Axis{1, size})
	}
	return walk
}

// Len returns the number of elements.
func (w Walk) Len() int {
	n := 1
	for _, axis := range w {
		n *= axis.Size
	}
	return n
}

// Quotient divides counts. Some processors take three times as long over 64 bits as over 32.
func Quotient(n, size int) int {
	if uint64(n|size)>>32 == 0 {
		return int(uint32(n) / uint32(size))
	}
	return n / size
}

// Offset returns where element i lies.
func (w Walk) Offset(i int) int {
	if len(w) == 1 {
		return i * w[0].Stride
	}
	offset, last := 0, len(w)-1
	for _, axis := range w[:last] {
		outer := Quotient(i, axis.Size)
		offset, i = offset+(i-outer*axis.Size)*axis.Stride, outer
	}
	return offset + i*w[last].Stride
}

// At returns the address of element i.
func (w Walk) At(base unsafe.Pointer, i int) unsafe.Pointer { return unsafe.Add(base, w.Offset(i)) }

// Run returns how many elements, from element i on, are left in the innermost loop.
func (w Walk) Run(i int) int {
	if len(w) == 1 {
		return w[0].Size - i
	}
	return (Quotient(i, w[0].Size)+1)*w[0].Size - i
}

// Locate returns [Walk.Offset] and [Walk.Run] at the price of one.
func (w Walk) Locate(i int) (offset, run int) {
	if len(w) == 1 {
		return i * w[0].Stride, w[0].Size - i
	}
	outer := Quotient(i, w[0].Size)
	i -= outer * w[0].Size
	return i*w[0].Stride + w[1:].Offset(outer), w[0].Size - i
}

// IsDense reports whether the elements, of the given size, are adjacent and in order.
func (w Walk) IsDense(size int) bool { return len(w) == 1 && w[0].Stride == size }

// IsUniform reports whether every element is the same one.
func (w Walk) IsUniform() bool { return len(w) == 1 && (w[0].Stride == 0 || w[0].Size == 1) }

// block returns the largest matrix of at most n elements that starts at element i.
func (w Walk) block(base unsafe.Pointer, i, n int) (m Matrix, rows, columns int) {
	offset, run := w.Locate(i)
	m, columns = Matrix{Data: unsafe.Add(base, offset), Column: w[0].Stride}, min(n, run)
	if columns < w[0].Size || len(w) == 1 {
		return m, 1, columns
	}
	m.Row = w[1].Stride
	return m, min(Quotient(n, columns), w[1:].Run(Quotient(i, columns))), columns
}
