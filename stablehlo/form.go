package stablehlo

import (
	"strconv"
	"strings"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/tensor"
)

func each[T, U any](list []T, f func(T) U) []U {
	mapped := make([]U, len(list))
	for i, entry := range list {
		mapped[i] = f(entry)
	}
	return mapped
}

func commas(list []int) string { return strings.Join(each(list, strconv.Itoa), ", ") }

func (f *form) add(name, value string)       { f.properties = append(f.properties, name+" = "+value) }
func (f *form) integer(name string, n int)   { f.add(name, strconv.Itoa(n)+" : i64") }
func (f *form) enum(name, kind, word string) { f.add(name, "#stablehlo<"+kind+" "+word+">") }

func (f *form) array(name string, list []int) {
	f.add(name, strings.TrimSuffix("array<i64: "+commas(list), ": ")+">")
}

// axisLists spells the lists of axes that are not empty.
func axisLists(names []string, lists ...[]int) (fields []string) {
	for i, list := range lists {
		if len(list) > 0 {
			fields = append(fields, names[i]+" = ["+commas(list)+"]")
		}
	}
	return fields
}

// body adds the region of an expression that takes a scalar like each of some values.
func (f *form) body(expr prim.Expr, like []graph.Value) {
	f.regions = append(f.regions, region{Graph: graphOf(scalarsLike(like), expr.Emit), own: len(like)})
}

func scalarsLike(values []graph.Value) []tensor.Type {
	return each(values, func(v graph.Value) tensor.Type { return tensor.Type{DType: v.DType()} })
}
