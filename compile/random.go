package compile

import (
	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/derive"
	"github.com/plait-go/plait/internal/program"
	"github.com/plait-go/plait/ops"
)

// bindRandomKeys returns g with a last input for a [program.RandomState], from which it computes each [graph.RandomKey].
// As an input, the state is safe from folding, and a new one needs no new program.
func bindRandomKeys(g *graph.Graph) *graph.Graph {
	bound, stateName := graph.New(), "random state"
	bound.SetPlace(graph.Label(stateName))
	taken, arguments := map[string]bool{}, g.Arguments()
	for i, port := range g.Inputs() {
		taken[port.Name] = true
		bound.Input(port.Name, port.DType, arguments[i].Dims()...)
	}
	for taken[stateName] {
		stateName += "'"
	}
	replay := derive.NewReplay(bound, g, bound.Arguments())
	state := bound.Input(stateName, program.RandomStateType().DType, program.RandomStateType().Dims...)
	seed, stream := ops.Reshape(ops.SliceAxis(state, 0, 0, 1)), ops.Reshape(ops.SliceAxis(state, 0, 1, 2))
	ofRun := ops.ThreeFry(seed, stream)
	replay.Copy = func(site derive.Site, operands []graph.Value) []graph.Value {
		key, ok := site.Node.Op().(graph.RandomKey)
		switch {
		case !ok:
			return site.Again(operands...)
		case key.Seeded:
			// These count down from the top, so they differ from those of a run that has the same seed.
			return []graph.Value{ops.ThreeFry(ops.ThreeFry(key.Seed, stream), ^key.Number)}
		default:
			return []graph.Value{ops.ThreeFry(ofRun, key.Number)}
		}
	}
	results := replay.Results()
	for i, port := range g.Outputs() {
		bound.Output(port.Name, results[i])
	}
	return bound
}
