package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/plait-go/plait/graph"
	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/onnx"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/pipeline"
	"github.com/plait-go/plait/stablehlo"
	"github.com/plait-go/plait/tensor"
)

var (
	textRows = arrow.NewSchema([]arrow.Field{
		{Name: "id", Type: arrow.PrimitiveTypes.Int64}, {Name: "text", Type: arrow.BinaryTypes.String}, {Name: "tags", Type: arrow.ListOf(arrow.PrimitiveTypes.Float32)},
	}, nil)
	inPairs = pipeline.RunOptions{PartRows: 2}
)

func stream(schema *arrow.Schema, records ...arrow.RecordBatch) pipeline.Input {
	return pipeline.Records(tk.Must(array.NewRecordReader(schema, records)))
}

func texts(rows ...string) pipeline.Input {
	return stream(textRows, record(memory.DefaultAllocator, textRows, "["+strings.Join(rows, ",")+"]"))
}

func byLength(texts []string) (ids, typeIDs []int64, err error) {
	return []int64{int64(len(texts[0]))}, nil, nil
}

func embedder(t *testing.T, encode pipeline.Encoder) *pipeline.Model {
	return newModel(t, tk.Must(onnx.Open("testdata/tokens.onnx")),
		pipeline.Options{Text: []string{"text"}, Keep: []string{"id", "tags"}, Pooling: pipeline.FirstPooling, Encode: encode, SkipBadRows: true})
}

func jsonFolder(dir string) pipeline.Sink { return pipeline.Folder(dir, pipeline.JSONLines) }

// cutShort returns the folder of a job that stopped after some parts.
func cutShort(t *testing.T, m *pipeline.Model, in pipeline.Input, options pipeline.RunOptions, parts int) string {
	t.Helper()
	dir := t.TempDir()
	if _, err := m.Run(t.Context(), in, failingAt(parts, jsonFolder(dir)), options); !errors.Is(err, errStore) {
		t.Fatal(err)
	}
	return dir
}

func expectRefusal(t *testing.T, m *pipeline.Model, in pipeline.Input, dir string, options pipeline.RunOptions, says string) {
	t.Helper()
	before := joined(dir + "/*")
	_, err := m.Run(t.Context(), in, jsonFolder(dir), options)
	tk.Says(t, err, says)
	if joined(dir+"/*") != before {
		t.Error("the refusal changed the folder")
	}
}

func expectResumed(t *testing.T, m *pipeline.Model, in pipeline.Input, dir string, options pipeline.RunOptions, rows int64) {
	t.Helper()
	if p, err := m.Run(t.Context(), in, jsonFolder(dir), options); err != nil || p.Resumed != rows || !slices.Contains(names(dir), "_SUCCESS") {
		t.Errorf("%+v, %v, %v", p, err, names(dir))
	}
}

func storedJob(t *testing.T, name string) string {
	dir := t.TempDir()
	tk.NoError(t, os.CopyFS(dir, os.DirFS("testdata/jobs/"+name)))
	return dir
}

// testdata/jobs holds jobs that were cut short in each format version. None may be made again.
func TestJobsOfEveryFormatVersionResume(t *testing.T) {
	for _, version := range []string{"v1", "v2"} {
		dir := storedJob(t, version+"-files")
		m := scorer(t, pipeline.Options{Keep: []string{"id"}})
		expectRefusal(t, m, pipeline.Files("testdata/polars-list.parquet"), dir, inPairs, "the input has changed")
		expectResumed(t, m, pipeline.Files("testdata/pandas.parquet"), dir, inPairs, 2)
		if got := joined(dir + "/part-*"); got != scores {
			t.Error(got)
		}

		dir = storedJob(t, version+"-records")
		rows := []string{`{"id":1,"text":"to","tags":[1,2]}`, `{"id":2,"text":"four","tags":[null]}`, `{"id":3,"text":"fiver"}`}
		options := pipeline.RunOptions{PartRows: 2, Identity: map[string]string{"model": "tokens 1.0", "encoder": "lengths"}}
		expectRefusal(t, embedder(t, byLength), texts(rows...), dir, inPairs, "model was `tokens 1.0`")
		expectResumed(t, embedder(t, byLength), texts(rows...), dir, options, 2)
		if got := joined(dir + "/part-*1.jsonl"); got != `{"id":3,"tags":null,"embedding":[0,8]}`+"\n" {
			t.Error(got)
		}
		expectResumed(t, embedder(t, byLength), texts(rows...), dir, options, 3)
		expectRefusal(t, embedder(t, byLength), texts(rows[0], rows[1], rows[0]), dir, options, "the input has changed")
	}
}

