package cpu

import (
	"maps"
	"slices"
	"testing"

	"github.com/plait-go/plait/internal/prim/primtest"
)

func TestEveryPrimitiveHasAPlan(t *testing.T) {
	// The compiler makes steps of these by itself.
	control := []string{"While", "Switch", "Barrier"}
	primtest.Covers(t, "a plan", maps.Keys(rules()), func(p primtest.Primitive) bool {
		return p.IsReplaced() || p.IsView() || slices.Contains(control, p.Name)
	})
}
