package loops

import (
	"slices"
	"unsafe"

	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/kernels"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/strided"
	"github.com/plait-go/plait/tensor"
)

// Tape is an expression as kernel calls on tiles. Its values are numbered: operands first, then one for each call.
type Tape struct {
	Calls   []call
	Dtypes  []tensor.DType // of each value
	buffers []int          // the tile buffer of each value; operands and results have their own
	Results []int
	count   int // of buffers
	widest  int // element size
	Cost    plan.Nanoseconds
}

type call struct {
	kernel kernels.Map
	args   [3]int
	f      elem.Func
	hasOne bool // its second argument is one element
}

func NewTape(b *plan.Builder, expr prim.Expr, operands []tensor.DType) *Tape {
	set := b.Kernels
	t := &Tape{Dtypes: slices.Clone(operands)}
	values := make([]int, len(operands), len(operands)+len(expr.Steps))
	for i := range values {
		values[i] = i
	}
	for _, step := range expr.Steps {
		if step.DType == 0 {
			values = append(values, -1)
			continue
		}
		if step.Func == elem.None {
			values = append(values, t.literal(set, step))
			continue
		}
		var args [3]int
		for i := range args {
			args[i] = values[step.Args[min(i, step.Func.Arity()-1)]]
		}
		values = append(values, t.step(set, step, args))
	}
	for _, result := range expr.Results {
		t.Results = append(t.Results, values[result])
	}
	t.assignBuffers(len(operands))
	return t
}

// contracted makes one step of an f32 sum and a product that nothing else reads, whose step is left without a dtype.
// In f64 accuracy matters more than speed, and formulas there may count on each rounding.
func contracted(expr prim.Expr, operands int) []prim.Step {
	steps, reads := slices.Clone(expr.Steps), make([]int, operands+len(expr.Steps))
	for _, step := range steps {
		for i := 0; i < step.Func.Arity() && step.Func != elem.None; i++ {
			reads[step.Args[i]]++
		}
	}
	for i, step := range steps {
		for side := 0; side < 2 && steps[i].Func == elem.Add && step.DType == tensor.F32; side++ {
			if v := step.Args[side]; v >= operands && reads[v] == 1 && steps[v-operands].Func == elem.Mul && !slices.Contains(expr.Results, v) {
				factors := steps[v-operands].Args
				steps[i].Func, steps[i].Args, steps[v-operands].DType = elem.MulAdd, [3]int{factors[0], factors[1], step.Args[1-side]}, 0
			}
		}
	}
	return steps
}

func (t *Tape) step(set *kernels.Set, step prim.Step, args [3]int) int {
	value := args[0]
	if size := step.DType.Size(); step.Func == elem.Bitcast {
		return t.call(func(dst, x, _, _ unsafe.Pointer, n int) {
			copy(strided.Bytes(dst, n*size), strided.Bytes(x, n*size))
		}, step.Func, step.DType, args)
	}
	if step.Func != elem.Convert {
		dtype := t.Dtypes[args[2]]
		if set.Map(step.Func, dtype) == nil {
			dtype = elem.Computed(dtype)
			for i := range args {
				if i < step.Func.Arity() {
					args[i] = t.convert(set, args[i], dtype)
				} else {
					args[i] = args[0]
				}
			}
		}
		value = t.call(set.Map(step.Func, dtype), step.Func, step.Func.Result(dtype), args)
	}
	return t.convert(set, value, step.DType)
}

func (t *Tape) literal(set *kernels.Set, step prim.Step) int {
	mover, value := strided.NewMover(set, step.DType.Size()), new([2]uint64)
	copy(strided.Bytes(unsafe.Pointer(value), len(step.Literal)), step.Literal)
	return t.call(func(dst, _, _, _ unsafe.Pointer, n int) { mover.Fill(dst, unsafe.Pointer(value), n) }, elem.Neg, step.DType, [3]int{})
}

func (t *Tape) convert(set *kernels.Set, value int, to tensor.DType) int {
	for t.Dtypes[value] != to {
		kernel, next := set.ConvertTowards(t.Dtypes[value], to)
		value = t.call(kernel, elem.Convert, next, [3]int{value, value, value})
	}
	return value
}

func (t *Tape) call(kernel kernels.Map, f elem.Func, result tensor.DType, args [3]int) int {
	t.Calls, t.Dtypes = append(t.Calls, call{kernel: kernel, args: args, f: f}), append(t.Dtypes, result)
	t.Cost += float64(f.Cost()*max(t.Dtypes[args[2]].Size(), 4)) * machine.PerByte / 2
	return len(t.Dtypes) - 1
}

// assignBuffers reuses the buffer of a value after its last use, so that a long chain stays in L1.
func (t *Tape) assignBuffers(operands int) {
	lastUse := make([]int, len(t.Dtypes))
	for i, c := range t.Calls {
		for _, arg := range c.args {
			lastUse[arg] = i
		}
	}
	for _, result := range t.Results {
		lastUse[result] = len(t.Calls)
	}
	var free []int
	for value, dtype := range t.Dtypes {
		t.widest = max(t.widest, dtype.Size())
		if last := len(free) - 1; last >= 0 {
			t.buffers, free = append(t.buffers, free[last]), free[:last]
		} else {
			t.buffers, t.count = append(t.buffers, t.count), t.count+1
		}
		if value < operands {
			continue
		}
		for _, arg := range t.Calls[value-operands].args {
			if arg >= operands && lastUse[arg] == value-operands && !slices.Contains(free, t.buffers[arg]) {
				free = append(free, t.buffers[arg])
			}
		}
	}
}

// readingOne returns a tape that reads only the first element of an operand, if each call that reads it has a kernel for that.
func (t *Tape) readingOne(set *kernels.Set, operand int) (*Tape, bool) {
	changed := *t
	changed.Calls = slices.Clone(t.Calls)
	for i := range changed.Calls {
		c := &changed.Calls[i]
		if !slices.Contains(c.args[:], operand) {
			continue
		}
		if c.args[0] == operand && !c.hasOne && (c.f == elem.Add || c.f == elem.Mul) {
			c.args = [3]int{c.args[1], operand, operand}
		}
		c.kernel, c.hasOne = set.MapWithOne(c.f, t.Dtypes[operand]), true
		if c.kernel == nil || c.args[0] == operand {
			return t, false
		}
	}
	return &changed, true
}

// Tile returns how many elements to work on at once, which is a multiple of tileGranule.
func (t *Tape) Tile() int {
	return max(machine.TileBytes()/t.ScratchBytes(tileGranule), 1) * tileGranule
}

// ScratchBytes returns the memory for all the buffers, for tiles of n elements.
func (t *Tape) ScratchBytes(n int) int { return t.count * n * t.widest }

func (t *Tape) buffer(scratch unsafe.Pointer, n, value int) unsafe.Pointer {
	return unsafe.Add(scratch, t.buffers[value]*n*t.widest)
}

// Bind points every value at its buffer.
func (t *Tape) Bind(values []unsafe.Pointer, scratch unsafe.Pointer, n int) {
	for value := range values {
		values[value] = t.buffer(scratch, n, value)
	}
}

// Run computes one tile of n elements, given the address of each value.
func (t *Tape) Run(values []unsafe.Pointer, n int) {
	computed := values[len(values)-len(t.Calls):]
	for i := range t.Calls {
		c := &t.Calls[i]
		c.kernel(computed[i], values[c.args[0]], values[c.args[1]], values[c.args[2]], n)
	}
}
