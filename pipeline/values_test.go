package pipeline_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/pipeline"
	"github.com/plait-go/plait/tensor"
)

func from(column string, keep ...string) pipeline.Options {
	return pipeline.Options{Columns: map[string][]string{"x": {column}}, Keep: keep}
}

// notes returns the column note of a text file, joined by bars.
func notes(t *testing.T, name, content string) (string, error) {
	m := newModel(t, probe(anyRows, anyLength, false), pipeline.Options{Text: []string{"note"}, Keep: []string{"note"}, Encode: byLength, SkipBadRows: true, Notify: func(string) {}})
	rows, err := results(t, m, write(t, name, content))
	var all []string
	for line := range strings.Lines(rows) {
		var row struct{ Note, Reason string }
		tk.NoError(t, json.Unmarshal([]byte(line), &row))
		all = append(all, row.Note+row.Reason)
	}
	return strings.Join(all, "|"), err
}

func TestStrayQuotesMergeNoRows(t *testing.T) {
	const refused = "two stray quotes"
	for _, c := range []struct{ name, content, want string }{
		{"a.tsv", "note\tx\n\"Wait, he said\t1\nplain\t2\n\nA screen of 5\"\t3\nlast\t4\n", `"Wait, he said|plain|A screen of 5"|last`},
		{"a.txt", "x\tnote\r\na\t\"Wait\r\nb\tso\"\r\n", `"Wait|so"`},
		{"a.tsv", "note\tx\n\"a\t1\nshort\nb\"\t3\n", `"a|b"|the header has 2 fields, and the row 1`},
		{"a.tsv", "note\tx\n\"a\t1\nb\t2\"\n", `"a|b`},
		{"a.tsv", "note\tx\n\"a\t1\nb\t2\n", `"a|b`},
		{"a.tsv", "note\tx\n\"a\t1\nb\"\t2\n\"two\nlines\"\t3\n", "\"a|b\"|two\nlines"},
		{"a.tsv", "note\tx\n\"a\t1\n\"two\nlines\"\t2\n5\" disk\t3\n", "\"a|two\nlines|5\" disk"},
		{"a.txt", "note\n\"Hi,\" he said\n\"Wait\nplain\nso\"\n", `"Hi," he said|"Wait|plain|so"`},
		{"a.txt", "note\n\"Wait\nplain\nso\"\n", refused},
		{"a.tsv", "note\n\"Wait\nplain\nso\"\n", refused},
		{"a.csv", "note\n\"Wait\nplain\nA screen of 5\"\n", refused},
		{"a.csv", "note\nwell, then\n\"Wait\nso\"\n", refused},
		{"a.csv", "note,x\n\"Wait, he said,1\nplain,2\n\nA screen of 5\",3\nlast,4\n", refused},
		{"a.csv", "x;note\n1;\"Wait\n2;so\"\n3;\"say \"\"hi\"\"\"\n4;\"two\nlines\"\n", refused},
		{"a.csv", "note,x\n\"Wait, 1\nplain, 2\nso\", 3\n", refused},
		{"a.csv", "who,note\nann,\"Wait\nbob,so\"\n", refused},
		{"a.csv", "who,note\nann,\"Wait\nbob\",so\n", refused},
		{"a.csv", "note,x\n\"Wait,1\n\"\",2\nshort\nso\",n/a\nlast,4\n", refused},
		{"a.csv", "note,\"x\n1,1\n2,2\n3,3\"\n4,4\n", refused},
		{"a.csv", "note,x\n\"Wait,1\n\"a,b\",2\n", "close the quote"},

		{"a.csv", "x,note\n1,\"Dear Bob,\r\n\r\nthanks, Al\"\n2,\"a\nb,c\"\n", "Dear Bob,\r\n\r\nthanks, Al|a\nb,c"},
		{"a.csv", "x,note\r1,\"a\rb\nc\r\nd\"\r", "a\rb\nc\r\nd"},
		{"a.csv", "x,note\n7,\"[1,\n2,\n3]\"\n", "[1,\n2,\n3]"},
		{"a.csv", "\"x\",\"note\"\n1,\"Wait\n2,so\"\n", "Wait\n2,so"},
		{"a.csv", "note\n\"two\nlines\"\n\" \"\n", "two\nlines| "},
		{"a.txt", "note\n\"two\nlines\"\n\"say \"\"hi\"\"\"\n", "two\nlines|say \"hi\""},
		{"a.tsv", "x\tnote\ty\n1\t\"a\tb\nc\"\t2\n", "a\tb\nc"},
	} {
		got, err := notes(t, c.name, c.content)
		if err != nil && !strings.Contains(err.Error(), c.want) || err == nil && got != c.want {
			t.Errorf("%s: %q gives %q and %v, not %q", c.name, c.content, got, err, c.want)
		}
	}
}

