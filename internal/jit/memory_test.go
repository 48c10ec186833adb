package jit_test

import (
	"bytes"
	"math"
	"slices"
	"testing"
	"unsafe"

	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/internal/jit/jittest"
	"github.com/plait-go/plait/internal/jit/vmath"
	"github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/tensor"
)

// simple is the arguments of most small kernels here.
type simple struct {
	dst, x, y unsafe.Pointer
	n         int
}

// run calls a kernel on guarded operands, and returns so many elements that it wrote over bytes of 0xaa.
func run(t *testing.T, kernel *jit.Kernel[simple], dtype tensor.DType, results, n int, operands ...array) array {
	t.Helper()
	dst := jittest.Guarded(t, bytes.Repeat([]byte{0xaa}, results*dtype.Size()), true)
	args := simple{dst: jittest.Address(dst), n: n}
	for i, operand := range operands {
		*[]*unsafe.Pointer{&args.x, &args.y}[i] = jittest.Address(jittest.Guarded(t, operand.bytes, true))
	}
	kernel.Call(&args)
	return array{dtype, dst}
}

func sameBytes(t *testing.T, got, want array) {
	t.Helper()
	if !bytes.Equal(got.bytes, want.bytes) {
		t.Fatalf("the %v elements are\n%x, want\n%x", got.dtype, got.bytes, want.bytes)
	}
}

// take returns the elements at some indices.
func take(a array, n int, index func(i int) int) array {
	taken := array{dtype: a.dtype}
	for i := range n {
		taken.bytes = append(taken.bytes, a.element(index(i))...)
	}
	return taken
}

func checkScalarLoads(t *testing.T, rec *recorder) {
	for _, dtype := range slices.DeleteFunc(tensor.DTypes(), func(d tensor.DType) bool { return !d.IsInteger() }) {
		// Each offset takes another kind of address.
		for _, offset := range []int{0, 3, -8, 5000, 100000, 1 << 21} {
			kernel := compile(t, rec, func(b *jit.Builder, args *simple) {
				b.StoreInt(tensor.I64, b.Addr(&args.dst), b.LoadInt(dtype, b.Addr(&args.x).Index(b.Int(&args.n), -1).Plus(offset)))
			})
			x := array{dtype, bytes.Repeat([]byte{0x9c}, dtype.Size())}
			sameBytes(t, run(t, kernel, tensor.I64, 1, offset, x), plainConvert(x, tensor.I64))
		}
	}
}

func checkSpans(t *testing.T, rec *recorder) {
	r, lanes := testkit.NewRand(1), 2*rec.Lanes(tensor.F32)
	for _, dtype := range []tensor.DType{tensor.I8, tensor.U16, tensor.F32, tensor.F64} {
		// It copies what is there, and then all the lanes that it loaded.
		copying := func(span func(n jit.Int) jit.Span) *jit.Kernel[simple] {
			return compile(t, rec, func(b *jit.Builder, args *simple) {
				s := span(b.Int(&args.n))
				x := b.Load(dtype, b.Addr(&args.x), s)
				b.Store(dtype, b.Addr(&args.dst).Plus(s.Lanes*dtype.Size()), s, x)
				b.Store(dtype, b.Addr(&args.dst), jit.Whole(s.Lanes), x)
			})
		}
		ragged := copying(func(n jit.Int) jit.Span { return jit.First(n, lanes) })
		for n := -2; n < lanes+2; n++ {
			x := randomArray(r, dtype, min(max(n, 0), lanes))
			zeros := make([]byte, (lanes-x.len())*dtype.Size())
			sameBytes(t, run(t, ragged, dtype, lanes+x.len(), n, x), array{dtype, slices.Concat(x.bytes, zeros, x.bytes)})
			if n > 0 && n <= lanes {
				fixed := copying(func(jit.Int) jit.Span { return jit.Whole(n) })
				sameBytes(t, run(t, fixed, dtype, 2*n, 0, x), array{dtype, slices.Concat(x.bytes, x.bytes)})
			}
		}
	}
}

func checkGathers(t *testing.T, rec *recorder) {
	const size, n = 50, 77
	r := testkit.NewRand(1)
	for _, dtype := range tensor.DTypes() {
		indexType, lanes := testkit.Pick(r, tensor.I32, tensor.I64), testkit.Pick(r, 3, rec.Lanes(tensor.F32), 4*rec.Lanes(tensor.F32))
		kernel := compile(t, rec, func(b *jit.Builder, args *simple) {
			b.Sweep(b.Int(&args.n), lanes, func(s jit.Step) {
				last := b.Addr(&args.x).Plus((size - 1) * dtype.Size())
				vmath.Store(b, s.At(dtype, b.Addr(&args.dst)), s.Span, vmath.Gather(b, dtype, last, s.Load(indexType, b.Addr(&args.y))))
			})
		})
		x, indices := randomArray(r, dtype, size), make([]int64, n)
		for i := range indices {
			indices[i] = -r.Int64N(size)
		}
		got := run(t, kernel, dtype, n, n, x, plainConvert(arrayOf(indices...), indexType))
		sameBytes(t, got, take(x, n, func(i int) int { return size - 1 + int(indices[i]) }))
	}
}

