package vmath_test

import (
	"fmt"
	"testing"
	"unsafe"

	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/internal/jit/jittest"
	"github.com/plait-go/plait/tensor"
)

func BenchmarkFunctions(b *testing.B) {
	for _, f := range []elem.Func{elem.Add, elem.Exp, elem.Log, elem.Sin, elem.Tanh, elem.Erf, elem.Erfc, elem.ErfInv, elem.GELU, elem.Pow, elem.Atan2} {
		benchmark[float32](b, f)
		benchmark[float64](b, f)
	}
}

func benchmark[T float32 | float64](b *testing.B, f elem.Func) {
	const n = 2048
	x, results := make([]T, n), make([]T, n)
	for i := range x {
		x[i] = T(i+1) / (n + 10)
	}
	args := mapArgs{jittest.Address(results), [2]unsafe.Pointer{jittest.Address(x), jittest.Address(x)}, n}
	for _, target := range jit.Targets() {
		for _, registers := range []int{1, 2, 4} {
			b.Run(fmt.Sprint(f, "/", tensor.DTypeOf[T](), "/", target, "/", registers), func(b *testing.B) {
				kernel := jittest.Compile(b, target, mapping(f, tensor.DTypeOf[T](), registers))
				for b.Loop() {
					kernel.Call(&args)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N)/n, "ns/element")
			})
		}
	}
}
