package compile

import (
	"math"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/backstage"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/lower"
	"github.com/plait-go/plait/ops"
)

// recogniseComposites finds the decomposed forms that exporters write, so that they get the composites' kernels.
func recogniseComposites(r *rewriter) rule {
	var x graph.Value
	recognise := firstOf(
		recogniseGELU(r, &x, applied(elem.Erf, r.scaled(capture(&x), 1/math.Sqrt2)), ops.GELU),
		recogniseGELU(r, &x, tanhOfCubic(r, &x), ops.TanhGELU),
		recogniseLayerNorm(r), recogniseSoftmax(r),
	)
	return func(n *graph.Node) graph.Value {
		if !is[prim.Elementwise](n) || !n.Result(0).DType().IsFloat() {
			return graph.Value{}
		}
		return recognise(n)
	}
}

// recogniseGELU matches x(1 + s)/2, in any order of its factors, where the pattern of s captures x.
func recogniseGELU(r *rewriter, x *graph.Value, s pattern, build func(graph.Value) graph.Value) rule {
	twiceCDF := all(r.private, applied(elem.Add, s, r.number(1)))
	gelu := either(
		r.scaled(applied(elem.Mul, twiceCDF, same(x)), 0.5),
		applied(elem.Mul, r.scaled(twiceCDF, 0.5), same(x)),
		applied(elem.Mul, twiceCDF, r.scaled(same(x), 0.5)),
	)
	return func(n *graph.Node) graph.Value {
		if !gelu(n.Result(0)) {
			return graph.Value{}
		}
		return build(r.value(*x))
	}
}

// tanhOfCubic matches tanh(√(2/π)(x + 0.044715x³)).
func tanhOfCubic(r *rewriter, x *graph.Value) pattern {
	cube := either(applied(elem.Pow, same(x), r.number(3)), applied(elem.Mul, applied(elem.Mul, same(x), same(x)), same(x)))
	return applied(elem.Tanh, r.scaled(applied(elem.Add, capture(x), r.scaled(cube, 0.044715)), math.Sqrt(2/math.Pi)))
}

// layerNorm is one without a bias, in the new graph. It may lack a scale too.
type layerNorm struct {
	x, scale graph.Value
	epsilon  float64
}

func recogniseLayerNorm(r *rewriter) rule {
	var x, centred, scale, bias graph.Value
	var epsilon float64
	mean := func(of pattern) pattern {
		var factor float64
		sum, is := overRows(elem.Add, of), func(want func() float64) pattern {
			return func(v graph.Value) bool { return isClose(factor, want(), v.DType()) }
		}
		return reshaped(either(
			all(applied(elem.Div, sum, r.anyNumber(&factor)), is(func() float64 { return float64(x.Dim(-1)) })),
			all(applied(elem.Mul, sum, r.anyNumber(&factor)), is(func() float64 { return 1 / float64(x.Dim(-1)) })),
		))
	}
	centring := all(capture(&centred), applied(elem.Sub, capture(&x), perRow(mean(same(&x)))))
	variance := reshaped(applied(elem.Add, mean(applied(elem.Mul, same(&centred), same(&centred))), r.anyNumber(&epsilon)))
	normal := either(
		applied(elem.Div, centring, perRow(applied(elem.Sqrt, variance))),
		applied(elem.Mul, centring, perRow(applied(elem.Rsqrt, variance))),
	)
	// The nodes come in order, so what a scale or a bias applies to has been recognised already.
	var norm layerNorm
	found := map[graph.Value]layerNorm{}
	normed := func(v graph.Value) (ok bool) { norm, ok = found[v]; return ok && r.private(v) }
	isScaled := func(want bool) pattern { return func(graph.Value) bool { return (norm.scale.Node() != nil) == want } }
	scaled := applied(elem.Mul, all(normed, isScaled(false)), all(sameInEachRow, capture(&scale)))
	shifted := applied(elem.Add, all(normed, isScaled(true)), all(sameInEachRow, capture(&bias)))
	return func(n *graph.Node) graph.Value {
		switch v := n.Result(0); {
		case shifted(v):
			return ops.LayerNorm(norm.x, norm.scale, firstRow(r.value(bias)), norm.epsilon)
		case scaled(v):
			norm.scale = firstRow(r.value(scale))
			found[v] = norm
			return ops.LayerNorm(norm.x, norm.scale, 0, norm.epsilon)
		case normal(v):
			found[v] = layerNorm{x: r.value(x), epsilon: epsilon}
			return ops.LayerNorm(r.value(x), 1, 0, epsilon)
		default:
			return graph.Value{}
		}
	}
}

func recogniseSoftmax(r *rewriter) rule {
	var x, exponentials graph.Value
	largest := overRows(elem.Max, same(&x))
	largest = either(largest, applied(elem.Max, largest, r.number(math.Inf(-1))))
	softmax := applied(elem.Div,
		all(capture(&exponentials), applied(elem.Exp, applied(elem.Sub, capture(&x), perRow(largest)))),
		perRow(overRows(elem.Add, same(&exponentials))))
	return func(n *graph.Node) graph.Value {
		if !softmax(n.Result(0)) {
			return graph.Value{}
		}
		return ops.Softmax(r.value(x), -1)
	}
}

func needsDecomposing(n *graph.Node) bool {
	return is[prim.Composite](n) && backstage.Of(new(lower.Cache)).NeedsDecomposing(n.Op(), graph.Types(n.Operands()))
}

// decompose replaces each composite that has no plan of its own by the ops that define it.
func decompose(r *rewriter) rule {
	return func(n *graph.Node) graph.Value {
		composite, ok := n.Op().(prim.Composite)
		if !ok || !needsDecomposing(n) {
			return graph.Value{}
		}
		r.decline(n, composite.Name()+" is decomposed, because it has no kernel for these operands")
		return composite.Decompose(r.operands(n))
	}
}
