package onnx

import (
	"math"
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/onnx/internal/proto"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

// loop is what Loop and Scan have in common.
type loop struct {
	*call
	limit     graph.Value // the most steps, or the zero Value
	going     graph.Value // whether to take the first
	isCounted bool        // only the limit ends it, once it has begun
	state     []item
	scans     []proto.ValueInfo // what each step gives, to be stacked
	// step returns whether to go on, and the next state followed by the scans.
	step func(i graph.Value, state []item) (going graph.Value, results []item)
}

// build returns the last state, and then the stacked scans. A loop whose shapes are fixed is one node,
// unless it has scans and may stop early.
func (l *loop) build() []item {
	l.loops++
	defer func() { l.loops-- }()
	steps, runsOut := 0, true
	var scans []tensor.Type
	if len(l.scans) > 0 {
		steps = l.mostSteps()
		if scans, runsOut = l.probe(); scans == nil {
			return l.unroll(nil)
		}
	}
	room := steps
	if !runsOut {
		const firstRoom = 16
		room = min(steps, firstRoom)
	}
	var results []graph.Value
	switch {
	case l.g.Try(func() { results = l.while(scans, 0, room) }) != nil:
		return l.unroll(scans)
	case runsOut:
		return asItems(results[2:]...)
	default:
		return l.grow(scans, results, room, steps)
	}
}

// grow goes on with a loop whose scans have filled their room, each time with as much again, until it stops short.
func (l *loop) grow(scans []tensor.Type, results []graph.Value, room, steps int) []item {
	stacks, firstStack := make([][]graph.Value, len(scans)), 2+len(l.state)
	for done := 0; l.proceed(); results = l.while(scans, done, room) {
		l.pinned = asItems(slices.Concat(results, slices.Concat(stacks...))...)
		taken := toInt(decide[int64](l.call, results[0])) - done
		for i, stack := range results[firstStack:] {
			stacks[i] = append(stacks[i], ops.SliceAxis(stack, 0, 0, taken))
		}
		l.going, l.state, done = results[1], asItems(results[2:firstStack]...), done+taken
		if taken < room || done == steps {
			break
		}
		room = min(done, steps-done)
	}
	for _, parts := range stacks {
		l.state = append(l.state, item{tensor: ops.Concatenate(0, parts...)})
	}
	return l.state
}

func (l *loop) mostSteps() int {
	if l.limit == (graph.Value{}) {
		return math.MaxInt
	}
	return max(toInt(decide[int64](l.call, l.limit)), 0)
}

// probe returns the types of the scans if a step can be built blind, and whether only the limit can end the loop.
func (l *loop) probe() (scans []tensor.Type, runsOut bool) {
	err := l.g.Try(func() {
		types := append([]tensor.Type{{DType: tensor.I64}}, graph.Types(l.asTensors(l.state))...)
		l.g.Body(types, func(args []graph.Value) []graph.Value {
			going, results := l.step(args[0], asItems(args[1:]...))
			scans, runsOut = graph.Types(l.asTensors(results[len(l.state):])), l.isKnownTrue(l.going) && l.isKnownTrue(going)
			return nil
		})
	})
	if err != nil {
		return nil, false
	}
	return scans, runsOut
}

// while goes on after some steps are done, with room in its stacks for so many more.
// It returns the count of steps, the condition, the state and the stacks.
func (l *loop) while(scans []tensor.Type, done, room int) []graph.Value {
	start := append([]graph.Value{ops.Scalar(l.g, tensor.I64, done), l.going}, l.asTensors(l.state)...)
	firstStack := len(start)
	for _, t := range scans {
		start = append(start, ops.Full(l.g, t.DType, 0, append([]int{room}, t.Dims...)...))
	}
	return ops.While(start, func(now []graph.Value) graph.Value {
		switch {
		case len(scans) > 0:
			return ops.And(now[1], ops.Less(now[0], done+room))
		case l.limit != graph.Value{}:
			return ops.And(now[1], ops.Less(now[0], l.limit))
		default:
			return now[1]
		}
	}, func(now []graph.Value) []graph.Value {
		going, results := l.step(now[0], asItems(now[2:firstStack]...))
		next := append([]graph.Value{ops.Add(now[0], 1), going}, l.asTensors(results)...)
		for i := firstStack; i < len(next); i++ {
			next[i] = ops.DynamicUpdateSlice(now[i], ops.ExpandDims(next[i], 0), startOfEntry(now[i], ops.Sub(now[0], done)))
		}
		return next
	})
}

// unroll builds each step in turn, with a stage for every condition that has to be computed.
func (l *loop) unroll(scans []tensor.Type) []item {
	results := slices.Concat(l.state, slices.Repeat([]item{asSequence(nil)}, len(l.scans)))
	state, stacks := results[:len(l.state)], results[len(l.state):]
	l.pinned = results
	for i, steps, going := 0, l.mostSteps(), l.going; i < steps && l.proceed() && decide[bool](l.call, going); i++ {
		var next []item
		going, next = l.step(ops.Scalar(l.g, tensor.I64, i), state)
		if l.isCounted {
			l.hasRoom(steps - i - 1)
		}
		for j, v := range l.asTensors(next[copy(state, next):]) {
			stacks[j].elements = append(stacks[j].elements, v)
		}
	}
	for i, stack := range stacks {
		switch {
		case len(stack.elements) > 0:
			stacks[i] = item{tensor: stackAlong(0, stack.elements)}
		case scans != nil:
			stacks[i] = item{tensor: ops.Full(l.g, scans[i].DType, 0, append([]int{0}, scans[i].Dims...)...)}
		default:
			stacks[i] = item{tensor: l.emptyStack(l.scans[i])}
		}
	}
	return results
}

// emptyStack stands for the scan of a loop that took no step, whose type is only known as it is declared.
func (l *loop) emptyStack(declared proto.ValueInfo) graph.Value {
	dtype, err := declared.Element.DType()
	if err != nil {
		return l.fail("it takes no step, and its body does not declare the type of %q", declared.Name)
	}
	dims := []int{0}
	for _, dim := range declared.Dims {
		dims = append(dims, max(toInt(dim.Size), 0))
	}
	return ops.Full(l.g, dtype, 0, dims...)
}

func startOfEntry(stack, i graph.Value) []graph.Value {
	return append([]graph.Value{i}, slices.Repeat([]graph.Value{ops.Scalar(i.Graph(), tensor.I64, 0)}, max(stack.Rank()-1, 0))...)
}

// entryAt returns entry i of the first axis. If there is none it returns zeros, for a step that is built and never taken.
func entryAt(stack, i graph.Value) graph.Value {
	sizes := append([]int{1}, stack.Dims()[min(1, stack.Rank()):]...)
	if stack.Dim(0) == 0 {
		return ops.Full(stack.Graph(), stack.DType(), 0, sizes[1:]...)
	}
	return ops.Squeeze(ops.DynamicSlice(stack, startOfEntry(stack, i), sizes), 0)
}
