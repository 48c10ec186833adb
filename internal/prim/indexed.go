package prim

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/tensor"
)

// IndexMap says which window of an operand each index vector picks, and how the windows are arranged in the result
// of a gather or the updates of a scatter. ops.IndexMap describes the fields.
type IndexMap struct {
	WindowAxes       []int
	CollapsedAxes    []int
	OperandBatchAxes []int
	IndicesBatchAxes []int
	IndexedAxes      []int
	IndexVectorAxis  int
}

// PositionAxes returns the axes of the indices that tell one index vector from another.
func (m IndexMap) PositionAxes(indicesRank int) []int {
	return shape.Others(indicesRank, []int{m.IndexVectorAxis})
}

// KeptAxes returns the axes of the operand that WindowAxes stand for.
func (m IndexMap) KeptAxes(operandRank int) []int {
	return shape.Others(operandRank, m.CollapsedAxes, m.OperandBatchAxes)
}

// windows returns the dims of all the windows together, given the size of one along each kept axis.
func (m IndexMap) windows(indices tensor.Type, sizes []int) []int {
	positions := shape.Pick(indices.Dims, m.PositionAxes(indices.Rank()))
	dims := make([]int, len(positions)+len(sizes))
	for i, axis := range m.WindowAxes {
		dims[axis] = sizes[i]
	}
	for i, axis := range shape.Others(len(dims), m.WindowAxes) {
		dims[axis] = positions[i]
	}
	return dims
}

func (m IndexMap) check(operand, indices tensor.Type) error {
	if !indices.DType.IsInteger() {
		return fmt.Errorf("the indices are %v, not integers", indices)
	}
	if m.IndexVectorAxis < 0 || m.IndexVectorAxis > indices.Rank() || slices.Contains(m.IndicesBatchAxes, m.IndexVectorAxis) {
		return fmt.Errorf("axis %d of %v cannot hold the index vectors", m.IndexVectorAxis, indices)
	}
	length := 1
	if m.IndexVectorAxis < indices.Rank() {
		length = indices.Dims[m.IndexVectorAxis]
	}
	if length != len(m.IndexedAxes) {
		return fmt.Errorf("the index vectors of %v have %d entries, for %d indexed axes", indices, length, len(m.IndexedAxes))
	}
	if err := cmp.Or(
		checkAxes(operand, m.CollapsedAxes, m.OperandBatchAxes), checkAxes(operand, m.IndexedAxes, m.OperandBatchAxes),
		checkAxes(indices, m.IndicesBatchAxes),
		shape.CheckAxes(len(m.PositionAxes(indices.Rank()))+len(m.WindowAxes), m.WindowAxes),
	); err != nil {
		return err
	}
	if kept := m.KeptAxes(operand.Rank()); len(kept) != len(m.WindowAxes) || !slices.IsSorted(m.WindowAxes) {
		return fmt.Errorf("the window axes %v must be in order, and one for each of the axes %v of %v", m.WindowAxes, kept, operand)
	}
	return checkPairs("batch", operand, indices, m.OperandBatchAxes, m.IndicesBatchAxes)
}

// Gather collects windows of an operand. Their starts are clamped so that they fit.
type Gather struct {
	IndexMap
	Sizes []int // of a window, along each axis of the operand
	// Checked counts a negative index from the end, and makes one out of range an error.
	Checked bool
}

func (Gather) Name() string { return "gather" }

func (op Gather) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := CheckCount(in, 2); err != nil {
		return nil, err
	}
	operand, indices := in[0], in[1]
	if err := cmp.Or(op.check(operand, indices), checkPerAxis(operand, op.Sizes)); err != nil {
		return nil, err
	}
	kept := op.KeptAxes(operand.Rank())
	dims := op.windows(indices, shape.Pick(op.Sizes, kept))
	for axis, size := range op.Sizes {
		fits := size >= 0 && size <= operand.Dims[axis]
		if !slices.Contains(kept, axis) {
			fits = size <= 1 && size >= 0 && (operand.Dims[axis] > 0 || slices.Contains(dims, 0))
		}
		if !fits {
			return nil, fmt.Errorf("a window of %s does not fit axis %d of %v", shape.Format(op.Sizes), axis, operand)
		}
	}
	return One(operand.DType, dims)
}

