package attention

import (
	"unsafe"

	"github.com/plait-go/plait/internal/cpu/loops"
	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/tensor"
)

// scaler multiplies adjacent floats by one factor.
type scaler struct {
	factor float64
	dtype  tensor.DType
	kernel *jit.Kernel[scaleArgs]
}

type scaleArgs struct {
	dst, x unsafe.Pointer
	n      int
	factor float64
}

func newScaler(b *plan.Builder, dtype tensor.DType, factor float64) scaler {
	s := scaler{factor: factor, dtype: dtype}
	if factor != 1 {
		s.kernel = plan.Kernel(b, dtype.String()+" scaling", func(b *jit.Builder, args *scaleArgs) {
			factor := jit.Uniform(b, &args.factor).Convert(dtype)
			b.Sweep(b.Int(&args.n), 4*b.Lanes(dtype), func(s jit.Step) {
				s.Store(dtype, b.Addr(&args.dst), s.Load(dtype, b.Addr(&args.x)).Mul(factor))
			})
		})
	}
	return s
}

// apply returns where the n products are: at dst, or at src if the factor is 1.
func (s *scaler) apply(dst, src unsafe.Pointer, n int) unsafe.Pointer {
	switch size := s.dtype.Size(); {
	case s.factor == 1:
		return src
	case s.kernel == nil:
		loops.PlainScale(s.dtype, dst, src, n, s.factor)
	default:
		for done := 0; done < n*size; done += machine.BytesPerCall {
			s.kernel.Call(&scaleArgs{unsafe.Add(dst, done), unsafe.Add(src, done), min(n*size-done, machine.BytesPerCall) / size, s.factor})
		}
	}
	return dst
}
