package loops

import (
	"fmt"
	"unsafe"

	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/strided"
	"github.com/plait-go/plait/tensor"
)

// Update replaces blocks of a matrix, while they are in the cache, by an expression of them and of other matrices.
// It needs no scratch memory.
type Update struct {
	loop   *loop
	others []plan.Matrices
}

// CanUpdate reports whether a target has an [Update] for an expression, whose first operand is the one replaced.
func CanUpdate(target plan.Target, expr prim.Expr, operands []tensor.DType) bool {
	if !target.Compiles() || len(operands) >= mostArrays || len(expr.Steps) > machine.MostLoopSteps || !allAreVector(expr, operands) {
		return false
	}
	instructions := 0
	for _, step := range expr.Steps {
		instructions += instructionsOf(step)
	}
	return instructions <= machine.EpilogueInstructions && len(expr.Results) == 1 && expr.DType(expr.Results[0], operands) == operands[0]
}

// NewUpdate takes the type of the matrix, and the other operands, which have as many elements.
func NewUpdate(b *plan.Builder, expr prim.Expr, matrix tensor.Type, others []plan.View) *Update {
	u, arrays := new(Update), []plan.View{{Layout: matrix.RowMajor()}}
	for _, v := range others {
		v = Reshaped(b, v, matrix.Dims...)
		if v.Strides[1] != 0 {
			v = UnitStride(b, v)
		}
		u.others, arrays = append(u.others, v.Matrices()), append(arrays, v)
	}
	expr.Steps = contracted(expr, len(arrays))
	u.loop = compileRows(b, formula{expr: expr}, append(arrays, arrays[0]))
	if u.loop == nil {
		b.Fail(fmt.Errorf("an epilogue of %d steps has no kernel for %v", len(expr.Steps), b.Target))
	}
	return u
}

// Run updates the block that begins at row i and column j. Its rows are adjacent, and it may lie anywhere.
func (u *Update) Run(w *sched.Worker, block strided.Matrix, i, j, rows, columns int) {
	var steps [mostArrays]int
	args, result := loopArgs{literals: u.loop.literals, rowSteps: unsafe.Pointer(&steps)}, len(u.others)+1
	steps[0], steps[result] = block.Row, block.Row
	elements := perCall(u.loop.cost + machine.PerByte*float64(result*block.Column))
	width := min(columns, elements)
	height := elements / width
	for row := 0; row < rows; row += height {
		for column := 0; column < columns; column += width {
			args.rows, args.n = min(height, rows-row), min(width, columns-column)
			args.arrays[0], args.arrays[result] = block.At(row, column), block.At(row, column)
			for k := range u.others {
				args.arrays[1+k], steps[1+k] = u.others[k].Item(w, 0).At(i+row, j+column), u.others[k].Row
			}
			u.loop.kernel.Call(&args)
		}
	}
}
