// Package stage cuts a graph, while it is still being built, into graphs that run one after another.
//
// A run keeps its tensors in numbered slots: the source's inputs, and then the outputs of each stage in turn.
package stage

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/prim"
)

// Slots says how a stage uses the tensors of its run.
type Slots struct {
	Reads  []int // one for each input of the stage; the last stage's begin with the source's
	Wanted []int // hold the values that the next stage depends on
	Frees  []int // are not read by any later stage
}

// Cutter follows one build.
type Cutter struct {
	held     map[graph.Value]int // the slots of the values that earlier stages have left
	slots    []slot
	cuts     int
	constant map[*graph.Node]bool
	lists    map[*graph.Value]*list
	unpinned []int // the slots that a cut may free
}

type slot struct {
	value  graph.Value // the zero Value once it is freed
	keptBy int         // the last cut to mark it
	pins   int         // by lists
}

// Cut returns the stage that ends at a cut. Its graph has no outputs if the wanted values are at hand.
func (c *Cutter) Cut(cut graph.Cut) (*graph.Graph, Slots) {
	c.start(cut.Graph)
	if len(c.needed(cut.Wanted)) == 0 {
		return graph.New(), Slots{Wanted: c.slotsOf(cut.Wanted)}
	}
	c.cuts++
	roots, live := slices.Clone(cut.Wanted), slices.DeleteFunc(slices.Concat(cut.Live, c.freshValues(cut.Graph, cut.Lists)), c.keep)
	for _, v := range live {
		v = c.viewed(v)
		if !c.isConstant(v.Node()) {
			roots = append(roots, v)
		}
	}
	outputs := slices.DeleteFunc(slices.Concat(cut.Wanted, c.frontier(slices.Concat(live, cut.Passed), c.needed(roots))), c.keep)
	slices.SortFunc(outputs, func(a, b graph.Value) int {
		return cmp.Or(cmp.Compare(a.Node().ID(), b.Node().ID()), cmp.Compare(a.Index(), b.Index()))
	})
	outputs = slices.Compact(outputs)
	part, results, reads := c.extract(cut.Graph, outputs, nil)
	for i, v := range outputs {
		part.Output(strconv.Itoa(i), results[i])
		c.hold(v)
		c.keep(v)
	}
	c.pinLists()
	return part, Slots{Reads: reads, Wanted: c.slotsOf(cut.Wanted), Frees: c.freeTheRest()}
}

// keep marks the slot of v, and reports whether it has one.
func (c *Cutter) keep(v graph.Value) bool {
	i, ok := c.held[v]
	if ok {
		c.slots[i].keptBy = c.cuts
	}
	return ok
}

func (c *Cutter) freeTheRest() (freed []int) {
	slices.Sort(c.unpinned)
	c.unpinned = slices.DeleteFunc(slices.Compact(c.unpinned), func(i int) bool {
		s := &c.slots[i]
		switch {
		case s.pins > 0 || s.value.Node().IsInput():
			return true
		case s.keptBy == c.cuts:
			return false
		}
		delete(c.held, s.value)
		s.value, freed = graph.Value{}, append(freed, i)
		return true
	})
	return freed
}

// Finish returns the last stage, whose outputs are those of the finished graph.
func (c *Cutter) Finish(g *graph.Graph) (*graph.Graph, Slots) {
	c.start(g)
	part, results, reads := c.extract(g, g.Results(), g.Arguments())
	for i, port := range g.Outputs() {
		part.Output(port.Name, results[i])
	}
	return part, Slots{Reads: reads}
}

func (c *Cutter) start(g *graph.Graph) {
	if c.held == nil {
		c.held, c.constant, c.lists = map[graph.Value]int{}, map[*graph.Node]bool{}, map[*graph.Value]*list{}
		for _, v := range g.Arguments() {
			c.hold(v)
		}
	}
}

