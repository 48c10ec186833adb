package autodiff

import (
	"fmt"
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/derive"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

// Jacobian returns blocks[i][j], the derivatives of result i with respect to argument j, with the axes of the result
// and then those of the argument. It loops over the elements of the results, in reverse mode.
//
// The arguments must be real: pass the two parts of a complex one.
func Jacobian(f Func, args ...graph.Value) (blocks [][]graph.Value) {
	t := trace("jacobian", f, args)
	t.checkReal(args)
	results, pullback := t.vjp(args)
	blocks = t.blocks(len(args))
	for i := 0; i < len(results) && t.ok(); i++ {
		rows := overUnits(results[i], func(unit graph.Value) []graph.Value {
			row := pullback(only(len(results), i, unit)...)
			if unit.DType().IsComplex() {
				for j, imaginary := range pullback(only(len(results), i, ops.Mul(unit, 1i))...) {
					part := unit.DType().Real()
					row[j] = ops.Complex(ops.Convert(row[j], part), ops.Convert(imaginary, part))
				}
			}
			return row
		})
		for j, block := range rows {
			blocks[i][j] = shaped(block, results[i], args[j])
		}
	}
	return blocks
}

// JacobianForward is [Jacobian] by a loop over the elements of the arguments, in forward mode.
// That is faster where they are fewer.
func JacobianForward(f Func, args ...graph.Value) (blocks [][]graph.Value) {
	t := trace("jacobian", f, args)
	t.checkReal(args)
	blocks = t.blocks(len(args))
	for j := 0; j < len(args) && t.ok(); j++ {
		columns := overUnits(args[j], func(unit graph.Value) []graph.Value {
			_, tangents := t.jvp(derive.Evaluating, args, only(len(args), j, unit))
			return t.dense(tangents, t.body.Results())
		})
		for i, block := range columns {
			blocks[i][j] = shaped(ops.MoveAxis(block, 0, -1), t.body.Results()[i], args[j])
		}
	}
	return blocks
}

// Hessian returns blocks[i][j], the second derivatives of the loss with respect to the real arguments i and j.
func Hessian(loss Loss, args ...graph.Value) (blocks [][]graph.Value) {
	return JacobianForward(func(in []graph.Value) []graph.Value { return Grad(loss, in...) }, args...)
}

func (t traced) checkReal(args []graph.Value) {
	t.checkInexact(args, derive.NonZero(args))
	if i := slices.IndexFunc(args, func(v graph.Value) bool { return v.DType().IsComplex() }); i >= 0 {
		t.fail(fmt.Errorf("argument %d is %v; pass its real and imaginary parts, and join them with ops.Complex", i, args[i]))
	}
}

// blocks returns a row for each result. If the graph has failed, its values carry that.
func (t traced) blocks(columns int) [][]graph.Value {
	blocks := make([][]graph.Value, t.results)
	for i := range blocks {
		blocks[i] = make([]graph.Value, columns)
		if !t.ok() {
			blocks[i] = t.failed(columns)
		}
	}
	return blocks
}

// overUnits stacks what f returns for each value like v that has a single one among zeros.
func overUnits(v graph.Value, f func(unit graph.Value) []graph.Value) []graph.Value {
	positions := ops.Iota(v.Graph(), tensor.I64, 0, v.Len())
	_, stacked := ops.Scan(v.Len(), nil, []graph.Value{positions}, func(_, at []graph.Value) (_, outputs []graph.Value) {
		return nil, f(ops.Reshape(ops.Convert(ops.Equal(positions, at[0]), v.DType()), v.Dims()...))
	})
	return stacked
}

// only returns n vectors that are zero but for one.
func only(n, position int, v graph.Value) []graph.Value {
	vectors := make([]graph.Value, n)
	vectors[position] = v
	return vectors
}

func shaped(block, result, arg graph.Value) graph.Value {
	if derive.IsInexact(result.DType()) {
		block = ops.Convert(block, result.DType())
	}
	return ops.Reshape(block, append(result.Dims(), arg.Dims()...)...)
}
