package pipeline

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/plait-go/plait/pipeline/internal/cell"
)

// Format is how a [Folder] stores parts.
type Format string

// The formats.
const (
	Parquet   Format = "parquet"
	JSONLines Format = "jsonl"
)

type rowWriter interface {
	Write(arrow.RecordBatch) error
	Close() error
}

func newRowWriter(format Format, schema *arrow.Schema, w io.Writer) (rowWriter, error) {
	if format == JSONLines {
		return jsonWriter{w}, nil
	}
	// A model's floats hardly ever repeat, so a dictionary would only cost time.
	properties := parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy), parquet.WithDictionaryDefault(false))
	// Only the stored schema tells readers that a list has a fixed size.
	file, err := pqarrow.NewFileWriter(schema, w, properties, pqarrow.NewArrowWriterProperties(pqarrow.WithStoreSchema()))
	return parquetWriter{file}, err
}

// parquetWriter turns the library's panics on a failed write into errors.
type parquetWriter struct{ file *pqarrow.FileWriter }

func (w parquetWriter) Write(rows arrow.RecordBatch) (err error) {
	defer recoverInto(&err)
	return w.file.Write(rows)
}

func (w parquetWriter) Close() (err error) {
	defer recoverInto(&err)
	return w.file.Close()
}

func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
}

// jsonWriter keeps the order of the columns, which Arrow's own does not.
type jsonWriter struct{ w io.Writer }

func (w jsonWriter) Write(rows arrow.RecordBatch) error {
	fields, columns := rows.Schema().Fields(), slices.Clone(rows.Columns())
	for k, column := range columns {
		columns[k] = cell.Shaped(fields[k], column)
	}
	var line cell.JSON
	for i := range int(rows.NumRows()) {
		line.Reset()
		if err := line.Object(fields, columns, i); err != nil {
			return err
		}
		line.WriteByte('\n')
		if _, err := w.w.Write(line.Bytes()); err != nil {
			return err
		}
	}
	return nil
}

func (jsonWriter) Close() error { return nil }

func newJSONEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}
