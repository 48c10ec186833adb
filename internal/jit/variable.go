package jit

import "github.com/plait-go/plait/internal/jit/ir"

// Value is what a [Var] can hold: an [Int], an [Addr], a [Vec] or a [Mask].
type Value[T any] interface {
	// registersAs returns the registers of the value, once it has the shape of another.
	registersAs(like T) (*Builder, []ir.Value)
	// in returns a value of the same shape, in other registers.
	in(registers []ir.Value) T
}

// Var is a variable: the only way to carry a value round a loop, or out of a loop or a branch.
type Var[T Value[T]] struct {
	b         *Builder
	registers []ir.Value
	last      T     // read from it
	readAt    int32 // the builder's turn in which that was, or -1
}

// NewVar returns a variable with the dtype and the lanes of its first value. It lasts as long as the current block.
func NewVar[T Value[T]](initial T) *Var[T] {
	b, sources := initial.registersAs(initial)
	v := &Var[T]{b: b, last: initial, readAt: -1}
	for _, source := range sources {
		r := b.here(b.f.Values[source].Class, ir.Inst{Op: ir.OpCopy, Type: b.f.Insts[source].Type, Args: [5]ir.Value{source}})
		b.f.Values[r].Variable = true
		v.registers = append(v.registers, r)
	}
	return v
}

// Get returns what the variable holds now. A later Set leaves that value as it is, at the price of a register.
func (v *Var[T]) Get() T {
	if b := v.b; v.readAt != b.turns {
		copies := make([]ir.Value, len(v.registers))
		for i, r := range v.registers {
			copies[i] = b.here(b.f.Values[r].Class, ir.Inst{Op: ir.OpCopy, Args: [5]ir.Value{r}})
		}
		v.last, v.readAt = v.last.in(copies), b.turns
	}
	return v.last
}

// Set changes the variable.
func (v *Var[T]) Set(x T) {
	b, sources := x.registersAs(v.last)
	require(b.isVisible(v.registers[0]), "a variable is set after the branch or loop that made it")
	for i, r := range v.registers {
		b.here(0, ir.Inst{Op: ir.OpCopy, Type: b.f.Insts[sources[i]].Type, Result: r, Args: [5]ir.Value{sources[i]}})
	}
	v.readAt = -1
}

func (x Int) registersAs(Int) (*Builder, []ir.Value) { return x.b, []ir.Value{x.register()} }
func (x Int) in(registers []ir.Value) Int            { return Int{b: x.b, v: registers[0]} }

func (a Addr) registersAs(Addr) (*Builder, []ir.Value) { return a.b, []ir.Value{a.Int().register()} }
func (a Addr) in(registers []ir.Value) Addr            { return Addr{b: a.b, base: registers[0]} }

func (x Vec) registersAs(like Vec) (*Builder, []ir.Value) {
	require(x.dtype == like.dtype, "a variable is given another dtype")
	return x.b, x.Spread(like.lanes).registers
}

func (x Vec) in(registers []ir.Value) Vec {
	x.registers = registers
	return x
}

func (m Mask) registersAs(like Mask) (*Builder, []ir.Value) {
	return m.over(like.bits.dtype).bits.registersAs(like.bits)
}

func (m Mask) in(registers []ir.Value) Mask { return Mask{m.bits.in(registers)} }
