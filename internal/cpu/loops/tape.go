package loops

import (
	"slices"
	"unsafe"

	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/kernels"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/internal/strided"
	"github.com/plait-go/plait/tensor"
)

// Tape is an expression as kernel calls on tiles. Where loops are compiled that is one call, unless the expression is
// huge or has a function with no vector form. Its values are numbered: operands first, then the results of the calls.
type Tape struct {
	Calls   []call
	Dtypes  []tensor.DType // of each value
	Results []int
	Cost    plan.Nanoseconds
	buffers []int // the tile buffer of each value; operands and results have their own
	count   int   // of buffers
	widest  int   // element size
}

// call is a loop, or else a function in plain Go.
type call struct {
	loop    *loop
	plain   kernels.Map
	arrays  []int // the values that it reads, which are three for plain Go, and then those that it writes
	written int
}

// NewTape returns the tape of an expression on operands of some dtypes.
func NewTape(b *plan.Builder, expr prim.Expr, operands []tensor.DType) *Tape {
	return newTape(b, formula{expr: expr, operands: operands})
}

// NewScalarTape is [NewTape] for tiles of one element.
func NewScalarTape(b *plan.Builder, expr prim.Expr, operands []tensor.DType) *Tape {
	return newTape(b, formula{expr: expr, operands: operands, isScalar: b.Compiles()})
}

// newTape takes strides other than unit only if every step will be compiled.
func newTape(b *plan.Builder, f formula) *Tape {
	r := recorder{b: b, formula: f, tape: &Tape{Dtypes: slices.Clone(f.operands)}}
	r.values, r.lastRead = make([]int, len(f.operands)+len(f.expr.Steps)), make([]int, len(f.operands)+len(f.expr.Steps))
	for i := range f.operands {
		r.values[i] = i
	}
	for i, step := range f.expr.Steps {
		for _, arg := range argsOf(&step) {
			r.lastRead[arg] = i
		}
	}
	for _, result := range f.expr.Results {
		r.lastRead[result] = len(f.expr.Steps)
	}
	for start, steps := 0, f.expr.Steps; start < len(steps); {
		end := start + 1
		for b.Compiles() && end < min(len(steps), start+machine.MostLoopSteps) &&
			isVector(f.expr, steps[start], f.operands) && isVector(f.expr, steps[end], f.operands) {
			end++
		}
		r.record(start, end)
		start = end
	}
	for _, result := range f.expr.Results {
		r.tape.Results = append(r.tape.Results, r.values[result])
	}
	r.tape.assignBuffers(len(f.operands))
	return r.tape
}

// recorder turns the steps of a formula into the calls of a tape.
type recorder struct {
	formula
	b        *plan.Builder
	tape     *Tape
	values   []int // the tape's value for each of the expression's that is stored
	lastRead []int // the last step that reads each of the expression's
}

// record adds the steps from start up to end, as one loop if it can, and otherwise by halves.
func (r *recorder) record(start, end int) {
	part, read, written := r.part(start, end)
	if len(written) == 0 {
		return
	}
	switch l := compile(r.b, part); {
	case l != nil:
		c := call{loop: l, written: len(written)}
		for _, value := range read {
			c.arrays = append(c.arrays, r.values[value])
		}
		for _, value := range written {
			r.values[value] = r.tape.newValue(r.expr.DType(value, r.operands))
			c.arrays = append(c.arrays, r.values[value])
		}
		r.tape.Calls, r.tape.Cost = append(r.tape.Calls, c), r.tape.Cost+l.cost
	case end-start > 1:
		r.record(start, (start+end)/2)
		r.record((start+end)/2, end)
	default:
		r.values[written[0]] = r.plainStep(r.expr.Steps[start])
	}
}

// part returns some steps as a formula of their own, with the values of the whole that are its operands and its results.
func (r *recorder) part(start, end int) (part formula, read, written []int) {
	first := len(r.operands) + start
	part = formula{isScalar: r.isScalar, expr: prim.Expr{Steps: slices.Clone(r.expr.Steps[start:end])}}
	for _, step := range part.expr.Steps {
		for _, arg := range argsOf(&step) {
			if arg < first && !slices.Contains(read, arg) {
				read = append(read, arg)
				part.operands, part.strides = append(part.operands, r.expr.DType(arg, r.operands)), append(part.strides, r.stride(arg))
			}
		}
	}
	for i := range part.expr.Steps {
		args := argsOf(&part.expr.Steps[i])
		for j, arg := range args {
			if arg < first {
				args[j] = slices.Index(read, arg)
			} else {
				args[j] = len(read) + arg - first
			}
		}
		if r.lastRead[first+i] >= end {
			written, part.expr.Results = append(written, first+i), append(part.expr.Results, len(read)+i)
		}
	}
	return part, read, written
}

