package recurrence

import (
	"slices"

	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/fold"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/tensor"
)

// terms has a list for each step of a reduction, with an element for each result.
type terms [][]element

// termsOf lists the elements of x along some axes, for results that have its other axes and are in an order.
func termsOf(x value, axes, order []int) terms {
	firsts := shape.Pick(x.along(shape.Others(x.Rank(), axes)), order)
	return termsAt(x.elements, firsts, x.along(axes))
}

func termsAt(elements []element, firsts, steps []int) terms {
	t := make(terms, len(steps))
	for i, step := range steps {
		t[i] = []element{}
		if len(firsts) > 0 {
			t[i] = shape.Pick(elements[step:], firsts)
		}
	}
	return t
}

// flat joins the lists, one after another, or else result by result.
func (t terms) flat(byResult bool) []element {
	if !byResult {
		return slices.Concat(t...)
	}
	all := make([]element, 0, len(t)*len(t[0]))
	for result := range t[0] {
		for _, list := range t {
			all = append(all, list[result])
		}
	}
	return all
}

// set undoes flat.
func (t terms) set(all []element, byResult bool) {
	results := len(all) / len(t)
	for i := range t {
		t[i] = make([]element, results)
		for result := range results {
			if byResult {
				t[i][result] = all[result*len(t)+i]
			} else {
				t[i][result] = all[i*results+result]
			}
		}
	}
}

// combine reduces terms by halves. byResult suits those of which each result's lie side by side.
func (e *emitter) combine(f elem.Func, dtype tensor.DType, t terms, byResult bool) []element {
	for len(t) > 1 {
		half, rest := len(t)/2, (len(t)+1)/2
		t[:half].set(e.apply(f, dtype, t[:half].flat(byResult), t[rest:].flat(byResult)), byResult)
		t = t[:rest]
	}
	return t[0]
}

func identities(f elem.Func, dtype tensor.DType, n int) []element {
	data, _ := fold.Identity(f, dtype).Bytes() // one element is contiguous
	return slices.Repeat(constants(dtype, data), n)
}

// converted returns a value in another dtype.
func (e *emitter) converted(x value, to tensor.DType) value {
	if x.DType == to {
		return x
	}
	return e.elementwise(elem.Convert, form{tensor.Type{DType: to, Dims: x.Dims}, x.itemAxis}, []value{x})
}

// endsWith reports whether a value's registers run along one of some axes.
func (f form) endsWith(axes []int) bool { return f.itemAxis < 0 && slices.Contains(axes, f.Rank()-1) }

func (e *emitter) reduce(op prim.Reduce, out form, x value) value {
	order, dtype := e.order(out), elem.Computed(x.DType)
	if x.Len() == 0 {
		return out.from(order, identities(op.Func, out.DType, out.Len()))
	}
	totals := e.combine(op.Func, dtype, termsOf(e.converted(x, dtype), op.Axes, order), x.endsWith(op.Axes))
	if op.Func == elem.Add && dtype.IsFloat() { // a sum starts from +0, and so is never -0
		totals = e.apply(elem.Add, dtype, totals, identities(elem.Add, dtype, len(totals)))
	}
	return out.from(order, e.convert(totals, out.DType))
}

