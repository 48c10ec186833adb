package amd64_test

import (
	"testing"

	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/internal/jit/amd64"
	"github.com/plait-go/plait/internal/jit/jittest"
)

// The forms themselves are checked in package jit, as its kernels use them.
func TestEveryAddressIsEncodedAsADisassemblerReadsIt(t *testing.T) {
	jittest.Disassembles(t, jit.Target{ISA: jit.AVX2}, amd64.EveryAddress(amd64.AVX2()))
	jittest.Disassembles(t, jit.Target{ISA: jit.AVX512}, amd64.EveryAddress(amd64.AVX512()))
}
