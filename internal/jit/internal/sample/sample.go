// Package sample has a small bundle of kernels, for the tests of package jit.
package sample

import (
	"unsafe"

	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/tensor"
)

//go:generate go test ../.. -run TestTheSampleBundleIsUpToDate -update

// Args is the arguments of the kernel.
type Args struct {
	X unsafe.Pointer
	N int
}

// Find returns the linked kernel that takes each f32 x to 2x + 1, in place.
func Find(target jit.Target) *jit.Kernel[Args] { return jit.Find[Args](linked, target, "affine") }

// Files returns what is generated.
func Files() (map[string][]byte, error) {
	var bundle jit.Bundle
	for _, target := range jit.AllTargets() {
		if err := jit.Add(&bundle, target, "affine", affine); err != nil {
			return nil, err
		}
	}
	return bundle.Files("sample", "linked"), nil
}

func affine(b *jit.Builder, args *Args) {
	x := b.Addr(&args.X)
	b.Sweep(b.Int(&args.N), b.Lanes(tensor.F32), func(s jit.Step) { s.Store(tensor.F32, x, s.Load(tensor.F32, x).Polynomial(1, 2)) })
}
