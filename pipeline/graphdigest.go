package pipeline

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/plait-go/plait/exec"
	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/constant"
	"github.com/plait-go/plait/internal/fileio"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/tensor"
)

// builtGraph ends a build as an error does, so that the graph is not compiled.
type builtGraph struct{ digest string }

func (builtGraph) Error() string { return "the graph was built only for its digest" }

// graphDigest covers the ops and the weights of the graph that the source builds for some inputs. An executor builds it,
// since a source may need values to go on.
func (m *Model) graphDigest(ctx context.Context, inputs []*tensor.Tensor) (string, error) {
	observer := graph.Func(m.source.Inputs(), m.source.Outputs(), func(g *graph.Graph, args []graph.Value) []graph.Value {
		results := g.Call(m.source, args...)
		if g.Err() != nil {
			return results
		}
		h := graphHash{fileio.NewHash()}
		err := h.graph(g, results)
		if err == nil {
			err = builtGraph{h.String()}
		}
		g.Fail("digest", err)
		return results
	})
	executor, err := exec.New(observer, exec.WithThreads(m.threads))
	if err == nil {
		defer executor.Close()
		err = executor.RunOrdered(ctx, make([]*tensor.Tensor, len(m.source.Outputs())), inputs, exec.Seed(0))
	}
	if built, ok := errors.AsType[builtGraph](err); ok {
		return built.digest, nil
	}
	return "", err
}

// graphHash leaves out what differs between processes: addresses, the numbers of constants and custom ops, and places.
type graphHash struct{ fileio.Hash }

func (h graphHash) graph(g *graph.Graph, results []graph.Value) error {
	for _, n := range g.Nodes() {
		fmt.Fprintf(h, "\n%q %v", n.Op().Name(), graph.Types(n.Results()))
		h.values(n.Operands())
		if err := h.op(n); err != nil {
			return err
		}
	}
	h.values(g.Arguments())
	h.values(results)
	return nil
}

func (h graphHash) values(values []graph.Value) {
	for _, v := range values {
		fmt.Fprintf(h, " %d.%d", v.Node().ID(), v.Index())
	}
	fmt.Fprint(h, ";")
}

func (h graphHash) op(n *graph.Node) error {
	if n.IsInput() {
		return nil
	}
	switch op := n.Op().(type) {
	case *constant.Constant:
		return op.WriteElements(h)
	case prim.Custom:
		fmt.Fprintf(h, "%q", op.Attributes)
		return nil
	default:
		return h.attribute(reflect.ValueOf(op))
	}
}

// attribute goes by reflection, so that none that is added to an op can be left out.
func (h graphHash) attribute(v reflect.Value) (err error) {
	switch v.Kind() {
	case reflect.Func, reflect.Invalid:
	case reflect.Pointer, reflect.Interface:
		if body, ok := reflect.TypeAssert[*graph.Graph](v); ok && body != nil {
			return h.graph(body, body.Results())
		}
		return h.attribute(v.Elem())
	case reflect.Struct:
		for i := 0; i < v.NumField() && err == nil; i++ {
			err = h.attribute(v.Field(i))
		}
	case reflect.Slice, reflect.Array:
		fmt.Fprintf(h, "[%d]", v.Len())
		for i := 0; i < v.Len() && err == nil; i++ {
			err = h.attribute(v.Index(i))
		}
	default:
		fmt.Fprintf(h, "%q", fmt.Sprint(v))
	}
	return err
}
