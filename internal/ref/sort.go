package ref

import (
	"slices"
	"sort"

	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/tensor"
)

func sortDefinitions() []definition {
	return []definition{defineTotal(sortByKeys), defineTotal(sortByBody)}
}

// permuted sorts each line by an order on positions in the operands' elements.
func permuted(results []tensor.Type, in []Array, less func(i, j int) bool) (out []Array) {
	last := in[0].Rank() - 1
	n := in[0].Dims[last]
	positions := shape.Range(0, in[0].Len())
	for line := range slices.Chunk(positions, max(n, 1)) {
		sort.SliceStable(line, func(a, b int) bool { return less(line[a], line[b]) })
	}
	for i, t := range results {
		out = append(out, Generate(t, func(index []int) Scalar { return in[i].Elements[positions[flat(in[i].Dims, index)]] }))
	}
	return out
}

func sortByKeys(op prim.Sort, results []tensor.Type, in []Array) []Array {
	return permuted(results, in, func(i, j int) bool {
		for _, key := range in[:op.Keys] {
			sign, ordered := order(key.DType, key.Elements[i], key.Elements[j])
			if !ordered {
				sign = -sign // order puts NaN first
			}
			if sign != 0 {
				return (sign < 0) != op.Descending
			}
		}
		return false
	})
}

func sortByBody(op prim.SortBy, results []tensor.Type, in []Array) []Array {
	return permuted(results, in, func(i, j int) bool {
		var dtypes []tensor.DType
		var args []Scalar
		for _, a := range in {
			dtypes, args = append(dtypes, a.DType, a.DType), append(args, a.Elements[i], a.Elements[j])
		}
		return evaluate(op.Less, dtypes, args)[0].Bits != 0
	})
}
