// Package ir is a kernel between its builder and its machine code: a list of instructions on virtual registers,
// and the passes that improve it and give it real registers.
//
// A value is one register. Most are set once. A variable is set by several copies, and read by copies too, until
// coalescing drops those that it can. Control flow is nested, so a value lives in one interval of the list.
package ir

// Value is a virtual register. Zero is none.
type Value int32

// Class is a kind of register. Zero is none.
type Class uint8

// The classes.
const (
	Scalar Class = iota + 1
	Vector
	Mask // only on machines with mask registers
	classCount
)

// Space is what an address starts from.
type Space uint8

// The spaces.
const (
	Pointer   Space = iota // the instruction's base
	Arguments              // the caller's struct, which does not change
	Table                  // the kernel's constants
	Scratch                // memory for one call, aligned to a cache line
	Words                  // the same for scalars and masks, aligned to 8 bytes; its first word is the machine's
)

// The places in [Inst.Args] of the registers of an address.
const (
	Base  = 3
	Index = 4
)

// InMemory stands in [Inst.Args] for an operand that the instruction reads from its address.
const InMemory Value = -1

// Inst is an instruction. Its address, if it has one, is Space + Args[Base] + Args[Index]<<Shift + Offset.
type Inst struct {
	Op    Op
	Type  Type
	Cond  Cond
	Space Space
	Shift uint8
	Size  uint8 // the bytes at the address
	Splat bool  // those bytes are one element, for every lane
	Lane  bool  // of a product: c is only in its first lane

	Result Value
	Args   [5]Value
	Offset int32
	Imm    int32
}

// IsConstant reports whether the instruction gives the same wherever it stands, and needs no register to do so.
func (in *Inst) IsConstant() bool {
	switch in.Op {
	case OpZero, OpConst:
		return true
	case OpAddress:
		return in.Args == [5]Value{}
	case OpLoad:
		return (in.Space == Arguments || in.Space == Table) && in.Args == [5]Value{}
	default:
		return false
	}
}

// places returns the set of the operands that are v.
func (in *Inst) places(v Value) (set uint8) {
	for i, arg := range &in.Args {
		if arg == v {
			set |= 1 << i
		}
	}
	return set
}

// replace changes the operands that are v.
func (in *Inst) replace(v, by Value) {
	for i := range in.Args {
		if in.Args[i] == v {
			in.Args[i] = by
		}
	}
}

// Func is a kernel.
type Func struct {
	Insts   []Inst
	Values  []ValueInfo // by Value
	Table   []byte
	Scratch int // bytes of that space in use
	Words   int // likewise; a multiple of a cache line

	Temps [][2]uint8 // for each instruction, the registers of its [Needs.Temps]
}

// ValueInfo describes a value.
type ValueInfo struct {
	Class    Class
	Variable bool
	Register uint8
}

// NewValue returns a value that nothing sets yet.
func (f *Func) NewValue(class Class) Value {
	f.Values = append(f.Values, ValueInfo{Class: class})
	return Value(len(f.Values) - 1)
}

// Uses counts the operands that are each value.
func (f *Func) Uses() []int32 {
	uses := make([]int32, len(f.Values))
	for i := range f.Insts {
		for _, v := range &f.Insts[i].Args {
			if v > 0 {
				uses[v]++
			}
		}
	}
	return uses
}

// Traits is what the builder and the passes need to know of a machine.
type Traits struct {
	VectorBytes      int
	MaskRegisters    bool // otherwise a mask is a vector whose lanes are all ones or all zeros
	IndexedAddresses bool // an address may have an index, shifted by up to 3
	SplatOperands    bool // an operand in memory may be one element
}

// Needs is what an instruction asks of the allocator. Its sets have a bit for each place in [Inst.Args].
type Needs struct {
	Apart  uint8    // operands whose registers the result must not take
	Memory uint8    // operands of which one may be in memory
	Reads  uint8    // the bytes that it would read there
	Temps  [2]Class // registers that it overwrites, apart from all the others
}

// Machine is an instruction set.
type Machine interface {
	Traits() Traits
	// Has reports whether the machine has an op on vectors or masks of a type.
	Has(op Op, t Type) bool
	// Shuffle returns the Imm of the OpShuffle that takes these words of a and then b, if there is one.
	// If same is set, a is b.
	Shuffle(words []int, same bool) (imm int32, ok bool)
	// Select rewrites f to suit the machine, while its values are still set once.
	Select(f *Func)
	Needs(in *Inst) Needs
	// Registers lists those of a class that f may have. It is asked about scalars last, once vectors are spilled.
	Registers(f *Func, class Class) []uint8
	// Emit encodes a function that has its registers. It fills the listing, unless that is nil.
	Emit(f *Func, listing *[]Line) []byte
}

// Line is one machine instruction of a listing.
type Line struct {
	Form  string // its row in the machine's table
	Text  string // in the syntax of the manuals
	Bytes []byte
}

var passes = []func(*Func, Machine){
	DropDead,
	placeConstants,
	func(f *Func, m Machine) { m.Select(f) },
	foldLoads,
	coalesce,
	spill,
	assignRegisters,
}

// Lower makes f ready for [Machine.Emit].
func Lower(f *Func, m Machine) {
	for _, pass := range passes {
		pass(f, m)
	}
}

// MaxCode is the most bytes of code in a kernel: the reach of a conditional branch on arm64.
const MaxCode = 1<<20 - 4
