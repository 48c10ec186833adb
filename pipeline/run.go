package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"strconv"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/plait-go/plait/pipeline/internal/table"
)

const defaultPartRows = 50_000

// RunOptions set up one job.
type RunOptions struct {
	// PartRows is how many rows of the input make a part. A kill loses the work on about one. Zero is 50,000.
	PartRows int
	// Identity names what the results depend on and Run cannot see, such as the version of the model under "model".
	// It joins [Job.Identity]. Without it, a job can be resumed with another model, encoder or stream of records.
	Identity map[string]string
	// Progress is called at the start and after each batch, one call at a time. It should return quickly.
	Progress func(Progress)
}

// Progress counts rows of the input.
type Progress struct {
	Done     int64 // with those that were resumed or rejected
	Total    int64 // negative while it is unknown
	Resumed  int64 // done by earlier runs
	Rejected int64 // by this run
}

// Sink stores the parts of a job. [Folder] returns one, and callers can fill one in for another store.
// Its functions are called one at a time. A later release may add optional ones, so name the fields.
type Sink struct {
	// Begin returns how many parts, from the first on, earlier runs have committed. It should refuse a job whose
	// identity differs from theirs. Nil starts afresh.
	Begin func(ctx context.Context, job Job) (committed int, err error)
	// Commit stores all of a part or, if it returns an error, none of it. Parts come in order.
	Commit func(ctx context.Context, part Part) error
	// End is called last if Begin succeeded, and told whether every part has been committed, even if ctx is done.
	// It may be nil.
	End func(ctx context.Context, complete bool) error

	dir string // of a Folder
}

// Job describes a run to its sink.
type Job struct {
	Schema *arrow.Schema // of the results
	// Identity holds all that decides the results: the input, the options and [RunOptions.Identity].
	Identity map[string]string
}

// Part is the results for a stretch of the input. An empty input has one part, without rows.
type Part struct {
	Index int // from 0
	// Results gives the part piece by piece, as it is computed. Commit must read it to its end, once, or fail.
	Results iter.Seq2[Result, error]
}

// Run streams the rows of in through the model into sink. Reading, computing and writing overlap. It starts after the
// parts that sink has already, and writes the same values as an unbroken run would on this machine.
func (m *Model) Run(ctx context.Context, in Input, sink Sink, options RunOptions) (p Progress, err error) {
	if err := m.check(ctx); err != nil {
		return p, err
	}
	if options.PartRows < 0 {
		return p, fmt.Errorf("a part cannot have %d rows", options.PartRows)
	}
	if sink.Commit == nil {
		return p, errors.New("the sink has no Commit")
	}
	j := &run{Model: m, partRows: int64(cmp.Or(options.PartRows, defaultPartRows)), report: options.Progress}
	var input string
	if j.table, input, err = in.open(ctx, m.wants, sink.dir); err != nil {
		return p, err
	}
	j.schema = m.schemaFor(j.table)
	committed := 0
	if sink.Begin != nil {
		if committed, err = sink.Begin(ctx, Job{j.schema, j.identity(input, options.Identity)}); err != nil {
			return p, err
		}
	}
	err = j.stream(ctx, sink, committed)
	if sink.End != nil {
		if endErr := sink.End(ctx, err == nil); err == nil {
			err = endErr
		}
	}
	return j.progress, err
}

// run is one call of Run.
type run struct {
	*Model
	table    *table.Table
	schema   *arrow.Schema
	partRows int64

	mu       sync.Mutex
	progress Progress
	report   func(Progress)
}

// identity is stored in resume records: a new entry must be absent when its option has the default.
// Skipping bad rows is no part of it, since a job that stopped at one has committed just what skipping would have.
func (j *run) identity(input string, given map[string]string) map[string]string {
	o := j.options
	identity := map[string]string{"input": input, "part rows": strconv.FormatInt(j.partRows, 10)}
	add := func(name string, isSet bool, value string) {
		if isSet {
			identity[name] = value
		}
	}
	for _, f := range j.feeds {
		add("columns of "+f.Name, f.label != f.Name, f.label)
	}
	var outputs []string
	for _, output := range j.outputs {
		outputs = append(outputs, output.name)
	}
	add("outputs", true, fmt.Sprintf("%q", outputs))
	add("kept columns", len(o.Keep) > 0, fmt.Sprintf("%q", o.Keep))
	add("text columns", len(o.Text) > 0, fmt.Sprintf("%q", o.Text))
	add("pad id", o.PadID != 0, strconv.FormatInt(o.PadID, 10))
	add("pooling", o.Pooling != "", string(o.Pooling))
	add("normalize", o.Normalize, "true")
	add("batch rows", o.BatchRows > 0, strconv.Itoa(o.BatchRows))
	for name, value := range given {
		if _, taken := identity[name]; taken {
			name = "given " + name
		}
		identity[name] = value
	}
	return identity
}

