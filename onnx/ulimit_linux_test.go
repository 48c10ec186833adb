package onnx_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	osexec "os/exec"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/plait-go/plait/exec"
	"github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/onnx"
	pb "github.com/plait-go/plait/onnx/internal/onnxtest"
	"github.com/plait-go/plait/tensor"
)

const roomUnderLimit = 256 << 20

// greedyModels take a vector x of one element, and need more than roomUnderLimit.
func greedyModels() map[string][]pb.Field {
	const n = roomUnderLimit / 4
	i64 := tensor.Vector[int64]
	expanded := func(size int64) pb.Field {
		return append(pb.Weight("dims", i64(size)), pb.Node("Expand", "x dims", "wide")...)
	}
	zero, total := pb.Weight("zero", tensor.Scalar[int64](0)), pb.Node("ReduceMax", "all", "y")
	var outputs []pb.Field
	for i := range 64 {
		outputs = append(outputs, pb.Outputs(fmt.Sprint("y", i)), pb.Node("Neg", "wide", fmt.Sprint("y", i)))
	}
	return map[string][]pb.Field{
		"an output":          {expanded(n), pb.Node("Neg", "wide", "y")},
		"many small outputs": append(outputs, expanded(n/32), pb.Node("Neg", "x", "y")),
		"working memory":     {expanded(n), zero, pb.Node("CumSum", "wide zero", "all"), total},
		"a staged value":     {expanded(n), pb.Node("NonZero", "wide", "y")},
		"a sort":             {expanded(n / 4), pb.Node("TopK", "wide dims", "all at"), total},
		"a transform": {
			expanded(n/32 + 1), pb.Weight("signal", i64(1, -1, 1)), pb.Node("Reshape", "wide signal", "line"), pb.Node("DFT", "line", "all"), total,
		},
		"a long graph": {
			pb.Weight("steps", tensor.Scalar[int64](200_000)), pb.Node("SequenceEmpty", "", "none"), pb.Node("ConcatFromSequence", "list", "y", pb.Int("axis", 0)),
			pb.Node("Loop", "steps _ none x", "list last", pb.Graph("body", "i go s v", "go longer next", pb.Node("Neg", "v", "next"), pb.Node("SequenceInsert", "s v", "longer"))),
		},
	}
}

// Go dies if it runs out of memory, so each model runs in a process of its own.
func TestAModelThatExceedsUlimitIsRefused(t *testing.T) {
	const variable = "PLAIT_TEST_GREEDY_MODEL"
	if flag, name, isChild := strings.Cut(os.Getenv(variable), " "); isChild {
		runUnderLimit(t, flag, greedyModels()[name])
		return
	}
	if testkit.Race || testing.Short() || math.MaxInt == math.MaxInt32 {
		t.Skip("it needs a plain 64-bit process")
	}
	if err := osexec.CommandContext(t.Context(), os.Args[0], "-test.run=^$").Run(); err != nil {
		t.Skip("a test for", runtime.GOARCH, "cannot start itself here:", err)
	}
	for name := range greedyModels() {
		for _, flag := range []string{"-v", "-d"} {
			child := osexec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
			child.Env = append(os.Environ(), variable+"="+flag+" "+name)
			if output, err := child.CombinedOutput(); err != nil {
				t.Errorf("%s under ulimit %s: %v\n%.400s", name, flag, err, output)
			}
		}
	}
}

func runUnderLimit(t *testing.T, flag string, fields []pb.Field) {
	t.Helper()
	var pages [6]uint64
	testkit.Must(fmt.Sscan(string(testkit.Must(os.ReadFile("/proc/self/statm"))), &pages[0], &pages[1], &pages[2], &pages[3], &pages[4], &pages[5]))
	resource, used := unix.RLIMIT_AS, pages[0]
	if flag == "-d" {
		resource, used = unix.RLIMIT_DATA, pages[5]
	}
	limit := used*uint64(os.Getpagesize()) + roomUnderLimit
	testkit.NoError(t, unix.Setrlimit(resource, &unix.Rlimit{Cur: limit, Max: limit}))
	executor := func(fields ...pb.Field) *exec.Executor {
		return testkit.Must(exec.New(testkit.Must(onnx.Parse(pb.Model(17, append(fields, pb.Inputs("x"), pb.Outputs("y"))...)))))
	}
	in := exec.Inputs{"x": tensor.Vector[float32](1)}
	// Results that are dropped leave their room to the next. Each is small beside the 64 MiB steps in which the heap
	// grows, since where the first step falls is random.
	modest := executor(pb.Weight("dims", tensor.Vector[int64](roomUnderLimit/128)), pb.Node("Expand", "x dims", "y"))
	for range 40 {
		testkit.Must(modest.Run(t.Context(), in))
	}
	if _, err := executor(fields...).Run(t.Context(), in); !errors.Is(err, tensor.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}
