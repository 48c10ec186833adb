package stablehlo

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/fileio"
	"github.com/plait-go/plait/internal/fileio/printable"
	"github.com/plait-go/plait/stablehlo/internal/mlir"
)

// maxOps bounds a module with its calls written out, which a few lines can make exponentially large.
const maxOps = 1 << 21

// tensorsPerOp is how many operands and results count as one op, since a call can pass thousands.
const tensorsPerOp = 16

// module is a parsed file, with what main and the functions that it calls need.
type module struct {
	*mlir.Module
	path         string
	digest       string // of the text
	firstFormat  bool   // see [inFirstFormat]
	main         *mlir.Region
	translations map[string]translation
	ops          map[string]int
	weightBytes  int
	extents      map[*mlir.Region]*extent // nil while the region is being surveyed
}

// extent measures a region with its calls written out.
type extent struct{ ops, depth int }

func load(text, path string) (*module, error) {
	if strings.HasPrefix(text, "ML\xefR") {
		return nil, errors.New("not StableHLO text: it is MLIR bytecode; save the module with as_text()")
	}
	decoded, _, err := transform.String(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return nil, err
	}
	parsed, err := mlir.Parse(decoded)
	if err != nil || len(parsed.Functions) == 0 {
		if start := []byte(text[:min(len(text), fileio.SignatureBytes)]); fileio.RecogniseType(start) != "" {
			return nil, fileio.WrongType("StableHLO text", start)
		}
	}
	if err != nil {
		return nil, err
	}
	m := &module{
		Module: parsed, path: path, digest: fileio.DigestText(text), firstFormat: inFirstFormat(decoded), main: parsed.Functions["main"], translations: allTranslations(),
		ops: map[string]int{}, extents: map[*mlir.Region]*extent{},
	}
	if len(parsed.Functions) == 1 {
		for _, only := range parsed.Functions {
			m.main = only
		}
	}
	if m.main == nil {
		return nil, errors.New("the module has no function named main")
	}
	return m, mlir.Catch(func() { m.survey(m.main, m.main.Return.Position, 0) })
}

// survey counts the ops of a region that is entered at a place, and notes those that have no translation.
func (m *module) survey(r *mlir.Region, at mlir.Position, depth int) *extent {
	e, begun := m.extents[r]
	if begun && e == nil {
		mlir.Fail(at, "the call is recursive, which is not supported")
	}
	if depth > mlir.MaxDepth || begun && depth+e.depth > mlir.MaxDepth {
		mlir.Fail(at, "calls and regions nest deeper than %d", mlir.MaxDepth)
	}
	if begun {
		return e
	}
	m.extents[r], e = nil, &extent{ops: min(mlir.Count(r.Return.Operands)/tensorsPerOp, maxOps)}
	for _, op := range r.Ops {
		m.note(op)
		e.ops += max((mlir.Count(op.Operands)+mlir.Count(op.Results))/tensorsPerOp, 1)
		for _, inner := range m.regions(op) {
			within := m.survey(inner, op.Position, depth+1)
			e.ops, e.depth = min(e.ops+within.ops, maxOps+1), max(e.depth, within.depth+1)
		}
		if e.ops > maxOps {
			mlir.Fail(op.Position, "with its calls written out, the module has more than %d ops", maxOps)
		}
	}
	m.extents[r] = e
	return e
}

func (m *module) note(op *mlir.Op) {
	name := nameOf(op)
	m.ops[printable.Name(name)]++
	if m.translations[name] == nil {
		m.Unsupported[name] = true
	}
	if dense := op.Attributes["value"].Dense; dense != nil && dense.Elements != nil {
		m.weightBytes += dense.Elements.Layout().ByteSize()
	}
	for _, attribute := range []string{"mhlo.num_replicas", "mhlo.num_partitions"} {
		if devices := m.Attributes[attribute].Text; devices != "" && devices != "1" && collectives()[name] != nil {
			m.Unsupported[name+" across several devices"] = true
		}
	}
}

// regions returns the bodies of an op, or the function that it calls.
func (m *module) regions(op *mlir.Op) []*mlir.Region {
	var callee string
	switch list := op.Attributes["called_computations"].List; {
	case op.Name == "func.call":
		callee = op.Attributes["callee"].Text
	case op.Name == "stablehlo.composite":
		callee = op.Attributes["decomposition"].Text
	case len(list) == 1:
		callee = list[0].Text
	default:
		return op.Regions
	}
	if m.Functions[callee] == nil {
		mlir.Fail(op.Position, "the function %q is not defined", callee)
	}
	return []*mlir.Region{m.Functions[callee]}
}

// nameOf tells custom calls apart by their targets.
func nameOf(op *mlir.Op) string {
	if op.Name == "stablehlo.custom_call" {
		return "custom_call @" + op.Attributes["call_target_name"].Text
	}
	return op.Name
}

func ports(prefix string, values []*mlir.Value) (ports []graph.Port) {
	for i, t := range mlir.Types(values) {
		port := graph.Port{Name: fmt.Sprint(prefix, i), DType: t.DType}
		for _, size := range t.Dims {
			port.Dims = append(port.Dims, graph.Dim{Size: size})
		}
		ports = append(ports, port)
	}
	return ports
}

func (m *module) source() (graph.Source, error) {
	b, results, err := m.build()
	if err != nil {
		return nil, err
	}
	for i, v := range results {
		b.g.Output(fmt.Sprint("result", i), v)
	}
	sum := m.digest // so that the source does not keep the module
	return graph.WithDigest(b.g, func() (string, error) { return sum, nil }), b.g.Err()
}
