package onnx

import (
	"math"

	"github.com/plait-go/plait/einsum"
	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

func dotOps() map[string]translation {
	return map[string]translation{"MatMul": binary(ops.MatMul), "Gemm": gemm, "Det": determinant, "Einsum": einsumOp}
}

func scaledBy(x graph.Value, factor float64) graph.Value {
	if factor == 1 {
		return x
	}
	if x.DType().IsInteger() && factor != math.Trunc(factor) {
		return ops.Convert(ops.Mul(asFloat(x), factor), x.DType())
	}
	return ops.Mul(x, factor)
}

// scaledProduct rounds half precision only after alpha, which may be what brings the product into its range.
func (c *call) scaledProduct(a, b graph.Value) graph.Value {
	alpha := c.float("alpha", 1)
	if alpha == 1 {
		return ops.MatMul(a, b)
	}
	return c.narrow(scaledBy(ops.MatMul(widen(a), widen(b)), alpha))
}

func gemm(c *call) graph.Value {
	a, b := c.in(0), c.in(1)
	if a.Rank() != 2 || b.Rank() != 2 {
		return c.fail("%v and %v are not both matrices", a, b)
	}
	if c.flag("transA") {
		a = ops.Transpose(a)
	}
	if c.flag("transB") {
		b = ops.Transpose(b)
	}
	y := c.scaledProduct(a, b)
	if beta := c.float("beta", 1); c.has(2) && beta != 0 {
		y = ops.Add(y, ops.BroadcastTo(scaledBy(c.in(2), beta), y.Dims()...))
	}
	return y
}

// determinant eliminates with partial pivoting. It cannot use ops.LU, for which a singular matrix is an error.
func determinant(c *call) graph.Value {
	x := widen(c.ranked(0, 2, shape.MaxRank))
	n := x.Dim(-1)
	if c.failed() || x.Dim(-2) != n {
		return c.fail("the matrices of %v are not square", x)
	}
	product, rows := ops.Full(c.g, x.DType(), 1, x.Dims()[:x.Rank()-2]...), c.count(tensor.I64, n)
	if n == 0 {
		return c.narrow(product)
	}
	return c.narrow(iterate(ops.Scalar(c.g, tensor.I64, n), []graph.Value{x, product}, func(k graph.Value, state []graph.Value) []graph.Value {
		a := state[0]
		best := ops.ArgMax(ops.Select(ops.GreaterEqual(rows, k), ops.Abs(ops.Take(a, k, -1)), -1), -1)
		from := ops.Select(ops.Equal(rows, k), ops.ExpandDims(best, -1), ops.Select(c.isAt(best, -1, n), k, rows))
		a = ops.TakeAlongAxis(a, ops.BroadcastTo(ops.ExpandDims(from, -1), a.Dims()...), -2)
		row := ops.Take(a, k, -2)
		pivot := ops.Take(row, k, -1)
		factors := ops.Div(ops.Take(a, k, -1), ops.ExpandDims(ops.Select(ops.Equal(pivot, 0), 1, pivot), -1))
		a = ops.Sub(a, ops.Mul(ops.ExpandDims(ops.Select(ops.Greater(rows, k), factors, 0), -1), ops.ExpandDims(row, -2)))
		return []graph.Value{a, ops.Mul(state[1], ops.Select(ops.Equal(best, k), pivot, ops.Neg(pivot)))}
	})[1])
}

func einsumOp(c *call) graph.Value { return einsum.Einsum(c.required("equation").String, c.all()...) }