// Among many texts with line breaks, some look like rows by chance.
func TestWhatACSVWriterQuotesIsReadBack(t *testing.T) {
	tk.Seeds(t, 6, func(t *testing.T, r tk.Rand) {
		var file strings.Builder
		w := csv.NewWriter(&file)
		w.Comma = tk.Pick(r, ',', ';', '\t')
		tk.NoError(t, w.Write([]string{"id", "note"}))
		var want []string
		for i := range 2000 {
			note := "a"
			for range r.IntN(30) {
				note += tk.Pick(r, " word", " more", " of it", " 12", " and so on", ", yes", "; no", ".\n", "\r\n", ` "so"`)
			}
			if r.OneIn(200) {
				note = "sums\n1" + string(w.Comma) + "000"
			}
			want = append(want, note)
			tk.NoError(t, w.Write([]string{strconv.Itoa(i), note}))
		}
		w.Flush()
		if got, err := notes(t, "a.csv", file.String()); err != nil || got != strings.Join(want, "|") {
			t.Errorf("the notes differ: %v", err)
		}
	})
}

// throughParquet returns the folder of a job that keeps some columns of a file.
func throughParquet(t *testing.T, m *pipeline.Model, path string) string {
	dir := t.TempDir()
	tk.Must(m.Run(t.Context(), pipeline.Files(path), pipeline.Folder(dir, pipeline.Parquet), pipeline.RunOptions{PartRows: 1}))
	return dir
}

func TestTensorsKeepTheirShapeAndPermutation(t *testing.T) {
	const path = "testdata/tensors.parquet"
	kept := throughParquet(t, copier(t, from("matrix", "cube", "matrix", "turned", "listed"), tensor.F32, 2, 3), path)
	for _, c := range []struct {
		column string
		dims   []int
		first  string
	}{
		{"matrix", []int{-1, -1}, "[[0,1,2],[3,4,5]]"},
		{"turned", []int{3, 2}, "[[0,3],[1,4],[2,5]]"},
		{"listed", []int{-1, -1, 2}, "[[[0,3],[1,4],[2,5]]]"},
		{"cube", []int{4, 2, 3}, "[[[0,4,8],[12,16,20]],[[1,5,9],[13,17,21]],[[2,6,10],[14,18,22]],[[3,7,11],[15,19,23]]]"},
	} {
		m := copier(t, from(c.column, c.column), tensor.F32, c.dims...)
		got := tk.Must(results(t, m, path))
		if !strings.HasPrefix(got, fmt.Sprintf(`{%q:%s,"y":%[2]s}`, c.column, c.first)) {
			t.Error(got)
		}
		expect(t, m, got, kept)
	}
	expect(t, copier(t, from("matrix"), tensor.F32, 6), rowsOf("[0,1,2,3,4,5] [24,25,26,27,28,29]"), path)
	_, err := results(t, copier(t, from("matrix"), tensor.F32, 3, 2), path)
	tk.Says(t, err, "wrong shape: it is [2 3]")
	_, err = results(t, copier(t, from("turned"), tensor.F32, 6), path)
	tk.Says(t, err, "wrong shape: it is [3 2]")
}

