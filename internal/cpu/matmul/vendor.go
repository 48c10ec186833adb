package matmul

import (
	"fmt"
	"math"

	"github.com/plait-go/plait/internal/cpu/blas"
	"github.com/plait-go/plait/internal/cpu/loops"
	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/sched"
)

// lead returns how BLAS would describe the last two axes of v, if it can.
func lead(v plan.View) (o blas.Operand, ok bool) {
	for _, m := range []plan.View{v, v.Transposed()} {
		rows, columns := m.Dims[m.Rank()-2], m.Dims[m.Rank()-1]
		o.Lead = m.Strides[m.Rank()-2]
		if rows == 1 {
			o.Lead = columns
		}
		if m.HasUnitStride() && o.Lead >= columns && o.Lead <= math.MaxInt32 && rows <= math.MaxInt32 {
			return o, true
		}
		o.Transposed = true
	}
	return o, false
}

// suitsVendor reports whether a vendor can write its product straight into v.
func suitsVendor(v plan.View) bool {
	o, ok := lead(v)
	return ok && !o.Transposed
}

// vendorProduct returns the blocks of a product, and a function that describes any of them to the provider.
func vendorProduct(b *plan.Builder, dst, lhs, rhs plan.View) (*Blocks, func(w *sched.Worker, item int) blas.Product) {
	var operands [3]blas.Operand
	var items [3]plan.Matrices
	for i, v := range []plan.View{lhs, rhs, dst} {
		if _, ok := lead(v); !ok {
			v = loops.Dense(b, v.DType, v)
		}
		var ok bool
		operands[i], ok = lead(v)
		if !ok {
			b.Fail(fmt.Errorf("%v is too large for a BLAS library with 32-bit indices", v.Type))
		}
		items[i] = v.Matrices()
	}
	work, provider := newBlocks(dst, lhs), b.Provider
	b.Uses("gemm of " + provider.Name())
	work.Rows, work.Columns = plan.CutEvenly(work.M, machine.VendorBlockSide, 8), plan.CutEvenly(work.N, machine.VendorBlockSide, 16)
	work.BlockCost = 100*machine.PerCall + machine.PerVendorMultiplyAdd*float64(work.Rows.Size*work.Columns.Size)*float64(work.K)
	describe := func(w *sched.Worker, item, i, j, height, width int) blas.Product {
		p := blas.Product{M: height, N: width, K: work.K, A: operands[0], B: operands[1], C: operands[2]}
		p.A.Data, p.B.Data, p.C.Data = items[0].Item(w, item).At(i, 0), items[1].Item(w, item).At(0, j), items[2].Item(w, item).At(i, j)
		return p
	}
	work.multiply = func(w *sched.Worker, item, i, j, height, width int) {
		provider.Multiply(dst.DType, describe(w, item, i, j, height, width))
	}
	return work, func(w *sched.Worker, item int) blas.Product { return describe(w, item, 0, 0, work.M, work.N) }
}
