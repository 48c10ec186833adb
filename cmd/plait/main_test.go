package main

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/plait-go/plait/internal/ref"
	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/lower"
	"github.com/plait-go/plait/tensor"
	"github.com/plait-go/plait/tensor/npy"
	"github.com/plait-go/plait/tensor/safetensors"
)

var update = flag.Bool("update", false, "rewrite docs/capabilities.md")

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"plait": main}) }

func writeInputs(env *testscript.Env) error {
	at := func(name string) string { return filepath.Join(env.WorkDir, name) }
	x, ids := tk.Of[float32]([]int{2, 2}, 1, 2, 3, 4), tensor.Vector[int64](1, 0)
	return errors.Join(
		os.CopyFS(at("bad"), os.DirFS("testdata/bad")),
		npy.Save(at("x.npy"), x), npy.Save(at("ids.npy"), ids), npy.Save(at("far.npy"), tensor.Vector[int64](0, 2)),
		npy.SaveArchive(at("in.npz"), []tensor.Named{{Name: "ids", Tensor: ids}, {Name: "x", Tensor: x}}),
		safetensors.Save(at("in.safetensors"), safetensors.File{Entries: []tensor.Named{{Name: "ids", Tensor: ids}, {Name: "x", Tensor: x}}}),
		os.WriteFile(at("model.onnx"), tk.Must(os.ReadFile("testdata/model.onnx")), 0o644),
		os.WriteFile(at("cut.onnx"), tk.Must(os.ReadFile("testdata/model.onnx"))[:60], 0o644),
		os.WriteFile(at("staged.onnx"), tk.Must(os.ReadFile("testdata/staged.onnx")), 0o644),
		os.WriteFile(at("odd.onnx"), tk.Must(os.ReadFile("testdata/odd.onnx")), 0o644),
	)
}

// show prints the arrays of an archive, in their order.
func show(ts *testscript.TestScript, _ bool, args []string) {
	entries, err := npy.LoadArchive(ts.MkAbs(args[0]))
	ts.Check(err)
	for _, entry := range entries {
		fmt.Fprint(ts.Stdout(), entry.Name, " ", entry.Tensor)
		for _, s := range ref.FromTensor(entry.Tensor).Elements {
			fmt.Fprint(ts.Stdout(), " ", real(s.Z))
		}
		fmt.Fprint(ts.Stdout(), "; ")
	}
}

// bomb writes an archive of about a megabyte, whose one array is a gigabyte of zeros.
func bomb(ts *testscript.TestScript, _ bool, args []string) {
	const header, megabytes = "\x93NUMPY\x01\x00\x3f\x00{'descr': '<f4', 'fortran_order': False, 'shape': (268435456,)}", 1 << 10
	// Blocks of deflate that end in a flush can be joined.
	block := func(content []byte) []byte {
		var packed bytes.Buffer
		w := tk.Must(flate.NewWriter(&packed, flate.BestCompression))
		tk.Must(w.Write(content))
		ts.Check(w.Flush())
		return packed.Bytes()
	}
	packed := slices.Concat(block([]byte(header)), bytes.Repeat(block(make([]byte, 1<<20)), megabytes), []byte{3, 0})
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	tk.Must(tk.Must(archive.CreateRaw(&zip.FileHeader{
		Name: "x.npy", Method: zip.Deflate, CompressedSize64: uint64(len(packed)), UncompressedSize64: uint64(len(header) + megabytes<<20),
	})).Write(packed))
	ts.Check(errors.Join(archive.Close(), os.WriteFile(ts.MkAbs(args[0]), file.Bytes(), 0o644)))
}

func TestCommands(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: writeInputs, Cmds: map[string]func(*testscript.TestScript, bool, []string){"show": show, "bomb": bomb}})
}

func TestTheCapabilityTableInTheDocsIsCurrent(t *testing.T) {
	const path, marker = "../../docs/capabilities.md", "<!-- Written by: go test ./cmd/plait -run Capability -update -->\n\n"
	lines := capabilityCells(tk.Must(lower.Capabilities()))
	var table strings.Builder
	for i, cells := range lines {
		if fmt.Fprintf(&table, "| %s |\n", strings.Join(cells, " | ")); i == 0 {
			fmt.Fprintln(&table, strings.Repeat("|---", len(cells))+"|")
		}
	}
	prose, have, _ := strings.Cut(string(tk.Must(os.ReadFile(path))), marker)
	if *update {
		tk.NoError(t, os.WriteFile(path, []byte(prose+marker+table.String()), 0o644))
	} else if have != table.String() {
		t.Errorf("%s is out of date: run this test with -update", path)
	}
}