func TestTensorsOfVaryingShapeComeFromRecords(t *testing.T) {
	storage := arrow.StructOf(arrow.Field{Name: "data", Type: arrow.ListOf(arrow.PrimitiveTypes.Int8)}, arrow.Field{Name: "shape", Type: arrow.FixedSizeListOf(2, arrow.PrimitiveTypes.Int32)})
	schema := arrow.NewSchema([]arrow.Field{{Name: "x", Type: storage, Metadata: arrow.MetadataFrom(map[string]string{
		"ARROW:extension:name": "arrow.variable_shape_tensor", "ARROW:extension:metadata": `{"permutation":[1,0]}`,
	})}}, nil)
	rows := record(memory.DefaultAllocator, schema, `[{"x":{"data":[1,2,3,4],"shape":[2,2]}},{"x":{"data":[1,2],"shape":[1,2]}},{"x":{"data":[1],"shape":[1,2]}}]`)
	result := tk.Must(copier(t, pipeline.Options{SkipBadRows: true}, tensor.I32, -1, -1).Apply(t.Context(), rows))
	if got := fmt.Sprint(column[[][]int](result, 0), result.Rejected); got != `[[[1 3] [2 4]] [[1] [2]]] [row 3, column "x": its tensor of shape [1 2] has 1 values]` {
		t.Error(got)
	}
}

func TestHalvesAndDecimalsKeepTheirValues(t *testing.T) {
	const path = "testdata/exact.parquet"
	m := copier(t, from("whole", "half", "halves", "whole", "long", "wide"), tensor.I64)
	want := `{"half":5.9604645e-8,"halves":[5.9604645e-8,"+Inf"],"whole":"9007199254740993","long":"99999999999999999999.999999999999999999",` +
		`"wide":{"d":"` + strings.Repeat("1234567890", 7) + `.5"},"y":9007199254740993}` + "\n" +
		`{"half":"+Inf","halves":[],"whole":"-100","long":"-0.000000000000000001","wide":null,"y":-100}` + "\n"
	expect(t, m, want, path)
	expect(t, m, want, throughParquet(t, m, path))
	expect(t, copier(t, from("half"), tensor.F16), rowsOf(`5.9604645e-8 "+Inf"`), path)
	expect(t, copier(t, from("long"), tensor.F64), rowsOf("100000000000000000000 -1e-18"), path)
}

func TestNumbersInTextKeepTheirDigits(t *testing.T) {
	m := copier(t, pipeline.Options{Keep: []string{"k"}}, tensor.U64)
	for k, want := range map[string]string{
		"12345678901234567.89": `"12345678901234567.89"`, "9007199254740993.0": `"9007199254740993.0"`, "1e-400": `"1e-400"`, "1e400": `"1e400"`,
		"[0.1,0.10000000000000000001]": `["0.1","0.10000000000000000001"]`, "1.50E2": "150", "0.30000000000000004": "0.30000000000000004",
		`"\ud83d\ude00 \\ud83d"`: `"😀 \\ud83d"`,
	} {
		expect(t, m, `{"k":`+want+`,"y":18446744073709551615}`+"\n", write(t, "a.jsonl", `{"x":1.8446744073709551615e19,"k":`+k+"}"))
	}
	for row, says := range map[string]string{
		`{"k":0,"x":1.0000000000000000001}`: "not a whole number",
		`{"k":0,"x":18446744073709551616}`:  "does not fit in u64",
		`{"k":0,"x":1e300}`:                 "does not fit in u64",
		`{"k":"\ud83d","x":1}`:              "half of a surrogate pair",
	} {
		_, err := results(t, m, write(t, "a.jsonl", row))
		tk.Says(t, err, says)
	}
}
