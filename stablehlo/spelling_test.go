package stablehlo

import (
	"maps"
	"testing"

	"github.com/plait-go/plait/internal/prim/primtest"
)

func TestEveryPrimitiveHasASpelling(t *testing.T) {
	primtest.Covers(t, "a spelling", maps.Keys(spellings()), primtest.Primitive.IsReplaced)
}
