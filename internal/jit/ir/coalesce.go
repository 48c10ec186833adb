package ir

import (
	"math"
	"slices"
)

// coalesce drops the copies from and to variables, wherever the two sides can be one register.
func coalesce(f *Func, m Machine) {
	c := coalescer{Func: f, machine: m, live: f.intervals()}
	reads, writes := c.copies()
	for _, read := range reads {
		in := &f.Insts[read.at]
		if c.live[in.Result].end <= read.nextWrite {
			c.rename(in.Result, in.Args[0])
		}
	}
	for _, write := range writes {
		in := &f.Insts[write.at]
		variable, v, at := in.Result, in.Args[0], write.at
		if c.live[v].end >= write.nextWrite {
			continue
		}
		// A chain of sums into an accumulator all happens in its register.
		for c.canComputeIn(variable, v, at) {
			at = c.live[v].start
			c.rename(v, variable)
			v = f.Insts[at].Args[0]
			if v <= 0 || c.live[v].end != at || f.Insts[at].places(variable) != 0 || m.Needs(&f.Insts[at]).Apart&f.Insts[at].places(v) != 0 {
				break
			}
		}
	}
	f.keep(func(in *Inst) bool { return in.Op != OpCopy || in.Result != in.Args[0] })
}

type coalescer struct {
	*Func
	machine Machine
	live    []interval
}

// access is a copy from or to a variable, and the position of the next copy to it.
type access struct{ at, nextWrite int32 }

// copies lists the reads of variables and the writes to them, each in order.
func (c *coalescer) copies() (reads, writes []access) {
	next := make([]int32, len(c.Values))
	for v := range next {
		next[v] = math.MaxInt32
	}
	for i := int32(len(c.Insts) - 1); i >= 0; i-- {
		switch in := &c.Insts[i]; {
		case in.Op != OpCopy:
		case c.Values[in.Result].Variable:
			writes = append(writes, access{i, next[in.Result]})
			next[in.Result] = i
		default:
			reads = append(reads, access{i, next[in.Args[0]]})
		}
	}
	slices.Reverse(reads)
	slices.Reverse(writes)
	return reads, writes
}

// canComputeIn reports whether the instruction that sets v may set the variable instead, which is due at a later position.
func (c *coalescer) canComputeIn(variable, v Value, due int32) bool {
	if c.Values[v].Variable || c.Values[v].Class != c.Values[variable].Class {
		return false
	}
	start := c.live[v].start
	for i := start + 1; i < due; i++ {
		if in := &c.Insts[i]; in.Op.IsControl() || in.Result == variable || in.places(variable) != 0 {
			return false
		}
	}
	def := &c.Insts[start]
	return c.machine.Needs(def).Apart&def.places(variable) == 0
}

func (c *coalescer) rename(v, variable Value) {
	it := c.live[v]
	c.Insts[it.start].Result = variable
	for i := it.start + 1; i <= it.end; i++ {
		c.Insts[i].replace(v, variable)
	}
}
