// Package cache is a least-recently-used cache of values that are costly to build, with a limit on entries and
// a limit on bytes.
package cache

import (
	"errors"
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/sync/singleflight"
)

// Limits bound a cache. If either is zero or less, nothing is stored.
type Limits struct {
	Entries int
	Bytes   int
}

// Stats is a snapshot of a cache's counters.
type Stats struct {
	Entries       int    // values held now
	RetainedBytes int    // bytes charged for them, keys included
	Hits          uint64 // lookups answered without building
	Misses        uint64 // lookups that built
	Evictions     uint64 // values dropped to meet a limit
	Clears        uint64 // calls of Clear
}

// Cache maps keys to values of type V. It is safe for concurrent use. The zero Cache has limits of zero.
type Cache[V any] struct {
	mu      sync.Mutex
	limits  Limits
	stats   Stats
	entries *simplelru.LRU[string, entry[V]]
	flights singleflight.Group
}

type entry[V any] struct {
	value V
	bytes int
}

// New returns an empty cache.
func New[V any](limits Limits) *Cache[V] { return &Cache[V]{limits: limits} }

func (c *Cache[V]) lock() {
	c.mu.Lock()
	if c.entries == nil {
		// The list is unbounded, which is never refused, because trim applies both limits.
		c.entries, _ = simplelru.NewLRU[string, entry[V]](math.MaxInt, nil)
	}
}

// Get returns the value for key. On a miss it calls build, which also returns the bytes to charge for the value.
// Goroutines that race for one key share one call of build. A failure, or a value above the byte limit, is not stored.
func (c *Cache[V]) Get(key string, build func() (V, int, error)) (V, error) {
	if c == nil || build == nil {
		return *new(V), errors.New("the cache or the function that builds is nil")
	}
	if value, ok := c.Lookup(key); ok {
		return value, nil
	}
	leader := false
	shared, err, _ := c.flights.Do(key, func() (any, error) {
		leader = true
		// An earlier flight may have landed since the lookup.
		if value, ok := c.Lookup(key); ok {
			return value, nil
		}
		value, bytes, err := build()
		c.lock()
		defer c.mu.Unlock()
		c.stats.Misses++
		if err == nil {
			c.store(key, entry[V]{value, bytes + len(key)})
		}
		return value, err
	})
	if !leader && err == nil {
		c.lock()
		c.stats.Hits++
		c.mu.Unlock()
	}
	value, _ := shared.(V)
	return value, err
}

// Lookup returns the value for key if it is held. It counts a hit, and never a miss.
func (c *Cache[V]) Lookup(key string) (V, bool) {
	c.lock()
	defer c.mu.Unlock()
	e, ok := c.entries.Get(key)
	if ok {
		c.stats.Hits++
	}
	return e.value, ok
}

func (c *Cache[V]) store(key string, e entry[V]) {
	if c.limits.Entries <= 0 || c.limits.Bytes <= 0 || e.bytes > c.limits.Bytes {
		return
	}
	c.entries.Add(key, e)
	c.stats.RetainedBytes += e.bytes
	c.trim()
}

func (c *Cache[V]) trim() {
	for c.entries.Len() > c.limits.Entries || c.stats.RetainedBytes > c.limits.Bytes {
		_, e, ok := c.entries.RemoveOldest()
		if !ok {
			return
		}
		c.stats.RetainedBytes -= e.bytes
		c.stats.Evictions++
	}
}

// Limits returns the limits in force.
func (c *Cache[V]) Limits() Limits {
	c.lock()
	defer c.mu.Unlock()
	return c.limits
}

// SetLimits changes the limits, and evicts at once what no longer fits.
func (c *Cache[V]) SetLimits(limits Limits) {
	c.lock()
	defer c.mu.Unlock()
	c.limits = limits
	c.trim()
}

// Clear drops every value. Whoever holds one can go on using it.
func (c *Cache[V]) Clear() {
	c.lock()
	defer c.mu.Unlock()
	c.entries.Purge()
	c.stats.RetainedBytes = 0
	c.stats.Clears++
}

// Stats returns the counters.
func (c *Cache[V]) Stats() Stats {
	c.lock()
	defer c.mu.Unlock()
	stats := c.stats
	stats.Entries = c.entries.Len()
	return stats
}
