package rewrite

import (
	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/constant"
	"github.com/plait-go/plait/internal/prim"
)

// smallConstant is the size in bytes up to which any result is worth keeping.
const smallConstant = 16 << 10

// mostRepeats bounds the elements of a broadcast that folding visits, since it runs on one thread.
const mostRepeats = 1 << 26

// WeightForm is an op that only brings a weight into the form that some kernels read.
type WeightForm interface {
	// MostGrowth returns by what factor the result may be larger than the weight, and still be worth keeping.
	MostGrowth() int
}

// WorthFolding reports whether a node's result is small, or is a weight in another form. A larger result would store
// a broadcast, and a part of a weight most often depends on the input's shape, and would be kept once for each.
func WorthFolding(n *graph.Node) bool {
	result := n.Result(0)
	switch n.Op().(type) {
	case prim.While, prim.Switch, prim.Custom, prim.Barrier:
		// They may take long or never end.
		return false
	}
	if n.Result(1).Node() != nil {
		return false
	}
	largest, total := 0, 0
	for _, v := range n.AllOperands() {
		stored := StoredElements(v)
		if v.Len()-stored > mostRepeats {
			return false
		}
		largest, total = max(largest, stored), total+stored
	}
	if result.Len()*result.DType().Size() <= smallConstant {
		return true
	}
	growth := 2
	if form, ok := n.Op().(WeightForm); ok {
		growth = form.MostGrowth()
	}
	return result.Len() >= largest && result.Len() <= growth*total
}

// FindFoldable marks the constants, their views, and what is worth computing from those ahead of time.
func FindFoldable(u *Usage) []bool {
	foldable := make([]bool, len(u.Readers))
	for _, n := range u.Live {
		known := !n.IsInput()
		for i := range n.NumOperands() {
			known = known && foldable[n.Operand(i).Node().ID()]
		}
		foldable[n.ID()] = known && (!Computes(n) || WorthFolding(n))
	}
	return foldable
}

func Computes(n *graph.Node) bool {
	switch n.Op().(type) {
	case *constant.Constant, prim.View:
		return false
	default:
		return true
	}
}
