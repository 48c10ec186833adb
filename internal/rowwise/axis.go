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
			axis = slices.IndexFunc(port.Dims, func(d graph.Dim) bool { return strings.EqualFold(d.Name, "n") || strings.EqualFold(d.Name, "b") })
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

// CheckFirstAxes refuses a model that works along a first axis that is named like time. To run each row alone would
// then cut a sequence into single steps.
func (p *Prover) CheckFirstAxes(ports []graph.Port) error {
	isOpen := func(port graph.Port) bool { return port.DType == 0 || len(port.Dims) == 0 }
	at := slices.IndexFunc(ports, func(port graph.Port) bool { return !isOpen(port) && namesTime(port.Dims[0]) })
	if at < 0 || slices.ContainsFunc(ports, isOpen) {
		return nil
	}
	const rows, size = 3, 48
	_, err := p.Batch(Sample(ports, rows, size)).Row(0)
	if obstacle, ok := errors.AsType[*Obstacle](err); ok {
		return fmt.Errorf("input %q is %s, and its first axis %q is no batch axis: %w; export the model with an axis named batch",
			ports[at].Name, ports[at].TypeString(), ports[at].Dims[0].Name, obstacle)
	}
	return nil
}
