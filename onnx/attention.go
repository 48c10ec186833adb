package onnx

import (
	"math"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

func attentionOps() map[string]translation {
	return map[string]translation{"Attention": attentionOp, "RotaryEmbedding": rotaryEmbedding, "ai.onnx.preview.FlexAttention": flexAttention}
}

// The optional inputs of Attention.
const (
	attentionMask = 3 + iota
	attentionPastKeys
	attentionPastValues
	attentionLengths
)

func attentionOp(c *call) graph.Value {
	rank := c.ranked(0, 3, 4).Rank()
	a := &attention{q: c.in(0), k: c.ranked(1, rank, rank), v: c.ranked(2, rank, rank), softcap: c.float("softcap", 0)}
	if rank == 3 {
		shared := c.positive("kv_num_heads", 0)
		a.q, a.k, a.v = c.splitHeads(a.q, c.positive("q_num_heads", 0)), c.splitHeads(a.k, shared), c.splitHeads(a.v, shared)
	} else if c.int("q_num_heads", a.q.Dim(1)) != a.q.Dim(1) || c.int("kv_num_heads", a.k.Dim(1)) != a.k.Dim(1) {
		return c.fail("its q_num_heads and kv_num_heads are not those of the queries %v and the keys %v", a.q, a.k)
	}
	c.readScale(a)
	past := c.afterPast(a, attentionPastKeys)
	c.readMask(a)
	c.restrictByPosition(a, past)
	c.also(a.k, a.v)
	form := c.int("qk_matmul_output_mode", scoresScaled)
	if form < 0 || form >= scoreForms {
		return c.fail("its qk_matmul_output_mode is %d, not from 0 to %d", form, scoreForms-1)
	}
	if c.wants(3) {
		c.also(c.narrow(c.scores(a)[form]))
	}
	if rank == 3 {
		return joinHeads(c.attend(a))
	}
	return c.attend(a)
}

// readScale reads a scale for which zero does not stand for the default.
func (c *call) readScale(a *attention) {
	a.scale = c.float("scale", defaultScale(a.q))
	if a.scale == 0 {
		a.q = ops.Mul(a.q, 0)
	}
}

// readMask reads a mask of flags or of numbers to add. One that is too short hides the keys past its end,
// except that before opset 24 a single column stands for all.
func (c *call) readMask(a *attention) {
	if !c.has(attentionMask) {
		return
	}
	mask := c.ranked(attentionMask, 1, 4)
	if mask.DType() == tensor.Bool {
		mask = a.penalty(mask, math.Inf(-1))
	}
	a.bias, a.hidesAt = a.computed(mask), math.Inf(-1)
	broadcasts := c.opset < 24 && mask.Dim(-1) == 1
	if mask.Dim(-1) < a.k.Dim(2) && !broadcasts {
		a.bias = withLength(a.bias, max(mask.Rank()-1, 0), a.k.Dim(2), math.Inf(-1))
	}
}

// restrictByPosition applies the causal mask, the windows and the lengths of a static cache.
// The queries come after the past keys, or are the last tokens of that cache.
func (c *call) restrictByPosition(a *attention, past int) {
	before, after := c.windowSize("left_window_size"), c.windowSize("right_window_size")
	if c.flag("is_causal") {
		after = 0
	}
	positions := ops.Add(a.queryNumbers(), past)
	var filled graph.Value
	if c.has(attentionLengths) {
		lengths := perItem(c.shaped(attentionLengths, a.q.Dim(0)))
		filled, a.hidesAt = ops.Less(a.keyNumbers(), lengths), math.Inf(-1)
		if !c.has(attentionPastKeys) {
			positions = ops.Add(positions, ops.Sub(lengths, a.q.Dim(2)))
		}
	}
	if before != unbounded && past+a.q.Dim(2)-before > a.k.Dim(2) {
		a.hidesAt = math.Inf(-1)
	}
	a.restrict(both(filled, a.window(positions, before, after)))
}

// windowSize returns how many keys a query sees on one side. A huge size is cut down, so that positions do not overflow.
func (c *call) windowSize(name string) int {
	return c.bounded(name, min(c.int(name, unbounded), math.MaxInt32), unbounded)
}

// flexAttention lets subgraphs change the scores before the softmax, and the weights after it.
func flexAttention(c *call) graph.Value {
	a := &attention{q: c.ranked(0, 4, 4), k: c.ranked(1, 4, 4), v: c.ranked(2, 4, 4)}
	c.readScale(a)
	precision := c.dtypeOr("softmax_precision", widen(a.q).DType())
	if c.attribute("score_mod") == nil && c.attribute("prob_mod") == nil {
		return c.attend(a)
	}
	modified := func(name string, x graph.Value) graph.Value {
		if c.attribute(name) == nil {
			return x
		}
		y := c.asTensors(c.subgraph(name, 1, item{tensor: x}))[0]
		if !c.failed() && !y.Type().Equal(x.Type()) {
			return c.fail("its %s makes %v of %v", name, y, x)
		}
		return y
	}
	c.checkHeads(a)
	scores := modified("score_mod", ops.Convert(c.scores(a)[scoresScaled], precision))
	return c.narrow(c.mix(a, widen(modified("prob_mod", ops.Softmax(scores, 3)))))
}
