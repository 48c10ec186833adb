package rowwise

import (
	"bytes"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/constant"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/tensor"
)

type (
	constantOp = *constant.Constant
	constants  map[constantOp]bool
)

// maxFolded is the most elements, in one row, of a value that is named by its content and not by how it comes about.
// A size taken from a shape is thus the same in every batch, although the shape is not.
const maxFolded = 8

// knownTerm returns the term of a constant, or of a small value that follows from constants.
func (f *frame) knownTerm(v graph.Value, l layout) (term, bool) {
	if !f.body.isStatic(v) {
		return term{}, false
	}
	isSmall := f.rowLen(v.Len(), l, f.length) <= maxFolded
	var t *tensor.Tensor
	var err error
	switch op := v.Node().Op().(type) {
	case constantOp:
		if f.met != nil {
			f.met[op] = true
			return term{}, true
		}
		if f.weights[op] && !isSmall && l.count == 0 {
			return newTerm("weight", op.AppendKey(nil)), true
		}
		t, err = op.Tensor()
	case prim.Reshape:
		return term{}, false
	case prim.Broadcast:
		// What is broadcast over many rows is too large to fold, so the graph of a lone row must not fold it either.
		return term{}, false
	default:
		if !isSmall {
			return term{}, false
		}
		t, err = f.body.folder.Tensor(v)
	}
	if err != nil {
		return term{}, false
	}
	return f.contentTerm(v.Node(), t, l), true
}

// contentTerm checks that every row has the same part of a known tensor, and names that part.
func (f *frame) contentTerm(n *graph.Node, t *tensor.Tensor, l layout) term {
	var data []byte
	var err error
	if !t.IsContiguous() {
		t, err = t.Clone()
	}
	if err == nil {
		data, err = t.Bytes()
	}
	if err != nil {
		return f.refuse(describe(n), "cannot be read: "+err.Error())
	}
	for _, m := range l.all() {
		stride := m.stride(t.Dims()) * t.DType().Size()
		var kept []byte
		for block := stride * f.of(m.role); len(data) > 0; data = data[block:] {
			switch {
			case m.role == tokens:
				kept = append(kept, data[:stride*f.length]...)
			case bytes.Equal(data[stride:block], data[:block-stride]):
				kept = append(kept, data[:stride]...)
			default:
				return f.refuse(describe(n), "differs from row to row")
			}
		}
		data = kept
	}
	return newTerm(t.DType().String(), data)
}
