package exec

import (
	"context"
	"errors"

	"github.com/plait-go/plait/graph"
)

var (
	errAbandoned = errors.New("no caller waits for the program any more")
	errExited    = errors.New("the goroutine that built the graph has exited")
)

// recipe is how a program is made.
type recipe struct {
	// build may call the user's code, which can block and cannot be stopped. It must touch nothing that Close frees.
	build func(interrupted func() error) (*graph.Graph, error)
	// compile must end soon after its context does.
	compile func(ctx context.Context, g *graph.Graph) (*compiled, error)
}

// flight is the making of one program, which any number of callers wait for. It stops once it finds that none does.
type flight struct {
	done    chan struct{}
	program *compiled
	err     error

	// The executor's mutex guards these.
	waiters   int
	abandoned bool               // it has been told to stop, so a failure says nothing about the program
	stop      context.CancelFunc // set when compiling begins
}

// needsGoroutine reports whether a caller must leave building to another goroutine, to return when its context ends.
// A serial executor starts none.
func (e *Executor) needsGoroutine(ctx context.Context) bool {
	return ctx.Done() != nil && e.threads != nil
}

// obtain returns the program for a key, and makes it if need be. The caller must not hold a thread's slot.
func (e *Executor) obtain(ctx context.Context, key string, r recipe) (*compiled, error) {
	for ctx.Err() == nil {
		f, isNew := e.join(key)
		switch {
		case !isNew:
		case e.needsGoroutine(ctx):
			go e.fly(context.WithoutCancel(ctx), f, key, r)
		default:
			e.fly(ctx, f, key, r)
		}
		select {
		case <-f.done:
			if !errors.Is(f.err, errAbandoned) {
				return f.program, f.err
			}
		case <-ctx.Done():
			e.leave(f)
		}
	}
	return nil, ctx.Err()
}

func (e *Executor) join(key string) (f *flight, isNew bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	f, isOld := e.flights[key]
	if !isOld {
		f = &flight{done: make(chan struct{}), err: errExited}
		e.flights[key] = f
	}
	f.waiters++
	return f, !isOld
}

func (e *Executor) leave(f *flight) {
	e.mu.Lock()
	defer e.mu.Unlock()
	f.waiters--
	if f.waiters == 0 && f.stop != nil {
		f.abandoned = true
		f.stop()
	}
}

// fly makes the program. Its context ends only if it runs on a caller's goroutine.
func (e *Executor) fly(ctx context.Context, f *flight, key string, r recipe) {
	defer func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		if f.err != nil && (f.abandoned || ctx.Err() != nil) {
			f.err = errAbandoned
		}
		delete(e.flights, key)
		close(f.done)
	}()
	// An earlier flight may have landed since the caller looked.
	if found, ok := e.programs.lookup(key); ok {
		f.program, f.err = found, nil
		return
	}
	g, err := r.build(func() error {
		e.mu.Lock()
		defer e.mu.Unlock()
		return f.interruptedLocked(ctx)
	})
	if err != nil {
		f.err = err
		return
	}
	// A program outlives its first caller, so it takes no values from that one's context.
	compiling, stop := context.WithCancel(context.Background())
	defer stop()
	defer context.AfterFunc(ctx, stop)()
	if err := e.beginCompiling(ctx, f, stop); err != nil {
		f.err = err
		return
	}
	defer e.calls.Done()
	f.program, f.err = e.programs.add(key, func() (*compiled, error) { return r.compile(compiling, g) })
}

// interruptedLocked reports whether to stop. Until it has, a new caller can take over a build that others have left.
func (f *flight) interruptedLocked(ctx context.Context) error {
	f.abandoned = f.abandoned || f.waiters == 0 || ctx.Err() != nil
	if f.abandoned {
		return errAbandoned
	}
	return nil
}

// beginCompiling registers a call, which must end with e.calls.Done. Close is not past its wait, as a caller is left.
func (e *Executor) beginCompiling(ctx context.Context, f *flight, stop context.CancelFunc) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if err := f.interruptedLocked(ctx); err != nil {
		return err
	}
	f.stop = stop
	e.calls.Add(1)
	return nil
}