// Version 1 took the first two rows for one, so its part ends elsewhere.
func TestAJobOfVersion1ThatMergedRowsIsRefused(t *testing.T) {
	m := scorer(t, pipeline.Options{Keep: []string{"id"}})
	expectRefusal(t, m, pipeline.Files("testdata/jobs/stray.tsv"), storedJob(t, "v1-merged"), inPairs, "reading of stray quotes")
}

func TestAResumedJobKeepsItsSeed(t *testing.T) {
	in := pipeline.Files("testdata/jobs/table")
	noise := func(seed *uint64) *pipeline.Model {
		return newModel(t, tk.Must(onnx.Open("testdata/noise.onnx")), pipeline.Options{Keep: []string{"k"}, Seed: seed, Notify: func(string) {}})
	}
	lastPart := func(seed *uint64) string {
		dir := t.TempDir()
		tk.Must(noise(seed).Run(t.Context(), in, jsonFolder(dir), inPairs))
		return joined(dir + "/part-*1.jsonl")
	}
	for seed, dir := range map[uint64]string{14228522956863728245: storedJob(t, "v2-seed"), 0: cutShort(t, noise(new(uint64)), in, inPairs, 1)} {
		expectRefusal(t, noise(new(seed+1)), in, dir, inPairs, fmt.Sprint("the seed was ", seed))
		expectResumed(t, noise(nil), in, dir, inPairs, 2)
		expectResumed(t, noise(&seed), in, dir, inPairs, 3)
		if got, want := joined(dir+"/part-*1.jsonl"), lastPart(&seed); got != want || got == lastPart(new(seed+1)) {
			t.Error(got, want)
		}
	}
}

