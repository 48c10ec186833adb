// Package kernels holds the innermost loops, for every instruction set, and the one table that lists them.
//
// Kernels take raw addresses and check nothing: a plan has checked its layouts against the memory behind them.
// Assembly cannot be preempted, so callers give a kernel one tile or one row at a time.
package kernels

//go:generate go run -C gen . ..

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/tensor"
)

// Map applies a function to n adjacent elements of as many of x, y and z as it takes.
// dst may be one of the operands if their elements have the same size.
type Map func(dst, x, y, z unsafe.Pointer, n int)

// Reduce combines n ≥ 1 adjacent elements into the one at dst.
type Reduce func(dst, x unsafe.Pointer, n int)

// Softmax writes the softmax of the row x×scale + bias. bias may be nil, and dst may be x.
type Softmax func(dst, x, bias unsafe.Pointer, n int, scale float64)

// LayerNorm writes (x - mean) / √(variance + epsilon) × scale + bias for one row. dst may be x.
type LayerNorm func(dst, x, scale, bias unsafe.Pointer, n int, epsilon float64)

// ShortRows has [Softmax] and [LayerNorm] for rows ≥ 1 rows, one right after the other, of n ≤ Longest elements each.
type ShortRows struct {
	Longest   int
	Softmax   func(dst, x unsafe.Pointer, n, rows int)
	LayerNorm func(dst, x, scale, bias unsafe.Pointer, n, rows int, epsilon float64)
}

// Dot sums the products of n ≥ 1 adjacent elements of y with those of each of rows ≥ 1 rows of x, into results that
// lie dstStep bytes apart. It prefetches what follows a row.
type Dot func(dst unsafe.Pointer, dstStep int, x unsafe.Pointer, xRow, rows int, y unsafe.Pointer, n int)

// Expand writes two rows for each of rows ≥ 1 rows of n elements, where n is even: each pair [x, y] becomes [[x, y], [-y, x]].
type Expand func(dst unsafe.Pointer, dstRow int, src unsafe.Pointer, srcRow, rows, n int)

// Rows copies rows ≥ 1 rows of n words of four bytes. It prefetches those that follow.
type Rows func(dst unsafe.Pointer, dstRow int, src unsafe.Pointer, srcRow, rows, n int)

// Depthwise computes pixels ≥ 1 pixels of adjacent channels, which lie the given steps of bytes apart: each is the bias
// plus count products of a pixel near x and a vector of weights, clamped. taps holds a pair of ints for each product,
// its offsets from x and from weights. bias and limits are as in [TileArgs].
type Depthwise func(dst unsafe.Pointer, dstStep int, x unsafe.Pointer, xStep, pixels int,
	weights, taps unsafe.Pointer, count int, bias, limits unsafe.Pointer, channels int)

// Sliding is a family of kernels for depthwise windows that are wide. Pixels[p] computes p+1 pixels of a line.
type Sliding struct {
	Lanes  int
	Pixels []Slide
}

// Slide sums a window of rows ≥ 0 by columns taps onto the bias, and clamps by limits as in [TileArgs].
// Every pixel, tap and the bias is one vector of channels. Those of a line are adjacent, and so are all the taps.
type Slide func(dst, x unsafe.Pointer, xRow int, weights unsafe.Pointer, rows, columns int, bias, limits unsafe.Pointer)

// Stream copies n cache lines to an address that is aligned to one, past the caches.
// Other threads may not see them until it has been called with an n of 0.
// Meanwhile it prefetches as many lines from x and from y, which need not be valid addresses.
type Stream func(dst, src unsafe.Pointer, n int, x, y uintptr)

// Fill sets n adjacent elements to the one at value. It serves every dtype of its entry's size.
type Fill func(dst, value unsafe.Pointer, n int)

// Runs takes count ≥ 1 runs of n ≥ 1 adjacent elements in turn, each from the next offset of bytes in from to the next in to.
// It combines them with what is there by its entry's function, or replaces that if there is none.
type Runs func(dst, src unsafe.Pointer, to, from *int, count, n int)

// Shuffle rearranges words of four bytes.
type Shuffle struct {
	Words int // in a vector
	// Run writes count ≥ 1 vectors, each made of n ≥ 1 picks, and then moves dst and src on by their steps.
	Run func(dst unsafe.Pointer, dstStep int, src unsafe.Pointer, srcStep, count int, picks *Pick, n int)
}

// Pick takes some words of a result from one vector, which is read whole.
type Pick struct {
	Words  [16]uint32 // for each word of the result: zero, or Taken plus the number of a word of that vector
	Offset int        // of that vector
}

// Taken marks a word that a [Pick] supplies.
const Taken = 1 << 31

// Tile sets a tile of C to A×B + Bias + Addend, clamped.
type Tile func(*TileArgs)

// TileArgs is the argument of a microkernel. Elements are adjacent within rows, and rows are so many bytes apart.
type TileArgs struct {
	K    int // the columns of A
	A    unsafe.Pointer
	ARow int
	// An indirect kernel sums over Taps ≥ 1 matrices of K columns, and B has Taps×K rows.
	// A is then a table, with the addresses of the rows of each tap, and ARow is the distance between its taps.
	Taps  int
	Shift int // bytes to add to each of those addresses

	B    unsafe.Pointer
	BRow int
	C    unsafe.Pointer
	CRow int
	Last int // the lanes of the last vector of a row that exist in C, Addend and Bias

	Addend    unsafe.Pointer // may be nil, or C
	AddendRow int
	Bias      unsafe.Pointer // one row, or nil
	Limits    unsafe.Pointer // the lowest and the highest result, or nil; NaN passes

	// The kernel prefetches from Ahead, which need not be a valid address, moving on by AheadStep
	// once for every two cache lines that the widest tile reads of B.
	// A kernel of one or two rows may instead fetch as many lines as it reads, at four places that are AheadGap apart.
	Ahead               uintptr
	AheadStep, AheadGap int
	Flush               int // unless it is zero, subnormals may count as zero

	// More tiles of the same size follow the first, each Next on from the one before.
	// The kernel moves the addresses as it goes, and leaves More zero.
	More int
	Next TileSteps
}

