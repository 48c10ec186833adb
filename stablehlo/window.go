package stablehlo

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/stablehlo/internal/mlir"
)

func windowOps() map[string]translation {
	return map[string]translation{
		"stablehlo.convolution": single(func(c *call) graph.Value {
			in := c.exactly(2)
			return convolution(c, in[0], in[1], c.perAxis("padding", 2*max(in[0].Rank()-2, 0), 0))
		}),
		"stablehlo.dynamic_conv": single(func(c *call) graph.Value {
			in := c.exactly(3)
			return convolution(c, in[0], in[1], c.knownIntegers(in[2]))
		}),
	}
}

// positives returns a list of n entries that are 1 if it is left out.
func (c *call) positives(name string, n int) []int {
	list := c.perAxis(name, n, 1)
	c.require(n == 0 || slices.Min(list) > 0, "%s has an entry below 1: %v", name, list)
	return list
}

// windows returns a window without a size for each low and high entry of padding.
func (c *call) windows(padding []int, operandDilations, windowDilations string) []ops.Window {
	n := len(padding) / 2
	strides, gaps, dilations := c.positives("window_strides", n), c.positives(operandDilations, n), c.positives(windowDilations, n)
	windows := make([]ops.Window, n)
	for i := range windows {
		windows[i] = ops.Window{Stride: strides[i], Dilation: dilations[i],
			Padding: ops.Padding{Low: padding[2*i], High: padding[2*i+1], Interior: gaps[i] - 1}}
	}
	return windows
}

// convLabels names the axes of the operand, the kernel and the result in the order that [ops.Conv] has them.
func convLabels(spatial int) [3][]string {
	var axes []string
	for i := range spatial {
		axes = append(axes, strconv.Itoa(i))
	}
	image := slices.Concat([]string{"b"}, axes, []string{"f"})
	return [3][]string{image, append(axes, "i", "o"), image}
}

// convOrders returns the permutations that take the operand, the kernel and the result to those orders.
func (c *call) convOrders(spatial int) (orders [3][]int) {
	layouts := c.attribute("dimension_numbers").List
	c.require(len(layouts) == 3, "its dimension numbers are not of the form [b, 0, f]x[0, i, o]->[b, 0, f]")
	for i, labels := range convLabels(spatial) {
		for _, label := range labels {
			axis := slices.IndexFunc(layouts[i].List, func(a mlir.Attribute) bool { return a.Text == label })
			c.require(axis >= 0 && len(layouts[i].List) == len(labels), "its dimension numbers do not order the axes %v", labels)
			orders[i] = append(orders[i], axis)
		}
	}
	return orders
}

func convolution(c *call, x, kernel graph.Value, padding []int) graph.Value {
	spatial := x.Rank() - 2
	c.require(len(padding) == 2*spatial, "%v does not have a batch, features and an axis for each pair of the padding %v", x, padding)
	orders := c.convOrders(spatial)
	x, kernel = c.factors(ops.Transpose(x, orders[0]...), ops.Transpose(kernel, orders[1]...))
	for axis, reversed := range c.perAxis("window_reversal", spatial, 0) {
		if reversed != 0 {
			kernel = ops.Reverse(kernel, axis)
		}
	}
	c.stopIfFailed(c.op)
	groups, batchGroups := c.integerOr("feature_group_count", 1), c.integerOr("batch_group_count", 1)
	c.require(min(groups, batchGroups) == 1 && x.Dim(0)%batchGroups == 0, "%d feature groups and %d batch groups do not fit %v", groups, batchGroups, x)
	if batchGroups > 1 {
		// Each part of the batch becomes a group of channels.
		dims := x.Dims()
		dims[0] /= batchGroups
		x = ops.MoveAxis(ops.Reshape(x, slices.Concat([]int{batchGroups}, dims)...), 0, -2)
		dims[spatial+1] *= batchGroups
		x, groups = ops.Reshape(x, dims...), batchGroups
	}
	y := ops.Conv(x, kernel, ops.ConvOptions{Windows: c.windows(padding, "lhs_dilation", "rhs_dilation"), Groups: groups})
	return ops.Transpose(ops.Convert(y, c.result().DType), shape.Inverse(orders[2])...)
}

func windowSpellings() []spelling {
	return []spelling{written(writeConv)}
}

func writeConv(f *form, op prim.Conv, _ *graph.Node) {
	labels := convLabels(len(op.Windows))
	image, kernel := strings.Join(labels[0], ", "), strings.Join(labels[1], ", ")
	f.add("dimension_numbers", fmt.Sprintf("#stablehlo.conv<[%s]x[%s]->[%[1]s]>", image, kernel))
	f.integer("feature_group_count", op.Groups)
	f.integer("batch_group_count", 1)
	f.windows(op.Windows, "lhs_dilation", "rhs_dilation")
}

func (f *form) windows(windows []prim.Window, operandDilations, windowDilations string) {
	if len(windows) == 0 {
		return
	}
	f.array("window_strides", each(windows, func(w prim.Window) int { return w.Stride }))
	f.array(operandDilations, each(windows, func(w prim.Window) int { return w.Interior + 1 }))
	f.array(windowDilations, each(windows, func(w prim.Window) int { return w.Dilation }))
	pairs := each(windows, func(w prim.Window) string { return fmt.Sprintf("[%d, %d]", w.Low, w.High) })
	f.add("padding", fmt.Sprintf("dense<[%s]> : tensor<%dx2xi64>", strings.Join(pairs, ", "), len(windows)))
}
