package prim

import (
	"fmt"
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/tensor"
)

// The ops here shape derivatives. None of them reaches lowering.

// StopGradient is its operand, with a derivative of zero.
type StopGradient struct{}

func (StopGradient) Name() string { return "stop_gradient" }

func (StopGradient) Infer(in []tensor.Type) ([]tensor.Type, error) {
	return slices.Clone(in), CheckCount(in, 1)
}

func (StopGradient) Expand(operands []graph.Value) []graph.Value { return operands }

// Inline makes the op that embeds it mean its body. The op has at least one operand.
type Inline struct{ Body Region }

func (op Inline) Regions() []Region { return []Region{op.Body} }

func (op Inline) Infer(in []tensor.Type) ([]tensor.Type, error) {
	return graph.Types(op.Body.Graph.Results()), checkRegions([]Region{op.Body}, in)
}

func (op Inline) Expand(operands []graph.Value) []graph.Value {
	return operands[0].Graph().Call(op.Body.Graph, operands...)
}

// Checkpoint is its body, which reverse mode computes again instead of keeping what lies inside.
type Checkpoint struct{ Inline }

func (Checkpoint) Name() string { return "checkpoint" }

func (op Checkpoint) WithRegions(regions []Region) graph.Op {
	op.Body = regions[0]
	return op
}

// UserRule maps tangents or cotangents, given the arguments and the results of a function.
type UserRule func(args, results, vectors []graph.Value) []graph.Value

// CustomDerivative is its body, with a user's rules for the shared operands. One of the two may be nil.
type CustomDerivative struct {
	Inline
	Label    string
	JVP, VJP UserRule
}

func (op CustomDerivative) Name() string { return op.Label }

func (op CustomDerivative) WithRegions(regions []Region) graph.Op {
	op.Body = regions[0]
	return op
}

// Pullback is the linear map of which only the transpose is known: a user's VJP. It lives between linearisation and
// transposition. Its operands are the function's Args arguments, its results, and a tangent for each argument.
type Pullback struct {
	Label string
	Args  int
	VJP   UserRule
}

func (op Pullback) Name() string { return op.Label }

func (op Pullback) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if len(in) < 2*op.Args {
		return nil, CheckCount(in, 2*op.Args)
	}
	return slices.Clone(in[op.Args : len(in)-op.Args]), nil
}

// Scan runs its body Steps times. Its operands are the Carries values that each step hands to the next, sequences of
// which each step gets one entry, and the captures. The body returns the next carries, and entries of new sequences.
type Scan struct {
	Steps, Carries int
	Body           Region
	Loop           func(op Scan, operands []graph.Value) []graph.Value // from package ops
}

func (Scan) Name() string { return "scan" }

func (op Scan) Regions() []Region { return []Region{op.Body} }

func (op Scan) WithRegions(regions []Region) graph.Op {
	op.Body = regions[0]
	return op
}

func (op Scan) Expand(operands []graph.Value) []graph.Value { return op.Loop(op, operands) }

func (op Scan) Infer(in []tensor.Type) ([]tensor.Type, error) {
	given, results := slices.Clone(in), graph.Types(op.Body.Graph.Results())
	for i := op.Carries; i < len(in)-op.Body.Captures; i++ {
		if in[i].Rank() == 0 || in[i].Dims[0] != op.Steps {
			return nil, fmt.Errorf("the sequence %v does not have an entry for each of %d steps", in[i], op.Steps)
		}
		given[i].Dims = in[i].Dims[1:]
	}
	if err := checkRegions([]Region{op.Body}, given); err != nil {
		return nil, err
	}
	if next := results[:min(op.Carries, len(results))]; !slices.EqualFunc(next, in[:op.Carries], tensor.Type.Equal) {
		return nil, fmt.Errorf("the body carries %v on, not %v", next, in[:op.Carries])
	}
	for i := op.Carries; i < len(results); i++ {
		results[i].Dims = slices.Insert(results[i].Dims, 0, op.Steps)
	}
	return results, nil
}