func (j *run) advance(done, rejected int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.progress.Done += int64(done)
	j.progress.Rejected += int64(rejected)
	if j.report != nil {
		j.report(j.progress)
	}
}

// piece is the result of a window.
type piece struct {
	Result
	endsPart bool
}

func (j *run) stream(ctx context.Context, sink Sink, committed int) error {
	if committed < 0 || int64(committed) > math.MaxInt64/j.partRows {
		return fmt.Errorf("the sink claims %d parts", committed)
	}
	skip := int64(committed) * j.partRows
	j.progress = Progress{Total: j.table.Rows, Resumed: skip}
	if j.table.Rows >= 0 {
		j.progress.Resumed = min(skip, j.table.Rows)
	}
	j.progress.Done = j.progress.Resumed
	j.advance(0, 0)

	var stages sync.WaitGroup
	ctx, cancel := context.WithCancel(ctx)
	defer stages.Wait()
	defer cancel()
	windows := startStage(ctx, &stages, func(emit func(*window) error) error { return j.read(ctx, skip, emit) })
	pieces := startStage(ctx, &stages, func(emit func(piece) error) error {
		for w := range windows.items {
			unread := len(w.rejected)
			result, err := w.compute(ctx, func(rows int) { j.advance(rows, 0) })
			if err == nil {
				j.advance(unread, len(result.Rejected))
				err = emit(piece{result, w.endsPart})
			}
			if err != nil {
				return err
			}
		}
		return windows.err
	})
	for index := committed; ; index++ {
		first, ok := <-pieces.items
		if !ok {
			return pieces.err
		}
		if err := commit(ctx, sink, index, first, pieces); err != nil {
			return err
		}
	}
}

// read emits the windows after the first skip rows.
func (j *run) read(ctx context.Context, skip int64, emit func(*window) error) error {
	at, seen := skip, max(0, j.table.Rows)
	var w *window
	begin := func() {
		w = j.newWindow(j.schema, int(min(windowRows, j.partRows-at%j.partRows)), windowBytes)
		w.first = at
	}
	err := j.table.Read(skip, func(c table.Chunk, passed int64) error {
		seen = max(seen, passed+int64(c.Rows))
		for at < passed+int64(c.Rows) {
			if w == nil {
				begin()
			}
			end, err := w.fill(ctx, c, int(at-passed))
			if at = passed + int64(end); err == nil && w.isFull() {
				w.endsPart = at%j.partRows == 0
				err, w = emit(w), nil
			}
			if err != nil {
				return err
			}
		}
		return ctx.Err()
	})
	switch {
	case err != nil:
		return err
	case skip > j.partRows && seen <= skip-j.partRows:
		return fmt.Errorf("the input has %d rows, too few for the %d parts that were committed", seen, skip/j.partRows)
	case at == 0:
		begin()
	}
	j.mu.Lock()
	j.progress.Total, j.progress.Resumed, j.progress.Done = seen, min(skip, seen), min(j.progress.Done, seen)
	j.mu.Unlock()
	if w == nil {
		return nil
	}
	return emit(w)
}

// commit gives the sink the part that starts with next.
func commit(ctx context.Context, sink Sink, index int, next piece, rest *stage[piece]) error {
	started, whole := false, false
	var failure error
	err := sink.Commit(ctx, Part{index, func(yield func(Result, error) bool) {
		if started {
			return
		}
		for started = true; yield(next.Result, nil); {
			more := !next.endsPart
			if more {
				next, more = <-rest.items
				if !more {
					failure = rest.err
				}
			}
			if whole = !more && failure == nil; failure != nil {
				yield(Result{}, failure)
			}
			if !more {
				return
			}
		}
	}})
	if err = cmp.Or(failure, err); err == nil && !whole {
		return fmt.Errorf("the sink did not read part %d to its end", index)
	}
	return err
}

// stage works one item ahead of its consumer. Its error comes after its items, so all that precedes a bad row is done.
type stage[T any] struct {
	items chan T
	err   error // set before items is closed
}

func startStage[T any](ctx context.Context, running *sync.WaitGroup, produce func(emit func(T) error) error) *stage[T] {
	s := &stage[T]{items: make(chan T)}
	running.Go(func() {
		defer close(s.items)
		s.err = produce(func(item T) error {
			select {
			case s.items <- item:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	})
	return s
}
