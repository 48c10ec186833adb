package cell

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// JSON spells cells. Arrow's own spelling loses the digits of decimals and halves, and the shapes of tensors.
type JSON struct {
	bytes.Buffer
	encoder *json.Encoder
}

// Object writes row i of some columns from [Shaped], under the names of their fields.
func (j *JSON) Object(fields []arrow.Field, columns []arrow.Array, i int) error {
	return j.sequence('{', '}', len(columns), func(k int) error {
		_ = j.plain(fields[k].Name) // a string always encodes
		j.WriteByte(':')
		if err := j.cell(columns[k], i); err != nil {
			return fmt.Errorf("column %q: %w", fields[k].Name, err)
		}
		return nil
	})
}

func (j *JSON) sequence(open, end byte, count int, item func(k int) error) error {
	j.WriteByte(open)
	for k := range count {
		if k > 0 {
			j.WriteByte(',')
		}
		if err := item(k); err != nil {
			return err
		}
	}
	return j.WriteByte(end)
}

func (j *JSON) cell(column arrow.Array, i int) error {
	if column.IsNull(i) {
		return j.plain(nil)
	}
	switch c := column.(type) {
	case *array.Float32:
		return j.float(c.Value(i))
	case *array.Float16:
		return j.float(halfAt(c, i))
	case *array.Decimal32, *array.Decimal64, *array.Decimal128, *array.Decimal256:
		return j.plain(decimalAt(c, i))
	case *array.Dictionary:
		return j.cell(Shaped(arrow.Field{Type: c.Dictionary().DataType()}, c.Dictionary()), c.GetValueIndex(i))
	case *tensorColumn:
		v, err := c.at(i)
		if err != nil {
			return err
		}
		return j.view(v)
	case listColumn:
		start, end := c.ValueOffsets(i)
		return j.sequence('[', ']', int(end-start), func(k int) error { return j.cell(c.values, int(start)+k) })
	case structColumn:
		return j.Object(c.DataType().(*arrow.StructType).Fields(), c.fields, i)
	default:
		return j.plain(column.GetOneForMarshal(i))
	}
}

func (j *JSON) view(v view) error {
	if len(v.dims) == 0 {
		return j.cell(v.values, v.start)
	}
	return j.sequence('[', ']', v.dims[0], func(k int) error { return j.view(v.row(k)) })
}

func (j *JSON) float(f float32) error {
	if wide := float64(f); math.IsNaN(wide) || math.IsInf(wide, 0) {
		return j.plain(strconv.FormatFloat(wide, 'g', -1, 32))
	}
	return j.plain(f)
}

func (j *JSON) plain(value any) error {
	if j.encoder == nil {
		j.encoder = json.NewEncoder(&j.Buffer)
		j.encoder.SetEscapeHTML(false)
	}
	if err := j.encoder.Encode(value); err != nil {
		return err
	}
	j.Truncate(j.Len() - 1) // the encoder ends each value with a line break
	return nil
}
