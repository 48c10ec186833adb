package jit_test

import (
	"testing"

	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/internal/jit/jittest"
	"github.com/plait-go/plait/tensor"
)

func BenchmarkCompile(b *testing.B) {
	chain := expression{{dtype: tensor.F32}, {dtype: tensor.F32}}
	for i, f := range []elem.Func{elem.Add, elem.Mul, elem.Sub, elem.Max, elem.Mul, elem.Div, elem.Add, elem.Mul} {
		chain = append(chain, node{f: f, dtype: tensor.F32, operands: []int{i + 1, i % 2}, stored: i == 7})
	}
	for _, target := range jit.Targets() {
		benchmarkCompile(b, "chain", target, chain.source(2*target.Lanes(tensor.F32)))
		benchmarkCompile(b, "softmax", target, softmax(tensor.F32))
		benchmarkCompile(b, "tile", target, tile(false))
	}
}

func benchmarkCompile[A any](b *testing.B, name string, target jit.Target, source jit.Source[A]) {
	b.Run(name+"/"+target.String(), func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			jittest.Compile(b, target, source)
		}
	})
}

func BenchmarkCall(b *testing.B) {
	for _, target := range jit.Targets() {
		b.Run(target.String(), func(b *testing.B) {
			kernel := jittest.Compile(b, target, counting(1, 1))
			for b.Loop() {
				count(kernel, 0)
			}
		})
	}
}
