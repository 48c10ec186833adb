package ops

import (
	"fmt"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/tensor"
)

func fftRecords() []record {
	return []record{
		{op: prim.FFT{}, derivative: linear(transposeSymmetric)},
	}
}

// FFT returns the discrete Fourier transform of complex numbers along an axis.
func FFT(x graph.Value, axis int) graph.Value {
	return alongLast(prim.FFT{}, axis, []graph.Value{x})[0]
}

// IFFT is the inverse of [FFT], and so divides by the length.
func IFFT(x graph.Value, axis int) graph.Value {
	return alongLast(prim.FFT{Inverse: true}, axis, []graph.Value{x})[0]
}

// RFFT transforms n real numbers along an axis, and returns the first n/2 + 1 results, which determine the rest.
func RFFT(x graph.Value, axis int) graph.Value {
	if x.DType() != tensor.F32 && x.DType() != tensor.F64 {
		return fail("fft", fmt.Errorf("a real transform takes f32 or f64, not %v", x), x)
	}
	n := x.Dim(axis)
	return SliceAxis(FFT(Complex(x, 0), axis), axis, 0, min(n/2+1, n))
}

// IRFFT is the inverse of [RFFT] for n real numbers.
func IRFFT(x graph.Value, axis, n int) graph.Value {
	if n < 0 || x.Dim(axis) != min(n/2+1, n) {
		return fail("fft", fmt.Errorf("axis %d of %v is not the transform of %d real numbers", axis, x, n), x)
	}
	if n > 2 {
		x = Concatenate(axis, x, Conj(Reverse(SliceAxis(x, axis, 1, (n+1)/2), axis)))
	}
	return Real(IFFT(x, axis))
}
