package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/fileio"
	"github.com/plait-go/plait/onnx"
	"github.com/plait-go/plait/pipeline"
	"github.com/plait-go/plait/threads"
	"github.com/plait-go/plait/tokenizer"
)

// defaultMaxTokens is for a tokenizer that sets no limit. BERT and its kin have this many positions.
const defaultMaxTokens = 512

type batchFlags struct {
	pipeline.Options
	folder, format, onError, tokenizer, pooling string
	columns, outputs                            []string
	partRows, maxTokens                         int
	seed                                        seedFlag
	atLimit                                     atomic.Int64 // texts that have as many tokens as are allowed
}

func batchCommand() *cobra.Command {
	var f batchFlags
	cmd := &cobra.Command{
		Use:   "batch MODEL INPUT... -o DIR [--keep COLUMN]... [--part-rows N]",
		Short: "Run a model over the rows of tables, and resume after a kill",
		Long: "Run a model over the rows of Parquet, CSV, TSV, JSON Lines or npy files, given as paths, globs or folders.\n" +
			"Columns feed the inputs of the same name, and outputs become columns. The same command resumes a job that was cut short.",
		Example: "  plait batch model.onnx 'data/*.parquet' -o scores --column x=age,income --keep id\n" +
			"  plait batch model.onnx texts.csv -o vectors --text body --tokenizer tokenizer.json --pool mean --normalize",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) < 2 {
				return fmt.Errorf("expected a model and at least one input; usage: %s", cmd.UseLine())
			}
			return nil
		},
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveDefault
			}
			return completeModel(cmd, args, typed)
		},
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0], args[1:]) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.folder, "output", "o", "", "the folder to write parts into")
	flags.StringVar(&f.format, "format", string(pipeline.Parquet), "of the parts: parquet or jsonl")
	flags.IntVar(&f.partRows, "part-rows", 50_000, "how many rows of the input make a part")
	flags.StringArrayVar(&f.Keep, "keep", nil, "a column to copy to the result; may be repeated")
	flags.StringArrayVar(&f.columns, "column", nil, "INPUT=COLUMN feeds an input from another column, and INPUT=A,B,C from several; may be repeated")
	flags.StringArrayVar(&f.outputs, "only", nil, "an output to write, instead of all; may be repeated")
	flags.StringArrayVar(&f.Text, "text", nil, "the column of text to tokenize; give it twice for pairs")
	flags.StringVar(&f.tokenizer, "tokenizer", "", "the model's tokenizer.json")
	flags.IntVar(&f.maxTokens, "max-tokens", 0, "where to cut texts off (default: the model's fixed length, or the tokenizer's limit, or 512)")
	flags.StringVar(&f.pooling, "pool", "", "make one embedding of the first output's tokens: mean or first")
	flags.BoolVar(&f.Normalize, "normalize", false, "scale the first output's vectors to length 1")
	flags.StringVar(&f.onError, "on-error", "stop", "what to do at a bad row: stop, or skip it and list it in DIR/_rejected-*.jsonl")
	flags.IntVar(&f.BatchRows, "batch-rows", 0, "the most rows in one run of the model (default: by their size)")
	flags.IntVar(&f.Threads, "threads", threads.Ambient().Size(), "the most threads to run the model on")
	f.seed.addTo(cmd)
	return cmd
}

// complete checks the flags, and fills in the options that they spell.
func (f *batchFlags) complete() error {
	switch {
	case f.folder == "":
		return errors.New("say where the results go, with -o DIR")
	case f.onError != "stop" && f.onError != "skip":
		return fmt.Errorf("--on-error is stop or skip, not %q", f.onError)
	case f.partRows < 1 || f.Threads < 1:
		return errors.New("--part-rows and --threads must be at least 1")
	case (len(f.Text) > 0) != (f.tokenizer != ""), f.maxTokens != 0 && f.tokenizer == "":
		return errors.New("text needs both --text COLUMN and --tokenizer tokenizer.json")
	}
	if f.seed.given {
		f.Seed = &f.seed.value
	}
	f.SkipBadRows, f.Pooling, f.Columns = f.onError == "skip", pipeline.Pooling(f.pooling), map[string][]string{}
	for _, argument := range f.columns {
		input, list, _ := strings.Cut(argument, "=")
		columns := strings.Split(list, ",")
		if input == "" || slices.Contains(columns, "") {
			return fmt.Errorf("--column %q: use INPUT=COLUMN, or INPUT=A,B,C", argument)
		}
		if f.Columns[input] != nil {
			return fmt.Errorf("--column gives the input %q twice: list its columns at once, as in INPUT=A,B,C", input)
		}
		f.Columns[input] = columns
	}
	return nil
}

