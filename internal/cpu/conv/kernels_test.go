package conv

import (
	"math"
	"slices"
	"testing"
	"unsafe"

	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/internal/jit/jittest"
	"github.com/plait-go/plait/internal/kernels"
	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/tensor"
)

// wholeNumbers are small enough for any order of a sum to be exact, and end at an unreadable page.
func wholeNumbers[T kernels.Ordered](t *testing.T, r tk.Rand, n int) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = T(r.Between(-4, 4))
	}
	return jittest.Guarded(t, values, true)
}

// sometimes returns the address of values, or nil.
func sometimes[T any](r tk.Rand, values []T) unsafe.Pointer {
	return tk.Pick(r, jittest.Address(values), nil)
}

func TestKernelsAgreeWithPlainGo(t *testing.T) {
	checks := map[string]func(*testing.T, *plan.Builder, tk.Rand){
		"depthwise f32": checkDepthwise[float32], "depthwise f64": checkDepthwise[float64],
		"depthwise i8": checkDepthwise[int8], "depthwise u32": checkDepthwise[uint32], "depthwise i64": checkDepthwise[int64],
		"sliding f32": checkSliding[float32], "sliding f64": checkSliding[float64],
		"transforms": checkTransforms, "bounds": checkBounds,
	}
	for _, target := range plan.Targets()[1:] {
		for name, check := range checks {
			t.Run(target.String()+"/"+name, func(t *testing.T) {
				tk.Seeds(t, 60, func(t *testing.T, r tk.Rand) {
					tk.Must(plan.Build(target, plan.Recipe{Lower: func(b *plan.Builder, _, _ []plan.View) { check(t, b, r) }}))
				})
			})
		}
	}
}

// window is rows of taps, all adjacent, over lines of adjacent pixels.
type window[T kernels.Ordered] struct {
	x, weights, dst, want []T
	bias, limits          unsafe.Pointer
	pixel, line           int // in bytes
}

func newWindow[T kernels.Ordered](t *testing.T, r tk.Rand, rows, columns, stride, pixels, channels int, needsBias bool) window[T] {
	dtype, width := tensor.DTypeOf[T](), (pixels-1)*stride+columns
	w := window[T]{
		x: wholeNumbers[T](t, r, rows*width*channels), weights: wholeNumbers[T](t, r, rows*columns*channels),
		dst: wholeNumbers[T](t, r, pixels*channels), want: make([]T, pixels*channels), pixel: channels * dtype.Size(), line: width * channels * dtype.Size(),
	}
	if needsBias || r.OneIn(2) {
		w.bias = jittest.Address(wholeNumbers[T](t, r, channels))
	}
	if dtype.IsFloat() {
		w.limits = sometimes(r, []T{1, 9})
	}
	var taps [][2]int
	for tap := range rows * columns {
		taps = append(taps, [2]int{tap/columns*w.line + tap%columns*w.pixel, tap * w.pixel})
	}
	kernels.Plain().Depthwise(dtype)(jittest.Address(w.want), w.pixel, jittest.Address(w.x), stride*w.pixel, pixels,
		jittest.Address(w.weights), jittest.Address(taps), len(taps), w.bias, w.limits, channels)
	return w
}

func checkDepthwise[T kernels.Ordered](t *testing.T, b *plan.Builder, r tk.Rand) {
	kind := singleTaps(tensor.DTypeOf[T]())
	if b.Compiles() && !r.OneIn(4) {
		kind.run = r.Between(2, machine.WideWindow-1)
		kind.stride = r.Between(1, kind.run-1)
	}
	kernel := plan.Kernel(b, kind.String(), kind.source)
	if b.Linked && !kind.dtype.IsFloat() {
		return // none is linked
	}
	rows, pixels, channels := r.Between(0, 3), r.Between(1, 15), r.Between(1, 90)
	w := newWindow[T](t, r, rows, kind.run, kind.stride, pixels, channels, false)
	var runs [][2]int
	for row := range rows {
		runs = append(runs, [2]int{row * w.line, row * kind.run * w.pixel})
	}
	kernel.Call(&depthwiseArgs{
		dst: jittest.Address(w.dst), x: jittest.Address(w.x), weights: jittest.Address(w.weights), taps: jittest.Address(runs), bias: w.bias, limits: w.limits,
		dstStep: w.pixel, xStep: w.pixel, weightStep: w.pixel, pixels: pixels, count: rows, channels: channels,
	})
	if !slices.Equal(w.dst, w.want) {
		t.Fatalf("%v gives %v, want %v", kind, w.dst, w.want)
	}
}

