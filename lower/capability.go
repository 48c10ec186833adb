package lower

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/plait-go/plait/internal/cpu"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/tensor"
)

// Level says how an op does something.
type Level uint8

// The levels, from worst to best.
const (
	// Unsupported is refused with an error.
	Unsupported Level = iota
	// FallbackCopy works, by way of a copy of a whole operand or result.
	FallbackCopy
	// Native works on the caller's memory.
	Native
)

func (l Level) String() string {
	return [...]string{"Unsupported", "FallbackCopy", "Native"}[min(l, Native)]
}

// Axis is something that a caller may need of an op.
type Axis uint8

// The axes of the capability table.
const (
	// OwnedResult is computing a new contiguous result.
	OwnedResult Axis = iota
	// StridedInput is reading operands with any strides.
	StridedInput
	// GivenOutput is writing into the caller's contiguous tensor.
	GivenOutput
	// StridedOutput is writing into a view with any strides.
	StridedOutput
	// Accumulate is adding to what the result holds: see [Op.Accumulating].
	Accumulate

	axisCount
)

// Axes returns every axis.
func Axes() []Axis { return []Axis{OwnedResult, StridedInput, GivenOutput, StridedOutput, Accumulate} }

func (a Axis) String() string {
	return [...]string{"owned result", "strided input", "given output", "strided output", "accumulate", "no axis"}[min(a, axisCount)]
}

// Capability is a row of the table.
type Capability struct {
	Op     string
	DType  tensor.DType // of the operands, other than indices and conditions
	Output tensor.DType // of the first result, or zero if the op is not defined on DType
	levels [axisCount]Level
}

// Level returns the level on an axis.
func (c Capability) Level(a Axis) Level {
	if a >= axisCount {
		return Unsupported
	}
	return c.levels[a]
}

// Table says what the native plans can do. It is derived by compiling a plan for each of its cells.
type Table struct {
	backend string
	rows    []Capability
}

var capabilities = sync.OnceValues(func() (*Table, error) {
	target, err := plan.Active()
	if err != nil {
		return nil, err
	}
	t := &Table{backend: "plait-cpu-" + target.InstructionSet()}
	for _, p := range cpu.Probes() {
		for _, dtype := range tensor.DTypes() {
			t.rows = append(t.rows, capabilityOf(p, target, dtype))
		}
	}
	return t, nil
})

// Capabilities returns the table for this machine.
func Capabilities() (*Table, error) { return capabilities() }

// Backend identifies the kernels that the table is of, as plait-cpu-avx2 does.
func (t *Table) Backend() string { return t.backend }

// Rows returns a row for each op and dtype.
func (t *Table) Rows() []Capability { return slices.Clone(t.rows) }

// Lookup returns the row of an op and a dtype. An unknown op is unsupported on every axis.
func (t *Table) Lookup(op string, dtype tensor.DType) Capability {
	if i := slices.IndexFunc(t.rows, func(c Capability) bool { return c.Op == op && c.DType == dtype }); i >= 0 {
		return t.rows[i]
	}
	return Capability{Op: op, DType: dtype}
}

// Require returns a [CapabilityError] unless an op reaches a level on an axis.
func (t *Table) Require(op string, dtype tensor.DType, axis Axis, least Level) error {
	if t == nil {
		return errors.New("the table is nil")
	}
	if have := t.Lookup(op, dtype).Level(axis); have < least {
		return &CapabilityError{t.backend, op, dtype, axis, have, least}
	}
	return nil
}

// CapabilityError reports a level that an op does not reach. It matches [errors.ErrUnsupported].
type CapabilityError struct {
	Backend, Op string
	DType       tensor.DType
	Axis        Axis
	Have, Want  Level
}

func (e *CapabilityError) Error() string {
	return fmt.Sprintf("%s: %s on %v is %v for %v, not %v", e.Backend, e.Op, e.DType, e.Have, e.Axis, e.Want)
}

func (e *CapabilityError) Unwrap() error { return errors.ErrUnsupported }

// cell is the plan that one cell of the table stands for.
type cell struct {
	op                Op
	results, operands []tensor.Layout
}

// laidOut returns contiguous layouts, or column-major ones with gaps, in which no axis has a stride of 1.
func laidOut(types []tensor.Type, strided bool) []tensor.Layout {
	layouts := make([]tensor.Layout, len(types))
	for i, t := range types {
		layouts[i] = t.RowMajor()
		for axis := 0; axis < t.Rank() && strided; axis++ {
			layouts[i].Strides[axis] = 2 * shape.Count(t.Dims[:axis])
		}
	}
	return layouts
}

func operandTypes(p plan.Probe, dtype tensor.DType) []tensor.Type {
	types := slices.Clone(p.Operands)
	for i := range types {
		types[i].DType = cmp.Or(types[i].DType, dtype)
	}
	return types
}

func cellOf(p plan.Probe, dtype tensor.DType, axis Axis) (cell, error) {
	operands := operandTypes(p, dtype)
	results, err := Nary(p.Build).Results(operands...)
	c := cell{Nary(p.Build), laidOut(results, axis == StridedOutput), laidOut(operands, axis == StridedInput)}
	if axis == Accumulate {
		c.op = c.op.Accumulating()
	}
	return c, err
}

func capabilityOf(p plan.Probe, t plan.Target, dtype tensor.DType) Capability {
	row := Capability{Op: p.Name, DType: dtype}
	for _, axis := range Axes() {
		c, err := cellOf(p, dtype, axis)
		if err != nil {
			return row
		}
		row.Output = c.results[0].DType
		op, _ := c.op.trace(operandTypes(p, dtype)) // the cell has traced it
		compiled, err := cpu.Compile(t, op, c.results, c.operands)
		if err != nil {
			continue
		}
		copiesOperand, copies := compiled.Copies()
		if axis == StridedInput {
			copies = copiesOperand
		}
		row.levels[axis] = Native
		if copies {
			row.levels[axis] = FallbackCopy
		}
	}
	return row
}
