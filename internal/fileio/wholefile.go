package fileio

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// ErrNilStream reports a call that has nothing to decode from or to encode into.
var ErrNilStream = errors.New("the reader or the writer is nil")

// Read opens a regular file and decodes it.
func Read[T any](path string, decode func(f *os.File, size int64) (T, error)) (value T, err error) {
	info, err := os.Stat(path)
	if err == nil {
		err = checkRegular(info)
	}
	if err != nil {
		return value, at(path, err)
	}
	f, err := os.Open(path)
	if err != nil {
		return value, at(path, err)
	}
	defer f.Close()
	value, err = decode(f, info.Size())
	if err != nil {
		err = at(path, err)
	}
	return value, err
}

// Write replaces a file atomically by what encode writes. If that fails, the file is left as it was.
func Write(path string, encode func(io.Writer) error) error {
	if err := replace(path, encode); err != nil {
		return at(path, err)
	}
	return nil
}

// replace writes beside the file, since a rename is one step only within a file system. On Windows too, os.Rename
// replaces the target: it is MoveFileEx with MOVEFILE_REPLACE_EXISTING.
func replace(path string, encode func(io.Writer) error) error {
	// Renaming over a device would replace the device.
	old, err := os.Stat(path)
	if err == nil {
		if err := checkRegular(old); err != nil {
			return err
		}
	}
	folder, _ := filepath.Split(path)
	f, err := os.OpenFile(folder+".plait-"+rand.Text(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	defer f.Close()
	if old != nil {
		_ = f.Chmod(old.Mode().Perm()) // some file systems have no permissions
	}
	buffered := bufio.NewWriter(f)
	if err := encode(buffered); err != nil {
		return err
	}
	if err := cmp.Or(buffered.Flush(), f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

func checkRegular(info fs.FileInfo) error {
	switch {
	case info.IsDir():
		return errors.New("it is a folder, not a file")
	case !info.Mode().IsRegular():
		return errors.New("it is a pipe or a device, not a file")
	default:
		return nil
	}
}

// at names the path that the user gave, and not that of a temporary file or the same one twice.
func at(path string, err error) error {
	switch failure := err.(type) { //nolint:errorlint // a wrapped one is about another file
	case *fs.PathError:
		err = failure.Err
	case *os.LinkError:
		err = failure.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}
