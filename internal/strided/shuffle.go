package strided

import (
	"slices"
	"unsafe"

	"github.com/plait-go/plait/internal/kernels"
)

const wordBytes = 4

// shuffle copies short rows of one layout into adjacent memory, by permuting whole vectors.
// A line whose elements lie apart is taken as rows of one element.
type shuffle struct {
	kernel               *kernels.Shuffle
	axes                 int // of a walk, that make up a row
	row, column, columns int // of the source
	rowBytes             int // of the result
	rows                 int // after which the pattern repeats
	vectors              [][]kernels.Pick
}

// Expect prepares for copies from matrices of many rows with these strides and this many columns, if they have a faster way.
func (m *Mover) Expect(row, column, columns int) {
	const longRow = 32
	switch {
	case m.shuffling == nil || m.Size < wordBytes:
	case column == m.Size && (columns*m.Size >= 2*longRow || row == 0 || row == columns*m.Size):
	case columns < longRow:
		m.shuffle = newShuffle(m.shuffling, m.Size, row, Walk{{columns, column}})
	case column != 0:
		m.shuffle = newShuffle(m.shuffling, m.Size, column, Walk{{1, 0}})
	}
}

// ExpectWalk prepares for [Mover.Read], and reports whether that will take several short axes at once.
func (m *Mover) ExpectWalk(walk Walk) (joinsAxes bool) {
	const longestRow = 64
	for axes := 2; axes < len(walk) && walk[:axes].Len() <= longestRow && m.shuffling != nil && m.Size >= wordBytes; axes++ {
		if walk[axes].Size >= m.shuffling.Words {
			if m.shuffle = newShuffle(m.shuffling, m.Size, walk[axes].Stride, walk[:axes]); m.shuffle != nil {
				return true
			}
		}
	}
	if len(walk) == 1 {
		m.Expect(0, walk[0].Stride, walk[0].Size)
	} else {
		m.Expect(walk[1].Stride, walk[0].Stride, walk[0].Size)
	}
	return false
}

// newShuffle returns nil where the elements are so scattered that a plain loop is as fast.
func newShuffle(kernel *kernels.Shuffle, size, row int, inRow Walk) *shuffle {
	vectorBytes, columns := kernel.Words*wordBytes, inRow.Len()
	w := &shuffle{kernel: kernel, axes: len(inRow), row: row, column: inRow[0].Stride, columns: columns, rowBytes: columns * size, rows: vectorBytes / size}
	offsets := make([]int, 0, columns*kernel.Words)
	for at := 0; at < w.rows*w.rowBytes; at += wordBytes {
		offsets = append(offsets, at/w.rowBytes*row+inRow.Offset(at%w.rowBytes/size)+at%size)
	}
	// No vector may be read beyond the first or the last element.
	last := slices.Max(offsets) + wordBytes - vectorBytes
	if last < slices.Min(offsets) {
		return nil
	}
	total := 0
	for wanted := range slices.Chunk(offsets, kernel.Words) {
		var picks []kernels.Pick
		for _, offset := range slices.Sorted(slices.Values(wanted)) {
			if len(picks) == 0 || offset >= picks[len(picks)-1].Offset+vectorBytes {
				picks = append(picks, pickAt(min(offset, last), wanted))
			}
		}
		w.vectors, total = append(w.vectors, picks), total+len(picks)
	}
	if 2*total > w.rows*columns {
		return nil
	}
	return w
}

func pickAt(offset int, wanted []int) kernels.Pick {
	s := kernels.Pick{Offset: offset}
	for i, at := range wanted {
		if word := (at - offset) / wordBytes; at >= offset && word < len(wanted) {
			s.Words[i] = kernels.Taken | uint32(word)
		}
	}
	return s
}

// try copies a matrix if it has the layout that was expected, and dst has adjacent rows.
func (w *shuffle) try(dst, src Matrix, rows, columns int) bool {
	switch {
	case w.axes > 1:
		return false
	case columns == w.columns && rows >= w.rows && src.Row == w.row && src.Column == w.column && dst.Row == w.rowBytes:
		w.copy(dst.Data, src.Data, rows)
	case w.columns == 1 && columns >= w.rows && src.Column == w.row:
		w.copyLines(dst, src, rows, columns)
	default:
		return false
	}
	return true
}

// read copies the whole rows of several axes that begin at element i of the expected walk, among n elements, and
// returns how many elements those are.
func (w *shuffle) read(dst, src unsafe.Pointer, walk Walk, i, n int) int {
	if w == nil || w.axes == 1 || i%w.columns != 0 {
		return 0
	}
	rows := min(n/w.columns, walk[w.axes:].Run(i/w.columns))
	if rows < w.rows {
		return 0
	}
	w.copy(dst, walk.At(src, i), rows)
	return rows * w.columns
}

func (w *shuffle) copy(dst, src unsafe.Pointer, rows int) {
	whole := Quotient(rows, w.rows)
	w.repeat(dst, src, whole)
	// The last repeat overlaps the one before, which is faster than a ragged edge.
	if last := rows - w.rows; whole*w.rows < rows {
		w.repeat(unsafe.Add(dst, last*w.rowBytes), unsafe.Add(src, last*w.row), 1)
	}
}

// copyLines is copy for each of some lines, whose pattern is one vector. One call does the last repeats of them all.
func (w *shuffle) copyLines(dst, src Matrix, lines, length int) {
	run, picks, whole := w.kernel.Run, w.vectors[0], Quotient(length, w.rows)
	for i := range lines {
		run(dst.At(i, 0), w.rows*w.rowBytes, src.At(i, 0), w.rows*w.row, whole, &picks[0], len(picks))
	}
	if last := length - w.rows; whole*w.rows < length && lines > 0 {
		run(dst.At(0, last), dst.Row, src.At(0, last), src.Row, lines, &picks[0], len(picks))
	}
}

func (w *shuffle) repeat(dst, src unsafe.Pointer, count int) {
	for i, picks := range w.vectors {
		w.kernel.Run(unsafe.Add(dst, i*w.kernel.Words*wordBytes), w.rows*w.rowBytes, src, w.rows*w.row, count, &picks[0], len(picks))
	}
}
