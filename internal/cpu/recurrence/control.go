package recurrence

import (
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/internal/jit/vmath"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/shape"
)

// variable carries a value round a loop or out of a branch: in registers, or where it lies if it has none.
type variable struct {
	value
	registers []*jit.Var[jit.Vec]
}

func (e *emitter) newVariable(initial value) variable {
	v := variable{value: value{form: initial.form, elements: []element{}}}
	for _, x := range e.packAll(initial) {
		v.registers = append(v.registers, jit.NewVar(x))
	}
	return v
}

func (e *emitter) packAll(v value) (all []jit.Vec) {
	for part := range slices.Chunk(shape.Pick(e.small(v).elements, e.order(v.form)), e.widthFor(v.form)) {
		x := e.pack(part).Bits()
		if len(part) > 1 {
			x = x.Spread(len(part))
		}
		all = append(all, x)
	}
	return all
}

func (e *emitter) get(variables []variable) []value {
	values := make([]value, len(variables))
	for i, v := range variables {
		values[i] = v.value
		if v.registers != nil {
			var elements []element
			for _, r := range v.registers {
				elements = append(elements, elementsOf(vmath.OfBits(v.DType, r.Get()), r.Get().Lanes(), true)...)
			}
			values[i] = v.from(e.order(v.form), elements)
		}
	}
	return values
}

func (e *emitter) set(variables []variable, values []value) {
	packed := make([][]jit.Vec, len(variables))
	for i, v := range variables {
		switch {
		case v.registers != nil:
			packed[i] = e.packAll(values[i])
		case v.ownsBuffer():
			if !values[i].ownsBuffer() || values[i].array.buffer != v.array.buffer {
				refuse("it cannot update a %v in place", v.Type)
			}
			values[i].checkCurrent()
		}
	}
	for i, v := range variables {
		for j, r := range v.registers {
			r.Set(packed[i][j])
			e.instructions++
		}
	}
}

func (e *emitter) unlessStopped(then func()) {
	if e.mayStop {
		e.b.If(e.stop.Get().Equal(e.b.Const(finished)), then)
	} else {
		then()
	}
}

// renewAll marks the buffers of some variables as changed.
func (e *emitter) renewAll(variables []variable) {
	for i, v := range variables {
		if v.ownsBuffer() {
			variables[i].value = e.renewed(v.value)
		}
	}
}

func (e *emitter) while(op prim.While, operands []value) []value {
	n, outermost := len(op.Body.Graph.Results()), e.depth == 0
	trips, counted := tripCount(op, operands)
	counted = counted && !outermost
	state := make([]variable, n)
	for i, v := range operands[:n] {
		switch {
		case passedOn(op, i):
			state[i].value = v.readOnly()
		case updatedInPlace(op, i) && (outermost || counted):
			if !v.ownsBuffer() {
				v = e.newBuffer(e.copied(v), true)
			}
			v.checkCurrent()
			state[i].value = e.renewed(v)
		default:
			state[i] = e.newVariable(v)
		}
	}
	captures := prim.RegionOperands(op.Regions(), operands)
	region := func(r int, writes bool) []value {
		args := slices.Concat(e.get(state), captures[r][n:])
		for i, v := range args {
			if i >= n || !writes {
				args[i] = v.readOnly()
			}
		}
		return e.call(op.Regions()[r].Graph, args)
	}
	e.depth++
	before := e.instructions
	if counted {
		e.b.Repeat(e.b.Const(trips), func() { e.set(state, region(1, true)) })
		e.instructions += max(trips-1, 0) * (e.instructions - before)
	} else {
		e.resumable(state, func() value { return region(0, false)[0] }, func() []value { return region(1, true) })
	}
	e.depth--
	if e.instructions-before > machine.LoopInstructionsPerCall {
		refuse("an iteration takes too long")
	}
	e.renewAll(state)
	return e.get(state)
}

