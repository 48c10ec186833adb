package matmul

import (
	"errors"

	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/tensor"
)

// Link adds the kernels that are written out ahead of time: those of floats, with one tile of each size.
func Link(bundle *jit.Bundle, target jit.Target) error {
	var errs []error
	for _, dtype := range []tensor.DType{tensor.F32, tensor.F64} {
		errs = append(errs, jit.Add(bundle, target, dotKey(dtype), dotSource(dtype)), jit.Add(bundle, target, expandKey(dtype), expandSource(dtype)))
		for _, kind := range tileSizes(target, dtype) {
			errs = append(errs, jit.Add(bundle, target, kind.general().String(), kind.general().Source))
		}
	}
	return errors.Join(errs...)
}

// tileSizes returns a direct and an indirect kind of each size.
func tileSizes(target jit.Target, dtype tensor.DType) (kinds []tileKind) {
	for rows := 1; rows <= tileRows; rows++ {
		for vectors := 1; vectors <= tileVectors(target); vectors++ {
			kind := newTileKind(dtype, elem.None, rows, vectors)
			kinds = append(kinds, kind, kind|indirect)
		}
	}
	return kinds
}
