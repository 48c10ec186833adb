package cell

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// Content appends bytes that only a cell of the same type with the same value gives, however its column is sliced or
// encoded. Resume records hold digests of them, so they must never change.
type Content func(b []byte, row int) []byte

// ContentOf returns the function for the cells of a column.
func ContentOf(column arrow.Array) Content {
	if stored, ok := storedBytes(column, 0, column.Len()); ok {
		width := len(stored) / column.Len()
		return func(b []byte, i int) []byte { return append(append(b, 1), stored[i*width:][:width]...) }
	}
	return func(b []byte, i int) []byte { return appendContent(b, column, i) }
}

func appendContent(b []byte, column arrow.Array, i int) []byte {
	if column.IsNull(i) || column.DataType().ID() == arrow.NULL {
		return append(b, 0)
	}
	if stored, ok := storedBytes(column, i, i+1); ok {
		return append(append(b, 1), stored...)
	}
	switch c := column.(type) {
	case *tensorColumn:
		return appendContent(b, c.Array, i)
	case *array.Dictionary:
		return appendContent(b, c.Dictionary(), c.GetValueIndex(i))
	case array.ExtensionArray:
		return appendContent(b, c.Storage(), i)
	case array.ListLike:
		start, end := c.ValueOffsets(i)
		return appendList(b, c.ListValues(), int(start), int(end))
	case interface {
		NumField() int
		Field(int) arrow.Array
	}:
		b = append(b, 1)
		for k := range c.NumField() {
			b = appendContent(b, c.Field(k), i)
		}
		return b
	case interface{ Value(int) []byte }:
		return appendSized(b, c.Value(i))
	default: // text and booleans
		return appendSized(b, column.ValueStr(i))
	}
}

func appendSized[T string | []byte](b []byte, value T) []byte {
	return append(binary.AppendUvarint(append(b, 1), uint64(len(value))), value...)
}

func appendList(b []byte, values arrow.Array, start, end int) []byte {
	if stored, ok := storedBytes(values, start, end); ok {
		return appendSized(b, stored)
	}
	b = binary.AppendUvarint(append(b, 2), uint64(end-start))
	for i := start; i < end; i++ {
		b = appendContent(b, values, i)
	}
	return b
}

// storedBytes returns the memory of some cells, if they are numbers, dates or times, and none is null.
func storedBytes(column arrow.Array, start, end int) (stored []byte, ok bool) {
	id := column.DataType().ID()
	if start == end || id == arrow.BOOL || !arrow.IsPrimitive(id) && !arrow.IsDecimal(id) {
		return nil, false
	}
	for i := start; i < end && column.NullN() > 0; i++ {
		if column.IsNull(i) {
			return nil, false
		}
	}
	data, width := column.Data(), column.DataType().(arrow.FixedWidthDataType).Bytes()
	return data.Buffers()[1].Bytes()[(data.Offset()+start)*width : (data.Offset()+end)*width], true
}
