package main

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/plait-go/plait/exec"
	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/memory"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/internal/program"
	"github.com/plait-go/plait/internal/sched"
	"github.com/plait-go/plait/internal/shape"
	"github.com/plait-go/plait/internal/strided"
	"github.com/plait-go/plait/onnx"
	"github.com/plait-go/plait/stablehlo"
	"github.com/plait-go/plait/tensor"
	"github.com/plait-go/plait/tensor/npy"
)

// model is a compiled program, bound to its inputs.
type model struct {
	executor *exec.Executor
	program  *program.Program
	arena    *memory.Block
	tensors  []*tensor.Tensor // the outputs and then the inputs
}

func openSource(path string) (graph.Source, error) {
	if strings.EqualFold(filepath.Ext(path), ".mlir") {
		return stablehlo.Open(path)
	}
	return onnx.Open(path)
}

func openModel(ctx context.Context, path string, archives []string) (*model, error) {
	inputs, types := exec.Inputs{}, map[string]tensor.Type{}
	for _, archive := range archives {
		entries, err := npy.LoadArchive(archive)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if inputs[entry.Name] != nil {
				return nil, fmt.Errorf("the input %q is given twice", entry.Name)
			}
			inputs[entry.Name], types[entry.Name] = entry.Tensor, entry.Tensor.Layout().Type
		}
	}
	source, err := openSource(path)
	if err != nil {
		return nil, err
	}
	executor, err := exec.New(source)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	prepared, err := executor.PrepareContext(ctx, types)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	m := &model{executor: executor, program: (*program.Program)(prepared.Program)}
	for _, layout := range m.program.Outputs() {
		output, err := tensor.Zeros(layout.DType, layout.Dims...)
		if err != nil {
			return nil, err
		}
		m.tensors = append(m.tensors, output)
	}
	for _, port := range executor.Inputs() {
		contiguous, err := inputs[port.Name].Clone()
		if err != nil {
			return nil, err
		}
		m.tensors = append(m.tensors, contiguous)
	}
	m.arena, err = memory.NewBlock(m.program.ArenaBytes())
	return m, err
}

func (m *model) close() {
	m.arena.Free()
	m.executor.Close()
}

// measure returns the cut for each count of cores. The cuts take turns, so that a slow spell falls on all alike.
func (m *model) measure(ctx context.Context, cores []int, runs, cachedBytes int) ([]cut, error) {
	var timers []*timer
	for _, n := range cores {
		t, err := m.newTimer(ctx, n)
		if err != nil {
			return nil, err
		}
		timers = append(timers, t)
	}
	onePiece := sched.NewJob([]sched.Task{{Pieces: 1}})
	for range runs {
		for _, t := range timers {
			if err := onePiece.Run(ctx, sched.Seat{}, t); err != nil {
				return nil, err
			}
		}
	}
	var cuts []cut
	for _, t := range timers {
		for i, step := range m.program.Steps() {
			t.spread(i, traffic(step, cachedBytes))
		}
		cuts = append(cuts, t.cut)
	}
	return cuts, nil
}

// spread shares the bytes of a step among its phases, by their times.
func (c cut) spread(step, bytes int) {
	work := c.ofStep(step).work()
	for i, p := range c.phases {
		if p.step == step {
			c.phases[i].bytes = float64(bytes) * ratio(p.work(), work)
		}
	}
}

// traffic returns the bytes that a step moves to or from memory: its weights, and whatever else is too large to be cached.
func traffic(step program.Step, cachedBytes int) (total int) {
	results := step.Plan.Results()
	// These read only the part of a table that they give.
	picks := slices.Contains([]string{prim.Gather{}.Name(), prim.DynamicSlice{}.Name()}, step.Plan.Family())
	for i, layout := range slices.Concat(results, step.Plan.Operands()) {
		bytes := storedBytes(layout)
		if picks {
			bytes = min(bytes, storedBytes(results[0]))
		}
		if step.Args[i].Constant != nil || storedBytes(layout) > cachedBytes {
			total += bytes
		}
	}
	return total
}

// storedBytes counts a broadcast element once.
func storedBytes(l tensor.Layout) int {
	bytes := l.ByteSize()
	for axis, stride := range l.Strides {
		if stride == 0 {
			bytes /= max(l.Dims[axis], 1)
		}
	}
	return bytes
}

// timer runs every piece of a cut on one thread, and keeps the least time of each.
type timer struct {
	cut
	model   *model
	outline sched.Outline
	runs    []func(w *sched.Worker, piece int) error // of each phase
}

func (m *model) newTimer(ctx context.Context, cores int) (*timer, error) {
	t := &timer{cut: cut{cores: cores}, model: m}
	var tasks []sched.Task
	lastTask := make([]int, len(m.program.Steps()))
	for i, step := range m.program.Steps() {
		phases := step.Plan.Phases(cores)
		tasks = plan.AppendTasks(tasks, phases, shape.Pick(lastTask, step.After))
		lastTask[i] = len(tasks) - 1
		for _, p := range phases {
			t.phases, t.runs = append(t.phases, phase{Task: tasks[len(t.phases)], step: i}), append(t.runs, p.Run)
		}
	}
	var err error
	t.outline, err = t.job().Outline(ctx, sched.NewBudget(cores).Policy(), cores)
	for i, task := range t.outline.Tasks {
		t.phases[i].times = slices.Repeat([]time.Duration{math.MaxInt64}, task.Pieces)
	}
	return t, err
}

// RunPiece implements [sched.Runner], with the whole program as the one piece.
func (t *timer) RunPiece(w *sched.Worker, _, _ int) error {
	defer runtime.KeepAlive(t.model)
	bases := []unsafe.Pointer{t.model.arena.Address()}
	for _, bound := range t.model.tensors {
		bases = append(bases, strided.Address(bound))
	}
	bases = append(bases, new(program.RandomState).Address())
	for i, p := range t.phases {
		w.Division = t.outline.Tasks[i].Division
		w.Args = t.model.program.Steps()[p.step].AppendAddresses(w.Args[:0], bases)
		for piece := range p.times {
			// A thread that begins its range must prepare what the piece before would have left it.
			w.Repeats, w.Continues = piece > 0, w.Division.Follows(piece, t.outline.Width)
			start := time.Now()
			err := t.runs[i](w, piece)
			p.times[piece] = min(p.times[piece], time.Since(start))
			if err != nil {
				return err
			}
		}
	}
	return nil
}
