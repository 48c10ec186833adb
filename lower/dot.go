package lower

import (
	"cmp"
	"math"
	"slices"

	"github.com/plait-go/plait/internal/blas"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/tensor"
)

var unscaled = prim.Scaling{Alpha: 1}

func (b *builder) dot(op prim.Dot, scaling prim.Scaling, dst, lhs, rhs view) {
	lhsFree, rhsFree := op.Free(lhs.Rank(), rhs.Rank())
	batch := dst.Dims[:len(op.LHSBatch)]
	m, n, k := lhs.pick(lhsFree...).Len(), rhs.pick(rhsFree...).Len(), lhs.pick(op.LHSContract...).Len()
	// The contracting axes may go in any order, and that of lhs's memory most often lets them merge.
	order := shape.MemoryOrder(lhs.pick(op.LHSContract...).Strides)
	in := func(rows, columns int) []int { return slices.Concat(batch, []int{rows, columns}) }
	lhs = b.reshaped(lhs.pick(slices.Concat(op.LHSBatch, lhsFree, shape.Pick(op.LHSContract, order))...), in(m, k)...)
	rhs = b.reshaped(rhs.pick(slices.Concat(op.RHSBatch, shape.Pick(op.RHSContract, order), rhsFree)...), in(k, n)...)

	matrix, merges := dst.reshape(in(m, n)...)
	b.through(dst.DType, dst, merges && b.writesProductInto(matrix, scaling), func(result view) {
		if result.address != dst.address && scaling.Beta != 0 {
			b.copy(result, dst)
		}
		result, _ = result.reshape(in(m, n)...)
		if len(batch) == 0 && scaling == unscaled && !b.usesVendor(dst.DType, scaling) && (b.deepProduct(result, lhs, rhs) || b.shallowColumn(result, lhs, rhs)) {
			return
		}
		if group := b.products(scaling, []view{result}, []view{lhs, rhs}); len(batch) > 0 {
			b.batch(group.batch(), op.Policy)
		} else {
			b.addBlocks(group.members[0])
		}
	})
}

// deepProduct cuts the sums of a product whose result is too small to share among threads, and reports whether it did.
func (b *builder) deepProduct(dst, lhs, rhs view) bool {
	const smallResult, mostParts = 128 * 128, 64
	k, leastDepth := lhs.Dims[1], 2048
	if isStreamed(lhs, rhs) {
		leastDepth = 256 // its blocks are wide, and so few
	}
	if (dst.DType != tensor.F32 && dst.DType != tensor.F64) || dst.Len() > smallResult || k < 2*leastDepth {
		return false
	}
	depths := cutEvenly(k, max(leastDepth, k/mostParts), 16)
	partial := b.temp(dst.DType, depths.count, dst.Dims[0], dst.Dims[1])
	b.together(func() { // results so small are never worth a phase of packing
		for i := range depths.count {
			first, depth := depths.block(i)
			b.addBlocks(b.nativeProduct(unscaled, partial.slice(0, i, 1, 1).without(0), lhs.slice(1, first, depth, 1), rhs.slice(0, first, depth, 1)))
		}
	})
	b.reduce(elem.Add, dst, partial, []int{0})
	return true
}

// shallowColumn makes a reduction of a product whose many short rows meet one vector, and reports whether it did.
func (b *builder) shallowColumn(dst, lhs, rhs view) bool {
	const manyRows, mostTerms = 1024, 8
	if (dst.DType != tensor.F32 && dst.DType != tensor.F64) || dst.Dims[1] != 1 || dst.Len() < manyRows || lhs.Dims[1] > mostTerms || !lhs.IsContiguous() {
		return false
	}
	product := prim.Expr{Steps: []prim.Step{{Func: elem.Mul, DType: dst.DType, Args: [3]int{0, 1}}}, Results: []int{2}}
	b.reduceTerms(elem.Add, product, dst.without(1), []view{lhs, rhs.without(1).broadcast(lhs.Dims, 1)}, []int{1})
	b.routine.MultiplyAdds += float64(lhs.Len())
	return true
}

func (b *builder) usesVendor(dtype tensor.DType, scaling prim.Scaling) bool {
	return b.provider.Serves(dtype) && scaling == unscaled
}

func (b *builder) writesProductInto(dst view, scaling prim.Scaling) bool {
	return !b.usesVendor(dst.DType, scaling) || dst.suitsVendor()
}

func (b *builder) groupedDot(op prim.GroupedDot, out, in []view) {
	targets := slices.Clone(out)
	for i, dst := range out {
		if dst.Len() > 0 && !b.writesProductInto(dst, unscaled) {
			targets[i] = b.temp(dst.DType, dst.Dims...)
		}
	}
	work := b.products(unscaled, targets, in).batch()
	work.Grouped = true
	b.batch(work, op.Policy)
	for i, dst := range out {
		if targets[i].address != dst.address {
			b.copy(dst, targets[i])
		}
	}
}

