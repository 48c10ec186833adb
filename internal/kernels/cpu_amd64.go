//go:build !purego

package kernels

func assemblyEntries() []Entry { return append(avx2Entries(), avx512Entries()...) }
