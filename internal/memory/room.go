package memory

import (
	"fmt"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
)

// headroom is left to the runtime, which reserves address space 64 MiB at a time, and to what is not checked.
const headroom = 64<<20 + 2*alwaysFits

var (
	unchecked  atomic.Int64 // bytes that have been granted since the room was last read
	allocating sync.Mutex   // so that two allocations do not count on the same room
)

// Allocate calls allocate if the process has room for so many more bytes now.
func Allocate(bytes int, allocate func()) error {
	if err := Check(bytes); err != nil {
		return err
	}
	if unchecked.Add(int64(bytes)) > alwaysFits {
		if isLimited() {
			allocating.Lock()
			defer allocating.Unlock()
			if err := makeRoom(bytes); err != nil {
				return err
			}
		}
		unchecked.Store(0)
	}
	allocate()
	return nil
}

// Expect is [Allocate] for bytes that are about to be allocated in many places.
func Expect(bytes int) error { return Allocate(bytes, func() {}) }

// ExpectNodes is [Expect] for the records that building or compiling keeps of so many nodes or operands.
func ExpectNodes(n int) error {
	const roughBytes = 1 << 10
	return Expect(min(n, math.MaxInt/roughBytes) * roughBytes)
}

// Make is [Allocate] for a slice.
func Make[T any](n int) (slice []T, err error) {
	size := int(unsafe.Sizeof(*new(T)))
	err = Allocate(min(n, math.MaxInt/size)*size, func() { slice = make([]T, n) })
	return slice, err
}

func makeRoom(bytes int) error {
	// The heap never gives address space back, so near the limit it must use that of its garbage again.
	const share = 4
	if bytes <= (room()-headroom)/share {
		return nil
	}
	runtime.GC()
	left := room() - headroom
	if bytes <= left || bytes <= alwaysFits && heapIsMostlyFree() {
		return nil
	}
	return fmt.Errorf("%w: %d bytes, with %d left under the limit of ulimit -v or -d", ErrTooLarge, bytes, max(left, 0))
}

// heapIsMostlyFree reports whether the heap can go on for long without growing. Its free space lies in pieces, so only
// a small allocation can count on that, and only if there is much.
func heapIsMostlyFree() bool {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.HeapIdle >= max(2*stats.HeapInuse, 4*alwaysFits)
}
