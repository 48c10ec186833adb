package conv_test

import (
	"testing"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/cpu/cputest"
	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

type values = []graph.Value

func TestPlansAgreeWithTheReferenceOnAnyStrides(t *testing.T) {
	cputest.AgreeWithTheReference(t, examples)
}

var examples = map[string]func(r tk.Rand) cputest.Example{
	"conv": func(r tk.Rand) cputest.Example {
		dtype, groups, windows := r.DType(nil), tk.Pick(r, 1, 1, 2, 3, 19), cputest.RandomWindows(r, r.Between(0, 2))
		channels, features := tk.Pick(r, 0, 1, 1, 2, 5), tk.Pick(r, 1, 1, 3, 16, 70/groups)
		x, kernel := []int{r.Between(1, 2)}, []int(nil)
		for _, w := range windows {
			x, kernel = append(x, r.Between(1, 9)), append(kernel, w.Size)
		}
		return cputest.Roughly(func(in values) graph.Value {
			return ops.Conv(in[0], in[1], ops.ConvOptions{Windows: windows, Groups: groups})
		},
			r.Operand(dtype, append(x, groups*channels)...), r.Operand(dtype, append(kernel, channels, groups*features)...))
	},
	"wide depthwise windows": func(r tk.Rand) cputest.Example {
		dtype, channels := tk.Pick(r, tensor.F32, tensor.F64), tk.Pick(r, 16, 19, 33)
		padding := func() ops.Padding { return ops.Padding{Low: r.Between(-1, 9), High: r.Between(-1, 9)} }
		x, kernel, windows := []int{r.Between(1, 2), tk.Pick(r, 11, 20, 120)}, []int{r.Between(6, 9)}, []ops.Window{{Padding: padding()}}
		if r.OneIn(2) {
			x, kernel = []int{x[0], r.Between(5, 9), min(x[1], 16)}, []int{r.Between(1, 3), kernel[0]}
			windows = []ops.Window{{Stride: r.Between(1, 3), Padding: padding()}, windows[0]}
		}
		return cputest.Roughly(func(in values) graph.Value {
			return ops.Conv(in[0], in[1], ops.ConvOptions{Windows: windows, Groups: channels})
		}, r.Operand(dtype, append(x, channels)...), r.Operand(dtype, append(kernel, 1, channels)...))
	},
}

func TestEveryThreadCountAndStrategyGivesTheSameBits(t *testing.T) {
	r := tk.NewRand(1)
	cputest.GiveTheSameBits(t, map[string]cputest.Example{
		"conv": cputest.Exactly(func(in values) graph.Value { return ops.Conv(in[0], in[1], ops.ConvOptions{}) }, r.Tensor(tensor.F32, 2, 40, 40, 16), r.Tensor(tensor.F32, 3, 3, 16, 32)),
	})
}
