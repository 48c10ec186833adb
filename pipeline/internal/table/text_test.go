package table

import (
	"errors"
	"io"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
)

func TestALineThatAFailedReadCutsShortIsNoRow(t *testing.T) {
	var seen string
	lines := lineEnd('\n').scan(io.MultiReader(strings.NewReader("12\n34"), iotest.ErrReader(syscall.EIO)))
	err := eachLine(lines, func(line []byte, _ int) error {
		seen += string(line)
		return nil
	})
	if !errors.Is(err, syscall.EIO) || seen != "12\n" {
		t.Errorf("%q, %v", seen, err)
	}
}
