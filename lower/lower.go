// Package lower turns an op and the layouts of its operands and results into a plan, and caches the plans.
//
// A plan is erased: it has no type parameter, and has chosen its checks, loop order, kernels and pieces already.
// It is immutable, holds no tensor data, and can be run by many goroutines at once.
package lower

import (
	"errors"

	"github.com/plait-go/plait/cache"
	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/cpu"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/key"
	"github.com/plait-go/plait/tensor"
)

// Plan computes one op on fixed layouts.
type Plan plan.Plan

// Cache holds plans by op, dtypes, layouts, instruction set and provider. It is safe for concurrent use.
type Cache struct {
	plans  *cache.Cache[*Plan]
	target plan.Target
	err    error // why there are no kernels
}

// DefaultLimits returns the limits of the cache that an executor makes for itself.
func DefaultLimits() cache.Limits { return cache.Limits{Entries: 4096, Bytes: 16 << 20} }

// NewCache returns an empty cache.
func NewCache(limits cache.Limits) *Cache {
	target, err := plan.Active()
	return &Cache{plans: cache.New[*Plan](limits), target: target, err: err}
}

// held returns the plans, of which a cache that [NewCache] did not make has none.
func (c *Cache) held() *cache.Cache[*Plan] {
	if c == nil || c.plans == nil {
		return new(cache.Cache[*Plan])
	}
	return c.plans
}

// Stats returns the cache's counters.
func (c *Cache) Stats() cache.Stats { return c.held().Stats() }

// SetLimits changes the limits, and evicts at once what no longer fits. A limit of zero turns caching off.
func (c *Cache) SetLimits(limits cache.Limits) { c.held().SetLimits(limits) }

// Clear drops every plan. Runs that use one are not disturbed.
func (c *Cache) Clear() { c.held().Clear() }

// PlanNode is [Cache.Plan] for the op of a node in a graph.
func (c *Cache) PlanNode(op graph.Op, results, operands []tensor.Layout) (*Plan, error) {
	switch {
	case c == nil || c.plans == nil:
		return nil, errors.New("the cache of plans is nil or a zero value: make one with lower.NewCache")
	case c.target.Provider != nil && c.target.Provider.ID() == 0:
		return nil, errors.New("the provider is a zero value: load one with cblas.Open")
	case op == nil:
		return nil, errors.New("the op is nil")
	case c.err != nil:
		return nil, c.err
	}
	k := string(planKey(op, results, operands, c.target))
	return c.plans.Get(k, func() (*Plan, int, error) {
		p, err := cpu.Compile(c.target, op, results, operands)
		if err != nil {
			return nil, 0, err
		}
		return (*Plan)(p), p.RetainedBytes(), nil
	})
}

func planKey(op graph.Op, results, operands []tensor.Layout, t plan.Target) []byte {
	k := key.Append(key.AppendInts(make([]byte, 0, 160), int(t.Code.ISA), int(t.Provider.ID())), op)
	for _, layouts := range [][]tensor.Layout{results, operands} {
		k = key.AppendInts(k, len(layouts))
		for _, l := range layouts {
			k = key.AppendInts(key.AppendInts(append(k, byte(l.DType)), l.Dims...), l.Strides...)
		}
	}
	return k
}
