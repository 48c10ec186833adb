package loops

import (
	"slices"

	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/tensor"
)

// Piecewise has an expression for each of some boxes, which tile its result. Only the compiler makes it.
type Piecewise struct {
	Type  tensor.Type
	Boxes []Box
}

// Box is a part of the result of a [Piecewise]. Its operands have its dims, and follow those of the box before.
type Box struct {
	Start    []int
	Operands int
	Expr     prim.Expr
}

func (Piecewise) Name() string { return "piecewise" }

func (op Piecewise) Infer(in []tensor.Type) ([]tensor.Type, error) {
	operands := 0
	for _, box := range op.Boxes {
		operands += box.Operands
	}
	return []tensor.Type{op.Type}, prim.CheckCount(in, operands)
}

func piecewise(b *plan.Builder, op Piecewise, out, in []plan.View) {
	b.Together(func() {
		for _, box := range op.Boxes {
			dst, operands := out[0], slices.Clone(in[:box.Operands])
			in = in[box.Operands:]
			for axis := range dst.Rank() {
				dst = dst.Slice(axis, box.Start[axis], operands[0].Dims[axis], 1)
			}
			if len(box.Expr.Steps) == 0 {
				Copy(b, dst, operands[0])
			} else {
				fused(b, Fused{Expr: box.Expr}, []plan.View{dst}, operands)
			}
		}
	})
}
