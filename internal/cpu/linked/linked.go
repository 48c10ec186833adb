// Package linked holds the few kernels that are written out ahead of time, for systems that refuse executable memory.
// Each family says in its Link function which those are.
package linked

import "github.com/plait-go/plait/internal/jit"

//go:generate go run ./gen .

// Kernels returns those of this build's architecture.
func Kernels() []jit.Linked { return kernels }
