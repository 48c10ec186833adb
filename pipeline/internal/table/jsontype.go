package table

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/plait-go/plait/pipeline/internal/cell"
)

// Objects with more keys, and values that nest deeper, are kept as their JSON text.
const (
	maxFields = 256
	maxDepth  = 16
)

// jsonType is the narrowest type that holds all the values it has seen, exactly. Text holds any.
type jsonType struct {
	id      arrow.Type
	long    bool // an integer was seen that a float64 would round
	element *jsonType
	fields  map[string]*jsonType
}

func isNull(value json.RawMessage) bool { return value == nil || value[0] == 'n' }

// decode is for values that are known to be valid JSON of the right kind.
func decode[T any](value json.RawMessage) (decoded T) {
	_ = json.Unmarshal(value, &decoded)
	return decoded
}

func (t *jsonType) admit(value json.RawMessage, depth int) {
	if isNull(value) || t.id == arrow.STRING {
		return
	}
	id := arrow.STRING
	switch c := value[0]; {
	case c == '"', depth > maxDepth:
	case c == 't', c == 'f':
		id = arrow.BOOL
	case c == '[':
		if id = arrow.LIST; t.element == nil {
			t.element = &jsonType{}
		}
		for _, item := range decode[[]json.RawMessage](value) {
			t.element.admit(item, depth+1)
		}
	case c == '{':
		if t.admitFields(value, depth); len(t.fields) <= maxFields {
			id = arrow.STRUCT
		}
	case bytes.ContainsAny(value, ".eE"):
		if cell.FitsFloat64(string(value)) {
			id = arrow.FLOAT64
		}
	default:
		if n, err := strconv.ParseInt(string(value), 10, 64); err == nil {
			id, t.long = arrow.INT64, t.long || n > 1<<53 || n < -1<<53
		}
	}
	isNumber := func(id arrow.Type) bool { return id == arrow.INT64 || id == arrow.FLOAT64 }
	switch {
	case t.id == arrow.NULL, t.id == id:
		t.id = id
	case isNumber(t.id) && isNumber(id) && !t.long:
		t.id = arrow.FLOAT64
	default:
		t.id = arrow.STRING
	}
}

func (t *jsonType) admitFields(object json.RawMessage, depth int) {
	if t.fields == nil {
		t.fields = map[string]*jsonType{}
	}
	for key, value := range decode[map[string]json.RawMessage](object) {
		if t.fields[key] == nil {
			t.fields[key] = &jsonType{}
		}
		t.fields[key].admit(value, depth+1)
	}
}

func (t *jsonType) arrow() arrow.DataType {
	switch {
	case t.id == arrow.BOOL:
		return arrow.FixedWidthTypes.Boolean
	case t.id == arrow.INT64:
		return arrow.PrimitiveTypes.Int64
	case t.id == arrow.FLOAT64:
		return arrow.PrimitiveTypes.Float64
	case t.id == arrow.LIST:
		return arrow.ListOf(t.element.arrow())
	case t.id == arrow.STRUCT && len(t.fields) > 0:
		var fields []arrow.Field
		for _, key := range slices.Sorted(maps.Keys(t.fields)) {
			fields = append(fields, arrow.Field{Name: key, Type: t.fields[key].arrow(), Nullable: true})
		}
		return arrow.StructOf(fields...)
	default:
		return arrow.BinaryTypes.String
	}
}

// appendJSON appends a value that the builder's type has admitted.
func appendJSON(b array.Builder, value json.RawMessage) {
	if isNull(value) {
		b.AppendNull()
		return
	}
	switch b := b.(type) {
	case *array.BooleanBuilder:
		b.Append(decode[bool](value))
	case *array.Int64Builder:
		b.Append(decode[int64](value))
	case *array.Float64Builder:
		b.Append(decode[float64](value))
	case *array.ListBuilder:
		b.Append(true)
		for _, item := range decode[[]json.RawMessage](value) {
			appendJSON(b.ValueBuilder(), item)
		}
	case *array.StructBuilder:
		b.Append(true)
		values := decode[map[string]json.RawMessage](value)
		for i, field := range b.Type().(*arrow.StructType).Fields() {
			appendJSON(b.FieldBuilder(i), values[field.Name])
		}
	case *array.StringBuilder:
		if value[0] == '"' {
			b.Append(decode[string](value))
		} else {
			b.Append(string(value))
		}
	}
}
