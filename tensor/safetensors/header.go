package safetensors

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"unicode/utf8"

	"github.com/plait-go/plait/internal/fileio"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/tensor"
)

const (
	// A file starts with the length of its header, in this many bytes.
	lengthSize = 8
	// maxHeader is the format's own limit.
	maxHeader   = 100_000_000
	metadataKey = "__metadata__"
)

var codes = map[tensor.DType]string{
	tensor.Bool: "BOOL", tensor.I8: "I8", tensor.I16: "I16", tensor.I32: "I32", tensor.I64: "I64",
	tensor.U8: "U8", tensor.U16: "U16", tensor.U32: "U32", tensor.U64: "U64",
	tensor.F16: "F16", tensor.BF16: "BF16", tensor.F32: "F32", tensor.F64: "F64", tensor.C64: "C64",
}

type header struct {
	slots    []slot
	metadata map[string]string
}

// record is a slot as the header spells it.
type record struct {
	DType   string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets []int  `json:"data_offsets"`
}

// readHeader leaves r at the start of the data.
func readHeader(r io.Reader, size int64) (h header, dataSize int, err error) {
	start, err := io.ReadAll(io.LimitReader(r, lengthSize+1))
	if err != nil {
		return h, 0, err
	}
	// The format has no magic, but the top half of a length within the limit is zero.
	if len(start) <= lengthSize || binary.LittleEndian.Uint64(start) > math.MaxUint32 || start[lengthSize] != '{' {
		rest, _ := io.ReadAll(io.LimitReader(r, fileio.SignatureBytes)) // it only improves the message
		return h, 0, fileio.WrongType("a safetensors file", append(start, rest...))
	}
	length := int64(binary.LittleEndian.Uint32(start))
	switch {
	case length > maxHeader:
		return h, 0, fmt.Errorf("the header claims %d bytes, above the limit of %d", length, maxHeader)
	case size < lengthSize+length:
		return h, 0, fmt.Errorf("the file is truncated: its header takes %d bytes, and there are %d", lengthSize+length, size)
	case size > math.MaxInt:
		return h, 0, tensor.ErrTooLarge
	}
	text := make([]byte, length)
	if _, err := io.ReadFull(io.MultiReader(bytes.NewReader(start[lengthSize:]), r), text); err != nil {
		return h, 0, fmt.Errorf("reading the header: %w", err)
	}
	h, err = parseHeader(text)
	return h, int(size - lengthSize - length), err
}

// parseHeader goes by tokens, since a map would lose the order and hide a repeated name.
func parseHeader(text []byte) (h header, err error) {
	if !utf8.Valid(text) || !json.Valid(text) {
		return h, errors.New("the header is damaged: it is not JSON")
	}
	decoder, seen := json.NewDecoder(bytes.NewReader(text)), map[string]bool{}
	_, _ = decoder.Token() // the opening brace; tokens of valid JSON never fail
	for decoder.More() {
		token, _ := decoder.Token()
		name, _ := token.(string)
		if seen[name] {
			return h, fmt.Errorf("the file holds %q twice", name)
		}
		seen[name] = true
		if name == metadataKey {
			if err := decoder.Decode(&h.metadata); err != nil {
				return h, errors.New("the header is damaged: metadata must map text to text")
			}
			continue
		}
		s, err := parseSlot(name, decoder)
		if err != nil {
			return h, fmt.Errorf("tensor %q: %w", name, err)
		}
		h.slots = append(h.slots, s)
	}
	return h, nil
}

func parseSlot(name string, decoder *json.Decoder) (slot, error) {
	var r record
	if err := decoder.Decode(&r); err != nil || r.DType == "" || r.Shape == nil || len(r.Offsets) != 2 {
		return slot{}, errors.New("the header is damaged: a tensor needs a dtype, a shape and two data_offsets")
	}
	s := slot{name, tensor.Type{Dims: r.Shape}, r.Offsets[0], r.Offsets[1]}
	for dtype, code := range codes {
		if code == r.DType {
			s.DType = dtype
		}
	}
	if s.DType == 0 {
		return s, fmt.Errorf("dtype %q is not supported: convert it to one such as F16 or F32", r.DType)
	}
	if err := s.Check(); err != nil {
		return s, err
	}
	if s.begin < 0 || s.end < s.begin || s.end-s.begin != s.ByteSize() {
		return s, fmt.Errorf("the header is damaged: %v takes %d bytes, but its data_offsets are %s", s.Type, s.ByteSize(), shape.Format(r.Offsets))
	}
	return s, nil
}

// encode returns the header with its length in front.
func (h header) encode() ([]byte, error) {
	var members [][]byte
	if h.metadata != nil {
		members = append(members, member(metadataKey, h.metadata))
	}
	for _, s := range h.slots {
		// A scalar's shape must be [], and not null.
		members = append(members, member(s.name, record{codes[s.DType], append([]int{}, s.Dims...), []int{s.begin, s.end}}))
	}
	text := fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(",")))
	// Spaces align the data.
	text = append(text, bytes.Repeat([]byte(" "), -len(text)&7)...)
	if len(text) > maxHeader {
		return nil, fmt.Errorf("names and metadata take %d bytes, above the limit of %d", len(text), maxHeader)
	}
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text...), nil
}

func member[T record | map[string]string](name string, value T) []byte {
	object, _ := json.Marshal(map[string]T{name: value}) // text and integers always marshal
	return object[1 : len(object)-1]
}
