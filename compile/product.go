package compile

import (
	"math"
	"slices"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/backstage"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

// fusedProduct is a Linear or a FusedConv, taken apart so that its epilogue can grow.
type fusedProduct struct {
	prim.Epilogue
	op       graph.Op
	operands []graph.Value
}

func (p *fusedProduct) match(v graph.Value) bool {
	switch op := v.Node().Op().(type) {
	case prim.Linear:
		p.Epilogue = op.Epilogue
	case prim.FusedConv:
		p.Epilogue = op.Epilogue
	default:
		return false
	}
	p.op, p.operands = v.Node().Op(), v.Node().Operands()
	return true
}

func (p *fusedProduct) apply() graph.Value {
	switch op := p.op.(type) {
	case prim.Linear:
		op.Epilogue = p.Epilogue
		p.op = op
	case prim.FusedConv:
		op.Epilogue = p.Epilogue
		p.op = op
	}
	return p.operands[0].Graph().Apply(p.op, p.operands...)
}

// regroupRows has a Linear give its rows under other dims, so that a reshape does not cut it off from what follows.
func (p *fusedProduct) regroupRows(dims []int) {
	if p.Residual {
		p.operands[len(p.operands)-1] = ops.Reshape(p.operands[len(p.operands)-1], dims...)
	}
	p.operands[0] = ops.Reshape(p.operands[0], append(dims[:len(dims)-1], p.operands[0].Dim(-1))...)
}

func (p *fusedProduct) isNarrow() bool {
	op, ok := p.op.(prim.FusedConv)
	return ok && op.IsNarrow()
}

// fuseProducts turns a product with a matrix into a Linear and a convolution into a FusedConv, and grows them by what
// follows, which is then applied while the result is in registers or in cache. A constant scale, such as that of a
// batch norm, goes into constant weights where that is safe.
func fuseProducts(r *rewriter) rule {
	var p fusedProduct
	var other graph.Value
	var bound float64
	foldable, constantWeights := findFoldable(r.usage), map[graph.Value]bool{}
	when := func(condition func() bool) pattern {
		return all(r.private, func(v graph.Value) bool { return p.match(r.value(v)) && p.Activation == elem.None && condition() })
	}
	open, unclamped := when(func() bool { return true }), when(func() bool { return !p.Clamps })
	vector := all(sameInEachRow, capture(&other))
	known := func(v graph.Value) bool { return foldable[v.Node().ID()] }
	number := all(r.anyNumber(&bound), func(graph.Value) bool { return !math.IsNaN(bound) })
	scalable := when(func() bool { return !p.Clamps && !p.Residual && constantWeights[p.operands[1]] })
	// A scale above 1 could make terms overflow that cancel in the sum, and a tiny one could make weights vanish.
	withScale := applied(elem.Mul, scalable, all(known, vector, r.magnitudesWithin(0x1p-40, 1)))
	// A bias is added before the residual, and two are added to each other. So small a term cannot make a sum overflow.
	withBias := either(
		applied(elem.Add, when(func() bool { return !p.Clamps && !p.Residual && !p.Bias }), vector),
		applied(elem.Add, unclamped, all(vector, r.magnitudesWithin(0, 0x1p60))),
	)
	withResidual := applied(elem.Add, when(func() bool { return !p.Clamps && !p.Residual && !p.isNarrow() }), all(isStored, capture(&other)))
	withLow := either(applied(elem.Max, unclamped, number), all(applied(elem.ReLU, unclamped), func(graph.Value) bool { bound = 0; return true }))
	withHigh := applied(elem.Min, open, number)
	shared := func(v graph.Value) bool { return p.match(r.value(v)) && !r.private(v) }

	return func(n *graph.Node) graph.Value {
		switch v, f := n.Result(0), elementwiseFunc(n); {
		case is[prim.Reshape](n) && v.Rank() > 0 && v.Dim(-1) == n.Operand(0).Dim(-1) && open(n.Operand(0)) && is[prim.Linear](r.value(n.Operand(0)).Node()):
			p.regroupRows(v.Dims())
		case f == elem.None:
			if v = startProduct(r, n); v.Node() != nil {
				constantWeights[v.Node().Operand(1)] = known(n.Operand(1))
			}
			return v
		case withScale(v):
			scale := firstRow(r.value(other))
			p.operands[1] = ops.Mul(p.operands[1], scale)
			if constantWeights[p.operands[1]] = true; p.Bias {
				p.operands[2] = ops.Mul(p.operands[2], scale)
			}
		// A single row could be either, but only a constant joins an earlier bias for free.
		case withResidual(v) && (!known(other) || !sameInEachRow(other)):
			p.Residual, p.operands = true, append(p.operands, r.value(other))
		case withBias(v) && p.Bias:
			p.operands[2] = ops.Add(p.operands[2], firstRow(r.value(other)))
		case withBias(v):
			p.Bias, p.operands = true, slices.Insert(p.operands, 2, firstRow(r.value(other)))
		case withLow(v):
			p.Clamps, p.Low, p.High = true, bound, math.Inf(1)
		case withHigh(v) && p.Clamps:
			p.High = min(p.High, bound)
		case withHigh(v):
			p.Clamps, p.Low, p.High = true, math.Inf(-1), bound
		case (f == elem.GELU || f == elem.TanhGELU || f == elem.Tanh || f == elem.Logistic) && open(n.Operand(0)):
			p.Activation = f
		case slices.ContainsFunc(operandsOf(n), shared):
			return r.decline(n, "it is not fused into the product before it, because something else reads that too")
		default:
			return graph.Value{}
		}
		return p.apply()
	}
}

// isStored matches a value whose rows lie in memory as they are.
func isStored(v graph.Value) bool {
	if !is[prim.View](v.Node()) {
		return true
	}
	_, layout := origin(v)
	return layout.IsContiguous()
}

func startProduct(r *rewriter, n *graph.Node) graph.Value {
	lhs, rhs := n.Operand(0), n.Operand(1)
	if (rhs.DType() != tensor.F32 && rhs.DType() != tensor.F64) || rhs.Len() == 0 {
		return graph.Value{}
	}
	switch op := n.Op().(type) {
	case prim.Conv:
		moves := func(w prim.Window) bool { return w.Size != 1 || w.Stride != 1 || w.Padding != prim.Padding{} }
		if op.Groups == 1 && !slices.ContainsFunc(op.Windows, moves) {
			return r.to.Apply(prim.Linear{N: rhs.Dim(-1)}, r.value(lhs), ops.Reshape(r.value(rhs), rhs.Dim(-2), rhs.Dim(-1)))
		}
		return r.to.Apply(prim.FusedConv{Conv: op, Features: rhs.Dim(-1)}, r.operands(n)...)
	case prim.Dot:
		if len(op.LHSBatch) == 0 && len(op.LHSContract) == 1 && rhs.Rank() == 2 && !backstage.Of(r.options.Plans).HasProvider() {
			weights := ops.MoveAxis(r.value(rhs), op.RHSContract[0], 0)
			return r.to.Apply(prim.Linear{N: weights.Dim(1)}, ops.MoveAxis(r.value(lhs), op.LHSContract[0], -1), weights)
		}
	}
	return graph.Value{}
}

// packWeights has constant weights laid out for the kernels. Folding then does that once, for every input shape.
func packWeights(r *rewriter) rule {
	foldable := findFoldable(r.usage)
	return func(n *graph.Node) graph.Value {
		var p fusedProduct
		if !p.match(n.Result(0)) || !foldable[n.Operand(1).Node().ID()] || r.options.skips(foldingPass) {
			return graph.Value{}
		}
		p.operands = r.operands(n)
		weights := p.operands[1]
		switch op := p.op.(type) {
		case prim.Linear:
			op.Packed = true
			p.op = op
		case prim.FusedConv:
			if p.isNarrow() {
				p.operands[1] = r.to.Apply(prim.Copy{}, weights)
				return p.apply()
			}
			op.Packed, op.Winograd = true, backstage.Of(r.options.Plans).SuitsWinograd(op, p.operands[0].Type(), n.Result(0).Type()) && storedElements(weights) == weights.Len()
			if p.op = op; op.Winograd {
				p.operands = append(p.operands, weights, ops.Mul(ops.ReduceMax(ops.Abs(weights), 0, 1, 3), prim.WinogradGain))
				weights = r.to.Apply(prim.WinogradKernel{}, weights)
			} else {
				weights = ops.Transpose(ops.Reshape(weights, -1, op.Groups, op.Features/op.Groups), 1, 0, 2)
			}
		}
		pack, err := backstage.Of(r.options.Plans).PackOp(weights.DType(), weights.Dim(-1))
		if err != nil {
			return r.to.Fail(p.op.Name(), err)
		}
		if p.operands[1] = r.to.Apply(pack, weights); !worthFolding(p.operands[1].Node()) {
			return r.decline(n, "its weights are not packed, because they are a broadcast, or would mostly be padding")
		}
		return p.apply()
	}
}
