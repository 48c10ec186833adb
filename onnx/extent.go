package onnx

import (
	"fmt"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/memory"
	"github.com/plait-go/plait/onnx/internal/proto"
)

// Functions and unrolled loops let a small file stand for a graph of any size, so loading and building have limits.
const (
	maxNodes   = 1 << 20
	maxNesting = 100
	// maxLoopNesting is lower, since a loop builds its body up to three times to find a form that fits.
	maxLoopNesting = 8
	// valuesPerNode is how many inputs and outputs count as one more node, since a node can have thousands.
	valuesPerNode = 16
)

var (
	errTooManyNodes = fmt.Errorf("the model has more than %d nodes, with its functions and its loops of varying shapes unrolled", maxNodes)
	errLoopsTooDeep = fmt.Errorf("loops are nested more than %d deep", maxLoopNesting)
	errTooDeep      = fmt.Errorf("functions and subgraphs are nested more than %d deep", maxNesting)
)

// extent measures a graph with its functions written out, without writing them out. Counts stop just above maxNodes.
type extent struct {
	nodes      int64
	references int64 // to the caller's attributes, each of which may be a graph
}

func (e *extent) add(other extent, times int64) {
	e.nodes = min(e.nodes+other.nodes*times, maxNodes+1)
	e.references = min(e.references+other.references*times, maxNodes+1)
}

// measure needs the bodies of the subgraphs and the functions of b.
func (m *model) measure(b *body) (total extent) {
	total.nodes = int64(len(b.Inputs)+len(b.Outputs)) / valuesPerNode
	for _, n := range b.nodes {
		given, uses := m.measureAttributes(n.Attributes), int64(1)
		if f := m.functionOf(n.Node); f != nil {
			called := m.bodies[f.Graph].extent
			given.add(m.measureAttributes(f.Defaults), 1)
			total.add(extent{nodes: called.nodes}, 1)
			uses = called.references
		}
		total.add(extent{nodes: 1 + int64(len(n.Inputs)+len(n.Outputs))/valuesPerNode}, 1)
		total.add(given, uses)
	}
	return total
}

func (m *model) measureAttributes(attributes []*proto.Attribute) (total extent) {
	for _, a := range attributes {
		if a.Reference != "" {
			total.add(extent{references: 1}, 1)
		} else if b := m.bodies[a.Graph]; b != nil {
			total.add(b.extent, 1)
		}
	}
	return total
}

func (c *call) checkSize(v graph.Value) {
	if c.failed() {
		return
	}
	if err := memory.CheckClaim(v.Len() * v.DType().Size()); err != nil {
		c.fail("%v: %w", v, err)
	}
}