func checkShuffles(t *testing.T, rec *recorder) {
	r := testkit.NewRand(1)
	for _, dtype := range []tensor.DType{tensor.U32, tensor.F64} {
		n := rec.Lanes(dtype)
		orders := [][]int{r.Perm(n), r.Perm(2 * n), make([]int, n)}
		for _, order := range []func(i int) int{
			func(i int) int { return i + 1 }, func(i int) int { return i + n - 1 }, func(i int) int { return i ^ 1 + n },
		} {
			orders = append(orders, make([]int, n))
			for i := range n {
				orders[len(orders)-1][i] = order(i)
			}
		}
		for _, order := range orders {
			source := func(i int) int { return order[i] }
			kernel := compile(t, rec, func(b *jit.Builder, args *simple) {
				x := b.Load(dtype, b.Addr(&args.x), jit.Whole(2*n))
				b.Store(dtype, b.Addr(&args.dst), jit.Whole(2*n), jit.Join(x.Slice(0, n).Shuffle(x.Slice(n, 2*n), source), x.Lane(order[0]).Spread(n)))
			})
			x := randomArray(r, dtype, 2*n)
			sameBytes(t, run(t, kernel, dtype, 2*n, 0, x), take(x, 2*n, func(i int) int { return order[i*(1-i/n)] }))
		}
	}

	n := rec.Lanes(tensor.U32)
	kernel := compile(t, rec, func(b *jit.Builder, args *simple) {
		table := b.Load(tensor.U32, b.Addr(&args.x), jit.Whole(n))
		b.Store(tensor.U32, b.Addr(&args.dst), jit.Whole(2*n), table.Permute(b.Load(tensor.U32, b.Addr(&args.y), jit.Whole(2*n))))
	})
	x, indices := randomArray(r, tensor.U32, n), randomArray(r, tensor.U32, 2*n)
	sameBytes(t, run(t, kernel, tensor.U32, 2*n, 0, x, indices), take(x, 2*n, func(i int) int { return int(elementsOf[uint32](indices)[i] % uint32(n)) }))
}

func checkTransposes(t *testing.T, rec *recorder) {
	for _, dtype := range []tensor.DType{tensor.F32, tensor.F64} {
		n := rec.Lanes(dtype)
		kernel := compile(t, rec, func(b *jit.Builder, args *simple) {
			var rows []jit.Vec
			for i := range n {
				rows = append(rows, b.Load(dtype, b.Addr(&args.x).Plus(i*rec.VectorBytes()), jit.Whole(n)))
			}
			b.Store(dtype, b.Addr(&args.dst), jit.Whole(n*n), jit.Join(jit.Transpose(rows)...))
		})
		x := randomArray(testkit.NewRand(1), dtype, n*n)
		sameBytes(t, run(t, kernel, dtype, n*n, 0, x), take(x, n*n, func(i int) int { return i%n*n + i/n }))
	}
}

// checkProducts has each operand in turn in memory, in a register that ends there, and in one that lives on.
func checkProducts(t *testing.T, rec *recorder) {
	const ways = 4
	for _, dtype := range []tensor.DType{tensor.F32, tensor.F64} {
		n := rec.Lanes(dtype)
		for way := range 2 * ways * ways * ways {
			kinds, sign := []int{way % ways, way / ways % ways, way / ways / ways % ways}, float64(1-way/ways/ways/ways*2)
			kernel := compile(t, rec, func(b *jit.Builder, args *simple) {
				var operands []jit.Vec
				for i, kind := range kinds {
					at := b.Addr(&args.x).Plus(i * rec.VectorBytes())
					x := b.Load(dtype, at, jit.Whole(n))
					operands = append(operands, []jit.Vec{x, x.Abs(), x, b.Broadcast(dtype, at)}[kind])
				}
				y := map[float64]func(x, y, z jit.Vec) jit.Vec{1: jit.Vec.MulAdd, -1: jit.Vec.NegMulAdd}[sign](operands[0], operands[1], operands[2])
				for i, kind := range kinds {
					if kind == 2 {
						y = y.Add(operands[i].Times(0))
					}
				}
				b.Store(dtype, b.Addr(&args.dst), jit.Whole(n), y)
			})
			x, want := make([]float64, 3*n), make([]float64, n)
			for i := range x {
				x[i] = float64(2*i + 3)
			}
			for i := range want {
				operand := func(k int) float64 { return x[k*n+i*(1-kinds[k]/3)] }
				want[i] = operand(2) + sign*operand(0)*operand(1)
			}
			sameBytes(t, run(t, kernel, dtype, n, 0, plainConvert(arrayOf(x...), dtype)), plainConvert(arrayOf(want...), dtype))
		}
	}
}

