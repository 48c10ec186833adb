package lower

import (
	"context"

	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/tensor"
	"github.com/plait-go/plait/threads"
)

// These are reported before a byte is written. A view outside its buffer cannot be made: see [tensor.ErrOutOfBounds].
var (
	// ErrMismatch reports a view whose dtype, dims or strides are not those of the plan.
	ErrMismatch = plan.ErrMismatch
	// ErrSelfOverlap reports a result in which two indices name the same element.
	ErrSelfOverlap = plan.ErrSelfOverlap
	// ErrOverlap reports a result that shares memory with another view, other than by an update in place.
	ErrOverlap = plan.ErrOverlap
)

// Run computes the results from the operands, within a thread context. On one thread it does not allocate.
//
// The result of an elementwise op may be the very same view as any operand. That of a scatter, a dynamic update,
// a triangle, a softmax or a layer norm may be the same as the first.
func (p *Plan) Run(ctx context.Context, budget *threads.Context, results, operands []*tensor.Tensor) error {
	return (*plan.Plan)(p).Run(ctx, (*sched.Budget)(budget), results, operands)
}
