package jit

import "github.com/plait-go/plait/tensor"

// Step is the stretch of some arrays that one turn of a [Builder.Sweep] covers.
type Step struct {
	Span
	Index Int // of its first element
}

// Sweep covers n elements in order. It builds body twice: for whole steps of so many lanes, and for ragged steps of at
// most one register of f32, which take the rest.
func (b *Builder) Sweep(n Int, lanes int, body func(Step)) {
	end := n.Plus(1 - lanes)
	index := NewVar(b.Const(0))
	advance := func(s Span, limit Int) Cond {
		body(Step{s, index.Get()})
		index.Set(index.Get().Plus(s.Lanes))
		return index.Get().Less(limit)
	}
	b.If(end.Greater(b.Const(0)), func() {
		b.DoWhile(func() Cond { return advance(Whole(lanes), end) })
	})
	if n.v == 0 && n.constant%lanes == 0 {
		return
	}
	b.If(index.Get().Less(n), func() {
		rest := func() Span { return First(n.Sub(index.Get()), min(lanes, b.Lanes(tensor.F32))) }
		if lanes <= b.Lanes(tensor.F32) {
			body(Step{rest(), index.Get()})
		} else {
			b.DoWhile(func() Cond { return advance(rest(), n) })
		}
	})
}

// SweepBy is [Builder.Sweep] for a short body that often meets short rows. It builds body for whole steps of each number
// of lanes in turn, and for one ragged step of the last. A ragged store is slow, and cannot hand its lanes on to a load.
func (b *Builder) SweepBy(n Int, lanes []int, body func(Step)) {
	index := b.sweepWhole(n, lanes, body)
	b.If(index.Less(n), func() { body(Step{First(n.Sub(index), lanes[len(lanes)-1]), index}) })
}

// Cover is [Builder.SweepBy] for a body that may meet an element twice, such as a copy. Its last step overlaps the one
// before, and is ragged only if there is none.
func (b *Builder) Cover(n Int, lanes []int, body func(Step)) {
	index, last := b.sweepWhole(n, lanes, body), lanes[len(lanes)-1]
	b.If(index.Less(n), func() {
		b.IfElse(index.NotZero(), func() { body(Step{Whole(last), n.Plus(-last)}) }, func() { body(Step{First(n, last), b.Const(0)}) })
	})
}

// sweepWhole returns how many elements it has covered.
func (b *Builder) sweepWhole(n Int, lanes []int, body func(Step)) Int {
	index := NewVar(b.Const(0))
	for _, whole := range lanes {
		end := n.Plus(1 - whole)
		b.While(func() Cond { return index.Get().Less(end) }, func() {
			body(Step{Whole(whole), index.Get()})
			index.Set(index.Get().Plus(whole))
		})
	}
	return index.Get()
}

// At returns the address of the step's first element in an array.
func (s Step) At(dtype tensor.DType, array Addr) Addr { return array.Index(s.Index, dtype.Size()) }

// Load reads the step's elements of an array.
func (s Step) Load(dtype tensor.DType, array Addr) Vec {
	return array.b.Load(dtype, s.At(dtype, array), s.Span)
}

// Store writes them.
func (s Step) Store(dtype tensor.DType, array Addr, x Vec) {
	array.b.Store(dtype, s.At(dtype, array), s.Span, x)
}

// Prefetch fetches into L1 as many lines as the step covers, so many bytes further on.
func (s Step) Prefetch(dtype tensor.DType, array Addr, ahead int) {
	for offset := 0; offset < s.Lanes*dtype.Size(); offset += CacheLine {
		array.b.Prefetch(s.At(dtype, array).Plus(ahead+offset), L1)
	}
}

// Update changes those lanes of a variable that the step covers. The variable has the lanes of a whole step.
func (s Step) Update(v *Var[Vec], change func(old Vec) Vec) {
	all := v.Get()
	old := all.Slice(0, s.Lanes)
	changed := s.Select(change(old), old)
	if s.Lanes < all.lanes {
		changed = Join(changed, all.Slice(s.Lanes, all.lanes))
	}
	v.Set(changed)
}

// Accumulate combines a term for each of n elements into a uniform Vec, by way of so many partial results, which fill their
// registers. identity is uniform, and combine is commutative.
func (b *Builder) Accumulate(n Int, lanes int, identity Vec, combine func(x, y Vec) Vec, term func(Step) Vec) Vec {
	partial := NewVar(identity.Spread(lanes))
	b.Sweep(n, lanes, func(s Step) {
		next := term(s)
		s.Update(partial, func(old Vec) Vec { return combine(old, next) })
	})
	return partial.Get().Reduce(combine)
}
