package exec

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/plait-go/plait/exec/internal/stage"
	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/key"
	"github.com/plait-go/plait/internal/program"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/internal/strided"
	"github.com/plait-go/plait/tensor"
)

var errUnrepeatable = errors.New("the source built another graph for the same inputs, so it cannot run in stages")

// stagedRun is one run of a source that evaluates values as it is built.
//
// A stage's key is a digest of the inputs' layouts and of all that the stages before it evaluated. A warm run goes from
// key to key. At the first one that is missing it builds the source, answering from what it has evaluated already, and
// from there on compiles and runs each stage as the build reaches it.
type stagedRun struct {
	*Executor
	ctx     context.Context
	seat    sched.Seat
	call    *call
	key     [sha256.Size]byte
	slots   []*tensor.Tensor
	kept    int                // bytes in the slots, without the inputs
	answers [][]*tensor.Tensor // of each stage that has run

	// The build holds this while it works for the caller, which it never begins to once the context has ended.
	working sync.Mutex
}

func (e *Executor) runStages(ctx context.Context, seat sched.Seat, c *call) error {
	k := appendLayouts(nil, layoutsOf(c.in))
	if len(c.optional) > 0 {
		k = key.Append(k, c.optional)
	}
	r := &stagedRun{Executor: e, ctx: ctx, seat: seat, call: c, key: sha256.Sum256(k), slots: slices.Clone(c.in)}
	for {
		s, ok := e.programs.lookup(r.cacheKey())
		switch {
		case !ok:
			return r.build()
		case len(s.Wanted) == 0:
			return r.finish(s)
		}
		if err := r.advance(s); err != nil {
			return err
		}
	}
}

// cacheKey begins with a byte that is no dtype, as the keys of whole programs begin with one.
func (r *stagedRun) cacheKey() string { return "\xff" + string(r.key[:]) }

// build goes through the source, with a slot only while a stage runs.
func (r *stagedRun) build() error {
	var last *compiled
	src, layouts := graph.Require(r.source, r.call.optional...), layoutsOf(r.call.in)
	err := r.seat.Away(r.ctx, func() (err error) {
		if !r.needsGoroutine(r.ctx) {
			last, err = r.buildStages(src, layouts)
			return err
		}
		ended := make(chan error, 1)
		go func() {
			err := errExited
			defer func() { ended <- err }()
			last, err = r.buildStages(src, layouts)
		}()
		select {
		case err := <-ended:
			return err
		case <-r.ctx.Done():
			return r.work(r.ctx.Err) // waits for a stage that is under way
		}
	})
	if err != nil {
		return cmp.Or(r.ctx.Err(), err)
	}
	return r.finish(last)
}

// work calls f unless the context has ended. Only within it may a build touch the call or the executor.
func (r *stagedRun) work(f func() error) error {
	r.working.Lock()
	defer r.working.Unlock()
	if err := r.ctx.Err(); err != nil {
		return err
	}
	return f()
}

// buildStages runs all the stages but the last, and returns that.
func (r *stagedRun) buildStages(src graph.Source, layouts []tensor.Layout) (last *compiled, err error) {
	var cutter stage.Cutter
	var failure error // of a stage, which the source would report as its own
	cuts := 0
	evaluate := func(cut graph.Cut) ([]*tensor.Tensor, error) {
		if failure != nil {
			return nil, failure
		}
		part, slots := cutter.Cut(cut)
		if cuts++; cuts > len(r.answers) {
			failure = r.work(func() error {
				s, err := r.stage(part, slots)
				if err != nil {
					return err
				}
				return r.seat.Back(r.ctx, func() error { return r.advance(s) })
			})
		}
		if failure == nil && !slices.EqualFunc(r.answers[cuts-1], graph.Types(cut.Wanted), (*tensor.Tensor).HasType) {
			failure = errUnrepeatable
		}
		if failure != nil {
			return nil, failure
		}
		return r.answers[cuts-1], nil
	}
	g, err := build(src, evaluate, r.ctx.Err, layouts)
	switch {
	case failure != nil:
		return nil, failure
	case err != nil:
		return nil, err
	case cuts < len(r.answers):
		return nil, errUnrepeatable
	}
	part, slots := cutter.Finish(g)
	err = r.work(func() (err error) {
		last, err = r.stage(part, slots)
		return err
	})
	return last, err
}

