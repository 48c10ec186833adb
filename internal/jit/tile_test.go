package jit_test

import (
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/internal/jit/ir"
	"github.com/plait-go/plait/internal/jit/jittest"
	"github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/tensor"
)

// A tile of a matrix product is the hardest test of the allocator: it needs nearly every register of both kinds.
const (
	tileRows  = 6
	tileDepth = 4
)

type tileArgs struct {
	a, b, c, bias          unsafe.Pointer // in an indirect tile, a has the addresses of the rows of each tap
	k, taps, shift, last   int
	aRow, bRow, cRow       int
	ahead, aheadStep, mode int
}

func tileVectors(target jit.Target) int { return (target.Registers() + 1) / 8 }

func tile(indirect bool) jit.Source[tileArgs] {
	return func(b *jit.Builder, args *tileArgs) {
		b.FlushSubnormals(b.Int(&args.mode).NotZero(), func() {
			lanes := b.Lanes(tensor.F32)
			width := tileVectors(b.Target()) * lanes
			var sums []*jit.Var[jit.Vec]
			for range tileRows {
				sums = append(sums, jit.NewVar(b.Zero(tensor.F32, width)))
			}
			panel, ahead := jit.NewVar(b.Addr(&args.b)), jit.NewVar(b.Int(&args.ahead).Addr())

			// multiply adds k products. rows gives the address of each row, from the variables that move on with k.
			multiply := func(moving []*jit.Var[jit.Addr], row func(i int) jit.Addr) {
				turn := func(steps int) {
					b.Prefetch(ahead.Get(), jit.L2)
					ahead.Set(ahead.Get().Add(b.Int(&args.aheadStep)))
					for step := range steps {
						columns := b.Load(tensor.F32, panel.Get(), jit.Whole(width))
						panel.Set(panel.Get().Add(b.Int(&args.bRow)))
						for i, sum := range sums {
							sum.Set(columns.MulAdd(b.Broadcast(tensor.F32, row(i).Plus(4*step)), sum.Get()))
						}
					}
					for _, v := range moving {
						v.Set(v.Get().Plus(4 * steps))
					}
				}
				b.Repeat(b.Int(&args.k).ShiftRight(2), func() { turn(tileDepth) })
				b.Repeat(b.Int(&args.k).And(b.Const(tileDepth-1)), func() { turn(1) })
			}
			if indirect {
				table := jit.NewVar(b.Addr(&args.a))
				b.Repeat(b.Int(&args.taps), func() {
					var rows []jit.Addr
					for i := range tileRows {
						rows = append(rows, b.LoadInt(tensor.I64, table.Get().Plus(8*i)).Addr())
					}
					offset := jit.NewVar(b.Int(&args.shift).Addr())
					multiply([]*jit.Var[jit.Addr]{offset}, func(i int) jit.Addr { return rows[i].Add(offset.Get().Int()) })
					table.Set(table.Get().Plus(8 * tileRows))
				})
			} else {
				// An address reaches three rows from one base.
				a, aRow := b.Addr(&args.a), b.Int(&args.aRow)
				bases := []*jit.Var[jit.Addr]{jit.NewVar(a), jit.NewVar(a.Index(aRow, 3))}
				multiply(bases, func(i int) jit.Addr { return bases[i/3].Get().Index(aRow, i%3) })
			}

			// Only the last vector of a row is ragged.
			whole, last := jit.Whole(width-lanes), jit.First(b.Int(&args.last), lanes)
			bias := b.Addr(&args.bias)
			b.If(bias.NotNil(), func() {
				row := jit.Join(b.Load(tensor.F32, bias, whole), b.Load(tensor.F32, bias.Plus(4*whole.Lanes), last))
				for _, sum := range sums {
					sum.Set(sum.Get().Add(row))
				}
			})
			c := b.Addr(&args.c)
			for _, sum := range sums {
				b.Store(tensor.F32, c, whole, sum.Get().Slice(0, whole.Lanes))
				b.Store(tensor.F32, c.Plus(4*whole.Lanes), last, sum.Get().Slice(whole.Lanes, width))
				c = c.Add(b.Int(&args.cRow)).Int().Addr()
			}
		})
	}
}

func checkTiles(t *testing.T, rec *recorder) {
	const k, taps = 11, 2
	r, lanes := testkit.NewRand(1), rec.Lanes(tensor.F32)
	width := tileVectors(rec.Target) * lanes
	wholeNumbers := func(n int) []float32 {
		values := make([]float32, n)
		for i := range values {
			values[i] = float32(r.Between(-9, 9))
		}
		return jittest.Guarded(t, values, true)
	}
	for _, indirect := range []bool{false, true} {
		kernel := compile(t, rec, tile(indirect))
		for last := 1; last <= lanes; last++ {
			columns := width - lanes + last
			a, b, bias, c := wholeNumbers(tileRows*taps*k), wholeNumbers(taps*k*width), wholeNumbers(columns), wholeNumbers(tileRows*columns)
			args := tileArgs{
				a: jittest.Address(a), b: jittest.Address(b), c: jittest.Address(c), bias: jittest.Address(bias),
				k: taps * k, last: last, aRow: 4 * taps * k, bRow: 4 * width, cRow: 4 * columns, mode: last % 2,
			}
			if indirect {
				var rows []*float32
				for i := range taps * tileRows {
					rows = append(rows, &a[(i%tileRows*taps+i/tileRows)*k+1])
				}
				args.a, args.k, args.taps, args.shift = jittest.Address(rows), k, taps, -4
			}
			kernel.Call(&args)
			for i, got := range c {
				want := bias[i%columns]
				for depth := range taps * k {
					want += a[i/columns*taps*k+depth] * b[depth*width+i%columns]
				}
				if got != want {
					t.Fatalf("element %d of a tile of %d columns is %v, want %v", i, columns, got, want)
				}
			}
		}
	}
}

// firstLoop returns the instructions of the loop that ends first.
func firstLoop(listing []ir.Line) []ir.Line {
	end := slices.IndexFunc(listing, func(line ir.Line) bool {
		return strings.HasPrefix(line.Text, "jne -") || (line.Form == "cbnz" && strings.Contains(line.Text, "#-"))
	})
	start := end
	for !slices.Contains([]string{"prefetcht1", "prfm l2"}, listing[start].Form) {
		start--
	}
	return listing[start : end+1]
}

func TestTheLoopOfATileHasNoSpillsOrMoves(t *testing.T) {
	for _, target := range jit.AllTargets() {
		for _, indirect := range []bool{false, true} {
			vectors := tileVectors(target)
			// Each step loads, multiplies and moves on in B. Each turn prefetches, moves on in A and counts.
			want := tileDepth*(vectors+tileRows+tileRows*vectors+1) + 2 + 2 + map[bool]int{false: 2, true: 1}[indirect]
			if target.ISA == jit.NEON { // which adds up the addresses of the rows
				want += map[bool]int{false: 4, true: 6}[indirect]
			}
			if loop := firstLoop(testkit.Must(jit.Listing(target, tile(indirect)))); len(loop) != want {
				t.Errorf("the loop for %v has %d instructions, want %d", target, len(loop), want)
				for _, line := range loop {
					t.Log(line.Text)
				}
			}
		}
	}
}
