//go:build !purego && (amd64 || arm64)

package execmem

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

var flushInstructionCache = windows.NewLazySystemDLL("kernel32.dll").NewProc("FlushInstructionCache")

func mapWritable(size int) ([]byte, error) {
	address, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_COMMIT, windows.PAGE_READWRITE)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(unsafe.Add(nil, address)), size), nil // the memory is not Go's, and never moves
}

func makeExecutable(pages []byte) error {
	address, size := uintptr(unsafe.Pointer(&pages[0])), uintptr(len(pages))
	var old uint32
	if err := windows.VirtualProtect(address, size, windows.PAGE_EXECUTE_READ, &old); err != nil {
		return err
	}
	if done, _, err := flushInstructionCache.Call(uintptr(windows.CurrentProcess()), address, size); done == 0 {
		return err
	}
	return nil
}

func unmap(pages []byte) error {
	return windows.VirtualFree(uintptr(unsafe.Pointer(&pages[0])), 0, windows.MEM_RELEASE)
}
