package jit_test

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"unsafe"

	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/internal/jit/internal/sample"
	"github.com/plait-go/plait/internal/jit/jittest"
	"github.com/plait-go/plait/internal/testkit"
)

var update = flag.Bool("update", false, "write the sample bundle")

func TestTheSampleBundleIsUpToDate(t *testing.T) {
	if unsafe.Sizeof(0) < 8 {
		t.Skip("arguments are laid out for 64 bits")
	}
	for name, text := range testkit.Must(sample.Files()) {
		path := filepath.Join("internal", "sample", name)
		if *update {
			testkit.NoError(t, os.WriteFile(path, text, 0o644))
		}
		if !bytes.Equal(testkit.Must(os.ReadFile(path)), text) {
			t.Errorf("%s is out of date: run go generate", path)
		}
	}
}

func TestLinkedKernelsRun(t *testing.T) { linkedKernelsRun(t) }

func linkedKernelsRun(t *testing.T) {
	for _, target := range jit.AllTargets() {
		kernel := sample.Find(target)
		if runs := slices.Contains(jit.Targets(), target); runs != (kernel != nil) {
			t.Fatalf("whether %v runs here is %v, and its kernel is %v", target, runs, kernel)
		}
		if kernel == nil {
			continue
		}
		x := jittest.Guarded(t, slices.Repeat([]float32{1, 2, 3}, 13), true)
		kernel.Call(&sample.Args{X: jittest.Address(x), N: len(x)})
		if !slices.Equal(x, slices.Repeat([]float32{3, 5, 7}, 13)) {
			t.Errorf("%v gives %v", target, x)
		}
	}
}
