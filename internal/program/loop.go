package program

import (
	"time"
	"unsafe"

	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/memory"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/internal/strided"
	"github.com/plait-go/plait/tensor"
)

// Loop keeps its state in the step's results. An iteration writes a value that it replaces into a spare buffer, and
// the two change places. One that it passes on, or only updates a part of, stays where it is.
type Loop struct {
	Start, Cond, Body Region
	Counter           *Counter // takes the place of cond
	Changed           []int    // the parts of the state that the body returns
	InPlace           []bool   // for each of those: the body only updates a part of it

	spares  []int // for each changed part, an offset in the temporary memory, or -1
	flag    int   // the offset of the condition
	results []tensor.Layout
}

// Plan completes the loop, and returns the plan that runs it.
func (l *Loop) Plan(family string, results, operands []tensor.Layout) (*plan.Plan, error) {
	l.results, l.flag = results, shape.RoundUp(max(l.Start.ArenaBytes(), l.Cond.ArenaBytes(), l.Body.ArenaBytes()), memory.Alignment)
	temp := l.flag + memory.Alignment
	for output, i := range l.Changed {
		if l.InPlace[output] || results[i].Len() == 0 {
			l.spares = append(l.spares, -1)
		} else {
			l.spares, temp = append(l.spares, temp), temp+shape.RoundUp(results[i].ByteSize(), memory.Alignment)
		}
	}
	const assumedIterations = 100
	return oneStep(family, results, operands, temp, assumedIterations*min(l.Body.Cost(), time.Second), l.run)
}

func (l *Loop) run(w *sched.Worker) error {
	return withCaller(w, func(c caller) error { return l.iterate(w, c) })
}

func (l *Loop) runBody(w *sched.Worker, c caller, next, args []unsafe.Pointer) error {
	if len(l.Body.Steps()) == 0 {
		return w.Pause() // as steps would, to notice cancellation
	}
	return c.run(&l.Body, next, args)
}

func (l *Loop) iterate(w *sched.Worker, c caller) error {
	temp := c.arena
	pointers := w.Pointers(len(w.Args) + len(l.Changed) + 1)
	args, next, flag := pointers[:len(w.Args)], pointers[len(w.Args):][:len(l.Changed)], pointers[len(pointers)-1:]
	copy(args, w.Args)
	flag[0] = unsafe.Add(temp, l.flag)
	for output, i := range l.Changed {
		next[output] = args[i]
		if l.spares[output] >= 0 {
			next[output] = unsafe.Add(temp, l.spares[output])
		}
	}
	if err := c.run(&l.Start, args[:len(l.results)], args); err != nil {
		return err
	}
	for {
		if l.Counter != nil {
			*(*bool)(flag[0]) = l.Counter.goesOn(args)
		} else if err := c.run(&l.Cond, flag, args); err != nil {
			return err
		}
		if !*(*bool)(flag[0]) {
			break
		}
		if err := l.runBody(w, c, next, args); err != nil {
			return err
		}
		if l.Counter != nil {
			l.Counter.advance(args)
		}
		for output, i := range l.Changed {
			args[i], next[output] = next[output], args[i]
		}
	}
	for _, i := range l.Changed {
		if bytes := l.results[i].ByteSize(); args[i] != w.Args[i] {
			copy(strided.Bytes(w.Args[i], bytes), strided.Bytes(args[i], bytes))
		}
	}
	return nil
}

// Counter is a part of a loop's state that goes up by a known step while it is below a limit.
// The loop keeps it by itself, which spares each iteration two steps.
type Counter struct {
	State       int // in the loop step's Args
	LimitAt     int // likewise, or -1 for a known limit
	Limit, Step int64
	Wide        bool
}

func (c *Counter) read(at unsafe.Pointer) int64 {
	if c.Wide {
		return *(*int64)(at)
	}
	return int64(*(*int32)(at))
}

func (c *Counter) goesOn(args []unsafe.Pointer) bool {
	if c.LimitAt >= 0 {
		return c.read(args[c.State]) < c.read(args[c.LimitAt])
	}
	return c.read(args[c.State]) < c.Limit
}

func (c *Counter) advance(args []unsafe.Pointer) {
	if c.Wide {
		*(*int64)(args[c.State]) += c.Step
	} else {
		*(*int32)(args[c.State]) += int32(c.Step)
	}
}
