package compile

import (
	"math"
	"slices"

	"github.com/plait-go/plait/internal/offheap"
	"github.com/plait-go/plait/internal/program"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/tensor"
)

// planMemory places buffers in the arena, following the order of the steps, and completes the program's steps.
// A step that takes over memory waits for its earlier users, so any order that the scheduler picks is safe.
func planMemory(p *program.Parts, steps []step) error {
	var space arena
	var after []int
	p.Steps = make([]program.Step, 0, len(steps))
	for i, s := range steps {
		linked := program.Step{Plan: s.plan, Place: s.place, Args: make([]program.Arg, 0, len(s.args))}
		after = append(after[:0], s.after...)
		if operands := s.args[len(s.plan.Results()) : len(s.args)-1]; len(operands) > 0 {
			linked.Reads = operands[len(operands)-1].buffer.input
		}
		for _, arg := range s.args {
			b := arg.buffer
			after = append(after, arg.gates...)
			switch {
			case b.given || (b.bytes == 0 && arg.Len() == 0):
			case b.users[0] != i:
				after = append(after, b.users[0])
			case !b.bound && b.bytes > 0:
				if b.bytes > math.MaxInt/2-space.size {
					return tensor.ErrOverflow
				}
				var previous []int
				b.at.Offset, previous = space.take(b.bytes)
				after = append(after, previous...)
			}
			at := b.at
			at.Offset += arg.offset
			linked.Args = append(linked.Args, at)
		}
		for _, arg := range s.args {
			if b := arg.buffer; !b.bound && b.bytes > 0 && b.users[len(b.users)-1] == i {
				space.release(segment{b.at.Offset, shape.RoundUp(b.bytes, offheap.Alignment), b.users})
				b.bytes = 0 // the step may read it twice
			}
		}
		slices.Sort(after)
		linked.After = slices.Clone(slices.Compact(after))
		p.Steps = append(p.Steps, linked)
	}
	p.ArenaBytes = space.size
	return nil
}

// segment is free memory, and the steps that used it last.
type segment struct {
	offset, bytes int
	users         []int
}

func (s segment) end() int { return s.offset + s.bytes }

// Reuse orders steps that could have run side by side. Large steps are split among threads anyway, so their memory is
// reused at once. Small buffers rest first, which costs little memory and keeps branches independent.
const (
	smallBuffer  = 32 << 10
	restingBytes = 256 << 10
)

type arena struct {
	size        int
	free        []segment // by offset
	resting     []segment // oldest first
	restingSize int
}

func (a *arena) release(s segment) {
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

func (a *arena) insert(s segment) {
	i, _ := slices.BinarySearchFunc(a.free, s.offset, func(free segment, offset int) int { return free.offset - offset })
	a.free = slices.Insert(a.free, i, s)
}

// take returns the offset of the smallest gap that fits, or else grows the arena, and the steps that used the memory.
func (a *arena) take(bytes int) (offset int, users []int) {
	bytes = shape.RoundUp(bytes, offheap.Alignment)
	first, smallest := len(a.free), math.MaxInt
	for next := 0; next < len(a.free) && smallest > bytes; {
		start := next
		for next++; next < len(a.free) && a.free[next].offset == a.free[next-1].end(); {
			next++
		}
		end := a.free[next-1].end()
		if gap := end - a.free[start].offset; gap >= bytes && gap < smallest {
			first, smallest = start, gap
		} else if end == a.size && smallest == math.MaxInt {
			first = start
		}
	}
	offset = a.size
	if first < len(a.free) {
		offset = a.free[first].offset
	}
	end, last := offset+bytes, first
	for ; last < len(a.free) && a.free[last].offset < end; last++ {
		s := &a.free[last]
		users = append(users, s.users...)
		if s.end() > end {
			s.offset, s.bytes = end, s.end()-end
			break
		}
	}
	a.free, a.size = slices.Delete(a.free, first, last), max(a.size, end)
	return offset, users
}
