package pipeline

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
)

// BatchShape is the size of one run of a model.
type BatchShape struct{ Rows, Length int }

// Batches returns the runs that Apply plans for some rows.
func (m *Model) Batches(ctx context.Context, rows arrow.RecordBatch) (shapes []BatchShape, err error) {
	w, err := m.windowOf(ctx, rows)
	if err != nil {
		return nil, err
	}
	batches, err := w.plan(ctx)
	for _, b := range batches {
		shapes = append(shapes, BatchShape{len(b.rows), b.length})
	}
	return shapes, err
}
