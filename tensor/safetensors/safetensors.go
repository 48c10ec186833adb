// Package safetensors reads and writes safetensors files, the usual format for a model's weights.
//
// It handles every dtype but c128, which the format lacks. Files are saved atomically: a failure leaves no partial
// file, and leaves an older one as it was.
package safetensors

import (
	"fmt"
	"io"
	"os"

	"github.com/plait-go/plait/internal/fileio"
	"github.com/plait-go/plait/internal/memory"
	"github.com/plait-go/plait/tensor"
)

// File is the content of a safetensors file.
type File struct {
	// Entries are in the order of the file's header.
	Entries []tensor.Named
	// Metadata is free text. It is nil where the file has none.
	Metadata map[string]string
}

// Tensors returns the entries by name.
func (f File) Tensors() map[string]*tensor.Tensor {
	tensors := make(map[string]*tensor.Tensor, len(f.Entries))
	for _, entry := range f.Entries {
		tensors[entry.Name] = entry.Tensor
	}
	return tensors
}

// Read reads a file of size bytes into contiguous tensors.
// The size lets it refuse a header that claims more data than there is, before it allocates.
func Read(r io.Reader, size int64) (File, error) {
	if r == nil {
		return File{}, fileio.ErrNilStream
	}
	h, dataSize, err := readHeader(r, size)
	if err != nil {
		return File{}, err
	}
	order, err := h.storedOrder(dataSize)
	if err != nil {
		return File{}, err
	}
	if err := memory.Check(dataSize); err != nil {
		return File{}, err
	}
	entries := make([]tensor.Named, len(order))
	for _, i := range order {
		s := h.slots[i]
		t, err := readTensor(r, s.Type)
		if err != nil {
			return File{}, fmt.Errorf("tensor %q: %w", s.name, err)
		}
		entries[i] = tensor.Named{Name: s.name, Tensor: t}
	}
	return File{entries, h.metadata}, nil
}

func readTensor(r io.Reader, typ tensor.Type) (*tensor.Tensor, error) {
	t, err := tensor.Zeros(typ.DType, typ.Dims...)
	if err != nil {
		return nil, err
	}
	data, _ := t.Bytes() // it is contiguous
	if _, err := io.ReadFull(r, data); err != nil {
		return nil, err
	}
	fileio.ToNative(typ.DType, data, false)
	return t, nil
}

// Write writes a file. The same content always gives the same bytes.
func Write(w io.Writer, file File) error {
	if w == nil {
		return fileio.ErrNilStream
	}
	h, order, err := layOut(file)
	if err != nil {
		return err
	}
	text, err := h.encode()
	if err != nil {
		return err
	}
	if _, err := w.Write(text); err != nil {
		return err
	}
	for _, i := range order {
		data, err := fileio.LittleEndian(file.Entries[i].Tensor)
		if err != nil {
			return fmt.Errorf("tensor %q: %w", file.Entries[i].Name, err)
		}
		if _, err := w.Write(data); err != nil {
			return err
		}
	}
	return nil
}

// Load reads the file at path.
func Load(path string) (File, error) {
	return fileio.Read(path, func(f *os.File, size int64) (File, error) { return Read(f, size) })
}

// Save writes a file at path.
func Save(path string, file File) error {
	return fileio.Write(path, func(w io.Writer) error { return Write(w, file) })
}
