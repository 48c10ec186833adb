//go:build (amd64 || arm64) && !purego

package sched

// pause idles for some nanoseconds, which leaves a shared core to its other thread and a cache line to its writer.
func pause()
