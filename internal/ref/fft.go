package ref

import (
	"math"
	"math/cmplx"

	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/tensor"
)

func fftDefinitions() []definition {
	return []definition{defineElements(fft)}
}

func fft(op prim.FFT, _ tensor.Type, in []Array) element {
	x := in[0]
	last := x.Rank() - 1
	n := x.Dims[last]
	scale, sign := 1.0, -1.0
	if op.Inverse {
		scale, sign = 1/float64(n), 1
	}
	return func(index []int) (sum Scalar) {
		for j, s := range line(x, []int{last}, index[:last]) {
			sum.Z += s.Z * cmplx.Rect(scale, sign*2*math.Pi*float64(j*index[last]%n)/float64(n))
		}
		return sum
	}
}
