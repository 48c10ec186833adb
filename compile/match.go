package compile

import (
	"math"
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/fold"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/strided"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

// pattern reports whether a value has some form, and may capture parts of it.
type pattern func(graph.Value) bool

func opOf[T any](v graph.Value) (T, bool) {
	op, ok := v.Node().Op().(T)
	return op, ok
}

func capture(into *graph.Value) pattern {
	return func(v graph.Value) bool { *into = v; return true }
}

// same matches what an earlier part of the pattern captured.
func same(as *graph.Value) pattern { return func(v graph.Value) bool { return v == *as } }

func all(patterns ...pattern) pattern {
	return func(v graph.Value) bool { return !slices.ContainsFunc(patterns, func(p pattern) bool { return !p(v) }) }
}

func either(patterns ...pattern) pattern {
	return func(v graph.Value) bool { return slices.ContainsFunc(patterns, func(p pattern) bool { return p(v) }) }
}

// applied matches an elementwise function, with its operands in either order if that makes no difference.
func applied(f elem.Func, operands ...pattern) pattern {
	return func(v graph.Value) bool {
		if op, ok := opOf[prim.Elementwise](v); !ok || op.Func != f {
			return false
		}
		a, b := v.Node().Operand(0), v.Node().Operand(1)
		if len(operands) == 1 {
			return operands[0](a)
		}
		if len(operands) == 3 {
			return operands[0](a) && operands[1](b) && operands[2](v.Node().Operand(2))
		}
		commutes := f == elem.Add || f == elem.Mul || f == elem.Max || f == elem.Min
		return (operands[0](a) && operands[1](b)) || (commutes && operands[0](b) && operands[1](a))
	}
}

// private matches a value that only one node reads, so that fusing it into that node computes nothing twice.
func (r *rewriter) private(v graph.Value) bool { return r.onlyReader(v) != nil }

// anyNumber matches a value whose elements are all one known number.
func (r *rewriter) anyNumber(into *float64) pattern {
	return func(v graph.Value) (ok bool) {
		*into, ok = r.known.Uniform(v)
		return ok
	}
}

// isClose reports whether a number is another as closely as a dtype can give it. Exporters write f32 constants at best.
func isClose(got, want float64, dtype tensor.DType) bool {
	tolerance := 0x1p-52
	if dtype != tensor.F64 && want != math.Trunc(want) {
		tolerance = 0x1p-23
	}
	return got == want || (math.Abs(got-want) <= tolerance*math.Abs(want) && !math.IsInf(want, 0))
}

func (r *rewriter) number(want float64) pattern {
	return func(v graph.Value) bool {
		got, ok := r.known.Uniform(v)
		return ok && isClose(got, want, v.DType())
	}
}

// magnitudesWithin matches a view of known numbers, each of which is zero or has a magnitude from low to high.
func (r *rewriter) magnitudesWithin(low, high float64) pattern {
	return func(v graph.Value) bool {
		for is[prim.View](v.Node()) {
			v = v.Node().Operand(0)
		}
		numbers, err := fold.Elements[float64](&r.known, v)
		outside := func(x float64) bool { return x != 0 && !(low <= math.Abs(x) && math.Abs(x) <= high) }
		return err == nil && !slices.ContainsFunc(numbers, outside)
	}
}

// scaled matches x × factor and x / (1/factor).
func (r *rewriter) scaled(x pattern, factor float64) pattern {
	return either(applied(elem.Mul, x, r.number(factor)), applied(elem.Div, x, r.number(1/factor)))
}

// origin returns the value under a chain of views, and the strides with which v shows it if it is contiguous.
func origin(v graph.Value) (graph.Value, tensor.Layout) {
	op, ok := opOf[prim.View](v)
	if !ok {
		return v, typeOf(v).RowMajor()
	}
	root, layout := origin(v.Node().Operand(0))
	strides, offset, ok := op.Strides(layout)
	if !ok || offset != 0 {
		return v, typeOf(v).RowMajor()
	}
	return root, tensor.Layout{Type: typeOf(v), Strides: strides}
}

// reshaped matches a value that is x under any dims.
func reshaped(x pattern) pattern {
	return func(v graph.Value) bool {
		for is[prim.Reshape](v.Node()) {
			v = v.Node().Operand(0)
		}
		if !is[prim.View](v.Node()) {
			return x(v)
		}
		root, layout := origin(v)
		return layout.IsContiguous() && root.Len() == v.Len() && x(root)
	}
}

// perRow matches a value that repeats one element of x along each of its rows.
func perRow(x pattern) pattern {
	return func(v graph.Value) bool {
		root, layout := origin(v)
		last := v.Rank() - 1
		return last >= 0 && layout.Strides[last] == 0 && root.Len()*v.Dim(last) == v.Len() &&
			strided.NewWalk(layout.Dims[:last], layout.Strides[:last], 1).IsDense(1) && x(root)
	}
}

// overRows matches a reduction of x along its last axis.
func overRows(f elem.Func, x pattern) pattern {
	return reshaped(func(v graph.Value) bool {
		op, ok := opOf[prim.Reduce](v)
		return ok && op.Func == f && slices.Equal(op.Axes, []int{v.Rank()}) && x(v.Node().Operand(0))
	})
}

// sameInEachRow matches a value whose rows are all the same.
func sameInEachRow(v graph.Value) bool {
	if !is[prim.View](v.Node()) {
		return v.Rank() > 0 && v.Len() > 0 && v.Len() == v.Dim(-1)
	}
	_, layout := origin(v)
	return v.Rank() > 0 && v.Len() > 0 && strided.NewWalk(layout.Dims[:v.Rank()-1], layout.Strides[:v.Rank()-1], 1).IsUniform()
}

// firstRow returns the first row of a value as a vector.
func firstRow(v graph.Value) graph.Value {
	if op, ok := opOf[prim.Broadcast](v); ok && slices.Equal(op.Axes, []int{v.Rank() - 1}) && v.Node().Operand(0).Len() == v.Dim(-1) {
		return v.Node().Operand(0)
	}
	limit := slices.Repeat([]int{1}, v.Rank())
	limit[v.Rank()-1] = v.Dim(-1)
	return ops.Reshape(ops.Slice(v, make([]int, v.Rank()), limit, nil), v.Dim(-1))
}
