//go:build !linux

package machine

import "github.com/klauspost/cpuid/v2"

func readCaches() Caches { return Caches{cpuid.CPU.Cache.L1D, cpuid.CPU.Cache.L2, cpuid.CPU.Cache.L3} }
