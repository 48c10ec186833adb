package proto

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/plait-go/plait/internal/memory"
)

// maxDepth bounds the nesting of messages. Each level of subgraph takes three.
const maxDepth = 200

var (
	// ErrTruncated reports a file that ends inside a message.
	ErrTruncated = errors.New("the file is truncated")
	// ErrMalformed reports bytes that are not protocol buffers of the expected kind.
	ErrMalformed = errors.New("the file is damaged")
)

// decoder reads protocol buffers from a stream, so that each weight goes straight to the aligned memory that keeps
// it, and the file is never held whole. Its first error sticks, and ends every loop.
type decoder struct {
	r        *bufio.Reader
	position int64
	end      int64 // of the message being read
	size     int64
	depth    int
	wire     protowire.Type // of the field being read
	err      error
}

func newDecoder(r io.Reader, size int64) *decoder {
	return &decoder{r: bufio.NewReaderSize(r, 16<<10), end: size, size: size}
}

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

func (d *decoder) malformed() { d.fail(fmt.Errorf("%w at byte %d", ErrMalformed, d.position)) }

// fits reports whether n more bytes lie within the message.
func (d *decoder) fits(n uint64) bool {
	if left := uint64(d.end - d.position); n > left && d.depth == 0 {
		d.fail(fmt.Errorf("%w: it has %d bytes, and needs at least %d more", ErrTruncated, d.size, n-left))
	} else if n > left || n > math.MaxInt {
		d.malformed()
	}
	return d.err == nil
}

func (d *decoder) expect(wire protowire.Type) bool {
	if d.wire != wire {
		d.malformed()
	}
	return d.err == nil
}

// consume reads one scalar by a function of protowire.
func consume[T any](d *decoder, parse func([]byte) (T, int)) (value T) {
	if d.err != nil {
		return value
	}
	const longestScalar = 10
	ahead, err := d.r.Peek(int(min(longestScalar, d.end-d.position)))
	value, n := parse(ahead)
	switch {
	case n >= 0:
		d.skipBytes(n)
	case err != nil && !errors.Is(err, io.EOF):
		d.fail(err)
	case len(ahead) < longestScalar:
		d.fits(uint64(len(ahead)) + 1)
		d.fail(ErrTruncated)
	default:
		d.malformed()
	}
	return value
}

func (d *decoder) advance(n int, err error) {
	if d.position += int64(n); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		d.fail(ErrTruncated)
	} else if err != nil {
		d.fail(err)
	}
}

func (d *decoder) skipBytes(n int)  { d.advance(d.r.Discard(n)) }
func (d *decoder) read(into []byte) { d.advance(io.ReadFull(d.r, into)) }

// length reads the size of a field of bytes.
func (d *decoder) length() int {
	if !d.expect(protowire.BytesType) {
		return 0
	}
	if n := consume(d, protowire.ConsumeVarint); d.fits(n) {
		return int(n)
	}
	return 0
}

func (d *decoder) int() int64 {
	d.expect(protowire.VarintType)
	return int64(consume(d, protowire.ConsumeVarint))
}

func (d *decoder) float() float32 {
	d.expect(protowire.Fixed32Type)
	return math.Float32frombits(consume(d, protowire.ConsumeFixed32))
}

func (d *decoder) double() float64 {
	d.expect(protowire.Fixed64Type)
	return math.Float64frombits(consume(d, protowire.ConsumeFixed64))
}

func (d *decoder) string() string {
	n := d.length()
	if !d.hasRoom(n, 2) {
		return ""
	}
	text := make([]byte, n)
	d.read(text)
	return string(text)
}

// hasRoom reports whether there is memory for n things of a size.
func (d *decoder) hasRoom(n, size int) bool {
	if err := memory.Expect(min(n, math.MaxInt/size) * size); err != nil {
		d.fail(err)
	}
	return d.err == nil
}

// within calls next until a field of bytes is used up.
func (d *decoder) within(next func()) {
	n, outer := d.length(), d.end
	if d.end, d.depth = d.position+int64(n), d.depth+1; d.depth > maxDepth {
		d.fail(fmt.Errorf("messages are nested more than %d deep", maxDepth))
	}
	for d.err == nil && d.position < d.end {
		next()
	}
	d.end, d.depth = outer, d.depth-1
}

// repeated appends one number, or a packed list of them.
func repeated[T int64 | float32 | float64](d *decoder, list []T, wire protowire.Type, read func() T) []T {
	if d.wire != protowire.BytesType {
		return append(list, read())
	}
	d.within(func() {
		// A list is copied as it grows, and once more into its tensor.
		if len(list) < cap(list) || d.hasRoom(len(list), 3*binary.Size(*new(T))) {
			d.wire = wire
			list = append(list, read())
		}
	})
	return list
}

func (d *decoder) ints(list []int64) []int64 { return repeated(d, list, protowire.VarintType, d.int) }

func (d *decoder) floats(list []float32) []float32 {
	return repeated(d, list, protowire.Fixed32Type, d.float)
}

// field reads a tag and has read take the field. What that leaves unread is skipped.
func (d *decoder) field(read func(number protowire.Number)) {
	number, wire := protowire.DecodeTag(consume(d, protowire.ConsumeVarint))
	if d.wire = wire; !number.IsValid() {
		d.malformed()
	}
	start := d.position
	if d.err == nil {
		read(number)
	}
	if d.err != nil || d.position != start {
		return
	}
	switch wire {
	case protowire.VarintType:
		d.int()
	case protowire.Fixed32Type:
		d.float()
	case protowire.Fixed64Type:
		d.double()
	default:
		d.skipBytes(d.length())
	}
}

// message reads the fields of the message that the current field holds.
func (d *decoder) message(read func(number protowire.Number)) { d.within(func() { d.field(read) }) }

// file reads the fields of the message that the whole stream is.
func (d *decoder) file(read func(number protowire.Number)) {
	for d.err == nil && d.position < d.end {
		d.field(read)
	}
}
