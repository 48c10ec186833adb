package onnx

import (
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

func ngramOps() map[string]translation { return map[string]translation{"TfIdfVectorizer": tfIdf} }

func tfIdf(c *call) graph.Value {
	c.lacks("strings", c.attribute("pool_strings") != nil)
	x := ops.Convert(c.ranked(0, 1, 2), tensor.I64)
	pool, starts, places := c.required("pool_int64s").Ints, c.ints("ngram_counts"), c.ints("ngram_indexes")
	shortest, longest := c.positive("min_gram_length", 0), c.positive("max_gram_length", 0)
	bounds := slices.Concat([]int{0}, starts, []int{len(pool)})
	if !slices.IsSorted(bounds) || len(starts) == 0 || len(places) == 0 || slices.Min(places) < 0 {
		return c.fail("its ngram_counts and ngram_indexes do not describe a pool of %d numbers", len(pool))
	}
	rows := asMatrix(x, x.Rank()-1)
	var counts []graph.Value
	for n := 1; n <= len(starts); n++ {
		grams := ops.Reshape(c.g.Constant(tensor.Vector(pool[bounds[n]:bounds[n+1]]...)), -1, n)
		if n < shortest || n > longest || n > rows.Dim(1) {
			counts = append(counts, ops.Full(c.g, tensor.F32, 0, rows.Dim(0), grams.Dim(0)))
		} else {
			counts = append(counts, c.occurrences(rows, grams))
		}
	}
	found := ops.Concatenate(1, counts...)
	mode := c.choice("mode", "TF", "IDF", "TFIDF")
	if mode == "IDF" {
		found = ops.Min(found, 1)
	}
	// The weights are in the order of the pool, as in ONNX Runtime. ONNX's reference takes that of the result.
	if weights := c.floats("weights"); mode != "TF" && len(weights) > 0 {
		found = ops.Mul(found, ops.Reshape(c.g.Constant(tensor.Vector(weights...)), found.Dim(1)))
	}
	m := ops.IndexMap{WindowAxes: []int{0}, CollapsedAxes: []int{1}, IndexedAxes: []int{1}, IndexVectorAxis: 1}
	width := c.bounded("largest ngram_index", slices.Max(places), 0) + 1
	y := ops.Scatter(ops.Full(c.g, tensor.F32, 0, rows.Dim(0), width), c.intVector(places...), found, m, ops.UpdateAdd)
	if x.Rank() == 1 {
		return ops.Squeeze(y, 0)
	}
	return y
}

// occurrences counts each of grams [count, n] in each row, at every spacing that max_skip_count allows.
func (c *call) occurrences(rows, grams graph.Value) graph.Value {
	n, length, spacings := grams.Dim(1), rows.Dim(1), 1
	if n > 1 {
		spacings += min(c.bounded("max_skip_count", c.int("max_skip_count", 0), 0), length)
	}
	zeros := ops.Full(c.g, tensor.F32, 0, rows.Dim(0), grams.Dim(0))
	return iterate(ops.Scalar(c.g, tensor.I64, spacings), []graph.Value{zeros}, func(skip graph.Value, total []graph.Value) []graph.Value {
		positions := ops.Add(ops.Iota(c.g, tensor.I64, 0, length, 1), ops.Mul(c.count(tensor.I64, n), ops.Add(skip, 1)))
		seen := ops.ExpandDims(ops.Take(rows, clampedIndex(positions, length), 1), 2) // [rows, starts, 1, n]
		matches := ops.ReduceAnd(ops.And(ops.Equal(seen, grams), ops.ExpandDims(ops.Less(positions, length), 1)), 3)
		return []graph.Value{ops.Add(total[0], ops.ReduceSum(ops.Convert(matches, tensor.F32), 1))}
	})[0]
}
