package ref

import (
	"context"
	"slices"

	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/tensor"
	"github.com/plait-go/plait/threads"
)

func controlDefinitions() []definition {
	return []definition{define(while), define(pickBranch), defineTotal(barrier), define(custom)}
}

func while(op prim.While, _ []tensor.Type, in []Array) ([]Array, error) {
	for in = slices.Clone(in); ; {
		inputs := prim.RegionOperands(op.Regions(), in)
		more, err := run(op.Cond.Graph, inputs[0])
		if err != nil || more[0].Elements[0].Bits == 0 {
			return in[:len(op.Body.Graph.Results())], err
		}
		next, err := run(op.Body.Graph, inputs[1])
		if err != nil {
			return nil, err
		}
		copy(in, next)
	}
}

func pickBranch(op prim.Switch, _ []tensor.Type, in []Array) ([]Array, error) {
	picked := min(in[0].Elements[0].Bits, uint64(len(op.Branches)-1))
	return run(op.Branches[picked].Graph, prim.RegionOperands(op.Branches, in[1:])[picked])
}

func barrier(_ prim.Barrier, _ []tensor.Type, in []Array) []Array { return in }

func custom(op prim.Custom, types []tensor.Type, in []Array) (out []Array, err error) {
	var results, operands []*tensor.Tensor
	for _, t := range types {
		results = append(results, must(tensor.Zeros(t.DType, t.Dims...)))
	}
	for _, a := range in {
		operands = append(operands, a.Tensor())
	}
	err = op.Run(context.Background(), threads.Serial(), results, operands)
	for _, t := range results {
		out = append(out, FromTensor(t))
	}
	return out, err
}