func checkSliding[T kernels.Float](t *testing.T, b *plan.Builder, r tk.Rand) {
	if jit.Available() != nil {
		t.Skip("none is linked")
	}
	kind, rows, columns := slidingKind{tensor.DTypeOf[T](), r.Between(1, machine.SlidingPixels)}, r.Between(0, 3), r.Between(1, 11)
	w := newWindow[T](t, r, rows, columns, 1, kind.pixels, b.Code.Lanes(kind.dtype), true)
	jittest.Compile(t, b.Code, kind.Source).Call(&slidingArgs{
		dst: jittest.Address(w.dst), x: jittest.Address(w.x), weights: jittest.Address(w.weights), bias: w.bias, limits: w.limits,
		xRow: w.line, rows: rows, columns: columns,
	})
	if !slices.Equal(w.dst, w.want) {
		t.Fatalf("%v gives %v, want %v", kind, w.dst, w.want)
	}
}

// The points have few bits, so the transforms of whole numbers are exact.
func checkTransforms(t *testing.T, b *plan.Builder, r tk.Rand) {
	kind, n, count := tk.Pick(r, evaluating, interpolating, finishing), r.Between(1, 40), r.Between(1, 3)
	args := transformArgs{n: n, count: count, fromStep: n * floatBytes, dstStep: n * floatBytes, dstRow: count * n * floatBytes}
	args.rows = [...]int{evaluating: winogradPatch, interpolating: winogradTile, finishing: r.Between(1, winogradTile)}[kind]
	for i := range args.from {
		args.from[i] = jittest.Address(wholeNumbers[float32](t, r, count*n))
	}
	if kind == finishing {
		args.bias, args.addend = sometimes(r, wholeNumbers[float32](t, r, n)), sometimes(r, wholeNumbers[float32](t, r, args.rows*count*n))
		args.limits, args.addendStep, args.addendRow = sometimes(r, []float32{-3, 9}), args.dstStep, args.dstRow
	}
	got, want := wholeNumbers[float32](t, r, args.rows*count*n), make([]float32, args.rows*count*n)
	args.dst = jittest.Address(got)
	newTransform(b, kind).code.Call(&args)
	args.dst = jittest.Address(want)
	transform{kind: kind}.call(&args)
	if !slices.Equal(got, want) {
		t.Fatalf("%v gives %v, want %v", kind, got, want)
	}
}

func checkBounds(t *testing.T, b *plan.Builder, r tk.Rand) {
	const pixels = 4
	channels := r.Between(1, 70)
	x, reach, got, want := wholeNumbers[float32](t, r, pixels*channels), wholeNumbers[float32](t, r, channels), wholeNumbers[float32](t, r, pixels), make([]float32, pixels)
	x[channels+r.IntN(channels)] = tk.Pick(r, float32(math.NaN()), -2*(math.MaxFloat32/WinogradGain))
	args := measureArgs{jittest.Address(got), jittest.Address(x), jittest.Address(reach), pixels, channels}
	plan.Kernel(b, measureKey, measureSource).Call(&args)
	args.bounds = jittest.Address(want)
	plainMeasure(&args)
	for _, bounds := range [][]float32{got, want} {
		if math.Abs(float64(bounds[1])) <= math.MaxFloat32 {
			t.Fatalf("a pixel that could overflow has the bound %v", bounds[1])
		}
		bounds[1] = 0
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the bounds are %v, want %v", got, want)
	}
}

func TestTheTransformsMakeAConvolutionOfProducts(t *testing.T) {
	pixels, taps := [winogradPatch]scalar{3, -1, 4, 1, -5, 9}, [3]float64{2, -7, 1}
	products := toPoints(pixels)
	for i, row := range kernelMatrix() {
		products[i] *= scalar(row[0]*taps[0] + row[1]*taps[1] + row[2]*taps[2])
	}
	outputs := fromPoints(products)
	for i, got := range outputs[:winogradTile] {
		want := float64(pixels[i])*taps[0] + float64(pixels[i+1])*taps[1] + float64(pixels[i+2])*taps[2]
		if math.Abs(float64(got)-want) > 1e-4 {
			t.Errorf("output %d is %v, want %v", i, got, want)
		}
	}
}
