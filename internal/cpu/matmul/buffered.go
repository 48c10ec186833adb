package matmul

import (
	"unsafe"

	"github.com/plait-go/plait/internal/cpu/loops"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/fold"
	"github.com/plait-go/plait/internal/kernels"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/strided"
	"github.com/plait-go/plait/tensor"
)

// The largest block that is buffered.
const (
	bufferedRows    = MaxRows
	bufferedColumns = 128
	bufferedDepth   = 128
)

// buffering is the route of every product that the microkernels cannot do in the caller's memory: half precision, bools,
// complex numbers, scaling, and results with any strides. Blocks pass through the cache, and no operand is copied whole.
//
// Complex products run on the real kernels at their full speed. With its parts side by side, a is a real matrix of
// M×2K and the result one of M×2N, and each element x + yi of b becomes the block [[x, y], [-y, x]].
type buffering struct {
	Scaling
	engine      *Engine
	mover       *strided.Mover
	size, parts int // of the dtype that is summed
	widen, conj kernels.Map
	expand      kernels.Expand
	inPlace     bool        // the sums are the result
	epilogue    *loops.Tape // of a sum and the result's old element
}

func bufferedProduct(b *plan.Builder, scaling Scaling, dst, lhs, rhs plan.View) *Blocks {
	dtype := ProductDType(dst.DType)
	s := &buffering{
		Scaling: scaling, engine: NewEngine(b, dtype.Real()), mover: b.Mover(dst), size: dtype.Size(), parts: dtype.Size() / dtype.Real().Size(),
		conj: loops.Map(b, elem.Conj, dtype), epilogue: loops.NewTape(b, scalingExpr(scaling, dtype, dst.DType), []tensor.DType{dtype, dst.DType}),
	}
	if dtype != dst.DType {
		s.widen = loops.Converter(b, dst.DType, dtype)
	}
	if dtype.IsComplex() {
		s.expand = expandKernel(b, dtype.Real())
	}
	work, out, left, right := newBlocks(dst, lhs), dst.Matrices(), lhs.Matrices(), rhs.Matrices()
	s.inPlace = s.parts > 1 && scaling.Alpha == 1 && scaling.Beta == 0 && dst.HasUnitStride()
	b.Uses(s.engine.String() + ", buffered")
	new(Epilogue).Shows(b, s.engine, work.M, work.N*s.parts, false)
	work.Cut(b, s.engine, float64(s.parts*s.parts), bufferedColumns/s.parts, bufferedColumns)
	work.multiply = func(w *sched.Worker, item, i, j, height, width int) {
		s.multiply(w, out.Item(w, item).From(i, j), left.Item(w, item).From(i, 0), right.Item(w, item).From(0, j), height, width, work.K)
	}
	return work
}

// scalingExpr returns alpha × sum + beta × old.
func scalingExpr(s Scaling, summed, result tensor.DType) prim.Expr {
	var e prim.Expr
	step := func(f elem.Func, dtype tensor.DType, a, b int) int {
		e.Steps = append(e.Steps, prim.Step{Func: f, DType: dtype, Args: [3]int{a, b}})
		return 1 + len(e.Steps)
	}
	scaled := func(value int, by complex128) int {
		value = step(elem.Convert, summed, value, 0)
		if by == 1 {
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

// load returns a block, with adjacent rows, in the dtype that is summed. It may use both buffers.
func (s *buffering) load(m strided.Matrix, rows, columns int, conjugate bool, buffer, spare unsafe.Pointer) strided.Matrix {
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

func (s *buffering) multiply(w *sched.Worker, dst, lhs, rhs strided.Matrix, m, n, k int) {
	room, part := bufferedRows*max(bufferedColumns, bufferedDepth)*s.size, s.size/s.parts
	space := WorkspaceOf(w, s.engine.ScratchBytes()+4*room+s.epilogue.ScratchBytes(bufferedColumns))
	buffer := func(i int) unsafe.Pointer { return unsafe.Add(space.Scratch, s.engine.ScratchBytes()+i*room) }
	sums := strided.Matrix{Data: buffer(0), Row: n * s.size, Column: part}
	if s.inPlace {
		sums.Data, sums.Row = dst.Data, dst.Row
	}
	block := Block{M: m, N: n * s.parts, C: sums}
	for p := 0; p < k; p += bufferedDepth {
		depth := min(bufferedDepth, k-p)
		block.K, block.A = depth*s.parts, lhs.From(0, p)
		if s.widen != nil || s.ConjLHS || lhs.Column != s.size {
			block.A = s.load(block.A, m, depth, s.ConjLHS, buffer(1), buffer(3))
		}
		block.A.Column, block.B = part, rhs.From(p, 0)
		if s.widen != nil || (s.parts > 1 && (s.ConjRHS || rhs.Column != s.size)) {
			block.B = s.load(block.B, depth, n, s.ConjRHS, buffer(2), buffer(3))
		}
		if s.parts > 1 {
			block.B, block.Packed, block.InCache = s.engine.packComplex(s.expand, buffer(3), block.B, depth, n), true, true
		}
		s.engine.Multiply(&block, space)
		block.Addend = sums
	}
	if s.inPlace {
		return
	}
	values := w.Pointers(len(s.epilogue.Dtypes))
	s.epilogue.Bind(values, buffer(4), bufferedColumns)
	for i := range m {
		values[0] = sums.At(i, 0)
		if s.Beta != 0 {
			s.mover.Copy(strided.Matrix{Data: values[1], Column: s.mover.Size}, dst.From(i, 0), 1, n)
		}
		s.epilogue.Run(values, n)
		s.mover.Copy(dst.From(i, 0), strided.Matrix{Data: values[s.epilogue.Results[0]], Column: s.mover.Size}, 1, n)
	}
}
