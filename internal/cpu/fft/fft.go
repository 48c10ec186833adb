// Package fft plans discrete Fourier transforms.
package fft

import (
	"math"
	"math/bits"
	"math/cmplx"
	"slices"
	"sync"
	"unsafe"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/plait-go/plait/internal/cpu/loops"
	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/memory"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/tensor"
)

// Rules returns the rules of the family.
func Rules() []plan.Rule { return []plan.Rule{plan.For(fft, plan.Applying(prim.FFT{}, plan.Square()))} }

func fft(b *plan.Builder, op prim.FFT, out, in []plan.View) {
	dst, src := out[0], in[0]
	n, work := dst.Dims[dst.Rank()-1], loops.Dense(b, tensor.C128, src)
	// A transform has working memory of its own, so each thread needs one.
	transforms := &sync.Pool{New: func() any { return newTransform(n) }}
	b.Split(dst.Len()/n, 3*float64(n)*(1+math.Log2(float64(n))), func(w *sched.Worker, start, end int) error {
		t, _ := transforms.Get().(*transform)
		defer transforms.Put(t)
		for line := range slices.Chunk(unsafe.Slice((*complex128)(work.At(w)), end*n)[start*n:], n) {
			t.forward(line)
			if op.Inverse {
				slices.Reverse(line[1:])
				for i, z := range line {
					line[i] = complex(real(z)/float64(n), imag(z)/float64(n))
				}
			}
		}
		return nil
	})
	b.CopiesResult()
	loops.Convert(b, dst, work)
}

// transform is gonum's FFT, whose time grows with the largest prime factor of the length. Lengths with a large one
// go by Bluestein's method instead: a convolution with a chirp, at a length that is a power of two.
type transform struct {
	fft                   *fourier.CmplxFFT
	chirp, filter, buffer []complex128
}

func newFFT(n int) (fft *fourier.CmplxFFT) {
	const bytesPerPoint = 6 * 8 // of gonum's working memory
	sched.Must(memory.Allocate(min(n, math.MaxInt/bytesPerPoint)*bytesPerPoint, func() { fft = fourier.NewCmplxFFT(n) }))
	return fft
}

func newLine(n int) []complex128 {
	line, err := memory.Make[complex128](n)
	sched.Must(err)
	return line
}

// newTransform is for a piece to call, which fails if there is no room.
func newTransform(n int) *transform {
	rest := n
	for factor := 2; factor <= machine.LargestCheapFactor; factor++ {
		for rest%factor == 0 {
			rest /= factor
		}
	}
	if rest == 1 {
		return &transform{fft: newFFT(n)}
	}
	size := 1 << bits.Len(uint(2*n-1))
	t := &transform{newFFT(size), newLine(n), newLine(size), newLine(size)}
	for k := range n {
		t.chirp[k] = cmplx.Rect(1, -math.Pi*float64(int64(k)*int64(k)%int64(2*n))/float64(n))
		t.filter[k] = cmplx.Conj(t.chirp[k]) / complex(float64(size), 0)
		t.filter[(size-k)%size] = t.filter[k]
	}
	t.fft.Coefficients(t.filter, t.filter)
	return t
}

func (t *transform) forward(line []complex128) {
	if t.chirp == nil {
		t.fft.Coefficients(line, line)
		return
	}
	clear(t.buffer)
	for k, z := range line {
		t.buffer[k] = z * t.chirp[k]
	}
	t.fft.Coefficients(t.buffer, t.buffer)
	for k, z := range t.filter {
		t.buffer[k] *= z
	}
	t.fft.Sequence(t.buffer, t.buffer)
	for k := range line {
		line[k] = t.buffer[k] * t.chirp[k]
	}
}
