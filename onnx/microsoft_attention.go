package onnx

import (
	"cmp"
	"math"
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

func microsoftAttentionOps() map[string]translation {
	return map[string]translation{
		"com.microsoft.Attention": projectedAttention, "com.microsoft.MultiHeadAttention": multiHeadAttention,
		"com.microsoft.GroupQueryAttention": groupQueryAttention, "com.microsoft.RotaryEmbedding": offsetRotaryEmbedding,
	}
}

// sections cuts the last axis of x into parts for the queries, the keys and the values.
func (c *call) sections(x graph.Value, sizes ...int) (q, k, v graph.Value) {
	if sizes[0]+sizes[1]+sizes[2] != x.Dim(-1) {
		c.fail("the last axis of %v is not made of parts of %v", x, sizes)
	}
	return ops.SliceAxis(x, -1, 0, sizes[0]), ops.SliceAxis(x, -1, sizes[0], sizes[0]+sizes[1]), ops.SliceAxis(x, -1, sizes[0]+sizes[1], x.Dim(-1))
}

// visibleKeys reads a mask in any of its forms: ends [batch], ends and then starts [2 × batch],
// or flags [batch, keys] or [batch, queries, keys].
func (c *call) visibleKeys(a *attention, i int) graph.Value {
	mask, batch := ops.Convert(c.ranked(i, 1, 3), tensor.I64), a.q.Dim(0)
	bounds := func(first int) graph.Value {
		return ops.ExpandDims(ops.SliceAxis(mask, 0, first, first+batch), 1, 2, 3)
	}
	switch {
	case mask.Rank() == 3:
		return ops.Greater(ops.ExpandDims(mask, 1), 0)
	case mask.Rank() == 2:
		return ops.Greater(ops.ExpandDims(mask, 1, 2), 0)
	case mask.Len() == batch:
		return ops.Less(a.keyNumbers(), bounds(0))
	case mask.Len() == 2*batch:
		return ops.And(ops.Less(a.keyNumbers(), bounds(0)), ops.GreaterEqual(a.keyNumbers(), bounds(batch)))
	default:
		return c.fail("its mask %v does not fit a batch of %d", mask, batch)
	}
}

// attendMasked finishes Attention and MultiHeadAttention, which differ in the numbers of these inputs.
func (c *call) attendMasked(a *attention, past, mask, bias int) graph.Value {
	if a.scale = c.float("scale", 0); c.has(bias) {
		a.bias = widen(c.ranked(bias, 4, 4))
	}
	if c.has(mask) {
		a.bias = plus(a.bias, a.penalty(c.visibleKeys(a, mask), c.float("mask_filter_value", -10000)))
	}
	if c.flag("unidirectional") && a.q.Dim(2) > 1 {
		a.restrict(a.window(ops.Add(a.queryNumbers(), past), unbounded, 0))
	}
	return joinHeads(c.attend(a))
}

func projectedAttention(c *call) graph.Value {
	c.lacks("do_rotary", c.flag("do_rotary"))
	c.lacks("past_present_share_buffer", c.flag("past_present_share_buffer"))
	weights, heads := widen(c.ranked(1, 2, 2)), c.positive("num_heads", 0)
	sizes := slices.Repeat([]int{weights.Dim(1) / 3}, 3)
	if given := c.ints("qkv_hidden_sizes"); len(given) > 0 {
		sizes = c.sizes("qkv_hidden_sizes", given, 3, 1)
	}
	q, k, v := c.sections(c.plusInput(ops.MatMul(widen(c.ranked(0, 3, 3)), weights), 2), sizes...)
	a, past := &attention{q: c.splitHeads(q, heads), k: c.splitHeads(k, heads), v: c.splitHeads(v, heads)}, 0
	if c.has(4) {
		stacked := widen(c.shaped(4, 2, anySize, heads, anySize, anySize))
		a.k, a.v, past = ops.Concatenate(2, entry(stacked, 0, 0), a.k), ops.Concatenate(2, entry(stacked, 0, 1), a.v), stacked.Dim(3)
	}
	if c.wants(1) {
		c.also(c.narrow(stack(0, a.k, a.v)))
	}
	return c.narrow(c.attendMasked(a, past, 3, 5))
}

func multiHeadAttention(c *call) graph.Value {
	c.lacks("past_sequence_length or cache_indirection", c.has(8) || c.has(9))
	c.lacks("the output qk", c.wants(3))
	heads := c.positive("num_heads", 0)
	packed := func(i, parts, part int) graph.Value {
		return joinFrom(entry(c.shaped(i, anySize, anySize, heads, parts, anySize), 3, part), 2)
	}
	var q, k, v graph.Value
	switch {
	case c.in(0).Rank() == 5:
		q, k, v = packed(0, 3, 0), packed(0, 3, 1), packed(0, 3, 2)
	case c.in(1).Rank() == 5:
		q, k, v = c.ranked(0, 3, 3), packed(1, 2, 0), packed(1, 2, 1)
	default:
		q, k, v = c.ranked(0, 3, 3), c.ranked(1, 3, 4), c.ranked(2, c.in(1).Rank(), c.in(1).Rank())
	}
	// Keys and values whose heads are split come from a cache, and have had their bias.
	cached := k.Rank() == 4
	if c.has(3) {
		bias := c.ranked(3, 1, 1)
		qBias, kBias, vBias := c.sections(bias, q.Dim(2), q.Dim(2), bias.Len()-2*q.Dim(2))
		if q = ops.Add(q, qBias); !cached {
			k, v = ops.Add(k, kBias), ops.Add(v, vBias)
		}
	}
	if !cached {
		k, v = c.splitHeads(k, heads), c.splitHeads(v, heads)
	}
	a := &attention{q: c.splitHeads(q, heads), k: k, v: v}
	past := c.afterPast(a, 6)
	c.also(a.k, a.v)
	return c.attendMasked(a, past, 4, 5)
}

// groupQueryAttention has a cache in which each item of the batch has a length of its own.
func groupQueryAttention(c *call) graph.Value {
	c.lacks("the output output_qk", c.wants(3))
	heads, shared, q := c.positive("num_heads", 0), c.positive("kv_num_heads", 0), c.ranked(0, 3, 3)
	var k, v graph.Value
	if c.has(1) {
		k, v = c.ranked(1, 3, 3), c.ranked(2, 3, 3)
	} else {
		size := q.Dim(2) / max(heads+2*shared, 1)
		q, k, v = c.sections(q, heads*size, shared*size, shared*size)
	}
	a := &attention{
		q: c.splitHeads(q, heads), k: c.splitHeads(k, shared), v: c.splitHeads(v, shared),
		scale: c.float("scale", 0), softcap: c.float("softcap", 0),
	}
	batch, fresh, total := q.Dim(0), q.Dim(1), c.knownSize("total_sequence_length", 6, q.Dim(1))
	lengths := ops.Add(ops.Reshape(ops.Convert(c.in(5), tensor.I64), batch, 1), 1)
	positions := ops.Iota(c.g, tensor.I64, 1, batch, fresh)
	if fresh != total { // a first prompt starts at 0, even if it is padded
		positions = ops.Add(positions, ops.Sub(lengths, fresh))
	}
	if c.flag("do_rotary") {
		ids := positions
		if c.has(9) {
			ids = ops.SliceAxis(c.ranked(9, 2, 2), 1, 0, fresh)
		}
		cos, sin := ops.Take(c.ranked(7, 2, 2), ids, 0), ops.Take(c.ranked(8, 2, 2), ids, 0)
		a.q, a.k = rotated(a.q, cos, sin, c.flag("rotary_interleaved")), rotated(a.k, cos, sin, c.flag("rotary_interleaved"))
	}
	a.k, a.v = c.cached(3, a.k, positions, total), c.cached(4, a.v, positions, total)
	c.also(a.k, a.v)
	a.k, a.v = ops.SliceAxis(a.k, 2, 0, total), ops.SliceAxis(a.v, 2, 0, total)
	age := ops.Sub(ops.ExpandDims(positions, 1, 3), a.keyNumbers())
	visible := ops.GreaterEqual(age, 0)
	if window := c.int("local_window_size", -1); window > 0 {
		visible = ops.And(visible, ops.Less(age, window))
	}
	if a.bias = a.penalty(visible, math.Inf(-1)); c.has(10) {
		a.bias = ops.Add(a.bias, ops.SliceAxis(widen(c.ranked(10, 4, 4)), 3, 0, total))
	}
	if c.has(11) || c.int("smooth_softmax", 0) == 1 {
		a.sink = c.wideOrZeros(11, heads)
	}
	return joinHeads(c.attend(a))
}

// cached writes keys or values into the optional cache of input i, at positions [batch, length].
// The cache grows to the total length if it is shorter, and holds zeros after what is written.
func (c *call) cached(i int, fresh, positions graph.Value, total int) graph.Value {
	cache := ops.Full(c.g, fresh.DType(), 0, fresh.Dim(0), fresh.Dim(1), total, fresh.Dim(3))
	if c.has(i) {
		past := c.shaped(i, fresh.Dim(0), fresh.Dim(1), anySize, fresh.Dim(3))
		kept := ops.Less(ops.Iota(c.g, tensor.I64, 0, past.Dim(2), 1), ops.ExpandDims(ops.ReduceMin(positions, 1), 1, 2, 3))
		cache = withLength(ops.Select(kept, past, 0), 2, max(total, past.Dim(2)), 0)
	}
	places := ops.BroadcastTo(ops.ExpandDims(positions, 1), fresh.Dim(0), fresh.Dim(1), fresh.Dim(2))
	return c.scatterByCoordinates(cache, c.coordinatesAlong(places, 2), fresh)
}

// offsetRotaryEmbedding takes either every position or just the first.
func offsetRotaryEmbedding(c *call) graph.Value {
	c.lacks("is_packed_batching", c.flag("is_packed_batching"))
	x, positions, cos := c.in(0), c.ranked(1, 0, 2), c.ranked(2, 2, 2)
	if positions.Rank() < 2 {
		positions = ops.Add(ops.Iota(c.g, tensor.I64, 1, 1, x.Dim(-2)), c.scalar(1))
	}
	heads := cmp.Or(c.int("num_heads", 0), x.Dim(-1)/max(2*cos.Dim(1), 1))
	return c.rotateHeads(heads, ops.Take(cos, positions, 0), ops.Take(c.shaped(3, cos.Dims()...), positions, 0))
}
