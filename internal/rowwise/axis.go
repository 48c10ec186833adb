package rowwise

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/tensor"
)

func namesBatch(d graph.Dim) bool {
	name := strings.ToLower(d.Name)
	return strings.Contains(name, "batch") || name == "bs" || name == "bsz"
}

// namesRows also takes the short names that count rows unless something says otherwise.
func namesRows(d graph.Dim) bool {
	return namesBatch(d) || slices.Contains([]string{"n", "b", "rows"}, strings.ToLower(d.Name))
}

func namesTime(d graph.Dim) bool {
	name := strings.ToLower(d.Name)
	contains := func(word string) bool { return strings.Contains(name, word) }
	isPlural := strings.HasSuffix(name, "sequences") || strings.HasSuffix(name, "seqs")
	return name == "t" || !isPlural && !namesBatch(d) && slices.ContainsFunc([]string{"time", "seq", "step", "frames", "len"}, contains)
}

// RowAxes returns the axis that counts rows in each input and output. It is the first, unless the names of the axes say
// otherwise, as they do in [time, batch, features], or in a recurrent state [2, n, hidden] beside an input [n, time].
func RowAxes(inputs, outputs []graph.Port) (ofInputs, ofOutputs []int) {
	names := map[string]bool{} // of the axes that count rows
	for _, port := range inputs {
		axis := slices.IndexFunc(port.Dims, namesBatch)
		if axis < 0 && len(port.Dims) > 0 && namesTime(port.Dims[0]) {
			axis = slices.IndexFunc(port.Dims, namesRows)
		}
		axis = max(axis, 0)
		if len(port.Dims) > 0 && port.Dims[axis].Name != "" {
			names[port.Dims[axis].Name] = true
		}
		ofInputs = append(ofInputs, axis)
	}
	byName := func(port graph.Port) int {
		return max(0, slices.IndexFunc(port.Dims, func(d graph.Dim) bool { return names[d.Name] }))
	}
	for i, port := range inputs {
		if ofInputs[i] == 0 && len(port.Dims) > 0 && port.Dims[0].Size >= 0 {
			ofInputs[i] = byName(port)
		}
	}
	isMoved := slices.ContainsFunc(ofInputs, func(axis int) bool { return axis > 0 })
	for _, port := range outputs {
		axis := 0
		if isMoved || len(port.Dims) > 0 && port.Dims[0].Size >= 0 {
			axis = byName(port)
		}
		ofOutputs = append(ofOutputs, axis)
	}
	return ofInputs, ofOutputs
}

// Sample returns inputs for ports of known rank, with some number of rows and some size for each other free axis.
func Sample(ports []graph.Port, rows, size int) []Input {
	inputs := make([]Input, len(ports))
	for i, port := range ports {
		dims := []int{rows}
		for _, d := range port.Dims[1:] {
			if d.Size < 0 {
				d.Size = size
			}
			dims = append(dims, d.Size)
		}
		inputs[i] = Input{Name: port.Name, Type: tensor.Type{DType: port.DType, Dims: dims}}
	}
	return inputs
}

// CheckFirstAxes refuses a model that works along a first axis that does not seem to count rows: one that is named like
// time, or that is not named like rows and stands before a free axis that the model does keep apart. To run each row
// alone would then cut a sequence into single steps.
func (p *Prover) CheckFirstAxes(ports []graph.Port) error {
	if slices.ContainsFunc(ports, func(port graph.Port) bool { return port.DType == 0 || len(port.Dims) == 0 }) {
		return nil
	}
	const rows, size = 3, 48
	for _, port := range ports {
		first := port.Dims[0]
		if first.Size >= 0 || !namesTime(first) && (namesRows(first) || !hasFreeSecondAxis(port)) {
			continue
		}
		_, err := p.Batch(Sample(ports, rows, size)).Row(0)
		obstacle, ok := errors.AsType[*Obstacle](err)
		if ok && (namesTime(first) || p.keepsSecondAxesApart(ports, rows, size)) {
			return fmt.Errorf("input %q is %s, and its first axis %v is no batch axis: %w; export the model with an axis named batch",
				port.Name, port.TypeString(), first, obstacle)
		}
	}
	return nil
}

func hasFreeSecondAxis(port graph.Port) bool { return len(port.Dims) > 1 && port.Dims[1].Size < 0 }

// keepsSecondAxesApart reports whether rows along the free second axes would reach every output without being mixed.
func (p *Prover) keepsSecondAxesApart(ports []graph.Port, firstSize, rows int) bool {
	g, err := p.build(Types(Sample(ports, firstSize, rows)))
	if err != nil {
		return false
	}
	arguments := make([]layout, len(ports))
	for i, port := range ports {
		if hasFreeSecondAxis(port) {
			arguments[i] = arguments[i].with(mark{1, 1, oneRow})
		}
	}
	b := newBody(g, sizes{rows: rows}, arguments)
	f := (&walk{sizes: b.sizes, met: constants{}}).newFrame(b, 0)
	f.argumentTerm = func(int, layout) term { return term{} }
	for _, v := range g.Results() {
		if b.traced(v).count != 1 {
			return false
		}
		f.termOf(v, b.traced(v))
	}
	return f.err == nil
}
