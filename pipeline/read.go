package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/plait-go/plait/pipeline/internal/table"
)

// start is called when the rows that are done have been passed over. It refuses to go on if they have changed.
func (j *run) start(resumed int64) error {
	now := j.ledger.checkpoint()
	now.Seed = j.options.Seed
	if err := j.resumed.check(now); err != nil {
		return err
	}
	j.mu.Lock()
	j.progress = Progress{Done: resumed, Total: j.table.Rows, Resumed: resumed}
	j.mu.Unlock()
	j.advance(0, 0)
	return nil
}

// stretch is a window, and what the job has learnt by its end.
type stretch struct {
	*window
	checkpoint Checkpoint
}

// read emits the windows after the first skip rows.
func (j *run) read(ctx context.Context, skip int64, emit func(stretch) error) error {
	at, seen, unread := skip, max(0, j.table.Rows), skip
	if !j.ledger.isIdle() {
		unread = 0
	}
	start := sync.OnceValue(func() error { return j.start(min(skip, seen)) })
	var w *window
	begin := func() {
		w = j.newWindow(j.schema, int(min(windowRows, j.partRows-at%j.partRows)), windowBytes)
		w.encoder, w.seed, w.first = j.ledger.encode, j.seed, at
	}
	err := j.table.Read(unread, func(c table.Chunk, passed int64) error {
		end := passed + int64(c.Rows)
		seen = max(seen, end)
		err := j.ledger.replay(c, int(max(0, min(skip, end)-passed)))
		if err == nil && end >= skip {
			err = start()
		}
		for err == nil && at < end {
			if w == nil {
				begin()
			}
			var filled int
			first := int(at - passed)
			filled, err = w.fill(ctx, c, first)
			j.ledger.addRows(c, first, filled)
			at = passed + int64(filled)
			if err == nil && w.isFull() {
				w.endsPart = at%j.partRows == 0
				err, w = emit(stretch{w, j.ledger.checkpoint()}), nil
			}
		}
		return cmp.Or(err, ctx.Err())
	})
	switch {
	case err != nil:
		return err
	case skip > j.partRows && seen <= skip-j.partRows:
		return fmt.Errorf("the input has %d rows, too few for the %d parts that were committed", seen, skip/j.partRows)
	case at == 0:
		begin()
	}
	if err := start(); err != nil {
		return err
	}
	j.mu.Lock()
	j.progress.Total = seen
	j.mu.Unlock()
	if w == nil {
		return nil
	}
	return emit(stretch{w, j.ledger.checkpoint()})
}
