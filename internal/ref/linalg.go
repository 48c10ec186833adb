package ref

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

func linalgDefinitions() []definition {
	return []definition{define(triangularSolve), define(lu), define(cholesky)}
}

// matrix is rows that share the memory of an array.
type matrix [][]Scalar

func item(a Array, i int) matrix {
	rows, columns := a.Dims[a.Rank()-2], a.Dims[a.Rank()-1]
	return slices.Collect(slices.Chunk(a.Elements[i*rows*columns:][:rows*columns], columns))
}

// inEachMatrix has work change each matrix of a copy of x. It returns the pivot at which it fails, or -1.
func inEachMatrix(x Array, work func(i int, m matrix) int) ([]Array, error) {
	x.Elements = slices.Clone(x.Elements)
	for i := 0; i < shape.Count(x.Dims[:x.Rank()-2]) && x.Len() > 0; i++ {
		pivot := work(i, item(x, i))
		if pivot >= 0 {
			return nil, &ops.SingularError{Item: i, Pivot: pivot}
		}
	}
	return []Array{Generate(x.Type, x.At)}, nil
}

func triangularSolve(op prim.TriangularSolve, _ []tensor.Type, in []Array) ([]Array, error) {
	return inEachMatrix(in[1], func(i int, b matrix) int {
		substitute(op, item(in[0], i), b)
		return -1
	})
}

func lu(_ prim.LU, results []tensor.Type, in []Array) ([]Array, error) {
	var rows []Scalar
	factors, err := inEachMatrix(in[0], func(_ int, a matrix) int { return eliminate(a, &rows) })
	if err != nil {
		return nil, err
	}
	return append(factors, Array{results[1], rows}), nil
}

func cholesky(op prim.Cholesky, _ []tensor.Type, in []Array) ([]Array, error) {
	return inEachMatrix(in[0], func(_ int, a matrix) int {
		pivot := takeRoot(a)
		if pivot < 0 || !op.Quiet {
			return pivot
		}
		for _, row := range a {
			copy(row, slices.Repeat([]Scalar{float(math.NaN())}, len(row)))
		}
		return -1
	})
}

func substitute(op prim.TriangularSolve, a, b matrix) {
	order := shape.Range(0, len(a))
	if op.Upper {
		slices.Reverse(order)
	}
	for step, i := range order {
		for column := range b[i] {
			for _, j := range order[:step] {
				b[i][column].Z -= a[i][j].Z * b[j][column].Z
			}
			if !op.UnitDiagonal {
				b[i][column].Z /= a[i][i].Z
			}
		}
	}
}

func eliminate(a matrix, rows *[]Scalar) int {
	order := shape.Range(0, len(a))
	for k := range a {
		best := k
		for i := k; i < len(a); i++ {
			if cmplx.Abs(a[i][k].Z) > cmplx.Abs(a[best][k].Z) {
				best = i
			}
		}
		if a[best][k].Z == 0 {
			return k
		}
		order[k], order[best] = order[best], order[k]
		for j := range a {
			a[k][j], a[best][j] = a[best][j], a[k][j]
		}
		for _, row := range a[k+1:] {
			row[k].Z /= a[k][k].Z
			for j := k + 1; j < len(a); j++ {
				row[j].Z -= row[k].Z * a[k][j].Z
			}
		}
		*rows = append(*rows, Scalar{Bits: uint64(order[k])})
	}
	return -1
}

func takeRoot(a matrix) int {
	for i, row := range a {
		clear(row[i+1:])
		for j := range i + 1 {
			for k := range j {
				row[j].Z -= row[k].Z * cmplx.Conj(a[j][k].Z)
			}
			if j < i {
				row[j].Z /= a[j][j].Z
			}
		}
		if !(real(row[i].Z) > 0) {
			return i
		}
		row[i] = float(math.Sqrt(real(row[i].Z)))
	}
	return -1
}
