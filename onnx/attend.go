package onnx

import (
	"cmp"
	"math"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

// attention is what the attention ops of all domains come down to. Its optional parts are zero when they are absent.
type attention struct {
	// These are [batch, heads, length, size]. Several heads of q may share one of k and v.
	q, k, v graph.Value
	// bias is added to the scores after they are capped. It broadcasts to [batch, heads, queries, keys].
	bias graph.Value
	// A query gives zeros if its bias is at most hidesAt for every key. Zero says that no query needs this test.
	hidesAt float64
	// sink is one more score for each head, [heads], which takes part in the softmax and has no value.
	sink           graph.Value
	scale, softcap float64
}

// The forms that the scores take in turn, numbered as in qk_matmul_output_mode.
const (
	scoresScaled = iota
	scoresCapped
	scoresBiased
	scoresNormalized
	scoreForms
)

// unbounded is the size of a window that is open on one side.
const unbounded = -1

func isAbsent(v graph.Value) bool { return v == graph.Value{} }

// plus adds values of which either may be absent.
func plus(a, b graph.Value) graph.Value {
	if isAbsent(a) || isAbsent(b) {
		return cmp.Or(a, b)
	}
	return ops.Add(a, b)
}

// both intersects sets of keys, of which an absent one holds all.
func both(a, b graph.Value) graph.Value {
	if isAbsent(a) || isAbsent(b) {
		return cmp.Or(a, b)
	}
	return ops.And(a, b)
}

// computed converts x to the dtype of the scores.
func (a *attention) computed(x graph.Value) graph.Value {
	return ops.Convert(x, elem.Computed(a.q.DType()))
}

// penalty returns what is added to the scores to hide keys: 0 where they are visible, and else the given score.
func (a *attention) penalty(visible graph.Value, hidden float64) graph.Value {
	return ops.Select(visible, ops.Scalar(a.q.Graph(), elem.Computed(a.q.DType()), 0), hidden)
}

// restrict hides the keys that are not visible, unless that is absent.
func (a *attention) restrict(visible graph.Value) {
	if !isAbsent(visible) {
		a.bias = plus(a.bias, a.penalty(visible, math.Inf(-1)))
	}
}

// keyNumbers returns the index of each key.
func (a *attention) keyNumbers() graph.Value { return ops.Iota(a.q.Graph(), tensor.I64, 0, a.k.Dim(2)) }

// queryNumbers returns the index of each query, as a column.
func (a *attention) queryNumbers() graph.Value {
	return ops.Iota(a.q.Graph(), tensor.I64, 0, a.q.Dim(2), 1)
}

// window returns which keys lie at most so far before and after each query's position. It is absent if all do.
func (a *attention) window(positions graph.Value, before, after int) (visible graph.Value) {
	if before != unbounded {
		visible = ops.GreaterEqual(a.keyNumbers(), ops.Sub(positions, before))
	}
	if after != unbounded {
		visible = both(visible, ops.LessEqual(a.keyNumbers(), ops.Add(positions, after)))
	}
	return visible
}

// perItem gives a vector with a number for each item of the batch the rank of the scores.
func perItem(vector graph.Value) graph.Value { return ops.ExpandDims(vector, 1, 2, 3) }

// zeroHidden clears the rows of x [batch, heads, queries, ·] whose queries see no key.
// The bias alone decides, so that a NaN which comes from the operands stays one.
func (a *attention) zeroHidden(x graph.Value) graph.Value {
	if a.hidesAt == 0 {
		return x
	}
	hidden := ops.LessEqual(ops.ReduceMax(a.bias, -1), a.hidesAt)
	return ops.Select(ops.ExpandDims(hidden, -1), 0, x)
}

// grouped makes [batch, heads of k, heads that share one, ...] of a value with the heads of q.
func (c *call) grouped(a *attention, x graph.Value) graph.Value { return c.splitAxis(x, 1, a.k.Dim(1)) }

func (a *attention) scoreDims() []int { return []int{a.q.Dim(0), a.q.Dim(1), a.q.Dim(2), a.k.Dim(2)} }

// scores returns all the forms of the scores, for when one is an output or ops.Attention does not fit.
func (c *call) scores(a *attention) (forms [scoreForms]graph.Value) {
	products := ops.MatMul(c.grouped(a, widen(a.q)), ops.ExpandDims(ops.MoveAxis(a.computed(a.k), 2, 3), 2))
	s := ops.Mul(ops.Reshape(products, a.scoreDims()...), cmp.Or(a.scale, defaultScale(a.q)))
	forms[scoresScaled] = s
	if a.softcap > 0 {
		s = scaledTanh(s, a.softcap, 1/a.softcap)
	}
	forms[scoresCapped] = s
	s = ops.BroadcastTo(plus(s, a.bias), a.scoreDims()...)
	forms[scoresBiased] = s
	if !isAbsent(a.sink) {
		s = ops.Concatenate(3, s, ops.BroadcastInDim(a.sink, append(a.scoreDims()[:3], 1), []int{1}))
	}
	forms[scoresNormalized] = a.zeroHidden(ops.SliceAxis(ops.Softmax(s, 3), 3, 0, a.k.Dim(2)))
	return forms
}

func defaultScale(q graph.Value) float64 { return 1 / math.Sqrt(float64(max(q.Dim(-1), 1))) }

// checkHeads fails unless the queries, the keys and the values belong together, since a product would broadcast them.
func (c *call) checkHeads(a *attention) {
	if a.k.Dim(0) != a.q.Dim(0) || a.v.Dim(0) != a.q.Dim(0) || a.v.Dim(1) != a.k.Dim(1) {
		c.fail("queries %v, keys %v and values %v do not fit together", a.q, a.k, a.v)
	}
}

// mix sums the values by weights [batch, heads, queries, keys].
func (c *call) mix(a *attention, weights graph.Value) graph.Value {
	return joinAxes(ops.MatMul(c.grouped(a, weights), ops.ExpandDims(ops.Convert(a.v, weights.DType()), 2)), 1, 3)
}

// attend returns [batch, heads, queries, size] in the dtype of the queries.
func (c *call) attend(a *attention) graph.Value {
	c.checkHeads(a)
	if a.softcap > 0 || !isAbsent(a.sink) {
		return ops.Convert(c.mix(a, c.scores(a)[scoresNormalized]), a.q.DType())
	}
	options := ops.AttentionOptions{Scale: a.scale, HiddenAt: a.hidesAt}
	if !isAbsent(a.bias) {
		options.Bias = c.grouped(a, ops.BroadcastTo(a.bias, a.scoreDims()...))
	}
	y := ops.Attention(c.grouped(a, widen(a.q)), ops.ExpandDims(a.computed(a.k), 2), ops.ExpandDims(a.computed(a.v), 2), options)
	return ops.Convert(joinAxes(y, 1, 3), a.q.DType())
}

// splitHeads turns [batch, length, heads × size] into [batch, heads, length, size].
func (c *call) splitHeads(x graph.Value, heads int) graph.Value {
	return ops.Transpose(c.splitAxis(x, 2, heads), 0, 2, 1, 3)
}

func joinHeads(x graph.Value) graph.Value { return joinFrom(ops.Transpose(x, 0, 2, 1, 3), 2) }

// afterPast puts the optional inputs i and i+1 before the keys and the values, and returns how many they are.
func (c *call) afterPast(a *attention, i int) int {
	if !c.has(i) && !c.has(i+1) {
		return 0
	}
	a.k, a.v = ops.Concatenate(2, c.in(i), a.k), ops.Concatenate(2, c.in(i+1), a.v)
	return c.in(i).Dim(2)
}
