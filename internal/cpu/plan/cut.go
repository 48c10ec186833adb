package plan

import (
	"github.com/plait-go/plait/internal/shape"
)

// Share returns where part i of n of a length begins.
func Share(length, i, n int) int { return int(int64(length) * int64(i) / int64(n)) }

// Cut divides a length into blocks, of which the last may be short.
type Cut struct{ Length, Size, Count int }

func CutInto(length, size int) Cut {
	size = max(min(size, length), 1)
	return Cut{length, size, shape.CeilDiv(length, size)}
}

// CutEvenly makes as few blocks of at most limit as it can, all of about the same multiple of granule.
func CutEvenly(length, limit, granule int) Cut {
	return CutInto(length, shape.RoundUp(shape.CeilDiv(length, max(shape.CeilDiv(length, limit), 1)), granule))
}

func (c Cut) Block(i int) (start, size int) { return i * c.Size, min(c.Size, c.Length-i*c.Size) }
