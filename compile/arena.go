package compile

import (
	"math"
	"slices"

	"github.com/plait-go/plait/internal/memory"
	"github.com/plait-go/plait/internal/shape"
)

// segment is free memory, and the steps that used it last.
type segment struct {
	offset, bytes int
	users         []int
	next          *segment // in its gap
}

func (s *segment) end() int { return s.offset + s.bytes }

// gap is a chain of adjacent segments. One step can free thousands, which later steps need not look through.
type gap struct{ first, last *segment }

func (g gap) bytes() int { return g.last.end() - g.first.offset }

// Reuse orders steps that could have run side by side. Large steps are split among threads anyway, so their memory is
// reused at once. Small buffers rest first, which costs little memory and keeps branches independent.
const (
	smallBuffer  = 32 << 10
	restingBytes = 256 << 10
	// A loop is long, and often keeps to one thread. So up to this much of what loops have used is held until their
	// results are read, and two loops that do not depend on each other run side by side.
	heldBytes = 32 << 20
)

type arena struct {
	size        int
	free        []gap      // by offset
	resting     []*segment // oldest first
	restingSize int
	held        map[int][]*segment // by the loop that used them last
	heldSize    int
}

func (a *arena) hold(s *segment) {
	if a.heldSize+s.bytes > heldBytes {
		a.release(s)
		return
	}
	if a.held == nil {
		a.held = map[int][]*segment{}
	}
	loop := s.users[len(s.users)-1]
	a.held[loop], a.heldSize = append(a.held[loop], s), a.heldSize+s.bytes
}

// endHold releases what is held for a step, if anything is.
func (a *arena) endHold(step int) {
	for _, s := range a.held[step] {
		a.heldSize -= s.bytes
		a.release(s)
	}
	delete(a.held, step)
}

func (a *arena) release(s *segment) {
	if s.bytes > smallBuffer {
		a.insert(s)
		return
	}
	a.resting, a.restingSize = append(a.resting, s), a.restingSize+s.bytes
	for a.restingSize > restingBytes {
		a.insert(a.resting[0])
		a.resting, a.restingSize = a.resting[1:], a.restingSize-a.resting[0].bytes
	}
}

func (a *arena) insert(s *segment) {
	start, _ := slices.BinarySearchFunc(a.free, s.offset, func(g gap, offset int) int { return g.first.offset - offset })
	joined, end := gap{s, s}, start
	if start > 0 && a.free[start-1].last.end() == s.offset {
		start--
		joined.first, a.free[start].last.next = a.free[start].first, s
	}
	if end < len(a.free) && a.free[end].first.offset == s.end() {
		joined.last, s.next = a.free[end].last, a.free[end].first
		end++
	}
	a.free = slices.Replace(a.free, start, end, joined)
}

// bestGap returns the smallest gap that fits, or else one that can grow with the arena, or else -1.
func (a *arena) bestGap(bytes int) int {
	best, smallest := -1, math.MaxInt
	for i := 0; i < len(a.free) && smallest > bytes; i++ {
		g := a.free[i]
		if g.bytes() >= bytes && g.bytes() < smallest {
			best, smallest = i, g.bytes()
		} else if g.last.end() == a.size && best < 0 {
			best = i
		}
	}
	return best
}

// take returns an offset, and the steps that used the memory there. It grows the arena if it must.
func (a *arena) take(bytes int) (offset int, users []int) {
	bytes = shape.RoundUp(bytes, memory.Alignment)
	i := a.bestGap(bytes)
	if i < 0 {
		a.size += bytes
		return a.size - bytes, nil
	}
	s := a.free[i].first
	offset, end := s.offset, s.offset+bytes
	for ; s != nil && s.offset < end; s = s.next {
		users = append(users, s.users...)
		if s.end() > end {
			s.offset, s.bytes = end, s.end()-end
			break
		}
	}
	a.free[i].first, a.size = s, max(a.size, end)
	if s == nil {
		a.free = slices.Delete(a.free, i, i+1)
	}
	return offset, users
}
