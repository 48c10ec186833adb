package compile

import (
	"math"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/rewrite"
	"github.com/plait-go/plait/ops"
)

// recogniseComposites finds the decomposed forms that exporters write, so that they get the composites' kernels.
func recogniseComposites(r *rewrite.Rewriter) rewrite.Rule {
	var x graph.Value
	recognise := rewrite.FirstOf(
		recogniseGELU(r, &x, rewrite.Applied(elem.Erf, r.Scaled(rewrite.Capture(&x), 1/math.Sqrt2)), ops.GELU),
		recogniseGELU(r, &x, tanhOfCubic(r, &x), ops.TanhGELU),
		recogniseLayerNorm(r), recogniseSoftmax(r),
	)
	return func(n *graph.Node) graph.Value {
		if !rewrite.Is[prim.Elementwise](n) || !n.Result(0).DType().IsFloat() {
			return graph.Value{}
		}
		return recognise(n)
	}
}

// recogniseGELU matches x(1 + s)/2, in any order of its factors, where the pattern of s captures x.
func recogniseGELU(r *rewrite.Rewriter, x *graph.Value, s rewrite.Pattern, build func(graph.Value) graph.Value) rewrite.Rule {
	twiceCDF := rewrite.All(r.Private, rewrite.Applied(elem.Add, s, r.Number(1)))
	gelu := rewrite.Either(
		r.Scaled(rewrite.Applied(elem.Mul, twiceCDF, rewrite.Same(x)), 0.5),
		rewrite.Applied(elem.Mul, r.Scaled(twiceCDF, 0.5), rewrite.Same(x)),
		rewrite.Applied(elem.Mul, twiceCDF, r.Scaled(rewrite.Same(x), 0.5)),
	)
	return func(n *graph.Node) graph.Value {
		if !gelu(n.Result(0)) {
			return graph.Value{}
		}
		return build(r.Value(*x))
	}
}

// tanhOfCubic matches tanh(√(2/π)(x + 0.044715x³)).
func tanhOfCubic(r *rewrite.Rewriter, x *graph.Value) rewrite.Pattern {
	cube := rewrite.Either(rewrite.Applied(elem.Pow, rewrite.Same(x), r.Number(3)), rewrite.Applied(elem.Mul, rewrite.Applied(elem.Mul, rewrite.Same(x), rewrite.Same(x)), rewrite.Same(x)))
	return rewrite.Applied(elem.Tanh, r.Scaled(rewrite.Applied(elem.Add, rewrite.Capture(x), r.Scaled(cube, 0.044715)), math.Sqrt(2/math.Pi)))
}

// layerNorm is one without a bias, in the new graph. It may lack a scale too.
type layerNorm struct {
	x, scale graph.Value
	epsilon  float64
}

func recogniseLayerNorm(r *rewrite.Rewriter) rewrite.Rule {
	var x, centred, scale, bias graph.Value
	var epsilon float64
	mean := func(of rewrite.Pattern) rewrite.Pattern {
		var factor float64
		sum, is := rewrite.OverRows(elem.Add, of), func(want func() float64) rewrite.Pattern {
			return func(v graph.Value) bool { return rewrite.IsClose(factor, want(), v.DType()) }
		}
		return rewrite.Reshaped(rewrite.Either(
			rewrite.All(rewrite.Applied(elem.Div, sum, r.AnyNumber(&factor)), is(func() float64 { return float64(x.Dim(-1)) })),
			rewrite.All(rewrite.Applied(elem.Mul, sum, r.AnyNumber(&factor)), is(func() float64 { return 1 / float64(x.Dim(-1)) })),
		))
	}
	centring := rewrite.All(rewrite.Capture(&centred), rewrite.Applied(elem.Sub, rewrite.Capture(&x), rewrite.PerRow(mean(rewrite.Same(&x)))))
	variance := rewrite.Reshaped(rewrite.Applied(elem.Add, mean(rewrite.Applied(elem.Mul, rewrite.Same(&centred), rewrite.Same(&centred))), r.AnyNumber(&epsilon)))
	normal := rewrite.Either(
		rewrite.Applied(elem.Div, centring, rewrite.PerRow(rewrite.Applied(elem.Sqrt, variance))),
		rewrite.Applied(elem.Mul, centring, rewrite.PerRow(rewrite.Applied(elem.Rsqrt, variance))),
	)
	// The nodes come in order, so what a scale or a bias applies to has been recognised already.
	var norm layerNorm
	found := map[graph.Value]layerNorm{}
	normed := func(v graph.Value) (ok bool) { norm, ok = found[v]; return ok && r.Private(v) }
	isScaled := func(want bool) rewrite.Pattern {
		return func(graph.Value) bool { return (norm.scale.Node() != nil) == want }
	}
	scaled := rewrite.Applied(elem.Mul, rewrite.All(normed, isScaled(false)), rewrite.All(rewrite.SameInEachRow, rewrite.Capture(&scale)))
	shifted := rewrite.Applied(elem.Add, rewrite.All(normed, isScaled(true)), rewrite.All(rewrite.SameInEachRow, rewrite.Capture(&bias)))
	return func(n *graph.Node) graph.Value {
		switch v := n.Result(0); {
		case shifted(v):
			return ops.LayerNorm(norm.x, norm.scale, rewrite.FirstRow(r.Value(bias)), norm.epsilon)
		case scaled(v):
			norm.scale = rewrite.FirstRow(r.Value(scale))
			found[v] = norm
			return ops.LayerNorm(norm.x, norm.scale, 0, norm.epsilon)
		case normal(v):
			found[v] = layerNorm{x: r.Value(x), epsilon: epsilon}
			return ops.LayerNorm(r.Value(x), 1, 0, epsilon)
		default:
			return graph.Value{}
		}
	}
}

func recogniseSoftmax(r *rewrite.Rewriter) rewrite.Rule {
	var x, exponentials graph.Value
	largest := rewrite.OverRows(elem.Max, rewrite.Same(&x))
	largest = rewrite.Either(largest, rewrite.Applied(elem.Max, largest, r.Number(math.Inf(-1))))
	softmax := rewrite.Applied(elem.Div,
		rewrite.All(rewrite.Capture(&exponentials), rewrite.Applied(elem.Exp, rewrite.Applied(elem.Sub, rewrite.Capture(&x), rewrite.PerRow(largest)))),
		rewrite.PerRow(rewrite.OverRows(elem.Add, rewrite.Same(&exponentials))))
	return func(n *graph.Node) graph.Value {
		if !softmax(n.Result(0)) {
			return graph.Value{}
		}
		return ops.Softmax(r.Value(x), -1)
	}
}
