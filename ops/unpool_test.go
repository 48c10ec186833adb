package ops_test

import (
	"math"
	"strings"
	"testing"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/shape"
	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

// With the channels first, SelectAndScatter scatters by position.
func TestSelectAndScatterGivesTheSameBitsWithChannelsLastAsFirst(t *testing.T) {
	tk.Seeds(t, 150, func(t *testing.T, r tk.Rand) {
		dims, windows := []int{r.Between(1, 2)}, []ops.Window{{}}
		for range r.Between(1, 2) {
			size := r.Between(1, 4)
			padding := ops.Padding{Low: r.IntN(size), High: r.IntN(size)}
			dims = append(dims, r.Between(size, 7))
			windows = append(windows, ops.Window{Size: size, Stride: r.Between((size+1)/2, size), Padding: tk.Pick(r, padding, ops.Padding{})})
		}
		dims, windows = append(dims, 16), append(windows, ops.Window{})
		elements := make([]float32, shape.Count(dims))
		for i := range elements {
			elements[i] = float32(tk.Pick(r, -2, -1, 0, 1, 2, 3, math.NaN(), math.Inf(-1)))
		}
		compare := tk.Pick(r, ops.GreaterEqual[graph.Value, graph.Value], ops.Less[graph.Value, graph.Value])
		keep := func(v []graph.Value) []graph.Value { return []graph.Value{compare(v[0], v[1])} }
		combine := func(v []graph.Value) []graph.Value { return []graph.Value{ops.Sub(v[1], v[0])} }
		results := tk.Reference(func(in []graph.Value) []graph.Value {
			g, x, order := in[0].Graph(), in[0], append([]int{len(dims) - 1}, shape.Range(0, len(dims)-1)...)
			source, initial := g.Constant(r.Tensor(tensor.F32, ops.MaxPool(x, windows...).Dims()...)), ops.Scalar(g, tensor.F32, 0.5)
			last := ops.SelectAndScatter(x, source, initial, windows, keep, combine)
			for n := range g.All() {
				if strings.Contains(n.Op().Name(), "scatter") {
					t.Error("it scatters, though the channels are last")
				}
			}
			first := ops.SelectAndScatter(ops.Transpose(x, order...), ops.Transpose(source, order...), initial, shape.Pick(windows, order), keep, combine)
			return []graph.Value{ops.Transpose(last, order...), first}
		}, tk.Of(dims, elements...))
		tk.Same(t, results[0], results[1])
	})
}
