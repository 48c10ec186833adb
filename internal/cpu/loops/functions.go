package loops

import (
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/kernels"
	"github.com/plait-go/plait/tensor"
)

// Map returns the kernel of a function on operands of a dtype that is not half precision.
func Map(b *plan.Builder, f elem.Func, dtype tensor.DType) kernels.Map {
	return b.Kernels.Map(f, dtype)
}

// Converter returns the kernel that converts between f32 and another real dtype.
func Converter(b *plan.Builder, from, to tensor.DType) kernels.Map {
	kernel, _ := b.Kernels.ConvertTowards(from, to)
	return kernel
}

// Reducer returns the kernel that reduces a row by a function.
func Reducer(b *plan.Builder, f elem.Func, dtype tensor.DType) kernels.Reduce {
	return b.Kernels.Reduce(f, dtype)
}