// productGroup is batches of products, of which each may have sizes of its own.
type productGroup struct {
	b        *builder
	dtype    tensor.DType
	members  []*blocked
	describe []func(w *sched.Worker, item int) blas.Product // for the vendor
	noVendor string
}

// products prepares dst[i] = in[2i] × in[2i+1].
func (b *builder) products(scaling prim.Scaling, out, in []view) *productGroup {
	g := &productGroup{b: b, dtype: out[0].DType}
	if scaling != unscaled {
		g.noVendor = "it is scaled or conjugated"
	}
	for i, dst := range out {
		lhs, rhs := in[2*i], in[2*i+1]
		if dst.Len() == 0 {
			continue
		}
		// An empty sum is that of one product of zeros.
		if rank := dst.Rank(); lhs.Len() == 0 {
			zero := b.zero(dst.DType)
			lhs, rhs = zero.broadcast(append(slices.Clone(dst.Dims[:rank-1]), 1)), zero.broadcast(append(slices.Clone(dst.Dims[:rank-2]), 1, dst.Dims[rank-1]))
		}
		if b.usesVendor(dst.DType, scaling) {
			member, describe := b.vendorProduct(dst, lhs, rhs)
			g.members, g.describe = append(g.members, member), append(g.describe, describe)
		} else {
			g.members = append(g.members, b.nativeProduct(scaling, dst, lhs, rhs))
		}
	}
	return g
}

func (b *builder) nativeProduct(scaling prim.Scaling, dst, lhs, rhs view) *blocked {
	// A column is better made as a row if that spares transposing a.
	isColumn := dst.Dims[dst.Rank()-1] == 1 && !lhs.hasAdjacentRows()
	if (isColumn || !dst.hasAdjacentRows()) && dst.transposed().hasAdjacentRows() {
		dst, lhs, rhs = dst.transposed(), rhs.transposed(), lhs.transposed()
		scaling.ConjLHS, scaling.ConjRHS = scaling.ConjRHS, scaling.ConjLHS
	}
	p := product{dst: dst, a: lhs, b: rhs}
	if scaling.Beta == 1 {
		p.addend = new(dst.matrices())
	}
	if b.set.Gemm(dst.DType) == nil || !dst.hasAdjacentRows() || scaling.Alpha != 1 || (scaling.Beta != 0 && scaling.Beta != 1) {
		return b.stagedProduct(scaling, dst, lhs, rhs)
	}
	return b.product(p)
}

func (g *productGroup) batch() batch {
	work, smallest := batch{}, math.Inf(1)
	members, describe, provider, dtype := g.members, g.describe, g.b.provider, g.dtype
	// Entry i is the number of items, and of units, before member i.
	items, units := []int{0}, []int{0}
	for i, p := range members {
		items, units = append(items, items[i]+p.items), append(units, units[i]+p.items*p.blocks())
		work.MultiplyAdds, smallest = work.MultiplyAdds+p.multiplyAdds(), min(smallest, p.multiplyAdds()/float64(p.items))
		work.LargestSize, work.cost = max(work.LargestSize, p.m, p.n, p.k), work.cost+float64(p.items*p.blocks())*p.blockCost
	}
	g.b.routine.MultiplyAdds += work.MultiplyAdds
	memberOf := func(counts []int, n int) int {
		i, _ := slices.BinarySearch(counts[1:len(members)], n+1)
		return i
	}
	work.Items, work.NoVendor = items[len(members)], cmp.Or(g.noVendor, provider.WhyNotWhole(dtype, smallest))
	work.firstUnit = func(item int) int {
		i := memberOf(items, item)
		return units[i] + (item-items[i])*members[i].blocks()
	}
	work.run = func(w *sched.Worker, start, end int) (err error) {
		for i := memberOf(units, start); start < end && err == nil; i++ {
			start, err = units[i+1], members[i].run(w, start-units[i], min(end, units[i+1])-units[i])
		}
		return err
	}
	work.whole = func(w *sched.Worker) {
		products := make([]blas.Product, 0, items[len(members)])
		for i, p := range members {
			for item := range p.items {
				products = append(products, describe[i](w, item))
			}
		}
		provider.MultiplyWhole(dtype, products)
	}
	return work
}

func (b *builder) linear(op prim.Linear, dst view, in []view) {
	m, k := dst.Len()/op.N, in[0].Dims[in[0].Rank()-1]
	p := product{a: b.reshaped(in[0], m, k), b: in[1], packed: op.Packed}
	matrix, merges := dst.reshape(m, op.N)
	b.through(dst.DType, dst, merges && matrix.hasAdjacentRows(), func(dst view) {
		p.dst, _ = dst.reshape(m, op.N)
		p.finish = b.newFinish(op.Epilogue, p.dst, in[2:])
		if p.packed || p.describe() != "" || !b.deepProduct(p.dst, p.a, p.b) {
			b.addBlocks(b.product(p))
		}
	})
}
