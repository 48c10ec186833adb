package jit

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/plait-go/plait/internal/jit/ir"
	"github.com/plait-go/plait/tensor"
)

// Builder collects the instructions of one kernel. It merges equal values and lifts invariants out of loops as they come.
type Builder struct {
	target  Target
	machine ir.Machine
	traits  ir.Traits

	args     unsafe.Pointer
	argsSize uintptr

	f      ir.Func // whose instruction number v sets the value v, until finish puts them in order
	homes  []home  // by value
	blocks []block // that are open, outermost first
	turns  int32   // counts the starts and ends of blocks
	equal  map[ir.Inst]ir.Value
	tabled map[string]int32 // offsets in the table
	splats map[uint64]ir.Value

	flushing bool
}

// block is the body of a kernel, a branch or a loop.
type block struct {
	id     int32
	isLoop bool
	order  []ir.Value
}

// home is the block in which a value is set.
type home struct{ depth, id int32 }

func newBuilder(target Target, args unsafe.Pointer, argsSize uintptr) *Builder {
	const usual = 128 // instructions
	return &Builder{
		target: target, machine: target.machine(), traits: target.machine().Traits(), args: args, argsSize: argsSize,
		f:      ir.Func{Insts: make([]ir.Inst, 1, usual), Values: make([]ir.ValueInfo, 1, 2*usual), Words: 8},
		homes:  make([]home, 1, usual),
		blocks: []block{{}},
		equal:  make(map[ir.Inst]ir.Value, usual), tabled: map[string]int32{}, splats: map[uint64]ir.Value{},
	}
}

// Target returns what the kernel is for.
func (b *Builder) Target() Target { return b.target }

// Lanes is [Target.Lanes].
func (b *Builder) Lanes(dtype tensor.DType) int { return b.traits.VectorBytes / max(dtype.Size(), 4) }

// Size returns the instructions so far, to hold against [MaxSize].
func (b *Builder) Size() int { return len(b.f.Insts) }

// require panics on a mistake in the source of a kernel.
func require(ok bool, rule string) {
	if !ok {
		panic("jit: " + rule)
	}
}

func (b *Builder) isVisible(v ir.Value) bool {
	h := b.homes[v]
	return int(h.depth) < len(b.blocks) && b.blocks[h.depth].id == h.id
}

// depthOf returns the deepest block that sets an operand.
func (b *Builder) depthOf(in *ir.Inst) int {
	depth := 0
	for _, v := range &in.Args {
		if v > 0 {
			require(b.isVisible(v), "a value is used after the branch or loop that made it; carry it out in a Var")
			depth = max(depth, int(b.homes[v].depth))
		}
	}
	return depth
}

// place appends an instruction to an open block. One of class 0 has no new result.
func (b *Builder) place(depth int, class ir.Class, in ir.Inst) ir.Value {
	v := b.f.NewValue(class)
	if class != 0 {
		in.Result = v
	}
	b.f.Insts, b.homes = append(b.f.Insts, in), append(b.homes, home{int32(depth), b.blocks[depth].id})
	b.blocks[depth].order = append(b.blocks[depth].order, v)
	return v
}

// here adds an instruction that must stay where it is written.
func (b *Builder) here(class ir.Class, in ir.Inst) ir.Value {
	b.depthOf(&in)
	return b.place(len(b.blocks)-1, class, in)
}

// pure adds an instruction that depends only on its operands, before the outermost loop that changes none of them.
func (b *Builder) pure(class ir.Class, in ir.Inst) ir.Value {
	if v, ok := b.equal[in]; ok && b.isVisible(v) {
		return v
	}
	depth := b.depthOf(&in)
	for !in.IsConstant() && depth+1 < len(b.blocks) && !b.blocks[depth+1].isLoop {
		depth++
	}
	v := b.place(depth, class, in)
	b.equal[in] = v
	return v
}

// op adds a pure instruction on vectors.
func (b *Builder) op(op ir.Op, t ir.Type, x, y ir.Value) ir.Value {
	return b.pure(ir.Vector, ir.Inst{Op: op, Type: t, Args: [5]ir.Value{x, y}})
}

// within builds a block.
func (b *Builder) within(isLoop bool, body func()) {
	b.turns++
	b.blocks = append(b.blocks, block{id: b.turns, isLoop: isLoop})
	body()
	last := len(b.blocks) - 1
	b.blocks[last-1].order = append(b.blocks[last-1].order, b.blocks[last].order...)
	b.blocks = b.blocks[:last]
	b.turns++
}

// addToTable returns the address of data in the kernel's table.
func (b *Builder) addToTable(data []byte) Addr {
	offset, known := b.tabled[string(data)]
	if !known {
		offset = int32(len(b.f.Table))
		b.tabled[string(data)] = offset
		b.f.Table = append(b.f.Table, data...)
		b.f.Table = append(b.f.Table, make([]byte, -len(data)&(b.traits.VectorBytes-1))...)
	}
	return Addr{b: b, space: ir.Table}.Plus(int(offset))
}

// finish returns the instructions in order.
func (b *Builder) finish() (*ir.Func, error) {
	if b.Size() > MaxSize {
		return nil, fmt.Errorf("%w: it has %d instructions, and the limit is %d", ErrTooLarge, b.Size(), MaxSize)
	}
	f := b.f
	f.Insts = slices.Grow([]ir.Inst(nil), len(b.f.Insts))
	for _, v := range b.blocks[0].order {
		f.Insts = append(f.Insts, b.f.Insts[v])
	}
	return &f, nil
}
