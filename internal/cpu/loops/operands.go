package loops

import (
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/tensor"
)

// Ordered returns v in a dtype that Go orders as the elements are ordered.
func Ordered(b *plan.Builder, v plan.View) plan.View {
	if v.DType == tensor.Bool {
		v.DType = tensor.U8
	}
	return As(b, elem.Computed(v.DType), v)
}

// As returns v's elements as another dtype, in temporary memory unless v has that dtype.
func As(b *plan.Builder, dtype tensor.DType, v plan.View) plan.View {
	if v.DType == dtype {
		return v
	}
	return Dense(b, dtype, v)
}

// Dense returns a contiguous copy of v, of any dtype.
func Dense(b *plan.Builder, dtype tensor.DType, v plan.View) plan.View {
	temp := b.Temp(dtype, v.Dims...)
	if !b.IsTemp(v) {
		b.CopiesOperand()
	}
	Convert(b, temp, v)
	return temp
}

// Through has compute write a result of the given dtype: straight into dst if that is direct and of that dtype,
// and otherwise into contiguous memory, from which it is converted into dst.
func Through(b *plan.Builder, dtype tensor.DType, dst plan.View, direct bool, compute func(dst plan.View)) {
	if direct && dst.DType == dtype {
		compute(dst)
		return
	}
	temp := b.Temp(dtype, dst.Dims...)
	if !b.IsTemp(dst) {
		b.CopiesResult()
	}
	compute(temp)
	Convert(b, dst, temp)
}

// ViewOf applies a view op, by a copy if the strides demand one.
func ViewOf(b *plan.Builder, op prim.View, dims []int, src plan.View) plan.View {
	strides, offset, ok := op.Strides(src.Layout)
	if !ok {
		return Reshaped(b, src, dims...)
	}
	src.Offset += offset * src.ElementSize()
	return src.With(dims, strides)
}

// Reshaped returns v under other dims, copied if its strides demand that.
func Reshaped(b *plan.Builder, v plan.View, dims ...int) plan.View {
	if reshaped, ok := v.Reshape(dims...); ok {
		return reshaped
	}
	return Dense(b, v.DType, v).With(dims, shape.RowMajor(dims))
}

// UnitStride returns v, or a copy of it whose rows are adjacent.
func UnitStride(b *plan.Builder, v plan.View) plan.View {
	if v.HasUnitStride() {
		return v
	}
	return Dense(b, v.DType, v)
}