func (c *Cutter) hold(v graph.Value) {
	c.held[v], c.unpinned = len(c.slots), append(c.unpinned, len(c.slots))
	c.slots = append(c.slots, slot{value: v})
}

func (c *Cutter) holds(v graph.Value) bool {
	_, ok := c.held[v]
	return ok
}

func (c *Cutter) slotsOf(values []graph.Value) []int {
	slots := make([]int, len(values))
	for i, v := range values {
		slots[i] = c.held[v]
	}
	return slots
}

// isConstant reports whether a node depends on no input or key. Each stage repeats such nodes, to fold and pack them.
func (c *Cutter) isConstant(n *graph.Node) bool {
	constant, ok := c.constant[n]
	if !ok {
		_, isKey := n.Op().(graph.RandomKey)
		constant = !n.IsInput() && !isKey && !slices.ContainsFunc(n.Operands(), func(v graph.Value) bool { return !c.isConstant(v.Node()) })
		c.constant[n] = constant
	}
	return constant
}

// viewed returns the value that v is a view of, since a view costs nothing to repeat and may be far larger.
func (c *Cutter) viewed(v graph.Value) graph.Value {
	if _, ok := v.Node().Op().(prim.View); ok && !c.holds(v) {
		return c.viewed(v.Node().Operand(0))
	}
	return v
}

// needed returns the nodes that lie between some values and those that are held.
func (c *Cutter) needed(values []graph.Value) map[*graph.Node]bool {
	nodes := map[*graph.Node]bool{}
	for todo := slices.Clone(values); len(todo) > 0; {
		v := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		if !c.holds(v) && !nodes[v.Node()] {
			nodes[v.Node()], todo = true, append(todo, v.Node().Operands()...)
		}
	}
	return nodes
}

// frontier returns the held or computed values that later stages need in order to read the given ones.
func (c *Cutter) frontier(todo []graph.Value, computed map[*graph.Node]bool) (kept []graph.Value) {
	seen := map[*graph.Node]bool{}
	for len(todo) > 0 {
		v := c.viewed(todo[len(todo)-1])
		todo = todo[:len(todo)-1]
		switch {
		case c.holds(v), computed[v.Node()] && !c.isConstant(v.Node()):
			kept = append(kept, v)
		case !seen[v.Node()] && !c.isConstant(v.Node()):
			seen[v.Node()], todo = true, append(todo, v.Node().Operands()...)
		}
	}
	return kept
}

// extract copies what computes some values into a new graph, whose inputs are in the slots that it returns.
// Those are the given first ones, and then only what it reads, so that no other shape makes it another graph.
func (c *Cutter) extract(g *graph.Graph, values, first []graph.Value) (part *graph.Graph, results []graph.Value, reads []int) {
	part = graph.New()
	copies, taken := map[graph.Value]graph.Value{}, map[string]bool{}
	names := g.InputNames()
	read := func(v graph.Value) {
		name := "kept value " + strconv.Itoa(c.held[v])
		if c.held[v] < len(names) {
			name = names[c.held[v]]
		}
		for taken[name] {
			name += "'"
		}
		taken[name], copies[v], reads = true, part.Input(name, v.DType(), v.Dims()...), append(reads, c.held[v])
	}
	for _, v := range first {
		read(v)
	}
	copiesOf := func(values []graph.Value) []graph.Value {
		for i, v := range values {
			if _, ok := copies[v]; !ok {
				read(v)
			}
			values[i] = copies[v]
		}
		return values
	}
	for _, n := range slices.SortedFunc(maps.Keys(c.needed(values)), func(a, b *graph.Node) int { return cmp.Compare(a.ID(), b.ID()) }) {
		part.SetPlace(n.Place())
		if first := part.Apply(n.Op(), copiesOf(n.Operands())...); first.Node() != nil {
			for i, v := range n.Results() {
				copies[v] = first.Node().Result(i)
			}
		}
	}
	return part, copiesOf(slices.Clone(values)), reads
}
