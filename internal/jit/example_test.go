package jit_test

import (
	"fmt"
	"math"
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

	squares := b.Accumulate(n, lanes, b.Number(tensor.F32, 0), jit.Vec.Add, func(s jit.Step) jit.Vec {
		v := element(s)
		return v.Mul(v)
	})
	factor := jit.Uniform(b, &args.gain).Div(squares.Div(n.Splat(tensor.F32)).Sqrt())
	b.Sweep(n, lanes, func(s jit.Step) { s.Store(tensor.F32, dst, element(s).Mul(factor)) })
}

// plainRMSNorm serves where no code is generated.
func plainRMSNorm(dst []float32, x []int8, gain float64) {
	squares := 0.0
	for _, v := range x {
		squares += float64(v) * float64(v)
	}
	for i, v := range x {
		dst[i] = float32(float64(v) * gain / math.Sqrt(squares/float64(len(x))))
	}
}

func Example() {
	x, y := []int8{1, -7, 5, 5}, make([]float32, 4)
	if jit.Available() != nil {
		plainRMSNorm(y, x, 10)
	} else {
		kernel, err := jit.Cached(jit.Targets()[0], "rms norm of i8", rmsNorm)
		if err != nil {
			panic(err)
		}
		kernel.Call(&normArgs{dst: unsafe.Pointer(&y[0]), x: unsafe.Pointer(&x[0]), n: len(x), gain: 10})
	}
	fmt.Println(y)
	// Output: [2 -14 10 10]
}

type describedArgs struct {
	gain float32
	_    [4]byte
	n    int64
	x    unsafe.Pointer
}

// Equal values merge, the quotient leaves the loop, and what nothing uses goes.
func ExampleDescribe() {
	text, err := jit.Describe(jit.Target{ISA: jit.AVX2}, func(b *jit.Builder, args *describedArgs) {
		b.For(b.Const(0), b.LoadInt(tensor.I64, jit.Field(b, &args.n)), 8, func(i jit.Int) {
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
	// if 0 < args[8]
	//   var1 = 0
	//   v2 = div.f32 2, args[0]
	//   loop
	//     s3 = var1
	//     v4 = load.f32 [args[16] + s3*4]
	//     v5 = add.f32 v4, 1
	//     v6 = add_product.f32 v2, v5, v5
	//     store.f32 v6, [args[16] + s3*4]
	//     s7 = add.int s3, 8
	//     var1 = s7
	//     s8 = var1
	//   repeat if s8 < args[8]
	// end
}
