package prim

import (
	"fmt"
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/tensor"
)

// Region is a graph that an op runs. Its inputs are the op's shared operands, and then those that only it captures.
// The op's operands end with the captures of each of its regions in turn.
type Region struct {
	Graph    *graph.Graph
	Captures int
}

// Nested is an op that holds regions.
type Nested interface {
	Regions() []Region
	// WithRegions returns the same op with as many other regions.
	WithRegions(regions []Region) graph.Op
}

// RegionOperands returns what each region is given, out of an op's operands from the first shared one on.
func RegionOperands[T any](regions []Region, operands []T) [][]T {
	shared := len(operands)
	for _, r := range regions {
		shared -= r.Captures
	}
	lists, rest := make([][]T, len(regions)), operands[shared:]
	for i, r := range regions {
		lists[i], rest = slices.Concat(operands[:shared], rest[:r.Captures]), rest[r.Captures:]
	}
	return lists
}

func checkRegions(regions []Region, in []tensor.Type) error {
	captures := 0
	for _, r := range regions {
		captures += r.Captures
	}
	if len(in) < captures {
		return CheckCount(in, captures)
	}
	for i, given := range RegionOperands(regions, in) {
		if want := graph.Types(regions[i].Graph.Arguments()); !slices.EqualFunc(given, want, tensor.Type.Equal) {
			return fmt.Errorf("a body takes %v, and is given %v", want, given)
		}
	}
	return nil
}

func (r Region) checkResults(what string, want []tensor.Type) error {
	if got := graph.Types(r.Graph.Results()); !slices.EqualFunc(got, want, tensor.Type.Equal) {
		return fmt.Errorf("%s returns %v, not %v", what, got, want)
	}
	return nil
}

// While replaces its shared operands by what Body returns for as long as Cond returns true, and then returns them.
type While struct{ Cond, Body Region }

func (While) Name() string { return "while" }

// Regions returns the condition and the body.
func (op While) Regions() []Region { return []Region{op.Cond, op.Body} }

func (While) WithRegions(regions []Region) graph.Op { return While{Cond: regions[0], Body: regions[1]} }

func (op While) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := checkRegions(op.Regions(), in); err != nil {
		return nil, err
	}
	if err := op.Cond.checkResults("the condition", []tensor.Type{{DType: tensor.Bool}}); err != nil {
		return nil, err
	}
	state := slices.Clone(in[:len(in)-op.Cond.Captures-op.Body.Captures])
	return state, op.Body.checkResults("the body", state)
}

// Switch runs the branch that its first operand, an i32 scalar, picks, or the last if that is out of range.
type Switch struct{ Branches []Region }

func (Switch) Name() string { return "case" }

func (op Switch) Regions() []Region { return op.Branches }

func (Switch) WithRegions(regions []Region) graph.Op { return Switch{Branches: regions} }

func (op Switch) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if len(in) == 0 || len(op.Branches) == 0 || !in[0].Equal(tensor.Type{DType: tensor.I32}) {
		return nil, fmt.Errorf("it needs an i32 scalar and a branch, and has %v and %d branches", in, len(op.Branches))
	}
	if err := checkRegions(op.Branches, in[1:]); err != nil {
		return nil, err
	}
	results := graph.Types(op.Branches[0].Graph.Results())
	for i, branch := range op.Branches {
		if err := branch.checkResults(fmt.Sprintf("branch %d", i), results); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// Barrier returns its operands. What reads one of its results starts only when all the operands are there, and is
// never merged with what reads the operand itself.
type Barrier struct{}

func (Barrier) Name() string { return "optimization_barrier" }

func (Barrier) Infer(in []tensor.Type) ([]tensor.Type, error) { return slices.Clone(in), nil }
