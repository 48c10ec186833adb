package table

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/plait-go/plait/pipeline/internal/cell"
)

// storedFields returns those of the Arrow schema that a Parquet file's writer put in it, if it did.
func storedFields(r *file.Reader) []arrow.Field {
	stored := r.MetaData().KeyValueMetadata().FindValue("ARROW:schema")
	if stored == nil {
		return nil
	}
	schema, err := ipc.NewReader(base64.NewDecoder(base64.RawStdEncoding, strings.NewReader(strings.TrimRight(*stored, "="))))
	if err != nil {
		return nil // the library has read the same bytes, and judged them
	}
	defer schema.Release()
	return schema.Schema().Fields()
}

// withStoredExtensions gives fields, at every depth, the extension types that they were written with. The library
// drops some, such as those that it does not know from the elements of lists.
func withStoredExtensions(fields, stored []arrow.Field) []arrow.Field {
	if len(fields) != len(stored) {
		return fields
	}
	fields = slices.Clone(fields)
	for i, f := range fields {
		if name, _ := cell.Extension(stored[i]); name != "" && f.Type.ID() != arrow.EXTENSION {
			fields[i].Metadata = extensionMetadata(stored[i])
		}
		origin, ok := stored[i].Type.(arrow.NestedType)
		if !ok {
			continue
		}
		switch t := f.Type.(type) {
		case *arrow.ListType:
			fields[i].Type = arrow.ListOfField(withStoredExtensions(t.Fields(), origin.Fields())[0])
		case *arrow.LargeListType:
			fields[i].Type = arrow.LargeListOfField(withStoredExtensions(t.Fields(), origin.Fields())[0])
		case *arrow.FixedSizeListType:
			fields[i].Type = arrow.FixedSizeListOfField(t.Len(), withStoredExtensions(t.Fields(), origin.Fields())[0])
		case *arrow.StructType:
			fields[i].Type = arrow.StructOf(withStoredExtensions(t.Fields(), origin.Fields())...)
		}
	}
	return fields
}

// extensionMetadata returns the metadata that names a field's extension type, if it has one.
func extensionMetadata(f arrow.Field) arrow.Metadata {
	name, parameters := cell.Extension(f)
	if name == "" {
		return arrow.Metadata{}
	}
	return arrow.NewMetadata([]string{ipc.ExtensionTypeKeyName, ipc.ExtensionMetadataKeyName}, []string{name, parameters})
}
