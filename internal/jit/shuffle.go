package jit

import (
	"slices"

	"github.com/plait-go/plait/internal/jit/ir"
	"github.com/plait-go/plait/tensor"
)

// shuffle returns a register whose every word is one of x's, or, counting on, of y's.
func (b *Builder) shuffle(x, y ir.Value, source func(word int) int) ir.Value {
	n := b.Lanes(tensor.U32)
	words := make([]int, n)
	for i := range words {
		words[i] = source(i)
	}
	lowest, highest := slices.Min(words), slices.Max(words)
	require(lowest >= 0 && highest < 2*n, "a shuffle takes a lane that there is not")
	if highest < n {
		y = x
	} else if lowest >= n {
		x = y
	}
	if x == y {
		for i := range words {
			words[i] %= n
		}
	}
	if imm, ok := b.machine.Shuffle(words, x == y); ok {
		return b.pure(ir.Vector, ir.Inst{Op: ir.OpShuffle, Type: ir.U32, Args: [5]ir.Value{x, y}, Imm: imm})
	}
	constant := func(number func(i int) int) ir.Value { return b.integers(tensor.U32, n, number).registers[0] }
	switch {
	case x == y && b.machine.Has(ir.OpPermute, ir.U32):
		return b.op(ir.OpPermute, ir.U32, constant(func(i int) int { return words[i] }), x)
	case x == y:
		return b.shuffleBytes(x, func(i int) int { return 4*words[i/4] + i%4 })
	case b.machine.Has(ir.OpPermuteTwo, ir.U32):
		return b.pure(ir.Vector, ir.Inst{Op: ir.OpPermuteTwo, Type: ir.U32, Args: [5]ir.Value{x, constant(func(i int) int { return words[i] }), y}})
	default:
		fromY := constant(func(i int) int { return -(words[i] / n) })
		return b.pure(ir.Vector, ir.Inst{Op: ir.OpSelect, Type: ir.U32, Args: [5]ir.Value{fromY, b.shuffle(y, y, source), b.shuffle(x, x, source)}})
	}
}

// shuffleBytes rearranges each block of 16 bytes alike.
func (b *Builder) shuffleBytes(x ir.Value, source func(i int) int) ir.Value {
	indices := make([]byte, b.traits.VectorBytes)
	for i := range indices {
		indices[i] = byte(source(i % 16))
	}
	return b.op(ir.OpShuffleBytes, ir.U32, x, b.tableVector(indices))
}

// shuffleLanes is shuffle for the lanes of a dtype.
func (b *Builder) shuffleLanes(dtype tensor.DType, x, y ir.Value, source func(lane int) int) ir.Value {
	words := dtype.Size() / 4
	return b.shuffle(x, y, func(word int) int { return source(word/words)*words + word%words })
}

// Shuffle rearranges each register of x together with the same one of y, which may be x. With n lanes to a register,
// a lane takes lane source(lane) of x, or lane source(lane) - n of y. It is one instruction where the machine has one.
func (x Vec) Shuffle(y Vec, source func(lane int) int) Vec {
	require(x.dtype == y.dtype && x.lanes > 0, "operands differ in their dtypes, or are uniform")
	y = y.Spread(x.lanes)
	return x.b.vec(x.dtype, x.lanes, func(i int) ir.Value { return x.b.shuffleLanes(x.dtype, x.at(i), y.at(i), source) })
}

// Lane returns one lane of x, as a uniform Vec.
func (x Vec) Lane(lane int) Vec {
	n := x.b.Lanes(x.dtype)
	v := x.at(lane / n)
	return x.b.vec(x.dtype, 0, func(int) ir.Value { return x.b.shuffleLanes(x.dtype, v, v, func(int) int { return lane % n }) })
}

