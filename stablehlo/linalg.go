package stablehlo

import (
	"strconv"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/ops"
)

func linalgOps() map[string]translation {
	return map[string]translation{
		"stablehlo.triangular_solve": single(triangularSolve), "stablehlo.cholesky": single(cholesky), "stablehlo.fft": single(fft),
		"custom_call @plait.lu": ownCall(prim.LU{}),
	}
}

func transposed(x graph.Value) graph.Value { return ops.MoveAxis(x, -1, -2) }

func triangularSolve(c *call) graph.Value {
	in := c.exactly(2)
	a, b, left := in[0], in[1], c.flag("left_side")
	part := ops.Triangular{Upper: !c.flag("lower"), UnitDiagonal: c.flag("unit_diagonal")}
	form := c.choice("transpose_a", "NO_TRANSPOSE", "TRANSPOSE", "ADJOINT")
	if form == "ADJOINT" {
		a = ops.Conj(a)
	}
	// x·a = b is aᵀ·xᵀ = bᵀ, so the right side transposes a once more.
	if (form != "NO_TRANSPOSE") == left {
		a, part.Upper = transposed(a), !part.Upper
	}
	if left {
		return ops.TriangularSolve(a, b, part)
	}
	return transposed(ops.TriangularSolve(a, transposed(b), part))
}

func cholesky(c *call) graph.Value {
	op := prim.Cholesky{Quiet: !c.flag(checked)}
	if c.flag("lower") {
		return c.g.Apply(op, c.only())
	}
	// If a = uᴴ·u, then aᵀ = uᵀ·(uᵀ)ᴴ.
	return transposed(c.g.Apply(op, transposed(c.only())))
}

func fft(c *call) graph.Value {
	x, lengths, kind := c.only(), c.naturals("fft_length"), c.choice("fft_type", "FFT", "IFFT", "RFFT", "IRFFT")
	c.require(len(lengths) > 0 && len(lengths) <= x.Rank(), "the lengths %v do not fit %v", lengths, x)
	transform, outer := ops.FFT, func(transform func(graph.Value, int) graph.Value, x graph.Value) graph.Value {
		for axis := -len(lengths); axis < -1; axis++ {
			x = transform(x, axis)
		}
		return x
	}
	switch kind {
	case "RFFT":
		return outer(ops.FFT, ops.RFFT(x, -1))
	case "IRFFT":
		return ops.IRFFT(outer(ops.IFFT, x), -1, lengths[len(lengths)-1])
	case "IFFT":
		transform = ops.IFFT
	}
	return outer(transform, transform(x, -1))
}

func linalgSpellings() []spelling {
	return []spelling{
		written(writeTriangularSolve),
		written(writeOwnCall[prim.LU]),
		spelt(expandCholesky, writeCholesky),
		written(writeFFT),
	}
}

func writeTriangularSolve(f *form, op prim.TriangularSolve, _ *graph.Node) {
	f.add("left_side", "true")
	f.add("lower", strconv.FormatBool(!op.Upper))
	f.add("unit_diagonal", strconv.FormatBool(op.UnitDiagonal))
	f.enum("transpose_a", "transpose", "NO_TRANSPOSE")
}

// expandCholesky clears the other triangle, which StableHLO leaves undefined.
func expandCholesky(op prim.Cholesky, _ *graph.Node) expander {
	return to(func(in []graph.Value) graph.Value {
		l := in[0].Graph().Apply(verbatim{op}, in...)
		return ops.Select(ops.Or(ops.LessEqual(diagonals(l.Graph(), in[0].Dims()), 0), isNaN(l)), l, 0)
	})
}

func writeCholesky(f *form, op prim.Cholesky, _ *graph.Node) {
	f.add("lower", "true")
	f.checked = !op.Quiet
}

func writeFFT(f *form, op prim.FFT, n *graph.Node) {
	f.enum("fft_type", "fft_type", map[bool]string{false: "FFT", true: "IFFT"}[op.Inverse])
	f.array("fft_length", []int{n.Operand(0).Dim(-1)})
}
