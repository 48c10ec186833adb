//go:build !purego

package kernels

import "golang.org/x/sys/cpu"

func assemblyEntries() []Entry { return append(avx2Entries(), avx512Entries()...) }

func supported() []ISA {
	x := &cpu.X86
	switch {
	case !x.HasAVX2 || !x.HasFMA || !x.HasBMI2 || !x.HasF16C:
		return []ISA{Generic}
	case !x.HasAVX512F || !x.HasAVX512DQ || !x.HasAVX512BW || !x.HasAVX512VL:
		return []ISA{Generic, AVX2}
	default:
		return []ISA{Generic, AVX2, AVX512}
	}
}
