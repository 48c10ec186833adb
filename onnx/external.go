package onnx

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/plait-go/plait/internal/constant"
	"github.com/plait-go/plait/internal/fileio"
	"github.com/plait-go/plait/internal/fileio/printable"
	"github.com/plait-go/plait/internal/memory"
	"github.com/plait-go/plait/onnx/internal/proto"
)

// folder calls read on a file beside a model. The name has slashes, and does not climb out.
type folder func(name string, read func(file io.ReaderAt, size int64) error) error

// dataFile returns where an external tensor lies. Models that were saved on Windows have backslashes.
func dataFile(t *proto.Tensor) string {
	return path.Clean(strings.ReplaceAll(t.External.Location, `\`, "/"))
}

// readExternal loads the weights that lie in other files.
func (m *model) readExternal(beside folder) error {
	if err := memory.Check(m.weightBytes); err != nil {
		return fmt.Errorf("the weights: %w", err)
	}
	byFile := map[string][]*proto.Tensor{}
	for _, t := range m.external {
		name := dataFile(t)
		if printable.Name(name) != name {
			return fmt.Errorf("tensor %q is stored in %q, whose name has control characters", t.Name, t.External.Location)
		}
		if hasDrive := len(name) > 1 && name[1] == ':'; hasDrive || name == "." || !filepath.IsLocal(name) {
			return fmt.Errorf("tensor %q is stored in %q, which is not a file within the model's folder", t.Name, t.External.Location)
		}
		byFile[name] = append(byFile[name], t)
	}
	for _, name := range slices.Sorted(maps.Keys(byFile)) {
		err := beside(name, func(file io.ReaderAt, size int64) error { return readWeights(byFile[name], file, size) })
		if err != nil {
			return fmt.Errorf("its weights are in %q, which must be beside it: %w", name, err)
		}
	}
	return nil
}

// readWeights reads tied weights once. Other overlaps are bounded, or a small file could stand for any amount.
func readWeights(weights []*proto.Tensor, file io.ReaderAt, size int64) (err error) {
	const mostReadings = 4
	type region struct {
		offset int64
		typ    string
	}
	read, total := map[region]*constant.Constant{}, int64(0)
	for _, t := range weights {
		at := region{t.External.Offset, t.External.Type.String()}
		if read[at] == nil {
			if read[at], err = t.External.Read(file, size); err != nil {
				return err
			}
			if total += int64(t.External.Type.ByteSize()); total/mostReadings > size {
				return fmt.Errorf("its tensors overlap, and take more than %d times its %d bytes", mostReadings, size)
			}
		}
		t.Constant = read[at]
	}
	return nil
}

func noFolder(string, func(io.ReaderAt, int64) error) error {
	return errors.New("bytes have no folder, so use Open or OpenFS")
}

func folderOnDisk(model string) folder {
	return func(name string, read func(io.ReaderAt, int64) error) error {
		dir, _ := filepath.Split(model) // cleaning would drop a link that is followed by ".."
		data, err := resolve(dir + filepath.FromSlash(name))
		if err != nil {
			return err
		}
		if !belongsTo(data, model, dir+".") {
			return fmt.Errorf("it is a link to %s, outside the model's folder; copy the file there", printable.Name(data))
		}
		_, err = fileio.Read(data, func(f *os.File, size int64) (struct{}, error) { return struct{}{}, read(f, size) })
		return err
	}
}

func resolve(name string) (string, error) {
	name, err := filepath.EvalSymlinks(name)
	if err != nil || filepath.IsAbs(name) {
		return name, err
	}
	here, err := os.Getwd()
	if err == nil {
		here, err = filepath.EvalSymlinks(here)
	}
	return filepath.Join(here, name), err
}

// belongsTo reports whether a file lies in a model's folder, or where the model itself leads if that is a link.
// In Hugging Face's cache both are links into folders named blobs.
func belongsTo(data, model, dir string) bool {
	model, modelErr := resolve(model)
	dir, dirErr := resolve(dir)
	within := func(dir string) bool {
		relative, err := filepath.Rel(dir, data)
		return err == nil && filepath.IsLocal(relative)
	}
	isBlob := func(name string) bool { return strings.Contains(filepath.ToSlash(name), "/blobs/") }
	return modelErr == nil && dirErr == nil &&
		(within(dir) || within(filepath.Dir(model)) || filepath.Dir(model) != dir && isBlob(model) && isBlob(data))
}

func folderIn(fsys fs.FS, dir string) folder {
	return func(name string, read func(io.ReaderAt, int64) error) error {
		name = path.Join(dir, name)
		info, err := fs.Stat(fsys, name)
		if err != nil {
			return err
		}
		if !info.Mode().IsRegular() {
			return errors.New("it is not a file")
		}
		f, err := fsys.Open(name)
		if err != nil {
			return err
		}
		defer f.Close()
		if file, ok := f.(io.ReaderAt); ok {
			return read(file, info.Size())
		}
		data, err := io.ReadAll(f)
		if err != nil {
			return err
		}
		return read(bytes.NewReader(data), int64(len(data)))
	}
}

// digestAfter returns the digest of a model whose own file has the given one. External weights can be gigabytes, so
// they are hashed only when it is asked for, and in sorted order, which no change in how the model is read can alter.
func (m *model) digestAfter(file string) func() (string, error) {
	return func() (string, error) {
		sums := []string{file}
		for _, t := range m.external {
			weight := fileio.NewHash()
			if err := t.Constant.WriteElements(weight); err != nil {
				return "", err
			}
			sums = append(sums, fmt.Sprint(dataFile(t), " ", t.External.Offset, " ", weight))
		}
		slices.Sort(sums)
		return fileio.DigestText(strings.Join(slices.Compact(sums), "\n")), nil
	}
}
