package lower

import (
	"math"
	"slices"
	"unsafe"

	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/gemm"
	"github.com/plait-go/plait/internal/kernels"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/internal/strided"
	"github.com/plait-go/plait/tensor"
)

// heads is the operands of an attention, with what turns its scores into weights.
type heads struct {
	prim.Attention
	out, q, k, v             matrices // k is transposed
	biases                   []matrices
	keys, depth, width, size int
	engine                   *gemm.Engine
	softmax                  kernels.Softmax
	mover                    *strided.Mover
	add                      kernels.Map
	before, after            scaler // the product
}

func (b *builder) attention(op prim.Attention, dst view, in []view) {
	last := dst.Rank() - 1
	h := &heads{
		Attention: op, out: dst.matrices(), q: in[0].matrices(), k: in[1].transposed().matrices(), v: in[2].matrices(),
		keys: in[1].Dims[last-1], depth: in[1].Dims[last], width: dst.Dims[last], size: dst.size(),
		engine: gemm.New(b.set, dst.DType), softmax: b.set.Softmax(dst.DType), mover: b.mover(dst),
	}
	before, after := op.Scales()
	h.add, h.before, h.after = b.set.Map(elem.Add, dst.DType), b.newScaler(dst.DType, before), b.newScaler(dst.DType, after)
	for _, bias := range in[3:] {
		h.biases = append(h.biases, bias.matrices())
	}
	b.routine.MultiplyAdds += float64(dst.Len()/h.width) * float64(h.keys) * float64(h.depth+h.width)
	if queries := dst.Dims[last-1]; queries <= thin && in[0].hasAdjacentRows() && in[1].hasAdjacentRows() {
		b.attendInPlace(h, queries, b.set.Dot(dst.DType))
	} else {
		b.attendPacked(h, queries)
	}
}

// attendPacked packs the keys and values of one head, and takes its queries a few at a time, so that their scores
// never leave the cache.
func (b *builder) attendPacked(h *heads, count int) {
	const scoreBytes, queriesPerPacking = 24 << 10, 256
	engine, keys, depth, width, size := h.engine, h.keys, h.depth, h.width, h.size
	b.uses(engine.String() + " around softmax")
	paddedKeys := shape.RoundUp(keys, engine.Lanes)
	queries := cutEvenly(count, queriesPerPacking, engine.Rows)
	step := min(max(scoreBytes/(paddedKeys*size)/engine.Rows, 4), 16) * engine.Rows
	keysAt := engine.ScratchBytes()
	valuesAt := keysAt + shape.RoundUp(engine.PackedBytes(depth, keys), 64)
	biasAt := valuesAt + shape.RoundUp(engine.PackedBytes(keys, width), 64)
	scoresAt := biasAt + paddedKeys*size

	perScore := perMultiplyAdd(engine)*float64(depth+width) + 0.2
	cost := 40*perCall + float64(queries.size+4)*(6*perCall+perScore*float64(paddedKeys))
	b.split(h.out.batch.Len()*queries.count, cost, func(w *sched.Worker, start, end int) error {
		space := workspace(w, scoresAt+step*paddedKeys*size)
		scratch := space.Scratch
		scores := strided.Matrix{Data: unsafe.Add(scratch, scoresAt), Row: paddedKeys * size, Column: size}
		for unit := start; unit < end; unit++ {
			head := unit / queries.count
			first, count := queries.block(unit % queries.count)
			packedKeys := engine.Pack(unsafe.Add(scratch, keysAt), h.k.item(w, head), depth, keys)
			h.before.apply(packedKeys.Data, packedKeys.Data, engine.PackedBytes(depth, keys)/size)
			packedValues := engine.Pack(unsafe.Add(scratch, valuesAt), h.v.item(w, head), keys, width)
			for i := first; i < first+count; i += step {
				rows := min(step, first+count-i)
				engine.Multiply(&gemm.Block{
					M: rows, N: keys, K: depth, A: h.q.item(w, head).From(i, 0), B: packedKeys, Packed: true, InCache: true, C: scores,
				}, space)
				h.weigh(w, scores, head, i, rows, unsafe.Add(scratch, biasAt))
				engine.Multiply(&gemm.Block{
					M: rows, N: width, K: keys, A: scores, B: packedValues, Packed: true, InCache: true, C: h.out.item(w, head).From(i, 0),
				}, space)
			}
		}
		return nil
	})
}

