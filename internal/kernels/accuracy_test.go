package kernels_test

import (
	"cmp"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"
	"unsafe"

	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/kernels"
	"github.com/plait-go/plait/internal/ref"
	"github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/tensor"
)

// The special functions are sums of many terms, and have a wider bound than the elementary ones.
var specialULP = map[string]float64{"lgamma": 16, "digamma": 16, "polygamma": 16, "zeta": 16, "bessel_i1e": 16}

func TestF64FunctionsAgreeWithStoredValues(t *testing.T) {
	cases := map[string][][]float64{}
	for line := range strings.Lines(string(testkit.Must(os.ReadFile("testdata/functions.txt")))) {
		fields := strings.Fields(line)
		var numbers []float64
		for _, field := range fields[1:] {
			numbers = append(numbers, testkit.Must(strconv.ParseFloat(field, 64)))
		}
		cases[fields[0]] = append(cases[fields[0]], numbers)
	}
	for _, e := range kernels.Table() {
		if e.DType != tensor.F64 || e.Map == nil {
			continue
		}
		for _, c := range cases[e.Func.String()] {
			got, want := 0.0, c[len(c)-1]
			e.Map(unsafe.Pointer(&got), unsafe.Pointer(&c[0]), unsafe.Pointer(&c[1]), nil, 1)
			scale := want
			if e.Func == elem.Digamma {
				scale = max(math.Abs(want), 1) // terms of about that size cancel at its zeros
			}
			if ulps := math.Abs(got-want) / ref.ULP(scale, tensor.F64); !(ulps <= cmp.Or(specialULP[e.Func.String()], 3)) {
				t.Errorf("%v of %v is %v, want %v: %.0f ULP", e.Func, c[:len(c)-1], got, want, ulps)
			}
		}
	}
}

// The vectors are those that the generator's authors publish with Random123.
func TestThreeFryGivesThePublishedBits(t *testing.T) {
	for _, c := range [][3]uint64{
		{0, 0, 0x99ba4efe_6b200159},
		{math.MaxUint64, math.MaxUint64, 0xbb002be7_1cb996fc},
		{0x03707344_13198a2e, 0x85a308d3_243f6a88, 0x483df7a0_c4923a9c},
	} {
		var got uint64
		kernels.Plain().Map(elem.ThreeFry, tensor.U64)(unsafe.Pointer(&got), unsafe.Pointer(&c[0]), unsafe.Pointer(&c[1]), nil, 1)
		if got != c[2] {
			t.Errorf("key %#x and counter %#x give %#x, want %#x", c[0], c[1], got, c[2])
		}
	}
}
