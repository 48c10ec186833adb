package onnx

import (
	"math"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

func quantizeOps() map[string]translation {
	return map[string]translation{
		"QuantizeLinear": quantizeLinear, "DequantizeLinear": dequantizeLinear, "DynamicQuantizeLinear": dynamicQuantizeLinear,
		"MatMulInteger": func(c *call) graph.Value { return c.integerMatMul(0, 1, 2, 3) },
		"ConvInteger":   func(c *call) graph.Value { return channelsFirst(c.integerConv(0, 1, 2, 3)) },
		"QLinearMatMul": qLinearMatMul, "QLinearConv": qLinearConv,
	}
}

// quantization returns input i, a scale or a zero point for the whole of x, for each slice or for each block,
// in a form that broadcasts to x. A missing one is zero.
func (c *call) quantization(i int, x graph.Value, dtype tensor.DType) graph.Value {
	if !c.has(i) {
		return ops.Scalar(c.g, dtype, 0)
	}
	p := ops.Convert(c.in(i), dtype)
	if p.Len() == 1 {
		return ops.Reshape(p)
	}
	axis, block := c.axis(x.Rank(), 1), c.bounded("block_size", c.int("block_size", 0), 0)
	if block == 0 {
		return ops.BroadcastInDim(p, x.Dims(), []int{axis})
	}
	if p.Rank() != x.Rank() || p.Dim(axis) != shape.CeilDiv(x.Dim(axis), block) {
		return c.fail("%v does not have an entry for each block of %d along axis %d of %v", p, block, axis, x)
	}
	return ops.BroadcastTo(ops.Take(p, ops.Div(c.count(tensor.I64, x.Dim(axis)), block), axis), x.Dims()...)
}

// quantized rounds a number of steps, and counts them from a zero point. The conversion saturates.
func quantized(steps, zero graph.Value, dtype tensor.DType) graph.Value {
	return ops.Convert(ops.Add(ops.RoundEven(steps), ops.Convert(zero, steps.DType())), dtype)
}

func quantizeLinear(c *call) graph.Value {
	x, dtype, precision := c.in(0), c.dtypeOr("output_dtype", tensor.U8), c.dtypeOr("precision", c.in(1).DType())
	if c.has(2) {
		dtype = c.in(2).DType()
	}
	if !dtype.IsInteger() {
		return c.fail("it cannot quantise to %v", dtype)
	}
	if !precision.IsFloat() {
		precision = tensor.F64
	}
	steps := widen(ops.Div(ops.Convert(x, precision), c.quantization(1, x, precision)))
	return quantized(steps, c.quantization(2, x, dtype), dtype)
}

func dequantizeLinear(c *call) graph.Value {
	x, dtype := c.in(0), c.dtypeOr("output_dtype", c.in(1).DType())
	wide := elem.Computed(dtype)
	steps := ops.Convert(x, wide)
	if c.has(2) {
		steps = ops.Sub(steps, c.quantization(2, x, wide))
	}
	return ops.Convert(ops.Mul(steps, c.quantization(1, x, wide)), dtype)
}

func dynamicQuantizeLinear(c *call) graph.Value {
	x := c.in(0)
	low := ops.Min(ops.ReduceMin(x), 0)
	span := ops.Sub(ops.Max(ops.ReduceMax(x), 0), low)
	scale := ops.Select(ops.Equal(span, 0), 1, ops.Div(span, math.MaxUint8))
	zero := ops.Convert(ops.RoundEven(ops.Neg(ops.Div(low, scale))), tensor.U8)
	c.also(scale, zero)
	return quantized(ops.Div(x, scale), zero, tensor.U8)
}

// perSlice converts input i. A vector is put along an axis of x, and a single number is made a scalar.
func (c *call) perSlice(i int, dtype tensor.DType, x graph.Value, axis int) graph.Value {
	p := ops.Convert(c.in(i), dtype)
	switch {
	case p.Len() == 1:
		return ops.Reshape(p)
	case p.Rank() == 1:
		return along(p, x, axis)
	default:
		return p
	}
}

// centred returns the 8-bit input i, less its optional zero point, as floats.
func (c *call) centred(i, zero, axis int, dtype tensor.DType) graph.Value {
	x := c.in(i)
	if x.DType() != tensor.U8 && x.DType() != tensor.I8 {
		return c.fail("its input %d is %v, not u8 or i8", i, x)
	}
	if x = ops.Convert(x, dtype); c.has(zero) {
		return ops.Sub(x, ops.BroadcastTo(c.perSlice(zero, dtype, x, axis), x.Dims()...))
	}
	return x
}

// exactInF32 is how many products of centred bytes can be summed within the 24 bits of an f32.
const exactInF32 = 1 << 24 / (math.MaxUint8 * math.MaxUint8)

// integerMatMul returns the exact i32 product of the inputs with these numbers. The GEMM kernels are for floats.
func (c *call) integerMatMul(a, b, aZero, bZero int) graph.Value {
	dtype := tensor.F32
	if c.in(a).Dim(-1) > exactInF32 {
		dtype = tensor.F64
	}
	return ops.Convert(ops.MatMul(c.centred(a, aZero, -2, dtype), c.centred(b, bZero, -1, dtype)), tensor.I32)
}

// integerConv is channels-last. It works in f64 and rounds, so that it is exact by any method of convolving.
func (c *call) integerConv(x, w, xZero, wZero int) graph.Value {
	c.image(x)
	return ops.Convert(ops.RoundEven(c.convolve(c.centred(x, xZero, 1, tensor.F64), c.centred(w, wZero, 0, tensor.F64))), tensor.I32)
}

// requantized finishes a QLinear op, whose inputs 1, 4 and 6 are scales, and 7 is the result's zero point.
func (c *call) requantized(sums graph.Value) graph.Value {
	scale := ops.Div(ops.Mul(c.perSlice(1, tensor.F32, sums, -2), c.perSlice(4, tensor.F32, sums, -1)), c.perSlice(6, tensor.F32, sums, -2))
	steps := ops.Mul(ops.Convert(sums, tensor.F32), ops.BroadcastTo(scale, sums.Dims()...))
	return quantized(steps, c.perSlice(7, tensor.F32, sums, -2), c.in(7).DType())
}

func qLinearMatMul(c *call) graph.Value { return c.requantized(c.integerMatMul(0, 3, 2, 5)) }

func qLinearConv(c *call) graph.Value {
	sums := c.integerConv(0, 3, 2, 5)
	if c.has(8) {
		sums = ops.Add(sums, c.shaped(8, sums.Dim(-1)))
	}
	return channelsFirst(c.requantized(sums))
}
