// Package stablehlo reads and prints StableHLO text, such as JAX gives for jax.jit(f).lower(...).as_text().
//
// A module's shapes are static, so its graph is built once, as it is read. Its inputs are arg0, arg1, …, and its
// outputs result0, result1, …. A tuple counts as the tensors in it.
package stablehlo

import (
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/fileio"
	"github.com/plait-go/plait/internal/fileio/printable"
	"github.com/plait-go/plait/internal/memory"
)

// Open loads the function main of the module at path. A mistake in the text is reported with its line and column.
// If the module needs anything that Plait lacks, the error is a [graph.UnsupportedError].
func Open(path string) (graph.Source, error) { return readFile(path, (*module).source) }

// Parse is [Open] for text in memory.
func Parse(text string) (graph.Source, error) {
	m, err := load(text, "")
	if err != nil {
		return nil, err
	}
	return m.source()
}

func readFile[T any](path string, use func(*module) (T, error)) (T, error) {
	return fileio.Read(path, func(f *os.File, size int64) (result T, err error) {
		var text strings.Builder
		if err := memory.Allocate(int(min(size, math.MaxInt)), func() { text.Grow(int(size)) }); err != nil {
			return result, err
		}
		if _, err := io.CopyN(&text, f, size); err != nil {
			return result, err
		}
		m, err := load(text.String(), path)
		if err != nil {
			return result, err
		}
		return use(m)
	})
}

// Summary describes a module, whether or not it can run.
type Summary struct {
	Inputs, Outputs []graph.Port
	Ops             map[string]int // how often each op is written in main and in what it calls
	WeightBytes     int
	Unsupported     []string // every op and feature that keeps the module from running
}

// Inspect describes the module at path.
func Inspect(path string) (Summary, error) {
	return readFile(path, func(m *module) (Summary, error) {
		if _, err := m.source(); err != nil && len(m.Unsupported) == 0 {
			return Summary{}, err
		}
		return Summary{
			Inputs: ports("arg", m.main.Arguments), Outputs: ports("result", m.main.Return.Operands),
			Ops: m.ops, WeightBytes: m.weightBytes, Unsupported: m.unsupported(),
		}, nil
	})
}

func (m *module) unsupported() []string {
	features := slices.Sorted(maps.Keys(m.Unsupported))
	for i, feature := range features {
		features[i] = printable.Name(feature)
	}
	return features
}

// Check is a comparison that a test program asks for by a custom call. [Open] leaves these out.
type Check struct {
	Name      string // such as check.expect_eq
	Place     string // its line and column
	Got, Want string // the outputs to compare
}

// OpenChecks loads a test program as a source whose outputs are the operands of its checks.
func OpenChecks(path string) (graph.Source, []Check, error) {
	var checks []Check
	src, err := readFile(path, func(m *module) (graph.Source, error) {
		b, _, err := m.build()
		if err != nil {
			return nil, err
		}
		for i, c := range b.checks {
			check := Check{c.target, c.at.String(), fmt.Sprint("got", i), fmt.Sprint("want", i)}
			b.g.Output(check.Got, c.got)
			b.g.Output(check.Want, c.want)
			checks = append(checks, check)
		}
		return b.g.Snapshot(), b.g.Err()
	})
	return src, checks, err
}
