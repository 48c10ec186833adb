package cpu

import (
	"math"
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/cpu/loops"
	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/fold"
	"github.com/plait-go/plait/internal/jit/vmath"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/rewrite"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/internal/strided"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

// IsLookup reports whether a node takes one element of a vector for each index, and cannot fail.
func IsLookup(n *graph.Node) bool {
	op, ok := n.Op().(prim.Gather)
	if !ok || op.Checked || len(op.IndexedAxes) != 1 || !slices.Equal(op.Sizes, []int{1}) {
		return false
	}
	table := n.Operand(0)
	return table.Len() > 0 && table.Len() <= math.MaxInt32 && table.DType().Size() >= 4 && !table.DType().IsComplex()
}

// keepsOrder reports whether a node shows the elements of its operand in their order, under other dims.
func keepsOrder(n *graph.Node) bool {
	op, broadcasts := n.Op().(prim.Broadcast)
	return rewrite.Is[prim.Reshape](n) || (broadcasts && n.Operand(0).Len() == n.Result(0).Len() && slices.IsSorted(op.Axes))
}

// isLink reports whether a node can be a step of a chain.
func isLink(n *graph.Node) bool {
	result := n.Result(0)
	if result.Len() < machine.ChainedElements || result.Len() > math.MaxInt32/2 || result.DType().IsComplex() {
		return false
	}
	if f := rewrite.ElementwiseFunc(n); f != elem.None {
		dtype := n.Operand(n.NumOperands() - 1).DType()
		return !dtype.IsComplex() && vmath.Supports(f, dtype)
	}
	return rewrite.Is[prim.Iota](n) || IsLookup(n) || (keepsOrder(n) && isLink(n.Operand(0).Node()))
}

// isCounter reports whether a node is the index of each of its elements.
func isCounter(n *graph.Node) bool {
	op, ok := n.Op().(prim.Iota)
	return ok && op.Type.Dims[op.Axis] == op.Type.Len()
}

// MayChain reports whether a graph can have a chain that repays being one.
func MayChain(g *graph.Graph) bool {
	sizes := make([]int32, g.NumNodes()) // of the expression that ends at each node, with shared parts counted again
	for n := range g.All() {
		if !isLink(n) {
			continue
		}
		sizes[n.ID()] = 1
		for _, v := range n.AllOperands() {
			sizes[n.ID()] += sizes[v.Node().ID()]
		}
		if sizes[n.ID()] > machine.MostFusedSteps || isCounter(n) || IsLookup(n) {
			return true
		}
	}
	return false
}

// FuseChains makes one loop, with any number of results, of connected nodes that work on each element apart, where
// [FuseElementwise] would need several: they are many, or they count, or they look up more than once.
func FuseChains(target plan.Target, r *rewrite.Rewriter) rewrite.Rule {
	chains := make([]*chain, len(r.Readers))
	for _, group := range connectedLinks(r.Usage) {
		if !target.Compiles() || !repaysChain(group) {
			continue
		}
		for _, c := range cutIntoChains(target, r.Usage, group) {
			for _, n := range c.nodes {
				chains[n.ID()] = c
			}
		}
	}
	bringTogether(r.Usage, chains)
	return func(n *graph.Node) graph.Value {
		c := chains[n.ID()]
		if c == nil {
			return graph.Value{}
		}
		result := slices.Index(c.op.Expr.Results, c.numbers[n.Result(0)])
		if result < 0 {
			return graph.Value{}
		}
		if c.node == nil {
			c.node = r.To.Apply(c.op, c.newOperands(r)...).Node()
		}
		return ops.Reshape(c.node.Result(result), n.Result(0).Dims()...)
	}
}

// connectedLinks returns groups of links, each in order. The links of a group have equally many other nodes between
// them and the outputs, by the longest way, so no way leads out of a group and back into it.
func connectedLinks(u *rewrite.Usage) (groups [][]*graph.Node) {
	depths, leaders := make([]int, len(u.Readers)), make([]*graph.Node, len(u.Readers))
	leaderOf := func(n *graph.Node) *graph.Node {
		for leaders[n.ID()] != n {
			leaders[n.ID()] = leaders[leaders[n.ID()].ID()]
			n = leaders[n.ID()]
		}
		return n
	}
	for _, n := range slices.Backward(u.Live) {
		if isLink(n) {
			leaders[n.ID()] = n
		}
		feeds := func(reader *graph.Node) bool {
			return reader != nil && leaders[n.ID()] != nil && leaders[reader.ID()] != nil && (!IsLookup(reader) || reader.Operand(0).Node() != n)
		}
		for _, reader := range u.Readers[n.ID()] {
			if feeds(reader) {
				depths[n.ID()] = max(depths[n.ID()], depths[reader.ID()])
			} else if reader != nil {
				depths[n.ID()] = max(depths[n.ID()], depths[reader.ID()]+1)
			}
		}
		for _, reader := range u.Readers[n.ID()] {
			if feeds(reader) && depths[reader.ID()] == depths[n.ID()] {
				leaders[leaderOf(n).ID()] = leaderOf(reader)
			}
		}
	}
	places := map[*graph.Node]int{}
	for _, n := range u.Live {
		if leaders[n.ID()] == nil {
			continue
		}
		leader := leaderOf(n)
		if _, ok := places[leader]; !ok {
			places[leader], groups = len(groups), append(groups, nil)
		}
		groups[places[leader]] = append(groups[places[leader]], n)
	}
	return groups
}

func repaysChain(group []*graph.Node) bool {
	steps, lookups := 0, 0
	for _, n := range group {
		if IsLookup(n) {
			lookups++
		} else if rewrite.ElementwiseFunc(n) != elem.None {
			steps++
		}
	}
	return steps > machine.MostFusedSteps || lookups > 1 || (steps > 0 && slices.ContainsFunc(group, isCounter))
}

// cutIntoChains halves a group until each part fits one kernel. It leaves out a node that alone does not.
func cutIntoChains(target plan.Target, u *rewrite.Usage, group []*graph.Node) []*chain {
	if len(group) <= machine.MostChainedSteps {
		c := newChain(u, group)
		if len(c.op.Expr.Results) == 0 {
			return nil
		}
		if len(c.operands)+len(c.op.Expr.Results) <= loops.MostChainArrays && c.op.CompilesOn(target) {
			return []*chain{c}
		}
	}
	if len(group) == 1 {
		return nil
	}
	return append(cutIntoChains(target, u, group[:len(group)/2]), cutIntoChains(target, u, group[len(group)/2:])...)
}

// bringTogether reorders the live nodes so that all that a chain reads comes before any of its nodes.
func bringTogether(u *rewrite.Usage, chains []*chain) {
	order, seen := make([]*graph.Node, 0, len(u.Live)), make([]bool, len(u.Readers))
	var visit func(nodes ...*graph.Node)
	visit = func(nodes ...*graph.Node) {
		if seen[nodes[0].ID()] {
			return
		}
		if c := chains[nodes[0].ID()]; c != nil {
			nodes = c.nodes
		}
		for _, n := range nodes {
			seen[n.ID()] = true
		}
		for _, n := range nodes {
			for _, v := range n.AllOperands() {
				visit(v.Node())
			}
		}
		order = append(order, nodes...)
	}
	for _, n := range u.Live {
		if n.IsInput() {
			visit(n)
		}
	}
	for _, n := range u.Live {
		if c := chains[n.ID()]; c == nil || n == c.nodes[len(c.nodes)-1] {
			visit(n)
		}
	}
	copy(u.Live, order)
}

// chain is some nodes of the old graph as one op.
type chain struct {
	nodes    []*graph.Node
	op       loops.Chain
	operands []chainOperand
	numbers  map[graph.Value]int // in the expression; while it is built, operand i is -1 - i and step i is i
	known    fold.Folder
	node     *graph.Node // of the new graph
}

type chainOperand struct {
	value graph.Value
	role  loops.Role
}

func newChain(u *rewrite.Usage, nodes []*graph.Node) *chain {
	c := &chain{nodes: nodes, op: loops.Chain{Len: nodes[0].Result(0).Len()}, numbers: map[graph.Value]int{}}
	inside := map[*graph.Node]bool{}
	for _, n := range nodes {
		c.numbers[n.Result(0)], inside[n] = c.addNode(n), true
	}
	renumbered := func(number int) int {
		if number < 0 {
			return -1 - number
		}
		return len(c.operands) + number
	}
	for i := range c.op.Expr.Steps {
		for j, arg := range c.op.Expr.Steps[i].Args {
			c.op.Expr.Steps[i].Args[j] = renumbered(arg)
		}
	}
	for _, n := range nodes {
		number := renumbered(c.numbers[n.Result(0)])
		c.numbers[n.Result(0)] = number
		isReadOutside := slices.ContainsFunc(u.Readers[n.ID()], func(reader *graph.Node) bool { return !inside[reader] })
		if isReadOutside && number >= len(c.operands) && !slices.Contains(c.op.Expr.Results, number) {
			c.op.Expr.Results = append(c.op.Expr.Results, number)
		}
	}
	return c
}

func (c *chain) addNode(n *graph.Node) int {
	step := prim.Step{Func: rewrite.ElementwiseFunc(n), DType: n.Result(0).DType()}
	switch {
	case keepsOrder(n):
		return c.number(n.Operand(0))
	case isCounter(n):
		c.op.Counters = append(c.op.Counters, len(c.op.Expr.Steps))
	case rewrite.Is[prim.Iota](n):
		return c.operand(n.Result(0), loops.Elements)
	case IsLookup(n):
		step.Args[0], step.Args[1] = c.operand(n.Operand(0), loops.Table), c.number(n.Operand(1))
		c.op.Lookups = append(c.op.Lookups, len(c.op.Expr.Steps))
	default:
		for i, v := range n.AllOperands() {
			step.Args[i] = c.number(v)
		}
	}
	return c.addStep(step)
}

func (c *chain) addStep(step prim.Step) int {
	c.op.Expr.Steps = append(c.op.Expr.Steps, step)
	return len(c.op.Expr.Steps) - 1
}

// number returns that of a value, which becomes a literal or an operand if it is new.
func (c *chain) number(v graph.Value) int {
	if number, ok := c.numbers[v]; ok {
		return number
	}
	if rewrite.StoredElements(v) != 1 {
		return c.operand(v, loops.Elements)
	}
	scalar := v
	for scalar.Len() > 1 {
		scalar = scalar.Node().Operand(0)
	}
	t, err := c.known.Tensor(scalar)
	if err != nil {
		return c.operand(scalar, loops.Scalar)
	}
	c.numbers[v] = c.addStep(prim.Step{DType: v.DType(), Literal: string(strided.Bytes(strided.Address(t), v.DType().Size()))})
	return c.numbers[v]
}

func (c *chain) operand(v graph.Value, role loops.Role) int {
	i := slices.Index(c.operands, chainOperand{v, role})
	if i < 0 {
		operand := loops.ChainOperand{DType: v.DType(), Role: role}
		if role == loops.Table {
			operand.Last = v.Len() - 1
		}
		i, c.operands, c.op.Operands = len(c.operands), append(c.operands, chainOperand{v, role}), append(c.op.Operands, operand)
	}
	return -1 - i
}

// newOperands returns the operands in the new graph. Of indices along one axis of several, only a line is stored.
func (c *chain) newOperands(r *rewrite.Rewriter) []graph.Value {
	values := make([]graph.Value, len(c.operands))
	for i, operand := range c.operands {
		if op, ok := rewrite.OpOf[prim.Iota](operand.value); ok && operand.role == loops.Elements {
			line := r.To.Apply(prim.Iota{Type: tensor.Type{DType: op.Type.DType, Dims: shape.Pick(op.Type.Dims, []int{op.Axis})}})
			values[i] = ops.BroadcastInDim(line, op.Type.Dims, []int{op.Axis})
		} else {
			values[i] = r.Value(operand.value)
		}
	}
	return values
}
