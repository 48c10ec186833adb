package jit_test

import (
	"bytes"
	"fmt"
	"math"
	"math/cmplx"
	"runtime"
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

// node is an input, if it has no function, or a function of earlier nodes.
type node struct {
	f        elem.Func
	dtype    tensor.DType
	operands []int
	uniform  bool // an input of one element
	stored   bool
}

type expression []node

type expressionArgs struct {
	n      int
	arrays [256]unsafe.Pointer // by node
}

func (e expression) source(lanes int) jit.Source[expressionArgs] {
	return func(b *jit.Builder, args *expressionArgs) {
		values := make([]vmath.Value, len(e))
		for i, n := range e {
			if n.uniform {
				values[i] = vmath.Broadcast(b, n.dtype, b.Addr(&args.arrays[i]))
			}
		}
		b.Sweep(b.Int(&args.n), lanes, func(s jit.Step) {
			for i, n := range e {
				var operands []vmath.Value
				for _, operand := range n.operands {
					operands = append(operands, values[operand])
				}
				if n.f != elem.None {
					values[i] = vmath.Apply(n.f, n.dtype, operands...)
				} else if !n.uniform {
					values[i] = vmath.Load(b, n.dtype, s.At(n.dtype, b.Addr(&args.arrays[i])), s.Span)
				}
			}
			// Storing last keeps much alive.
			for i, n := range e {
				if n.stored {
					vmath.Store(b, s.At(n.dtype, b.Addr(&args.arrays[i])), s.Span, values[i])
				}
			}
		})
	}
}

// check runs the kernel on n elements. What is stored takes the place of the reference's value, so errors do not add up.
func (e expression) check(t *testing.T, r testkit.Rand, kernel *jit.Kernel[expressionArgs], n int) {
	t.Helper()
	args, values := expressionArgs{n: n}, make([]array, len(e))
	for i, node := range e {
		memory := make([]byte, n*node.dtype.Size())
		switch {
		case node.uniform:
			memory = randomArray(r, node.dtype, 1).bytes
			values[i] = array{node.dtype, bytes.Repeat(memory, n)}
		case node.f == elem.None:
			values[i] = randomArray(r, node.dtype, n)
			memory = values[i].bytes
		case !node.stored:
			continue
		}
		memory = jittest.Guarded(t, memory, !r.OneIn(4))
		args.arrays[i] = jittest.Address(memory)
		if node.stored {
			values[i] = array{node.dtype, memory}
		}
	}
	kernel.Call(&args)
	for i, node := range e {
		if node.f == elem.None {
			continue
		}
		var operands []array
		for _, operand := range node.operands {
			operands = append(operands, values[operand])
		}
		want := plain(node.f, node.dtype, operands...)
		if !node.stored {
			values[i] = want
		} else if at := firstWrong(node.f, values[i], want, operands); at >= 0 {
			var shown []string
			for _, a := range append(operands, values[i], want) {
				shown = append(shown, fmt.Sprintf("%v %v (%x)", a.dtype, a.numbers()[at], a.element(at)))
			}
			last := len(shown) - 1
			t.Fatalf("node %d, element %d of %d: %v of %v is %s, want %s", i, at, n, node.f, shown[:last-1], shown[last-1], shown[last])
		}
	}
}

func firstWrong(f elem.Func, got, want array, operands []array) int {
	gotNumbers, wantNumbers, first, last := got.numbers(), want.numbers(), operands[0].numbers(), operands[len(operands)-1].numbers()
	same := func(a, b float64) bool {
		return math.Float64bits(a) == math.Float64bits(b) || (math.IsNaN(a) && math.IsNaN(b))
	}
	for i, g := range gotNumbers {
		w, scale := wantNumbers[i], 0.0
		switch {
		case bytes.Equal(got.element(i), want.element(i)):
			continue
		case got.dtype.IsInteger() || got.dtype == tensor.Bool:
			return i
		case !isRounded(f, operands[0].dtype):
			if same(real(g), real(w)) && same(imag(g), imag(w)) {
				continue
			}
			return i
		case f == elem.GELU || f == elem.TanhGELU:
			scale = math.Abs(real(first[i]))
		case runtime.GOARCH == "arm64" && got.dtype.IsComplex() && f != elem.Sign:
			// Go fuses its products there, which moves cancellation and overflow.
			scale = cmplx.Abs(w)
			if isExtreme(first[i]) || isExtreme(last[i]) {
				continue
			}
		}
		if !isNear(real(g), real(w), scale, got.dtype) || !isNear(imag(g), imag(w), scale, got.dtype) {
			return i
		}
	}
	return -1
}

// isExtreme reports whether a product of two such parts could overflow or underflow.
func isExtreme(z complex128) bool {
	return slices.ContainsFunc([]float64{math.Abs(real(z)), math.Abs(imag(z))}, func(x float64) bool {
		return (x > 0 && x < 1e-150) || (x > 1e150 && x <= math.MaxFloat64)
	})
}

// results lists the dtypes that a function can give.
func results(f elem.Func, dtype tensor.DType) []tensor.DType {
	return slices.DeleteFunc(tensor.DTypes(), func(to tensor.DType) bool {
		switch f {
		case elem.Convert:
			return false
		case elem.Bitcast:
			return to.Size() != dtype.Size() || to == tensor.Bool
		default:
			return to != f.Result(dtype)
		}
	})
}

func checkEveryFunction(t *testing.T, rec *recorder) {
	r := testkit.NewRand(1)
	for f := range elem.Count {
		for _, dtype := range tensor.DTypes() {
			if !vmath.Supports(f, dtype) || (testing.Short() && !r.OneIn(8)) {
				continue
			}
			t.Run(fmt.Sprint(f, " ", dtype), func(t *testing.T) {
				e := slices.Repeat(expression{{dtype: dtype}}, f.Arity())
				if f == elem.Select {
					e[0].dtype = tensor.Bool
				}
				for _, to := range results(f, dtype) {
					e = append(e, node{f: f, dtype: to, operands: []int{0, 1, 2}[:f.Arity()], stored: true})
				}
				lanes := rec.Lanes(tensor.F32)
				kernel := compile(t, rec, e.source(lanes))
				e.check(t, r, kernel, r.IntN(lanes))
				e.check(t, r, kernel, 500*f.Arity()*f.Arity()+lanes-1)
			})
		}
	}
}

func randomExpression(r testkit.Rand, size int) expression {
	var e expression
	dtypes := []tensor.DType{tensor.Bool, r.DType(nil), r.DType(nil), r.DType(nil)}
	pick := func(dtype tensor.DType) int {
		for range 8 {
			if i := r.IntN(len(e) + 1); i < len(e) && e[i].dtype == dtype {
				return i
			}
		}
		e = append(e, node{dtype: dtype, uniform: r.OneIn(5)})
		return len(e) - 1
	}
	for len(e) < size {
		f, dtype := elem.Func(r.IntN(int(elem.Count))), testkit.Pick(r, dtypes...)
		// The bits of a NaN are anyone's choice.
		if !vmath.Supports(f, dtype) || (f == elem.Bitcast && !dtype.IsInteger()) || (f.Cost() > 32 && !r.OneIn(4)) {
			continue
		}
		n := node{f: f, dtype: testkit.Pick(r, results(f, dtype)...), stored: isRounded(f, dtype) || r.OneIn(2)}
		if f == elem.Select {
			n.operands = []int{pick(tensor.Bool)}
		}
		for len(n.operands) < f.Arity() {
			n.operands = append(n.operands, pick(dtype))
		}
		e, dtypes = append(e, n), append(dtypes, n.dtype)
	}
	return e
}

func checkRandomExpressions(t *testing.T, rec *recorder) {
	testkit.Seeds(t, *seeds, func(t *testing.T, r testkit.Rand) {
		e, full := randomExpression(r, r.Between(3, 90)), rec.Lanes(tensor.F32)
		lanes := testkit.Pick(r, full, full, 2*full, full/2, 3*full/2, 3)
		kernel := compile(t, rec, e.source(lanes))
		for _, n := range []int{r.IntN(lanes), r.Between(lanes, 4*lanes)} {
			e.check(t, r, kernel, n)
		}
	})
}