// Scatter combines updates into windows of its operands. Operands come first, then the indices, then the updates.
// The body takes an element of each operand and of each update. Updates are applied in the order of their index
// vectors, and an element that falls outside the operand is dropped.
type Scatter struct {
	IndexMap
	Body Expr
	// Checked counts a negative index from the end, and makes one out of range an error.
	Checked bool
	// WholeWindows drops all of a window that is partly outside, as XLA does.
	WholeWindows bool
}

func (Scatter) Name() string { return "scatter" }

// Overhangs returns how far a window can reach beyond each end of each axis and still be applied in part.
// It is nil if no window can.
func (op Scatter) Overhangs(operandRank int, updates tensor.Type) []Padding {
	sizes := op.Sizes(operandRank, updates)
	if op.Checked || op.WholeWindows || !slices.ContainsFunc(op.IndexedAxes, func(axis int) bool { return sizes[axis] > 1 }) {
		return nil
	}
	margins := make([]Padding, operandRank)
	for _, axis := range op.IndexedAxes {
		reach := max(sizes[axis]-1, 0)
		margins[axis] = Padding{Low: reach, High: reach}
	}
	return margins
}

// Sizes returns the size of a window along each axis of the operand.
func (op Scatter) Sizes(operandRank int, updates tensor.Type) []int {
	sizes := slices.Repeat([]int{1}, operandRank)
	for i, axis := range op.KeptAxes(operandRank) {
		sizes[axis] = updates.Dims[op.WindowAxes[i]]
	}
	return sizes
}

func (op Scatter) Infer(in []tensor.Type) ([]tensor.Type, error) {
	n := max(len(op.Body.Results), 1)
	if err := CheckCount(in, 2*n+1); err != nil {
		return nil, err
	}
	operands, indices, updates := in[:n], in[n], in[n+1:]
	if err := cmp.Or(CheckSameDims(operands...), CheckSameDims(updates...), op.check(operands[0], indices),
		checkAxes(updates[0], op.WindowAxes)); err != nil {
		return nil, err
	}
	for i, operand := range operands {
		if err := CheckSameDType(operand, updates[i]); err != nil {
			return nil, err
		}
	}
	if want := op.windows(indices, shape.Pick(updates[0].Dims, op.WindowAxes)); !slices.Equal(updates[0].Dims, want) {
		return nil, fmt.Errorf("the updates are %v, but the indices %v call for dims %s", updates[0], indices, shape.Format(want))
	}
	sizes := op.Sizes(operands[0].Rank(), updates[0])
	for _, axis := range op.KeptAxes(operands[0].Rank()) {
		if sizes[axis] > operands[0].Dims[axis] {
			return nil, fmt.Errorf("a window of %s does not fit axis %d of %v", shape.Format(sizes), axis, operands[0])
		}
	}
	return slices.Clone(operands), op.Body.checkResults(DTypes(slices.Concat(operands, updates)), DTypes(operands))
}

func checkWindow(x tensor.Type, sizes []int, starts []tensor.Type) error {
	if err := checkPerAxis(x, sizes); err != nil {
		return err
	}
	if len(starts) != x.Rank() {
		return fmt.Errorf("%v needs %d starts, not %d", x, x.Rank(), len(starts))
	}
	for axis, start := range starts {
		if start.Rank() != 0 || !start.DType.IsInteger() {
			return fmt.Errorf("start %d is %v, not an integer scalar", axis, start)
		}
		if sizes[axis] < 0 || sizes[axis] > x.Dims[axis] {
			return fmt.Errorf("a window of %s does not fit axis %d of %v", shape.Format(sizes), axis, x)
		}
	}
	return nil
}

// DynamicSlice takes a window of its first operand, at the starts that the others give, clamped so that it fits.
type DynamicSlice struct{ Sizes []int }

func (DynamicSlice) Name() string { return "dynamic_slice" }

func (op DynamicSlice) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if err := CheckCount(in, 1+len(op.Sizes)); err != nil {
		return nil, err
	}
	return withDims(in[:1], op.Sizes), checkWindow(in[0], op.Sizes, in[1:])
}

// DynamicUpdateSlice replaces a window of its first operand by its second, at starts as for [DynamicSlice].
type DynamicUpdateSlice struct{}

func (DynamicUpdateSlice) Name() string { return "dynamic_update_slice" }

func (DynamicUpdateSlice) Infer(in []tensor.Type) ([]tensor.Type, error) {
	if len(in) < 2 {
		return nil, CheckCount(in, 2)
	}
	return slices.Clone(in[:1]), cmp.Or(CheckSameDType(in[:2]...), checkWindow(in[0], in[1].Dims, in[2:]))
}
