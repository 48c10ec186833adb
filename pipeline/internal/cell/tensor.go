package cell

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
)

// Arrow's extension types for tensors. Its Go library knows neither, and gives their flat storage.
const (
	fixedTensor    = "arrow.fixed_shape_tensor"
	variableTensor = "arrow.variable_shape_tensor"
)

// Extension returns the name and the parameters of a field's extension type, whether or not that is registered.
func Extension(f arrow.Field) (name, parameters string) {
	if t, ok := f.Type.(arrow.ExtensionType); ok {
		return t.ExtensionName(), t.Serialize()
	}
	name, _ = f.Metadata.GetValue(ipc.ExtensionTypeKeyName)
	parameters, _ = f.Metadata.GetValue(ipc.ExtensionMetadataKeyName)
	return name, parameters
}

// tensorType is the parameters of either. Axis i of a tensor is axis Permutation[i] of its row-major storage.
type tensorType struct {
	Shape       []int `json:"shape"` // of the storage
	Permutation []int `json:"permutation"`
}

// TensorLayout spells the shape and the permutation that a field declares. It is empty for a vector, and if there is none.
func TensorLayout(f arrow.Field) string {
	name, parameters := Extension(f)
	var t tensorType
	_ = json.Unmarshal([]byte(parameters), &t) // damage is reported with the first cell
	switch {
	case name != fixedTensor && name != variableTensor:
		return ""
	case !slices.IsSorted(t.Permutation):
		return fmt.Sprintf("of shape %v and permutation %v", t.Shape, t.Permutation)
	case len(t.Shape) > 1:
		return fmt.Sprintf("of shape %v", t.Shape)
	default:
		return ""
	}
}

// tensorColumn is a column whose cells are tensors.
type tensorColumn struct {
	arrow.Array
	tensorType
	elements array.ListLike
	shapes   array.ListLike // if each row has its own
	err      error
}

// listColumn and structColumn have children that may be tensors.
type (
	listColumn struct {
		array.ListLike
		values arrow.Array
	}
	structColumn struct {
		*array.Struct
		fields []arrow.Array
	}
)

func (c listColumn) ListValues() arrow.Array { return c.values }

func (c structColumn) Field(i int) arrow.Array { return c.fields[i] }

// Shaped returns a view of a column in which a [Decoder] and [JSON] see the tensors that its field declares.
func Shaped(f arrow.Field, column arrow.Array) arrow.Array {
	if name, parameters := Extension(f); name == fixedTensor || name == variableTensor {
		return newTensorColumn(column, parameters)
	}
	switch c := column.(type) {
	case array.ListLike:
		return listColumn{c, Shaped(f.Type.(arrow.ListLikeType).ElemField(), c.ListValues())}
	case *array.Struct:
		fields := make([]arrow.Array, c.NumField())
		for i := range fields {
			fields[i] = Shaped(f.Type.(*arrow.StructType).Field(i), c.Field(i))
		}
		return structColumn{c, fields}
	default:
		return column
	}
}

func newTensorColumn(column arrow.Array, parameters string) *tensorColumn {
	t, storage := &tensorColumn{Array: column}, column
	if extension, ok := column.(array.ExtensionArray); ok {
		storage = extension.Storage()
	}
	if pair, ok := storage.(*array.Struct); ok && pair.NumField() == 2 {
		storage = pair.Field(0)
		t.shapes, _ = pair.Field(1).(array.ListLike)
	}
	t.elements, _ = storage.(array.ListLike)
	if t.elements == nil || parameters != "" && json.Unmarshal([]byte(parameters), &t.tensorType) != nil {
		t.err = fmt.Errorf("its tensor type is damaged: %s, stored as %v", quote(parameters), column.DataType())
	}
	return t
}

// view is a tensor among the values of a column.
type view struct {
	values        arrow.Array
	start         int
	dims, strides []int
}

// row returns the i-th slice along the first axis.
func (v view) row(i int) view {
	return view{v.values, v.start + i*v.strides[0], v.dims[1:], v.strides[1:]}
}

func (t *tensorColumn) shapeAt(i int) (shape []int) {
	if t.shapes == nil {
		return t.Shape
	}
	if sizes, ok := t.shapes.ListValues().(*array.Int32); ok {
		start, end := t.shapes.ValueOffsets(i)
		for _, size := range sizes.Int32Values()[start:end] {
			shape = append(shape, int(size))
		}
	}
	return shape
}

func (t *tensorColumn) at(i int) (view, error) {
	if t.err != nil {
		return view{}, t.err
	}
	start, end := t.elements.ValueOffsets(i)
	shape, count := t.shapeAt(i), 1.0 // a float cannot overflow
	strides := make([]int, len(shape))
	for axis, size := range slices.Backward(shape) {
		strides[axis] = int(count)
		count *= float64(max(size, 0))
	}
	if count != float64(end-start) {
		return view{}, fmt.Errorf("its tensor of shape %v has %d values", shape, end-start)
	}
	if t.Permutation == nil {
		return view{t.elements.ListValues(), int(start), shape, strides}, nil
	}
	v := view{values: t.elements.ListValues(), start: int(start)}
	for k, axis := range t.Permutation {
		if len(t.Permutation) != len(shape) || axis < 0 || axis >= len(shape) || slices.Contains(t.Permutation[:k], axis) {
			return view{}, fmt.Errorf("its tensor of shape %v cannot have the permutation %v", shape, t.Permutation)
		}
		v.dims, v.strides = append(v.dims, shape[axis]), append(v.strides, strides[axis])
	}
	if len(v.dims) != len(shape) {
		return view{}, errors.New("its tensor's permutation is empty")
	}
	return v, nil
}

func (d *Decoder) tensor(t *tensorColumn, i, depth int) error {
	v, err := t.at(i)
	switch {
	case err != nil:
		return err
	case d.Flat && depth == 0 && slices.IsSorted(t.Permutation):
		return d.value(t.elements, i, depth)
	default:
		return d.view(v, depth)
	}
}

func (d *Decoder) view(v view, depth int) error {
	switch {
	case len(v.dims) == 0:
		return d.value(v.values, v.start, depth)
	case len(v.dims) == 1 && v.strides[0] == 1:
		return d.list(v.values, v.start, v.start+v.dims[0], depth)
	}
	err := d.axis(depth, v.dims[0])
	for i := 0; i < v.dims[0] && err == nil; i++ {
		err = d.view(v.row(i), depth+1)
	}
	return err
}