// TileSteps is the bytes from one tile to the next. That of a nil address must be zero.
type TileSteps struct{ A, B, C, Addend, Bias, Ahead int }

// Gemm is a family of microkernels. Direct[r][v] and Indirect[r][v] compute r+1 rows of v+1 vectors.
type Gemm struct {
	Lanes            int
	MasksB           bool // the rows of B need not have whole vectors
	Repeats          bool // the kernels heed [TileArgs.More]; for others, [Table] has plain Go do so
	Direct, Indirect [][]Tile
}

// Rows returns the height of the largest tile.
func (g *Gemm) Rows() int { return len(g.Direct) }

// Columns returns the width of the largest tile.
func (g *Gemm) Columns() int { return len(g.Direct[0]) * g.Lanes }

// Transpose turns square tiles, and serves every dtype of its entry's size.
type Transpose struct {
	Side int
	// Strip transposes Side columns of tiles×Side rows of src into Side rows of dst.
	Strip func(dst unsafe.Pointer, dstRow int, src unsafe.Pointer, srcRow, tiles int)
}

// Entry is a row of the kernel table. Exactly one of its kernels is set. None needs more alignment than its dtype.
type Entry struct {
	ISA   ISA
	DType tensor.DType
	Func  elem.Func    // of a Map, a Reduce or Runs
	To    tensor.DType // of a Map that converts

	// Multiple, if set, is what the n of a Map must be a multiple of. [Table] has plain Go do the rest.
	Multiple int
	// FetchesY marks a second Map of its function, which prefetches what follows y. That slows work within L1.
	FetchesY bool
	// OneY marks another, whose y is one element that meets all of x.
	OneY bool
	// Reach, if set, is the largest magnitude that a Map is right for. [Table] has plain Go do the elements that are larger.
	Reach   float64
	Largest func(x unsafe.Pointer, n int) float64

	Map       Map
	Dot       Dot
	Expand    Expand
	Depthwise Depthwise
	Sliding   *Sliding
	Rows      Rows
	Stream    Stream
	Fill      Fill
	Runs      Runs
	Shuffle   *Shuffle
	Reduce    Reduce
	Softmax   Softmax
	LayerNorm LayerNorm
	ShortRows *ShortRows
	Gemm      *Gemm
	Transpose *Transpose
}

// Table returns every kernel of this build, whether or not the processor can run it.
// Dispatch and the tests both read it, so a kernel cannot exist untested.
func Table() []Entry {
	plain, assembly := genericEntries(), assemblyEntries()
	for i, e := range assembly {
		twin := func(p Entry) bool { return p.Func == e.Func && p.DType == e.DType && p.To == e.To }
		switch {
		case e.Multiple > 0:
			assembly[i].Map = withRest(e, plain[slices.IndexFunc(plain, twin)].Map)
		case e.Reach > 0:
			assembly[i].Map = withBeyond(e, plain[slices.IndexFunc(plain, twin)].Map)
		}
	}
	table := slices.Concat(plain, assembly)
	for _, e := range table {
		if e.Gemm != nil && !e.Gemm.Repeats {
			for _, tiles := range slices.Concat(e.Gemm.Direct, e.Gemm.Indirect) {
				for i, tile := range tiles {
					tiles[i] = repeating(tile)
				}
			}
		}
	}
	return table
}

func withRest(e Entry, rest Map) Map {
	size := e.DType.Size()
	first, result := size, cmp.Or(e.To, e.Func.Result(e.DType)).Size()
	if e.Func == elem.Select {
		first = 1
	}
	return func(dst, x, y, z unsafe.Pointer, n int) {
		whole := n &^ (e.Multiple - 1)
		if whole > 0 {
			e.Map(dst, x, y, z, whole)
		}
		if whole == n {
			return
		}
		if e.Func.Arity() > 1 {
			y = unsafe.Add(y, whole*size)
		}
		if e.Func.Arity() > 2 {
			z = unsafe.Add(z, whole*size)
		}
		rest(unsafe.Add(dst, whole*result), unsafe.Add(x, whole*first), y, z, n-whole)
	}
}

func withBeyond(e Entry, beyond Map) Map {
	return func(dst, x, y, z unsafe.Pointer, n int) {
		if e.Largest(x, n) <= e.Reach {
			e.Map(dst, x, y, z, n)
			return
		}
		// An element's bits must not depend on which others share its call.
		for offset := 0; offset < n*e.DType.Size(); offset += e.DType.Size() {
			kernel := beyond
			if e.Largest(unsafe.Add(x, offset), 1) <= e.Reach {
				kernel = e.Map
			}
			kernel(unsafe.Add(dst, offset), unsafe.Add(x, offset), y, z, 1)
		}
	}
}

func slice[T any](p unsafe.Pointer, n int) []T { return unsafe.Slice((*T)(p), n) }
