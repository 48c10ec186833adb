package cpu

import (
	"errors"
	"fmt"
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/cpu/loops"
	"github.com/plait-go/plait/internal/cpu/matmul"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/tensor"
)

// Accumulating adds the result of an op to what is in its place.
type Accumulating struct{ graph.Op }

func (a Accumulating) Infer(in []tensor.Type) ([]tensor.Type, error) {
	out, err := a.Op.Infer(in)
	if err == nil && len(out) != 1 {
		err = fmt.Errorf("%w: only an op with one result can accumulate", errors.ErrUnsupported)
	}
	return out, err
}

func accumulate(b *plan.Builder, op graph.Op, dst plan.View, in []plan.View) {
	switch op := op.(type) {
	case prim.Dot:
		matmul.Dot(b, op, matmul.Scaling{Alpha: 1, Beta: 1}, dst, in[0], in[1])
	case matmul.ScaledDot:
		op.Beta++
		matmul.Dot(b, op.Dot, op.Scaling, dst, in[0], in[1])
	case prim.Elementwise:
		n := len(in)
		loops.Evaluate(b, prim.Expr{Results: []int{n + 2}, Steps: []prim.Step{
			{Func: op.Func, DType: dst.DType, Args: [3]int{0, 1, 2}}, {Func: elem.Add, DType: dst.DType, Args: [3]int{n, n + 1}},
		}}, []plan.View{dst}, append(slices.Clone(in), dst))
	default:
		temp := b.Temp(dst.DType, dst.Dims...)
		b.CopiesResult()
		lower(b, op, []plan.View{temp}, in)
		loops.Apply(b, elem.Add, dst, dst, temp)
	}
}
