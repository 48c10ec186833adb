package vmath

import (
	"math"

	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/tensor"
)

// Quotient returns x/y for integers, rounded towards zero. x/0 is -1, and the lowest over -1 wraps.
func Quotient(x, y jit.Vec) jit.Vec {
	var q jit.Vec
	if x.DType().Size() == 4 {
		// The quotient in f64 is too close to cross a whole number. It wraps as it goes by way of the lowest bits of a float.
		q = x.Convert(tensor.F64).Div(y.Convert(tensor.F64)).Trunc().Plus(0x1.8p52).Signed().Convert(x.DType())
	} else {
		q = wideQuotient(x.Abs().Unsigned(), y.Abs().Unsigned()).Bitcast(x.DType())
	}
	if x.DType() == tensor.I64 {
		q = x.Xor(y).Below(0).Select(q.Neg(), q)
	}
	return y.Is(0).Select(x.ConstBits(math.MaxUint64), q)
}

// wideQuotient divides u64 by two estimates in f64, of which neither is too high. Together they are at most one short.
func wideQuotient(x, y jit.Vec) jit.Vec {
	inverse := x.Builder().Number(tensor.F64, 1-0x1p-50).Div(y.Convert(tensor.F64))
	q := x.Convert(tensor.F64).Mul(inverse).Convert(tensor.U64)
	q = q.Add(x.Sub(q.Mul(y)).Convert(tensor.F64).Mul(inverse).Convert(tensor.U64))
	return q.Add(x.Sub(q.Mul(y)).GreaterEqual(y).Keep(x.Const(1)))
}

// shortQuotient is Quotient for integers of up to 16 bits, for which f32 is close enough.
func shortQuotient(x, y jit.Vec) jit.Vec {
	q := x.Signed().Convert(tensor.F32).Div(y.Signed().Convert(tensor.F32)).Convert(tensor.I32)
	return y.Is(0).Select(q.Const(-1), q).Bitcast(x.DType())
}

// integerPower truncates: a negative power is zero, unless the base is 1 or -1.
func integerPower(x, y jit.Vec) jit.Vec {
	lanes, first := max(x.Lanes(), y.Lanes()), x.Const(1)
	if x.DType().IsSigned() {
		negative := y.Below(0)
		first = negative.AndNot(x.Abs().Is(1)).Not().Keep(first)
		y = negative.Select(y.And(y.Const(1)), y)
	}
	result, base, bits := jit.NewVar(first.Spread(lanes)), jit.NewVar(x.Spread(lanes)), jit.NewVar(y.Unsigned())
	x.Builder().DoWhile(func() jit.Cond {
		result.Set(isOdd(bits.Get()).Select(result.Get().Mul(base.Get()), result.Get()))
		base.Set(base.Get().Mul(base.Get()))
		bits.Set(bits.Get().ShiftRight(1))
		return bits.Get().Is(0).Not().Any()
	})
	return result.Get()
}

// Popcount returns the number of ones in each integer, by summing ever wider fields.
func Popcount(x jit.Vec) jit.Vec {
	const everyOther, everyOtherPair, everyOtherNibble = 0x5555555555555555, 0x3333333333333333, 0x0f0f0f0f0f0f0f0f
	n := x.Unsigned()
	n = n.Sub(n.ShiftRight(1).And(n.ConstBits(everyOther)))
	n = n.And(n.ConstBits(everyOtherPair)).Add(n.ShiftRight(2).And(n.ConstBits(everyOtherPair)))
	n = n.Add(n.ShiftRight(4)).And(n.ConstBits(everyOtherNibble))
	for shift := 8; shift < 8*x.DType().Size(); shift *= 2 {
		n = n.Add(n.ShiftRight(shift))
	}
	return n.And(n.Const(0x7f)).Bitcast(x.DType())
}

// bitLength returns how many bits each unsigned integer needs, from its exponent as a float.
func bitLength(x jit.Vec) jit.Vec {
	float := byType(x, tensor.F32, tensor.F64)
	// Without the bit after the first, no rounding can reach the next power of two.
	exponent := x.AndNot(x.ShiftRight(1)).Convert(float).Unsigned().ShiftRight(jit.MantissaBits(float))
	return x.Is(0).Not().Keep(exponent.Sub(x.Const(float64(jit.ExponentBias(float) - 1))))
}

// ThreeFry returns Threefry-2x32 with 20 rounds, of a key and a counter of two words of u32 each.
func ThreeFry(key, counter [2]jit.Vec) [2]jit.Vec {
	const parity = 0x1bd11bda
	rotations := [2][4]int{{13, 15, 26, 6}, {17, 29, 16, 24}}
	keys := [3]jit.Vec{key[0], key[1], key[0].Xor(key[1]).Xor(key[0].Const(parity))}
	x, y := counter[0].Add(keys[0]), counter[1].Add(keys[1])
	for group := range 5 {
		for _, rotation := range rotations[group%2] {
			x = x.Add(y)
			y = y.RotateLeft(rotation).Xor(x)
		}
		x, y = x.Add(keys[(group+1)%3]), y.Add(keys[(group+2)%3].Plus(float64(group+1)))
	}
	return [2]jit.Vec{x, y}
}

func threeFryOfU64(key, counter jit.Vec) jit.Vec {
	words := func(x jit.Vec) [2]jit.Vec {
		return [2]jit.Vec{x.Convert(tensor.U32), x.ShiftRight(32).Convert(tensor.U32)}
	}
	result := ThreeFry(words(key), words(counter))
	return result[0].Convert(tensor.U64).Or(result[1].Convert(tensor.U64).ShiftLeft(32))
}

// wrap reduces integers to those of a dtype, which may be narrower than their lanes.
func wrap(x jit.Vec, dtype tensor.DType) jit.Vec {
	x = x.Convert(jit.Held(dtype))
	switch bits := 8 * dtype.Size(); {
	case bits >= 32:
		return x
	case dtype.IsSigned():
		return x.ShiftLeft(32 - bits).ShiftRight(32 - bits)
	default:
		return x.And(x.ConstBits(1<<bits - 1))
	}
}

// withSign returns the integer dtype of the same size that is signed, or not.
func withSign(dtype tensor.DType, signed bool) tensor.DType {
	if signed {
		return [...]tensor.DType{1: tensor.I8, 2: tensor.I16, 4: tensor.I32, 8: tensor.I64}[dtype.Size()]
	}
	return [...]tensor.DType{1: tensor.U8, 2: tensor.U16, 4: tensor.U32, 8: tensor.U64}[dtype.Size()]
}
