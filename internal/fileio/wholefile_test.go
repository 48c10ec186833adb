package fileio_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/plait-go/plait/internal/fileio"
	"github.com/plait-go/plait/internal/testkit"
)

func TestAFileIsOldUntilItIsWhollyNew(t *testing.T) {
	const size = 1 << 20 // more than any buffer
	folder := t.TempDir()
	path := filepath.Join(folder, "out")
	testkit.NoError(t, os.WriteFile(path, []byte("old"), 0o600))
	mode := testkit.Must(os.Stat(path)).Mode()
	wantSize := func(want int) {
		if got := len(testkit.Must(os.ReadFile(path))); got != want {
			t.Errorf("the file has %d bytes, want %d", got, want)
		}
	}
	for _, failure := range []error{io.ErrShortWrite, nil} {
		err := fileio.Write(path, func(w io.Writer) error {
			testkit.Must(w.Write(make([]byte, size)))
			wantSize(len("old"))
			return failure
		})
		if !errors.Is(err, failure) {
			t.Errorf("got %v, want %v", err, failure)
		}
		if entries := testkit.Must(os.ReadDir(folder)); len(entries) != 1 {
			t.Errorf("the folder holds %v", entries)
		}
	}
	wantSize(size)
	if got := testkit.Must(os.Stat(path)).Mode(); got != mode {
		t.Errorf("the mode went from %v to %v", mode, got)
	}
}
