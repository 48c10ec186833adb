package vmath_test

import (
	"flag"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unsafe"

	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/internal/jit/jittest"
	"github.com/plait-go/plait/internal/jit/vmath"
	"github.com/plait-go/plait/internal/ref"
	"github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/tensor"
)

var (
	floatStep = flag.Uint64("float-step", 40009, "try every n-th f32; 1 tries them all")
	exactFile = flag.String("exact", "testdata/exact.txt", "what testdata/exact.py wrote")
)

const allowedULP = 3

type mapArgs struct {
	dst      unsafe.Pointer
	operands [2]unsafe.Pointer
	n        int
}

func mapping(f elem.Func, dtype tensor.DType, registers int) jit.Source[mapArgs] {
	return func(b *jit.Builder, args *mapArgs) {
		b.Sweep(b.Int(&args.n), registers*b.Lanes(dtype), func(s jit.Step) {
			var operands []vmath.Value
			for i := range f.Arity() {
				operands = append(operands, vmath.Load(b, dtype, s.At(dtype, b.Addr(&args.operands[i])), s.Span))
			}
			vmath.Store(b, s.At(dtype, b.Addr(&args.dst)), s.Span, vmath.Apply(f, dtype, operands...))
		})
	}
}

// compile returns a function of slices. One of a single operand ignores y.
func compile[T float32 | float64 | uint64](t testing.TB, target jit.Target, f elem.Func) func(x, y []T) []T {
	kernel := jittest.Compile(t, target, mapping(f, tensor.DTypeOf[T](), 2))
	return func(x, y []T) []T {
		results := make([]T, len(x))
		kernel.Call(&mapArgs{jittest.Address(results), [2]unsafe.Pointer{jittest.Address(x), jittest.Address(y)}, len(x)})
		return results
	}
}

// In f64 these are exact for the purposes of f32.
var exactly = map[elem.Func]func(float64) float64{
	elem.Exp: math.Exp, elem.Expm1: math.Expm1, elem.Log: math.Log, elem.Log1p: math.Log1p, elem.Cbrt: math.Cbrt,
	elem.Sin: math.Sin, elem.Cos: math.Cos, elem.Tan: math.Tan, elem.Asin: math.Asin, elem.Acos: math.Acos, elem.Atan: math.Atan,
	elem.Sinh: math.Sinh, elem.Cosh: math.Cosh, elem.Tanh: math.Tanh, elem.Asinh: math.Asinh, elem.Acosh: math.Acosh, elem.Atanh: math.Atanh,
	elem.Erf: math.Erf, elem.Erfc: math.Erfc, elem.ErfInv: math.Erfinv,
	elem.Rsqrt:    func(x float64) float64 { return 1 / math.Sqrt(x) },
	elem.Logistic: func(x float64) float64 { return 1 / (1 + math.Exp(-x)) },
}

// ulpsOff is infinite for a wrong NaN, or a wrong sign of zero.
func ulpsOff(got float32, want float64) float64 {
	switch {
	case math.IsNaN(want) && math.IsNaN(float64(got)), math.Float32bits(got) == math.Float32bits(float32(want)):
		return 0
	case math.IsNaN(want) || math.IsNaN(float64(got)) || math.IsInf(want, 0) || want == 0:
		return math.Inf(1)
	default:
		return math.Abs(float64(got)-want) / ref.ULP(want, tensor.F32)
	}
}

func TestFunctionsAreWithinThreeULPOverAllOfF32(t *testing.T) {
	step := *floatStep
	if testing.Short() {
		step *= 31
	}
	jittest.EachTarget(t, func(t *testing.T, target jit.Target) {
		for f, exact := range exactly {
			t.Run(f.String(), func(t *testing.T) {
				function, x, worst := compile[float32](t, target, f), make([]float32, 1024), 0.0
				for bits := uint64(0); bits < 1<<32; {
					for i := range x {
						x[i], bits = math.Float32frombits(uint32(bits)), bits+step
					}
					for i, got := range function(x, nil) {
						want := exact(float64(x[i]))
						worst = max(worst, ulpsOff(got, want))
						if worst > allowedULP {
							t.Fatalf("at %g it gives %g, want %g: %.2f ULP", x[i], got, want, worst)
						}
					}
				}
				t.Logf("the worst is %.2f ULP", worst)
			})
		}
	})
}

func TestPowersAndAnglesOfF32AreWithinThreeULP(t *testing.T) {
	r, n := testkit.NewRand(1), int(1<<31 / *floatStep)
	x, powers, sides := make([]float32, n), make([]float32, n), make([]float32, n)
	for i := range x {
		x[i] = testkit.Pick(r, math.Float32frombits(r.Uint32()>>1), 0.5+1.5*r.Float32())
		powers[i], sides[i] = float32((200*r.Float64()-110)/math.Log(float64(x[i]))), x[i]*float32(2*r.NormFloat64())
	}
	jittest.EachTarget(t, func(t *testing.T, target jit.Target) {
		for _, c := range []struct {
			f     elem.Func
			exact func(x, y float64) float64
			y     []float32
		}{{elem.Pow, math.Pow, powers}, {elem.Atan2, math.Atan2, sides}} {
			worst := 0.0
			for i, got := range compile[float32](t, target, c.f)(x, c.y) {
				want := c.exact(float64(x[i]), float64(c.y[i]))
				worst = max(worst, ulpsOff(got, want))
				if worst > allowedULP {
					t.Fatalf("%v of %g and %g is %g, want %g: %.2f ULP", c.f, x[i], c.y[i], got, want, worst)
				}
			}
			t.Logf("the worst of %v is %.2f ULP", c.f, worst)
		}
	})
}

