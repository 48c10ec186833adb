package proto

import (
	"bytes"
	"fmt"
	"io"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/plait-go/plait/internal/constant"
	"github.com/plait-go/plait/internal/fileio"
	"github.com/plait-go/plait/tensor"
)

// External says where in another file the elements of a tensor are.
type External struct {
	Type     tensor.Type
	Location string
	Offset   int64
}

func (d *decoder) entry(into map[string]string) {
	var key, value string
	d.message(func(field protowire.Number) {
		switch field {
		case 1:
			key = d.string()
		case 2:
			value = d.string()
		}
	})
	into[key] = value
}

func newExternal(typ tensor.Type, entries map[string]string) (*External, error) {
	if err := typ.Check(); err != nil {
		return nil, err
	}
	e := &External{Type: typ, Location: entries["location"]}
	if text, ok := entries["offset"]; ok {
		var err error
		if e.Offset, err = strconv.ParseInt(text, 10, 64); err != nil || e.Offset < 0 {
			return nil, fmt.Errorf("%q is not an offset in a file", text)
		}
	}
	if text, ok := entries["length"]; ok {
		// Some writers put zero for a length that they leave to the type.
		if length, err := strconv.Atoi(text); err != nil || length != 0 && length != typ.ByteSize() {
			return nil, fmt.Errorf("its length is %q, but %v has %d bytes", text, typ, typ.ByteSize())
		}
	}
	return e, nil
}

// Read returns the elements, out of a file of size bytes.
func (e *External) Read(file io.ReaderAt, size int64) (*constant.Constant, error) {
	// Elements can begin like any other format, but not like a Git LFS pointer, which may be long enough to read.
	start := make([]byte, fileio.SignatureBytes)
	if n, _ := file.ReadAt(start, 0); bytes.HasPrefix(start, []byte("version ")) && fileio.RecogniseType(start[:n]) != "" {
		return nil, fileio.WrongType("a file of weights", start[:n])
	}
	if int64(e.Type.ByteSize()) > size-e.Offset {
		return nil, fmt.Errorf("%w: it has %d bytes, and a tensor needs %d from byte %d on", ErrTruncated, size, e.Type.ByteSize(), e.Offset)
	}
	return constant.New(e.Type, func(t *tensor.Tensor) error {
		data, err := t.Bytes()
		if err == nil {
			_, err = io.ReadFull(io.NewSectionReader(file, e.Offset, int64(len(data))), data)
			fileio.ToNative(e.Type.DType, data, false)
		}
		return err
	})
}
