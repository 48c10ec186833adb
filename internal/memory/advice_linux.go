package memory

import "golang.org/x/sys/unix"

// PreferHugePages saves page faults and TLB misses on the whole huge pages within memory that is yet to be touched.
func PreferHugePages(memory []byte) {
	if start := padding(memory, hugePage); len(memory)-start >= hugePage {
		_ = unix.Madvise(memory[start:][:(len(memory)-start)&^(hugePage-1)], unix.MADV_HUGEPAGE) // advice may be refused
	}
}

// populate has the system supply small pages in one call, where the first write to each would trap.
func populate(memory []byte) {
	if len(memory) > 0 {
		_ = unix.Madvise(memory, unix.MADV_POPULATE_WRITE) // advice may be refused
	}
}
