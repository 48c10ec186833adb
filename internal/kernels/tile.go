package kernels

import (
	"unsafe"

	"github.com/plait-go/plait/tensor"
)

// The plain Go microkernel has 2×4 sums, which fit the registers of every target.
const plainLanes = 4

func productEntries[T Ordered]() []Entry {
	tiles := func(indirect bool) [][]Tile {
		return [][]Tile{{repeating(plainTile[T](1, indirect))}, {repeating(plainTile[T](2, indirect))}}
	}
	dtype := tensor.DTypeOf[T]()
	return []Entry{
		{DType: dtype, Gemm: &Gemm{Lanes: plainLanes, Direct: tiles(false), Indirect: tiles(true)}},
		{DType: dtype, Dot: dot[T]},
		{DType: dtype, Depthwise: depthwise[T]},
	}
}

func plainTile[T Ordered](rows int, indirect bool) Tile {
	return func(t *TileArgs) {
		var u0, u1, u2, u3, l0, l1, l2, l3 T
		for tap := range either(indirect, t.Taps, 1) {
			var upper, lower []T
			if indirect {
				table := slice[unsafe.Pointer](unsafe.Add(t.A, tap*t.ARow), rows)
				upper, lower = slice[T](unsafe.Add(table[0], t.Shift), t.K), slice[T](unsafe.Add(table[rows-1], t.Shift), t.K)
			} else {
				upper, lower = slice[T](t.A, t.K), slice[T](unsafe.Add(t.A, (rows-1)*t.ARow), t.K)
			}
			b, bRow := unsafe.Add(t.B, tap*t.K*t.BRow), t.BRow
			for i, u := range upper {
				l, v := lower[i], (*[plainLanes]T)(unsafe.Add(b, i*bRow))
				u0, u1, u2, u3 = u0+u*v[0], u1+u*v[1], u2+u*v[2], u3+u*v[3]
				l0, l1, l2, l3 = l0+l*v[0], l1+l*v[1], l2+l*v[2], l3+l*v[3]
			}
		}
		sums := [2][plainLanes]T{{u0, u1, u2, u3}, {l0, l1, l2, l3}}
		for r := range rows {
			for j, sum := range sums[r][:t.Last] {
				if t.Bias != nil {
					sum += slice[T](t.Bias, t.Last)[j]
				}
				if t.Addend != nil {
					sum += slice[T](unsafe.Add(t.Addend, r*t.AddendRow), t.Last)[j]
				}
				slice[T](unsafe.Add(t.C, r*t.CRow), t.Last)[j] = clamp(sum, t.Limits)
			}
		}
	}
}

// repeating makes a tile heed [TileArgs.More].
func repeating(tile Tile) Tile {
	return func(t *TileArgs) {
		for tile(t); t.More > 0; t.More-- {
			t.A, t.B, t.C = unsafe.Add(t.A, t.Next.A), unsafe.Add(t.B, t.Next.B), unsafe.Add(t.C, t.Next.C)
			t.Addend, t.Bias, t.Ahead = unsafe.Add(t.Addend, t.Next.Addend), unsafe.Add(t.Bias, t.Next.Bias), t.Ahead+uintptr(t.Next.Ahead)
			tile(t)
		}
	}
}

func clamp[T Ordered](v T, limits unsafe.Pointer) T {
	if limits == nil {
		return v
	}
	return min(max(v, (*[2]T)(limits)[0]), (*[2]T)(limits)[1])
}

func dot[T Ordered](dst unsafe.Pointer, dstStep int, x unsafe.Pointer, xRow, rows int, y unsafe.Pointer, n int) {
	b := slice[T](y, n)
	for row := range rows {
		var sums [plainLanes]T
		for i, a := range slice[T](unsafe.Add(x, row*xRow), n) {
			sums[i%plainLanes] += a * b[i]
		}
		*(*T)(unsafe.Add(dst, row*dstStep)) = pairwiseSum(sums[:])
	}
}

func expand[P Float](dst unsafe.Pointer, dstRow int, src unsafe.Pointer, srcRow, rows, n int) {
	for i := range rows {
		upper, lower := slice[P](unsafe.Add(dst, 2*i*dstRow), n), slice[P](unsafe.Add(dst, (2*i+1)*dstRow), n)
		copy(upper, slice[P](unsafe.Add(src, i*srcRow), n))
		for j := 0; j < n; j += 2 {
			lower[j], lower[j+1] = -upper[j+1], upper[j]
		}
	}
}

func depthwise[T Ordered](dst unsafe.Pointer, dstStep int, x unsafe.Pointer, xStep, pixels int,
	weights, taps unsafe.Pointer, count int, bias, limits unsafe.Pointer, channels int,
) {
	for pixel := range pixels {
		out := slice[T](unsafe.Add(dst, pixel*dstStep), channels)
		if clear(out); bias != nil {
			copy(out, slice[T](bias, channels))
		}
		for _, tap := range slice[[2]int](taps, count) {
			w := slice[T](unsafe.Add(weights, tap[1]), channels)
			for c, v := range slice[T](unsafe.Add(x, pixel*xStep+tap[0]), channels) {
				out[c] += v * w[c]
			}
		}
		for c := 0; c < channels && limits != nil; c++ {
			out[c] = clamp(out[c], limits)
		}
	}
}
