package jit_test

import (
	"flag"
	"slices"
	"testing"
	"unsafe"

	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/internal/jit/jittest"
	"github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/tensor"
)

var seeds = flag.Int("seeds", 60, "how many random expressions and programs to try")

// A program has scalar variables, and as many vectors of i64 whose lanes all do the same as those, and memory.
const (
	mostVariables = 40
	cells         = 8
)

// term is a value of a program: in a kernel, and as Go computes it.
type term struct {
	scalar jit.Int
	vector jit.Vec
	value  func() int64
}

// programmer writes a random program twice over: into a builder, and as statements for Go to run.
type programmer struct {
	testkit.Rand
	b          *jit.Builder
	scalars    []*jit.Var[jit.Int]
	vectors    []*jit.Var[jit.Vec]
	memory     jit.Addr
	state      *programState
	terms      []term // in scope
	statements []func()
}

type programState struct {
	variables, lanes [mostVariables]int64
	memory           [cells]int64
}

// define makes a term whose value is computed at this point of the program.
func (p *programmer) define(scalar jit.Int, vector jit.Vec, compute func() int64) term {
	var held int64
	p.statements = append(p.statements, func() { held = compute() })
	p.terms = append(p.terms, term{scalar, vector, func() int64 { return held }})
	return p.terms[len(p.terms)-1]
}

func (p *programmer) constant() term {
	c := testkit.Pick(p.Rand, 0, 1, -1, 3, 8, 200, -5000, 70000, -70000, 1<<30+5)
	return p.define(p.b.Const(c), p.b.Const(c).Splat(tensor.I64), func() int64 { return int64(c) })
}

func (p *programmer) operand() term {
	switch i := p.IntN(len(p.scalars)); {
	case p.OneIn(6):
		return p.constant()
	case len(p.terms) > 0 && p.OneIn(2):
		return p.terms[max(len(p.terms)-1-p.IntN(testkit.Pick(p.Rand, 2, 30)), 0)]
	default:
		return p.define(p.scalars[i].Get(), p.vectors[i].Get(), func() int64 { return p.state.variables[i] })
	}
}

var arithmetic = []struct {
	scalar func(x, y jit.Int) jit.Int
	vector func(x, y jit.Vec) jit.Vec
	value  func(x, y int64) int64
}{
	{jit.Int.Add, jit.Vec.Add, func(x, y int64) int64 { return x + y }},
	{jit.Int.Sub, jit.Vec.Sub, func(x, y int64) int64 { return x - y }},
	{jit.Int.Mul, jit.Vec.Mul, func(x, y int64) int64 { return x * y }},
	{jit.Int.And, jit.Vec.And, func(x, y int64) int64 { return x & y }},
	{jit.Int.Or, jit.Vec.Or, func(x, y int64) int64 { return x | y }},
	{jit.Int.Xor, jit.Vec.Xor, func(x, y int64) int64 { return x ^ y }},
	{jit.Int.Min, jit.Vec.Min, func(x, y int64) int64 { return min(x, y) }},
	{jit.Int.Max, jit.Vec.Max, func(x, y int64) int64 { return max(x, y) }},
	{func(x, _ jit.Int) jit.Int { return x.ShiftRight(3) }, func(x, _ jit.Vec) jit.Vec { return x.ShiftRight(3) }, func(x, _ int64) int64 { return x >> 3 }},
}

var comparisons = []struct {
	scalar func(x, y jit.Int) jit.Cond
	value  func(x, y int64) bool
}{
	{jit.Int.Equal, func(x, y int64) bool { return x == y }},
	{jit.Int.NotEqual, func(x, y int64) bool { return x != y }},
	{jit.Int.Less, func(x, y int64) bool { return x < y }},
	{jit.Int.LessEqual, func(x, y int64) bool { return x <= y }},
	{jit.Int.Greater, func(x, y int64) bool { return x > y }},
	{jit.Int.GreaterEqual, func(x, y int64) bool { return x >= y }},
}

