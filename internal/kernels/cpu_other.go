//go:build !(amd64 || arm64) || purego

package kernels

func assemblyEntries() []Entry { return nil }
