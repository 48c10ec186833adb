package rowwise

import (
	"math"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/tensor"
)

// interval holds the numbers from low to high, and perhaps NaN. An infinite end is a value that can occur.
type interval struct {
	low, high float64
	nan       bool
}

var anything = interval{math.Inf(-1), math.Inf(1), true}

// moderate is taken to bound products and weights. Past it, f32 cannot tell scores apart that differ by 1, so a
// softmax has no meaning. A penalty of -1e9 therefore hides a key, and one of -10000 is not shown to.
const moderate = 1 << 24

// moderateF16 is the same for f16.
const moderateF16 = 1 << 11

func point(x float64) interval { return interval{low: x, high: x} }

func around(elements ...float64) interval {
	if len(elements) == 0 {
		return point(0)
	}
	all := point(elements[0])
	for _, x := range elements {
		all.low, all.high = min(all.low, x), max(all.high, x)
	}
	if math.IsNaN(all.low) {
		return anything
	}
	return all
}

// ordinary returns the bounds of data of which nothing else is known.
func ordinary(dtype tensor.DType) interval {
	bits := 8 * dtype.Size()
	switch {
	case dtype == tensor.Bool:
		return interval{low: 0, high: 1}
	case dtype.IsUnsigned():
		return interval{low: 0, high: math.Ldexp(1, bits) - 1}
	case dtype.IsInteger():
		return interval{low: -math.Ldexp(1, bits-1), high: math.Ldexp(1, bits-1) - 1}
	case dtype == tensor.F16:
		return interval{low: -moderateF16, high: moderateF16}
	default:
		return interval{low: -moderate, high: moderate}
	}
}

// fit returns what becomes of exact bounds in a dtype, which rounds floats and wraps integers.
func (a interval) fit(dtype tensor.DType) interval {
	const exact = 1 << 52 // float64 holds every integer up to here
	switch all := ordinary(dtype); {
	case dtype.IsComplex():
		return anything
	case dtype.IsFloat():
		return interval{rounded(a.low, dtype), rounded(a.high, dtype), a.nan}
	case a.nan || a.low < max(all.low, -exact) || a.high > min(all.high, exact):
		return all
	default:
		return interval{low: math.Trunc(a.low), high: math.Trunc(a.high)}
	}
}

// rounded leaves alone a number that would overflow, since bounds grow far faster than the values in them.
func rounded(x float64, dtype tensor.DType) float64 {
	if dtype == tensor.F64 || math.Abs(x) > math.MaxFloat32 {
		return x
	}
	y := float32(x)
	switch dtype {
	case tensor.F16:
		y = tensor.NewFloat16(y).Float32()
	case tensor.BF16:
		y = tensor.NewBFloat16(y).Float32()
	}
	if math.IsInf(float64(y), 0) {
		return x
	}
	return float64(y)
}

func (a interval) isFinite() bool { return !a.nan && !math.IsInf(a.low, 0) && !math.IsInf(a.high, 0) }

func (a interval) holds(x float64) bool { return a.low <= x && x <= a.high }

func union(a, b interval) interval {
	return interval{min(a.low, b.low), max(a.high, b.high), a.nan || b.nan}
}

// corners bounds a function that is monotonic in each operand. Finite operands are taken not to overflow.
func corners(f func(x, y float64) float64, a, b interval) interval {
	all := around(f(a.low, b.low), f(a.low, b.high), f(a.high, b.low), f(a.high, b.high))
	all.nan = all.nan || a.nan || b.nan
	if a.isFinite() && b.isFinite() {
		saturated := func(x float64) float64 { return max(-math.MaxFloat64, min(x, math.MaxFloat64)) }
		all.low, all.high = saturated(all.low), saturated(all.high)
	}
	return all
}

func monotonic(f func(x float64) float64, a interval) interval {
	return corners(func(x, _ float64) float64 { return f(x) }, a, point(0))
}

func sum(a, b interval) interval {
	return corners(func(x, y float64) float64 { return x + y }, a, b)
}

func product(a, b interval) interval {
	all := corners(func(x, y float64) float64 { return x * y }, a, b)
	all.nan = all.nan || a.holds(0) && !b.isFinite() || b.holds(0) && !a.isFinite()
	return all
}

func negated(a interval) interval { return interval{-a.high, -a.low, a.nan} }

func magnitude(a interval) interval {
	all := monotonic(math.Abs, a)
	if a.holds(0) {
		all.low = 0
	}
	return all
}