func TestFunctionsOfF64AreWithinThreeULPOfStoredValues(t *testing.T) {
	type points struct{ x, y, nearest, above []float64 }
	stored := map[string]points{}
	for line := range strings.Lines(string(testkit.Must(os.ReadFile(*exactFile)))) {
		fields := strings.Fields(line)
		p, last := stored[fields[0]], len(fields)-1
		with := func(list []float64, i int) []float64 {
			return append(list, testkit.Must(strconv.ParseFloat(fields[i], 64)))
		}
		stored[fields[0]] = points{with(p.x, 1), with(p.y, last-2), with(p.nearest, last-1), with(p.above, last)}
	}
	jittest.EachTarget(t, func(t *testing.T, target jit.Target) {
		for f := range elem.Count {
			if exactly[f] == nil && f != elem.Pow && f != elem.Atan2 {
				continue
			}
			p, worst := stored[f.String()], 0.0
			if len(p.x) == 0 {
				t.Fatalf("no values of %v are stored", f)
			}
			for i, got := range compile[float64](t, target, f)(p.x, p.y) {
				worst = max(worst, math.Abs((got-p.nearest[i])/ref.ULP(p.nearest[i], tensor.F64)-p.above[i]))
				if !(worst <= allowedULP) {
					t.Errorf("%v of %v, %v is %v, want %v: %.2f ULP", f, p.x[i], p.y[i], got, p.nearest[i], worst)
					break
				}
			}
			t.Logf("the worst of %v is %.2f ULP", f, worst)
		}
	})
}

func TestSinesOfF32AreRightBesideTheirZeros(t *testing.T) {
	var x []float32
	for k := 0.0; k < 50000 && (k < 500 || !testing.Short()); k++ {
		x = append(x, float32(k*math.Pi/2))
	}
	jittest.EachTarget(t, func(t *testing.T, target jit.Target) {
		for _, f := range []elem.Func{elem.Sin, elem.Cos, elem.Tan} {
			for i, got := range compile[float32](t, target, f)(x, nil) {
				if want := exactly[f](float64(x[i])); ulpsOff(got, want) > allowedULP {
					t.Fatalf("%v of %v is %v, want %v", f, x[i], got, want)
				}
			}
		}
	})
}

func TestPowersAndRootsThatAFloatHoldsAreExact(t *testing.T) {
	jittest.EachTarget(t, func(t *testing.T, target jit.Target) {
		exactPowers[float32](t, target, 1<<24)
		exactPowers[float64](t, target, 1<<53)
	})
}

func exactPowers[T float32 | float64](t *testing.T, target jit.Target, limit T) {
	var x, y, powers, roots, cubes []T
	for base := T(-250); base <= 250; base++ {
		for exponent, power := T(0), T(1); exponent < 60 && power*power < limit*limit; exponent, power = exponent+1, power*base {
			x, y, powers = append(x, base), append(y, exponent), append(powers, power)
		}
		x, y, powers = append(x, base*base), append(y, 0.5), append(powers, max(base, -base))
		roots, cubes = append(roots, base, base/1024), append(cubes, base*base*base, base*base*base/(1<<30))
	}
	testkit.Same(t, tensor.Vector(compile[T](t, target, elem.Pow)(x, y)...), tensor.Vector(powers...))
	testkit.Same(t, tensor.Vector(compile[T](t, target, elem.Cbrt)(cubes, nil)...), tensor.Vector(roots...))
}

func TestARareLaneLeavesItsNeighboursAlone(t *testing.T) {
	x := make([]float32, 1000)
	for i := range x {
		x[i] = float32(i) / 1111
	}
	jittest.EachTarget(t, func(t *testing.T, target jit.Target) {
		for f, rare := range map[elem.Func]float32{elem.Sin: 1e30, elem.Tan: 1e30, elem.ErfInv: 0.99999} {
			function, mixed := compile[float32](t, target, f), slices.Clone(x)
			for i := 0; i < len(x); i += 3 {
				mixed[i] = rare
			}
			alone, beside := function(x, nil), function(mixed, nil)
			for i := range x {
				if mixed[i] != rare && alone[i] != beside[i] {
					t.Fatalf("%v of %v is %v, but %v beside %v", f, x[i], alone[i], beside[i], rare)
				}
			}
		}
	})
}

// The vectors are those that the generator's authors publish with Random123.
func TestThreeFryGivesThePublishedBits(t *testing.T) {
	keys, counters := []uint64{0, math.MaxUint64, 0x03707344_13198a2e}, []uint64{0, math.MaxUint64, 0x85a308d3_243f6a88}
	want := []uint64{0x99ba4efe_6b200159, 0xbb002be7_1cb996fc, 0x483df7a0_c4923a9c}
	jittest.EachTarget(t, func(t *testing.T, target jit.Target) {
		if got := compile[uint64](t, target, elem.ThreeFry)(keys, counters); !slices.Equal(got, want) {
			t.Errorf("it gives %#x, want %#x", got, want)
		}
	})
}

func TestOnlyRareFunctionsStayScalar(t *testing.T) {
	rare := []elem.Func{elem.Lgamma, elem.Digamma, elem.Polygamma, elem.Zeta, elem.BesselI1e}
	for f := range elem.Count {
		for _, dtype := range tensor.DTypes() {
			transcendental := (f >= elem.Sqrt && f <= elem.Atanh) || f == elem.Pow || f == elem.Atan2
			if want := f.Accepts(dtype) && !slices.Contains(rare, f) && (!dtype.IsComplex() || !transcendental); vmath.Supports(f, dtype) != want {
				t.Errorf("Supports(%v, %v) is %v", f, dtype, !want)
			}
		}
	}
}