// checkMasks carries more masks round a loop than there are registers for, from one size of lanes to the other.
func checkMasks(t *testing.T, rec *recorder) {
	const count = 40
	n := rec.Lanes(tensor.F32)
	kernel := compile(t, rec, func(b *jit.Builder, args *simple) {
		x := b.Load(tensor.F32, b.Addr(&args.x), jit.Whole(n))
		var masks []*jit.Var[jit.Mask]
		for i := range count {
			masks = append(masks, jit.NewVar(x.Above(float64(i))))
		}
		b.Repeat(b.Int(&args.n), func() {
			for _, mask := range masks {
				mask.Set(x.Convert(tensor.F64).Above(5).Xor(mask.Get()))
			}
		})
		sum := b.Zero(tensor.I64, n)
		for i, mask := range masks {
			sum = sum.Or(mask.Get().Keep(sum.ConstBits(1 << i)))
		}
		b.Store(tensor.I64, b.Addr(&args.dst), jit.Whole(n), sum)
	})
	x, want := make([]float32, n), make([]int64, n)
	for i := range x {
		x[i], want[i] = float32(2*i), 1<<(2*i)-1
		if x[i] > 5 {
			want[i] ^= 1<<count - 1
		}
	}
	sameBytes(t, run(t, kernel, tensor.I64, n, 3, arrayOf(x...)), arrayOf(want...))
}

func softmax(dtype tensor.DType) jit.Source[simple] {
	return func(b *jit.Builder, args *simple) {
		dst, x, n, lanes := b.Addr(&args.dst), b.Addr(&args.x), b.Int(&args.n), 3*b.Lanes(dtype)
		largest := b.Accumulate(n, lanes, b.Number(dtype, math.Inf(-1)), jit.Vec.AtLeast, func(s jit.Step) jit.Vec {
			s.Prefetch(dtype, x, 2048)
			return s.Load(dtype, x)
		})
		sum := b.Accumulate(n, lanes, b.Number(dtype, 0), jit.Vec.Add, func(s jit.Step) jit.Vec {
			e := vmath.ExpNotPositive(s.Load(dtype, x).Sub(largest))
			s.Store(dtype, dst, e)
			return e
		})
		b.Sweep(n, lanes, func(s jit.Step) { s.Store(dtype, dst, s.Load(dtype, dst).Mul(sum.Const(1).Div(sum))) })
	}
}

func checkSoftmax(t *testing.T, rec *recorder) {
	r := testkit.NewRand(1)
	for _, dtype := range []tensor.DType{tensor.F32, tensor.F64} {
		kernel := compile(t, rec, softmax(dtype))
		for n := 1; n < 120; n++ {
			x, sum := make([]float64, n), 0.0
			for i := range x {
				x[i] = float64(-r.IntN(8))
				if i > 0 && r.OneIn(8) {
					x[i] = math.Inf(-1)
				}
				sum += math.Exp(x[i])
			}
			for i, got := range run(t, kernel, dtype, n, n, plainConvert(arrayOf(x...), dtype)).numbers() {
				if want := math.Exp(x[i]) / sum; !(math.Abs(real(got)-want) <= 2e-6*want) {
					t.Fatalf("%v element %d of %d is %v, want %v", dtype, i, n, real(got), want)
				}
			}
		}
	}
}

func checkStreams(t *testing.T, rec *recorder) {
	const lines, words = 5, jit.CacheLine / 4
	kernel := compile(t, rec, func(b *jit.Builder, args *simple) {
		b.For(b.Const(0), b.Int(&args.n).Times(jit.CacheLine), jit.CacheLine, func(offset jit.Int) {
			b.Prefetch(b.Addr(&args.y).Add(offset), jit.L2)
			b.Stream(b.Addr(&args.dst).Add(offset), b.Load(tensor.U32, b.Addr(&args.x).Add(offset), jit.Whole(words)))
		})
		b.Fence()
	})
	x := randomArray(testkit.NewRand(1), tensor.U32, lines*words)
	sameBytes(t, run(t, kernel, tensor.U32, x.len(), lines, x), x)
}

func checkFlushing(t *testing.T, rec *recorder) {
	kernel := compile(t, rec, func(b *jit.Builder, args *simple) {
		x, dst := b.Load(tensor.F32, b.Addr(&args.x), jit.Whole(1)), b.Addr(&args.dst)
		b.FlushSubnormals(b.Int(&args.n).NotZero(), func() { b.Store(tensor.F32, dst, jit.Whole(1), x.Add(x)) })
		b.Store(tensor.F32, dst.Plus(4), jit.Whole(1), x.Add(x))
	})
	x := arrayOf[float32](1e-40)
	kept := elementsOf[float32](plain(elem.Add, tensor.F32, x, x))[0]
	flushed := map[jit.ISA]float32{jit.NEON: kept}[rec.ISA]
	sameBytes(t, run(t, kernel, tensor.F32, 2, 1, x), arrayOf(flushed, kept))
	sameBytes(t, run(t, kernel, tensor.F32, 2, 0, x), arrayOf(kept, kept))
}
