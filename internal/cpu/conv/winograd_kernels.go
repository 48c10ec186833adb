package conv

import (
	"unsafe"

	"github.com/plait-go/plait/internal/cpu/matmul"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/tensor"
)

// number is what the transforms compute with: a vector of the kernel compiler, or a [scalar].
type number[T any] interface {
	Add(y T) T
	Sub(y T) T
	Times(c float64) T
	MulAdd(y, z T) T
	Const(c float64) T
}

type scalar float32

func (x scalar) Add(y scalar) scalar       { return x + y }
func (x scalar) Sub(y scalar) scalar       { return x - y }
func (x scalar) Times(c float64) scalar    { return x * scalar(c) }
func (x scalar) MulAdd(y, z scalar) scalar { return x*y + z }
func (scalar) Const(c float64) scalar      { return scalar(c) }

// plusTimes returns x + c × y.
func plusTimes[T number[T]](x T, c float64, y T) T { return y.MulAdd(y.Const(c), x) }

// toPoints weighs six pixels, for each point, by the coefficients of the polynomial that is zero at the other finite
// points. Opposite points share their even and their odd terms.
func toPoints[T number[T]](d [winogradPatch]T) [winogradPatch]T {
	const p, q = nearPoint, farPoint
	ends := func(low, middle, high T) T { return plusTimes(plusTimes(high, -(p*p+q*q), middle), p*p*q*q, low) }
	evenP, oddP := plusTimes(d[4], -q*q, d[2]), plusTimes(d[3], -q*q, d[1])
	evenQ, oddQ := plusTimes(d[4], -p*p, d[2]), plusTimes(d[3], -p*p, d[1])
	return [...]T{
		ends(d[0], d[2], d[4]),
		plusTimes(evenP, p, oddP), plusTimes(evenP, -p, oddP),
		plusTimes(evenQ, q, oddQ), plusTimes(evenQ, -q, oddQ),
		ends(d[1], d[3], d[5]),
	}
}

// fromPoints weighs six products, for each of four outputs, by that power of their points. The rest of its result is unset.
func fromPoints[T number[T]](m [winogradPatch]T) [winogradPatch]T {
	const p, q = nearPoint, farPoint
	evenP, oddP, evenQ, oddQ := m[1].Add(m[2]), m[1].Sub(m[2]), m[3].Add(m[4]), m[3].Sub(m[4])
	return [winogradPatch]T{
		m[0].Add(evenP).Add(evenQ),
		plusTimes(oddP.Times(p), q, oddQ),
		plusTimes(evenP.Times(p*p), q*q, evenQ),
		plusTimes(plusTimes(m[5], p*p*p, oddP), q*q*q, oddQ),
	}
}

// transformArgs has six rows of n floats transformed into some rows of dst, and that for count ≥ 1 items.
// Items lie their steps of bytes apart.
type transformArgs struct {
	from                     [winogradPatch]unsafe.Pointer
	dst                      unsafe.Pointer
	dstRow, rows, n          int
	count, fromStep, dstStep int
	// Outputs are finished as the sums of a tile are. The addend is laid out as dst is, but for its strides.
	bias, addend, limits  unsafe.Pointer
	addendRow, addendStep int
}

// transformKind is a transform along one axis.
type transformKind uint8

const (
	evaluating    transformKind = iota // by toPoints
	interpolating                      // by fromPoints
	finishing                          // by fromPoints, into the output
)

func (k transformKind) String() string {
	return [...]string{"Winograd evaluation", "Winograd interpolation", "Winograd interpolation with epilogue"}[k]
}

// Source writes the kernel.
func (k transformKind) Source(b *jit.Builder, args *transformArgs) {
	b.For(b.Const(0), b.Int(&args.count), 1, func(item jit.Int) {
		b.Sweep(b.Int(&args.n), b.Lanes(tensor.F32), func(s jit.Step) {
			// offset is that of the step in a row of this item.
			offset := func(step *int) jit.Int { return item.Mul(b.Int(step)).Add(s.Index.Times(floatBytes)) }
			var in [winogradPatch]jit.Vec
			for i := range in {
				in[i] = b.Load(tensor.F32, b.Addr(&args.from[i]).Add(offset(&args.fromStep)), s.Span)
			}
			to := b.Addr(&args.dst).Add(offset(&args.dstStep)).Int().Addr()
			store := func(row int, x jit.Vec) { b.Store(tensor.F32, to.Index(b.Int(&args.dstRow), row), s.Span, x) }
			if k == evaluating {
				for row, x := range toPoints(in) {
					store(row, x)
				}
				return
			}
			out := fromPoints(in)
			if k == interpolating {
				for row, x := range out[:winogradTile] {
					store(row, x)
				}
				return
			}
			finishOutputs(b, args, s, out[:winogradTile], offset(&args.addendStep), store)
		})
	})
}

