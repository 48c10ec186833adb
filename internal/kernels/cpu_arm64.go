//go:build !purego

package kernels

func assemblyEntries() []Entry { return neonEntries() }
