package exec_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/plait-go/plait/cache"
	"github.com/plait-go/plait/exec"
	"github.com/plait-go/plait/graph"
	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

func ones(n int) exec.Inputs { return exec.Inputs{"x": tensor.Vector(slices.Repeat([]int32{1}, n)...)} }

func TestOnlySteadyGrowthIsCompiledAhead(t *testing.T) {
	const runs = 12
	for _, c := range []struct {
		name   string
		length func(run int) int
		option exec.Option
		want   uint64
	}{
		{"by three", func(run int) int { return 1 + 3*run }, budgetOf(2), 16},
		{"on one thread", func(run int) int { return 1 + run }, budgetOf(1), 16},
		{"with room for three", func(run int) int { return 1 + run }, exec.WithPrograms(cache.Limits{Entries: 12}), 14},
		{"with no room", func(run int) int { return 1 + run }, exec.WithPrograms(cache.Limits{Entries: -1}), runs},
		{"ever faster", func(run int) int { return 1 + run*run }, budgetOf(2), runs},
		{"shrinking", func(run int) int { return 50 - run }, budgetOf(2), runs},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := tk.Must(exec.New(function(ops.Neg), c.option))
			for run := range runs {
				n := c.length(run)
				tk.Same(t, tk.Must(f.Run(t.Context(), ones(n)))["y"], tensor.Vector(slices.Repeat([]int32{-1}, n)...))
			}
			if got := f.Stats().Compilations; got != c.want {
				t.Errorf("%d runs took %d compilations, want %d", runs, got, c.want)
			}
		})
	}
}

func TestAFailureInCompilingAheadWaitsForItsRun(t *testing.T) {
	const longest = 11
	f := tk.Must(exec.New(function(func(x graph.Value) graph.Value {
		if n := x.Type().Len(); n > longest {
			panic(fmt.Sprint("no room for ", n))
		}
		return ops.Neg(x)
	})))
	for n := 1; n <= longest; n++ {
		_, err := f.Run(t.Context(), ones(n))
		tk.NoError(t, err)
	}
	_, err := f.Run(t.Context(), ones(longest+1))
	tk.Says(t, err, "no room for 12")
}
