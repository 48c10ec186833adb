// Package execmem maps machine code, runs it and frees it.
//
// Memory is never writable and executable at once: each kernel has pages of its own, which are mapped, filled and then
// protected. The system calls are those that wazero makes. A system that refuses them is reported, and never worked around.
//
// Code runs beside Go's runtime as a leaf of the stub that calls it. It calls nothing, and leaves the stack pointer, the
// frame pointer and the goroutine's register alone. The runtime does not preempt at an address that it does not know, nor
// in assembly, so the stack neither moves nor is scanned meanwhile, and a profiler's signal finds nothing to unwind. The
// price is that a collection waits for a running kernel, so each call must be short. Scratch memory is the stub's frame,
// which holds no pointers.
package execmem

import (
	"fmt"
	"os"
	"runtime"
	"sync/atomic"
	"unsafe"
)

// The bytes of scratch memory that the two stubs have, once it is aligned. Most kernels take the small one, so that
// stacks stay small.
const (
	smallScratch = 1 << 11
	MaxScratch   = 1 << 16
)

const cacheLine = 64

// Image is a kernel that cannot run yet.
type Image struct {
	Text    []byte
	Table   []byte // its constants, which are never executable
	Scratch int    // the bytes that it needs
}

// Code is a kernel that can run.
type Code struct {
	entry uintptr
	table unsafe.Pointer
	large bool
	bytes int
}

// Run calls the code with a pointer to its arguments.
func (c *Code) Run(args unsafe.Pointer) {
	if c.large {
		enterLarge(c.entry, args, c.table)
	} else {
		enterSmall(c.entry, args, c.table)
	}
	runtime.KeepAlive(c) // its pages go when it does
}

// Bytes returns the memory that the code holds.
func (c *Code) Bytes() int { return c.bytes }

// Linked returns the code at an address in the program's own text.
func Linked(entry uintptr, table []byte, scratch int) *Code {
	room := make([]byte, len(table)+cacheLine)
	aligned := room[-uintptr(unsafe.Pointer(&room[0]))%cacheLine:]
	copy(aligned, table)
	return &Code{entry: entry, table: unsafe.Pointer(&aligned[0]), large: scratch > smallScratch, bytes: len(room)}
}

var mapped, mappedSinceFreeing atomic.Int64

// Mapped returns the bytes of code that are mapped now.
func Mapped() int { return int(mapped.Load()) }

// collectAfter is how many bytes may be mapped without any being freed. The collector does not see them, and beside a
// large heap it might not run for a very long time.
const collectAfter = 32 << 20

// Map gives an image pages of its own.
func Map(image Image) (*Code, error) {
	page := os.Getpagesize()
	pages, err := mapCode(image.Text, (len(image.Text)+page-1)/page*page)
	if err != nil {
		return nil, err
	}
	code := Linked(uintptr(unsafe.Pointer(&pages[0])), image.Table, image.Scratch)
	code.bytes += len(pages)
	runtime.AddCleanup(code, release, pages)
	mapped.Add(int64(len(pages)))
	if mappedSinceFreeing.Add(int64(len(pages))) > collectAfter {
		mappedSinceFreeing.Store(0)
		runtime.GC()
	}
	return code, nil
}

func release(pages []byte) {
	// If the system has no room to split a mapping, the pages stay, and are still counted.
	if unmap(pages) == nil {
		mapped.Add(-int64(len(pages)))
		mappedSinceFreeing.Store(0)
	}
}

func mapCode(text []byte, size int) ([]byte, error) {
	pages, err := mapWritable(size)
	if err != nil {
		return nil, fmt.Errorf("mapping memory for code: %w", err)
	}
	copy(pages, text)
	if err := makeExecutable(pages); err != nil {
		_ = unmap(pages) // the refusal is the news
		return nil, fmt.Errorf("the system refuses executable memory: %w", err)
	}
	return pages, nil
}

// Probe returns why code cannot be mapped, or nil if it can.
func Probe() error {
	pages, err := mapCode(nil, os.Getpagesize())
	if err != nil {
		return err
	}
	return unmap(pages)
}
