// Package batching decides how the items of a batched operation share threads.
//
// A [Policy] can be given to one operation (ops.Batched), to all that runs under a context ([With]), or to an executor
// as its default; the first of those that is there decides. With the native kernels every strategy gives the same bits.
package batching

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Strategy is a way to run the items of a batch.
type Strategy uint8

// The strategies. One that is forced where it has no route is a [RouteError], and never falls back.
const (
	// Auto picks one of the others by the policy's thresholds.
	Auto Strategy = iota
	// Sequential uses one thread.
	Sequential
	// OuterParallel deals the items into lanes, and runs each item on one thread.
	OuterParallel
	// ProviderItems takes the items in turn, and shares each among the threads.
	ProviderItems
	// WholeBatchVendor makes one call of a BLAS library's cblas_?gemm_batch.
	WholeBatchVendor
)

func (s Strategy) String() string {
	if s > WholeBatchVendor {
		return fmt.Sprintf("Strategy(%d)", uint8(s))
	}
	return [...]string{"Auto", "Sequential", "OuterParallel", "ProviderItems", "WholeBatchVendor"}[s]
}

// Policy is a strategy, and the thresholds by which Auto picks one. Start from [Default] or [Force].
type Policy struct {
	Strategy Strategy

	// VendorMaxSize is the largest m, n and k for which a grouped batch of several items goes to the vendor whole.
	VendorMaxSize int
	// MinItems is the fewest items that are dealt into lanes.
	MinItems int
	// MinItemsPerLane is the fewest items in a lane.
	MinItemsPerLane int
	// An item costs ItemOverhead plus its multiply-adds over MultiplyAddsPerNanosecond, for which 0 counts as 1.
	ItemOverhead              time.Duration
	MultiplyAddsPerNanosecond float64
	// MinLaneWork is the least cost of a lane. With 0 the counts of items alone decide.
	MinLaneWork time.Duration
}

// Default returns Auto, with thresholds that fit the native kernels.
func Default() Policy {
	return Policy{
		VendorMaxSize: 16, MinItems: 2, MinItemsPerLane: 1,
		ItemOverhead: 20 * time.Nanosecond, MultiplyAddsPerNanosecond: 32, MinLaneWork: 25 * time.Microsecond,
	}
}

// Force returns the default policy with another strategy.
func Force(s Strategy) Policy {
	p := Default()
	p.Strategy = s
	return p
}

type scopeKey struct{}

// With returns a context under which batches follow p, unless an inner scope or the operation has a policy of its own.
func With(ctx context.Context, p Policy) context.Context {
	if ctx == nil {
		return nil // which the run reports
	}
	return context.WithValue(ctx, scopeKey{}, &p)
}

// From returns the policy of the innermost scope, or [Default] and false.
func From(ctx context.Context) (Policy, bool) {
	if ctx == nil {
		return Default(), false
	}
	if p, ok := ctx.Value(scopeKey{}).(*Policy); ok {
		return *p, true
	}
	return Default(), false
}

// RouteError reports a forced strategy that cannot run an operation. It matches [errors.ErrUnsupported].
type RouteError struct {
	Op       string
	Strategy Strategy
	Reason   string
}

func (e *RouteError) Error() string {
	return fmt.Sprintf("the batch strategy %v has no route for %s: %s", e.Strategy, e.Op, e.Reason)
}

func (e *RouteError) Unwrap() error { return errors.ErrUnsupported }
