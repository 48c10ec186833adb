package kernels_test

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"testing"
	"unsafe"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/kernels"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/ref"
	"github.com/plait-go/plait/internal/strided"
	"github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

var lengths = []int{1, 3, 8, 16, 23, 64, 99}

func TestEveryKernelAgreesWithTheReference(t *testing.T) {
	for i, e := range kernels.Table() {
		t.Run(fmt.Sprintf("%v/%v", e.DType, e.Func), func(t *testing.T) {
			switch r := testkit.NewRand(i); {
			case e.Map != nil:
				testMap(t, r, e)
			case e.Reduce != nil:
				testReduce(t, r, e)
			case e.Softmax != nil:
				testSoftmax(t, r, e)
			case e.LayerNorm != nil:
				testLayerNorm(t, r, e)
			case e.Gemm != nil:
				testGemm(t, r, e)
			case e.Dot != nil:
				testDot(t, r, e)
			case e.Expand != nil:
				testExpand(t, r, e)
			case e.Depthwise != nil:
				testDepthwise(t, r, e)
			default:
				t.Fatal("this kind of kernel has no test")
			}
		})
	}
}

// guarded returns room for a matrix or a vector with gaps around every row, and checks afterwards that they are intact.
func guarded(t *testing.T, dtype tensor.DType, dims ...int) *tensor.Tensor {
	const guard, pattern = 19, 0xa5
	rows, row := 1, dims[len(dims)-1]+guard
	strides := []int{row, 1}[2-len(dims):]
	if len(dims) == 2 {
		rows = dims[0]
	}
	whole := testkit.Must(tensor.Zeros(dtype, guard+rows*row))
	data := testkit.Must(whole.Bytes())
	copy(data, bytes.Repeat([]byte{pattern}, len(data)))
	t.Cleanup(func() {
		for i := 0; i < whole.Len(); i += row {
			if gap := data[i*dtype.Size():][:guard*dtype.Size()]; bytes.Count(gap, []byte{pattern}) != len(gap) {
				t.Errorf("the kernel wrote outside its result of %v", dims)
			}
		}
	})
	return testkit.Must(whole.View(guard, dims, strides))
}

var specials = []float64{0, math.Copysign(0, -1), 1, -1, 0.5, 2.5, -2.5, 100, -100, 1e-40, -1e-40, 3e38, math.Inf(1), math.Inf(-1), math.NaN()}

// awkward returns ordinary elements mixed with those at the edges of the dtype.
func awkward(r testkit.Rand, dtype tensor.DType, n int) *tensor.Tensor {
	a := ref.FromTensor(r.Tensor(dtype, n))
	return ref.Generate(a.Type, func(index []int) ref.Scalar {
		if !r.OneIn(3) || dtype.IsComplex() {
			return a.At(index)
		}
		top := uint64(1) << (8*dtype.Size() - 1)
		return ref.Scalar{Bits: testkit.Pick(r, 0, 1, top, top-1, math.MaxUint64, r.Uint64()>>12), Z: complex(testkit.Pick(r, specials...), 0)}
	}).Tensor()
}