// plainStep adds the calls of a step in plain Go, and returns its value.
func (r *recorder) plainStep(step prim.Step) int {
	t, size := r.tape, step.DType.Size()
	if step.Func == elem.None {
		mover, value := r.b.MoverOf(size), new([2]uint64)
		copy(strided.Bytes(unsafe.Pointer(value), size), step.Literal)
		return t.plainCall(func(dst, _, _, _ unsafe.Pointer, n int) { mover.Fill(dst, unsafe.Pointer(value), n) }, elem.Neg, step.DType, 0)
	}
	var args []int
	for _, arg := range argsOf(&step) {
		args = append(args, r.values[arg])
	}
	switch step.Func {
	case elem.Convert:
		return t.convert(args[0], step.DType)
	case elem.Bitcast:
		return t.plainCall(func(dst, x, _, _ unsafe.Pointer, n int) {
			copy(strided.Bytes(dst, n*size), strided.Bytes(x, n*size))
		}, step.Func, step.DType, args...)
	}
	dtype := t.Dtypes[args[len(args)-1]]
	if kernels.Plain().Map(step.Func, dtype) == nil {
		dtype = elem.Computed(dtype)
		for i := range args {
			args[i] = t.convert(args[i], dtype)
		}
	}
	return t.convert(t.plainCall(kernels.Plain().Map(step.Func, dtype), step.Func, step.Func.Result(dtype), args...), step.DType)
}

func (t *Tape) convert(value int, to tensor.DType) int {
	for t.Dtypes[value] != to {
		kernel, next := kernels.Plain().ConvertTowards(t.Dtypes[value], to)
		value = t.plainCall(kernel, elem.Convert, next, value)
	}
	return value
}

func (t *Tape) plainCall(kernel kernels.Map, f elem.Func, result tensor.DType, args ...int) int {
	last, value := len(args)-1, t.newValue(result)
	t.Calls = append(t.Calls, call{plain: kernel, arrays: []int{args[0], args[min(1, last)], args[last], value}, written: 1})
	t.Cost += float64(f.Cost()*max(t.Dtypes[args[last]].Size(), 4)) * machine.PerByte / 2
	return value
}

func (t *Tape) newValue(dtype tensor.DType) int {
	t.Dtypes = append(t.Dtypes, dtype)
	return len(t.Dtypes) - 1
}

// assignBuffers reuses the buffer of a value after its last use, so that a long chain stays in L1.
func (t *Tape) assignBuffers(operands int) {
	lastUse := make([]int, len(t.Dtypes))
	for i, c := range t.Calls {
		for _, value := range c.arrays {
			lastUse[value] = i
		}
	}
	for _, result := range t.Results {
		lastUse[result] = len(t.Calls)
	}
	var free []int
	take := func(values int) {
		for range values {
			if last := len(free) - 1; last >= 0 {
				t.buffers, free = append(t.buffers, free[last]), free[:last]
			} else {
				t.buffers, t.count = append(t.buffers, t.count), t.count+1
			}
		}
	}
	take(operands)
	for i, c := range t.Calls {
		take(c.written)
		for _, value := range c.arrays {
			if value >= operands && lastUse[value] == i && !slices.Contains(free, t.buffers[value]) {
				free = append(free, t.buffers[value])
			}
		}
	}
	for _, dtype := range t.Dtypes {
		t.widest = max(t.widest, dtype.Size())
	}
}

// Tile returns how many elements to work on at once, which is a multiple of tileGranule.
func (t *Tape) Tile() int {
	return max(min(machine.TileBytes()/t.ScratchBytes(tileGranule), perCall(tileGranule*(t.Cost+machine.PerByte))), 1) * tileGranule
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

// overRows returns what runs the tape on rows ≥ 1 rows of a tile in turn, between which its operands and then its
// results move on by so many bytes. Those that move must have their addresses set again before each use.
func (t *Tape) overRows(steps ...int) func(values []unsafe.Pointer, rows, n int) {
	moved, bytes := slices.Concat(shape.Range(0, len(steps)-len(t.Results)), t.Results), make([]int, len(t.Dtypes))
	for i, value := range moved {
		bytes[value] = steps[i]
	}
	if len(t.Calls) != 1 || t.Calls[0].loop == nil {
		return func(values []unsafe.Pointer, rows, n int) {
			for t.Run(values, n); rows > 1; rows-- {
				for _, value := range moved {
					values[value] = unsafe.Add(values[value], bytes[value])
				}
				t.Run(values, n)
			}
		}
	}
	l, arrays := *t.Calls[0].loop, t.Calls[0].arrays
	l.rowSteps = unsafe.Pointer(&shape.Pick(bytes, arrays)[0])
	return func(values []unsafe.Pointer, rows, n int) {
		var args loopArgs
		for i, value := range arrays {
			args.arrays[i] = values[value]
		}
		l.run(&args, rows, n)
	}
}

// Run computes one tile of n elements, given the address of each value.
func (t *Tape) Run(values []unsafe.Pointer, n int) {
	for i := range t.Calls {
		c := &t.Calls[i]
		if c.loop == nil {
			c.plain(values[c.arrays[3]], values[c.arrays[0]], values[c.arrays[1]], values[c.arrays[2]], n)
			continue
		}
		var args loopArgs
		for j, value := range c.arrays {
			args.arrays[j] = values[value]
		}
		c.loop.run(&args, 1, n)
	}
}
