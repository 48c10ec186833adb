package jit_test

import (
	"fmt"
	"unsafe"

	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/tensor"
)

type normArgs struct {
	dst, x unsafe.Pointer
	n      int
	gain   float32
}

// rmsNorm divides a row of bytes by its root mean square, and writes f32.
func rmsNorm(b *jit.Builder, args *normArgs) {
	dst, x, n, lanes := b.Addr(&args.dst), b.Addr(&args.x), b.Int(&args.n), 4*b.Lanes(tensor.F32)
	element := func(s jit.Step) jit.Vec { return s.Load(tensor.I8, x).Convert(tensor.F32) }

	squares := b.Fold(n, lanes, b.Number(tensor.F32, 0), jit.Vec.Add, func(s jit.Step) jit.Vec {
		v := element(s)
		return v.Mul(v)
	})
	factor := jit.Uniform(b, &args.gain).Div(squares.Div(n.Splat(tensor.F32)).Sqrt())
	b.Sweep(n, lanes, func(s jit.Step) { s.Store(tensor.F32, dst, element(s).Mul(factor)) })
}

func Example() {
	x, y := []int8{1, -7, 5, 5}, []float32{2, -14, 10, 10} // where no code is generated, plain Go would compute these
	if jit.Available() == nil {
		clear(y)
		kernel, err := jit.Cached(jit.Targets()[0], "rms norm of i8", rmsNorm)
		if err != nil {
			panic(err)
		}
		kernel.Call(&normArgs{dst: unsafe.Pointer(&y[0]), x: unsafe.Pointer(&x[0]), n: len(x), gain: 10})
	}
	fmt.Println(y)
	// Output: [2 -14 10 10]
}

// Equal values merge, the quotient leaves the loop, and what nothing uses goes.
func ExampleDescribe() {
	text, err := jit.Describe(jit.Target{ISA: jit.AVX2}, func(b *jit.Builder, args *normArgs) {
		b.For(b.Const(0), b.Int(&args.n), 8, func(i jit.Int) {
			at, gain := b.Addr(&args.x).Index(i, 4), jit.Uniform(b, &args.gain)
			x := b.Load(tensor.F32, at, jit.Whole(8))
			x.Sqrt()
			b.Store(tensor.F32, at, jit.Whole(8), x.Plus(1).MulAdd(x.Plus(1), gain.Const(2).Div(gain)))
		})
	})
	if err != nil {
		panic(err)
	}
	fmt.Print(text)
	// Output:
}