func testMap(t *testing.T, r testkit.Rand, e kernels.Entry) {
	approximate := ref.IsApproximate(e.Func.String())
	for _, n := range lengths {
		var operands []*tensor.Tensor
		var addresses [3]unsafe.Pointer
		for i := range e.Func.Arity() {
			dtype := e.DType
			if e.Func == elem.Select && i == 0 {
				dtype = tensor.Bool
			}
			if operands = append(operands, awkward(r, dtype, n)); approximate || e.Func == elem.MulAdd {
				operands[i] = ref.Generate(operands[i].Type(), func([]int) ref.Scalar {
					return ref.Scalar{Z: complex(testkit.Pick(r, 0.25, 0.75, 2, 3), 0)}
				}).Tensor()
			}
			addresses[i] = strided.Address(operands[i])
		}
		want := testkit.Must(ref.Apply(prim.Elementwise{Func: e.Func, To: e.To}, operands...))[0]
		got := guarded(t, want.DType(), n)
		e.Map(strided.Address(got), addresses[0], addresses[1], addresses[2], n)
		switch {
		case approximate && e.DType == tensor.F64:
			testkit.Close(t, got, want, 1e6)
		case approximate:
			testkit.Close(t, got, want, 1)
		case e.Func == elem.GELU || e.Func == elem.TanhGELU:
			testkit.Within(t, got, want, 1e-6)
		case e.Func == elem.MulAdd:
			testkit.Close(t, got, want, 2)
		case e.DType.IsComplex():
			testkit.Close(t, got, want, 16)
		case e.DType == tensor.F64 && slices.Contains([]elem.Func{elem.Sin, elem.Cos, elem.Tan, elem.Pow}, e.Func):
			// This is the error of package math, which the reference uses. Stored values hold these kernels to 3 ULP.
			testkit.WithinULP(t, got, want, 128)
		case e.Func >= elem.Rsqrt && e.Func <= elem.BesselI1e, e.Func == elem.Pow, e.Func == elem.Atan2:
			testkit.WithinULP(t, got, want, 3)
		default:
			testkit.Same(t, got, want)
		}
	}
}

func testReduce(t *testing.T, r testkit.Rand, e kernels.Entry) {
	check := func(x *tensor.Tensor) {
		got := guarded(t, e.DType, 1)
		e.Reduce(strided.Address(got), strided.Address(x), x.Len())
		want := testkit.Must(ref.Apply(prim.Reduce{Func: e.Func, Axes: []int{0}}, x))[0]
		testkit.Close(t, testkit.Must(got.Reshape()), want, 64)
	}
	for _, n := range lengths {
		check(r.Tensor(e.DType, n))
		for position := 0; position < n && e.DType.IsFloat(); position += 1 + n/20 {
			a := ref.FromTensor(r.Tensor(e.DType, n))
			a.Elements[n-1-position].Z = complex(math.NaN(), 0)
			check(a.Tensor())
		}
	}
}

func reference(build func(in []graph.Value) graph.Value, inputs ...*tensor.Tensor) *tensor.Tensor {
	g := graph.New()
	for i, x := range inputs {
		g.Input(fmt.Sprint(i), x.DType(), x.Dims()...)
	}
	g.Output("", build(g.Arguments()))
	return testkit.Must(ref.Run(g, inputs...))[0]
}

func testSoftmax(t *testing.T, r testkit.Rand, e kernels.Entry) {
	for _, n := range lengths {
		for _, last := range []float64{0, -1e4, math.Inf(-1), math.Inf(1), math.NaN()} {
			x, a, got := r.Tensor(e.DType, n), ref.FromTensor(r.Tensor(e.DType, n)), guarded(t, e.DType, n)
			a.Elements[n-1].Z = complex(last, 0)
			bias := a.Tensor()
			e.Softmax(strided.Address(got), strided.Address(x), strided.Address(bias), n, -2)
			testkit.Close(t, got, reference(func(in []graph.Value) graph.Value { return ops.Softmax(ops.Add(ops.Mul(in[0], -2), in[1]), 0) }, x, bias), 4)
			e.Softmax(strided.Address(got), strided.Address(bias), nil, n, 1)
			testkit.Close(t, got, reference(func(in []graph.Value) graph.Value { return ops.Softmax(in[0], 0) }, bias), 4)
		}
	}
}

func testLayerNorm(t *testing.T, r testkit.Rand, e kernels.Entry) {
	for _, n := range lengths {
		x, scale, bias, got := r.Tensor(e.DType, n), r.Tensor(e.DType, n), r.Tensor(e.DType, n), guarded(t, e.DType, n)
		e.LayerNorm(strided.Address(got), strided.Address(x), strided.Address(scale), strided.Address(bias), n, 0.125)
		testkit.Close(t, got, reference(func(in []graph.Value) graph.Value { return ops.LayerNorm(in[0], in[1], in[2], 0.125) }, x, scale, bias), 8)
	}
}

func rowBytes(t *tensor.Tensor) int { return t.Layout().Strides[0] * t.DType().Size() }

