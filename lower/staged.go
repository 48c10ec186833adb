package lower

import (
	"unsafe"

	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/fold"
	"github.com/plait-go/plait/internal/gemm"
	"github.com/plait-go/plait/internal/kernels"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/strided"
	"github.com/plait-go/plait/tensor"
)

// The largest block that is staged.
const (
	stagedRows    = gemm.MaxRows
	stagedColumns = 128
	stagedDepth   = 128
)

// staging is the route of every product that the microkernels cannot do in the caller's memory: half precision, bools,
// complex numbers, scaling, and results with any strides. Blocks pass through the cache, and no operand is copied whole.
//
// Complex products run on the real kernels at their full speed. With its parts side by side, a is a real matrix of
// M×2K and the result one of M×2N, and each element x + yi of b becomes the block [[x, y], [-y, x]].
type staging struct {
	prim.Scaling
	engine      *gemm.Engine
	mover       *strided.Mover
	size, parts int // of the dtype that is summed
	widen, conj kernels.Map
	inPlace     bool  // the sums are the result
	finish      *tape // of a sum and the result's old element
}

func (b *builder) stagedProduct(scaling prim.Scaling, dst, lhs, rhs view) *blocked {
	dtype := productDType(dst.DType)
	s := &staging{
		Scaling: scaling, engine: gemm.New(b.set, dtype.Real()), mover: b.mover(dst), size: dtype.Size(), parts: dtype.Size() / dtype.Real().Size(),
		conj: b.set.Map(elem.Conj, dtype), finish: newTape(b.set, finishing(scaling, dtype, dst.DType), []tensor.DType{dtype, dst.DType}),
	}
	if dtype != dst.DType {
		s.widen, _ = b.set.ConvertTowards(dst.DType, dtype)
	}
	work, out, left, right := newBlocked(dst, lhs), dst.matrices(), lhs.matrices(), rhs.matrices()
	s.inPlace = s.parts > 1 && scaling.Alpha == 1 && scaling.Beta == 0 && dst.hasAdjacentRows()
	b.uses(s.engine.String() + ", staged")
	work.cut(s.engine, float64(s.parts*s.parts), stagedColumns/s.parts, stagedColumns)
	work.multiply = func(w *sched.Worker, item, i, j, height, width int) {
		s.multiply(w, out.item(w, item).From(i, j), left.item(w, item).From(i, 0), right.item(w, item).From(0, j), height, width, work.k)
	}
	return work
}

// finishing returns alpha × sum + beta × old.
func finishing(s prim.Scaling, summed, result tensor.DType) prim.Expr {
	var e prim.Expr
	step := func(f elem.Func, dtype tensor.DType, a, b int) int {
		e.Steps = append(e.Steps, prim.Step{Func: f, DType: dtype, Args: [3]int{a, b}})
		return 1 + len(e.Steps)
	}
	scaled := func(value int, by complex128) int {
		if value = step(elem.Convert, summed, value, 0); by == 1 {
			return value
		}
		factor, _ := fold.Convert(tensor.Scalar(by), summed) // one contiguous element
		data, _ := factor.Bytes()
		e.Steps = append(e.Steps, prim.Step{DType: summed, Literal: string(data)})
		return step(elem.Mul, summed, value, 1+len(e.Steps))
	}
	total := scaled(0, s.Alpha)
	if s.Beta != 0 {
		total = step(elem.Add, summed, total, scaled(1, s.Beta))
	}
	e.Results = []int{step(elem.Convert, result, total, 0)}
	return e
}

// stage returns a block, with adjacent rows, in the dtype that is summed. It may use both buffers.
func (s *staging) stage(m strided.Matrix, rows, columns int, conjugate bool, buffer, spare unsafe.Pointer) strided.Matrix {
	if s.widen != nil {
		buffer, spare = spare, buffer
	}
	s.mover.Copy(strided.Matrix{Data: buffer, Row: columns * s.mover.Size, Column: s.mover.Size}, m, rows, columns)
	if s.widen != nil {
		s.widen(spare, buffer, nil, nil, rows*columns)
		buffer = spare
	} else if conjugate && s.conj != nil {
		s.conj(buffer, buffer, nil, nil, rows*columns)
	}
	return strided.Matrix{Data: buffer, Row: columns * s.size, Column: s.size}
}

func (s *staging) multiply(w *sched.Worker, dst, lhs, rhs strided.Matrix, m, n, k int) {
	room, part := stagedRows*max(stagedColumns, stagedDepth)*s.size, s.size/s.parts
	space := workspace(w, s.engine.ScratchBytes()+4*room+s.finish.scratchBytes(stagedColumns))
	buffer := func(i int) unsafe.Pointer { return unsafe.Add(space.Scratch, s.engine.ScratchBytes()+i*room) }
	sums := strided.Matrix{Data: buffer(0), Row: n * s.size, Column: part}
	if s.inPlace {
		sums.Data, sums.Row = dst.Data, dst.Row
	}
	block := gemm.Block{M: m, N: n * s.parts, C: sums}
	for p := 0; p < k; p += stagedDepth {
		depth := min(stagedDepth, k-p)
		if block.K, block.A = depth*s.parts, lhs.From(0, p); s.widen != nil || s.ConjLHS || lhs.Column != s.size {
			block.A = s.stage(block.A, m, depth, s.ConjLHS, buffer(1), buffer(3))
		}
		if block.A.Column, block.B = part, rhs.From(p, 0); s.widen != nil || (s.parts > 1 && (s.ConjRHS || rhs.Column != s.size)) {
			block.B = s.stage(block.B, depth, n, s.ConjRHS, buffer(2), buffer(3))
		}
		if s.parts > 1 {
			block.B, block.Packed, block.InCache = s.engine.PackComplex(buffer(3), block.B, depth, n), true, true
		}
		s.engine.Multiply(&block, space)
		block.Addend = sums
	}
	if s.inPlace {
		return
	}
	values := w.Pointers(len(s.finish.dtypes))
	s.finish.bind(values, buffer(4), stagedColumns)
	for i := range m {
		if values[0] = sums.At(i, 0); s.Beta != 0 {
			s.mover.Copy(strided.Matrix{Data: values[1], Column: s.mover.Size}, dst.From(i, 0), 1, n)
		}
		s.finish.run(values, n)
		s.mover.Copy(dst.From(i, 0), strided.Matrix{Data: values[s.finish.results[0]], Column: s.mover.Size}, 1, n)
	}
}
