package npy

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/plait-go/plait/internal/fileio"
	"github.com/plait-go/plait/internal/memory"
	"github.com/plait-go/plait/tensor"
)

// Deflate shrinks zeros a thousandfold, so a small archive could fill any memory. It may unpack to the larger of these.
const (
	anyRatioBytes = 128 << 20
	maxRatio      = 200
)

// ReadArchive reads an npz archive of size bytes, compressed or not, and returns its arrays in their order.
// An archive that unpacks to more than 128 MiB, and to more than 200 times its size, is refused.
func ReadArchive(r io.ReaderAt, size int64) ([]tensor.Named, error) {
	if r == nil {
		return nil, fileio.ErrNilStream
	}
	archive, err := zip.NewReader(r, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		start, _ := io.ReadAll(io.NewSectionReader(r, 0, fileio.SignatureBytes)) // it only improves the message
		if bytes.HasPrefix(start, []byte("PK")) {
			return nil, fmt.Errorf("the archive is truncated or damaged: %w", err)
		}
		return nil, fileio.WrongType("an npz archive", start)
	}
	files := slices.DeleteFunc(archive.File, func(file *zip.File) bool { return isClutter(file.Name) })
	if err := checkSizes(files, size); err != nil {
		return nil, err
	}
	var entries []tensor.Named
	seen := map[string]bool{}
	for _, file := range files {
		name := strings.TrimSuffix(file.Name, ".npy")
		if seen[name] {
			return nil, fmt.Errorf("the archive holds %q twice", name)
		}
		seen[name] = true
		t, err := readEntry(file)
		if err != nil {
			return nil, fmt.Errorf("array %q: %w", name, err)
		}
		entries = append(entries, tensor.Named{Name: name, Tensor: t})
	}
	return entries, nil
}

// isClutter reports the entries that file managers add to an archive.
func isClutter(name string) bool {
	return strings.HasSuffix(name, "/") || path.Base(name) == ".DS_Store" ||
		strings.HasPrefix(name, "__MACOSX/") && strings.HasPrefix(path.Base(name), "._")
}

// checkSizes goes by what the entries claim, to which package zip holds them. Floats cannot overflow.
func checkSizes(files []*zip.File, size int64) error {
	var packed, unpacked float64
	for _, file := range files {
		packed, unpacked = packed+float64(file.CompressedSize64), unpacked+float64(file.UncompressedSize64)
	}
	switch {
	case packed > float64(size):
		return fmt.Errorf("the archive is damaged: its entries claim %.0f of its %d bytes", packed, size)
	case unpacked > max(anyRatioBytes, maxRatio*float64(size)):
		return fmt.Errorf("the archive unpacks to %.0f bytes, more than %d times its size; if that is right, save it without compression", unpacked, maxRatio)
	case unpacked >= math.MaxInt:
		return tensor.ErrTooLarge
	default:
		return memory.Check(int(unpacked))
	}
}

func readEntry(file *zip.File) (*tensor.Tensor, error) {
	r, err := file.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	t, err := Read(r, int64(file.UncompressedSize64))
	if err != nil {
		return nil, err
	}
	// The checksum is only verified at the end of the entry.
	if _, err := io.Copy(io.Discard, r); err != nil {
		return nil, fmt.Errorf("it is damaged: %w", err)
	}
	return t, nil
}

// WriteArchive writes arrays, in their order, as an npz archive without compression.
func WriteArchive(w io.Writer, entries []tensor.Named) error {
	if w == nil {
		return fileio.ErrNilStream
	}
	archive, seen := zip.NewWriter(w), map[string]bool{}
	for _, entry := range entries {
		if seen[entry.Name] {
			return fmt.Errorf("two arrays are named %q", entry.Name)
		}
		seen[entry.Name] = true
		// NumPy ends a name at a NUL, and reads other bytes as code page 437.
		if strings.Contains(entry.Name, "\x00") || !utf8.ValidString(entry.Name) || isClutter(entry.Name+".npy") {
			return fmt.Errorf("the name %q would not read back from an archive", entry.Name)
		}
		file, err := archive.CreateHeader(&zip.FileHeader{Name: entry.Name + ".npy", Method: zip.Store})
		if err == nil {
			err = Write(file, entry.Tensor)
		}
		if err != nil {
			return fmt.Errorf("array %q: %w", entry.Name, err)
		}
	}
	return archive.Close()
}

// LoadArchive reads the npz archive at path.
func LoadArchive(path string) ([]tensor.Named, error) {
	return fileio.Read(path, func(f *os.File, size int64) ([]tensor.Named, error) { return ReadArchive(f, size) })
}

// SaveArchive writes an npz archive at path.
func SaveArchive(path string, entries []tensor.Named) error {
	return fileio.Write(path, func(w io.Writer) error { return WriteArchive(w, entries) })
}