// truth bounds a bool.
func truth(always, never bool) interval {
	switch {
	case always:
		return point(1)
	case never:
		return point(0)
	default:
		return interval{low: 0, high: 1}
	}
}

func not(a interval) interval { return interval{low: 1 - a.high, high: 1 - a.low} }

func compared(f elem.Func, a, b interval) interval {
	switch {
	case a.nan || b.nan:
		return truth(false, false)
	case f == elem.Equal:
		return truth(a == b && a.low == a.high, a.high < b.low || b.high < a.low)
	case f == elem.NotEqual:
		return not(compared(elem.Equal, a, b))
	case f == elem.Less:
		return truth(a.high < b.low, a.low >= b.high)
	case f == elem.Greater:
		return compared(elem.Less, b, a)
	case f == elem.LessEqual:
		return not(compared(elem.Less, b, a))
	default:
		return not(compared(elem.Less, a, b))
	}
}

func elementwiseBounds(n *graph.Node, f elem.Func, operand func(int) interval) interval {
	switch {
	case n.Operand(0).DType().IsComplex():
		return anything
	case f == elem.Select:
		return selectBounds(n, operand)
	case f.IsComparison():
		return compared(f, operand(0), operand(1))
	case f == elem.Mul && n.Operand(0) == n.Operand(1):
		return product(magnitude(operand(0)), magnitude(operand(0)))
	case f.Arity() == 2:
		return binaryBounds(f, n.Result(0).DType(), operand(0), operand(1))
	default:
		return unaryBounds(f, n.Result(0).DType(), operand(0))
	}
}

func selectBounds(n *graph.Node, operand func(int) interval) interval {
	switch operand(0) {
	case point(1):
		return operand(1)
	case point(0):
		return operand(2)
	}
	otherwise, test := operand(2), n.Operand(0).Node()
	// PyTorch's attention replaces the weights that are NaN.
	if op, ok := test.Op().(prim.Elementwise); ok && op.Func == elem.NotEqual && test.Operand(0) == n.Operand(2) && test.Operand(1) == n.Operand(2) {
		otherwise.nan = false
	}
	return union(operand(1), otherwise)
}

func binaryBounds(f elem.Func, dtype tensor.DType, a, b interval) interval {
	switch {
	case f == elem.Add:
		return sum(a, b)
	case f == elem.Sub:
		return sum(a, negated(b))
	case f == elem.Mul:
		return product(a, b)
	case f == elem.Min, f == elem.And && dtype == tensor.Bool:
		return corners(math.Min, a, b)
	case f == elem.Max, f == elem.Or && dtype == tensor.Bool:
		return corners(math.Max, a, b)
	case !dtype.IsFloat():
		return anything
	case f == elem.Div && !b.holds(0):
		return corners(func(x, y float64) float64 { return x / y }, a, b)
	case f == elem.Pow && b == point(2):
		return product(magnitude(a), magnitude(a))
	case f == elem.Pow && (a.low > 0 || b == point(3)):
		return corners(math.Pow, a, b)
	default:
		return anything
	}
}

func unaryBounds(f elem.Func, dtype tensor.DType, a interval) interval {
	switch {
	case f == elem.Convert && dtype == tensor.Bool:
		return compared(elem.NotEqual, a, point(0))
	case f == elem.Convert:
		return a
	case f == elem.Not && dtype == tensor.Bool:
		return not(a)
	case f == elem.Neg:
		return negated(a)
	case f == elem.Abs:
		return magnitude(a)
	case f == elem.ReLU:
		return corners(math.Max, a, point(0))
	case f == elem.Sqrt:
		return monotonic(math.Sqrt, a)
	case f == elem.Rsqrt && a.low > 0:
		return monotonic(func(x float64) float64 { return 1 / math.Sqrt(x) }, a)
	case f == elem.Log && a.low > 0:
		return monotonic(math.Log, a)
	case f == elem.Exp:
		return monotonic(math.Exp, a)
	case f == elem.Logistic:
		return interval{0, 1, a.nan}
	case f == elem.Tanh, f == elem.Erf, f == elem.Sign, f == elem.Sin, f == elem.Cos:
		return interval{-1, 1, !a.isFinite()}
	case (f == elem.GELU || f == elem.TanhGELU) && a.isFinite():
		return union(a, point(0))
	default:
		return anything
	}
}
