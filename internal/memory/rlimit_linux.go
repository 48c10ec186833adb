package memory

import (
	"fmt"
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// softLimit returns the largest int if there is no limit.
func softLimit(resource int) int {
	limit := unix.Rlimit{Cur: math.MaxInt}
	_ = unix.Getrlimit(resource, &limit) // fails only for an unknown resource
	return int(min(limit.Cur, math.MaxInt))
}

// mappable returns the most bytes that the process may ever have mapped.
func mappable() int { return min(softLimit(unix.RLIMIT_AS), softLimit(unix.RLIMIT_DATA)) }

// room returns how many more bytes the process may map. Without /proc it knows of nothing that is mapped.
func room() int {
	var all, data, other int // in pages
	text, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(text), &all, &other, &other, &other, &other, &data)
	page := os.Getpagesize()
	return min(softLimit(unix.RLIMIT_AS)/page-all, softLimit(unix.RLIMIT_DATA)/page-data) * page
}
