package kernels_test

import (
	"fmt"
	"testing"
	"unsafe"

	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/kernels"
	"github.com/plait-go/plait/internal/strided"
	"github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/tensor"
)

// BenchmarkPeak gives the largest microkernel one row of B over and over, so that only its multiply-adds take time.
func BenchmarkPeak(b *testing.B) {
	const depth, repeats = 96, 32
	for _, set := range kernels.Sets() {
		for _, dtype := range []tensor.DType{tensor.F32, tensor.F64} {
			b.Run(fmt.Sprintf("%v/%v", set.ISA, dtype), func(b *testing.B) {
				gemm := set.Gemm(dtype)
				zeros := func(n int) unsafe.Pointer { return strided.Address(testkit.Must(tensor.Zeros(dtype, n))) }
				args := &kernels.TileArgs{
					K: depth, A: zeros(depth), B: zeros(depth * gemm.Columns()), BRow: gemm.Columns() * dtype.Size(), C: zeros(depth), Last: gemm.Lanes,
				}
				args.Ahead = uintptr(args.B)
				for tile := gemm.Direct[gemm.Rows()-1][gemm.Columns()/gemm.Lanes-1]; b.Loop(); {
					args.More = repeats - 1
					tile(args)
				}
				b.ReportMetric(2*depth*repeats*float64(gemm.Rows()*gemm.Columns())*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
			})
		}
	}
}

// BenchmarkRows times each assembly kernel of a map or a reduction, on a row that stays in L1.
func BenchmarkRows(b *testing.B) {
	const n = 1024
	for _, e := range kernels.Table() {
		if e.ISA == kernels.Generic || !runnable(e.ISA) || (e.Map == nil && e.Reduce == nil) || e.Func == elem.Select {
			continue
		}
		kind := map[bool]string{true: "map", false: "reduce"}[e.Map != nil]
		b.Run(fmt.Sprintf("%v/%v/%s/%v", e.ISA, e.DType, kind, e.Func), func(b *testing.B) {
			x, dst := strided.Address(testkit.NewRand(1).Tensor(e.DType, n)), strided.Address(testkit.Must(tensor.Zeros(tensor.F64, n)))
			for b.Loop() {
				if e.Map != nil {
					e.Map(dst, x, x, x, n)
				} else {
					e.Reduce(dst, x, n)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/element")
		})
	}
}
