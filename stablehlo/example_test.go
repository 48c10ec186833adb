package stablehlo_test

import (
	"context"
	"fmt"
	"log"

	"github.com/plait-go/plait/exec"
	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/stablehlo"
	"github.com/plait-go/plait/tensor"
)

func ExampleParse() {
	src, err := stablehlo.Parse(`
		func.func @main(%arg0: tensor<3xf32>) -> tensor<3xf32> {
		  %0 = stablehlo.multiply %arg0, %arg0 : tensor<3xf32>
		  return %0 : tensor<3xf32>
		}`)
	if err != nil {
		log.Fatal(err)
	}
	f, err := exec.New(src)
	if err != nil {
		log.Fatal(err)
	}
	out, err := f.Run(context.Background(), exec.Inputs{"arg0": tensor.Vector[float32](1, 2, 3)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(tensor.Data[float32](out["result0"]))
	// Output: [1 4 9] <nil>
}

func ExampleOpen() {
	src, err := stablehlo.Open("testdata/square.mlir")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(src.Inputs()[0].Name, src.Inputs()[0].TypeString())
	// Output: arg0 f32[3]
}

func ExampleInspect() {
	summary, err := stablehlo.Inspect("testdata/square.mlir")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(summary.Ops, summary.Unsupported)
	// Output: map[chlo.square:1] []
}

func ExampleOpenChecks() {
	_, checks, err := stablehlo.OpenChecks("testdata/tour.mlir")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%+v\n", checks[0])
	// Output: {Name:check.expect_eq Place:18:5 Got:got0 Want:want0}
}

func ExamplePrint() {
	g := graph.New()
	g.Output("y", ops.Add(g.Input("x", tensor.F32), 0.5))
	text, err := stablehlo.Print(g)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(text)
	// Output:
	// module {
	//   func.func public @main(%arg0: tensor<f32>) -> (tensor<f32>) {
	//     %0 = stablehlo.constant dense<0.5> : tensor<f32>
	//     %1 = "stablehlo.add"(%arg0, %0) : (tensor<f32>, tensor<f32>) -> tensor<f32>
	//     return %1 : tensor<f32>
	//   }
	// }
}
