package plan

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"github.com/plait-go/plait/internal/memory"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/strided"
	"github.com/plait-go/plait/tensor"
)

// These are reported before a byte is written. A view outside its buffer cannot be made: see [tensor.ErrOutOfBounds].
var (
	// ErrMismatch reports a view whose dtype, dims or strides are not those of the plan.
	ErrMismatch = errors.New("a view differs from the plan")
	// ErrSelfOverlap reports a result in which two indices name the same element.
	ErrSelfOverlap = errors.New("its elements overlap each other")
	// ErrOverlap reports a result that shares memory with another view, other than by an update in place.
	ErrOverlap = errors.New("views overlap")
)

// Run checks some views against the plan, and computes the results within a budget. On one thread it does not allocate.
func (p *Plan) Run(ctx context.Context, budget *sched.Budget, results, operands []*tensor.Tensor) error {
	if p == nil || p.lower == nil {
		return errors.New("the plan is nil or a zero value: make one with a cache")
	}
	if err := p.check(results, operands); err != nil {
		return fmt.Errorf("%s: %w", p.family, err)
	}
	seat, err := sched.Enter(ctx, budget, 0)
	if err != nil {
		return err
	}
	defer seat.Leave()
	c, _ := calls.Get().(*call)
	defer c.recycle()
	if len(c.temp) < p.tempBytes {
		if err := memory.Allocate(p.tempBytes, func() { c.temp = memory.OnHeap(p.tempBytes) }); err != nil {
			return fmt.Errorf("%s: %w", p.family, err)
		}
	}
	for _, views := range [][]*tensor.Tensor{results, operands} {
		for _, t := range views {
			c.args = append(c.args, strided.Address(t))
		}
	}
	j := p.jobs.Get(ThreadsFor(p.cost, seat.Budget()), p.newJob)
	c.phases, c.args = j.phases, append(c.args, unsafe.Pointer(unsafe.SliceData(c.temp)))
	err = j.Run(ctx, seat, c)
	if err == nil {
		return nil
	}
	if failed, ok := errors.AsType[*sched.TaskError](err); ok {
		return fmt.Errorf("%s: %w", p.family, failed.Err)
	}
	return err
}

// job is the phases of a plan as the scheduler takes them.
type job struct {
	*sched.Job
	phases []Phase
}

func (p *Plan) newJob(threads int) job {
	phases := p.Phases(threads)
	return job{sched.NewJob(AppendTasks(nil, phases, nil)), phases}
}

func checkViews(kind string, views []*tensor.Tensor, layouts []tensor.Layout) error {
	if len(views) != len(layouts) {
		return fmt.Errorf("%w: it has %d %ss, and is given %d", ErrMismatch, len(layouts), kind, len(views))
	}
	for i, t := range views {
		if t == nil {
			return fmt.Errorf("%w: %s %d is nil", ErrMismatch, kind, i)
		}
		if !t.HasLayout(layouts[i]) {
			return fmt.Errorf("%w: %s %d is %v, not %v", ErrMismatch, kind, i, t.Layout(), layouts[i])
		}
	}
	return nil
}

func (p *Plan) check(results, operands []*tensor.Tensor) error {
	if err := errors.Join(checkViews("result", results, p.results), checkViews("operand", operands, p.operands)); err != nil {
		return err
	}
	for i, result := range results {
		for j, other := range results[:i] {
			if result.Overlaps(other) {
				return fmt.Errorf("%w: results %d and %d", ErrOverlap, j, i)
			}
		}
		for j, operand := range operands {
			inPlace := p.inPlace[j] && strided.Address(operand) == strided.Address(result) && operand.HasLayout(p.results[i])
			if !inPlace && result.Overlaps(operand) {
				return fmt.Errorf("%w: result %d and operand %d", ErrOverlap, i, j)
			}
		}
	}
	return nil
}

type call struct {
	phases []Phase
	args   []unsafe.Pointer
	temp   []byte
}

var calls = sync.Pool{New: func() any { return new(call) }}

func (c *call) recycle() {
	clear(c.args)
	c.phases, c.args = nil, c.args[:0]
	calls.Put(c)
}

// RunPiece implements [sched.Runner].
func (c *call) RunPiece(w *sched.Worker, phase, piece int) error {
	if !w.Repeats {
		w.Args = append(w.Args[:0], c.args...)
	}
	return c.phases[phase].Run(w, piece)
}
