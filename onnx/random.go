package onnx

import (
	"math"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

func randomOps() map[string]translation {
	given := func(draw distribution) translation {
		return func(c *call) graph.Value {
			return ops.Convert(draw(c, toInts(c.required("shape").Ints)), c.dtypeOr("dtype", tensor.F32))
		}
	}
	like := func(draw distribution) translation {
		return func(c *call) graph.Value {
			return ops.Convert(draw(c, c.in(0).Dims()), c.dtypeOr("dtype", c.in(0).DType()))
		}
	}
	return map[string]translation{
		"RandomUniform": given(uniform), "RandomUniformLike": like(uniform), "RandomNormal": given(normal), "RandomNormalLike": like(normal),
		"Bernoulli": like(bernoulli), "Multinomial": multinomial, "Dropout": dropout,
	}
}

type distribution func(c *call, dims []int) graph.Value

// randomKey returns a new key, which follows from the node's seed if it has one.
func (c *call) randomKey() graph.Value {
	switch seed := c.attribute("seed"); {
	case seed == nil:
		return c.g.RandomKey()
	case c.Op == "Dropout": // the only one whose seed is an integer
		return c.g.SeededKey(uint64(seed.Int))
	default:
		return c.g.SeededKey(uint64(math.Float32bits(seed.Float)))
	}
}

// unitRandom returns f64 multiples of 2⁻ᵇⁱᵗˢ from 0 up to, but not including, 1.
func (c *call) unitRandom(bits int, dims ...int) graph.Value {
	steps := ops.ShiftRightLogical(ops.RandomBits(c.randomKey(), 0, dims...), 64-bits)
	return ops.Mul(ops.Convert(steps, tensor.F64), math.Ldexp(1, -bits))
}

// The bits in the significands of the float types.
const bf16Bits, f16Bits, f32Bits, f64Bits = 8, 11, 24, 53

// uniform draws no more bits than the result holds, so that 1 - ε is not rounded to 1.
func uniform(c *call, dims []int) graph.Value {
	dtype := tensor.F32
	if c.has(0) {
		dtype = c.in(0).DType()
	}
	bits, ok := map[tensor.DType]int{tensor.BF16: bf16Bits, tensor.F16: f16Bits, tensor.F32: f32Bits, tensor.F64: f64Bits}[c.dtypeOr("dtype", dtype)]
	if !ok {
		return c.fail("its dtype is not a float")
	}
	low := c.float("low", 0)
	return affine(c.unitRandom(bits, dims...), c.float("high", 1)-low, low)
}

// normal uses the Box-Muller transform.
func normal(c *call, dims []int) graph.Value {
	pairs := c.unitRandom(f64Bits, append([]int{2}, dims...)...)
	radius := ops.Sqrt(ops.Mul(ops.Log(ops.Sub(1, entry(pairs, 0, 0))), -2))
	return affine(ops.Mul(radius, ops.Cos(ops.Mul(entry(pairs, 0, 1), 2*math.Pi))), c.float("scale", 1), c.float("mean", 0))
}

func bernoulli(c *call, dims []int) graph.Value {
	return ops.Less(c.unitRandom(f64Bits, dims...), ops.Convert(c.in(0), tensor.F64))
}

// multinomial counts the classes whose cumulative probability a draw has passed.
func multinomial(c *call) graph.Value {
	logits := ops.Convert(c.ranked(0, 2, 2), tensor.F64)
	bounds := ops.SliceAxis(ops.CumSum(ops.Softmax(logits, 1), 1), 1, 0, logits.Dim(1)-1)
	passed := ops.GreaterEqual(c.unitRandom(f64Bits, logits.Dim(0), c.positive("sample_size", 1), 1), ops.ExpandDims(bounds, 1))
	return ops.ReduceSum(ops.Convert(passed, c.dtypeOr("dtype", tensor.I32)), 2)
}

func dropout(c *call) graph.Value {
	x, ratio := c.in(0), 0.0
	if c.has(2) && knownScalar[bool](c, 2) {
		ratio = 0.5
		if c.has(1) {
			ratio = knownScalar[float64](c, 1)
		}
	}
	switch {
	case !(ratio >= 0 && ratio < 1):
		return c.fail("its ratio is %v, and must be at least 0 and less than 1", ratio)
	case ratio > 0:
		kept := ops.GreaterEqual(c.unitRandom(f64Bits, x.Dims()...), ratio)
		c.also(kept)
		return ops.Mul(ops.Mul(x, ops.Convert(kept, x.DType())), 1/(1-ratio))
	case c.opset < 10:
		c.also(ops.Full(c.g, x.DType(), 1, x.Dims()...))
	default:
		c.also(ops.Full(c.g, tensor.Bool, 1, x.Dims()...))
	}
	return x
}
