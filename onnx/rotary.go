package onnx

import (
	"cmp"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

// rotated rotates the first elements of each head of x, by angles [batch, length, pairs].
func rotated(x, cos, sin graph.Value, interleaved bool) graph.Value {
	size := 2 * cos.Dim(-1)
	y := ops.RoPE(ops.SliceAxis(x, 3, 0, size), ops.ExpandDims(cos, 1), ops.ExpandDims(sin, 1), ops.RoPEOptions{Interleaved: interleaved})
	if size == x.Dim(3) {
		return y
	}
	return ops.Concatenate(3, y, ops.SliceAxis(x, 3, size, x.Dim(3)))
}

// rotateHeads rotates input 0, whose heads may be joined, as far as the attribute rotary_embedding_dim says.
func (c *call) rotateHeads(heads int, cos, sin graph.Value) graph.Value {
	x := c.ranked(0, 3, 4)
	joined := x.Rank() == 3
	if joined {
		x = c.splitHeads(x, heads)
	}
	size := cmp.Or(c.int("rotary_embedding_dim", 0), x.Dim(3))
	if size%2 != 0 || size/2 > cos.Dim(-1) {
		return c.fail("it cannot rotate %d elements by the angles %v", size, cos)
	}
	y := rotated(x, ops.SliceAxis(cos, 2, 0, size/2), ops.SliceAxis(sin, 2, 0, size/2), c.flag("interleaved"))
	if joined {
		return joinHeads(y)
	}
	return y
}

func rotaryEmbedding(c *call) graph.Value {
	angles := func(i int) graph.Value {
		if c.has(3) {
			return ops.Take(c.ranked(i, 2, 2), c.ranked(3, 2, 2), 0)
		}
		return c.ranked(i, 3, 3)
	}
	return c.rotateHeads(c.int("num_heads", 0), angles(1), angles(2))
}

// offsetRotaryEmbedding, of com.microsoft, takes either every position or just the first.
func offsetRotaryEmbedding(c *call) graph.Value {
	x, positions, cos := c.in(0), c.ranked(1, 0, 2), c.ranked(2, 2, 2)
	if positions.Rank() < 2 {
		positions = ops.Add(ops.Iota(c.g, tensor.I64, 1, 1, x.Dim(-2)), c.scalar(1))
	}
	heads := cmp.Or(c.int("num_heads", 0), x.Dim(-1)/max(2*cos.Dim(1), 1))
	// ONNX Runtime reads the tables as rows of just the angles that it needs, however wide they are.
	width := min(cmp.Or(c.int("rotary_embedding_dim", 0)/2, cos.Dim(1)), cos.Dim(1))
	angles := func(table graph.Value) graph.Value {
		rows := ops.Reshape(ops.SliceAxis(joinFrom(table, 0), 0, 0, cos.Dim(0)*width), cos.Dim(0), width)
		return ops.Take(rows, positions, 0)
	}
	return c.rotateHeads(heads, angles(cos), angles(c.shaped(3, cos.Dims()...)))
}