// stage returns the program for the current key. The last stage is the one that wants nothing.
func (r *stagedRun) stage(part *graph.Graph, slots stage.Slots) (*compiled, error) {
	if found, ok := r.programs.lookup(r.cacheKey()); ok {
		return found, nil
	}
	in, err := r.read(slots.Reads)
	if err != nil {
		return nil, err
	}
	e, layouts, options := r.Executor, layoutsOf(in), r.options
	if len(slots.Wanted) > 0 {
		options.Donations = nil
	}
	if len(part.Results()) == 0 && part.Err() == nil {
		return e.programs.add(r.cacheKey(), func() (*compiled, error) { return &compiled{Slots: slots}, nil })
	}
	return e.obtain(r.ctx, r.cacheKey(), recipe{
		build: func(func() error) (*graph.Graph, error) { return part, nil },
		compile: func(ctx context.Context, part *graph.Graph) (*compiled, error) {
			p, err := e.stages.obtain(part, layouts, len(slots.Wanted) == 0, func() (*program.Program, error) {
				return e.compile(ctx, part, layouts, options)
			})
			return &compiled{p, slots}, err
		},
	})
}

func (r *stagedRun) read(slots []int) ([]*tensor.Tensor, error) {
	if slices.ContainsFunc(slots, func(slot int) bool { return slot >= len(r.slots) || r.slots[slot] == nil }) {
		return nil, errUnrepeatable
	}
	return shape.Pick(r.slots, slots), nil
}

// inputsOf checks the types too, since a program trusts those.
func (r *stagedRun) inputsOf(s *compiled) ([]*tensor.Tensor, error) {
	in, err := r.read(s.Reads)
	if err == nil && !slices.EqualFunc(in, s.Inputs(), func(t *tensor.Tensor, l tensor.Layout) bool { return t.HasType(l.Type) }) {
		err = errUnrepeatable
	}
	return in, err
}

// advance runs a stage that is not the last, and moves on to the key of the next.
func (r *stagedRun) advance(s *compiled) error {
	err := r.ctx.Err()
	if err == nil && s.Program != nil {
		err = r.compute(s)
	}
	if err != nil {
		return err
	}
	answer, err := r.read(s.Wanted)
	digest := sha256.New()
	digest.Write(r.key[:])
	for i := 0; i < len(answer) && err == nil; i++ {
		// The source may keep what it is given, and an input is the caller's to change.
		if s.Wanted[i] < len(r.call.in) {
			if answer[i], err = answer[i].Clone(); err != nil {
				break
			}
		}
		var data []byte
		data, err = answer[i].Bytes()
		digest.Write(data)
	}
	digest.Sum(r.key[:0])
	r.answers = append(r.answers, answer)
	for _, slot := range s.Frees {
		if slot < len(r.slots) && r.slots[slot] != nil {
			r.kept, r.slots[slot] = r.kept-r.slots[slot].Type().ByteSize(), nil
		}
	}
	return err
}

func (r *stagedRun) compute(s *compiled) error {
	in, err := r.inputsOf(s)
	if err != nil {
		return err
	}
	return r.execute(r.ctx, r.seat, r.call, s.Program, func() error {
		frame := &r.call.frame
		for _, layout := range s.Outputs() {
			if layout.ByteSize() > r.memory.limit-r.kept {
				return fmt.Errorf("%w: the run keeps more than its budget of %d bytes between stages; use smaller inputs", tensor.ErrTooLarge, r.memory.limit)
			}
			t, err := r.memory.fit(nil, layout.Type)
			if err != nil {
				return err
			}
			r.slots, r.kept, frame.Bases = append(r.slots, t), r.kept+layout.ByteSize(), append(frame.Bases, strided.Address(t))
		}
		for _, t := range in {
			frame.Bases = append(frame.Bases, strided.Address(t))
		}
		return nil
	})
}

func (r *stagedRun) finish(s *compiled) error {
	in, err := r.inputsOf(s)
	if err != nil {
		return err
	}
	r.call.in = append(r.call.in, in[len(r.call.in):]...)
	return r.runLast(r.ctx, r.seat, r.call, s.Program)
}
