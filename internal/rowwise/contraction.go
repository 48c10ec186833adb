package rowwise

import (
	"bytes"
	"slices"

	"github.com/plait-go/plait/internal/key"
)

// contraction is a transpose of one operand, or a dot of two, as the equation of an einsum without axes of size 1.
// Einsums choose their transposes and the sides of their dots by size, and so choose otherwise for a lone row.
// Joining each dot with the transposes around it gives all those choices one term.
type contraction struct {
	operands []factor
	dims     []int // of the result
}

// factor is an operand of a contraction, with the labels of a [wiring].
type factor struct {
	term         term
	dims, labels []int
}

func withoutOnes(dims []int) []int {
	return slices.DeleteFunc(slices.Clone(dims), func(size int) bool { return size == 1 })
}

// contractionTerm takes operands and dims that may still have axes of size 1.
func (w *walk) contractionTerm(operands []factor, dims []int) term {
	c := contraction{dims: withoutOnes(dims)}
	for _, x := range operands {
		squeezed := factor{term: x.term, dims: withoutOnes(x.dims)}
		for axis, label := range x.labels {
			if x.dims[axis] == 1 {
				continue
			}
			if label < consumed {
				label = len(withoutOnes(dims[:label]))
			}
			squeezed.labels = append(squeezed.labels, label)
		}
		// A transpose joins whatever reads it, and a dot joins a transpose that reads it.
		if inner, ok := w.contractions[x.term]; ok && slices.Equal(inner.dims, squeezed.dims) && min(len(inner.operands), len(operands)) == 1 {
			c.operands = append(c.operands, relabelled(inner.operands, squeezed.labels)...)
		} else {
			c.operands = append(c.operands, squeezed)
		}
	}
	if len(c.operands) == 1 && slices.IsSorted(c.operands[0].labels) {
		return c.operands[0].term
	}
	swapped := slices.Clone(c.operands)
	slices.Reverse(swapped)
	t := newTerm("contraction", slices.MinFunc([][]byte{equationOf(c.operands), equationOf(swapped)}, bytes.Compare))
	if w.contractions == nil {
		w.contractions = map[term]contraction{}
	}
	w.contractions[t] = c
	return t
}

// relabelled gives the axes of a contraction's result other labels.
func relabelled(operands []factor, labels []int) []factor {
	operands = slices.Clone(operands)
	for i, x := range operands {
		operands[i].labels = slices.Clone(x.labels)
		for axis, label := range x.labels {
			if label < consumed {
				operands[i].labels[axis] = labels[label]
			}
		}
	}
	return operands
}

// equationOf numbers the summed axes in the order in which they appear.
func equationOf(operands []factor) (equation []byte) {
	var summed []int
	for _, x := range operands {
		labels := slices.Clone(x.labels)
		for axis, label := range labels {
			if label < consumed {
				continue
			}
			if !slices.Contains(summed, label) {
				summed = append(summed, label)
			}
			labels[axis] = consumed + slices.Index(summed, label)
		}
		equation = key.AppendInts(key.AppendInts(append(equation, x.term[:]...), x.dims...), labels...)
	}
	return equation
}
