package loops

import "github.com/plait-go/plait/internal/jit"

// Link adds the kernels that are written out ahead of time.
func Link(bundle *jit.Bundle, target jit.Target) error { return linkNorms(bundle, target) }
