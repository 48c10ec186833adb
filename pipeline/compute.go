package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/plait-go/plait/exec"
	"github.com/plait-go/plait/tensor"
)

// outcome holds, for each row of a window, a value of each output or a fault.
type outcome struct {
	values [][]value
	faults []*RowError
	stopAt atomic.Int64 // the earliest row so far that ends the job
}

func (o *outcome) stopBy(row int) {
	for at := o.stopAt.Load(); int64(row) < at && !o.stopAt.CompareAndSwap(at, int64(row)); {
		at = o.stopAt.Load()
	}
}

// retry follows a failed batch. Its rounded length may have been too long for the model. Otherwise each row runs alone,
// to find those that the model refuses, such as one with an id out of range.
func (w *window) retry(ctx context.Context, batch []int, length int, cause error, o *outcome) error {
	switch first := w.rows[batch[0]]; {
	case length > max(first.length, w.fixedLength):
		return w.runBatch(ctx, batch, first.length, o)
	case len(batch) == 1:
		if o.faults[batch[0]] = first.fault("", fmt.Errorf("the model fails on it: %w", cause)); !w.options.SkipBadRows {
			o.stopBy(batch[0])
		}
		return nil
	}
	for slot, i := range batch {
		if err := w.runBatch(ctx, batch[slot:slot+1], max(w.rows[i].length, w.fixedLength), o); err != nil {
			return err
		}
	}
	return nil
}

// runBatch runs rows with their sequences padded to a length.
func (w *window) runBatch(ctx context.Context, batch []int, length int, o *outcome) error {
	if int64(slices.Min(batch)) > o.stopAt.Load() {
		return nil
	}
	inputs, err := w.tensors(batch, length)
	if err != nil {
		return err
	}
	outputs := make([]*tensor.Tensor, len(w.outputs))
	switch err := w.executor.RunOrdered(ctx, outputs, inputs); {
	case err == nil:
	case ctx.Err() != nil, errors.Is(err, exec.ErrClosed), isMachineFailure(err), errors.Is(err, errors.ErrUnsupported):
		return err
	default:
		return w.retry(ctx, batch, length, err, o)
	}
	lengths := make([]int, len(batch))
	for slot, i := range batch {
		if w.pads && w.fixedLength == 0 {
			lengths[slot] = w.rows[i].length
		}
	}
	for k, output := range outputs {
		values, err := w.outputs[k].split(output, cmp.Or(w.fixedRows, len(batch)), lengths)
		if err != nil {
			return err
		}
		for slot, i := range batch {
			o.values[k][i] = values[slot]
		}
	}
	return nil
}

// compute runs the window's rows, and tells done of each batch.
func (w *window) compute(ctx context.Context, done func(rows int)) (Result, error) {
	o := &outcome{faults: make([]*RowError, len(w.rows))}
	o.stopAt.Store(int64(len(w.rows)))
	for range w.outputs {
		o.values = append(o.values, make([]value, len(w.rows)))
	}
	batches := w.batches()
	err := w.threads.For(ctx, len(batches), func(ctx context.Context, i int) error {
		err := w.runBatch(ctx, batches[i], w.paddedLength(w.rows[batches[i][0]].length), o)
		if err == nil {
			done(len(batches[i]))
		}
		return err
	})
	if err != nil {
		return Result{}, err
	}
	return w.result(ctx, o)
}

func (w *window) result(ctx context.Context, o *outcome) (Result, error) {
	var failed []int
	good := 0
	for i, fault := range o.faults {
		switch {
		case fault == nil:
			for _, values := range o.values {
				values[good] = values[i]
			}
			good++
		case w.options.SkipBadRows:
			failed, w.rejected = append(failed, i), append(w.rejected, fault)
		default:
			return Result{}, fault
		}
	}
	slices.SortStableFunc(w.rejected, func(a, b *RowError) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Row, b.Row)) })
	var columns []arrow.Array
	for i, pieces := range w.kept {
		t := w.schema.Field(i).Type
		column, err := concatenate(t, pieces)
		if err == nil && failed != nil {
			column, err = copyRows(ctx, column, t, 0, len(w.rows), failed)
		}
		if err != nil {
			return Result{}, fmt.Errorf("keeping column %q: %w", w.options.Keep[i], err)
		}
		columns = append(columns, column)
	}
	for k, values := range o.values {
		columns = append(columns, w.outputs[k].join(values[:good]))
	}
	return Result{array.NewRecordBatch(w.schema, columns, int64(good)), w.rejected}, nil
}
