package onnx

import (
	"slices"
	"testing"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

func TestSequencesThatShareAnArrayNeverChange(t *testing.T) {
	testkit.Seeds(t, 20, func(t *testing.T, r testkit.Rand) {
		t.Helper()
		g, got, want := graph.New(), []item{asSequence(nil)}, [][]graph.Value{nil}
		for step := range 300 {
			from := max(len(got)-1-testkit.Pick(r, 0, 0, 0, r.IntN(4)), 0)
			n := len(want[from])
			at, v := testkit.Pick(r, 0, n, r.IntN(n+1)), ops.Scalar(g, tensor.I64, step)
			if n > 0 && r.OneIn(4) {
				at = min(at, n-1)
				got, want = append(got, got[from].erased(at)), append(want, slices.Delete(slices.Clone(want[from]), at, at+1))
			} else {
				got, want = append(got, got[from].inserted(at, v)), append(want, slices.Insert(slices.Clone(want[from]), at, v))
			}
		}
		for i := range got {
			if !slices.Equal(got[i].elements, want[i]) {
				t.Fatalf("sequence %d has changed", i)
			}
		}
	})
}
