package recurrence

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/constant"
	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/rewrite"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/tensor"
)

// emitter writes the nodes of a loop's regions into a kernel.
type emitter struct {
	b     *jit.Builder
	tiles tiling

	frame      jit.Addr
	frameBytes int
	fuel       *jit.Var[jit.Int] // the instructions that this call may still run
	stop       *jit.Var[jit.Int] // as in a status; once it is set, what is computed is thrown away
	resume     *jit.Var[jit.Int] // the stop of the call before, until that loop is reached again
	loops      int               // that can be interrupted
	depth      int               // of loops around what is being written
	mayStop    bool              // something so far can set stop within an iteration
	written    bool              // something so far updates a result in place

	buffers  []*buffer
	versions int

	instructions, shuffles, steps int // that an iteration runs
	work                          int // elements handled so far, which bounds the time to compile
}

func newEmitter(b *jit.Builder, frame jit.Addr, tiles tiling) *emitter {
	return &emitter{
		b: b, tiles: tiles, frame: frame, frameBytes: jit.CacheLine,
		fuel: jit.NewVar(b.Const(machine.LoopInstructionsPerCall)), stop: jit.NewVar(b.Const(finished)), resume: jit.NewVar(b.LoadInt(tensor.I64, frame)),
	}
}

// spend refuses a loop that would take long to compile.
func (e *emitter) spend(elements int) {
	e.work += elements
	if e.work > machine.MostLoopWork || e.b.Size() > jit.MaxSize {
		refuse("an iteration does too much")
	}
}

// call emits a graph, and returns its results.
func (e *emitter) call(g *graph.Graph, args []value) []value {
	values := make([][]value, g.NumNodes())
	of := func(vs []graph.Value) []value {
		picked := make([]value, len(vs))
		for i, v := range vs {
			picked[i] = values[v.Node().ID()][v.Index()]
		}
		return picked
	}
	for i, v := range g.Arguments() {
		values[v.Node().ID()] = args[i : i+1]
	}
	used := rewrite.FindUsage(g)
	defer used.Recycle()
	for _, n := range used.Live {
		if !n.IsInput() {
			values[n.ID()] = e.node(n, of(n.Operands()))
		}
	}
	return of(g.Results())
}

func (e *emitter) node(n *graph.Node, in []value) []value {
	e.spend(1)
	switch op := n.Op().(type) {
	case prim.While:
		return e.while(op, in)
	case prim.Switch:
		return e.branch(n, op, in)
	case prim.Barrier, prim.Copy:
		return in
	case prim.GELU:
		return []value{e.elementwise(op.Func(), in[0].form, in)}
	case prim.Expandable:
		return e.call(definition(n, op.Expand), in)
	case prim.Composite:
		return e.call(definition(n, func(args []graph.Value) []graph.Value { return []graph.Value{op.Decompose(args)} }), in)
	}
	out := e.formOf(n.Result(0).Type())
	if e.tiles.mixes(n) {
		refuse("%s mixes its items", n.Op().Name())
	}
	if rewrite.Computes(n) {
		e.steps++
	}
	switch op := n.Op().(type) {
	case prim.ReduceBy:
		return e.reduceBy(op, out, in)
	case prim.Scatter:
		return e.scatter(op, in)
	default:
		return []value{e.single(op, out, in)}
	}
}

