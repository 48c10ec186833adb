package compile

import (
	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/constant"
	"github.com/plait-go/plait/internal/key"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/rewrite"
)

func appendOpKey(b []byte, op graph.Op) []byte {
	if c, ok := op.(*constant.Constant); ok {
		return c.AppendKey(append(b, 0))
	}
	return key.Append(b, op)
}

// mergeDuplicates makes equal nodes one. Those have the same first operand, so the only reader of a value needs no key
// until a second one comes.
func mergeDuplicates(r *rewrite.Rewriter) rewrite.Rule {
	seen := map[string]graph.Value{}
	firstReaders := make(map[*graph.Node]*graph.Node, len(r.Live)/2) // nil once it has its key
	var k []byte
	var firstOperands []graph.Value
	setKey := func(op graph.Op, operands []graph.Value) {
		k = appendOpKey(k[:0], op)
		for _, v := range operands {
			k = key.AppendInts(k, int(v.Node().ID()), v.Index())
		}
	}
	return func(n *graph.Node) graph.Value {
		if rewrite.Is[prim.Barrier](n) {
			return graph.Value{}
		}
		operands := r.Operands(n)
		if len(operands) > 0 {
			read := operands[0].Node()
			if first, ok := firstReaders[read]; !ok {
				v := r.To.Repeat(n, operands...)
				firstReaders[read] = v.Node()
				return v
			} else if first != nil {
				firstOperands = firstOperands[:0]
				for _, v := range first.AllOperands() {
					firstOperands = append(firstOperands, v)
				}
				setKey(first.Op(), firstOperands)
				seen[string(k)], firstReaders[read] = first.Result(0), nil
			}
		}
		setKey(n.Op(), operands)
		v, ok := seen[string(k)]
		if !ok {
			v = r.To.Repeat(n, operands...)
			seen[string(k)] = v
		}
		return v
	}
}
