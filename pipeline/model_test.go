package pipeline_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/plait-go/plait/graph"
	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/onnx"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/pipeline"
	"github.com/plait-go/plait/tensor"
)

var (
	anyRows, anyLength = graph.Variable("n"), graph.Variable("length")
	idLists            = arrow.NewSchema([]arrow.Field{{Name: "input_ids", Type: arrow.ListOf(arrow.PrimitiveTypes.Int32), Nullable: true}}, nil)
)

func port(name string, dtype tensor.DType, dims ...graph.Dim) graph.Port {
	return graph.Port{Name: name, DType: dtype, Dims: dims}
}

func record(mem memory.Allocator, schema *arrow.Schema, rows string) arrow.RecordBatch {
	r, _, err := array.RecordFromJSON(mem, schema, strings.NewReader(rows))
	return tk.Must(r, err)
}

func idRecord(rows ...[]int) arrow.RecordBatch {
	var objects []map[string][]int
	for _, ids := range rows {
		objects = append(objects, map[string][]int{"input_ids": ids})
	}
	return record(memory.DefaultAllocator, idLists, string(tk.Must(json.Marshal(objects))))
}

func column[T any](r pipeline.Result, i int) (values []T) {
	return tk.Must(values, json.Unmarshal(tk.Must(json.Marshal(r.Rows.Column(i))), &values))
}

// probe gives each row's ids and their masked sum.
func probe(rows, length graph.Dim, masked bool) graph.Source {
	inputs := []graph.Port{port("input_ids", tensor.I64, rows, length), port("attention_mask", tensor.I64, rows, length)}
	if !masked {
		inputs = inputs[:1]
	}
	return graph.Func(inputs, graph.Ports("ids", "sum"), func(_ *graph.Graph, in []graph.Value) []graph.Value {
		counted := in[0]
		if masked {
			counted = ops.Mul(in[0], in[1])
		}
		return []graph.Value{ops.Neg(ops.Neg(in[0])), ops.ReduceSum(counted, 1)}
	})
}

func raggedRows(r tk.Rand, count, longest int) (rows [][]int) {
	for range count {
		ids := make([]int, 1+r.IntN(1+r.IntN(longest)))
		for i := range ids {
			ids[i] = 1 + r.IntN(5)
		}
		rows = append(rows, ids)
	}
	return rows
}

func TestRowsKeepTheirOrderAndValuesHoweverTheyAreBatched(t *testing.T) {
	for _, c := range []struct {
		rows, length graph.Dim
		masked       bool
	}{{anyRows, anyLength, true}, {anyRows, anyLength, false}, {graph.Fixed(7), anyLength, true}, {graph.Fixed(1), graph.Fixed(150), true}} {
		rows := raggedRows(tk.NewRand(1), 300, 150)
		m := newModel(t, probe(c.rows, c.length, c.masked), pipeline.Options{PadID: 99})
		result := tk.Must(m.Apply(t.Context(), idRecord(rows...)))
		ids, sums := column[[]int](result, 0), column[int](result, 1)
		for i, want := range rows {
			sum := 0
			for _, id := range want {
				sum += id
			}
			want = slices.Concat(want, slices.Repeat([]int{99}, max(0, c.length.Size-len(want))))
			if !slices.Equal(ids[i], want) || sums[i] != sum {
				t.Fatalf("%+v: row %d is %v with sum %d, not %v with %d", c, i, ids[i], sums[i], want, sum)
			}
		}
	}
}

func TestGroupingPadsLittleAndMakesFewShapes(t *testing.T) {
	rows := raggedRows(tk.NewRand(2), 4000, 200)
	batches := tk.Must(newModel(t, probe(anyRows, anyLength, true), pipeline.Options{}).Batches(t.Context(), idRecord(rows...)))
	tokens, padded, together, shapes := len(slices.Concat(rows...)), 0, 0, map[pipeline.BatchShape]bool{}
	for _, b := range batches {
		padded, together, shapes[b] = padded+b.Rows*b.Length, together+b.Rows*b.Rows, true
	}
	if padded > tokens*103/100 || len(shapes) > 120 || together < 8*len(rows) {
		t.Errorf("%d tokens became %d, in %d shapes, with %d rows to a batch", tokens, padded, len(shapes), together/len(rows))
	}
}

