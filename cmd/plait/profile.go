package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/plait-go/plait/exec"
	"github.com/plait-go/plait/internal/fileio"
)

func profileCommand() *cobra.Command {
	var flags jobFlags
	var trace string
	cmd := &cobra.Command{
		Use:               "profile MODEL [-i in.npz] [-i NAME=FILE]...",
		Short:             "Show the time and the GFLOP/s of each step of a warm run",
		Args:              oneModel,
		ValidArgsFunction: completeModel,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := flags.checkTarget(trace, args[0], "trace"); err != nil {
				return err
			}
			j, err := flags.open(args[0])
			if err != nil {
				return err
			}
			// The fastest of a few runs is the one least disturbed, and never the one that compiles.
			const runs = 7
			var best exec.Profile
			var shortest time.Duration
			for range runs {
				var profile exec.Profile
				start := time.Now()
				if err := j.run(cmd.Context(), exec.Profiled(&profile)); err != nil {
					return err
				}
				if took := time.Since(start); shortest == 0 || took < shortest {
					best, shortest = profile, took
				}
			}
			if err := printProfile(cmd.OutOrStdout(), best, shortest); err != nil || trace == "" {
				return err
			}
			return fileio.Write(trace, func(w io.Writer) error { return json.NewEncoder(w).Encode(traceEvents(best)) })
		},
	}
	flags.addTo(cmd)
	cmd.Flags().StringVar(&trace, "trace", "", "also write every piece of work to a JSON file that Perfetto opens")
	return cmd
}

// printProfile joins steps of the same op and types, such as those of every layer, and puts the costliest first.
func printProfile(out io.Writer, profile exec.Profile, elapsed time.Duration) error {
	type line struct {
		op, route     string
		steps, pieces int
		busy          time.Duration
		multiplyAdds  float64
	}
	var lines []*line
	var total time.Duration
	byOp := map[[2]string]*line{}
	for _, step := range profile.Steps {
		l := byOp[[2]string{step.Op, step.Route}]
		if l == nil {
			l = &line{op: step.Op, route: step.Route}
			byOp[[2]string{step.Op, step.Route}], lines = l, append(lines, l)
		}
		l.steps, l.pieces, l.multiplyAdds = l.steps+1, l.pieces+len(step.Pieces), l.multiplyAdds+step.MultiplyAdds
		for _, piece := range step.Pieces {
			l.busy, total = l.busy+piece.End.Sub(piece.Start), total+piece.End.Sub(piece.Start)
		}
	}
	slices.SortStableFunc(lines, func(a, b *line) int { return cmp.Compare(b.busy, a.busy) })
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "thread time\tshare\tGFLOP/s a thread\tsteps\tpieces\troute\top")
	for _, l := range lines {
		rate := "-"
		if l.multiplyAdds > 0 {
			rate = fmt.Sprintf("%.1f", 2*l.multiplyAdds/float64(max(l.busy, 1)))
		}
		fmt.Fprintf(w, "%v\t%.1f%%\t%s\t%d\t%d\t%s\t%s\n", l.busy, 100*float64(l.busy)/float64(max(total, 1)), rate, l.steps, l.pieces, cmp.Or(l.route, "-"), l.op)
	}
	fmt.Fprintf(w, "%v on all threads, in a run of %v\n", total, elapsed)
	return w.Flush()
}

// traceEvent is a complete event of the Trace Event Format, with times in microseconds.
type traceEvent struct {
	Name     string            `json:"name"`
	Phase    string            `json:"ph"`
	Start    float64           `json:"ts"`
	Duration float64           `json:"dur"`
	Process  int               `json:"pid"`
	Thread   int               `json:"tid"`
	Args     map[string]string `json:"args"`
}

func traceEvents(profile exec.Profile) map[string][]traceEvent {
	var origin time.Time
	for _, step := range profile.Steps {
		for _, piece := range step.Pieces {
			if origin.IsZero() || piece.Start.Before(origin) {
				origin = piece.Start
			}
		}
	}
	events := []traceEvent{}
	for _, step := range profile.Steps {
		for _, piece := range step.Pieces {
			events = append(events, traceEvent{
				step.Op, "X", piece.Start.Sub(origin).Seconds() * 1e6, piece.End.Sub(piece.Start).Seconds() * 1e6, 1, 1 + piece.Thread,
				map[string]string{"from": step.Place, "route": step.Route, "phase": strconv.Itoa(piece.Phase)},
			})
		}
	}
	return map[string][]traceEvent{"traceEvents": events}
}
