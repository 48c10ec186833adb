package safetensors

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/plait-go/plait/internal/memory"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/tensor"
)

// slot is a tensor's place in the data that follows the header.
type slot struct {
	name string
	tensor.Type
	begin, end int
}

func (h header) sortedBy(compare func(a, b slot) int) []int {
	order := make([]int, len(h.slots))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return compare(h.slots[i], h.slots[j]) })
	return order
}

// storedOrder returns the slots in the order of their data, which they must cover without gaps or overlaps.
func (h header) storedOrder(dataSize int) ([]int, error) {
	order := h.sortedBy(func(a, b slot) int { return cmp.Or(cmp.Compare(a.begin, b.begin), cmp.Compare(a.end, b.end)) })
	end := 0
	for _, i := range order {
		s := h.slots[i]
		if s.begin != end {
			return nil, fmt.Errorf("the header is damaged: tensor %q begins at byte %d of the data, and not at %d", s.name, s.begin, end)
		}
		end = s.end
	}
	if end > dataSize {
		return nil, fmt.Errorf("the file is truncated: its tensors take %d bytes, and there are %d", end, dataSize)
	}
	if end < dataSize {
		return nil, fmt.Errorf("the file is damaged: %d bytes follow its last tensor", dataSize-end)
	}
	return order, nil
}

// layOut returns the header for a file, and the order of its data.
func layOut(file File) (h header, order []int, err error) {
	for key, value := range file.Metadata {
		if !utf8.ValidString(key) || !utf8.ValidString(value) {
			return h, nil, fmt.Errorf("metadata %q is not UTF-8 text", key)
		}
	}
	h.metadata = file.Metadata
	seen := map[string]bool{}
	for _, entry := range file.Entries {
		if seen[entry.Name] {
			return h, nil, fmt.Errorf("two tensors are named %q", entry.Name)
		}
		seen[entry.Name] = true
		if err := check(entry); err != nil {
			return h, nil, fmt.Errorf("tensor %q: %w", entry.Name, err)
		}
		h.slots = append(h.slots, slot{name: entry.Name, Type: entry.Tensor.Type()})
	}
	// With the widest elements first, every tensor is aligned for readers that map the file.
	order = h.sortedBy(func(a, b slot) int { return cmp.Compare(b.DType.Size(), a.DType.Size()) })
	end := 0
	for _, i := range order {
		s := &h.slots[i]
		var fits bool
		s.begin = end
		if end, fits = shape.Add(end, s.ByteSize()); !fits {
			return h, nil, fmt.Errorf("tensor %q: %w", s.name, tensor.ErrOverflow)
		}
		s.end = end
	}
	return h, order, memory.Check(end)
}

func check(e tensor.Named) error {
	switch {
	case e.Tensor == nil:
		return errors.New("it is nil")
	case e.Name == metadataKey:
		return errors.New("the format reserves that name")
	case !utf8.ValidString(e.Name):
		return errors.New("its name is not UTF-8 text")
	case codes[e.Tensor.DType()] == "":
		return fmt.Errorf("the format has no %v: convert it, or save an npz archive", e.Tensor.DType())
	default:
		return nil
	}
}