func TestPoolingIgnoresPadding(t *testing.T) {
	for want, options := range map[string]pipeline.Options{
		"[[3 4] [2 2] [0.5 4]]": {Pooling: pipeline.MeanPooling},
		"[[3 4] [3 4] [0 8]]":   {Pooling: pipeline.FirstPooling},
		fmt.Sprintf("[[0.6 0.8] [%[1]v %[1]v] [0.12403473 0.99227786]]", float32(math.Sqrt(0.5))): {Pooling: pipeline.MeanPooling, Normalize: true},
	} {
		m := newModel(t, tk.Must(onnx.Open("testdata/tokens.onnx")), options)
		result := tk.Must(m.Apply(t.Context(), idRecord([]int{2}, []int{2, 4}, []int{5, 4, 4, 5})))
		var wanted [][]float32
		tk.NoError(t, json.Unmarshal([]byte(strings.ReplaceAll(want, " ", ",")), &wanted))
		tk.Within(t, tensor.Vector(slices.Concat(column[[]float32](result, 0)...)...), tensor.Vector(slices.Concat(wanted...)...), 1e-6)
		if got := result.Rows.Schema(); !got.Equal(tk.Must(m.Schema(idLists))) || got.Field(0).Type.ID() != arrow.FIXED_SIZE_LIST {
			t.Error(got)
		}
	}
}

func TestARowThatTheModelRefusesSpoilsNoOther(t *testing.T) {
	source, rows := tk.Must(onnx.Open("testdata/tokens.onnx")), idRecord([]int{2}, []int{6}, nil, []int{4, 5}, []int{}, []int{2, 2, 77})
	result := tk.Must(newModel(t, source, pipeline.Options{SkipBadRows: true, Keep: []string{"input_ids"}}).Apply(t.Context(), rows))
	if got := fmt.Sprint(result.Rows.Columns()); got != "[[[2] [4 5]] [[[3 4]] [[1 0] [0 8]]]]" || len(result.Rejected) != 4 {
		t.Fatal(got, result.Rejected)
	}
	for i, says := range []string{"row 2: the model fails", `row 3, column "input_ids": the value is null`, "row 5, column \"input_ids\": it has no values", "row 6: the model fails"} {
		tk.Says(t, result.Rejected[i], says)
	}
	_, err := newModel(t, source, pipeline.Options{}).Apply(t.Context(), idRecord([]int{2}, []int{6}, []int{2, 2, 77}))
	if bad, ok := errors.AsType[*pipeline.RowError](err); !ok || bad.Row != 2 {
		t.Error(err)
	}
}

func TestPaddingNeverTakesARowPastTheModelsLimit(t *testing.T) {
	inner := probe(anyRows, anyLength, true)
	limited := graph.Func(inner.Inputs(), inner.Outputs(), func(g *graph.Graph, in []graph.Value) []graph.Value {
		if in[0].Dim(1) > 77 {
			g.Fail("positions", errors.New("there are 77"))
		}
		return g.Call(inner, in...)
	})
	full := slices.Repeat([]int{1}, 77)
	m := newModel(t, limited, pipeline.Options{})
	sums := column[int](tk.Must(m.Apply(t.Context(), idRecord(full, full))), 1)
	if got := fmt.Sprint(sums, tk.Must(m.Batches(t.Context(), idRecord(full, full)))); got != "[77 77] [{2 77}]" {
		t.Error(got)
	}
}

