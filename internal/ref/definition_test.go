package ref

import (
	"reflect"
	"slices"
	"testing"

	"github.com/plait-go/plait/internal/prim/primtest"
)

func TestEveryPrimitiveHasADefinition(t *testing.T) {
	var defined []reflect.Type
	for _, d := range definitions() {
		defined = append(defined, d.op)
	}
	primtest.Covers(t, "a definition in the reference", slices.Values(defined), primtest.Primitive.IsReplaced)
}