// resumable emits a loop that stops when the call's fuel runs out.
//
// Every such loop saves its state as it ends, for whatever reason. The next call goes through the interrupted
// iteration again, in which each loop starts from its saved state, up to the one that stopped: those before it find
// that they are done. That needs the iteration to have changed no memory so far.
func (e *emitter) resumable(state []variable, cond func() value, body func() []value) {
	if e.written {
		refuse("an inner loop of unknown length follows an update in place")
	}
	b, zero, inner := e.b, e.b.Const(0), e.depth > 1
	e.loops++
	number, saved := b.Const(e.loops), e.frameBytes
	eachRegister := func(visit func(r *jit.Var[jit.Vec], at jit.Addr)) (end int) {
		end = saved
		for _, v := range state {
			for _, r := range v.registers {
				visit(r, e.frame.Plus(end))
				end += b.Target().VectorBytes()
			}
		}
		return end
	}
	b.If(e.resume.Get().NotZero(), func() {
		e.frameBytes = eachRegister(func(r *jit.Var[jit.Vec], at jit.Addr) {
			dtype := r.Get().DType()
			r.Set(b.Load(dtype, at, jit.Whole(b.Lanes(dtype))).WithLanes(r.Get().Lanes()))
		})
		b.If(e.resume.Get().Equal(number), func() { e.resume.Set(zero) })
	})
	before, loops := e.instructions, e.loops
	b.DoWhile(func() jit.Cond {
		again, holds := jit.NewVar(zero), e.scalar(e.small(cond()).elements[0]).Mask()
		if e.loops != loops {
			refuse("its condition has a loop of unknown length")
		}
		b.If(holds.Any(), func() {
			b.IfElse(e.fuel.Get().Greater(zero), func() {
				next := body()
				e.unlessStopped(func() {
					e.set(state, next)
					// Fuel is spent last, so that a call always gets further than the one before.
					e.fuel.Set(e.fuel.Get().Plus(before - e.instructions - machine.InstructionsAroundIteration))
					again.Set(b.Const(1))
				})
			}, func() {
				b.If(e.stop.Get().Equal(b.Const(finished)), func() { e.stop.Set(number) })
			})
		})
		return again.Get().NotZero()
	})
	eachRegister(func(r *jit.Var[jit.Vec], at jit.Addr) {
		x := r.Get()
		b.Store(x.DType(), at, jit.Whole(b.Lanes(x.DType())), x.WithLanes(b.Lanes(x.DType())))
	})
	e.mayStop = e.mayStop || inner
}

func (e *emitter) branch(n *graph.Node, op prim.Switch, in []value) []value {
	index, args := e.index(e.small(in[0]).elements[0]), prim.RegionOperands(op.Branches, in[1:])
	results := make([]variable, len(n.Results()))
	for i, v := range n.Results() {
		if operand := slices.Index(n.Operands(), sourceOfBranches(n, op, i)); operand >= 0 && in[operand].ownsBuffer() {
			results[i].value = in[operand]
		} else {
			results[i] = e.newVariable(e.generate(e.formOf(v.Type()), func([]int) element { return element{dtype: v.DType()} }))
		}
	}
	before, after := make([]int, len(e.buffers)), make([]int, len(e.buffers))
	for i, b := range e.buffers {
		before[i], after[i] = b.version, b.version
	}
	one := func(branch int) {
		e.set(results, e.call(op.Branches[branch].Graph, args[branch]))
		for i, version := range before {
			after[i], e.buffers[i].version = max(after[i], e.buffers[i].version), version
		}
	}
	var from func(branch int)
	from = func(branch int) {
		if branch == len(op.Branches)-1 {
			one(branch)
		} else {
			e.b.IfElse(index.Equal(e.b.Const(branch)), func() { one(branch) }, func() { from(branch + 1) })
		}
	}
	from(0)
	for i, version := range after {
		e.buffers[i].version = version
	}
	e.renewAll(results)
	return e.get(results)
}
