package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/plait-go/plait/graph"
	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/onnx"
	"github.com/plait-go/plait/pipeline"
)

// tally is a store that counts rows, good and bad.
type tally struct{ rows int64 }

func (c *tally) sink() pipeline.Sink {
	return pipeline.Sink{Commit: func(_ context.Context, part pipeline.Part) error {
		for result, err := range part.Results {
			if err != nil {
				return err
			}
			c.rows += result.Rows.NumRows() + int64(len(result.Rejected))
		}
		return nil
	}}
}

var errStore = errors.New("the store is down")

func failingAt(index int, sink pipeline.Sink) pipeline.Sink {
	commit := sink.Commit
	sink.Commit = func(ctx context.Context, part pipeline.Part) error {
		if part.Index == index {
			return errStore
		}
		return commit(ctx, part)
	}
	return sink
}

func names(dir string) (all []string) {
	for _, entry := range tk.Must(os.ReadDir(dir)) {
		all = append(all, entry.Name())
	}
	return all
}

// On one thread the progress shows each batch in turn.
func TestAResumedJobFormsTheBatchesOfAnUnbrokenOne(t *testing.T) {
	all := idRecord(raggedRows(tk.NewRand(3), 11_000, 20)...)
	m := newModel(t, graph.Only(probe(anyRows, anyLength, true), "sum"), pipeline.Options{Threads: 1})
	var ends []int64 // of the batches after the first part
	note := func(p pipeline.Progress) {
		if p.Done > 5000 {
			ends = append(ends, p.Done)
		}
	}
	run := func(step int64, sink pipeline.Sink) (pipeline.Progress, error) {
		ends = nil
		var records []arrow.RecordBatch
		for first := int64(0); first < all.NumRows(); first += step {
			records = append(records, all.NewSlice(first, min(first+step, all.NumRows())))
		}
		return m.Run(t.Context(), pipeline.Records(tk.Must(array.NewRecordReader(idLists, records))), sink, pipeline.RunOptions{PartRows: 5000, Progress: note})
	}
	whole, broken := t.TempDir(), t.TempDir()
	tk.Must(run(11_000, pipeline.Folder(whole, pipeline.Parquet)))
	unbroken := ends
	if _, err := run(777, failingAt(1, pipeline.Folder(broken, pipeline.Parquet))); !errors.Is(err, errStore) || slices.Contains(names(broken), "_SUCCESS") {
		t.Fatal(err, names(broken))
	}
	if p := tk.Must(run(1300, pipeline.Folder(broken, pipeline.Parquet))); p != (pipeline.Progress{Done: 11_000, Total: 11_000, Resumed: 5000}) {
		t.Errorf("%+v", p)
	}
	if !slices.Equal(ends, unbroken) {
		t.Error("the batches differ:", ends, unbroken)
	}
	if joined(whole+"/*") != joined(broken+"/*") || len(names(broken)) != 6 {
		t.Error("the folders differ:", names(whole), names(broken))
	}
}

func TestAJobStoppedByABadRowGoesOnBySkippingIt(t *testing.T) {
	dir, in := t.TempDir(), pipeline.Files(write(t, "a.csv", "x\n1 0 0\n2 0 0\nbad\n4 0 0\n"))
	_, err := scorer(t, pipeline.Options{}).Run(t.Context(), in, pipeline.Folder(dir, pipeline.JSONLines), pipeline.RunOptions{PartRows: 1})
	tk.Says(t, err, "row 3")
	p, err := scorer(t, pipeline.Options{SkipBadRows: true}).Run(t.Context(), in, pipeline.Folder(dir, pipeline.JSONLines), pipeline.RunOptions{PartRows: 1})
	if got := strings.Fields(joined(dir + "/part-*")); err != nil || p != (pipeline.Progress{Done: 4, Total: 4, Resumed: 2, Rejected: 1}) || fmt.Sprint(got) != `[{"y":[1,1]} {"y":[2,2]} {"y":[4,4]}]` {
		t.Errorf("%+v, %v, %v", p, got, err)
	}
}

