package vmath

import (
	"math"
	"math/big"
	"sync"

	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/tensor"
)

// The first parts of π/2, in each dtype.
const (
	singleQuarter, singleQuarterRest = 0x1.921fb6p0, -0x1.777a5cp-25
	doubleQuarter, doubleQuarterRest = 0x1.921fb54442d18p0, 0x1.1a62633145c07p-54
)

// reduceAngle returns a whole k, and an r within about π/4 of zero, such that x = kπ/2 + r up to whole turns.
// Unless it is to be precise, r has only its high part.
func reduceAngle(x jit.Vec, precise bool) (k jit.Vec, r pair) {
	parts := byType(x,
		[3]float64{singleQuarter, singleQuarterRest, math.Pi/2 - singleQuarter - singleQuarterRest},
		[3]float64{doubleQuarter, doubleQuarterRest, math.Pi/2 - doubleQuarter - doubleQuarterRest})
	k = x.Times(2 / math.Pi).RoundEven()
	first := k.MulAdd(x.Const(-parts[0]), x) // exact
	r = pair{k.MulAdd(x.Const(-parts[2]), k.MulAdd(x.Const(-parts[1]), first)), x.Const(0).Spread(x.Lanes())}
	if precise {
		r = exactProduct(k, x.Const(-parts[1])).plus(first)
		r = orderedSum(r.high, k.MulAdd(x.Const(-parts[2]), r.low))
	}

	// Beyond this, three parts of π/2 are too few, or k is too far off.
	huge := x.Abs().Above(byType(x, 0x1p16, 0x1p40))
	results := [3]*jit.Var[jit.Vec]{jit.NewVar(k), jit.NewVar(r.high), jit.NewVar(r.low)}
	x.Builder().If(huge.Any(), func() {
		for i, v := range reduceHugeAngles(x) {
			results[i].Set(huge.Select(v, results[i].Get()))
		}
	})
	return results[0].Get(), pair{results[1].Get(), results[2].Get()}
}

// reduceHugeAngles returns k and the two parts of r. It loops over x in memory, a register of f64 at a time, so that this
// rare case takes little code and few registers.
func reduceHugeAngles(x jit.Vec) (results [3]jit.Vec) {
	b, dtype, step := x.Builder(), x.DType(), jit.Whole(x.Builder().Lanes(tensor.F64))
	all := jit.Whole(max(1, (x.Lanes()+step.Lanes-1)/step.Lanes) * step.Lanes)
	bytes := all.Lanes * dtype.Size()
	memory := b.Scratch(len(results) * bytes)
	b.Store(dtype, memory, all, x.Const(0))
	b.Store(dtype, memory, jit.Whole(max(x.Lanes(), 1)), x)
	b.For(b.Const(0), b.Const(bytes), step.Lanes*dtype.Size(), func(offset jit.Int) {
		at := memory.Add(offset)
		k, r := payneHanek(b.Load(dtype, at, step).Convert(tensor.F64))
		high := r.high.Convert(dtype)
		low := r.high.Sub(high.Convert(tensor.F64)).Add(r.low)
		for i, v := range []jit.Vec{k, high, low} {
			b.Store(dtype, at.Plus(i*bytes), step, v.Convert(dtype))
		}
	})
	for i := range results {
		if x.Lanes() == 0 {
			results[i] = b.Broadcast(dtype, memory.Plus(i*bytes))
		} else {
			results[i] = b.Load(dtype, memory.Plus(i*bytes), jit.Whole(x.Lanes()))
		}
	}
	return results
}

// An f64 from 2¹⁶ up is a whole number of under 69 bits, times 2 to a power of firstPower + 16g, where g is its group.
const (
	firstPower = -48
	groups     = 64
	pieces     = 4
)

// quartersOfPowers holds, for each group, its power of two in quarter turns, less whole turns, in pieces of 53 bits.
var quartersOfPowers = sync.OnceValue(func() []float64 {
	digits, _ := new(big.Int).SetString(twoOverPi, 16)
	table := make([]float64, 0, groups*pieces)
	for g := range groups {
		for piece := range pieces {
			last := 2 - 53*(piece+1) // the power of two of the piece's last bit
			bits := new(big.Int).Rsh(digits, uint(4*len(twoOverPi)-firstPower-16*g+last))
			table = append(table, math.Ldexp(float64(bits.And(bits, big.NewInt(1<<53-1)).Int64()), last))
		}
	}
	return table
})

// payneHanek reduces an f64 of at least 2¹⁶, by multiplying it with just those bits of 2/π that matter at its size.
func payneHanek(x jit.Vec) (k jit.Vec, r pair) {
	const firstExponent = 1023 + 52 + firstPower // as it is stored
	b, exponent := x.Builder(), x.Abs().Unsigned().ShiftRight(52).Signed()
	group := exponent.Plus(-firstExponent).Max(exponent.Const(0)).Unsigned().ShiftRight(4).Signed()
	whole := x.Signed().Sub(group.ShiftLeft(4).Plus(firstPower).ShiftLeft(52)).Bitcast(tensor.F64)
	whole = IsFinite(x).Select(whole, x.Const(math.NaN()))
	table := jit.Table(b, quartersOfPowers())
	product := func(piece int) pair {
		return exactProduct(whole, b.Gather(tensor.F64, table.Plus(8*piece), group.ShiftLeft(2)))
	}
	lessTurns := func(quarters jit.Vec) jit.Vec { return quarters.Times(0.25).RoundEven().MulAdd(x.Const(-4), quarters) }

	// Only the first three terms reach to whole quarters. Up to 61 bits may then cancel.
	first, second := product(0), product(1)
	partial := exactSum(lessTurns(first.high), lessTurns(first.low))
	sum := exactSum(partial.high, lessTurns(second.high))
	k = sum.high.RoundEven()
	third := product(2)
	rest := exactSum(sum.high.Sub(k), sum.low).plus(partial.low).plus(second.low).plus(third.high)
	rest = exactSum(rest.high, rest.low.Add(third.low.Add(product(3).high)))
	r = rest.times(pair{x.Const(doubleQuarter), x.Const(doubleQuarterRest)})
	return k, orderedSum(r.high, r.low)
}
