// Package cblas lets matrix products run on a CBLAS library, such as OpenBLAS, which it loads without cgo.
// Importing it makes a binary dynamically linked.
package cblas

import (
	"fmt"
	"strings"
	"unsafe"

	"github.com/plait-go/plait/internal/cpu/blas"
	"github.com/plait-go/plait/lower"
	"github.com/plait-go/plait/tensor"
)

// Enumerations of cblas.h.
const (
	rowMajor  int32 = 101
	asItIs    int32 = 111
	transpose int32 = 112
)

type (
	// gemm is cblas_?gemm, whose scalars are values for real types and pointers for complex ones.
	gemm[S any] func(order, transA, transB, m, n, k int32, alpha S, a unsafe.Pointer, lda int32, b unsafe.Pointer, ldb int32, beta S, c unsafe.Pointer, ldc int32)

	gemmBatch func(order int32, transA, transB, m, n, k *int32, alpha unsafe.Pointer, a *unsafe.Pointer, lda *int32,
		b *unsafe.Pointer, ldb *int32, beta unsafe.Pointer, c *unsafe.Pointer, ldc *int32, groups int32, groupSizes *int32)
)

type library struct {
	sgemm        gemm[float32]
	dgemm        gemm[float64]
	cgemm, zgemm gemm[unsafe.Pointer]
	batch        map[tensor.DType]gemmBatch
}

// Open loads a library with 32-bit indices, by its path or by a name that the system's loader finds, for good.
// It sets the library to one thread, for the whole process, since Plait does the splitting.
// A call into it cannot be cancelled part-way, and its results may differ in rounding from one strategy to another.
func Open(path string) (*lower.Provider, error) {
	h, err := load(path)
	if err != nil {
		return nil, fmt.Errorf("cblas: cannot load %s: %w", path, err)
	}
	l, lacks := &library{batch: map[tensor.DType]gemmBatch{}}, ""
	need := func(name string, found bool) {
		if !found && lacks == "" {
			lacks = name
		}
	}
	need("cblas_sgemm", bind(h, "cblas_sgemm", &l.sgemm))
	need("cblas_dgemm", bind(h, "cblas_dgemm", &l.dgemm))
	need("cblas_cgemm", bind(h, "cblas_cgemm", &l.cgemm))
	need("cblas_zgemm", bind(h, "cblas_zgemm", &l.zgemm))
	if lacks != "" {
		return nil, fmt.Errorf("cblas: %s is no CBLAS library: it lacks %s", path, lacks)
	}
	for i, dtype := range []tensor.DType{tensor.F32, tensor.F64, tensor.C64, tensor.C128} {
		var batch gemmBatch
		name := fmt.Sprintf("cblas_%cgemm_batch", "sdcz"[i])
		need(name, bind(h, name, &batch))
		l.batch[dtype] = batch
	}
	crashes := crashesOnSmallBatches(h)
	notWhole := func(smallestItem float64) string {
		switch {
		case lacks != "":
			return path + " lacks " + lacks
		case crashes && smallestItem <= 1e6:
			return "this OpenBLAS crashes on a batch with an item of a million multiply-adds or fewer; use one later than 0.3.34"
		default:
			return ""
		}
	}
	for _, name := range []string{"openblas_set_num_threads", "MKL_Set_Num_Threads", "bli_thread_set_num_threads"} {
		var setThreads func(int64)
		if bind(h, name, &setThreads) {
			setThreads(1)
		}
	}
	return (*lower.Provider)(blas.New(path, l.multiply, l.multiplyWhole, notWhole)), nil
}

// crashesOnSmallBatches recognises the builds of OpenBLAS whose batched GEMM jumps to the offset of a small-matrix
// kernel and not to its address: https://github.com/OpenMathLib/OpenBLAS/pull/5980.
func crashesOnSmallBatches(library uintptr) bool {
	var config func() string
	if !bind(library, "openblas_get_config", &config) {
		return false
	}
	var patch int
	_, err := fmt.Sscanf(config(), "OpenBLAS 0.3.%d", &patch)
	return err == nil && patch <= 34 && strings.Contains(config(), "DYNAMIC_ARCH")
}

func flag(o blas.Operand) int32 {
	if o.Transposed {
		return transpose
	}
	return asItIs
}

func (f gemm[S]) call(p blas.Product, one, zero S) {
	f(rowMajor, flag(p.A), flag(p.B), int32(p.M), int32(p.N), int32(p.K), one, p.A.Data, int32(p.A.Lead), p.B.Data, int32(p.B.Lead), zero, p.C.Data, int32(p.C.Lead))
}

// scalars returns the addresses of n ones and of n zeros.
func scalars(dtype tensor.DType, n int) (ones, zeros unsafe.Pointer) {
	switch dtype {
	case tensor.F32:
		return scalarsOf[float32](n)
	case tensor.F64:
		return scalarsOf[float64](n)
	case tensor.C64:
		return scalarsOf[complex64](n)
	default:
		return scalarsOf[complex128](n)
	}
}

func scalarsOf[T float32 | float64 | complex64 | complex128](n int) (ones, zeros unsafe.Pointer) {
	values := make([]T, 2*n)
	for i := range n {
		values[i] = 1
	}
	return unsafe.Pointer(&values[0]), unsafe.Pointer(&values[n])
}

func (l *library) multiply(dtype tensor.DType, p blas.Product) {
	switch dtype {
	case tensor.F32:
		l.sgemm.call(p, 1, 0)
	case tensor.F64:
		l.dgemm.call(p, 1, 0)
	case tensor.C64:
		one, zero := scalars(dtype, 1)
		l.cgemm.call(p, one, zero)
	default:
		one, zero := scalars(dtype, 1)
		l.zgemm.call(p, one, zero)
	}
}

// multiplyWhole makes a group of each run of products that differ only in their addresses.
func (l *library) multiplyWhole(dtype tensor.DType, products []blas.Product) {
	var a, b, c []unsafe.Pointer
	var transA, transB, m, n, k, lda, ldb, ldc, sizes []int32
	var previous blas.Product
	for _, p := range products {
		a, b, c = append(a, p.A.Data), append(b, p.B.Data), append(c, p.C.Data)
		if p.A.Data, p.B.Data, p.C.Data = nil, nil, nil; p != previous {
			transA, transB, m, n, k = append(transA, flag(p.A)), append(transB, flag(p.B)), append(m, int32(p.M)), append(n, int32(p.N)), append(k, int32(p.K))
			lda, ldb, ldc, sizes = append(lda, int32(p.A.Lead)), append(ldb, int32(p.B.Lead)), append(ldc, int32(p.C.Lead)), append(sizes, 0)
		}
		sizes[len(sizes)-1]++
		previous = p
	}
	ones, zeros := scalars(dtype, len(sizes))
	l.batch[dtype](rowMajor, &transA[0], &transB[0], &m[0], &n[0], &k[0], ones, &a[0], &lda[0], &b[0], &ldb[0], zeros, &c[0], &ldc[0], int32(len(sizes)), &sizes[0])
}
