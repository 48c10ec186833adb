package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/plait-go/plait/internal/rowwise"
	"github.com/plait-go/plait/pipeline/internal/cell"
)

// plan returns batches in which each row is shown to get its lone result. Rows are padded where that can be shown,
// or else run with those of their own length, or else alone. The plan follows from the window's rows and nothing else.
func (w *window) plan(ctx context.Context) ([]batch, error) {
	var paddable, others []int
	isUnmasked := w.unmaskedRows()
	for i := range w.rows {
		if w.pads && isUnmasked(i) {
			paddable = append(paddable, i)
		} else {
			others = append(others, i)
		}
	}
	padded, refused, _ := w.prove(ctx, w.group(paddable, true))
	others = append(others, refused...)
	var even []batch
	obstacle := w.mixesRows
	if obstacle == nil {
		even, others, obstacle = w.prove(ctx, w.group(others, false))
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if obstacle != nil && len(others) > 0 {
		w.notify("each row runs alone, since " + obstacle.Error())
	}
	batches := slices.Concat(padded, even)
	for _, i := range others {
		batches = append(batches, w.alone(i))
	}
	return batches, nil
}

func (m *Model) notify(message string) {
	m.notified.Do(func() {
		if m.options.Notify == nil {
			slog.Warn("pipeline: " + message)
		} else {
			m.options.Notify(message)
		}
	})
}

// unmaskedRows returns a test for a mask that is all ones, which is the only kind that the prover knows of.
func (w *window) unmaskedRows() func(i int) bool {
	k := w.mask()
	if k < 0 {
		return func(int) bool { return false }
	}
	one := cell.Decoder{DType: w.feeds[k].DType}
	_ = one.Int(1) // every dtype holds it
	return func(i int) bool {
		at := i*len(w.feeds) + k
		mask := w.inputs[k].Data[w.starts[at]:w.starts[at+len(w.feeds)]]
		return bytes.Count(mask, one.Data)*len(one.Data) == len(mask)
	}
}

// prove returns the batches that the prover allows, the rows of the others, and the first obstacle, unless ctx ends.
// It takes no slots among the model's threads, since a source may run other models while it is being built.
func (w *window) prove(ctx context.Context, batches []batch) (proven []batch, refused []int, obstacle error) {
	failures := make([]error, len(batches))
	var next atomic.Int64
	var provers sync.WaitGroup
	for range min(w.threads.Size(), len(batches)) {
		provers.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(batches) && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				failures[i] = w.proveBatch(&batches[i])
			}
		})
	}
	finished := make(chan struct{})
	go func() {
		provers.Wait()
		close(finished)
	}()
	select {
	case <-finished:
	case <-ctx.Done(): // a source can take long to build
		return nil, nil, nil
	}
	for i, b := range batches {
		if failures[i] == nil {
			proven = append(proven, b)
			continue
		}
		refused = append(refused, b.rows...)
		if found, ok := errors.AsType[*rowwise.Obstacle](failures[i]); ok && obstacle == nil {
			obstacle = found
		}
	}
	return proven, refused, obstacle
}

// proveBatch also sets the lone dims of a batch that is padded.
func (w *window) proveBatch(b *batch) error {
	shortest := w.rows[b.rows[len(b.rows)-1]].length
	isPadded := w.fixedLength == 0 && shortest < b.length
	if len(b.rows) == 1 && !isPadded {
		return nil
	}
	inputs := make([]rowwise.Input, len(w.feeds))
	for k, typ := range w.inputTypes(b.rows[0], cmp.Or(w.fixedRows, len(b.rows)), b.length) {
		inputs[k] = rowwise.Input{Name: w.feeds[k].Name, Type: typ}
	}
	if !isPadded {
		_, err := w.prover.Batch(inputs).Row(0)
		return err
	}
	shape := w.prover.Batch(w.withSequences(inputs))
	b.loneDims = map[int][][]int{}
	for _, i := range b.rows {
		length := w.rows[i].length
		if b.loneDims[length] != nil {
			continue
		}
		dims, err := shape.Row(length)
		if err != nil {
			return err
		}
		b.loneDims[length] = dims
	}
	return nil
}

// withSequences marks the inputs that are padded.
func (m *Model) withSequences(inputs []rowwise.Input) []rowwise.Input {
	for k, f := range m.feeds {
		inputs[k].Sequence, inputs[k].Mask = f.sequence, k == m.mask()
	}
	return inputs
}
