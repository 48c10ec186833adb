package lower

import (
	"math"
	"unsafe"

	"github.com/plait-go/plait/internal/gemm"
	"github.com/plait-go/plait/internal/kernels"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/internal/strided"
)

// heads is the operands of an attention, with what turns its scores into weights.
type heads struct {
	prim.Attention
	out, q, k, v, bias       matrices // k is transposed
	keys, depth, width, size int
	engine                   *gemm.Engine
	softmax                  kernels.Softmax
	mover                    *strided.Mover
}

func (b *builder) attention(op prim.Attention, dst view, in []view) {
	last := dst.Rank() - 1
	h := &heads{
		Attention: op, out: dst.matrices(), q: in[0].matrices(), k: in[1].transposed().matrices(), v: in[2].matrices(),
		keys: in[1].Dims[last-1], depth: in[1].Dims[last], width: dst.Dims[last], size: dst.size(),
		engine: gemm.New(b.set, dst.DType), softmax: b.set.Softmax(dst.DType), mover: b.mover(dst),
	}
	if op.Bias {
		h.bias = in[3].matrices()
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
	biasAt, row := h.engine.ScratchBytes(), shape.RoundUp(h.keys*h.size, 64)
	cost := 40*perCall + float64(h.keys)*(float64(queries)*perCall+perByte*float64((h.depth+h.width)*h.size))
	b.split(h.out.batch.Len(), cost, func(w *sched.Worker, start, end int) error {
		space := workspace(w, biasAt+(1+queries)*row)
		scores := strided.Matrix{Data: unsafe.Add(space.Scratch, biasAt+row), Row: row, Column: h.size}
		for head := start; head < end; head++ {
			q, k := h.q.item(w, head), h.k.item(w, head)
			for i := range queries {
				dot(scores.At(i, 0), h.size, k.Data, k.Column, h.keys, q.At(i, 0), h.depth)
			}
			h.weigh(w, scores, head, 0, queries, unsafe.Add(space.Scratch, biasAt))
			h.engine.Multiply(&gemm.Block{M: queries, N: h.width, K: h.keys, A: scores, B: h.v.item(w, head), C: h.out.item(w, head)}, space)
		}
		return nil
	})
}

// weigh turns the scores of some queries, from the first on, into weights. The buffer has room for a row.
func (h *heads) weigh(w *sched.Worker, scores strided.Matrix, head, first, queries int, buffer unsafe.Pointer) {
	var biases strided.Matrix
	if h.Bias {
		biases = h.bias.item(w, head).From(first, 0)
	}
	for i := range queries {
		row, bias := scores.At(i, 0), biases.From(i, 0)
		if h.Bias && bias.Column != h.size {
			adjacent := strided.Matrix{Data: buffer, Column: h.size}
			h.mover.Copy(adjacent, bias, 1, h.keys)
			bias = adjacent
		}
		h.softmax(row, row, bias.Data, h.keys, h.Scale)
		// One NaN makes the sum NaN, and with it the whole row.
		if h.ZeroNaN && isNaN(row, h.size) {
			clear(strided.Bytes(row, h.keys*h.size))
		}
	}
}

func isNaN(float unsafe.Pointer, size int) bool {
	if size == 4 {
		return math.IsNaN(float64(*(*float32)(float)))
	}
	return math.IsNaN(*(*float64)(float))
}
