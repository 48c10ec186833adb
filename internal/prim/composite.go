package prim

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/tensor"
)

// Composite is an op that is defined by other ops. It runs as those wherever it has no kernel of its own.
type Composite interface {
	graph.Op
	Decompose(operands []graph.Value) graph.Value
}

// Decomposition makes the op that embeds it a [Composite]. Package ops supplies the function, which adds
// no other composite.
type Decomposition func(operands []graph.Value) graph.Value

// Decompose adds the ops that define the composite to the graph of the operands.
func (d Decomposition) Decompose(operands []graph.Value) graph.Value { return d(operands) }

func checkFloats(in []tensor.Type, want int) error {
	if err := cmp.Or(CheckCount(in, want), CheckSameDType(in...)); err != nil {
		return err
	}
	if !in[0].DType.IsFloat() {
		return undefinedOn(in[0])
	}
	return nil
}

// GELU is x × Φ(x), where Φ is the normal distribution function, or if Tanh its usual approximation.
type GELU struct {
	Tanh bool
	Decomposition
}

// Func returns the elementwise function that computes it.
func (op GELU) Func() elem.Func {
	if op.Tanh {
		return elem.TanhGELU
	}
	return elem.GELU
}

func (op GELU) Name() string { return op.Func().String() }

func (GELU) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := checkFloats(in, 1); err != nil {
		return nil, err
	}
	return One(in[0].DType, in[0].Dims)
}

// Softmax scales the exponentials along the last axis to a sum of one.
type Softmax struct{ Decomposition }

func (Softmax) Name() string { return "softmax" }

func (Softmax) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := cmp.Or(checkFloats(in, 1), CheckAxesOfOne(in, 0)); err != nil {
		return nil, err
	}
	return One(in[0].DType, in[0].Dims)
}

// LayerNorm gives the last axis of x a mean of 0 and a variance of 1, then applies the vectors scale and bias.
type LayerNorm struct {
	Epsilon float64
	Decomposition
}

func (LayerNorm) Name() string { return "layer_norm" }

func (LayerNorm) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := checkFloats(in, 3); err != nil {
		return nil, err
	}
	x := in[0]
	for _, t := range in[1:] {
		if x.Rank() == 0 || !slices.Equal(t.Dims, x.Dims[x.Rank()-1:]) {
			return nil, fmt.Errorf("%v does not match the last axis of %v", t, x)
		}
	}
	return One(x.DType, x.Dims)
}

// Attention is softmax(q·kᵀ × Scale + bias)·v, for q [..., Q, D], k [..., K, D], v [..., K, E] and bias [..., Q, K].
type Attention struct {
	Scale   float64
	Bias    bool
	Mask    bool // a second bias is added after the first
	ZeroNaN bool // weights that the softmax makes NaN count as zero
	// HiddenAt, unless it is zero, gives zero weights to a query whose first bias is at most that for every key.
	HiddenAt float64
	Decomposition
}

func (Attention) Name() string { return "attention" }

// Scales splits the scale into a factor for before the product and one for after. One that shrinks goes first, so that
// only a score that is itself too large can overflow.
func (op Attention) Scales() (before, after float64) {
	if size := math.Abs(op.Scale); 0x1p-40 <= size && size < 1 {
		return op.Scale, 1
	}
	return 1, op.Scale
}

func (op Attention) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := checkFloats(in, 3+Count(op.Bias, op.Mask)); err != nil {
		return nil, err
	}
	q, k, v := in[0], in[1], in[2]
	rows := q.Rank() - 2
	for _, t := range in {
		if rows < 0 || t.Rank() != q.Rank() || !slices.Equal(t.Dims[:rows], q.Dims[:rows]) {
			return nil, fmt.Errorf("%v and %v are not batches of matrices with the same leading axes", q, t)
		}
	}
	if q.Dims[rows+1] != k.Dims[rows+1] || k.Dims[rows] != v.Dims[rows] {
		return nil, fmt.Errorf("queries %v, keys %v and values %v do not fit together", q, k, v)
	}
	for _, bias := range in[3:] {
		if bias.Dims[rows] != q.Dims[rows] || bias.Dims[rows+1] != k.Dims[rows] {
			return nil, fmt.Errorf("the bias %v does not fit queries %v and keys %v", bias, q, k)
		}
	}
	return One(q.DType, append(slices.Clone(q.Dims[:rows+1]), v.Dims[rows+1]))
}

// Expandable is an op that only means something to transforms of graphs. The compiler first replaces it by its
// expansion, which may hold any ops.
type Expandable interface {
	graph.Op
	Expand(operands []graph.Value) []graph.Value
}
