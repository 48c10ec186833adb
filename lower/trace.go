package lower

import (
	"fmt"
	"strconv"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/cpu"
	"github.com/plait-go/plait/internal/cpu/matmul"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

// Op names what a plan computes, by the function of package ops that would add it to a graph.
type Op struct {
	build      func(args []graph.Value) []graph.Value
	operands   int // or -1 for any number
	scaling    *matmul.Scaling
	accumulate bool
}

// Unary is the op that f applies, such as ops.Exp.
func Unary(f func(x graph.Value) graph.Value) Op {
	return Op{operands: 1, build: func(args []graph.Value) []graph.Value { return []graph.Value{f(args[0])} }}
}

// Binary is the op that f applies, such as ops.Add or ops.MatMul.
func Binary(f func(a, b graph.Value) graph.Value) Op {
	return Op{operands: 2, build: func(args []graph.Value) []graph.Value { return []graph.Value{f(args[0], args[1])} }}
}

// Nary is the op that f applies to any number of operands. It may use views and scalars freely.
// Several ops run one after another, and are not fused as they would be in a graph.
func Nary(f func(args []graph.Value) []graph.Value) Op { return Op{operands: -1, build: f} }

// Copy is the op that copies its operand, from any strides to any others.
func Copy() Op { return Unary(func(x graph.Value) graph.Value { return x }) }

// Scaling makes a product result = Alpha × lhs·rhs + Beta × result. With a Beta of zero the result is not read.
type Scaling struct {
	Alpha, Beta      complex128
	ConjLHS, ConjRHS bool
}

// Dot is ops.DotGeneral with scaling and conjugation.
func Dot(axes ops.DotAxes, scaling Scaling) Op {
	op := Binary(func(a, b graph.Value) graph.Value { return ops.DotGeneral(a, b, axes) })
	op.scaling = new(matmul.Scaling(scaling))
	return op
}

// Accumulating returns the op that adds o's result to what is in its place.
func (o Op) Accumulating() Op {
	o.accumulate = true
	return o
}

// Results returns the types of the op's results.
func (o Op) Results(operands ...tensor.Type) ([]tensor.Type, error) {
	op, err := o.trace(operands)
	if err != nil {
		return nil, err
	}
	return op.Infer(operands)
}

// Plan returns the plan that computes op on views of the given layouts, and compiles it if the cache lacks it.
func (c *Cache) Plan(op Op, results, operands []tensor.Layout) (*Plan, error) {
	types := make([]tensor.Type, len(operands))
	for i, l := range operands {
		types[i] = l.Type
	}
	node, err := op.trace(types)
	if err != nil {
		return nil, err
	}
	p, err := c.PlanNode(node, results, operands)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", node.Name(), err)
	}
	return p, nil
}

func (o Op) trace(operands []tensor.Type) (graph.Op, error) {
	if o.build == nil || (o.operands >= 0 && len(operands) != o.operands) {
		return nil, fmt.Errorf("%w: the op does not take %d operands", ErrMismatch, len(operands))
	}
	g := graph.New()
	g.SetPlace(graph.Label("plan"))
	for i, t := range operands {
		g.Input(strconv.Itoa(i), t.DType, t.Dims...)
	}
	for i, v := range o.build(g.Arguments()) {
		g.Output(strconv.Itoa(i), v)
	}
	if g.Err() != nil {
		return nil, g.Err()
	}
	op, err := cpu.OpOf(g)
	if dot, ok := op.(prim.Dot); ok && o.scaling != nil {
		op, err = matmul.ScaledDot{Dot: dot, Scaling: *o.scaling}, checkScaling(*o.scaling, operands[0].DType)
	}
	if o.accumulate && err == nil {
		op = cpu.Accumulating{Op: op}
	}
	return op, err
}

func checkScaling(s matmul.Scaling, dtype tensor.DType) error {
	g := graph.New()
	g.SetPlace(graph.Label("alpha or beta"))
	ops.Scalar(g, dtype, s.Alpha)
	ops.Scalar(g, dtype, s.Beta)
	return g.Err()
}