// attendInPlace reads keys and values where they lie, since a decoder's few queries would not repay packing them.
func (b *builder) attendInPlace(h *heads, queries int, dot kernels.Dot) {
	b.uses("dot products, softmax and " + h.engine.String())
	biasAt, row := h.engine.ScratchBytes(), shape.RoundUp(max(h.keys, h.depth)*h.size, 64)
	cost := 40*perCall + float64(h.keys)*(float64(queries)*perCall+perByte*float64((h.depth+h.width)*h.size))
	b.split(h.out.batch.Len(), cost, func(w *sched.Worker, start, end int) error {
		space := workspace(w, biasAt+(1+queries)*row)
		scores := strided.Matrix{Data: unsafe.Add(space.Scratch, biasAt+row), Row: row, Column: h.size}
		for head := start; head < end; head++ {
			q, k := h.q.item(w, head), h.k.item(w, head)
			for i := range queries {
				query := h.before.apply(unsafe.Add(space.Scratch, biasAt), q.At(i, 0), h.depth)
				dot(scores.At(i, 0), h.size, k.Data, k.Column, h.keys, query, h.depth)
			}
			h.weigh(w, scores, head, 0, queries, unsafe.Add(space.Scratch, biasAt))
			h.engine.Multiply(&gemm.Block{M: queries, N: h.width, K: h.keys, A: scores, B: h.v.item(w, head), C: h.out.item(w, head)}, space)
		}
		return nil
	})
}

// weigh turns the scores of some queries, from the first on, into weights. The buffer has room for a row.
func (h *heads) weigh(w *sched.Worker, scores strided.Matrix, head, first, queries int, buffer unsafe.Pointer) {
	var biases [2]strided.Matrix
	for i := range h.biases {
		biases[i] = h.biases[i].item(w, head).From(first, 0)
	}
	for i := range queries {
		switch row := scores.At(i, 0); {
		case h.Mask:
			h.add(row, h.after.apply(row, row, h.keys), h.adjacent(biases[0].From(i, 0), buffer), nil, h.keys)
			h.softmax(row, row, h.adjacent(biases[1].From(i, 0), buffer), h.keys, 1)
		case h.Bias:
			h.softmax(row, row, h.adjacent(biases[0].From(i, 0), buffer), h.keys, h.after.factor)
		default:
			h.softmax(row, row, nil, h.keys, h.after.factor)
		}
		// One NaN makes the sum NaN, and with it the whole row.
		if row := scores.At(i, 0); h.ZeroNaN && isNaN(row, h.size) {
			clear(strided.Bytes(row, h.keys*h.size))
		}
	}
}

// adjacent returns the first row of a bias, copied into buffer unless its elements are adjacent.
func (h *heads) adjacent(bias strided.Matrix, buffer unsafe.Pointer) unsafe.Pointer {
	if bias.Column == h.size {
		return bias.Data
	}
	h.mover.Copy(strided.Matrix{Data: buffer, Column: h.size}, bias, 1, h.keys)
	return buffer
}

// scaler multiplies adjacent floats by one factor.
type scaler struct {
	factor   float64
	size     int
	multiply kernels.Map
	factors  unsafe.Pointer // scalerRun copies of the factor
}

const scalerRun = 256

func (b *builder) newScaler(dtype tensor.DType, factor float64) scaler {
	s := scaler{factor: factor, size: dtype.Size(), multiply: b.set.Map(elem.Mul, dtype)}
	switch {
	case factor == 1:
	case dtype == tensor.F32:
		s.factors = unsafe.Pointer(&slices.Repeat([]float32{float32(factor)}, scalerRun)[0])
	default:
		s.factors = unsafe.Pointer(&slices.Repeat([]float64{factor}, scalerRun)[0])
	}
	return s
}

// apply returns where the n products are: at dst, or at src if the factor is 1.
func (s *scaler) apply(dst, src unsafe.Pointer, n int) unsafe.Pointer {
	if s.factor == 1 {
		return src
	}
	for done := 0; done < n; done += scalerRun {
		s.multiply(unsafe.Add(dst, done*s.size), unsafe.Add(src, done*s.size), s.factors, nil, min(scalerRun, n-done))
	}
	return dst
}

func isNaN(float unsafe.Pointer, size int) bool {
	if size == 4 {
		return math.IsNaN(float64(*(*float32)(float)))
	}
	return math.IsNaN(*(*float64)(float))
}
