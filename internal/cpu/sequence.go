package cpu

import (
	"errors"
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/constant"
	"github.com/plait-go/plait/internal/cpu/loops"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/internal/strided"
	"github.com/plait-go/plait/tensor"
)

// sequence is the nodes that a function of package ops adds, as one op. Its values are numbered: operands first.
type sequence struct {
	Operands int
	Steps    []sequenceStep
	Results  []int
	Types    []tensor.Type // of every value
}

type sequenceStep struct {
	Op      graph.Op // nil for a scalar
	Literal string
	Args    []int
	Results []int
}

// OpOf returns the graph's only op, where that is all there is to it.
func OpOf(g *graph.Graph) (graph.Op, error) {
	s, numbers := sequence{Operands: len(g.Arguments()), Types: graph.Types(g.Arguments())}, map[graph.Value]int{}
	for i, v := range g.Arguments() {
		numbers[v] = i
	}
	var err error
	var number func(v graph.Value) int
	number = func(v graph.Value) int {
		if _, ok := numbers[v]; ok {
			return numbers[v]
		}
		n := v.Node()
		if composite, ok := n.Op().(prim.Composite); ok && NeedsDecomposing(composite, graph.Types(n.Operands())) {
			numbers[v] = number(composite.Decompose(n.Operands()))
			return numbers[v]
		}
		step := sequenceStep{Op: n.Op()}
		if c, ok := n.Op().(*constant.Constant); ok {
			step.Op = nil
			if v.Len() == 1 {
				step.Literal = string(strided.Bytes(c.Hold(), v.DType().Size()))
			} else {
				err = errors.New("a plan holds no tensor data: make the constant an operand")
			}
		}
		for _, operand := range n.Operands() {
			step.Args = append(step.Args, number(operand))
		}
		for _, result := range n.Results() {
			numbers[result], step.Results, s.Types = len(s.Types), append(step.Results, len(s.Types)), append(s.Types, result.Type())
		}
		s.Steps = append(s.Steps, step)
		return numbers[v]
	}
	for _, v := range g.Results() {
		s.Results = append(s.Results, number(v))
	}
	switch {
	case len(s.Steps) == 0 && s.Operands == 1 && len(s.Results) == 1:
		return prim.Copy{}, err
	case len(s.Steps) == 1 && s.Steps[0].Op != nil && slices.Equal(s.Steps[0].Args, shape.Range(0, s.Operands)) && slices.Equal(s.Steps[0].Results, s.Results):
		return s.Steps[0].Op, err
	default:
		return s, err
	}
}

func (s sequence) Name() string {
	for _, step := range slices.Backward(s.Steps) {
		if _, isView := step.Op.(prim.View); step.Op != nil && !isView {
			return step.Op.Name()
		}
	}
	return "copy"
}

func (s sequence) Infer([]tensor.Type) ([]tensor.Type, error) {
	return shape.Pick(s.Types, s.Results), nil
}

// worksInPlace holds if the last step writes the result, and reads the operand only where it could by itself.
func (s sequence) worksInPlace(operand int) bool {
	if len(s.Steps) == 0 || !slices.Equal(s.Steps[len(s.Steps)-1].Results, s.Results) {
		return false
	}
	shows := map[int]bool{operand: true}
	for _, step := range s.Steps[:len(s.Steps)-1] {
		if _, isView := step.Op.(prim.View); isView {
			shows[step.Results[0]] = shows[step.Args[0]]
		}
	}
	last := s.Steps[len(s.Steps)-1]
	for i, arg := range last.Args {
		if shows[arg] && (arg != operand || !worksInPlace(last.Op, i)) {
			return false
		}
	}
	return true
}

func lowerSequence(b *plan.Builder, s sequence, out, in []plan.View) {
	values := append(slices.Clone(in), make([]plan.View, len(s.Types)-len(in))...)
	for _, step := range s.Steps {
		first := step.Results[0]
		switch op := step.Op.(type) {
		case nil:
			values[first] = b.LiteralBytes(s.Types[first], step.Literal)
		case prim.View:
			values[first] = loops.ViewOf(b, op, s.Types[first].Dims, values[step.Args[0]])
		default:
			for _, result := range step.Results {
				if i := slices.Index(s.Results, result); i >= 0 {
					values[result] = out[i]
				} else {
					values[result] = b.Temp(s.Types[result].DType, s.Types[result].Dims...)
				}
			}
			lower(b, op, shape.Pick(values, step.Results), shape.Pick(values, step.Args))
		}
	}
	for i, result := range s.Results {
		if v := values[result]; v.Address != out[i].Address || !slices.Equal(v.Strides, out[i].Strides) {
			if b.IsTemp(v) {
				b.CopiesResult()
			}
			loops.Copy(b, out[i], v)
		}
	}
}
