package compile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/backstage"
	"github.com/plait-go/plait/internal/fold"
	"github.com/plait-go/plait/internal/program"
	"github.com/plait-go/plait/tensor"
)

// rule returns what replaces a node's result, or the zero Value to keep the node as it is. The node is of the old graph,
// and the replacement of the new. Several results are replaced by all those of one node, or by [rewriter.several].
type rule func(n *graph.Node) graph.Value

// firstOf returns the rule that tries some in turn.
func firstOf(rules ...rule) rule {
	return func(n *graph.Node) (v graph.Value) {
		for i := 0; i < len(rules) && v == (graph.Value{}); i++ {
			v = rules[i](n)
		}
		return v
	}
}

// rewriter copies a graph, node by node, through a rule.
type rewriter struct {
	*usage
	options Options
	known   fold.Folder
	to      *graph.Graph
	buffer  []graph.Value
	others  map[*graph.Node][]graph.Value
}

// value returns what a value of the old graph became.
func (r *rewriter) value(old graph.Value) graph.Value {
	first := r.copies[old.Node().ID()]
	if old.Index() == 0 {
		return first
	}
	if values, ok := r.others[old.Node()]; ok {
		return values[old.Index()]
	}
	return first.Node().Result(old.Index())
}

// decline keeps a node as it is, and notes why for [Program.Explain].
func (r *rewriter) decline(n *graph.Node, reason string) graph.Value {
	*r.options.declined = append(*r.options.declined, program.Note{Place: n.Place(), Reason: reason})
	return graph.Value{}
}

// several lets a rule replace the results of a node by any values.
func (r *rewriter) several(n *graph.Node, values []graph.Value) graph.Value {
	if want := graph.Types(n.Results()); !slices.EqualFunc(graph.Types(values), want, tensor.Type.Equal) {
		return r.to.Fail(n.Op().Name(), fmt.Errorf("it expands to %v, not %v", values, want))
	}
	r.others[n] = slices.Clone(values)
	return values[0]
}

// operands returns what a node's operands became, in a slice that the next call reuses.
func (r *rewriter) operands(n *graph.Node) []graph.Value {
	r.buffer = r.buffer[:0]
	for i := range n.NumOperands() {
		r.buffer = append(r.buffer, r.value(n.Operand(i)))
	}
	return r.buffer
}

func rewrite(g *graph.Graph, options Options, newRules ...func(*rewriter) rule) (*graph.Graph, error) {
	r := &rewriter{usage: findUsage(g), options: options, to: graph.New(), others: map[*graph.Node][]graph.Value{}}
	defer r.recycle()
	r.copies = zeroed(r.copies, len(r.readers))
	backstage.Of(r.to).Reserve(len(r.live) + len(r.live)/4)
	var rules []rule
	for _, newRule := range newRules {
		rules = append(rules, newRule(r))
	}
	apply := firstOf(rules...)
	inputs, outputs := backstage.Of(g).Names()
	for _, n := range r.live {
		r.to.SetPlace(n.Place())
		old := n.Result(0)
		var v graph.Value
		if n.IsInput() {
			v, inputs = r.to.Input(inputs[0], old.DType(), old.Dims()...), inputs[1:]
		} else if v = apply(n); v == (graph.Value{}) {
			v = backstage.Of(r.to).Repeat(n, r.operands(n)...)
		} else if r.to.Err() == nil && !sameType(v, old) {
			r.to.Fail(n.Op().Name(), fmt.Errorf("the compiler rewrote %v into %v, which is a fault in it", old, v))
		}
		if err := cmp.Or(r.to.Err(), options.ctx.Err()); err != nil {
			return nil, err
		}
		r.copies[n.ID()] = v
	}
	for i, v := range g.Results() {
		r.to.Output(outputs[i], r.value(v))
	}
	return r.to, r.to.Err()
}

func sameType(a, b graph.Value) bool { return typeOf(a).Equal(typeOf(b)) }
