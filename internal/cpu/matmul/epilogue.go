package matmul

import (
	"unsafe"

	"github.com/plait-go/plait/internal/cpu/loops"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/kernels"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/strided"
	"github.com/plait-go/plait/tensor"
)

// Epilogue is a [EpilogueSteps] on views. The zero Epilogue does nothing.
type Epilogue struct {
	Bias       *plan.View
	Addend     *plan.Matrices
	Limits     unsafe.Pointer
	activation kernels.Map
	name       elem.Func
	inTiles    elem.Func // the activation, if the microkernels apply it
	then       *loops.Update
}

// NewEpilogue takes the result as a matrix, and the operands that follow the weights.
func NewEpilogue(b *plan.Builder, e EpilogueSteps, dst plan.View, operands []plan.View) Epilogue {
	f := Epilogue{activation: loops.Map(b, e.Activation, dst.DType), name: e.Activation}
	if b.Compiles() {
		f.inTiles = e.Activation
	}
	if e.Bias {
		f.Bias = new(loops.UnitStride(b, operands[0]))
	}
	if e.HasExpression() {
		f.then = loops.NewUpdate(b, e.Then, dst.Type, operands[prim.Count(e.Bias):][:e.Others])
	}
	if e.Residual {
		f.Addend = new(loops.UnitStride(b, loops.Reshaped(b, operands[len(operands)-1], dst.Dims...)).Matrices())
	}
	if e.Clamps && dst.DType == tensor.F32 {
		f.Limits = unsafe.Pointer(&[2]float32{float32(e.Low), float32(e.High)})
	} else if e.Clamps {
		f.Limits = unsafe.Pointer(&[2]float64{e.Low, e.High})
	}
	return f
}

func (f *Epilogue) Describe() (text string) {
	if f.Bias != nil {
		text += " + bias"
	}
	if f.Addend != nil {
		text += " + residual"
	}
	if f.Limits != nil {
		text += ", clamped"
	}
	if f.activation != nil {
		text += ", then " + f.name.String()
	}
	if f.then != nil {
		text += ", then an expression"
	}
	return text
}

func (f *Epilogue) BiasAt(w *sched.Worker, column int) unsafe.Pointer {
	if f.Bias == nil {
		return nil
	}
	return unsafe.Add(f.Bias.At(w), column*f.Bias.ElementSize())
}

// Finish does what follows the clamp to the block that begins at row i and column j, where no tile has made it.
func (f *Epilogue) Finish(w *sched.Worker, c strided.Matrix, i, j, rows, columns int) {
	f.activate(c, rows, columns)
	if f.then != nil {
		f.then.Run(w, c, i, j, rows, columns)
	}
}

// finishTiles is Finish for a block that tiles have made.
func (f *Epilogue) finishTiles(w *sched.Worker, c strided.Matrix, i, j, rows, columns int) {
	if f.name != f.inTiles {
		f.activate(c, rows, columns)
	}
	if f.then != nil {
		f.then.Run(w, c, i, j, rows, columns)
	}
}

func (f *Epilogue) activate(c strided.Matrix, rows, columns int) {
	if f.activation == nil {
		return
	}
	if c.Row == columns*c.Column {
		rows, columns = 1, rows*columns
	}
	for row := range rows {
		f.activation(c.At(row, 0), c.At(row, 0), nil, nil, columns)
	}
}

// Multiply computes and finishes the block of an item that begins at row i and column j.
func (f *Epilogue) Multiply(w *sched.Worker, engine *Engine, space Workspace, block *Block, item, i, j int) {
	block.Bias, block.Limits, block.activation = f.BiasAt(w, j), f.Limits, f.inTiles
	if f.Addend != nil {
		block.Addend = f.Addend.Item(w, item).From(i, j)
	}
	engine.Multiply(block, space)
	f.finishTiles(w, block.C, i, j, block.M, block.N)
}

func (f *Epilogue) followsTiles() bool { return f.name != f.inTiles || f.then != nil }

// WorkspaceOf returns the worker's memory for products, with some bytes of scratch.
func WorkspaceOf(w *sched.Worker, bytes int) Workspace {
	args, ok := w.Local.(*kernels.TileArgs)
	if !ok {
		args = new(kernels.TileArgs)
		w.Local = args
	}
	return Workspace{Args: args, Scratch: w.Scratch(bytes)}
}
