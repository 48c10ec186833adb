package onnx

import (
	"cmp"
	"strings"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

// statefulOps mix tokens through a state of fixed size, which a decoder hands from one run to the next.
func statefulOps() map[string]translation {
	return map[string]translation{"CausalConvWithState": causalConvWithState, "LinearAttention": linearAttention}
}

// causalConvWithState convolves each channel alone. Its state is the inputs that the next run still needs.
func causalConvWithState(c *call) graph.Value {
	x := widen(c.ranked(0, 3, 3))
	batch, channels, length := x.Dim(0), x.Dim(1), x.Dim(2)
	weights := widen(c.shaped(1, channels, 1, anySize))
	taps := c.bounded("kernel's size", weights.Dim(2), 1)
	history := ops.Concatenate(2, c.wideOrZeros(3, batch, channels, taps-1), x)
	c.also(c.narrow(ops.SliceAxis(history, 2, length, length+taps-1)))
	y := ops.Conv(channelsLast(history), ops.Transpose(weights, 2, 1, 0), ops.ConvOptions{Groups: max(channels, 1)})
	y = c.plusInput(y, 2)
	if c.choice("activation", "none", "silu", "swish") != "none" {
		y = swish(y, 1)
	}
	return channelsFirst(c.narrow(y))
}

// tokens is the operands of LinearAttention, each as [time, batch, heads of k, ·, ·], or one step of them.
type tokens struct {
	q     graph.Value // the heads that share a state, by the size of a key
	k, v  graph.Value // rows
	decay graph.Value // a column, or one number. It is absent unless the rule is gated
	rate  graph.Value // one number. It is absent unless the rule is a delta rule
}

// at returns one step.
func (t tokens) at(time graph.Value) tokens {
	pick := func(x graph.Value) graph.Value {
		if isAbsent(x) {
			return x
		}
		return entryAt(x, time)
	}
	return tokens{q: pick(t.q), k: pick(t.k), v: pick(t.v), decay: pick(t.decay), rate: pick(t.rate)}
}

// update writes one step into a state [batch, heads, size of a key, size of a value].
func (t tokens) update(state graph.Value) graph.Value {
	if !isAbsent(t.decay) {
		state = ops.Mul(state, t.decay)
	}
	written := t.v
	if !isAbsent(t.rate) {
		written = ops.Mul(t.rate, ops.Sub(written, ops.MatMul(t.k, state)))
	}
	return ops.Add(state, ops.Mul(ops.MoveAxis(t.k, -1, -2), written))
}

// The optional inputs of LinearAttention.
const (
	linearState = 3 + iota
	linearDecay
	linearRate
)

func (c *call) linearTokens() tokens {
	heads, shared, q := c.positive("q_num_heads", 0), c.positive("kv_num_heads", 0), c.ranked(0, 3, 3)
	byHead := func(i, heads int) graph.Value {
		return c.splitAxis(ops.MoveAxis(widen(c.shaped(i, q.Dim(0), q.Dim(1), anySize)), 1, 0), 2, heads)
	}
	t := tokens{q: c.splitAxis(byHead(0, heads), 2, shared), k: ops.ExpandDims(byHead(1, shared), 3), v: ops.ExpandDims(byHead(2, shared), 3)}
	rule := c.choice("update_rule", "gated_delta", "linear", "gated", "delta")
	if strings.HasPrefix(rule, "gated") {
		t.decay = ops.ExpandDims(ops.Exp(byHead(linearDecay, shared)), 4)
		if size := t.decay.Dim(3); size != 1 && size != t.k.Dim(4) {
			c.fail("its decay %v is neither for each head nor for each element of the keys %v", c.in(linearDecay), c.in(1))
		}
	}
	if strings.HasSuffix(rule, "delta") {
		rates := byHead(linearRate, c.in(linearRate).Dim(2))
		t.rate = ops.BroadcastTo(ops.ExpandDims(rates, 4), q.Dim(1), q.Dim(0), shared, 1, 1)
	}
	return t
}

func linearAttention(c *call) graph.Value {
	all := c.linearTokens()
	if c.failed() {
		return graph.Value{}
	}
	steps, dims := all.q.Dim(0), all.q.Dims()
	dims[4] = all.v.Dim(4)
	state := c.wideOrZeros(linearState, dims[1], dims[2], all.k.Dim(4), dims[4])
	step := func(time graph.Value, before []graph.Value) []graph.Value {
		now := all.at(time)
		state := now.update(before[0])
		return []graph.Value{state, withEntry(before[1], time, ops.MatMul(now.q, state))}
	}
	results := []graph.Value{state, ops.Full(c.g, state.DType(), 0, dims...)}
	switch {
	case steps == 1: // decoding needs no loop
		results = step(ops.Scalar(c.g, tensor.I64, 0), results)
	case steps > 1:
		results = iterate(ops.Scalar(c.g, tensor.I64, steps), results, step)
	}
	if c.has(linearState) {
		c.also(ops.Convert(results[0], c.in(linearState).DType()))
	} else {
		c.also(c.narrow(results[0]))
	}
	y := scaledBy(results[1], cmp.Or(c.float("scale", 0), defaultScale(all.q)))
	return c.narrow(ops.MoveAxis(joinFrom(y, 2), 0, 1))
}
