package beam

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/array/arreflect"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/local"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/ptest"
	"golang.org/x/sync/errgroup"

	"github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/onnx"
	"github.com/plait-go/plait/pipeline"
	"github.com/plait-go/plait/pipeline/beam/internal/isolated"
)

const scoreModel = "../testdata/score.onnx" // from x, f32[n,3], to y, f32[n,2]

type features struct {
	ID int64     `arrow:"id"`
	X  []float64 `arrow:"x"`
}

type scores struct {
	ID int64     `arrow:"id"`
	Y  []float32 `arrow:"y"`
}

type question struct {
	Text string `arrow:"text"`
}

type answer struct {
	Embedding []float32 `arrow:"embedding"`
}

// countingFiles serves local files as counted://PATH.
type countingFiles struct{ filesystem.Interface }

var opened atomic.Int64

func (c countingFiles) OpenRead(ctx context.Context, name string) (io.ReadCloser, error) {
	opened.Add(1)
	return c.Interface.OpenRead(ctx, strings.TrimPrefix(name, "counted://"))
}

func init() {
	Register[features, scores]()
	Register[question, answer]()
	register.Function1x2(stamp)
	register.Function2x1(describeScores)
	register.Function3x1(describeRejected)
	filesystem.Register("counted", func(ctx context.Context) filesystem.Interface { return countingFiles{local.New(ctx)} })
}

func TestMain(m *testing.M) { ptest.Main(m) }

func stamp(row features) (beam.EventTime, features) { return beam.EventTime(row.ID), row }

func describeScores(at beam.EventTime, row scores) string { return fmt.Sprint(int64(at), row) }

func describeRejected(at beam.EventTime, row features, reason string) string {
	return fmt.Sprint(int64(at), row, reason)
}

// runLocally streams rows through package pipeline, and describes the outcome as the job does.
func runLocally(t *testing.T, rows []features, options pipeline.Options) (results, rejected []string) {
	model := testkit.Must(pipeline.New(testkit.Must(onnx.Open(scoreModel)), options))
	defer model.Close()
	record := testkit.Must(arreflect.RecordFromSlice(rows, memory.DefaultAllocator))
	records := testkit.Must(array.NewRecordReader(record.Schema(), []arrow.RecordBatch{record}))
	_, err := model.Run(t.Context(), pipeline.Records(records), pipeline.Sink{Commit: func(_ context.Context, part pipeline.Part) error {
		for result, err := range part.Results {
			if err != nil {
				return err
			}
			for _, row := range testkit.Must(arreflect.RecordToSlice[scores](result.Rows)) {
				results = append(results, describeScores(beam.EventTime(row.ID), row))
			}
			for _, bad := range result.Rejected {
				rejected = append(rejected, describeRejected(beam.EventTime(bad.Row-1), rows[bad.Row-1], reason(bad)))
			}
		}
		return nil
	}}, pipeline.RunOptions{})
	testkit.NoError(t, err)
	return results, rejected
}

func TestBeamGivesTheRowsOfTheLocalRun(t *testing.T) {
	isolated.OrSkip(t)
	rows := make([]features, 2*heldRows+500)
	for i := range rows {
		rows[i] = features{int64(i), []float64{float64(i), float64(i%7) / 4, -float64(i % 13)}}
		if i%1000 == 0 {
			rows[i].X = rows[i].X[:2]
		}
	}
	options := pipeline.Options{Keep: []string{"id"}, SkipBadRows: true}
	wantResults, wantRejected := runLocally(t, rows, options)
	if len(wantRejected) != 5 || len(wantResults) != len(rows)-5 {
		t.Fatalf("the local run has %d results and %d bad rows", len(wantResults), len(wantRejected))
	}

	p, s := beam.NewPipelineWithRoot()
	stamped := beam.ParDo(s, stamp, beam.CreateList(s, rows))
	results, rejected, err := Infer[features, scores](s, Config{Model: "counted://" + scoreModel, Options: options}, stamped)
	testkit.NoError(t, err)
	passert.EqualsList(s, beam.ParDo(s, describeScores, results), wantResults)
	passert.EqualsList(s, beam.ParDo(s, describeRejected, rejected), wantRejected)
	opened.Store(0)
	if ptest.RunAndValidate(t, p); opened.Load() != 1 {
		t.Errorf("the model was read %d times", opened.Load())
	}
}

func TestABadRowFailsTheJobAndIsShown(t *testing.T) {
	isolated.OrSkip(t)
	p, s := beam.NewPipelineWithRoot()
	rows := beam.Create(s, features{1, []float64{1, 2, 3}}, features{77, []float64{1}})
	_, _, err := Infer[features, scores](s, Config{Model: scoreModel, Options: pipeline.Options{Keep: []string{"id"}}}, rows)
	testkit.NoError(t, err)
	testkit.Says(t, ptest.Run(p), "ID:77", "column")
}