// limited adds the bias to sums and clamps them, as the kernels' last steps do.
func limited(sums, bias, limits graph.Value) graph.Value {
	return ops.Clamp(ops.Add(sums, bias), ops.SliceAxis(limits, 0, 0, 1), ops.SliceAxis(limits, 0, 1, 2))
}

func limitsOf(dtype tensor.DType) *tensor.Tensor {
	return ref.Generate(tensor.Type{DType: dtype, Dims: []int{2}}, func(i []int) ref.Scalar {
		return ref.Scalar{Bits: uint64(100 * i[0]), Z: complex(float64(6*i[0]-3), 0)}
	}).Tensor()
}

func testGemm(t *testing.T, r testkit.Rand, e kernels.Entry) {
	const taps = 2
	for i, tiles := range e.Gemm.Direct {
		for j := range tiles {
			for _, last := range []int{e.Gemm.Lanes, r.Between(1, e.Gemm.Lanes-1)} {
				m, n, k, size := i+1, j*e.Gemm.Lanes+last, testkit.Pick(r, 5, 7), e.DType.Size()
				wide := r.Tensor(e.DType, m, 1+taps*k)
				a, b, got := testkit.Must(wide.Slice(1, 1, 1+taps*k)), r.Tensor(e.DType, taps*k, (j+1)*e.Gemm.Lanes), guarded(t, e.DType, m, n)
				addend, bias, limits := r.Tensor(e.DType, m, n), r.Tensor(e.DType, n), limitsOf(e.DType)
				product := reference(func(in []graph.Value) graph.Value { return ops.MatMul(in[0], ops.SliceAxis(in[1], 1, 0, n)) }, a, b)
				finished := reference(func(in []graph.Value) graph.Value { return limited(ops.Add(in[0], in[1]), in[2], in[3]) }, product, addend, bias, limits)
				table := make([]unsafe.Pointer, taps*m)
				for entry := range table {
					table[entry] = unsafe.Add(strided.Address(wide), entry%m*rowBytes(a)+entry/m*k*size)
				}
				direct := kernels.TileArgs{
					K: taps * k, A: strided.Address(a), ARow: rowBytes(a), B: strided.Address(b), BRow: rowBytes(b),
					C: strided.Address(got), CRow: rowBytes(got), Last: last,
				}
				indirect := direct
				indirect.Shift = size
				indirect.K, indirect.Taps, indirect.A, indirect.ARow = k, taps, unsafe.Pointer(&table[0]), m*int(unsafe.Sizeof(table[0]))
				for args, tile := range map[*kernels.TileArgs]kernels.Tile{&direct: tiles[j], &indirect: e.Gemm.Indirect[i][j]} {
					tile(args)
					testkit.Close(t, got, product, 8)
					args.Addend, args.AddendRow = strided.Address(addend), rowBytes(addend)
					args.Bias, args.Limits = strided.Address(bias), strided.Address(limits)
					tile(args)
					testkit.Close(t, got, finished, 16)
					testRepeats(t, tile, *args, got)
				}
			}
		}
	}
}

// testRepeats takes the arguments of a call that wrote want, and has the kernel step from another tile to that one.
func testRepeats(t *testing.T, tile kernels.Tile, args kernels.TileArgs, want *tensor.Tensor) {
	const step = 8
	rows, columns := want.Dims()[0], want.Dims()[1]
	both := guarded(t, want.DType(), 2*rows, columns)
	first := args
	// The first tile reads zeros, which lie just before a copy of each operand.
	shifted := func(p unsafe.Pointer, bytes int) (unsafe.Pointer, int) {
		room := make([]uint64, 2*(bytes/step+1))
		copy(strided.Bytes(unsafe.Pointer(&room[len(room)/2]), bytes), strided.Bytes(p, bytes))
		return unsafe.Pointer(&room[0]), len(room) / 2 * step
	}
	first.B, first.Next.B = shifted(args.B, max(args.Taps, 1)*args.K*args.BRow)
	first.Addend, first.Next.Addend = shifted(args.Addend, rows*args.AddendRow)
	first.Bias, first.Next.Bias = shifted(args.Bias, columns*want.DType().Size())
	first.C, first.Next.C, first.More = strided.Address(both), rows*rowBytes(both), 1
	tile(&first)
	testkit.Same(t, testkit.Must(both.Slice(0, rows, 2*rows)), want)
	if first.More != 0 {
		t.Errorf("More is left at %d", first.More)
	}
}

