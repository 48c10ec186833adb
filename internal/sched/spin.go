package sched

import (
	"runtime"
	"sync/atomic"
	"time"
)

const (
	// A spin lets other goroutines run after firstYield, in case they lack a processor. Yielding takes a lock that the
	// whole process shares, so the gaps then double, up to longestGap.
	firstYield, longestGap = 20 * time.Microsecond, 100 * time.Microsecond
	// checksPerClock makes reading the clock a small part of a spin.
	checksPerClock = 32
)

// spin waits for a condition without sleeping, and reports whether it came true within the limit.
func spin(limit time.Duration, condition func() bool) bool {
	var start time.Time
	nextYield := firstYield
	for {
		for range checksPerClock {
			if condition() {
				return true
			}
			pause()
		}
		if start.IsZero() {
			start = time.Now()
			continue
		}
		waited := time.Since(start)
		if waited > limit {
			return false
		}
		if waited > nextYield {
			runtime.Gosched()
			nextYield = waited + min(waited, longestGap)
		}
	}
}

const cacheLine = 64

// padding keeps the fields before it and those after it on different cache lines.
type padding [cacheLine]byte

// raise adds one to a counter that is below a limit, and reports whether it was.
func raise(counter *atomic.Int64, limit int) (raised int, ok bool) {
	for n := counter.Load(); n < int64(limit); n = counter.Load() {
		if counter.CompareAndSwap(n, n+1) {
			return int(n + 1), true
		}
	}
	return 0, false
}

// lower takes one from a counter that is above zero, and reports whether it was.
func lower(counter *atomic.Int64) bool {
	for n := counter.Load(); n > 0; n = counter.Load() {
		if counter.CompareAndSwap(n, n-1) {
			return true
		}
	}
	return false
}
