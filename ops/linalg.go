package ops

import (
	"fmt"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/derive"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/shape"
)

func linalgRecords() []record {
	return []record{
		{op: prim.TriangularSolve{}, derivative: derive.Rule{JVP: jvpOf(solveJVP), Transpose: transposeOf(transposeSolve)}},
		{op: prim.LU{}, derivative: derive.Rule{JVP: luJVP}},
		{op: prim.Cholesky{}, derivative: derive.Rule{JVP: choleskyJVP}},
	}
}

// SingularError reports, when a graph runs, the first item of a batch that cannot be factored.
type SingularError struct {
	Item  int // counted over the batch axes in row-major order
	Pivot int // the step at which it failed
}

func (e *SingularError) Error() string {
	return fmt.Sprintf("item %d of the batch is singular, or not positive definite where that is needed (at pivot %d)", e.Item, e.Pivot)
}

// Triangular says which part of a matrix [TriangularSolve] reads.
type Triangular struct {
	Upper        bool // and not the lower triangle
	UnitDiagonal bool // the diagonal is taken for ones
}

// sameBatch broadcasts the axes of two values that come before their last two.
func sameBatch(op string, a, b graph.Value) (graph.Value, graph.Value) {
	if a.Rank() >= 2 && b.Rank() >= 2 {
		if batch, ok := shape.Broadcast(a.Dims()[:a.Rank()-2], b.Dims()[:b.Rank()-2]); ok {
			return withBatch(a, batch), withBatch(b, batch)
		}
	}
	v := fail(op, fmt.Errorf("%v and %v are not batches of matrices that broadcast together", a, b), a, b)
	return v, v
}

// TriangularSolve finds x in a·x = b, for a [..., n, n] and b [..., n, k]. For x·a = b, transpose all three.
func TriangularSolve(a, b graph.Value, part Triangular) graph.Value {
	a, b = sameBatch("triangular_solve", a, b)
	return apply(prim.TriangularSolve{Upper: part.Upper, UnitDiagonal: part.UnitDiagonal}, a, b)
}

// LU factors a [..., n, n] with partial pivoting. factors holds U, and L below the diagonal without its ones.
// rows, i64 [..., n], gives for each row of L·U the row of a that it equals. A singular item is a [SingularError].
func LU(a graph.Value) (factors, rows graph.Value) {
	results := applyAll(2, prim.LU{}, a)
	return results[0], results[1]
}

// Solve finds x in a·x = b, for a [..., n, n] and b [..., n, k]. A singular item is a [SingularError].
func Solve(a, b graph.Value) graph.Value {
	factors, rows := LU(a)
	factors, b = sameBatch("solve", factors, b)
	if b.Dim(-2) != a.Dim(-1) {
		return fail("solve", fmt.Errorf("the right-hand sides %v do not fit %v", b, a), a, b)
	}
	b = TakeAlongAxis(b, BroadcastTo(ExpandDims(rows, -1), b.Dims()...), -2)
	return TriangularSolve(factors, TriangularSolve(factors, b, Triangular{UnitDiagonal: true}), Triangular{Upper: true})
}

// Cholesky returns the lower triangular l with l·lᴴ = a, from the lower triangle of a [..., n, n].
// An item that is not positive definite is a [SingularError].
func Cholesky(a graph.Value) graph.Value { return apply(prim.Cholesky{}, a) }

func flipped(matrices graph.Value) graph.Value { return MoveAxis(matrices, -1, -2) }

func solveJVP(op prim.TriangularSolve, c *derive.Forward) []graph.Value {
	read := prim.Triangle{Upper: op.Upper}
	if op.UnitDiagonal {
		read.Offset = -1
		if op.Upper {
			read.Offset = 1
		}
	}
	moved := mapped(c.Tangents[0], func(da graph.Value) graph.Value { return MatMul(apply(read, da), c.Out[0]) })
	return c.Again(c.In[0], difference(c.Tangents[1], moved))
}

func transposeSolve(op prim.TriangularSolve, c *derive.Backward) []graph.Value {
	if c.IsLinear(0) {
		return c.NotLinear()
	}
	op.Upper = !op.Upper
	return list(graph.Value{}, apply(op, flipped(c.In[0]), c.Cotangents[0]))
}

// luJVP splits L⁻¹·P·dA·U⁻¹, which is L⁻¹·dL + dU·U⁻¹, into those two triangles.
func luJVP(c *derive.Forward) []graph.Value {
	factors := c.Out[0]
	da := TakeAlongAxis(c.Tangents[0], BroadcastTo(ExpandDims(c.Out[1], -1), factors.Dims()...), -2)
	left := TriangularSolve(factors, da, Triangular{UnitDiagonal: true})
	both := flipped(TriangularSolve(flipped(factors), flipped(left), Triangular{}))
	below := Tril(both, -1)
	return list(Add(Add(MatMul(Tril(factors, -1), below), below), MatMul(Triu(both, 0), Triu(factors, 0))))
}

// choleskyJVP splits L⁻¹·dA·L⁻ᴴ, which is L⁻¹·dL plus its adjoint. Like the op, it reads only the lower triangle.
func choleskyJVP(c *derive.Forward) []graph.Value {
	lowerHalf := func(m graph.Value) graph.Value { return Mul(Add(Tril(m, 0), Tril(m, -1)), 0.5) }
	l, half := c.Out[0], lowerHalf(c.Tangents[0])
	left := TriangularSolve(l, Add(half, Conj(flipped(half))), Triangular{})
	return list(MatMul(l, lowerHalf(TriangularSolve(l, Conj(flipped(left)), Triangular{}))))
}
