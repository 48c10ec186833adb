package cpu

import (
	"slices"

	"github.com/plait-go/plait/internal/cpu/loops"
	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/strided"
	"github.com/plait-go/plait/tensor"
	"github.com/plait-go/plait/threads"
)

func custom(b *plan.Builder, op prim.Custom, out, in []plan.View) {
	views := slices.Concat(out, in)
	for i, v := range views {
		switch {
		case v.IsContiguous():
		case i < len(out):
			views[i] = b.Temp(v.DType, v.Dims...)
		default:
			views[i] = loops.Dense(b, v.DType, v)
		}
	}
	b.Split(1, machine.CustomCost, func(w *sched.Worker, _, _ int) error {
		tensors := make([]*tensor.Tensor, len(views))
		for i, v := range views {
			var data []byte
			if v.Len() > 0 {
				data = strided.Bytes(v.At(w), v.ByteSize())
			}
			if i < len(out) {
				clear(data)
			}
			var err error
			tensors[i], err = tensor.FromBytes(v.DType, data, v.Dims...)
			if err != nil {
				return err
			}
		}
		return op.Run(w.Seat.Context(w.Ctx), (*threads.Context)(w.Seat.Budget()), tensors[:len(out):len(out)], tensors[len(out):])
	})
	for i, v := range out {
		if !v.IsContiguous() {
			loops.Copy(b, v, views[i])
		}
	}
}
