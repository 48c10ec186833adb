package graph

import (
	"slices"
	"strconv"

	"github.com/plait-go/plait/tensor"
)

// RandomKey is the op of a u64 scalar that the run supplies. Every random value follows from one.
//
// It has no operands, and yet is no constant. It never lies in the body of a loop or a branch, which captures it.
type RandomKey struct {
	Seeded bool // it follows from Seed, and not from the seed of the run
	Seed   uint64
	Number uint64 // tells it from the keys that were added before it
}

// Name implements [Op].
func (RandomKey) Name() string { return "random_key" }

// Infer implements [Op].
func (RandomKey) Infer([]tensor.Type) ([]tensor.Type, error) {
	return []tensor.Type{{DType: tensor.U64}}, nil
}

// RandomKey returns a key for ops.RandomBits that is new in every run, in every step of the loops around it, and in
// every call of the graph. A run can be given a seed, which makes its keys repeatable.
func (g *Graph) RandomKey() Value { return g.drawKey(RandomKey{}) }

// SeededKey is [Graph.RandomKey] with a seed of its own, so it is the same in every run. Keys of one seed differ from
// step to step and from call to call. Only those at places with different labels begin alike.
func (g *Graph) SeededKey(seed uint64) Value { return g.drawKey(RandomKey{Seeded: true, Seed: seed}) }

// Draws reports whether the graph has a [RandomKey].
func (g *Graph) Draws() bool {
	return g != nil && slices.ContainsFunc(g.nodes, func(n *Node) bool { _, ok := n.op.(RandomKey); return ok })
}

// IsDrawnKey reports whether a node is an input of a body, and stands for a key that was added inside that body.
// A loop must give it another value in each step.
func (n *Node) IsDrawnKey() bool {
	op, _ := n.op.(input)
	return op.drawn
}

// keySeries is the keys that are numbered together.
type keySeries struct {
	seeded bool
	seed   uint64
	label  string
}

func (g *Graph) drawKey(op RandomKey) Value {
	g = g.innermost()
	if g.err != nil {
		return Value{graph: g}
	}
	return g.addKey(op, g.here())
}

// addKey numbers a key in the outermost graph, and has each body on the way capture it.
func (g *Graph) addKey(op RandomKey, place Place) Value {
	if g.captures != nil {
		outer := g.outer.addKey(op, place)
		g.captures[outer] = g.addInput(strconv.Itoa(len(g.arguments)), input{Type: outer.sharedType(), captured: outer, drawn: true})
		return g.captures[outer]
	}
	series := keySeries{seeded: op.Seeded, seed: op.Seed}
	if op.Seeded {
		series.label = place.label
	}
	if g.keys == nil {
		g.keys = map[keySeries]uint64{}
	}
	op.Number = g.keys[series]
	g.keys[series]++
	key := g.add(op, nil)
	key.node.place = place
	return key
}