func TestAnotherModelIsRefusedWhateverItsSource(t *testing.T) {
	x, y := []graph.Port{port("x", tensor.F32, anyRows, anyLength)}, []graph.Port{port("y", tensor.F32, anyRows)}
	function := func(body func(x graph.Value, n int) graph.Value) func(int) graph.Source {
		return func(n int) graph.Source {
			return graph.Func(x, y, func(_ *graph.Graph, in []graph.Value) []graph.Value {
				return []graph.Value{ops.ReduceSum(body(in[0], n), 1)}
			})
		}
	}
	weighted := func(x graph.Value, n int) graph.Value {
		weights := make([]float32, 3*5000)
		weights[len(weights)-1] = float32(n)
		return ops.MatMul(x, x.Graph().Constant(tk.Of([]int{3, 5000}, weights...)))
	}
	edited := func(name string, n int) []byte {
		content := tk.Must(os.ReadFile(name))
		return []byte(strings.Replace(string(content), "\x00\x00\x80\x3f", string([]byte{byte(n), 0, 0x80, 0x3f}), 1))
	}
	for name, source := range map[string]func(n int) graph.Source{
		"ONNX": func(n int) graph.Source {
			return graph.Only(tk.Must(onnx.Parse(edited("testdata/score.onnx", n))), "y")
		},
		"StableHLO": func(n int) graph.Source {
			return tk.Must(stablehlo.Parse(fmt.Sprintf("func.func @main(%%x: tensor<1x3xf32>) -> tensor<1x3xf32> {\n%%y = stablehlo.%s %%x : tensor<1x3xf32>\nreturn %%y : tensor<1x3xf32>\n}", []string{"abs", "negate"}[n])))
		},
		"graph": func(n int) graph.Source {
			g := graph.New()
			g.Output("y", weighted(g.Input("x", tensor.F32, 1, 3), n))
			return g
		},
		"weight":    function(weighted),
		"op":        function(func(x graph.Value, n int) graph.Value { return []func(graph.Value) graph.Value{ops.Sin, ops.Cos}[n](x) }),
		"attribute": function(func(x graph.Value, n int) graph.Value { return ops.SliceAxis(x, 1, n, n+1) }),
		"called": function(func(x graph.Value, n int) graph.Value {
			return x.Graph().Call(tk.Must(onnx.Parse(edited("testdata/score.onnx", n))), x)[0]
		}),
		"body": function(func(x graph.Value, n int) graph.Value {
			last, _ := ops.Scan(2, []graph.Value{x}, nil, func(carry, _ []graph.Value) (next, stacked []graph.Value) {
				return []graph.Value{ops.Add(carry[0], n)}, nil
			})
			return last[0]
		}),
		"later stage": function(func(x graph.Value, n int) graph.Value {
			if _, err := x.Graph().Evaluate([]graph.Value{ops.Neg(x)}, nil); err != nil {
				return x.Graph().Fail("evaluate", err)
			}
			return weighted(x, n)
		}),
		"custom": function(func(x graph.Value, n int) graph.Value {
			op := &ops.Custom[int]{
				Shape: func(_ int, in []tensor.Type) ([]tensor.Type, error) { return in, nil },
				Run:   func(context.Context, ops.CustomCall[int]) error { return nil },
			}
			return op.Call(n, x)[0]
		}),
	} {
		t.Run(name, func(t *testing.T) {
			model := func(n int) *pipeline.Model {
				src := source(n)
				columns := map[string][]string{src.Inputs()[0].Name: {"x"}}
				return newModel(t, src, pipeline.Options{Columns: columns, SkipBadRows: true, Notify: func(string) {}})
			}
			in := pipeline.Files(write(t, "a.csv", "x\nbad\n1 2 3\n4 5 6\n"))
			options := pipeline.RunOptions{PartRows: 2, Identity: map[string]string{"model": "the same"}}
			dir := cutShort(t, model(0), in, options, 1)
			expectRefusal(t, model(1), in, dir, options, "the loaded model has changed")
			expectResumed(t, model(0), in, dir, options, 2)
		})
	}
}

// Resume records hold these digests, so they must never change.
func TestTheDigestOfAModelFollowsFromItsFiles(t *testing.T) {
	dir := t.TempDir()
	tk.NoError(t, os.CopyFS(dir, os.DirFS("../onnx/testdata/example")))
	external := func() string { return tk.Must(graph.Digest(tk.Must(onnx.Open(dir + "/model.onnx")))) }
	before := external()
	text := tk.Must(graph.Digest(tk.Must(stablehlo.Parse("func.func @main(%x: tensor<f32>) -> tensor<f32> { return %x : tensor<f32> }"))))
	if before != "xxh128:0a18323417d2ba084df1599c38ec2ad4" || text != "xxh128:a6f0d38e8bd2b0d0f5f2e12798db910a" {
		t.Error(before, text)
	}
	weights := tk.Must(os.ReadFile(dir + "/model.onnx.data"))
	weights[0]++
	tk.NoError(t, os.WriteFile(dir+"/model.onnx.data", weights, 0o644))
	if external() == before {
		t.Error("other weights have the same digest")
	}
}

