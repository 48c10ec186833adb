package matmul

import (
	"github.com/plait-go/plait/internal/cpu/loops"
	"github.com/plait-go/plait/internal/cpu/plan"
)

// LowerLinear adds the phases of a [Linear].
func LowerLinear(b *plan.Builder, op Linear, out, in []plan.View) {
	dst := out[0]
	m, k := dst.Len()/op.N, in[0].Dims[in[0].Rank()-1]
	p := Problem{A: loops.Reshaped(b, in[0], m, k), B: in[1], Packed: op.Packed}
	matrix, merges := dst.Reshape(m, op.N)
	loops.Through(b, dst.DType, dst, merges && matrix.HasUnitStride(), func(dst plan.View) {
		p.Dst, _ = dst.Reshape(m, op.N)
		p.Epilogue = NewEpilogue(b, op.EpilogueSteps, p.Dst, in[2:])
		if p.Packed || p.Describe() != "" || !deepProduct(b, p.Dst, p.A, p.B) {
			AddBlocks(b, BlocksOf(b, p))
		}
	})
}
