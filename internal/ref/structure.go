package ref

import (
	"github.com/plait-go/plait/internal/constant"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/tensor"
)

func structureDefinitions() []definition {
	return []definition{
		define(literal),
		defineElements(copied),
		defineElements(countAlongAxis),
		defineElements(concatenate),
		defineElements(pad),
		defineElements(embedDiagonal),
		defineElements(triangle),
	}
}

func literal(c *constant.Constant, _ []tensor.Type, _ []Array) ([]Array, error) {
	t, err := c.Tensor()
	if err != nil {
		return nil, err
	}
	return []Array{FromTensor(t)}, nil
}

func copied(_ prim.Copy, _ tensor.Type, in []Array) element { return in[0].At }

func countAlongAxis(op prim.Iota, result tensor.Type, _ []Array) element {
	return func(index []int) Scalar {
		return convert(Scalar{Bits: uint64(index[op.Axis])}, tensor.I64, result.DType)
	}
}

func concatenate(op prim.Concatenate, _ tensor.Type, parts []Array) element {
	return func(index []int) Scalar {
		part := 0
		for ; index[op.Axis] >= parts[part].Dims[op.Axis]; part++ {
			index[op.Axis] -= parts[part].Dims[op.Axis]
		}
		return parts[part].At(index)
	}
}

func pad(op prim.Pad, _ tensor.Type, in []Array) element {
	return padded(op.Axes, in[0], in[1].Elements[0])
}

func padded(axes []prim.Padding, x Array, value Scalar) element {
	return func(index []int) Scalar {
		from := make([]int, len(index))
		for axis, p := range axes {
			spread := index[axis] - p.Low
			from[axis] = spread / (p.Interior + 1)
			if spread < 0 || spread%(p.Interior+1) != 0 || from[axis] >= x.Dims[axis] {
				return value
			}
		}
		return x.At(from)
	}
}

func embedDiagonal(op prim.EmbedDiagonal, _ tensor.Type, in []Array) element {
	x := in[0]
	return func(index []int) Scalar {
		batch, row, column := index[:x.Rank()-1], index[x.Rank()-1], index[x.Rank()]
		if column-row != op.Offset {
			return Scalar{}
		}
		return x.At(append(batch, min(row, column)))
	}
}

func triangle(op prim.Triangle, _ tensor.Type, in []Array) element {
	x := in[0]
	return func(index []int) Scalar {
		if gap := index[x.Rank()-1] - index[x.Rank()-2]; (op.Upper && gap < op.Offset) || (!op.Upper && gap > op.Offset) {
			return Scalar{}
		}
		return x.At(index)
	}
}