// single emits an op with one result.
func (e *emitter) single(op graph.Op, out form, in []value) value {
	switch op := op.(type) {
	case *constant.Constant:
		return e.constant(op, out)
	case prim.View:
		return e.view(e.tiles.narrowView(op), out, in[0])
	case prim.Elementwise:
		return e.elementwise(op.Func, out, in)
	case prim.Iota:
		return e.iota(op, out)
	case prim.Concatenate:
		return e.concatenate(op, out, in)
	case prim.Pad:
		return e.pad(op, out, e.small(in[0]), e.small(in[1]))
	case prim.Dot:
		return e.dot(op, out, e.small(in[0]), e.small(in[1]))
	case prim.Reduce:
		return e.reduce(op, out, e.small(in[0]))
	case prim.ArgReduce:
		return e.argReduce(op, out, e.small(in[0]))
	case prim.Cumulative:
		return e.cumulative(op, e.small(in[0]))
	case prim.DynamicSlice:
		return e.dynamicSlice(out, in[0], in[1:])
	case prim.DynamicUpdateSlice:
		return e.dynamicUpdateSlice(in[0], e.small(in[1]), in[2:])
	case prim.Gather:
		return e.gather(op, out, in[0], e.small(in[1]))
	default:
		refuse("it has a %s", op.Name())
		return value{}
	}
}

// definition returns the graph of the ops that a node stands for.
func definition(n *graph.Node, expand func([]graph.Value) []graph.Value) *graph.Graph {
	g := graph.New()
	for i, v := range n.AllOperands() {
		g.Input(strconv.Itoa(i), v.DType(), v.Dims()...)
	}
	for i, v := range expand(slices.Clone(g.Arguments())) {
		g.Output(strconv.Itoa(i), v)
	}
	if err := g.Err(); err != nil {
		refuse("%v", err)
	}
	return g
}

func (e *emitter) constant(c *constant.Constant, out form) value {
	if out.ByteSize() > machine.MostLoopConstantBytes {
		refuse("it has a constant of %v", out.Type)
	}
	var data bytes.Buffer
	if err := c.WriteElements(&data); err != nil {
		refuse("%v", err)
	}
	v := value{form: out}
	if out.Len() > 1 {
		v.array = &array{at: jit.Table(e.b, data.Bytes()), strides: shape.RowMajor(out.Dims)}
	}
	if out.isSmall() {
		v.elements = constants(out.DType, data.Bytes())
	}
	return v
}

func (e *emitter) elementwise(f elem.Func, out form, in []value) value {
	order, operands := e.order(out), make([][]element, len(in))
	for i, v := range in {
		operands[i] = shape.Pick(e.small(v).elements, order)
	}
	return out.from(order, e.apply(f, out.DType, operands...))
}

func (e *emitter) iota(op prim.Iota, out form) value {
	v := e.generate(out, func(index []int) element { return integer(index[op.Axis]) })
	v.elements = e.convert(v.elements, out.DType)
	return v
}

func (e *emitter) view(op prim.View, out form, x value) value {
	if out.Len() == 0 {
		return value{form: out, elements: []element{}}
	}
	v := value{form: out}
	if x.array != nil {
		strides, offset, ok := op.Strides(tensor.Layout{Type: x.Type, Strides: x.array.strides})
		if ok {
			v.array = x.array.part(x.array.at.Plus(offset*x.DType.Size()), strides)
		}
	}
	if v.array != nil && (x.elements == nil || !out.isSmall()) {
		return e.beforeUpdates(v)
	}
	x = e.small(x)
	strides, offset, _ := op.Strides(x.RowMajor())
	v.elements = e.generate(out, func(index []int) element { return x.elements[offset+offsetOf(index, strides)] }).elements
	return v
}

func (e *emitter) concatenate(op prim.Concatenate, out form, in []value) value {
	for i := range in {
		in[i] = e.small(in[i])
	}
	return e.generate(out, func(index []int) element {
		part := 0
		for ; index[op.Axis] >= in[part].Dims[op.Axis]; part++ {
			index[op.Axis] -= in[part].Dims[op.Axis]
		}
		return in[part].at(index)
	})
}

func (e *emitter) pad(op prim.Pad, out form, x, padding value) value {
	return e.generate(out, func(index []int) element {
		for axis, p := range op.Axes {
			i, step := index[axis]-p.Low, p.Interior+1
			if i < 0 || i%step != 0 || i/step >= x.Dims[axis] {
				return padding.elements[0]
			}
			index[axis] = i / step
		}
		return x.at(index)
	})
}
