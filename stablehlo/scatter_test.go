package stablehlo_test

import (
	"strings"
	"testing"

	"github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/stablehlo"
	"github.com/plait-go/plait/tensor"
)

// firstFormatScatter is what the first release printed for an ops.Scatter of three windows of two elements.
const firstFormatScatter = `module {
  func.func public @main(%arg0: tensor<5xf32>, %arg1: tensor<3xi32>, %arg2: tensor<3x2xf32>) -> (tensor<5xf32>) {
    %0 = "stablehlo.scatter"(%arg0, %arg1, %arg2) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
    ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>):
      stablehlo.return %arg4 : tensor<f32>
    }) : (tensor<5xf32>, tensor<3xi32>, tensor<3x2xf32>) -> tensor<5xf32>
    return %0 : tensor<5xf32>
  }
}
`

func TestScatterDropsWholeWindowsExceptInTheFirstFormat(t *testing.T) {
	whole, parts := tensor.Vector[float32](0, 3, 4, 0, 0), tensor.Vector[float32](2, 3, 4, 0, 5)
	for name, c := range map[string]struct {
		text string
		want *tensor.Tensor
	}{
		"first format":       {firstFormatScatter, parts},
		"saved on Windows":   {"\ufeff" + strings.ReplaceAll(firstFormatScatter, "\n", "\r\n"), parts},
		"saved with CR":      {strings.ReplaceAll(firstFormatScatter, "\n", "\r"), parts},
		"from JAX":           {strings.Replace(firstFormatScatter, "module", "module @jit_f", 1), whole},
		"from MLIR's tools":  {strings.Replace(firstFormatScatter, "-> (tensor<5xf32>)", "-> tensor<5xf32>", 1), whole},
		"with a named value": {strings.ReplaceAll(firstFormatScatter, "%0", "%y"), whole},
	} {
		t.Run(name, func(t *testing.T) {
			updates := testkit.Must(tensor.Vector[float32](1, 2, 3, 4, 5, 6).Reshape(3, 2))
			g := build(t, testkit.Must(stablehlo.Parse(c.text)))
			in := []*tensor.Tensor{tensor.Vector[float32](0, 0, 0, 0, 0), tensor.Vector[int32](-1, 1, 4), updates}
			testkit.Same(t, testkit.Must(run(t, g, in...))[0], c.want)
			testkit.Same(t, testkit.Must(run(t, readBack(t, g), in...))[0], c.want)
		})
	}
}
