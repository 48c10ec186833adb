// Package shape is the arithmetic of dims, axes and strides that every layer shares.
package shape

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// MaxRank is the most axes that a tensor can have.
const MaxRank = 64

// ErrOverflow reports a size that an int cannot hold.
var ErrOverflow = errors.New("size overflows int")

// Check reports whether dims describe an array that can be addressed with elements of the given size.
func Check(dims []int, elementSize int) error {
	if len(dims) > MaxRank {
		return fmt.Errorf("rank %d is above the limit of %d", len(dims), MaxRank)
	}
	// Empty axes are skipped, so that the strides of an empty array cannot overflow either.
	bytes := elementSize
	for _, d := range dims {
		if d < 0 {
			return fmt.Errorf("dims %s have a negative size", Format(dims))
		}
		var ok bool
		bytes, ok = Mul(bytes, max(d, 1))
		if !ok {
			return fmt.Errorf("dims %s: %w", Format(dims), ErrOverflow)
		}
	}
	return nil
}

// Mul returns a×b, and whether it fits an int.
func Mul(a, b int) (int, bool) {
	if a == 0 || b == 0 {
		return 0, true
	}
	product := a * b
	return product, product/b == a && (b != -1 || a != math.MinInt)
}

// Add returns a+b, and whether it fits an int.
func Add(a, b int) (int, bool) {
	sum := a + b
	return sum, (sum > a) == (b > 0)
}

// Count returns the number of elements in an array whose dims passed [Check].
func Count(dims []int) int {
	n := 1
	for _, d := range dims {
		n *= d
	}
	return n
}

// CeilDiv returns a/b rounded up, for a ≥ 0 and b > 0.
func CeilDiv(a, b int) int {
	if a == 0 {
		return 0
	}
	return (a-1)/b + 1
}

// RoundUp returns the least multiple of b that is at least a.
func RoundUp(a, b int) int { return CeilDiv(a, b) * b }

// Format prints dims as [2,3].
func Format(dims []int) string {
	parts := make([]string, len(dims))
	for i, d := range dims {
		parts[i] = strconv.Itoa(d)
	}
	return "[" + strings.Join(parts, ",") + "]"
}

// Broadcast returns the dims that a and b broadcast to under NumPy's rule.
func Broadcast(a, b []int) ([]int, bool) {
	if len(a) < len(b) {
		a, b = b, a
	}
	dims := slices.Clone(a)
	tail := dims[len(a)-len(b):]
	for i, d := range b {
		switch {
		case tail[i] == 1:
			tail[i] = d
		case d != 1 && d != tail[i]:
			return nil, false
		}
	}
	return dims, true
}

// Resolve replaces a -1 in dims by the size that makes count elements in all.
func Resolve(dims []int, count int) ([]int, error) {
	resolved := slices.Clone(dims)
	free := slices.Index(dims, -1)
	if free >= 0 {
		resolved[free] = 1
	}
	if err := Check(resolved, 1); err != nil {
		return nil, err
	}
	if known := Count(resolved); free >= 0 && known > 0 {
		resolved[free] = count / known
	}
	if Count(resolved) != count {
		return nil, fmt.Errorf("dims %s do not hold %d elements", Format(dims), count)
	}
	return resolved, nil
}
