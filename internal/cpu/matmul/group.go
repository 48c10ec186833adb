package matmul

import (
	"cmp"
	"math"
	"slices"

	"github.com/plait-go/plait/internal/cpu/blas"
	"github.com/plait-go/plait/internal/cpu/loops"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/tensor"
)

func groupedDot(b *plan.Builder, op prim.GroupedDot, out, in []plan.View) {
	targets := slices.Clone(out)
	for i, dst := range out {
		if dst.Len() > 0 && !writesProductInto(b, dst, Unscaled) {
			targets[i] = b.Temp(dst.DType, dst.Dims...)
		}
	}
	work := products(b, Unscaled, targets, in).batch()
	work.Grouped = true
	b.AddBatch(work, op.Policy)
	for i, dst := range out {
		if targets[i].Address != dst.Address {
			loops.Copy(b, dst, targets[i])
		}
	}
}

// productGroup is batches of products, of which each may have sizes of its own.
type productGroup struct {
	b        *plan.Builder
	dtype    tensor.DType
	members  []*Blocks
	describe []func(w *sched.Worker, item int) blas.Product // for the vendor
	noVendor string
}

// products prepares dst[i] = in[2i] × in[2i+1].
func products(b *plan.Builder, scaling Scaling, out, in []plan.View) *productGroup {
	g := &productGroup{b: b, dtype: out[0].DType}
	if scaling != Unscaled {
		g.noVendor = "it is scaled or conjugated"
	}
	for i, dst := range out {
		lhs, rhs := in[2*i], in[2*i+1]
		if dst.Len() == 0 {
			continue
		}
		// An empty sum is that of one product of zeros.
		if rank := dst.Rank(); lhs.Len() == 0 {
			zero := b.Zero(dst.DType)
			lhs, rhs = zero.Broadcast(append(slices.Clone(dst.Dims[:rank-1]), 1)), zero.Broadcast(append(slices.Clone(dst.Dims[:rank-2]), 1, dst.Dims[rank-1]))
		}
		if usesVendor(b, dst.DType, scaling) {
			member, describe := vendorProduct(b, dst, lhs, rhs)
			g.members, g.describe = append(g.members, member), append(g.describe, describe)
		} else {
			g.members = append(g.members, nativeProduct(b, scaling, dst, lhs, rhs))
		}
	}
	return g
}

func (g *productGroup) batch() plan.Batch {
	work, smallest := plan.Batch{}, math.Inf(1)
	members, describe, provider, dtype := g.members, g.describe, g.b.Provider, g.dtype
	// Entry i is the number of items, and of units, before member i.
	items, units := []int{0}, []int{0}
	for i, p := range members {
		items, units = append(items, items[i]+p.Items), append(units, units[i]+p.Items*p.count())
		work.MultiplyAdds, smallest = work.MultiplyAdds+p.multiplyAdds(), min(smallest, p.multiplyAdds()/float64(p.Items))
		work.LargestSize, work.Cost = max(work.LargestSize, p.M, p.N, p.K), work.Cost+float64(p.Items*p.count())*p.BlockCost
	}
	g.b.Counts(work.MultiplyAdds)
	memberOf := func(counts []int, n int) int {
		i, _ := slices.BinarySearch(counts[1:len(members)], n+1)
		return i
	}
	work.Count, work.NoVendor = items[len(members)], cmp.Or(g.noVendor, provider.WhyNotWhole(dtype, smallest))
	work.FirstUnit = func(item int) int {
		i := memberOf(items, item)
		return units[i] + (item-items[i])*members[i].count()
	}
	work.Run = func(w *sched.Worker, start, end int) (err error) {
		for i := memberOf(units, start); start < end && err == nil; i++ {
			start, err = units[i+1], members[i].run(w, start-units[i], min(end, units[i+1])-units[i])
		}
		return err
	}
	work.Whole = func(w *sched.Worker) {
		products := make([]blas.Product, 0, items[len(members)])
		for i, p := range members {
			for item := range p.Items {
				products = append(products, describe[i](w, item))
			}
		}
		provider.MultiplyWhole(dtype, products)
	}
	return work
}
