package lower

import (
	"github.com/plait-go/plait/internal/cpu/blas"
)

// Provider is a BLAS library that does matrix products in place of the native kernels. Package cblas loads one.
type Provider blas.Provider

// WithProvider returns a view of the cache whose plans multiply with p, or with the native kernels if p is nil.
// The view shares the cache's entries, limits and counters.
func (c *Cache) WithProvider(p *Provider) *Cache {
	view := *c
	view.target.Provider = (*blas.Provider)(p)
	return &view
}

// Provider returns the library that the cache's plans multiply with, or nil for the native kernels.
func (c *Cache) Provider() *Provider { return (*Provider)(c.target.Provider) }