func TestValuesTakeTheInputsDTypeAndShapeOrAreRefused(t *testing.T) {
	two, free := graph.Fixed(2), graph.Variable("")
	for _, c := range []struct {
		input      graph.Port
		cell, want string
	}{
		{port("x", tensor.I64, anyRows), "9007199254740993", "[9007199254740993]"},
		{port("x", tensor.U64, anyRows), "18446744073709551615", "[18446744073709551615]"},
		{port("x", tensor.I8, anyRows), "-128.0", "[-128]"},
		{port("x", tensor.I8, anyRows), "128", "128 does not fit in i8"},
		{port("x", tensor.U8, anyRows), "-1", "-1 does not fit in u8"},
		{port("x", tensor.I32, anyRows), "1.5", "1.5 is not a whole number"},
		{port("x", tensor.F64, anyRows), "1,234.5", "[1234.5]"},
		{port("x", tensor.F16, anyRows, graph.Fixed(1)), "0.5", "[[0.5]]"},
		{port("x", tensor.F16, anyRows), "70000", "does not fit in f16"},
		{port("x", tensor.Bool, anyRows, two), "[TRUE, 0]", "[[true false]]"},
		{port("x", tensor.F32, anyRows, two, two), "1 2 3 4", "[[[1 2] [3 4]]]"},
		{port("x", tensor.F32, anyRows, free, two), "[1,2,3,4]", "[[[1 2] [3 4]]]"},
		{port("x", tensor.F32, anyRows, free, free), "[[1],[2]]", "[[[1] [2]]]"},
		{port("x", tensor.F32, anyRows, free, free), "[1,2]", "wrong length"},
		{port("x", tensor.F32, anyRows, two, graph.Fixed(3)), "[[1,2],[3,4],[5,6]]", "wrong shape: it is [3 2]"},
		{port("x", tensor.F32, anyRows, two), "[1,,2]", "lacks a number"},
		{port("x", tensor.F32, anyRows, two), "[1,2", "lacks its closing bracket"},
	} {
		same := graph.Func([]graph.Port{c.input}, graph.Ports("y"), func(_ *graph.Graph, in []graph.Value) []graph.Value { return in })
		schema := arrow.NewSchema([]arrow.Field{{Name: "x", Type: arrow.BinaryTypes.String}}, nil)
		result, err := newModel(t, same, pipeline.Options{}).Apply(t.Context(), record(memory.DefaultAllocator, schema, fmt.Sprintf(`[{"x":%q}]`, c.cell)))
		if c.want[0] != '[' {
			tk.Says(t, err, c.want)
		} else if err != nil || result.Rows.Column(0).String() != c.want {
			t.Errorf("%s as %s is %v, %v", c.cell, c.input.TypeString(), result.Rows, err)
		}
	}
}

func TestModelsAndOptionsThatCannotWorkAreRefused(t *testing.T) {
	score := tk.Must(onnx.Open("testdata/score.onnx"))
	for says, options := range map[string]pipeline.Options{
		`there is no input "z"`:         {Columns: map[string][]string{"z": {"a"}}},
		`two columns named "y"`:         {Keep: []string{"y"}},
		"needs a vector for each token": {Pooling: pipeline.MeanPooling},
		`"max" is unknown`:              {Pooling: "max"},
		"give both or neither":          {Text: []string{"text"}},
		"no input takes the tokens":     {Text: []string{"text"}, Encode: pipeline.EncoderOf(nil)},
	} {
		_, err := pipeline.New(score, options)
		tk.Says(t, err, says)
	}
	total := graph.Func(score.Inputs(), graph.Ports("total"), func(_ *graph.Graph, in []graph.Value) []graph.Value {
		return []graph.Value{ops.ReduceSum(in[0], 0)}
	})
	_, err := pipeline.New(total, pipeline.Options{})
	tk.Says(t, err, `output "total"`, "does not count the rows")
	if _, err := scorer(t, pipeline.Options{}).Schema(idLists); !errors.Is(err, pipeline.ErrNoColumn) {
		t.Error(err)
	}
}

func TestApplyServesManyGoroutinesAndHoldsOnToNothing(t *testing.T) {
	mem := memory.NewCheckedAllocator(memory.DefaultAllocator)
	m := newModel(t, probe(anyRows, anyLength, true), pipeline.Options{Keep: []string{"input_ids"}})
	var callers sync.WaitGroup
	for i := range 8 {
		callers.Go(func() {
			rows := record(mem, idLists, fmt.Sprintf(`[{"input_ids":[9]},{"input_ids":[%d,1]}]`, i))
			second := rows.NewSlice(1, 2)
			result, err := m.Apply(t.Context(), second)
			second.Release()
			rows.Release()
			if want := fmt.Sprintf("[[[%d 1]] [[%[1]d 1]] [%d]]", i, i+1); err != nil || fmt.Sprint(result.Rows.Columns()[:3]) != want {
				t.Error(result.Rows, err)
			}
		})
	}
	callers.Wait()
	mem.AssertSize(t, 0)
}
