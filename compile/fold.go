package compile

import (
	"crypto/sha256"
	"unsafe"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/constant"
	"github.com/plait-go/plait/internal/kernels"
	"github.com/plait-go/plait/internal/offheap"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/program"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/internal/strided"
	"github.com/plait-go/plait/tensor"
)

const foldingPass = "fold constants"

// smallConstant is the size in bytes up to which any result is worth keeping.
const smallConstant = 16 << 10

// mostRepeats bounds the elements of a broadcast that folding visits, since it runs on one thread.
const mostRepeats = 1 << 26

// worthFolding reports whether a node's result is small, or is a weight in another form. A larger result would store
// a broadcast, and a part of a weight most often depends on the input's shape, and would be kept once for each.
func worthFolding(n *graph.Node) bool {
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
	for _, v := range operandsOf(n) {
		stored := storedElements(v)
		if v.Len()-stored > mostRepeats {
			return false
		}
		largest, total = max(largest, stored), total+stored
	}
	if typeOf(result).ByteSize() <= smallConstant {
		return true
	}
	growth := 2
	if is[prim.Pack](n) || is[prim.WinogradKernel](n) {
		growth = 4 // as narrow groups of a convolution need too, which fill a quarter of a vector
	}
	return result.Len() >= largest && result.Len() <= growth*total
}

// storedElements counts the elements of v that are not repeats made by broadcasting.
func storedElements(v graph.Value) int {
	if _, ok := opOf[prim.View](v); ok {
		return min(v.Len(), storedElements(v.Node().Operand(0)))
	}
	return v.Len()
}

// findFoldable marks the constants, their views, and what is worth computing from those ahead of time.
func findFoldable(u *usage) []bool {
	foldable := make([]bool, len(u.readers))
	for _, n := range u.live {
		known := !n.IsInput()
		for i := range n.NumOperands() {
			known = known && foldable[n.Operand(i).Node().ID()]
		}
		foldable[n.ID()] = known && (!computes(n) || worthFolding(n))
	}
	return foldable
}

func computes(n *graph.Node) bool {
	switch n.Op().(type) {
	case *constant.Constant, prim.View:
		return false
	default:
		return true
	}
}

// foldConstants computes what depends on constants alone. Only the results that the rest of the graph reads are kept,
// and by their derivation, so that a graph for another input shape finds them without computing anything.
func foldConstants(r *rewriter) rule {
	foldable := findFoldable(r.usage)
	needed := make([]bool, len(foldable))
	for i := len(r.live) - 1; i >= 0; i-- {
		id := r.live[i].ID()
		for _, reader := range r.readers[id] {
			needed[id] = needed[id] || reader == nil || !foldable[reader.ID()] || (!computes(reader) && needed[reader.ID()])
		}
	}
	derivations := make([]constant.Derivation, len(foldable))
	var k []byte
	return func(n *graph.Node) graph.Value {
		if !foldable[n.ID()] {
			return graph.Value{}
		}
		k = appendOpKey(k[:0], n.Op())
		for i := range n.NumOperands() {
			k = append(k, derivations[n.Operand(i).Node().ID()][:]...)
		}
		derivations[n.ID()] = sha256.Sum256(k)
		if !computes(n) || !needed[n.ID()] {
			return graph.Value{}
		}
		c, err := constant.Derive(derivations[n.ID()], func() (*constant.Constant, error) {
			c, err := evaluate(r.to.Apply(n.Op(), r.operands(n)...), r.options)
			if err == nil && is[prim.Pack](n) {
				shelveUnpacked(r.usage, n.Operand(0), c)
			}
			return c, err
		})
		switch {
		case err == nil:
			return r.to.Apply(c)
		case r.options.inBody:
			return r.decline(n, "it is left to the run, which may never reach it, because folding it fails: "+err.Error())
		default:
			return r.to.Fail("folding", err)
		}
	}
}

// evaluate runs, on the calling thread, the part of a graph that computes v from constants.
func evaluate(v graph.Value, options Options) (*constant.Constant, error) {
	g := graph.New()
	copies := map[*graph.Node]graph.Value{}
	var copyOf func(n *graph.Node) graph.Value
	copyOf = func(n *graph.Node) graph.Value {
		if _, ok := copies[n]; !ok {
			operands := n.Operands()
			for i, operand := range operands {
				operands[i] = copyOf(operand.Node())
			}
			g.SetPlace(n.Place())
			copies[n] = g.Apply(n.Op(), operands...)
		}
		return copies[n]
	}
	g.Output("", copyOf(v.Node()))
	p, err := assemble(g, nil, options)
	if err != nil {
		return nil, err
	}
	for _, c := range p.Constants {
		defer c.Release()
	}
	arena, err := offheap.Alloc(p.ArenaBytes)
	if err != nil {
		return nil, err
	}
	defer arena.Free()
	return constant.New(v.Type(), func(result *tensor.Tensor) error {
		frame := program.Frame{Program: p, Bases: []unsafe.Pointer{arena.Address(), strided.Address(result)}}
		return frame.Run(options.ctx, sched.Seat{})
	})
}

// shelveUnpacked gives up a matrix of weights that only its packed form was made from, so that a model is not held
// twice. Should another graph need the matrix itself, it is unpacked again.
func shelveUnpacked(u *usage, matrix graph.Value, packed *constant.Constant) {
	root, layout := origin(matrix)
	unpacked, ok := opOf[*constant.Constant](root)
	for v := matrix; ok && v != root; v = v.Node().Operand(0) {
		ok = u.onlyReader(v) != nil
	}
	if !ok || u.onlyReader(root) == nil || matrix.Rank() != 2 || root.Len() != matrix.Len() || shape.OverlapsItself(layout.Dims, layout.Strides) {
		return
	}
	size, panels := layout.DType.Size(), packed.Layout()
	unpacked.Shelve(func(dst unsafe.Pointer) {
		mover, width := strided.NewMover(kernels.Sets()[0], size), panels.Dims[2]
		to := strided.Matrix{Data: dst, Row: layout.Strides[0] * size, Column: layout.Strides[1] * size}
		from := packed.Hold()
		defer packed.Release()
		for panel := range panels.Dims[0] {
			src := strided.Matrix{Data: unsafe.Add(from, panel*panels.Strides[0]*size), Row: width * size, Column: size}
			mover.Copy(to.From(0, panel*width), src, layout.Dims[0], min(width, layout.Dims[1]-panel*width))
		}
	})
}
