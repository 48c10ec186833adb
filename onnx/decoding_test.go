package onnx_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/plait-go/plait/exec"
	"github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/onnx"
	"github.com/plait-go/plait/tensor"
)

// BenchmarkDecoding makes one greedy token an iteration, each at a length that has not been compiled.
// bench/latency.py runs it beside ONNX Runtime.
func BenchmarkDecoding(b *testing.B) {
	path := os.Getenv("PLAIT_DECODER")
	if path == "" {
		b.Skip("set PLAIT_DECODER to an export of distilgpt2 by bench/models.py")
	}
	model := testkit.Must(onnx.Open(path))
	f, in, token, length := testkit.Must(exec.New(model)), exec.Inputs{}, 464, 0
	for _, port := range model.Inputs() {
		in[port.Name] = testkit.Must(tensor.Zeros(tensor.F32, 1, 12, 0, 64))
	}
	// The caches of two steps take turns as input and output.
	out, spare := exec.Outputs{}, exec.Outputs{}
	step := func() {
		in["input_ids"], in["position_ids"] = testkit.Of([]int{1, 1}, int64(token)), testkit.Of([]int{1, 1}, int64(length))
		length++
		in["attention_mask"] = testkit.Of([]int{1, length}, slices.Repeat([]int64{1}, length)...)
		out, spare = spare, out
		testkit.NoError(b, f.RunInto(b.Context(), out, in))
		for name, t := range out {
			if layer, ok := strings.CutPrefix(name, "present."); ok {
				in["past."+layer] = t
			}
		}
		logits := testkit.Must(tensor.Data[float32](out["logits"]))
		for i, logit := range logits {
			if logit > logits[token] {
				token = i
			}
		}
	}
	step()
	for b.Loop() {
		step()
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "tokens/s")
}