func testDot(t *testing.T, r testkit.Rand, e kernels.Entry) {
	for _, n := range lengths {
		rows := r.Between(1, 3)
		x, y, got := testkit.Must(r.Tensor(e.DType, rows, 1+n).Slice(1, 1, 1+n)), r.Tensor(e.DType, n), guarded(t, e.DType, rows)
		e.Dot(strided.Address(got), e.DType.Size(), strided.Address(x), rowBytes(x), rows, strided.Address(y), n)
		testkit.Close(t, got, reference(func(in []graph.Value) graph.Value { return ops.MatMul(in[0], in[1]) }, x, y), 32)
	}
}

func testExpand(t *testing.T, r testkit.Rand, e kernels.Entry) {
	const rows = 3
	for _, pairs := range lengths {
		x, y, got := r.Tensor(e.DType, rows, 1, pairs, 1), r.Tensor(e.DType, rows, 1, pairs, 1), guarded(t, e.DType, 2*rows, 2*pairs)
		src := reference(func(in []graph.Value) graph.Value { return ops.Reshape(ops.Concatenate(3, in...), rows, 2*pairs) }, x, y)
		e.Expand(strided.Address(got), rowBytes(got), strided.Address(src), rowBytes(src), rows, 2*pairs)
		testkit.Same(t, got, reference(func(in []graph.Value) graph.Value {
			return ops.Reshape(ops.Concatenate(1, ops.Concatenate(3, in...), ops.Concatenate(3, ops.Neg(in[1]), in[0])), 2*rows, 2*pairs)
		}, x, y))
	}
}

func testDepthwise(t *testing.T, r testkit.Rand, e kernels.Entry) {
	const pixels = 10 // some abreast, and some alone
	for _, n := range lengths {
		x, weights, bias, limits, got := r.Tensor(e.DType, 1, 2*pixels+1, n), r.Tensor(e.DType, 3, 1, n), r.Tensor(e.DType, n), limitsOf(e.DType), guarded(t, e.DType, pixels, n)
		row := n * e.DType.Size()
		taps := [][2]int{{0, 0}, {row, row}, {2 * row, 2 * row}}
		run := func(count int, bias, limits unsafe.Pointer) {
			e.Depthwise(strided.Address(got), rowBytes(got), strided.Address(x), 2*row, pixels, strided.Address(weights), unsafe.Pointer(&taps[0]), count, bias, limits, n)
		}
		run(0, nil, nil)
		testkit.Same(t, got, testkit.Must(tensor.Zeros(e.DType, pixels, n)))
		run(3, strided.Address(bias), strided.Address(limits))
		testkit.Close(t, got, reference(func(in []graph.Value) graph.Value {
			return limited(ops.Squeeze(ops.Conv(in[0], in[1], ops.ConvOptions{Windows: []ops.Window{{Stride: 2}}, Groups: n}), 0), in[2], in[3])
		}, x, weights, bias, limits), 8)
	}
}

func TestEveryFunctionHasAPlainKernelOnItsDTypes(t *testing.T) {
	for f := elem.Bitcast + 1; f < elem.Count; f++ {
		for _, d := range tensor.DTypes() {
			if f.Accepts(d) && kernels.Plain().Map(f, elem.Computed(d)) == nil {
				t.Errorf("%v has no kernel for %v", f, d)
			}
		}
	}
}

func TestWideIntegersRoundToTheNearestSingle(t *testing.T) {
	wide := []int64{1<<46 + 1, 1<<47 + 1<<24 + 1, -(1<<47 + 1), 1<<60 + 1<<36 + 1}
	want := []float32{1 << 46, 1<<47 + 1<<24, -(1 << 47), 1<<60 + 1<<37}
	got := make([]float32, len(wide))
	convert, _ := kernels.Plain().ConvertTowards(tensor.I64, tensor.F32)
	convert(unsafe.Pointer(&got[0]), unsafe.Pointer(&wide[0]), nil, nil, len(wide))
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