// Permute looks indices up in x, which is one register of 32-bit lanes. They count modulo that register's lanes.
func (x Vec) Permute(indices Vec) Vec {
	require(len(x.registers) == 1 && x.dtype.Size() == 4 && indices.dtype.Size() == 4, "Permute takes one register, and lanes of 32 bits")
	b, words := x.b, indices.Unsigned()
	if words.has(ir.OpPermute) {
		return b.vec(x.dtype, words.lanes, func(i int) ir.Value { return b.op(ir.OpPermute, ir.U32, words.at(i), x.at(0)) })
	}
	bytes := words.And(words.Const(3)).Times(0x04040404).Plus(0x03020100)
	return b.vec(x.dtype, words.lanes, func(i int) ir.Value { return b.op(ir.OpShuffleBytes, ir.U32, x.at(0), bytes.at(i)) })
}

// Deinterleave returns the even lanes of x, and the odd ones.
func (x Vec) Deinterleave() (even, odd Vec) {
	require(x.lanes > 0 && x.lanes%2 == 0, "Deinterleave takes an even number of lanes")
	every := func(first int) Vec {
		return x.b.vec(x.dtype, x.lanes/2, func(i int) ir.Value {
			return x.b.shuffleLanes(x.dtype, x.at(2*i), x.at(min(2*i+1, len(x.registers)-1)), func(lane int) int { return 2*lane + first })
		})
	}
	return every(0), every(1)
}

// Interleave undoes [Vec.Deinterleave].
func Interleave(even, odd Vec) Vec {
	require(even.dtype == odd.dtype && even.lanes == odd.lanes && even.lanes > 0, "operands differ, or are uniform")
	b, n := even.b, even.b.Lanes(even.dtype)
	return b.vec(even.dtype, 2*even.lanes, func(i int) ir.Value {
		return b.shuffleLanes(even.dtype, even.at(i/2), odd.at(i/2), func(lane int) int { return lane%2*n + i%2*n/2 + lane/2 })
	})
}

// Reduce combines all the lanes of x, which fill its registers, into a uniform Vec. combine must be commutative.
func (x Vec) Reduce(combine func(x, y Vec) Vec) Vec {
	require(x.lanes > 0 && x.fillsRegisters(), "Reduce takes whole registers")
	n := x.b.Lanes(x.dtype)
	for x.lanes > n {
		half := len(x.registers) / 2 * n
		pairs := combine(x.Slice(0, half), x.Slice(half, 2*half))
		if 2*half < x.lanes {
			pairs = Join(pairs, x.Slice(2*half, x.lanes))
		}
		x = pairs
	}
	for distance := n / 2; distance > 0; distance /= 2 {
		x = combine(x, x.Shuffle(x, func(lane int) int { return lane ^ distance }))
	}
	x.lanes = 0
	return x
}

// Transpose turns a square whose rows are one whole register each.
func Transpose(rows []Vec) []Vec {
	n, inBlock := len(rows), 16/rows[0].dtype.Size()
	require(n == rows[0].lanes && n == rows[0].b.Lanes(rows[0].dtype), "Transpose takes a square of whole registers")
	// Moves within blocks of 16 bytes are the cheapest. So squares of that size turn first, and then trade places.
	for span := inBlock; span > 1; span /= 2 {
		next := make([]Vec, n)
		for i := range next {
			first := i - i%inBlock + i%inBlock/2
			next[i] = rows[first].Shuffle(rows[first+inBlock/2], func(lane int) int {
				return lane%2*n + lane - lane%inBlock + i%2*inBlock/2 + lane%inBlock/2
			})
		}
		rows = next
	}
	for span := n; span > inBlock; span /= 2 {
		next := make([]Vec, n)
		for i := range next {
			first := i%(n/2)/inBlock*2*inBlock + i%inBlock
			next[i] = rows[first].Shuffle(rows[first+inBlock], func(lane int) int { return (lane/inBlock*2+i/(n/2))*inBlock + lane%inBlock })
		}
		rows = next
	}
	return rows
}

// WithLanes returns x's one register as another number of lanes. New ones hold anything, unless x is uniform.
// With 0 it is uniform, and must then be the same in all the lanes of the register.
func (x Vec) WithLanes(lanes int) Vec {
	require(len(x.registers) == 1 && lanes <= x.b.Lanes(x.dtype), "WithLanes takes one register")
	x.lanes = lanes
	return x
}
