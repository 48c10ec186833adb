package machine

import "sync"

// Caches is the bytes of the data caches that one core sees. A size that the system does not tell is zero or less.
type Caches struct{ L1, L2, L3 int }

var caches = sync.OnceValue(readCaches)

// The sizes below only cut outputs, so they change no bit of a result. Their lower bounds suit the smallest caches in
// use, and stand in for those of unknown size.

// TileBytes returns the room for all the tiles of an elementwise expression: up to half of L1.
func TileBytes() int { return caches().tileBytes() }

func (c Caches) tileBytes() int {
	if c.L1 >= 64<<10 {
		return 32 << 10
	}
	return 16 << 10
}

// ResidentBytes returns how much of a product's left operand stays in L2, beside two panels.
func ResidentBytes() int { return caches().residentBytes() }

func (c Caches) residentBytes() int { return min(max(c.L2/4, 256<<10), 512<<10) }

// SharedCacheBytes returns the traffic beyond which a result is stored past the caches. The last cache of a server is
// shared with other tenants, so only a part of a large one counts.
func SharedCacheBytes() int { return caches().sharedBytes() }

func (c Caches) sharedBytes() int {
	const most = 32 << 20
	if c.L3 <= 0 {
		return most
	}
	return min(max(c.L3, c.L2), most)
}
