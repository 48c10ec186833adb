// Package prim says what each op is: its attributes and its shape rule. Meanings follow the StableHLO specification.
//
// An op is an immutable struct whose fields are all part of its key. Axes are never negative here, and operands are
// never broadcast implicitly: package ops sees to both.
package prim

import (
	"fmt"
	"slices"

	"github.com/plait-go/plait/batching"
	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/tensor"
)

// Batched is an op whose items run as a batch policy says.
type Batched interface {
	// WithPolicy returns the op with a policy, unless it has one already.
	WithPolicy(policy *batching.Policy) graph.Op
}

// Itemwise is an op that works on a batch of items, each apart from the others. An item of the first result is its last
// few axes. The axes before those are the first of every operand and result.
type Itemwise interface {
	ItemRank() int
}

// One returns the types of an op that has one result.
func One(dtype tensor.DType, dims []int) ([]tensor.Type, error) {
	return []tensor.Type{{DType: dtype, Dims: dims}}, nil
}

func CheckCount(operands []tensor.Type, want int) error {
	if len(operands) != want {
		return fmt.Errorf("it takes %d operands, not %d", want, len(operands))
	}
	return nil
}

func CheckSameDType(operands ...tensor.Type) error {
	for _, t := range operands {
		if t.DType != operands[0].DType {
			return fmt.Errorf("dtypes differ: %v and %v; convert one of them", operands[0], t)
		}
	}
	return nil
}

func CheckSameDims(operands ...tensor.Type) error {
	for _, t := range operands {
		if !slices.Equal(t.Dims, operands[0].Dims) {
			return fmt.Errorf("dims differ: %v and %v", operands[0], t)
		}
	}
	return nil
}

// checkPerAxis reports an attribute that does not have one entry for each of t's axes.
func checkPerAxis(t tensor.Type, attributes ...[]int) error {
	for _, list := range attributes {
		if len(list) != t.Rank() {
			return fmt.Errorf("%v has %d axes, but %v has %d entries", t, t.Rank(), list, len(list))
		}
	}
	return nil
}

func undefinedOn(t tensor.Type) error { return fmt.Errorf("it is not defined on %v", t) }

func Count(flags ...bool) (n int) {
	for _, set := range flags {
		if set {
			n++
		}
	}
	return n
}
