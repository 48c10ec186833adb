package loops

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/tensor"
)

// Chain is a long expression as one loop over Len elements in row-major order, whose results are vectors. Unlike a
// [Fused] it counts and looks up, and its code depends on its literals. It exists only as machine code.
type Chain struct {
	Len      int
	Operands []ChainOperand
	Expr     prim.Expr
	// Counters and Lookups name steps that have no function and no literal. A counter is the index of the element.
	// A lookup reads the table that is its first argument at its second, clamped to the table.
	Counters, Lookups []int
}

// ChainOperand is how a [Chain] reads an operand.
type ChainOperand struct {
	DType tensor.DType
	Role  Role
	Last  int // index of a table
}

// Role is what an operand is to a [Chain].
type Role uint8

// The roles.
const (
	Elements Role = iota // one for each turn, under any dims
	Scalar
	Table
)

// MostChainArrays bounds the operands and results of a [Chain].
const MostChainArrays = mostArrays

func (Chain) Name() string { return "chain" }

func (op Chain) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := prim.CheckCount(in, len(op.Operands)); err != nil {
		return nil, err
	}
	for i, operand := range op.Operands {
		want := [...]int{Elements: op.Len, Scalar: 1, Table: operand.Last + 1}[operand.Role]
		if in[i].DType != operand.DType || in[i].Len() != want {
			return nil, fmt.Errorf("operand %d is %v, not %d elements of %v", i, in[i], want, operand.DType)
		}
	}
	results, dtypes := make([]tensor.Type, len(op.Expr.Results)), prim.DTypes(in)
	for i, value := range op.Expr.Results {
		results[i] = tensor.Type{DType: op.Expr.DType(value, dtypes), Dims: []int{op.Len}}
	}
	return results, nil
}

// CompilesOn reports whether a target has the chain's kernel.
func (op Chain) CompilesOn(t plan.Target) bool {
	kernel, err := plan.Find(t, op.key(), op.source)
	return kernel != nil && err == nil
}

func (op Chain) key() string {
	return fmt.Sprintf("chain %v %#v %v %v", op.Operands, op.Expr, op.Counters, op.Lookups)
}

// cost returns that of one element.
func (op Chain) cost() plan.Nanoseconds {
	cost := machine.PerLookup * float64(len(op.Lookups))
	for _, step := range op.Expr.Steps {
		cost += float64(instructionsOf(step)*max(step.DType.Size(), 4)) * machine.PerInstructionByte
	}
	for _, i := range op.Lookups {
		if table := op.Operands[op.Expr.Steps[i].Args[0]]; table.Last*table.DType.Size() > machine.ResidentBytes() {
			cost += machine.PerDistantLookup
		}
	}
	return cost
}

func chain(b *plan.Builder, op Chain, out, in []plan.View) {
	kernel := plan.Kernel(b, op.key(), op.source)
	if kernel == nil {
		b.Fail(fmt.Errorf("%w: it needs generated code", errors.ErrUnsupported))
		return
	}
	var operands, results []cursor
	cost := op.cost()
	for i, v := range in {
		switch op.Operands[i].Role {
		case Table:
			v = UnitStride(b, v)
		case Elements:
			cost += machine.PerByte * float64(v.ElementSize())
		}
		operands = append(operands, newCursor(b, v))
	}
	for _, v := range out {
		results, cost = append(results, newCursor(b, v)), cost+machine.PerByte*float64(v.ElementSize())
	}
	const widest = 8
	arrays := len(in) + len(out)
	tile := max(min(perCall(cost), machine.TileBytes()/widest/2)/tileGranule, 1) * tileGranule
	b.Split(shape.CeilDiv(op.Len, pieceGranule), pieceGranule*cost, func(w *sched.Worker, start, end int) error {
		var args chainArgs
		buffers := w.Scratch(arrays * tile * widest)
		end = min(end*pieceGranule, op.Len)
		for args.first = start * pieceGranule; args.first < end; args.first += tile {
			args.n = min(tile, end-args.first)
			for i := range operands {
				if op.Operands[i].Role == Elements {
					args.arrays[i] = operands[i].read(w, unsafe.Add(buffers, i*tile*widest), args.first, args.n)
				} else {
					args.arrays[i] = operands[i].At(w)
				}
			}
			for i := range results {
				args.arrays[len(in)+i] = results[i].target(w, unsafe.Add(buffers, (len(in)+i)*tile*widest), args.first, args.n)
			}
			kernel.Call(&args)
			for i := range results {
				results[i].write(w, args.arrays[len(in)+i], args.first, args.n)
			}
		}
		return nil
	})
}
