package exec

import (
	"cmp"

	"github.com/plait-go/plait/cache"
	"github.com/plait-go/plait/internal/memory"
)

// mostLarge is how many large programs are kept. A program is large if so many like it would exceed the byte limit.
const mostLarge = 8

// store keeps an executor's programs. The largest take longest to compile, and would push one another out of a cache
// that counts bytes, so the last few of those are kept apart as well.
type store struct{ all, large *cache.Cache[*compiled] }

func newStore(limits cache.Limits) store {
	limits = cache.Limits{Entries: cmp.Or(limits.Entries, 512), Bytes: cmp.Or(limits.Bytes, 16<<20)}
	return store{all: cache.New[*compiled](limits), large: cache.New[*compiled](cache.Limits{})}
}

// keepsAny reports whether the limits allow any program.
func (s store) keepsAny() bool {
	limits := s.all.Limits()
	return limits.Entries > 0 && limits.Bytes > 0
}

func (s store) lookup(key string) (*compiled, bool) {
	// Asking both keeps the order of use in each.
	large, isLarge := s.large.Lookup(key)
	if found, ok := s.all.Lookup(key); ok {
		return found, true
	}
	return large, isLarge
}

// add counts a miss, and keeps what compile returns.
func (s store) add(key string, compile func() (*compiled, error)) (*compiled, error) {
	bytes := 0
	c, err := s.all.Get(key, func() (*compiled, int, error) {
		c, err := compile()
		if err == nil {
			bytes = c.retainedBytes()
		}
		return c, bytes, err
	})
	if limits := s.all.Limits(); err == nil && s.keepsAny() && bytes > limits.Bytes/mostLarge {
		const shareOfMemory = 4
		s.large.SetLimits(cache.Limits{Entries: min(mostLarge, limits.Entries), Bytes: memory.Limit() / shareOfMemory})
		return s.large.Get(key, func() (*compiled, int, error) { return c, bytes, nil })
	}
	return c, err
}

func (s store) clear() {
	s.all.Clear()
	s.large.Clear()
}