func (p *programmer) compute() term {
	op, x, y := testkit.Pick(p.Rand, arithmetic...), p.operand(), p.operand()
	return p.define(op.scalar(x.scalar, y.scalar), op.vector(x.vector, y.vector), func() int64 { return op.value(x.value(), y.value()) })
}

// block writes statements, and returns what runs them in Go.
func (p *programmer) block(depth int) func() {
	outer, inScope := p.statements, len(p.terms)
	p.statements = nil
	for range p.Between(1, 12) {
		run := p.statement(depth)
		p.statements = append(p.statements, run)
	}
	statements := p.statements
	p.statements, p.terms = outer, p.terms[:inScope]
	return func() {
		for _, run := range statements {
			run()
		}
	}
}

func (p *programmer) statement(depth int) func() {
	b, x, body, other := p.b, p.operand(), func() {}, func() {}
	switch kind := p.IntN(10); {
	case kind == 0 && depth > 0:
		c, y := testkit.Pick(p.Rand, comparisons...), p.operand()
		b.IfElse(c.scalar(x.scalar, y.scalar), func() { body = p.block(depth - 1) }, func() { other = p.block(depth - 1) })
		return func() { map[bool]func(){true: body, false: other}[c.value(x.value(), y.value())]() }
	case kind == 1 && depth > 0:
		count, loop := x.scalar.And(b.Const(3)), func() { body = p.block(depth - 1) }
		if p.OneIn(2) {
			b.Repeat(count, loop)
		} else {
			b.For(b.Const(0), count.Times(200), 200, func(jit.Int) { loop() })
		}
		return func() {
			for range x.value() & 3 {
				body()
			}
		}
	case kind == 2:
		y := p.compute()
		b.StoreInt(tensor.I64, p.memory.Index(x.scalar.And(b.Const(cells-1)), 8), y.scalar)
		return func() { p.state.memory[x.value()&(cells-1)] = y.value() }
	case kind == 3:
		at := p.memory.Index(x.scalar.And(b.Const(cells-1)), 8)
		p.define(b.LoadInt(tensor.I64, at), b.Broadcast(tensor.I64, at), func() int64 { return p.state.memory[x.value()&(cells-1)] })
		return func() {}
	case kind > 4:
		x = p.compute()
	}
	i := p.IntN(len(p.scalars))
	p.scalars[i].Set(x.scalar)
	p.vectors[i].Set(x.vector)
	return func() { p.state.variables[i], p.state.lanes[i] = x.value(), x.value() }
}

func checkRandomControlFlow(t *testing.T, rec *recorder) {
	testkit.Seeds(t, 2**seeds, func(t *testing.T, r testkit.Rand) {
		var want programState
		var interpret func()
		seed, variables := r.Int(), testkit.Pick(r, 2, 5, 12, mostVariables)
		kernel := compile(t, rec, func(b *jit.Builder, args *struct{ state unsafe.Pointer }) {
			state := b.Addr(&args.state)
			p := programmer{Rand: testkit.NewRand(seed), b: b, state: &want, memory: state.Plus(int(unsafe.Offsetof(want.memory)))}
			for i := range variables {
				p.scalars = append(p.scalars, jit.NewVar(b.LoadInt(tensor.I64, state.Plus(8*i))))
				p.vectors = append(p.vectors, jit.NewVar(b.Broadcast(tensor.I64, state.Plus(8*i))))
			}
			interpret = p.block(3)
			for i := range variables {
				b.StoreInt(tensor.I64, state.Plus(8*i), p.scalars[i].Get())
				b.StoreInt(tensor.I64, state.Plus(8*(mostVariables+i)), p.vectors[i].Get().First())
			}
		})
		for range 4 {
			copy(want.variables[:], elementsOf[int64](randomArray(r, tensor.I64, mostVariables)))
			want.lanes = want.variables
			got := jittest.Guarded(t, []programState{want}, true)
			kernel.Call(&struct{ state unsafe.Pointer }{jittest.Address(got)})
			interpret()
			if !slices.Equal(got, []programState{want}) {
				t.Fatalf("the kernel gives\n%v, want\n%v", got[0], want)
			}
		}
	})
}
