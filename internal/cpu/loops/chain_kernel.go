package loops

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/internal/jit/vmath"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/tensor"
)

// chainArgs is n elements of a chain, from the first on.
type chainArgs struct {
	first, n int
	arrays   [mostArrays]unsafe.Pointer // the operands, and then the results
}

func (op Chain) source(b *jit.Builder, args *chainArgs) {
	operands := len(op.Operands)
	op.Expr.Steps = contracted(op.Expr, operands)
	values := make([]vmath.Value, operands+len(op.Expr.Steps))
	for i, operand := range op.Operands {
		if operand.Role == Scalar {
			values[i] = vmath.Broadcast(b, operand.DType, b.Addr(&args.arrays[i]))
		}
	}
	for i, step := range op.Expr.Steps {
		if word, ok := op.word(operands + i); ok {
			values[operands+i] = vmath.Of(b.Bits(step.DType, word))
		} else if step.Literal != "" {
			values[operands+i] = vmath.Broadcast(b, step.DType, jit.Table(b, []byte(step.Literal+"\x00\x00\x00")))
		}
	}
	b.Sweep(b.Int(&args.n), op.lanes(b.Target()), func(s jit.Step) {
		for i, operand := range op.Operands {
			if operand.Role == Elements {
				values[i] = vmath.Load(b, operand.DType, s.At(operand.DType, b.Addr(&args.arrays[i])), s.Span)
			}
		}
		for i, step := range op.Expr.Steps {
			switch {
			case slices.Contains(op.Counters, i):
				index := b.Iota(tensor.I32, s.Lanes).Add(s.Index.Add(b.Int(&args.first)).Splat(tensor.I32))
				values[operands+i] = vmath.Convert(vmath.Of(index), step.DType)
			case slices.Contains(op.Lookups, i):
				table, index := step.Args[0], values[step.Args[1]].Vec()
				index = index.Max(index.Const(0)).Min(index.Const(float64(op.Operands[table].Last))).Convert(tensor.I32)
				values[operands+i] = vmath.Gather(b, step.DType, b.Addr(&args.arrays[table]), index.Spread(s.Lanes))
			case argsOf(&step) != nil:
				values[operands+i] = op.apply(step, values)
			}
		}
		for i, result := range op.Expr.Results {
			vmath.Store(b, s.At(values[result].DType(), b.Addr(&args.arrays[operands+i])), s.Span, values[result])
		}
	})
}

// lanes returns how many elements a turn takes. Each step waits for the one before, so only more lanes keep a processor busy.
func (op Chain) lanes(target jit.Target) int {
	heavy := 0
	for _, step := range op.Expr.Steps {
		if instructionsOf(step) > machine.ShortFormula {
			heavy++
		}
	}
	if target.Registers() > 16 && heavy <= machine.FewHeavySteps {
		return 4 * target.Lanes(tensor.F32)
	}
	return 2 * target.Lanes(tensor.F32)
}

// stepOf returns the zero Step for an operand.
func (op Chain) stepOf(value int) prim.Step {
	if value < len(op.Operands) {
		return prim.Step{}
	}
	return op.Expr.Steps[value-len(op.Operands)]
}

// word returns the bits of a value that is a literal of 32 or 64 bits.
func (op Chain) word(value int) (uint64, bool) {
	var data [8]byte
	size := copy(data[:], op.stepOf(value).Literal)
	return binary.LittleEndian.Uint64(data[:]), size >= 4
}

// apply computes a step, by a cheaper instruction where it has integers and a literal allows that.
func (op Chain) apply(step prim.Step, values []vmath.Value) vmath.Value {
	if step.DType.IsInteger() && step.DType.Size() >= 4 && step.Func.Arity() == 2 {
		if result, ok := op.withLiteral(step, values); ok {
			return vmath.Of(result)
		}
	}
	var args []vmath.Value
	for _, arg := range argsOf(&step) {
		args = append(args, values[arg])
	}
	return vmath.Apply(step.Func, step.DType, args...)
}

func (op Chain) withLiteral(step prim.Step, values []vmath.Value) (jit.Vec, bool) {
	left, right, width := step.Args[0], step.Args[1], uint64(8*step.DType.Size())
	if _, isLiteral := op.word(left); (isLiteral && step.Func == elem.Mul) || (step.Func == elem.Or && op.stepOf(right).Func == elem.ShiftLeft) {
		left, right = right, left
	}
	if up, down := op.stepOf(left), op.stepOf(right); step.Func == elem.Or && up.Func == elem.ShiftLeft && down.Func == elem.ShiftRightLogical {
		by, _ := op.word(up.Args[1])
		rest, _ := op.word(down.Args[1])
		if up.Args[0] == down.Args[0] && by > 0 && by < width && rest == width-by {
			return values[up.Args[0]].Vec().Unsigned().RotateLeft(int(by)).Bitcast(step.DType), true
		}
	}
	x := values[left].Vec()
	literal, isLiteral := op.word(right)
	power, isPower := bits.TrailingZeros64(literal), bits.OnesCount64(literal) == 1 && literal < 1<<(width-1)
	switch f := step.Func; {
	case !isLiteral:
	case f == elem.ShiftLeft && literal < width:
		return x.ShiftLeft(int(literal)), true
	case f == elem.ShiftRightLogical && literal < width:
		return x.Unsigned().ShiftRight(int(literal)).Bitcast(step.DType), true
	case f == elem.ShiftRightArithmetic && literal < width:
		return x.Signed().ShiftRight(int(literal)).Bitcast(step.DType), true
	case f == elem.Mul && isPower:
		return x.ShiftLeft(power), true
	case (f == elem.Div || f == elem.Rem) && isPower:
		towardsZero := x
		if step.DType.IsSigned() {
			towardsZero = x.Add(x.ShiftRight(int(width - 1)).And(x.ConstBits(literal - 1)))
		}
		if f == elem.Div {
			return towardsZero.ShiftRight(power), true
		}
		return x.Sub(towardsZero.AndNot(x.ConstBits(literal - 1))), true
	}
	return x, false
}
