package jit

import "github.com/plait-go/plait/internal/jit/ir"

// If runs then where c holds.
func (b *Builder) If(c Cond, then func()) { b.IfElse(c, then, nil) }

// IfElse runs then where c holds, and otherwise where it does not.
func (b *Builder) IfElse(c Cond, then, otherwise func()) {
	if holds, known := c.known(); known {
		if holds {
			b.within(false, then)
		} else if otherwise != nil {
			b.within(false, otherwise)
		}
		return
	}
	b.here(0, c.inst(ir.OpIf))
	b.within(false, then)
	if otherwise != nil {
		b.here(0, ir.Inst{Op: ir.OpElse})
		b.within(false, otherwise)
	}
	b.here(0, ir.Inst{Op: ir.OpEndIf})
}

// DoWhile runs body, and again for as long as what it returns holds.
func (b *Builder) DoWhile(body func() Cond) {
	b.within(true, func() {
		b.here(0, ir.Inst{Op: ir.OpLoop})
		b.here(0, body().inst(ir.OpRepeatIf))
	})
}

// While runs body for as long as a condition holds. It builds the condition twice: before the loop, and at its end.
func (b *Builder) While(condition func() Cond, body func()) {
	b.If(condition(), func() {
		b.DoWhile(func() Cond {
			body()
			return condition()
		})
	})
}

// Repeat runs body count times, or never if that is not positive. It is the cheapest loop.
func (b *Builder) Repeat(count Int, body func()) {
	b.If(count.Greater(b.Const(0)), func() {
		left := NewVar(count)
		b.DoWhile(func() Cond {
			body()
			left.Set(left.Get().Plus(-1))
			return left.Get().NotZero()
		})
	})
}

// For runs body for i = from, from + step, … while i < to. step is positive.
func (b *Builder) For(from, to Int, step int, body func(i Int)) {
	require(step > 0, "the step of a loop is not positive")
	b.If(from.Less(to), func() {
		i := NewVar(from)
		b.DoWhile(func() Cond {
			body(i.Get())
			i.Set(i.Get().Plus(step))
			return i.Get().Less(to)
		})
	})
}

// FlushSubnormals runs body, in which subnormals may count as zero if when holds.
// Intel's processors take some 150 cycles for each. Arm's do not, and keep them.
func (b *Builder) FlushSubnormals(when Cond, body func()) {
	require(!b.flushing, "FlushSubnormals is nested")
	setMode := func(op ir.Op) {
		if b.machine.Has(ir.OpFlushOn, ir.F32) {
			b.If(when, func() { b.here(0, ir.Inst{Op: op}) })
		}
	}
	b.flushing = true
	setMode(ir.OpFlushOn)
	b.within(false, body)
	setMode(ir.OpFlushOff)
	b.flushing = false
}
