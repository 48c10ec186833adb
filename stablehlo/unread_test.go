package stablehlo_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/stablehlo"
)

func TestWhatNoTranslationReadsIsRefusedByName(t *testing.T) {
	for want, line := range map[string]string{
		"stablehlo.add with the attribute saturating":    `%0 = stablehlo.add %x, %x {saturating} : tensor<2xf32>`,
		"stablehlo.abs with the attribute wrapping":      `%0 = stablehlo.abs %x, wrapping : tensor<2xf32>`,
		"stablehlo.negate with the attribute plait.next": `%0 = "stablehlo.negate"(%x) {plait.next = 1} : (tensor<2xf32>) -> tensor<2xf32>`,
		"chlo.top_k with the attribute largest":          `%0:2 = chlo.top_k(%x, k = 1, largest = false) : tensor<2xf32> -> (tensor<1xf32>, tensor<1xi32>)`,
		"stablehlo.reverse with the attribute keepdims":  `%0 = stablehlo.reverse %x, dims = [0], keepdims = true : (tensor<2xf32>) -> tensor<1x2xf32>`,
		"stablehlo.replica_id with operands":             `%0 = "stablehlo.replica_id"(%x) : (tensor<2xf32>) -> tensor<ui32>`,
		"stablehlo.abs with a region":                    `%0 = "stablehlo.abs"(%x) ({ stablehlo.return }) : (tensor<2xf32>) -> tensor<2xf32>`,
		"stablehlo.dot_general with the attribute lhs_ragged_dimensions": `%0 = "stablehlo.dot_general"(%x, %x)
			<{dot_dimension_numbers = #stablehlo.dot<lhs_ragged_dimensions = [0]>}> : (tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>`,
	} {
		t.Run(want, func(t *testing.T) {
			path := save(t, within(line))
			_, err := stablehlo.Open(path)
			testkit.Says(t, err, want)
			if !errors.Is(err, errors.ErrUnsupported) {
				t.Errorf("%v does not match ErrUnsupported", err)
			}
			if got := testkit.Must(stablehlo.Inspect(path)).Unsupported; !slices.Equal(got, []string{want}) {
				t.Errorf("Inspect lists %q", got)
			}
		})
	}
}

func TestAnnotationsAndHintsArePassedOver(t *testing.T) {
	_, err := stablehlo.Parse(within(`
		%0 = stablehlo.exponential %x {mhlo.frontend_attributes = {a = "b"}, result_accuracy = #stablehlo.result_accuracy<ulps = 4>} : tensor<2xf32>
		%1 = stablehlo.dot_general %0, %x, contracting_dims = [0] x [0], precision = [HIGH, HIGH] : (tensor<2xf32>, tensor<2xf32>) -> tensor<f32>
		%2 = stablehlo.custom_call @LayoutConstraint(%x) {backend_config = "", result_layouts = [dense<0> : tensor<1xindex>]} : (tensor<2xf32>) -> tensor<2xf32>`))
	testkit.NoError(t, err)
}
