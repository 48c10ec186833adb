//go:build unix

package jittest

import (
	"errors"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func betweenGuards(t testing.TB, size int) []byte {
	t.Helper()
	page := os.Getpagesize()
	inner := (size/page + 1) * page
	all, err := unix.Mmap(-1, 0, inner+2*page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := unix.Munmap(all); err != nil {
			t.Error(err)
		}
	})
	if err := errors.Join(unix.Mprotect(all[:page], unix.PROT_NONE), unix.Mprotect(all[page+inner:], unix.PROT_NONE)); err != nil {
		t.Fatal(err)
	}
	return all[page : page+inner]
}
