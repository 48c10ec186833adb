// Simulate estimates how a model would run on more cores than this machine has.
//
//	go run ./bench/simulate MODEL -i INPUTS.npz [--cores 8,16,64] [--bandwidth GB/s] [--steps]
//
// For each count of cores it cuts the model as a run on so many threads would, times every piece on one thread, and
// replays those times by the scheduler's rules, with wake-up costs that it measures here.
//
// It leaves out the traffic between the caches of cores, the distance between sockets, and a clock that slows under load.
// A loop or a branch counts as one piece, although its body could use more threads.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/plait-go/plait/internal/sched"
)

type settings struct {
	inputs      []string
	cores       []int
	bandwidth   float64
	cachedBytes int
	runs        int
	steps       bool
}

func main() {
	if err := command().Execute(); err != nil {
		os.Exit(1)
	}
}

func command() *cobra.Command {
	var s settings
	cmd := &cobra.Command{
		Use:          "simulate MODEL [-i INPUTS.npz]...",
		Short:        "Replay the measured pieces of an ONNX or StableHLO model on many cores",
		Args:         cobra.ExactArgs(1),
		SilenceUsage: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			return s.simulate(cmd.Context(), cmd.OutOrStdout(), args[0])
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&s.inputs, "input", "i", nil, "an npz file of inputs; may be repeated")
	flags.IntSliceVar(&s.cores, "cores", []int{8, 16, 64}, "the counts of cores")
	flags.Float64Var(&s.bandwidth, "bandwidth", 200, "of the memory that all cores share, in GB/s")
	flags.IntVar(&s.cachedBytes, "cached", 4<<20, "the bytes up to which an operand or a result stays in the caches; weights never do")
	flags.IntVar(&s.runs, "runs", 9, "how many runs to take each piece's least time from")
	flags.BoolVar(&s.steps, "steps", false, "also show each step")
	return cmd
}

func (s settings) check() error {
	const mostCores = 1024
	switch {
	case len(s.cores) == 0 || slices.Min(s.cores) < 1 || slices.Max(s.cores) > mostCores:
		return fmt.Errorf("--cores must be from 1 to %d", mostCores)
	case !(s.bandwidth > 0):
		return errors.New("--bandwidth must be above 0")
	case s.runs < 1:
		return errors.New("--runs must be at least 1")
	default:
		return nil
	}
}

func (s settings) simulate(ctx context.Context, out io.Writer, path string) error {
	if err := s.check(); err != nil {
		return err
	}
	m, err := openModel(ctx, path, s.inputs)
	if err != nil {
		return err
	}
	defer m.close()
	costs, err := measureCosts(ctx)
	if err != nil {
		return err
	}
	cuts, err := m.measure(ctx, append([]int{1}, s.cores...), s.runs, s.cachedBytes)
	if err != nil {
		return err
	}
	alone := cuts[0].work()
	fmt.Fprintf(out, "one thread: %v of work, and %.1f MB from memory at %g GB/s\n", rounded(alone), cuts[0].bytes()/1e6, s.bandwidth)
	fmt.Fprintf(out, "measured: waking a helper %v, calling one of a pool %v, passing on a phase %v, claiming a piece %v, ending a run %v (of a pool %v)\n\n",
		costs.wake, costs.call, costs.notice, costs.claim, costs.end, costs.endPooled)
	if max(costs.call, costs.notice) >= costs.wake {
		fmt.Fprint(out, "A spinning thread came no sooner than a sleeping one, so the machine is busy: do not trust the replayed times.\n\n")
	}

	pool := sched.NewPool(1)
	defer pool.Close()
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "cores\tpieces\twork\tof one thread's\tbusy cores, dealt evenly\tdefault\tspeed-up\tpool\tspeed-up")
	for _, c := range cuts[1:] {
		fmt.Fprintf(table, "%d\t%d\t%v\t%.2f\t%.1f", c.cores, c.pieces(), rounded(c.work()), ratio(c.work(), alone), ratio(c.work(), c.dealt()))
		for _, budget := range []*sched.Budget{sched.NewBudget(1), pool} {
			took, err := replay(ctx, c, budget.Policy(), costs, s.bandwidth)
			if err != nil {
				return err
			}
			fmt.Fprintf(table, "\t%v\t%.1f", rounded(took), ratio(alone, took))
		}
		fmt.Fprintln(table)
	}
	if s.steps {
		printSteps(table, m, cuts)
	}
	return table.Flush()
}

func printSteps(table io.Writer, m *model, cuts []cut) {
	fmt.Fprint(table, "\nwork on one thread")
	for _, c := range cuts[1:] {
		fmt.Fprintf(table, "\twork on %d\tbusy", c.cores)
	}
	fmt.Fprintln(table, "\tstep")
	for i, step := range m.program.Steps() {
		fmt.Fprint(table, rounded(cuts[0].ofStep(i).work()))
		for _, c := range cuts[1:] {
			part := c.ofStep(i)
			fmt.Fprintf(table, "\t%v\t%.1f", rounded(part.work()), ratio(part.work(), part.dealt()))
		}
		fmt.Fprintf(table, "\t%v\n", step.Plan)
	}
}

func ratio(a, b time.Duration) float64 { return float64(a) / float64(max(b, 1)) }

func rounded(d time.Duration) time.Duration {
	if d < time.Millisecond {
		return d.Round(100 * time.Nanosecond)
	}
	return d.Round(10 * time.Microsecond)
}