func TestOtherRecordsAndTokensAreRefusedInAnyRowThatIsDone(t *testing.T) {
	rows := slices.Repeat([]string{`{"id":1,"text":"to","tags":[1,2]}`}, 1500)
	rows[700], rows[999] = `{"id":1}`, `{"id":1,"text":"last"}`
	m, options := embedder(t, byLength), pipeline.RunOptions{PartRows: 500}
	dir := cutShort(t, m, texts(rows...), options, 2)
	with := func(i int, row string) pipeline.Input {
		return texts(slices.Replace(slices.Clone(rows), i, i+1, row)...)
	}
	for _, i := range []int{0, 499, 998} {
		for _, row := range []string{`{"id":2,"text":"to","tags":[1,2]}`, `{"id":1,"text":"so","tags":[1,2]}`, `{"id":1,"text":"to","tags":[1,null]}`} {
			expectRefusal(t, m, with(i, row), dir, options, "input has changed")
		}
	}
	expectRefusal(t, m, texts(rows[:999]...), dir, options, "input has changed")
	other := embedder(t, func(texts []string) ([]int64, []int64, error) { return []int64{int64(min(len(texts[0]), 3))}, nil, nil })
	expectRefusal(t, other, texts(rows...), dir, options, "the encoder gives other tokens")

	// The parts then are those of an unbroken job on the new rows.
	rows = rows[:1200]
	expectResumed(t, m, with(1000, `{"id":2,"text":"so"}`), dir, options, 1000)
	expectRefusal(t, m, texts(rows...), dir, options, "input has changed")
	tk.NoError(t, os.Remove(dir+"/part-000000001.jsonl"))
	expectResumed(t, m, texts(rows[:600]...), dir, options, 500)
	if got := strings.Count(joined(dir+"/part-*"), "\n"); got != 600 {
		t.Errorf("there are %d rows", got)
	}

	files := pipeline.Files(write(t, "a.csv", "id,tags,text\n"+strings.Repeat("1,,to\n", 400)+"short\n"+strings.Repeat("2,,last\n", 200)))
	dir = cutShort(t, m, files, options, 1)
	expectRefusal(t, other, files, dir, options, "the encoder gives other tokens")
	expectResumed(t, m, files, dir, options, 500)

	calls := 0
	counted := embedder(t, func(texts []string) ([]int64, []int64, error) {
		calls++
		return byLength(texts)
	})
	expectResumed(t, counted, files, dir, pipeline.RunOptions{PartRows: 500, EncoderInIdentity: true}, 601)
	if calls > 256 {
		t.Errorf("%d rows were encoded again", calls)
	}
}

func TestASinkWithoutCheckpointsSeesTheFirstRowsInTheIdentity(t *testing.T) {
	mem := memory.NewCheckedAllocator(memory.DefaultAllocator)
	defer mem.AssertSize(t, 0)
	identity := func(encode pipeline.Encoder, rows string) (identity map[string]string) {
		sink := new(tally).sink()
		sink.Begin = func(_ context.Context, job pipeline.Job) (int, error) {
			identity = job.Identity
			return 0, errStore
		}
		r := record(mem, textRows, rows)
		defer r.Release()
		records := tk.Must(array.NewRecordReader(textRows, []arrow.RecordBatch{r}))
		defer records.Release()
		_, err := embedder(t, encode).Run(t.Context(), pipeline.Records(records), sink, inPairs)
		tk.Says(t, err, errStore.Error())
		return identity
	}
	constant := func([]string) ([]int64, []int64, error) { return []int64{1}, nil, nil }
	first := identity(byLength, `[{"text":"to"}]`)
	if !maps.Equal(first, identity(byLength, `[{"text":"to"}]`)) || maps.Equal(first, identity(byLength, `[{"text":"so"}]`)) || maps.Equal(first, identity(constant, `[{"text":"to"}]`)) {
		t.Error(first)
	}
}

func TestAJobThatTheMachineStopsResumesWithEveryRow(t *testing.T) {
	in, dir := pipeline.Files(write(t, "a.csv", "id,tags,text\n1,,to\n2,,to\n3,,four\n4,,to\n")), t.TempDir()
	_, err := embedder(t, func(texts []string) ([]int64, []int64, error) {
		if texts[0] == "four" {
			return nil, nil, &os.PathError{Op: "open", Path: "vocabulary", Err: syscall.EMFILE}
		}
		return byLength(texts)
	}).Run(t.Context(), in, jsonFolder(dir), inPairs)
	if !errors.Is(err, syscall.EMFILE) {
		t.Fatal(err)
	}
	expectResumed(t, embedder(t, byLength), in, dir, inPairs, 2)
	if rejected := tk.Must(filepath.Glob(dir + "/_rejected-*")); rejected != nil || strings.Count(joined(dir+"/part-*"), "\n") != 4 {
		t.Error(names(dir))
	}
}
