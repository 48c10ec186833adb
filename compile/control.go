package compile

import (
	"slices"
	"strconv"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/program"
	"github.com/plait-go/plait/internal/rewrite"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/tensor"
)

func compileRegion(g *graph.Graph, inputs []int, layouts []tensor.Layout, options Options) (program.Region, error) {
	parts, err := assemble(g, shape.Pick(layouts, inputs), options)
	return program.Region{Program: program.New(parts), Args: inputs}, err
}

func compileSwitch(op prim.Switch, results, operands []tensor.Layout, options Options) (*plan.Plan, []program.Body, error) {
	options.inBody = true
	layouts, n := slices.Concat(results, operands), len(results)
	branches := make([]program.Region, len(op.Branches))
	for i, inputs := range prim.RegionOperands(op.Branches, shape.Range(n+1, len(layouts))) {
		g, err := optimise(op.Branches[i].Graph, options)
		if err == nil {
			branches[i], err = compileRegion(g, inputs, layouts, options)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	bodies := make([]program.Body, len(branches))
	for i, branch := range branches {
		bodies[i] = program.Body{Program: branch.Program, Role: "branch " + strconv.Itoa(i)}
	}
	p, err := program.Branching(op.Name(), results, operands, branches)
	return p, bodies, err
}

func compileWhile(op prim.While, results, operands []tensor.Layout, options Options) (*plan.Plan, []program.Body, error) {
	options.inBody = true
	layouts, n := slices.Concat(results, operands), len(results)
	inputs := prim.RegionOperands(op.Regions(), slices.Concat(shape.Range(0, n), shape.Range(2*n, len(layouts))))
	l := &program.Loop{Counter: findCounter(op, inputs[0])}
	for i, v := range op.Body.Graph.Results() {
		if v != op.Body.Graph.Arguments()[i] && (l.Counter == nil || i != l.Counter.State) {
			l.Changed = append(l.Changed, i)
		}
	}
	cond, err := optimise(op.Cond.Graph, options)
	if err != nil {
		return nil, nil, err
	}
	body, err := optimise(withOutputs(op.Body.Graph, l.Changed), options)
	if err != nil {
		return nil, nil, err
	}
	l.Start, err = compileRegion(identity(results), shape.Range(n, 2*n), layouts, options)
	if err != nil {
		return nil, nil, err
	}
	l.Cond, err = compileRegion(cond, inputs[0], layouts, options)
	if err != nil {
		return nil, nil, err
	}
	l.Body, err = compileRegion(body, inputs[1], layouts, options)
	if err != nil {
		return nil, nil, err
	}
	used := rewrite.FindUsage(body)
	for output, i := range l.Changed {
		l.InPlace = append(l.InPlace, updatesInPlace(used, body.Results()[output], body.Arguments()[i]))
	}
	bodies := []program.Body{{Program: l.Start.Program, Role: "start"}, {Program: l.Body.Program, Role: "body"}}
	if l.Counter == nil {
		bodies = slices.Insert(bodies, 1, program.Body{Program: l.Cond.Program, Role: "condition"})
	}
	p, err := l.Plan(op.Name(), results, operands)
	return p, bodies, err
}

// updatesInPlace reports whether a result is written over a part of an argument that nothing else reads.
func updatesInPlace(u *rewrite.Usage, result, argument graph.Value) bool {
	_, ok := rewrite.OpOf[prim.DynamicUpdateSlice](result)
	readers := u.Readers[result.Node().ID()]
	return ok && u.OnlyReader(argument) == result.Node() && result.Node().Operand(0) == argument && slices.Equal(readers, []*graph.Node{nil})
}

// inputsLike returns a graph with an input of each type.
func inputsLike(types []tensor.Type) *graph.Graph {
	g := graph.New()
	for i, t := range types {
		g.Input(strconv.Itoa(i), t.DType, t.Dims...)
	}
	return g
}

func withOutputs(body *graph.Graph, outputs []int) *graph.Graph {
	g := inputsLike(graph.Types(body.Arguments()))
	for i, v := range shape.Pick(g.Call(body, g.Arguments()...), outputs) {
		g.Output(strconv.Itoa(i), v)
	}
	return g
}

func identity(layouts []tensor.Layout) *graph.Graph {
	types := make([]tensor.Type, len(layouts))
	for i, l := range layouts {
		types[i] = l.Type
	}
	g := inputsLike(types)
	for i, v := range g.Arguments() {
		g.Output(strconv.Itoa(i), v)
	}
	return g
}