func finishOutputs(b *jit.Builder, args *transformArgs, s jit.Step, outputs []jit.Vec, offset jit.Int, store func(row int, x jit.Vec)) {
	var sums []*jit.Var[jit.Vec]
	for _, x := range outputs {
		sums = append(sums, jit.NewVar(x))
	}
	eachRow := func(visit func(row int, sum *jit.Var[jit.Vec])) {
		for row, sum := range sums {
			b.If(b.Int(&args.rows).Greater(b.Const(row)), func() { visit(row, sum) })
		}
	}
	b.If(b.Addr(&args.bias).NotNil(), func() {
		bias := s.Load(tensor.F32, b.Addr(&args.bias))
		for _, sum := range sums {
			sum.Set(sum.Get().Add(bias))
		}
	})
	b.If(b.Addr(&args.addend).NotNil(), func() {
		addend := b.Addr(&args.addend).Add(offset).Int().Addr()
		eachRow(func(row int, sum *jit.Var[jit.Vec]) {
			sum.Set(sum.Get().Add(b.Load(tensor.F32, addend.Index(b.Int(&args.addendRow), row), s.Span)))
		})
	})
	matmul.Clamp(b, tensor.F32, b.Addr(&args.limits), sums...)
	eachRow(func(row int, sum *jit.Var[jit.Vec]) { store(row, sum.Get()) })
}

// transform is the machine code of a kind, or else plain Go.
type transform struct {
	kind transformKind
	code *jit.Kernel[transformArgs]
}

func newTransform(b *plan.Builder, kind transformKind) transform {
	return transform{kind, plan.Kernel(b, kind.String(), kind.Source)}
}

func (t transform) call(a *transformArgs) {
	if t.code != nil {
		t.code.Call(a)
		return
	}
	formula := fromPoints[scalar]
	if t.kind == evaluating {
		formula = toPoints[scalar]
	}
	for item := range a.count {
		for i := range a.n {
			at := func(array unsafe.Pointer, offset int) *scalar {
				return (*scalar)(unsafe.Add(array, offset+i*floatBytes))
			}
			var in [winogradPatch]scalar
			for j := range in {
				in[j] = *at(a.from[j], item*a.fromStep)
			}
			out := formula(in)
			for row, x := range out[:a.rows] {
				if a.bias != nil {
					x += *at(a.bias, 0)
				}
				if a.addend != nil {
					x += *at(a.addend, item*a.addendStep+row*a.addendRow)
				}
				if limits := (*[2]scalar)(a.limits); limits != nil {
					x = min(max(x, limits[0]), limits[1])
				}
				*at(a.dst, item*a.dstStep+row*a.dstRow) = x
			}
		}
	}
}

// measureArgs has the bound of each of some adjacent pixels found: the sum over its channels of |x| × reach.
// It is not finite if a channel could overflow in the transforms.
type measureArgs struct {
	bounds, x, reach unsafe.Pointer
	pixels, channels int
}

const measureKey = "Winograd bounds"

func measureSource(b *jit.Builder, args *measureArgs) {
	x, bound, lanes := jit.NewVar(b.Addr(&args.x)), jit.NewVar(b.Addr(&args.bounds)), 2*b.Lanes(tensor.F32)
	b.Repeat(b.Int(&args.pixels), func() {
		pixel, sums := x.Get(), jit.NewVar(b.Zero(tensor.F32, lanes))
		b.Sweep(b.Int(&args.channels), lanes, func(s jit.Step) {
			// WinogradGain is a power of two, so this is exact unless it overflows.
			size := s.Load(tensor.F32, pixel).Abs().Times(WinogradGain).Times(1.0 / WinogradGain)
			s.Update(sums, func(sum jit.Vec) jit.Vec { return size.MulAdd(s.Load(tensor.F32, b.Addr(&args.reach)), sum) })
		})
		b.Store(tensor.F32, bound.Get(), jit.Whole(1), sums.Get().Reduce(jit.Vec.Add))
		bound.Set(bound.Get().Plus(floatBytes))
		x.Set(pixel.Index(b.Int(&args.channels), floatBytes))
	})
}

func plainMeasure(a *measureArgs) {
	x, reach := unsafe.Slice((*float32)(a.x), a.pixels*a.channels), unsafe.Slice((*float32)(a.reach), a.channels)
	bounds := unsafe.Slice((*float32)(a.bounds), a.pixels)
	for i := range bounds {
		var sum float32
		for c, v := range x[i*a.channels:][:a.channels] {
			sum += float32(max(v, -v)*WinogradGain) / WinogradGain * reach[c]
		}
		bounds[i] = sum
	}
}
