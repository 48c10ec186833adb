package onnx_test

import (
	"errors"
	"testing"

	"github.com/plait-go/plait/exec"
	"github.com/plait-go/plait/internal/testkit"
	pb "github.com/plait-go/plait/onnx/internal/onnxtest"
	"github.com/plait-go/plait/tensor"
)

// nodeFile returns a model of some nodes that make y, and may read the input x and a few weights.
func nodeFile(nodes ...pb.Field) []byte {
	return pb.Model(21, append(nodes, pb.Inputs("x"), pb.Outputs("y"), pb.Weight("yes", tensor.Scalar(true)),
		pb.Weight("zero", tensor.Scalar[int64](0)), pb.Weight("one", tensor.Scalar[float32](1)), pb.Weight("pads", tensor.Vector[int64](0, 0, 0, 0)))...)
}

func TestWhatATranslationPassesOverIsRefusedByName(t *testing.T) {
	newer := pb.Node("Relu", "x", "y", pb.Int("leak", 1))
	inBranch := pb.Graph("then_branch", "", "r", pb.Node("Relu", "x", "r", pb.Int("leak", 1)))
	for name, c := range map[string]struct {
		file []byte
		says string
	}{
		"attribute":             {nodeFile(newer), "Relu with the attribute leak"},
		"input":                 {nodeFile(pb.Node("Relu", "x one", "y")), `Relu with the input 1 ("one")`},
		"output":                {nodeFile(pb.Node("Relu", "x", "y mask")), `Relu with the output 1 ("mask")`},
		"all at once":           {nodeFile(pb.Node("Abs", "x _ one", "y", pb.Int("a", 0))), `the attribute a and the input 2 ("one")`},
		"of another opset":      {nodeFile(pb.Node("Clip", "x", "y", pb.Float("min", 0))), "Clip with the attribute min"},
		"harmless in other ops": {nodeFile(pb.Node("Relu", "x", "y", pb.Int("saturate", 1))), "saturate"},
		"given twice":           {nodeFile(pb.Node("Softmax", "x", "y", pb.Int("axis", 0), pb.Int("axis", 1))), "the attribute axis"},
		"of com.microsoft":      {nodeFile(pb.Node("com.microsoft.Gelu", "x", "y", pb.Int("leak", 1))), "leak"},
		"beside a sequence":     {nodeFile(pb.Node("SequenceConstruct", "x", "s", pb.Int("leak", 1)), pb.Node("SequenceAt", "s zero", "y")), "leak"},
		"in a branch":           {nodeFile(pb.Node("If", "yes", "y", inBranch, pb.Graph("else_branch", "", "x"))), "leak"},
		"in a function":         {append(nodeFile(pb.Node("local.F", "x", "y")), pb.Function("F", "x", "y", []pb.Field{newer})...), "leak"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := executorOf(t, parsed(t, c.file)).Run(t.Context(), exec.Inputs{"x": shapedAs[float32]([]int{1, 1}, 2)})
			testkit.Says(t, err, c.says)
			if !errors.Is(err, errors.ErrUnsupported) {
				t.Errorf("%v does not match errors.ErrUnsupported", err)
			}
		})
	}
}

func TestWhatCannotChangeAResultIsPassedOver(t *testing.T) {
	identity := pb.Function("F", "x", "y", []pb.Field{pb.Node("Identity", "x", "y")})
	for name, file := range map[string][]byte{
		"notes of tools":             nodeFile(pb.Node("Relu", "x", "y", pb.Ints("consumed_inputs", 0), pb.Int("__layer", 3))),
		"omitted inputs and outputs": nodeFile(pb.Node("Relu", "x _", "y _")),
		"for 8-bit floats":           nodeFile(pb.Node("Cast", "x", "y", pb.Int("to", 1), pb.Int("saturate", 1))),
		"for training":               nodeFile(pb.Node("Dropout", "x one", "y", pb.Int("seed", 1))),
		"a value to pad nothing":     nodeFile(pb.Node("Pad", "x pads one", "y")),
		"for a list without axes":    nodeFile(pb.Node("ReduceSum", "x", "y", pb.Int("noop_with_empty_axes", 1), pb.Int("keepdims", 0))),
		"an empty result":            nodeFile(pb.Node("CumSum", "x zero", "y", pb.Int("reverse", 1), pb.Int("exclusive", 0))),
		"unused by a function":       append(nodeFile(pb.Node("local.F", "x", "y", pb.Int("spare", 1))), identity...),
	} {
		t.Run(name, func(t *testing.T) {
			f := executorOf(t, parsed(t, file))
			for _, x := range []*tensor.Tensor{shapedAs[float32]([]int{1, 2}, 2, 3), shapedAs[float32]([]int{0, 2})} {
				expectOutputs(t, f, exec.Inputs{"x": x}, exec.Outputs{"y": x})
			}
		})
	}
}
