package sched

import (
	"context"
	"fmt"
	"sync"
	"time"
	"unsafe"

	"github.com/plait-go/plait/internal/memory"
)

// Runner does the work of a job.
type Runner interface {
	RunPiece(w *Worker, task, piece int) error
}

// TaskError is the failure of one task.
type TaskError struct {
	Task int
	Err  error
}

func (e *TaskError) Error() string { return e.Err.Error() }
func (e *TaskError) Unwrap() error { return e.Err }

// Worker is what one thread owns while it takes part in a run.
type Worker struct {
	Ctx  context.Context
	Seat Seat
	Args []unsafe.Pointer // for the Runner to pass addresses to a piece without allocating

	Local    any      // for pieces to keep what must be on the heap, from one run to the next
	Division Division // of the task being run
	// Continues says that the worker has just run the piece before this one, whose scratch memory it still has.
	Continues bool
	// Repeats says that the worker has just run some piece of this task, so its Args are still set.
	Repeats bool
	// Route is for a piece to say how it runs a batch, should anyone be recording.
	Route string
	// Recorder is for the Runner to pass to a piece that runs jobs of its own, while it is recording.
	Recorder any

	scratch     []byte
	pointers    []unsafe.Pointer
	thread      int
	home        int       // the range that it begins each task in, or -1 before it has one
	task        int       // the one being run, to blame for a panic
	wantedSince time.Time // when it first saw another caller wait
}

var workers = sync.Pool{New: func() any { return new(Worker) }}

func newWorker(ctx context.Context, budget *Budget, thread int) *Worker {
	w, _ := workers.Get().(*Worker)
	w.Ctx, w.Seat, w.thread, w.home, w.wantedSince = ctx, Seat{budget: budget, nested: true}, thread, -1, time.Time{}
	return w
}

// retire must be deferred: it turns a panic into *err.
func (w *Worker) retire(err *error) {
	switch cause := recover().(type) {
	case nil:
	case abort:
		*err = &TaskError{w.task, cause.err}
	default:
		*err = &TaskError{w.task, fmt.Errorf("panic: %v", cause)}
	}
	clear(w.Args[:cap(w.Args)])
	clear(w.pointers)
	w.Ctx, w.Seat = nil, Seat{}
	workers.Put(w)
}

// Thread numbers the workers of a run from zero, which is the caller.
func (w *Worker) Thread() int { return w.thread }

// Scratch returns aligned memory with any content, which is the worker's until its piece ends.
// If there is no room for it, the run fails.
func (w *Worker) Scratch(bytes int) unsafe.Pointer {
	if bytes > len(w.scratch) {
		const mostSpare = 16 << 20
		size := max(bytes, min(2*len(w.scratch), mostSpare))
		Must(memory.Allocate(size, func() { w.scratch = memory.OnHeap(size) }))
	}
	return unsafe.Pointer(unsafe.SliceData(w.scratch))
}

// abort carries an error from deep in a kernel to [Worker.retire].
type abort struct{ err error }

// Must ends the piece that calls it, and fails its run, if there is an error.
func Must(err error) {
	if err != nil {
		panic(abort{err})
	}
}

// Pointers is [Worker.Scratch] for addresses, which must lie where the collector expects them.
func (w *Worker) Pointers(n int) []unsafe.Pointer {
	if n > len(w.pointers) {
		w.pointers = make([]unsafe.Pointer, n)
	}
	return w.pointers[:n]
}

func (w *Worker) runPiece(r Runner, task, piece int, continues bool) error {
	if err := Interrupted(w.Ctx); err != nil {
		return err
	}
	w.task, w.Continues = task, continues
	if err := r.RunPiece(w, task, piece); err != nil {
		return &TaskError{task, err}
	}
	return nil
}

// Pause is for a long piece to call now and then. It reports cancellation, and lets a waiting caller have a turn.
func (w *Worker) Pause() error {
	if err := Interrupted(w.Ctx); err != nil {
		return err
	}
	return w.share()
}

// turn is how long a caller keeps its slot from another. Shorter turns would trade caches for little.
const turn = 10 * time.Millisecond

// share sends a caller to the back of the queue once it has had its turn, so that a long run cannot starve a short one.
func (w *Worker) share() error {
	budget := w.Seat.budget
	switch {
	case !budget.wanted():
		if !w.wantedSince.IsZero() {
			w.wantedSince = time.Time{}
		}
	case w.wantedSince.IsZero():
		w.wantedSince = time.Now()
	case time.Since(w.wantedSince) > turn:
		w.wantedSince = time.Time{}
		budget.release()
		return budget.acquire(w.Ctx)
	}
	return nil
}

// Run does the job on the calling goroutine and on as many more as the seat's budget can spare.
// When it returns, all of them have ended.
func (j *Job) Run(ctx context.Context, seat Seat, r Runner) error {
	if j.isSerial(costPerReadyThread) {
		return j.runAlone(ctx, seat.budget, r, 1)
	}
	policy, threads := seat.budget.Policy(), 1
	if !j.isSerial(policy.CostPerThread) {
		threads = seat.budget.Size()
	}
	width, err := j.width(ctx, policy, threads)
	if err != nil {
		return err
	}
	if width > 1 {
		return j.runTogether(ctx, seat.budget, r, policy, width, threads)
	}
	return j.runAlone(ctx, seat.budget, r, threads)
}

func (j *Job) runAlone(ctx context.Context, budget *Budget, r Runner, threads int) (err error) {
	w := newWorker(ctx, budget, 0)
	defer w.retire(&err)
	return j.runOn(w, r, threads)
}

// Nest calls body with a second worker for the same thread, on which a piece can run jobs again and again.
func (w *Worker) Nest(body func(inner *Worker) error) (err error) {
	inner := newWorker(w.Ctx, w.Seat.budget, 0)
	defer inner.retire(&err)
	return body(inner)
}

// RunNested is [Job.Run] from a worker that [Worker.Nest] gave, which a small job then runs on at no cost.
func (j *Job) RunNested(w *Worker, r Runner) error {
	if !j.isSerial(costPerThread) {
		return j.Run(w.Ctx, w.Seat, r)
	}
	return j.runOn(w, r, 1)
}

func (j *Job) runOn(w *Worker, r Runner, threads int) error {
	for task := range j.tasks {
		if t := &j.tasks[task]; t.divide == nil {
			w.Division = Division{Pieces: t.pieces} // even the call shows beside the smallest steps
		} else {
			w.Division = j.division(w.Ctx, task, threads)
		}
		for piece := range w.Division.Pieces {
			w.Repeats = piece > 0
			if err := w.runPiece(r, task, piece, piece > 0); err != nil {
				return err
			}
			if err := w.share(); err != nil {
				return err
			}
		}
	}
	return nil
}