func TestTextIsTokenizedAndTruncatedOnTheWorker(t *testing.T) {
	isolated.OrSkip(t)
	p, s := beam.NewPipelineWithRoot()
	results, _, err := Infer[question, answer](s, Config{
		Model: "../testdata/tokens.onnx", Outputs: []string{"states"}, Tokenizer: "counted://testdata/tokenizer.json", MaxTokens: 2,
		Options: pipeline.Options{Text: []string{"text"}, Pooling: pipeline.MeanPooling},
	}, beam.Create(s, question{"a"}, question{"b c a"}))
	testkit.NoError(t, err)
	passert.Equals(s, results, answer{[]float32{3, 4}}, answer{[]float32{0.5, 4}})
	ptest.RunAndValidate(t, p)
}

func TestTheInstancesOfAWorkerShareOneModel(t *testing.T) {
	config := testkit.Must(Config{Model: "counted://" + scoreModel, Options: pipeline.Options{Keep: []string{"id"}}}.marshal())
	opened.Store(0)
	instances, id := make([]inferFn[features, scores], 8), t.TempDir()
	var group errgroup.Group
	for i := range instances {
		instances[i].ID, instances[i].Config = id, config
		group.Go(func() error { return instances[i].Setup(t.Context()) })
	}
	if testkit.NoError(t, group.Wait()); opened.Load() != 1 || instances[0].model != instances[7].model {
		t.Errorf("the model was read %d times", opened.Load())
	}
}

func TestFileURLsNameFilesOfTheWorker(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my models")
	testkit.NoError(t, os.CopyFS(dir, os.DirFS("../../onnx/testdata/example"))) // its weights are in a second file
	path := "/" + strings.TrimPrefix(filepath.ToSlash(filepath.Join(dir, "model.onnx")), "/")
	escaped := (&url.URL{Path: path}).EscapedPath()
	for _, name := range []string{"file://" + path, "file://" + escaped, "file://localhost" + escaped, "FILE:" + escaped, "file://" + scoreModel} {
		if _, err := read(t.Context(), name, onnx.Open, onnx.Parse); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAFailureOfTheMachineFailsTheBundle(t *testing.T) {
	full := func([]string) (_, _ []int64, _ error) { return nil, nil, syscall.ENOMEM }
	options := pipeline.Options{Text: []string{"text"}, Encode: full, Pooling: pipeline.MeanPooling, SkipBadRows: true}
	model := testkit.Must(pipeline.New(testkit.Must(onnx.Open("../testdata/tokens.onnx")), options))
	defer model.Close()
	if _, rejected, err := apply[question, answer](t.Context(), model, []question{{"a"}}); !errors.Is(err, syscall.ENOMEM) {
		t.Error(rejected, err)
	}
}

func TestAWorkerNamesWhatDoesNotFit(t *testing.T) {
	for cause, config := range map[string]Config{
		`asks for the column "id"`: {Model: scoreModel},
		"absent":                   {Model: scoreModel, Options: pipeline.Options{Keep: []string{"absent"}}},
		"missing.onnx":             {Model: "counted://missing.onnx"},
		"not registered":           {Model: "unknown://model.onnx"},
	} {
		fn := inferFn[features, scores]{ID: cause, Config: testkit.Must(config.marshal())}
		testkit.Says(t, fn.Setup(t.Context()), cause)
	}
}

func TestMisuseIsReportedWhileThePipelineIsBuilt(t *testing.T) {
	_, s := beam.NewPipelineWithRoot()
	rows, good := beam.Create(s, features{}), Config{Model: scoreModel}
	encode := func([]string) (_, _ []int64, _ error) { return }
	for _, c := range []struct {
		cause  string
		infer  func(beam.Scope, Config, beam.PCollection) (_, _ beam.PCollection, _ error)
		config Config
		rows   beam.PCollection
	}{
		{"no Model", Infer[features, scores], Config{}, rows},
		{"leave Options.Encode nil", Infer[features, scores], Config{Model: "m", Options: pipeline.Options{Encode: encode}}, rows},
		{"go together", Infer[features, scores], Config{Model: "m", Tokenizer: "t"}, rows},
		{"not part of a pipeline", Infer[features, scores], good, beam.PCollection{}},
		{"must be structs", Infer[features, string], good, rows},
		{"not beam.question", Infer[question, answer], good, rows},
		{"global window", Infer[features, scores], good, beam.WindowInto(s, window.NewFixedWindows(time.Minute), rows)},
		{"call Register", Infer[features, answer], good, rows},
	} {
		_, _, err := c.infer(s, c.config, c.rows)
		testkit.Says(t, err, c.cause)
	}
}
