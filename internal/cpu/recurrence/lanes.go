package recurrence

import (
	"encoding/binary"
	"slices"

	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/internal/jit/vmath"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/tensor"
)

// register holds some elements.
type register struct {
	vmath.Value
	lanes  int  // or 0, for one element in all of them
	varies bool // with the iteration; the builder lifts the rest out of the loop
}

// element is a lane of a register, or without one a constant.
type element struct {
	register *register
	bits     uint64 // of a constant, extended by its sign
	lane     int32
	dtype    tensor.DType
}

func (x element) isUniform() bool { return x.register == nil || x.register.lanes == 0 }
func (x element) varies() bool    { return x.register != nil && x.register.varies }

func integer(n int) element { return element{bits: uint64(n), dtype: tensor.I64} }

// constants returns the elements that some bytes hold.
func constants(dtype tensor.DType, data []byte) []element {
	elements, spare := make([]element, 0, len(data)/dtype.Size()), 64-8*dtype.Size()
	for part := range slices.Chunk(data, dtype.Size()) {
		var word [8]byte
		copy(word[:], part)
		bits := binary.LittleEndian.Uint64(word[:])
		if dtype.IsInteger() && dtype.IsSigned() {
			bits = uint64(int64(bits<<spare) >> spare)
		}
		elements = append(elements, element{bits: bits, dtype: dtype})
	}
	return elements
}

// elementsOf returns the first n elements of a register, or the one that it has in all lanes.
func elementsOf(v vmath.Value, n int, varies bool) []element {
	r, elements := &register{v, n, varies}, make([]element, max(n, 1))
	for lane := range elements {
		elements[lane] = element{register: r, lane: int32(lane), dtype: v.DType()}
	}
	return elements
}

// scalar returns an element in all the lanes of a register.
func (e *emitter) scalar(x element) vmath.Value {
	switch {
	case x.register == nil:
		return vmath.OfBits(x.dtype, e.b.Bits(vmath.BitsType(x.dtype), x.bits))
	case x.register.lanes == 0:
		return x.register.Value
	}
	e.countShuffle(x.varies())
	return vmath.OfBits(x.dtype, x.register.Bits().Lane(int(x.lane)))
}

func (e *emitter) countShuffle(varies bool) {
	if varies {
		e.shuffles++
		e.instructions++
	}
}

// pack brings elements into the first lanes of one register. If they are all the same, it is uniform.
func (e *emitter) pack(elements []element) vmath.Value {
	first, n := elements[0], len(elements)
	if !slices.ContainsFunc(elements, func(x element) bool { return x != first }) {
		return e.scalar(first)
	}
	var sources []*register
	inPlace := true
	for lane, x := range elements {
		if !slices.Contains(sources, x.register) {
			sources = append(sources, x.register)
		}
		inPlace = inPlace && (x.isUniform() || int(x.lane) == lane)
	}
	if len(sources) == 1 && inPlace && first.register != nil && first.register.lanes == n {
		return first.register.Value
	}
	width := e.b.Lanes(first.dtype)
	whole := func(source *register) jit.Vec {
		if source == nil {
			return e.constantLanes(elements)
		}
		return source.Bits().WithLanes(width)
	}
	laneOf := func(lane int) int {
		if elements[lane].isUniform() {
			return lane
		}
		return int(elements[lane].lane)
	}
	packed, varies := whole(sources[0]), slices.ContainsFunc(elements, element.varies)
	if len(sources) == 1 && !inPlace {
		e.countShuffle(varies)
		packed = packed.Shuffle(packed, func(lane int) int { return laneOf(min(lane, n-1)) })
	}
	for i, source := range sources[1:] {
		e.countShuffle(varies)
		packed = packed.Shuffle(whole(source), func(lane int) int {
			switch {
			case lane < n && elements[lane].register == source:
				return width + laneOf(lane)
			case lane < n && elements[lane].register == sources[0] && i == 0:
				return laneOf(lane)
			default:
				return lane
			}
		})
	}
	return vmath.OfBits(first.dtype, packed.WithLanes(n))
}

