package loops

import (
	"slices"

	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/tensor"
)

// onPackedBools has the functions that can work on four bools in each lane. One of a single operand has it as x and y.
var onPackedBools = map[elem.Func]func(x, y jit.Vec) jit.Vec{
	elem.And: jit.Vec.And, elem.Mul: jit.Vec.And, elem.Min: jit.Vec.And,
	elem.Or: jit.Vec.Or, elem.Add: jit.Vec.Or, elem.Max: jit.Vec.Or,
	elem.Xor: jit.Vec.Xor, elem.NotEqual: jit.Vec.Xor,
	elem.Not: func(x, _ jit.Vec) jit.Vec { return x.Xor(x.ConstBits(0x01010101)) },
}

// isLogic reports whether a formula has nothing but such functions, of adjacent bools.
func (f *formula) isLogic() bool {
	for i, dtype := range f.operands {
		if dtype != tensor.Bool || f.stride(i) != unit {
			return false
		}
	}
	return !slices.ContainsFunc(f.expr.Steps, func(step prim.Step) bool { return onPackedBools[step.Func] == nil })
}

// packedLogic does a whole step of a formula that isLogic.
func (f *formula) packedLogic(b *jit.Builder, s jit.Step, in, out []jit.Addr) {
	var values []jit.Vec
	words := jit.Whole(s.Lanes / 4)
	for _, array := range in {
		values = append(values, b.Load(tensor.U32, s.At(tensor.Bool, array), words))
	}
	for _, step := range f.expr.Steps {
		values = append(values, onPackedBools[step.Func](values[step.Args[0]], values[step.Args[step.Func.Arity()-1]]))
	}
	for i, result := range f.expr.Results {
		b.Store(tensor.U32, s.At(tensor.Bool, out[i]), words, values[result])
	}
}
