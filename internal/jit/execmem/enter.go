//go:build !purego && (amd64 || arm64)

package execmem

import "unsafe"

// CanEnter reports whether this build has the stubs that call machine code.
const CanEnter = true

//go:noescape
func enterSmall(entry uintptr, args, table unsafe.Pointer)

//go:noescape
func enterLarge(entry uintptr, args, table unsafe.Pointer)

// syncInstructionCache makes every processor fetch what was just written to some pages.
//
//go:noescape
func syncInstructionCache(pages *byte, size int)
