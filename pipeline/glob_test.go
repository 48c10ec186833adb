package pipeline_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plait-go/plait/graph"
	tk "github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/pipeline"
	"github.com/plait-go/plait/tensor"
)

// copier gives its input x as y.
func copier(t *testing.T, options pipeline.Options, dtype tensor.DType, dims ...int) *pipeline.Model {
	x := port("x", dtype, anyRows)
	for _, size := range dims {
		x.Dims = append(x.Dims, graph.Dim{Size: size})
	}
	return newModel(t, graph.Func([]graph.Port{x}, graph.Ports("y"), func(_ *graph.Graph, in []graph.Value) []graph.Value { return in }), options)
}

// inTree moves to a new folder with some files. Each has one row, whose x is the file's position among the paths.
func inTree(t *testing.T, paths ...string) {
	t.Chdir(t.TempDir())
	for i, path := range paths {
		content := fmt.Sprintf("x\n%d\n", i)
		if strings.HasSuffix(path, ".jsonl") {
			content = fmt.Sprintf(`{"x":%d}`, i)
		}
		tk.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		tk.NoError(t, os.WriteFile(path, []byte(content), 0o644))
	}
}

func rowsOf(xs string) (rows string) {
	for x := range strings.FieldsSeq(xs) {
		rows += `{"y":` + x + "}\n"
	}
	return rows
}

func TestPatternsFindEachVisibleFileOnce(t *testing.T) {
	inTree(t, "t/a-b/a.csv", "t/a.csv", "t/a/a.csv", "t/a/q/b.csv", "t/_temporary/a.csv", "t/a/.old/a.csv", "t/a/_a.csv", "_u/a.csv")
	m := copier(t, pipeline.Options{}, tensor.I64)
	for pattern, want := range map[string]string{
		"t": "0 1 2 3", "t/": "0 1 2 3", ".": "0 1 2 3", "t/**": "0 1 2 3", "t/**/*": "0 1 2 3", "t/*": "0 1 2 3", "**/*.csv": "0 1 2 3",
		"t/**/**/*.csv": "0 1 2 3", "t/**.csv": "0 1 2 3", "t/**/a.csv": "0 1 2", "t/**/q/*": "3", "t/*/*.csv": "2 0",
		"_u": "7", "_u/*.csv": "7", "t/_*/*.csv": "4", "t/*/_*": "6", "t/*/.old/*": "5", "t/a/../*.csv": "1",
	} {
		expect(t, m, rowsOf(want), pattern)
	}
	_, err := results(t, m, "t/[")
	tk.Says(t, err, "syntax error in pattern")

	// The job's own folder is no input, even when it resumes.
	for _, resumed := range []int64{0, 4} {
		expectResumed(t, m, pipeline.Files("t"), "t/out", inPairs, resumed)
	}
	tk.NoError(t, os.RemoveAll("t/out"))
	if os.Symlink("..", "t/a/up") != nil || os.Symlink("../_u", "t/z") != nil {
		t.Skip("there are no symbolic links")
	}
	expect(t, m, rowsOf("0 1 2 3 7"), "t")
	tk.NoError(t, os.Symlink("gone", "t/z.csv"))
	_, err = results(t, m, "t")
	tk.Says(t, err, "z.csv")
}

func TestAnUnfinishedJobIsNoInput(t *testing.T) {
	inTree(t, "all/a.csv", "all/b.jsonl")
	first, second := copier(t, pipeline.Options{}, tensor.I64), copier(t, pipeline.Options{Columns: map[string][]string{"x": {"y"}}}, tensor.I64)
	in, options := pipeline.Files("all/a.csv", "all/b.jsonl"), pipeline.RunOptions{PartRows: 1}
	tk.Must(first.Run(t.Context(), in, jsonFolder("all/jobs/done"), options))
	for parts := range 2 {
		_, err := first.Run(t.Context(), in, failingAt(parts, jsonFolder("all/jobs/cut")), options)
		tk.Says(t, err, errStore.Error())
		patterns := []string{"all/jobs/cut", "all/jobs", "all/jobs/cut/*", "all/jobs/*/part-*", "all/jobs/**/*.jsonl", "all/jobs/*", "all/jobs/cut/part-000000000.jsonl"}
		for _, pattern := range patterns[:len(patterns)-1+parts] {
			_, err := results(t, second, pattern)
			tk.Says(t, err, "cut holds an unfinished job")
		}
		expect(t, first, rowsOf("0"), "all/**/*.csv")
	}
	tk.Must(first.Run(t.Context(), in, jsonFolder("all/jobs/cut"), options))
	expect(t, second, rowsOf("0 1 0 1"), "all/jobs")
}

// The values, their types and their order are those of pyarrow 24.
func TestFoldersGivePartitionColumns(t *testing.T) {
	for folders, want := range map[string]string{
		"k=-3 k=007 k=0x1F k=10 k=2":               `-3 7 31 10 2`,
		"k=1 k=3000000000":                         `"1" "3000000000"`,
		"k=+3 k=1":                                 `"+3" "1"`,
		"k= k=1.5":                                 `"" "1.5"`,
		"k=1 k=__HIVE_DEFAULT_PARTITION__ other":   `1 null null`,
		"k=%zz%41 k=100% k=S%C3%A3o+a%2Fb k=a=b":   `"%zzA" "100%" "São+a/b" "a=b"`,
		"%6B=1/j=a j=b/k=2 k=3/k=4 plain/k=5/more": `1 2 3 5`,
	} {
		for _, name := range []string{"a.csv", "a.jsonl"} {
			var paths []string
			var rows string
			for i, folder := range strings.Fields(folders) {
				paths = append(paths, "t/"+folder+"/"+name)
				rows += fmt.Sprintf(`{"k":%s,"y":%d}`+"\n", strings.Fields(want)[i], i)
			}
			inTree(t, paths...)
			m := copier(t, pipeline.Options{Keep: []string{"k"}}, tensor.I64)
			expect(t, m, rows, "t")
			expect(t, m, rows, "t/**/"+name)
			expect(t, m, rows, paths...)
		}
	}
}

func TestPartitionColumnsFeedTheModel(t *testing.T) {
	parquet := tk.Must(os.ReadFile("testdata/pandas.parquet"))
	inTree(t, "p=9/t/p=1/Q=2.5/x=7/a.csv")
	tk.NoError(t, os.WriteFile("p=9/t/p=1/Q=2.5/a.parquet", parquet, 0o644))
	m := copier(t, pipeline.Options{Columns: map[string][]string{"x": {"p", "q"}}}, tensor.F32, 2)
	expect(t, m, rowsOf(strings.Repeat("[1,2.5] ", 6)), "p=9/t")
	expect(t, copier(t, pipeline.Options{}, tensor.F32), rowsOf("0"), "**/*.csv") // a file's own column comes first

	dir := cutShort(t, m, pipeline.Files("p=9/t"), inPairs, 1)
	tk.NoError(t, os.Rename("p=9/t/p=1", "p=9/t/p=2"))
	expectRefusal(t, m, pipeline.Files("p=9/t"), dir, inPairs, "the partitioning has changed")
}
