// Package sort plans stable sorts along the last axis, and the search for their first entries.
package sort

import (
	"cmp"
	"math"
	"slices"
	"unsafe"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/cpu/loops"
	"github.com/plait-go/plait/internal/cpu/machine"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/kernels"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/strided"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/tensor"
)

// Rules returns the rules of the family.
func Rules() []plan.Rule {
	rows := func(in []graph.Value) graph.Value { return ops.Sort(ops.SortOptions{Axis: 1}, in[0])[0] }
	return []plan.Rule{plan.For(sort, plan.Calling("sort", rows, plan.Square())), plan.For(sortBy)}
}

// ranked is an entry of a line that is being sorted.
type ranked struct {
	code  uint64 // of its first key
	index int
}

// encoder returns a code for a key, such that codes are ordered as keys are.
type encoder func(key unsafe.Pointer) uint64

func encoderOf(dtype tensor.DType) encoder {
	return map[tensor.DType]encoder{
		tensor.I8: encodeSigned[int8], tensor.I16: encodeSigned[int16], tensor.I32: encodeSigned[int32], tensor.I64: encodeSigned[int64],
		tensor.U8: encodeUnsigned[uint8], tensor.U16: encodeUnsigned[uint16], tensor.U32: encodeUnsigned[uint32], tensor.U64: encodeUnsigned[uint64],
		tensor.F32: encodeFloat[float32, uint32], tensor.F64: encodeFloat[float64, uint64],
	}[dtype]
}

func encodeUnsigned[T kernels.Integer](key unsafe.Pointer) uint64 { return uint64(*(*T)(key)) }
func encodeSigned[T kernels.Integer](key unsafe.Pointer) uint64 {
	return uint64(*(*T)(key)) + 1<<(8*unsafe.Sizeof(T(0))-1)
}

// A code has no more bits than its key, which spares the radix sort passes.
func encodeFloat[T kernels.Float, Bits uint32 | uint64](key unsafe.Pointer) uint64 {
	switch f, bits, sign := *(*T)(key), *(*Bits)(key), ^(^Bits(0) >> 1); {
	case f == 0:
		return uint64(sign)
	case math.IsNaN(float64(f)):
		return uint64(^Bits(0))
	default:
		return uint64(bits ^ (sign | -(bits / sign)))
	}
}

// lines is a view as lines along its last axis.
type lines struct {
	plan.Address
	starts strided.Walk
	stride int
}

func linesAlong(v plan.View) lines {
	last := v.Rank() - 1
	return lines{v.Address, v.Without(last).Walk(), v.Strides[last] * v.ElementSize()}
}

func (l *lines) start(w *sched.Worker, line int) unsafe.Pointer { return l.starts.At(l.At(w), line) }

func linesOf(views []plan.View) []lines {
	all := make([]lines, len(views))
	for i, v := range views {
		all[i] = linesAlong(v)
	}
	return all
}

func number(entries []ranked) {
	for i := range entries {
		entries[i].index = i
	}
}

// permute adds the phase that has order find the first entries of each line, and moves the operands' elements accordingly.
func permute(b *plan.Builder, out, in []plan.View, perLine plan.Nanoseconds, scratchBytes int, order func(w *sched.Worker, line int, entries []ranked, scratch unsafe.Pointer)) {
	last := in[0].Rank() - 1
	n, keep, to, from := in[0].Dims[last], out[0].Dims[last], linesOf(out), linesOf(in)
	entryBytes := n * int(unsafe.Sizeof(ranked{}))
	b.Split(to[0].starts.Len(), perLine, func(w *sched.Worker, start, end int) error {
		scratch := w.Scratch(entryBytes + scratchBytes)
		entries := unsafe.Slice((*ranked)(scratch), n)
		for line := start; line < end; line++ {
			order(w, line, entries, unsafe.Add(scratch, min(scratchBytes, 1)*entryBytes))
			for i := range to {
				dst, src, size := to[i].start(w, line), from[i].start(w, line), out[i].ElementSize()
				for j, entry := range entries[:keep] {
					if dst, src := unsafe.Add(dst, j*to[i].stride), unsafe.Add(src, entry.index*from[i].stride); size == 4 {
						*(*uint32)(dst) = *(*uint32)(src)
					} else {
						copy(strided.Bytes(dst, size), strided.Bytes(src, size))
					}
				}
			}
		}
		return nil
	})
}