func (f *batchFlags) run(cmd *cobra.Command, path string, inputs []string) error {
	ctx, identity := cmd.Context(), map[string]string{}
	if err := f.complete(); err != nil {
		return err
	}
	source, err := openModel(path)
	if err != nil {
		return err
	}
	if identity["model"], err = modelDigest(ctx, path); err != nil {
		return err
	}
	if f.tokenizer != "" {
		if err := f.openTokenizer(ctx, source, identity); err != nil {
			return err
		}
	}
	if f.outputs != nil {
		source = graph.Only(source, f.outputs...)
	}
	display := newProgressDisplay(cmd.ErrOrStderr())
	f.Notify = display.notify
	model, err := pipeline.New(source, f.Options)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	defer model.Close()
	update := func(p pipeline.Progress) {
		if display.start.IsZero() {
			f.atLimit.Store(0) // the texts so far were encoded only to check the job
		}
		display.update(p)
	}
	progress, err := model.Run(ctx, pipeline.Files(inputs...), pipeline.Folder(f.folder, pipeline.Format(f.format)),
		pipeline.RunOptions{PartRows: f.partRows, Identity: identity, EncoderInIdentity: true, Progress: update})
	display.close()
	if _, isBadRow := errors.AsType[*pipeline.RowError](err); isBadRow {
		return fmt.Errorf("%w; go on without it with --on-error skip, or mend it and start again in an empty folder", err)
	}
	if errors.Is(err, pipeline.ErrNoColumn) {
		return fmt.Errorf("%w; --column INPUT=COLUMN feeds an input from a column of another name, and --text from text", err)
	}
	if err != nil {
		return err
	}
	display.summarise(progress, f.folder)
	if n := f.atLimit.Load(); n > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "%d texts reached the limit of %s tokens, and any more were cut off: see --max-tokens\n", n, identity["max tokens"])
	}
	return nil
}

func (f *batchFlags) openTokenizer(ctx context.Context, source graph.Source, identity map[string]string) error {
	t, err := tokenizer.Open(f.tokenizer)
	if err != nil {
		return err
	}
	limit := f.maxTokens
	for _, port := range source.Inputs() {
		takesTokens := port.Name == "input_ids" || slices.Equal(f.Columns[port.Name], []string{"input_ids"})
		if limit == 0 && takesTokens && len(port.Dims) == 2 {
			limit = max(0, port.Dims[1].Size)
		}
	}
	limit = cmp.Or(limit, t.MaxTokens(), defaultMaxTokens)
	if t, err = t.Truncated(limit); err != nil {
		return fmt.Errorf("--max-tokens: %w", err)
	}
	encode := pipeline.EncoderOf(t)
	f.Encode = func(texts []string) (ids, typeIDs []int64, err error) {
		if ids, typeIDs, err = encode(texts); len(ids) == limit {
			f.atLimit.Add(1)
		}
		return ids, typeIDs, err
	}
	f.PadID, identity["max tokens"] = t.PadID(), strconv.Itoa(limit)
	identity["tokenizer"], err = fileio.DigestFiles(ctx, f.tokenizer)
	return err
}

// modelDigest covers the weights that lie in other files too.
func modelDigest(ctx context.Context, path string) (string, error) {
	paths := []string{path}
	if !isStableHLO(path) {
		summary, err := onnx.Inspect(path)
		if err != nil {
			return "", err
		}
		for _, name := range summary.DataFiles {
			paths = append(paths, filepath.Join(filepath.Dir(path), filepath.FromSlash(name)))
		}
	}
	return fileio.DigestFiles(ctx, paths...)
}
