package matmul

import "github.com/plait-go/plait/internal/jit"

// Link adds the kernels that are written out ahead of time.
func Link(*jit.Bundle, jit.Target) error { return nil }