func sort(b *plan.Builder, op prim.Sort, out, in []plan.View) {
	keys, encoders := make([]lines, op.Keys), make([]encoder, op.Keys)
	var keyType tensor.DType // of the first
	for i := range slices.Backward(keys) {
		key := loops.Ordered(b, in[i])
		keys[i], encoders[i], keyType = linesAlong(key), encoderOf(key.DType), key.DType
	}
	var flip uint64
	if op.Descending {
		flip = math.MaxUint64
	}
	n := in[0].Dims[in[0].Rank()-1]
	if n >= machine.RadixLength && op.Keep > n/16 {
		permute(b, out, in, 10*float64(n*op.Keys), n*int(unsafe.Sizeof(ranked{})), func(w *sched.Worker, line int, entries []ranked, spare unsafe.Pointer) {
			number(entries)
			for k, key := range slices.Backward(keys) {
				first := key.start(w, line)
				for i, entry := range entries {
					entries[i].code = encoders[k](unsafe.Add(first, entry.index*key.stride)) ^ flip
				}
				sortByRadix(entries, unsafe.Slice((*ranked)(spare), n))
			}
		})
		return
	}
	skip := skipperOf(keyType, op.Descending)
	permute(b, out, in, float64(n)+6*comparisons(op.Keep)*(1+math.Log(float64(n)/float64(op.Keep))), 0, func(w *sched.Worker, line int, entries []ranked, _ unsafe.Pointer) {
		first, stride := keys[0].start(w, line), keys[0].stride
		entry := func(i int) ranked { return ranked{encoders[0](unsafe.Add(first, i*stride)) ^ flip, i} }
		compare := func(a, b ranked) int {
			for k := 1; k < len(keys) && a.code == b.code; k++ {
				start := keys[k].start(w, line)
				a.code, b.code = encoders[k](unsafe.Add(start, a.index*keys[k].stride))^flip, encoders[k](unsafe.Add(start, b.index*keys[k].stride))^flip
			}
			if a.code != b.code {
				return cmp.Compare(a.code, b.code)
			}
			return a.index - b.index
		}
		best := entries[:op.Keep]
		for i := range best {
			best[i] = entry(i)
		}
		if op.Keep < n {
			for i := range slices.Backward(best) {
				sink(best, i, compare)
			}
			for i := skip(first, stride, op.Keep, n, best[0].index); i < n; i = skip(first, stride, i+1, n, best[0].index) {
				if next := entry(i); compare(next, best[0]) < 0 {
					best[0] = next
					sink(best, 0, compare)
				}
			}
		}
		slices.SortFunc(best, compare)
	})
}

// sortByRadix is stable. It takes the bytes of the codes from the lowest up, but for those in which all agree.
func sortByRadix(entries, spare []ranked) {
	var differing uint64
	for _, entry := range entries {
		differing |= entry.code ^ entries[0].code
	}
	from, to := entries, spare
	for shift := 0; shift < 64; shift += 8 {
		if uint8(differing>>shift) == 0 {
			continue
		}
		var places [256]int
		for _, entry := range from {
			places[uint8(entry.code>>shift)]++
		}
		for digit, total := 0, 0; digit < len(places); digit++ {
			places[digit], total = total, total+places[digit]
		}
		for _, entry := range from {
			place := &places[uint8(entry.code>>shift)]
			to[*place] = entry
			*place++
		}
		from, to = to, from
	}
	copy(entries, from)
}

func comparisons(n int) float64 { return float64(n) * (1 + math.Log2(float64(n))) }

func sortBy(b *plan.Builder, op prim.SortBy, out, in []plan.View) {
	var pairs []tensor.DType
	for _, v := range in {
		pairs = append(pairs, v.DType, v.DType)
	}
	t, from := loops.NewScalarTape(b, op.Less, pairs), linesOf(in)
	permute(b, out, in, 4*machine.PerCall*float64(1+len(t.Calls))*comparisons(in[0].Dims[in[0].Rank()-1]), t.ScratchBytes(1), func(w *sched.Worker, line int, entries []ranked, scratch unsafe.Pointer) {
		values := w.Pointers(len(t.Dtypes))
		t.Bind(values, scratch, 1)
		number(entries)
		// The stable sort only ever asks whether one entry is less than another.
		slices.SortStableFunc(entries, func(a, b ranked) int {
			for i := range from {
				start := from[i].start(w, line)
				values[2*i], values[2*i+1] = unsafe.Add(start, a.index*from[i].stride), unsafe.Add(start, b.index*from[i].stride)
			}
			t.Run(values, 1)
			return -int(*(*uint8)(values[t.Results[0]]))
		})
	})
}
