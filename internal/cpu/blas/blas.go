// Package blas is what plans need of a vendor's BLAS library, without any way to load one.
package blas

import (
	"sync/atomic"
	"unsafe"

	"github.com/plait-go/plait/tensor"
)

// Operand is a row-major matrix, or the transpose of one, whose rows are Lead elements apart.
type Operand struct {
	Data       unsafe.Pointer
	Lead       int
	Transposed bool
}

// Product is C = A×B, with A of M×K and B of K×N. C is not transposed, and every size fits 32 bits.
type Product struct {
	M, N, K int
	A, B, C Operand
}

// Provider multiplies matrices of f32, f64, c64 and c128 on the calling thread.
type Provider struct {
	id       uint64
	name     string
	one      func(tensor.DType, Product)
	whole    func(tensor.DType, []Product)
	notWhole func(smallestItem float64) string
}

var lastID atomic.Uint64

// New returns a provider. Given the multiply-adds of a batch's smallest item, notWhole says why it cannot take the
// batch whole, or returns "".
func New(name string, one func(tensor.DType, Product), whole func(tensor.DType, []Product), notWhole func(float64) string) *Provider {
	return &Provider{lastID.Add(1), name, one, whole, notWhole}
}

// ID returns a number that no other provider has, and zero for nil, which stands for the native kernels.
func (p *Provider) ID() uint64 {
	if p == nil {
		return 0
	}
	return p.id
}

// Name names the library.
func (p *Provider) Name() string {
	if p == nil {
		return "native"
	}
	return p.name
}

// Serves reports whether products of a dtype go to the provider.
func (p *Provider) Serves(d tensor.DType) bool {
	return p != nil && (d.Real() == tensor.F32 || d.Real() == tensor.F64)
}

// WhyNotWhole returns why a batch of a dtype cannot be multiplied in one call, or "".
func (p *Provider) WhyNotWhole(d tensor.DType, smallestItem float64) string {
	switch {
	case p == nil:
		return "no BLAS provider is in use"
	case !p.Serves(d):
		return "BLAS has no products of " + d.String()
	default:
		return p.notWhole(smallestItem)
	}
}

// Multiply computes one product.
func (p *Provider) Multiply(d tensor.DType, product Product) { p.one(d, product) }

// MultiplyWhole computes all the products in one call.
func (p *Provider) MultiplyWhole(d tensor.DType, products []Product) { p.whole(d, products) }
