package exec

import (
	"crypto/sha256"
	"runtime"
	"sync"
	"weak"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/constant"
	"github.com/plait-go/plait/internal/key"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/program"
	"github.com/plait-go/plait/tensor"
)

// sharedStages finds the program of a stage by its graph. A stage's key changes with all that came before it, but its
// graph often does not. The store alone decides how long a program lives.
type sharedStages struct {
	programs sync.Map // weak pointers, by digest
}

// obtain returns the program that an equal stage has, or else compiles it.
func (s *sharedStages) obtain(g *graph.Graph, layouts []tensor.Layout, isLast bool, compile func() (*program.Program, error)) (*program.Program, error) {
	digest, ok := digestOf(g, layouts, isLast)
	if !ok {
		return compile()
	}
	entry, _ := s.programs.Load(digest)
	known, _ := entry.(weak.Pointer[program.Program])
	if p := known.Value(); p != nil {
		return p, nil
	}
	p, err := compile()
	if err == nil {
		added := weak.Make(p)
		s.programs.Store(digest, added)
		runtime.AddCleanup(p, func(digest [sha256.Size]byte) { s.programs.CompareAndDelete(digest, added) }, digest)
	}
	return p, err
}

// digestOf covers the names and the places too, which a program's errors give. Only the last stage has donations.
func digestOf(g *graph.Graph, layouts []tensor.Layout, isLast bool) (digest [sha256.Size]byte, ok bool) {
	if g.Err() != nil {
		return digest, false
	}
	k := key.Append(key.Append(appendLayouts(nil, layouts), g.InputNames()), isLast)
	appendValues := func(values []graph.Value) {
		k = key.AppendInts(k, len(values))
		for _, v := range values {
			k = key.AppendInts(k, int(v.Node().ID()), v.Index())
		}
	}
	appendValues(g.Arguments())
	appendValues(g.Results())
	for n := range g.All() {
		if n.IsInput() {
			continue
		}
		switch op := n.Op().(type) {
		case prim.Expandable: // a function decides what it computes
			return digest, false
		case *constant.Constant:
			k = op.AppendKey(append(k, 0))
		default:
			k = key.Append(key.Append(k, op), n.Place().String())
		}
		appendValues(n.Operands())
	}
	return sha256.Sum256(k), true
}
