package prim

import (
	"github.com/plait-go/plait/tensor"
)

// FFT is the discrete Fourier transform of complex numbers along the last axis. The inverse divides by the length.
type FFT struct{ Inverse bool }

func (FFT) Name() string { return "fft" }

func (FFT) ItemRank() int { return 1 }

func (FFT) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := CheckAxesOfOne(in, 0); err != nil {
		return nil, err
	}
	if !in[0].DType.IsComplex() {
		return nil, undefinedOn(in[0])
	}
	return One(in[0].DType, in[0].Dims)
}
