package pipeline_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/plait-go/plait/onnx"
	"github.com/plait-go/plait/pipeline"
)

func Example() {
	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "scores")
	defer os.RemoveAll(dir)
	source, _ := onnx.Open("testdata/score.onnx")

	options := pipeline.Options{Columns: map[string][]string{"x": {"a", "b", "c"}}, Keep: []string{"id"}}
	model, err := pipeline.New(source, options)
	if err != nil {
		log.Print(err)
		return
	}
	defer model.Close()
	progress, err := model.Run(ctx, pipeline.Files("testdata/polars-*.parquet"), pipeline.Folder(dir, pipeline.Parquet), pipeline.RunOptions{})
	fmt.Println(progress.Done, err)
	// Output: 10 <nil>
}

func ExampleModel_Apply() {
	source, _ := onnx.Open("testdata/score.onnx")
	model, err := pipeline.New(source, pipeline.Options{SkipBadRows: true})
	if err != nil {
		log.Fatal(err)
	}
	defer model.Close()

	schema := arrow.NewSchema([]arrow.Field{{Name: "x", Type: arrow.ListOf(arrow.PrimitiveTypes.Float64)}}, nil)
	rows, _, _ := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[{"x": [1, 2, 3]}, {"x": [4, 5]}]`))
	result, err := model.Apply(context.Background(), rows)
	fmt.Println(result.Rows.Column(0), err)
	fmt.Println(result.Rejected[0])
	// Output:
	// [[6 -2]] <nil>
	// row 2, column "x": wrong length: it has 2 values, and a row of input "x" has the shape [3]
}

// An encoder of one's own takes the place of EncoderOf. This one has a token for each word, by its length.
func ExampleEncoder() {
	source, _ := onnx.Open("testdata/tokens.onnx")
	model, err := pipeline.New(source, pipeline.Options{
		Text:    []string{"text"},
		Pooling: pipeline.MeanPooling,
		Encode: func(texts []string) (ids, typeIDs []int64, err error) {
			for word := range strings.FieldsSeq(texts[0]) {
				ids = append(ids, int64(min(len(word), 5)))
			}
			return ids, nil, nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer model.Close()

	schema := arrow.NewSchema([]arrow.Field{{Name: "text", Type: arrow.BinaryTypes.String}}, nil)
	rows, _, _ := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[{"text": "go"}, {"text": "go west"}]`))
	result, err := model.Apply(context.Background(), rows)
	fmt.Println(result.Rows.ColumnName(0), result.Rows.Column(0), err)
	// Output: embedding [[3 4] [2 2]] <nil>
}

// A store with transactions would commit each part with its index, and count them in Begin.
func ExampleSink() {
	source, _ := onnx.Open("testdata/score.onnx")
	model, err := pipeline.New(source, pipeline.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer model.Close()

	sink := pipeline.Sink{
		Begin: func(context.Context, pipeline.Job) (committed int, err error) { return 1, nil },
		Commit: func(_ context.Context, part pipeline.Part) error {
			for result, err := range part.Results {
				if err != nil {
					return err
				}
				fmt.Println(part.Index, result.Rows.Column(0))
			}
			return nil
		},
	}
	_, err = model.Run(context.Background(), pipeline.Files("testdata/c.npy"), sink, pipeline.RunOptions{PartRows: 2})
	fmt.Println(err)
	// Output:
	// 1 [[24 -2] [1.5 -0.5]]
	// 2 [[60 -20]]
	// <nil>
}
