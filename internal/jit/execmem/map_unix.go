//go:build !purego && (amd64 || arm64) && !ios && (linux || darwin || freebsd || netbsd)

package execmem

import "golang.org/x/sys/unix"

func mapWritable(size int) ([]byte, error) {
	return unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
}

func makeExecutable(pages []byte) error {
	if err := unix.Mprotect(pages, unix.PROT_READ|unix.PROT_EXEC); err != nil {
		return err
	}
	syncInstructionCache(&pages[0], len(pages))
	return nil
}

func unmap(pages []byte) error { return unix.Munmap(pages) }
