//go:build purego || !(amd64 || arm64)

package execmem

import "unsafe"

// CanEnter reports whether this build has the stubs that call machine code.
const CanEnter = false

func enterSmall(uintptr, unsafe.Pointer, unsafe.Pointer) {
	panic("execmem: this build runs no machine code")
}
func enterLarge(uintptr, unsafe.Pointer, unsafe.Pointer) {
	panic("execmem: this build runs no machine code")
}
