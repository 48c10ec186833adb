package rowwise

import (
	"cmp"
	"slices"

	"github.com/plait-go/plait/internal/shape"
)

// sizes are those of a batch.
type sizes struct {
	rows   int
	padded int // the length of its sequences, or 0 if it has none
}

func sizesOf(inputs []Input) sizes {
	s := sizes{rows: inputs[0].Type.Dims[0]}
	for _, in := range inputs {
		if in.Sequence {
			s.padded = in.Type.Dims[1]
		}
	}
	return s
}

// role says which indices a mark selects.
type role uint8

const (
	oneRow  role = iota + 1
	tokens       // those of the row, without its padding
	padding      // only in questions about bounds, as is firstToken
	firstToken
)

func (s sizes) of(r role) int {
	if r == oneRow {
		return s.rows
	}
	return s.padded
}

// mark places the rows or the tokens within an axis, which a reshape may have merged of several.
// Index i along the axis belongs to row or token i / inner % size.
type mark struct {
	axis, inner int
	role        role
}

// maxMarks leaves room for the rows, the queries, the keys and one more.
const maxMarks = 4

// layout selects a part of a value: that of one row. Its marks are in row-major order, so equal layouts compare equal.
type layout struct {
	marks [maxMarks]mark
	count int // above maxMarks if some were lost
}

func (l *layout) all() []mark { return l.marks[:min(l.count, maxMarks)] }

func (l layout) isComplete() bool { return l.count <= maxMarks }

func (l layout) with(m mark) layout {
	if slices.Contains(l.all(), m) {
		return l
	}
	if l.count < maxMarks {
		l.marks[l.count] = m
	}
	l.count++
	slices.SortFunc(l.all(), func(a, b mark) int { return cmp.Or(a.axis-b.axis, b.inner-a.inner) })
	return l
}

func (l layout) without(m mark) (rest layout) {
	for _, other := range l.all() {
		if other != m {
			rest = rest.with(other)
		}
	}
	return rest
}

// selecting returns the layout with another role for one mark.
func (l layout) selecting(m mark, r role) layout {
	return l.without(m).with(mark{m.axis, m.inner, r})
}

// on returns the outermost mark of an axis.
func (l layout) on(axis int) (mark, bool) {
	for _, m := range l.all() {
		if m.axis == axis {
			return m, true
		}
	}
	return mark{}, false
}

// filledFrom adds the marks of other along the axes that have none, so that no two marks overlap.
func (l layout) filledFrom(other layout) layout {
	filled := l
	for _, m := range other.all() {
		if _, taken := l.on(m.axis); !taken && filled.count < maxMarks {
			filled = filled.with(m)
		}
	}
	return filled
}

func (in Input) layout() (l layout) {
	if in.Type.Dims[0] > 1 {
		l = l.with(mark{0, 1, oneRow})
	}
	if in.Sequence && in.Type.Dims[1] > 1 {
		l = l.with(mark{1, 1, tokens})
	}
	return l
}

// isTokenAxis reports whether a mark is of tokens, and has its axis to itself.
func (s sizes) isTokenAxis(m mark, dims []int) bool {
	return m.role != oneRow && dims[m.axis] == s.padded
}

// stride returns how many elements lie between neighbouring rows or tokens, in row-major order.
func (m mark) stride(dims []int) int { return m.inner * shape.Count(dims[m.axis+1:]) }

// reshaped returns the layout of the same elements under other dims. It leaves out a mark that those split.
func (s sizes) reshaped(l layout, from, to []int) (result layout, whole bool) {
	for _, m := range l.all() {
		stride, below := m.stride(from), 1
		for axis := len(to) - 1; axis >= 0 && stride > 0 && below > 0; axis-- {
			if stride%below == 0 && below*to[axis]%(stride*s.of(m.role)) == 0 {
				result = result.with(mark{axis, stride / below, m.role})
				break
			}
			below *= to[axis]
		}
	}
	return result, result.count == l.count
}

// rowSize returns what is left of an axis, or of a whole value, when a mark selects one row of some length.
func (s sizes) rowSize(size int, m mark, length int) int {
	if m.role == tokens {
		return size / s.padded * length
	}
	return size / s.rows
}

// rowDims turns the dims of a value, in place, into those of the part that a layout selects.
func (s sizes) rowDims(dims []int, l layout, length int) []int {
	for _, m := range l.all() {
		dims[m.axis] = s.rowSize(dims[m.axis], m, length)
	}
	return dims
}

// rowLen is [sizes.rowDims] for the number of elements.
func (s sizes) rowLen(elements int, l layout, length int) int {
	for _, m := range l.all() {
		elements = s.rowSize(elements, m, length)
	}
	return elements
}
