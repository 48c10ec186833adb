package ops

import (
	"errors"
	"fmt"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/fold"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/tensor"
)

// ScalarFunc is the body of a reduction, a scatter or a sort. It is called once, with values of rank 0, and may apply
// elementwise ops to those and to constants.
type ScalarFunc func(args []graph.Value) []graph.Value

// trace returns the expression of a body that takes a scalar like each of some values.
// If it has none, it fails their graph.
func trace(op string, body ScalarFunc, like []graph.Value) prim.Expr {
	g := graphOf(like...)
	if g == nil || body == nil {
		fail(op, errors.New("the body is nil"), like...)
		return prim.Expr{}
	}
	types := make([]tensor.Type, len(like))
	for i, v := range like {
		types[i].DType = v.DType()
	}
	region, captured := g.Body(types, body)
	if region.Err() != nil {
		return prim.Expr{}
	}
	t := tracer{numbers: map[graph.Value]int{}, operands: len(like)}
	for i, v := range region.Arguments()[:len(like)] {
		t.numbers[v] = i
	}
	for i, v := range region.Arguments()[len(like):] {
		t.known.Equate(v, captured[i])
	}
	for _, v := range region.Results() {
		t.expr.Results = append(t.expr.Results, t.number(v))
	}
	if t.err != nil {
		g.Fail(op, t.err)
		return prim.Expr{}
	}
	return t.expr
}

type tracer struct {
	expr     prim.Expr
	numbers  map[graph.Value]int
	operands int
	known    fold.Folder
	err      error
}

func (t *tracer) number(v graph.Value) int {
	if number, ok := t.numbers[v]; ok || t.err != nil {
		return number
	}
	if v.Len() != 1 {
		t.err = fmt.Errorf("its body works on %v, and may only work on scalars", v)
		return 0
	}
	step := prim.Step{DType: v.DType()}
	op, isElementwise := v.Node().Op().(prim.Elementwise)
	if literal, err := t.known.Tensor(v); err == nil {
		data, _ := literal.Bytes() // one element is contiguous
		step.Literal = string(data)
	} else if _, isView := v.Node().Op().(prim.View); isView {
		return t.number(v.Node().Operand(0))
	} else if gelu, isGELU := v.Node().Op().(prim.GELU); isGELU {
		step.Func, step.Args[0] = gelu.Func(), t.number(v.Node().Operand(0))
	} else if isElementwise {
		step.Func = op.Func
		for i, operand := range v.Node().Operands() {
			step.Args[i] = t.number(operand)
		}
	} else {
		t.err = fmt.Errorf("its body uses %s, and may only apply elementwise ops to its arguments and to constants", v.Node().Op().Name())
	}
	t.numbers[v] = t.operands + len(t.expr.Steps)
	t.expr.Steps = append(t.expr.Steps, step)
	return t.numbers[v]
}
