// Package threads bounds how many threads Plait computes on.
//
// A [Context] is a number of slots. Every run that shares it waits for one slot, and takes more while they are
// free. Results have the same bits whatever the number of threads.
package threads

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/plait-go/plait/internal/sched"
)

// Context is a bound on threads that any number of runs can share. A nil Context is [Serial].
type Context sched.Budget

var ambient = (*Context)(sched.NewBudget(0))

// Serial returns the context in which a run uses the calling goroutine alone. It starts no goroutine and never waits.
func Serial() *Context { return nil }

// Ambient returns the process's default context, whose size follows GOMAXPROCS.
func Ambient() *Context { return ambient }

// NewBudget returns a context in which at most n threads compute at once, over all the runs that share it.
func NewBudget(n int) (*Context, error) {
	if n < 1 {
		return nil, fmt.Errorf("a thread budget must be at least 1, not %d", n)
	}
	return (*Context)(sched.NewBudget(n)), nil
}

// NewPool returns a budget of n threads whose helpers stay ready between runs, for loops in which the latency of each
// run counts. After a run they spin for 2 ms, and then sleep until the next. End them with [Context.Close].
func NewPool(n int) (*Context, error) {
	if n < 1 {
		return nil, fmt.Errorf("a thread pool must have at least 1 thread, not %d", n)
	}
	return (*Context)(sched.NewPool(n)), nil
}

// Close ends the helpers of a pool. It does not wait for running calls, whose helpers end with them. The pool then goes
// on working as [NewBudget]'s result does. Closing again, or closing another kind of context, does nothing.
// The error is always nil.
func (c *Context) Close() error {
	(*sched.Budget)(c).Close()
	return nil
}

// Size returns the most threads that one run can use.
func (c *Context) Size() int { return (*sched.Budget)(c).Size() }

// For calls body for each i from 0 to n-1, on as many threads as c can spare, and returns the first error.
// A panic in body becomes an error. Runs and loops that body starts with the context that it is given share its slot.
func (c *Context) For(ctx context.Context, n int, body func(ctx context.Context, i int) error) error {
	switch {
	case ctx == nil:
		return sched.ErrNilContext
	case body == nil:
		return errors.New("the body is nil")
	case n <= 0:
		return ctx.Err()
	}
	seat, err := sched.Enter(ctx, (*sched.Budget)(c), 0)
	if err != nil {
		return err
	}
	defer seat.Leave()
	// The cost of body is unknown, and whoever asks for a parallel loop believes it to be worth threads.
	err = sched.NewJob([]sched.Task{{Pieces: n, Cost: time.Second}}).Run(seat.Context(ctx), seat, loop(body))
	if failed, ok := errors.AsType[*sched.TaskError](err); ok {
		return failed.Err
	}
	return err
}

type loop func(ctx context.Context, i int) error

func (l loop) RunPiece(w *sched.Worker, _, piece int) error { return l(w.Ctx, piece) }