// constantLanes returns a whole register with the constants among some elements in their lanes.
func (e *emitter) constantLanes(elements []element) jit.Vec {
	dtype, data := vmath.BitsType(elements[0].dtype), make([]byte, e.b.Target().VectorBytes()+8)
	for lane, x := range elements {
		binary.LittleEndian.PutUint64(data[lane*dtype.Size():], x.bits)
	}
	return e.b.Load(dtype, jit.Table(e.b, data[:len(data)-8]), jit.Whole(e.b.Lanes(dtype)))
}

// isCheap reports whether a function costs less on each of a few scalars than shuffling them together would.
func isCheap(f elem.Func) bool {
	switch f {
	case elem.Convert, elem.Not, elem.And, elem.Or, elem.Xor, elem.Select, elem.ShiftLeft, elem.ShiftRightLogical, elem.ShiftRightArithmetic:
		return true
	default:
		return f.Cost() == 1 || f.IsComparison()
	}
}

// apply computes a function of lists of elements, in their order, and once for operands that repeat.
func (e *emitter) apply(f elem.Func, to tensor.DType, operands ...[]element) []element {
	n := len(operands[0])
	if n == 0 {
		return []element{}
	}
	if dtype := operands[len(operands)-1][0].dtype; to.IsComplex() || !vmath.Supports(f, dtype) {
		refuse("it has a %v of %v", f, dtype)
	}
	e.spend(n)
	distinct, places := withoutRepeats(operands)
	count, width := len(distinct[0]), e.b.Lanes(to)
	scalars := count <= machine.FewScalars && isCheap(f)
	for _, list := range distinct {
		width = min(width, e.b.Lanes(list[0].dtype))
		scalars = scalars && !slices.ContainsFunc(list, func(x element) bool { return !x.isUniform() })
	}
	if scalars {
		width = 1
	}
	results, parts := make([]element, 0, count), make([][]element, len(distinct))
	for start := 0; start < count; start += width {
		for i, list := range distinct {
			parts[i] = list[start:min(start+width, count)]
		}
		results = append(results, e.applyInRegister(f, to, parts)...)
	}
	return shape.Pick(results, places)
}

// withoutRepeats returns the distinct tuples of some lists, and where among those each tuple is.
func withoutRepeats(lists [][]element) (distinct [][]element, places []int) {
	distinct, places = make([][]element, len(lists)), make([]int, len(lists[0]))
	seen := make(map[[3]element]int, len(places))
	for i := range places {
		var tuple [3]element
		for j, list := range lists {
			tuple[j] = list[i]
		}
		place, ok := seen[tuple]
		if !ok {
			place = len(seen)
			seen[tuple] = place
			for j := range lists {
				distinct[j] = append(distinct[j], tuple[j])
			}
		}
		places[i] = place
	}
	return distinct, places
}

func (e *emitter) applyInRegister(f elem.Func, to tensor.DType, operands [][]element) []element {
	n, varies, packed := len(operands[0]), false, make([]vmath.Value, len(operands))
	for i, list := range operands {
		packed[i], varies = e.pack(list), varies || slices.ContainsFunc(list, element.varies)
	}
	before := e.b.Size()
	result := vmath.Apply(f, to, packed...)
	if varies {
		e.instructions += (e.b.Size() - before) * max(1, machine.SlowInstruction*prim.Count(f == elem.Div, f == elem.Sqrt, f == elem.Rem))
	}
	if n == 1 {
		n = 0
	}
	return elementsOf(result, n, varies)
}

func (e *emitter) convert(elements []element, to tensor.DType) []element {
	if len(elements) == 0 || elements[0].dtype == to {
		return elements
	}
	return e.apply(elem.Convert, to, elements)
}

// evaluate applies an expression to lists of elements.
func (e *emitter) evaluate(expr prim.Expr, operands [][]element) [][]element {
	values := slices.Clone(operands)
	for _, step := range expr.Steps {
		if step.Func == elem.None && !step.DType.IsComplex() {
			values = append(values, slices.Repeat(constants(step.DType, []byte(step.Literal)), len(operands[0])))
		} else {
			values = append(values, e.apply(step.Func, step.DType, shape.Pick(values, step.Args[:step.Func.Arity()])...))
		}
	}
	return shape.Pick(values, expr.Results)
}
