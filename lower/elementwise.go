package lower

import (
	"slices"
	"strings"
	"unsafe"

	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/internal/strided"
	"github.com/plait-go/plait/tensor"
)

const (
	// tileBytes is the room for all the tiles of an expression: half of the smallest L1 in use.
	tileBytes   = 16 << 10
	tileGranule = 64
	// cacheBytes is a usual size of the last cache.
	cacheBytes = 32 << 20
	// longRow is the length from which calling kernels row by row beats gathering rows into tiles.
	longRow = 64
	// worthWeaving is the number of elements that repays working out how to permute them.
	worthWeaving = 256
)

func (b *builder) convert(dst, src view) {
	if dst.DType == src.DType {
		b.copy(dst, src)
	} else {
		b.apply(elem.Convert, dst, src)
	}
}

// rechunk copies through contiguous memory that is read as one dtype and written as the other.
func (b *builder) rechunk(dst, src view) {
	b.copy(dst, view{dst.RowMajor(), b.dense(src.DType, src).address})
}

func (b *builder) apply(f elem.Func, dst view, in ...view) {
	step := prim.Step{Func: f, DType: dst.DType, Args: [3]int{0, 1, 2}}
	b.evaluate(prim.Expr{Steps: []prim.Step{step}, Results: []int{len(in)}}, []view{dst}, in)
}

// stream is a view that is read or written a tile at a time.
type stream struct {
	address
	walk  strided.Walk
	mover *strided.Mover
}

func (b *builder) stream(v view) stream {
	s := stream{v.address, v.walk(), b.mover(v)}
	if v.Len() >= worthWeaving {
		s.mover.ExpectWalk(s.walk)
	}
	return s
}

// read returns n elements as adjacent memory, copied into buffer if need be.
func (s *stream) read(w *sched.Worker, buffer unsafe.Pointer, start, n int) unsafe.Pointer {
	return s.mover.Adjacent(buffer, s.at(w), s.walk, start, n)
}

// target returns where n elements should be computed: in place if they are adjacent there, or else in buffer.
func (s *stream) target(w *sched.Worker, buffer unsafe.Pointer, start, n int) unsafe.Pointer {
	if s.walk[0].Stride == s.mover.Size && s.walk.Run(start) >= n {
		return s.walk.At(s.at(w), start)
	}
	return buffer
}

// write stores n elements, unless they were computed in place.
func (s *stream) write(w *sched.Worker, from unsafe.Pointer, start, n int) {
	if from != s.walk.At(s.at(w), start) {
		s.mover.Write(s.at(w), s.walk, start, n, from)
	}
}

func dtypesOf(views []view) []tensor.DType {
	dtypes := make([]tensor.DType, len(views))
	for i, v := range views {
		dtypes[i] = v.DType
	}
	return dtypes
}

// evaluate computes an expression tile by tile, in the memory order of its first result.
func (b *builder) evaluate(expr prim.Expr, out, in []view) {
	if out[0].Len() == 0 {
		return
	}
	var names []string
	for _, step := range expr.Steps {
		if step.DType != 0 {
			names = append(names, step.Func.String())
		}
	}
	b.uses(strings.Join(names, ", "))
	t, views := newTape(b.set, expr, dtypesOf(in)), aligned(slices.Concat(out, in)...)
	for _, v := range views {
		if axis, crosses := v.crossAxis(); crosses && v.ByteSize() > tileBytes {
			b.evaluateInSquares(t, views, axis)
			return
		}
	}
	b.evaluateInOrder(t, views)
}

// evaluateInSquares reads a transposed operand by whole cache lines: tiles are squares of its axis and the last one.
func (b *builder) evaluateInSquares(t *tape, views []view, axis int) {
	const side = longRow / 2
	last := views[0].Rank() - 1
	others := shape.Others(last, []int{axis})
	// An axis is whole squares and a rest, each given as a start, a count and a size.
	stretches := func(n int) [][3]int { return [][3]int{{0, n / side, side}, {n - n%side, 1, n % side}} }
	b.together(func() {
		for _, rows := range stretches(views[0].Dims[axis]) {
			for _, columns := range stretches(views[0].Dims[last]) {
				squares := make([]view, len(views))
				for i, v := range views {
					down, across := v.Strides[axis], v.Strides[last]
					v = v.slice(axis, rows[0], 1, 1).slice(last, columns[0], 1, 1).pick(others...)
					squares[i] = v.with(append(v.Dims, rows[1], columns[1], rows[2], columns[2]), append(v.Strides, side*down, side*across, down, across))
				}
				b.evaluateInOrder(t, squares)
			}
		}
	})
}
