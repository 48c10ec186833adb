package sched

import "sync/atomic"

// cursors count the pieces that have been claimed from each range of each task. Those of one range lie together, on
// cache lines that only its thread writes until others come to help.
//
// They are not cleared between runs, which would touch every thread's lines. Each run counts from a base that is above
// all that earlier runs have left, and a cursor below the base stands for zero.
type cursors struct {
	counts     []atomic.Uint64
	stride     int
	base, next uint64
}

func (c *cursors) reset(threads, tasks, mostPieces int) {
	c.stride = tasks + cacheLine/8
	const highestBase = 1 << 62 // leaves room for any count of pieces
	if n := threads * c.stride; n > len(c.counts) || c.next > highestBase {
		c.counts, c.next = zeroed(c.counts, max(n, len(c.counts))), 0
	}
	// Each thread can overshoot the end of a range once.
	c.base, c.next = c.next, c.next+uint64(mostPieces)+uint64(threads)
}

// deal is a task's pieces, in a range of neighbours for each thread. A worker starts in its own range, so that from one
// task to the next it tends to meet the data that it has in cache, and then helps in the others.
type deal struct {
	cursors *cursors
	slot    int
	ranges  int
	each    int // pieces in a range
	longer  int // the last ranges, which have one more
}

func (d *deal) at(r int) (cursor *atomic.Uint64, first int, length uint64) {
	shorter := d.ranges - d.longer
	length = uint64(d.each)
	if r >= shorter {
		length++
	}
	return &d.cursors.counts[r*d.cursors.stride+d.slot], r*d.each + max(r-shorter, 0), length
}

// claim takes the next piece of a range.
func (d *deal) claim(r int) (piece int, ok bool) {
	cursor, first, length := d.at(r)
	base, seen := d.cursors.base, cursor.Load()
	if seen >= base+length {
		return 0, false
	}
	if seen < base {
		won := cursor.CompareAndSwap(seen, base+1)
		if won {
			return first, true
		}
	}
	taken := cursor.Add(1) - 1 - base
	return first + int(taken), taken < length
}

// unclaimed counts the pieces that are left, up to enough.
func (d *deal) unclaimed(enough int) int {
	base, pieces := d.cursors.base, uint64(0)
	for r := d.ranges - 1; r >= 0 && pieces < uint64(enough); r-- {
		cursor, _, length := d.at(r)
		pieces += length - min(max(cursor.Load(), base)-base, length)
	}
	return int(min(pieces, uint64(enough)))
}
