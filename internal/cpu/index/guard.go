package index

import (
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/tensor"
)

// Guard is the arithmetic that frameworks put between an index and its use. It leaves an index in range as it is.
type Guard struct {
	NarrowsFirst bool // converts to i32
	Wrap         int  // is then added to a negative index
	NarrowsLast  bool
}

// Apply returns what becomes of an index.
func (g Guard) Apply(index int64) int64 {
	if g.NarrowsFirst {
		index = int64(int32(index))
	}
	if index < 0 {
		index += int64(g.Wrap)
	}
	if g.NarrowsLast {
		index = int64(int32(index))
	}
	return index
}

// GuardedGather is a gather by single indices with their guard, which only the compiler makes.
// A third operand, of rank 0, stands in for every window that does not fit.
type GuardedGather struct {
	prim.Gather
	Guard Guard
}

func (op GuardedGather) Infer(in []tensor.Type) ([]tensor.Type, error) {
	return op.Gather.Infer(in[:min(len(in), 2)])
}

// GuardedScatter is a scatter by single indices with their guard, which only the compiler makes.
type GuardedScatter struct {
	prim.Scatter
	Guard Guard
}
