package matmul

import (
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/cpu/loops"
	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

// Rules returns the rules of the family.
func Rules() []plan.Rule {
	x := plan.Square()
	return []plan.Rule{
		plan.For(plainDot, plan.Calling("dot_general", func(in []graph.Value) graph.Value { return ops.MatMul(in[0], in[1]) }, x, x)),
		plan.For(scaledDot),
		plan.For(groupedDot, plan.Applying(prim.GroupedDot{}, x, x, plan.Dims(2, 3), plan.Dims(3, 4))),
		plan.For(LowerLinear),
		plan.For(packOperand),
	}
}

func plainDot(b *plan.Builder, op prim.Dot, out, in []plan.View) {
	Dot(b, op, Unscaled, out[0], in[0], in[1])
}

func scaledDot(b *plan.Builder, op ScaledDot, out, in []plan.View) {
	Dot(b, op.Dot, op.Scaling, out[0], in[0], in[1])
}

var Unscaled = Scaling{Alpha: 1}

func Dot(b *plan.Builder, op prim.Dot, scaling Scaling, dst, lhs, rhs plan.View) {
	lhsFree, rhsFree := op.Free(lhs.Rank(), rhs.Rank())
	batch := dst.Dims[:len(op.LHSBatch)]
	m, n, k := lhs.Pick(lhsFree...).Len(), rhs.Pick(rhsFree...).Len(), lhs.Pick(op.LHSContract...).Len()
	// The contracting axes may go in any order, and that of lhs's memory most often lets them merge.
	order := shape.MemoryOrder(lhs.Pick(op.LHSContract...).Strides)
	in := func(rows, columns int) []int { return slices.Concat(batch, []int{rows, columns}) }
	lhs = loops.Reshaped(b, lhs.Pick(slices.Concat(op.LHSBatch, lhsFree, shape.Pick(op.LHSContract, order))...), in(m, k)...)
	rhs = loops.Reshaped(b, rhs.Pick(slices.Concat(op.RHSBatch, shape.Pick(op.RHSContract, order), rhsFree)...), in(k, n)...)

	matrix, merges := dst.Reshape(in(m, n)...)
	loops.Through(b, dst.DType, dst, merges && writesProductInto(b, matrix, scaling), func(result plan.View) {
		if result.Address != dst.Address && scaling.Beta != 0 {
			loops.Copy(b, result, dst)
		}
		result, _ = result.Reshape(in(m, n)...)
		if len(batch) == 0 && scaling == Unscaled && !usesVendor(b, dst.DType, scaling) && (deepProduct(b, result, lhs, rhs) || shallowColumn(b, result, lhs, rhs)) {
			return
		}
		if group := products(b, scaling, []plan.View{result}, []plan.View{lhs, rhs}); len(batch) > 0 {
			b.AddBatch(group.batch(), op.Policy)
		} else {
			AddBlocks(b, group.members[0])
		}
	})
}

// deepProduct cuts the sums of a product whose result is too small to share among threads, and reports whether it did.
func deepProduct(b *plan.Builder, dst, lhs, rhs plan.View) bool {
	k, leastDepth := lhs.Dims[1], 2048
	if isReadByRows(lhs, rhs) {
		leastDepth = 256 // its blocks are wide, and so few
	}
	if (dst.DType != tensor.F32 && dst.DType != tensor.F64) || dst.Len() > machine.SmallResult || k < 2*leastDepth {
		return false
	}
	depths := plan.CutEvenly(k, max(leastDepth, k/machine.MostDepthParts), 16)
	partial := b.Temp(dst.DType, depths.Count, dst.Dims[0], dst.Dims[1])
	b.Together(func() { // results so small are never worth a phase of packing
		for i := range depths.Count {
			first, depth := depths.Block(i)
			AddBlocks(b, nativeProduct(b, Unscaled, partial.Slice(0, i, 1, 1).Without(0), lhs.Slice(1, first, depth, 1), rhs.Slice(0, first, depth, 1)))
		}
	})
	loops.Reduce(b, elem.Add, dst, partial, []int{0})
	return true
}

// shallowColumn makes a reduction of a product whose many short rows meet one vector, and reports whether it did.
func shallowColumn(b *plan.Builder, dst, lhs, rhs plan.View) bool {
	if (dst.DType != tensor.F32 && dst.DType != tensor.F64) || dst.Dims[1] != 1 || dst.Len() < machine.ShallowRows || lhs.Dims[1] > machine.ShallowTerms || !lhs.IsContiguous() {
		return false
	}
	product := prim.Expr{Steps: []prim.Step{{Func: elem.Mul, DType: dst.DType, Args: [3]int{0, 1}}}, Results: []int{2}}
	loops.ReduceTerms(b, elem.Add, product, dst.Without(1), []plan.View{lhs, rhs.Without(1).Broadcast(lhs.Dims, 1)}, []int{1})
	b.Counts(float64(lhs.Len()))
	return true
}

func usesVendor(b *plan.Builder, dtype tensor.DType, scaling Scaling) bool {
	return b.Provider.Serves(dtype) && scaling == Unscaled
}

func writesProductInto(b *plan.Builder, dst plan.View, scaling Scaling) bool {
	return !usesVendor(b, dst.DType, scaling) || suitsVendor(dst)
}

func nativeProduct(b *plan.Builder, scaling Scaling, dst, lhs, rhs plan.View) *Blocks {
	// A column is better made as a row if that spares transposing a.
	isColumn := dst.Dims[dst.Rank()-1] == 1 && !lhs.HasUnitStride()
	if (isColumn || !dst.HasUnitStride()) && dst.Transposed().HasUnitStride() {
		dst, lhs, rhs = dst.Transposed(), rhs.Transposed(), lhs.Transposed()
		scaling.ConjLHS, scaling.ConjRHS = scaling.ConjRHS, scaling.ConjLHS
	}
	p := Problem{Dst: dst, A: lhs, B: rhs}
	if scaling.Beta == 1 {
		p.Addend = new(dst.Matrices())
	}
	if !hasTiles(dst.DType) || !dst.HasUnitStride() || scaling.Alpha != 1 || (scaling.Beta != 0 && scaling.Beta != 1) {
		return bufferedProduct(b, scaling, dst, lhs, rhs)
	}
	return BlocksOf(b, p)
}