func TestFoldersThatCannotBeResumedAreRefusedAndLeftAlone(t *testing.T) {
	m, in := scorer(t, pipeline.Options{}), pipeline.Files("testdata/c.npy")
	for _, c := range []struct{ record, says string }{
		{`{"version": 3, "identity": 7}`, "format version 3"},
		{`{"version": 1, "ident`, "is damaged"},
		{"", "no resume record"},
	} {
		dir := filepath.Dir(write(t, "part-000000000.parquet", "mine"))
		if c.record != "" {
			tk.NoError(t, os.WriteFile(dir+"/_plait.json", []byte(c.record), 0o644))
		}
		_, err := m.Run(t.Context(), in, pipeline.Folder(dir, pipeline.Parquet), pipeline.RunOptions{})
		if tk.Says(t, err, c.says); joined(dir+"/*") != c.record+"mine" {
			t.Error(names(dir))
		}
	}
}

func TestASinkThatDropsRowsFailsTheJob(t *testing.T) {
	careless := pipeline.Sink{Commit: func(context.Context, pipeline.Part) error { return nil }}
	_, err := scorer(t, pipeline.Options{}).Run(t.Context(), pipeline.Files("testdata/c.npy"), careless, pipeline.RunOptions{})
	tk.Says(t, err, "did not read part 0")
}

func TestAFileThatChangesUnderAJobStopsIt(t *testing.T) {
	path := write(t, "a.csv", "x\n1 2 3\n")
	sink := new(tally).sink()
	sink.Begin = func(context.Context, pipeline.Job) (int, error) {
		return 0, os.WriteFile(path, []byte("x\n1 2 30\n"), 0o644)
	}
	_, err := scorer(t, pipeline.Options{}).Run(t.Context(), pipeline.Files(path), sink, pipeline.RunOptions{})
	tk.Says(t, err, "changed while the job ran")
}

func TestAnEmptyInputLeavesOnePartWithTheSchema(t *testing.T) {
	dir, m := t.TempDir(), scorer(t, gathered)
	in := pipeline.Files(write(t, "a.csv", "id,a,b,c\n"))
	for range 2 {
		tk.Must(m.Run(t.Context(), in, pipeline.Folder(dir, pipeline.Parquet), pipeline.RunOptions{}))
	}
	if got := fmt.Sprint(names(dir)); got != "[.lock _SUCCESS _plait.json part-000000000.parquet]" {
		t.Error(got)
	}
	expect(t, scorer(t, pipeline.Options{Columns: map[string][]string{"x": {"y"}}, Keep: []string{"id"}}), "", dir)
}

func TestPyarrowReadsTheFolderAsOneTable(t *testing.T) {
	python := os.Getenv("PLAIT_PYTHON")
	if python == "" {
		t.Skip("set PLAIT_PYTHON to a Python that has pyarrow")
	}
	dir, in := t.TempDir(), pipeline.Files(write(t, "a.csv", "id,input_ids\n007,2\n008,x\n009,4 5\n010,5\n"))
	m := newModel(t, tk.Must(onnx.Open("testdata/tokens.onnx")), pipeline.Options{Keep: []string{"id"}, SkipBadRows: true})
	tk.Must(m.Run(t.Context(), in, pipeline.Folder(dir, pipeline.Parquet), pipeline.RunOptions{PartRows: 1}))
	const script = `import sys, pyarrow as pa, pyarrow.parquet as pq
table = pq.read_table(sys.argv[1])
print(table["states"].type == pa.list_(pa.list_(pa.float32(), 2)), table.to_pydict())`
	got, err := exec.CommandContext(t.Context(), python, "-c", script, dir).CombinedOutput()
	if want := "True {'id': ['007', '009', '010'], 'states': [[[3.0, 4.0]], [[1.0, 0.0], [0.0, 8.0]], [[0.0, 8.0]]]}"; strings.TrimSpace(string(got)) != want {
		t.Errorf("%s: %v", got, err)
	}
}
