package ops

import (
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/constant"
	"github.com/plait-go/plait/internal/derive"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/tensor"
)

// StopGradient returns x, and makes package autodiff take it for a constant.
func StopGradient(x graph.Value) graph.Value { return apply(prim.StopGradient{}, x) }

func init() { derive.RuleOf = ruleOf }

// ruleOf finds the derivative of an op. The rules of the ops in a file x.go stand in x_derivative.go.
func ruleOf(op graph.Op, operand tensor.DType) derive.Rule {
	switch op := op.(type) {
	case prim.Elementwise:
		return elementwiseRule(op.Func, operand)
	case prim.Transpose, prim.Reshape, prim.Broadcast, prim.Slice, prim.Reverse, prim.Diagonal:
		return linear(transposeView)
	case prim.Copy:
		return linear(func(c *derive.Backward) []graph.Value { return c.Cotangents })
	case prim.Concatenate:
		return linear(with(op, transposeConcatenate))
	case prim.Pad:
		return linear(with(op, transposePad))
	case prim.EmbedDiagonal:
		return linear(func(c *derive.Backward) []graph.Value { return list(Diagonal(c.Cotangents[0], op.Offset)) })
	case prim.Triangle, prim.FFT: // their matrices are symmetric
		return linear(func(c *derive.Backward) []graph.Value { return c.Again(c.Cotangents...) })
	case prim.Dot:
		return derive.Rule{JVP: bilinearJVP, Transpose: with(op, transposeDot)}
	case prim.GroupedDot:
		return derive.Rule{JVP: groupedJVP, Transpose: transposeGrouped}
	case prim.Conv:
		return derive.Rule{JVP: bilinearJVP, Transpose: with(op, transposeConv)}
	case prim.Reduce:
		return reduceRule(op)
	case prim.ReduceBy:
		return derive.Rule{JVP: with(op, foldJVP)}
	case prim.Cumulative:
		return cumulativeRule(op)
	case prim.ReduceWindow:
		return derive.Rule{JVP: with(op, windowJVP), Transpose: with(op, transposeSumPool)}
	case prim.Gather:
		return linear(with(op, transposeGather))
	case prim.Scatter:
		return scatterRule(op)
	case prim.DynamicSlice:
		return linear(transposeDynamicSlice)
	case prim.DynamicUpdateSlice:
		return linear(transposeDynamicUpdate)
	case prim.Sort, prim.SortBy:
		return derive.Rule{JVP: sortJVP}
	case prim.TriangularSolve:
		return derive.Rule{JVP: with(op, solveJVP), Transpose: with(op, transposeSolve)}
	case prim.LU:
		return derive.Rule{JVP: luJVP}
	case prim.Cholesky:
		return derive.Rule{JVP: choleskyJVP}
	case prim.Softmax:
		return derive.Rule{JVP: softmaxJVP}
	case prim.Composite:
		return derive.Rule{JVP: with(op, compositeJVP)}
	case prim.Barrier:
		return derive.Rule{
			JVP:       func(c *derive.Forward) []graph.Value { return barrierOfPresent(c.Tangents) },
			Transpose: func(c *derive.Backward) []graph.Value { return barrierOfPresent(c.Cotangents) },
		}
	case prim.Switch:
		return derive.Rule{JVP: with(op, switchJVP), Transpose: with(op, transposeSwitch)}
	case prim.Checkpoint:
		return derive.Rule{JVP: with(op, checkpointJVP), Transpose: with(op, transposeCheckpoint)}
	case prim.While:
		return derive.Rule{JVP: with(op, whileJVP)}
	case prim.Scan:
		return derive.Rule{JVP: with(op, scanJVP), Transpose: with(op, transposeScan)}
	case prim.CustomDerivative:
		return derive.Rule{JVP: with(op, customJVP)}
	case prim.Pullback:
		return derive.Rule{Missing: "it exists only to be transposed", Transpose: with(op, transposePullback)}
	case prim.StopGradient, prim.ArgReduce, prim.Iota, *constant.Constant:
		return derive.Rule{Flat: true}
	case prim.Rechunk:
		return derive.Rule{Missing: readsBits}
	case prim.Custom:
		return derive.Rule{Missing: "it is a custom op; give it a rule with autodiff.Custom, or use ops.StopGradient"}
	default:
		return derive.Rule{}
	}
}

func with[Op, Call any](op Op, rule func(Op, Call) []graph.Value) func(Call) []graph.Value {
	return func(c Call) []graph.Value { return rule(op, c) }
}

func list(values ...graph.Value) []graph.Value { return values }

// linear is the rule of an op that is linear in all its inexact operands together.
func linear(transpose func(*derive.Backward) []graph.Value) derive.Rule {
	return derive.Rule{JVP: linearJVP, Transpose: transpose}
}

func linearJVP(c *derive.Forward) []graph.Value {
	operands := slices.Clone(c.Tangents)
	for i, v := range c.In {
		if !derive.IsInexact(v.DType()) {
			operands[i] = v
		}
	}
	return c.Again(derive.Dense(c.Graph, operands, c.In)...)
}

// bilinearJVP is the product rule.
func bilinearJVP(c *derive.Forward) []graph.Value {
	if c.In[0].Len() == 0 || c.In[1].Len() == 0 {
		return nil
	}
	return list(derive.Sum(
		mapped(c.Tangents[0], func(d graph.Value) graph.Value { return c.Again(d, c.In[1])[0] }),
		mapped(c.Tangents[1], func(d graph.Value) graph.Value { return c.Again(c.In[0], d)[0] })))
}

// mapped applies a linear function to a tangent, unless that is zero.
func mapped(d graph.Value, f func(graph.Value) graph.Value) graph.Value {
	if derive.IsZero(d) {
		return graph.Value{}
	}
	return f(d)
}

// through differentiates another way to compute a node's results from its operands.
func through(c *derive.Forward, f func(in []graph.Value) []graph.Value) (results, tangents []graph.Value) {
	body, _ := c.Graph.Body(graph.Types(c.In), f)
	if body.Err() != nil {
		return c.Out, nil
	}
	return derive.JVP(c.Graph, body, c.Mode, c.In, c.Tangents, c.Wanted)
}

func tangentsThrough(c *derive.Forward, f func(in []graph.Value) []graph.Value) []graph.Value {
	_, tangents := through(c, f)
	return tangents
}

// where returns the positions from first up to limit at which a flag is set.
func where(flags []bool, first, limit int) (positions []int) {
	for i := first; i < limit; i++ {
		if flags[i] {
			positions = append(positions, i)
		}
	}
	return positions
}

// placed returns a copy of all with values at some positions.
func placed(all []graph.Value, positions []int, values []graph.Value) []graph.Value {
	all = slices.Clone(all)
	for i, position := range positions {
		all[position] = values[i]
	}
	return all
}

// sparse returns n tangents that are zero but at some positions.
func sparse(n int, positions []int, values []graph.Value) []graph.Value {
	return placed(make([]graph.Value, n), positions, values)
}