func (e *emitter) dot(op prim.Dot, out form, lhs, rhs value) value {
	order, dtype := e.order(out), elem.Computed(out.DType)
	if lhs.Len() == 0 || rhs.Len() == 0 {
		return out.from(order, identities(elem.Add, out.DType, out.Len()))
	}
	depth := shape.Count(shape.Pick(lhs.Dims, op.LHSContract))
	if depth*out.Len() > machine.MostLoopMultiplyAdds {
		refuse("it multiplies a %v by a %v", lhs.Type, rhs.Type)
	}
	lhsFree, rhsFree := op.Free(lhs.Rank(), rhs.Rank())
	factors := func(x value, batch, free, contract []int, before int) terms {
		strides, own := make([]int, out.Rank()), shape.RowMajor(x.Dims)
		copy(strides, shape.Pick(own, batch))
		copy(strides[len(batch)+before:], shape.Pick(own, free))
		return termsAt(e.converted(x, dtype).elements, shape.Pick(offsets(out.Dims, strides), order), x.along(contract))
	}
	left, right := factors(lhs, op.LHSBatch, lhsFree, op.LHSContract, 0), factors(rhs, op.RHSBatch, rhsFree, op.RHSContract, len(lhsFree))

	// Partial sums fill the lanes of one result, or else hide one another's latency.
	lanes := e.b.Lanes(dtype)
	byResult := out.itemAxis < 0 && 2*depth >= lanes &&
		((lhs.Len() > rhs.Len() && lhs.endsWith(op.LHSContract)) || (rhs.Len() > lhs.Len() && rhs.endsWith(op.RHSContract))) &&
		(lhs.elements[0].varies() && rhs.elements[0].varies())
	parts := max(1, machine.PartialSumRegisters*lanes/out.Len())
	if byResult {
		parts = lanes
	}
	sums := slices.Repeat(terms{identities(elem.Add, dtype, out.Len())}, min(parts, depth))
	for start := 0; start < depth; start += len(sums) {
		n := min(len(sums), depth-start)
		x, y, z := left[start:][:n].flat(byResult), right[start:][:n].flat(byResult), sums[:n].flat(byResult)
		if dtype.IsFloat() {
			sums[:n].set(e.apply(elem.MulAdd, dtype, x, y, z), byResult)
		} else {
			sums[:n].set(e.apply(elem.Add, dtype, e.apply(elem.Mul, dtype, x, y), z), byResult)
		}
	}
	return out.from(order, e.convert(e.combine(elem.Add, dtype, sums, byResult), out.DType))
}

// argReduce finds the extreme, and then the lowest index at which it or a NaN stands.
func (e *emitter) argReduce(op prim.ArgReduce, out form, x value) value {
	order, axes := e.order(out), []int{op.Axis}
	if x.Len() == 0 {
		return out.from(order, identities(elem.Add, out.DType, out.Len()))
	}
	t, byResult := termsOf(x, axes, order), x.endsWith(axes)
	all, extreme, places := t.flat(byResult), e.combine(op.Func, x.DType, slices.Clone(t), byResult), make(terms, len(t))
	found := e.apply(elem.Equal, tensor.Bool, all, slices.Repeat(terms{extreme}, len(t)).flat(byResult))
	if x.DType.IsFloat() {
		found = e.apply(elem.Or, tensor.Bool, found, e.apply(elem.NotEqual, tensor.Bool, all, all))
	}
	for i := range places {
		places[i] = slices.Repeat([]element{{bits: uint64(i), dtype: tensor.I32}}, out.Len())
	}
	places.set(e.apply(elem.Select, tensor.I32, found, places.flat(byResult), identities(elem.Min, tensor.I32, len(all))), byResult)
	return out.from(order, e.convert(e.combine(elem.Min, tensor.I32, places, byResult), out.DType))
}

// refuseHalves leaves to the general plans the bodies whose totals they may keep in another precision.
func refuseHalves(op string, x value) {
	if elem.Computed(x.DType) != x.DType {
		refuse("it has a %s of %v", op, x.DType)
	}
}

func (e *emitter) reduceBy(op prim.ReduceBy, out form, in []value) []value {
	n, order := len(in)/2, e.order(out)
	operands, totals := make([]terms, n), make([][]element, n)
	for i, x := range in[:n] {
		refuseHalves(op.Name(), x)
		operands[i], totals[i] = termsOf(e.small(x), op.Axes, order), slices.Repeat(e.small(in[n+i]).elements, out.Len())
	}
	for step := range operands[0] {
		for _, t := range operands {
			totals = append(totals, t[step])
		}
		totals = e.evaluate(op.Body, totals)
	}
	results := make([]value, n)
	for i := range results {
		out.DType = in[n+i].DType
		results[i] = out.from(order, totals[i])
	}
	return results
}

func (e *emitter) cumulative(op prim.Cumulative, x value) value {
	refuseHalves(op.Name(), x)
	if x.Len() == 0 {
		return x
	}
	body, dtype := op.Body, x.DType
	if f := body.Reduction(); dtype == tensor.F32 && (f == elem.Add || f == elem.Mul) {
		body, dtype = prim.Combiner(f, tensor.F64), tensor.F64
	}
	axes := []int{op.Axis}
	t := termsOf(e.converted(x, dtype), axes, shape.Range(0, x.Len()/x.Dims[op.Axis]))
	for i := 1; i < len(t); i++ {
		t[i] = e.evaluate(body, t[i-1:i+1])[0]
	}
	return x.from(x.along(append(axes, shape.Others(x.Rank(), axes)...)), e.convert(t.flat(false), x.DType))
}
