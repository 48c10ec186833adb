package jit_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"runtime/trace"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/internal/jit/execmem"
	"github.com/plait-go/plait/internal/jit/jittest"
	"github.com/plait-go/plait/internal/testkit"
	"github.com/plait-go/plait/tensor"
)

// counting adds step to each of so many vectors, n times over, and stores their sum. With many, it spills.
func counting(vectors, step int) jit.Source[simple] {
	return func(b *jit.Builder, args *simple) {
		sums := jit.NewVar(b.Zero(tensor.I64, vectors*b.Lanes(tensor.I64)))
		b.Repeat(b.Int(&args.n), func() { sums.Set(sums.Get().Plus(float64(step))) })
		b.StoreInt(tensor.I64, b.Addr(&args.dst), sums.Get().Reduce(jit.Vec.Add).First())
	}
}

// count calls a kernel with its arguments and its result on the stack.
func count(kernel *jit.Kernel[simple], n int) int {
	var total int64
	kernel.Call(&simple{dst: unsafe.Pointer(&total), n: n})
	return int(total)
}

// atDepth calls f under some frames, so that the stack grows at every point of a call in turn.
func atDepth(depth int, f func() int) int {
	if depth == 0 {
		return f()
	}
	var room [16]int
	room[depth%len(room)] = atDepth(depth-1, f)
	return room[depth%len(room)]
}

func TestACallAllocatesNothing(t *testing.T) {
	jittest.EachTarget(t, func(t *testing.T, target jit.Target) {
		kernel := jittest.Compile(t, target, counting(1, 1))
		if allocations := testing.AllocsPerRun(10, func() { count(kernel, 1) }); allocations > 0 && !testkit.Race {
			t.Errorf("a call allocates %v times", allocations)
		}
	})
}

func TestKernelsRunThroughSignalsCollectionsEvictionsAndMovingStacks(t *testing.T) {
	jittest.EachTarget(t, func(t *testing.T, target jit.Target) {
		if pprof.StartCPUProfile(io.Discard) == nil { // or else one is running already
			defer pprof.StopCPUProfile()
		}
		if trace.Start(io.Discard) == nil {
			defer trace.Stop()
		}
		var done atomic.Bool
		var disturber, callers sync.WaitGroup
		disturber.Go(func() {
			for stacks := make([]byte, 1<<16); !done.Load(); {
				jit.Cache().Clear()
				runtime.GC()
				runtime.Stack(stacks, true)
			}
		})
		for worker := range 4 {
			callers.Go(func() {
				for round := range 60 {
					vectors, step, n := []int{1, 40, 200}[round%3], round%7, 5000+worker
					// A new goroutine starts with a small stack, and the kernel has no other user.
					got := make(chan int)
					go func() {
						got <- atDepth(round, func() int {
							return count(testkit.Must(jit.Cached(target, fmt.Sprint("counting ", vectors, step), counting(vectors, step))), n)
						})
					}()
					if total, want := <-got, vectors*target.Lanes(tensor.I64)*step*n; total != want {
						t.Errorf("%d vectors add up to %d, want %d", vectors, total, want)
					}
				}
			})
		}
		callers.Wait()
		done.Store(true)
		disturber.Wait()
	})
}

func TestAKernelMayUseAllItsScratchMemory(t *testing.T) {
	jittest.EachTarget(t, func(t *testing.T, target jit.Target) {
		for _, size := range []int{2048 - jit.CacheLine, 2048, execmem.MaxScratch - jit.CacheLine} {
			kernel := jittest.Compile(t, target, func(b *jit.Builder, args *simple) {
				scratch, n, lanes := b.Scratch(size), b.Const(size/8), b.Lanes(tensor.I64)
				b.Sweep(n, lanes, func(s jit.Step) { s.Store(tensor.I64, scratch, b.Number(tensor.I64, -1)) })
				sum := b.Accumulate(n, lanes, b.Number(tensor.I64, 0), jit.Vec.Add, func(s jit.Step) jit.Vec { return s.Load(tensor.I64, scratch).Neg() })
				b.StoreInt(tensor.I64, b.Addr(&args.dst), sum.First().Add(scratch.Int().And(b.Const(jit.CacheLine-1))))
			})
			for depth := range 16 {
				if got := atDepth(depth, func() int { return count(kernel, 0) }); got != size/8 {
					t.Fatalf("%d bytes give %d, want %d", size, got, size/8)
				}
			}
		}
	})
}

func TestCodeMemoryStaysBounded(t *testing.T) {
	if err := jit.Available(); err != nil {
		t.Skip(err)
	}
	// As beside a large heap, the collector has no reason of its own to run.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(1 << 30))
	const mostBytes = 160 << 20
	kernels, target := 100_000, jit.Targets()[0]
	if testing.Short() || testkit.Race {
		kernels = 2000
	}
	for i := range kernels {
		kernel := testkit.Must(jit.Cached(target, fmt.Sprint("number ", i), func(b *jit.Builder, args *simple) {
			b.StoreInt(tensor.I64, b.Addr(&args.dst), b.Const(i))
		}))
		if got := count(kernel, 0); got != i || execmem.Mapped() > mostBytes {
			t.Fatalf("kernel %d gives %d, with %d bytes of code mapped", i, got, execmem.Mapped())
		}
	}
	if maps, err := os.ReadFile("/proc/self/maps"); err == nil {
		if n := strings.Count(string(maps), "\n"); n > 10_000 || strings.Contains(string(maps), " rwx") {
			t.Errorf("there are %d mappings, or one is writable and executable", n)
		}
	}
	jit.Cache().Clear()
	for deadline := time.Now().Add(time.Minute); execmem.Mapped() > 0; runtime.GC() {
		if time.Now().After(deadline) {
			t.Fatalf("%d bytes of code are still mapped, with no kernel left", execmem.Mapped())
		}
	}
}

func TestTheCacheTellsTargetsKeysAndArgumentsApart(t *testing.T) {
	jit.Cache().Clear()
	jittest.EachTarget(t, func(t *testing.T, target jit.Target) {
		built := 0
		for range 2 {
			for _, key := range []string{"a", "b"} {
				testkit.Must(jit.Cached(target, key, func(*jit.Builder, *simple) { built++ }))
				type simple struct{ _ int }
				testkit.Must(jit.Cached(target, key, func(*jit.Builder, *simple) { built++ }))
			}
		}
		if built != 4 {
			t.Errorf("%d kernels were built, want 4", built)
		}
	})
}

func TestAHugeKernelIsRefused(t *testing.T) {
	for name, source := range map[string]jit.Source[simple]{
		"instructions": counting(jit.MaxSize, 1),
		"scratch":      func(b *jit.Builder, _ *simple) { b.Scratch(execmem.MaxScratch) },
	} {
		for _, target := range jit.AllTargets() {
			_, err := jit.Listing(target, source)
			testkit.Says(t, err, name)
			if !errors.Is(err, jit.ErrTooLarge) {
				t.Errorf("%v is not ErrTooLarge", err)
			}
		}
	}
}

func TestNumbersGoIntoTheTableAndNotIntoCode(t *testing.T) {
	for _, target := range jit.AllTargets() {
		code := func(number int) string {
			return fmt.Sprint(testkit.Must(jit.Listing(target, func(b *jit.Builder, args *simple) {
				at := b.Addr(&args.dst).Plus(number).Index(b.Int(&args.n).Plus(number), number)
				b.If(b.Int(&args.n).Less(b.Const(number)), func() { b.Store(tensor.F32, at, jit.Whole(1), b.Number(tensor.F32, float64(number))) })
			})))
		}
		if code(0x12345678) != code(0x7654321) {
			t.Errorf("the code for %v depends on a number", target)
		}
	}
}

func TestMistakesInASourceAreNamed(t *testing.T) {
	for want, source := range map[string]jit.Source[simple]{
		"carry it out in a Var": func(b *jit.Builder, args *simple) {
			var x jit.Int
			b.If(b.Int(&args.n).NotZero(), func() { x = b.LoadInt(tensor.I64, b.Addr(&args.x)) })
			x.Plus(1)
		},
		"differ in their dtypes": func(b *jit.Builder, _ *simple) { b.Zero(tensor.F32, 4).Add(b.Zero(tensor.I32, 4)) },
		"differ in their lanes":  func(b *jit.Builder, _ *simple) { b.Zero(tensor.F32, 4).Add(b.Zero(tensor.F32, 8)) },
		"no div of i32":          func(b *jit.Builder, _ *simple) { b.Zero(tensor.I32, 4).Div(b.Zero(tensor.I32, 4)) },
		"not in the kernel's":    func(b *jit.Builder, _ *simple) { b.Int(new(int)) },
		"cannot be written":      func(b *jit.Builder, args *simple) { b.StoreInt(tensor.I64, jit.Field(b, &args.n), b.Const(1)) },
	} {
		t.Run(want, func(t *testing.T) {
			defer func() { testkit.Says(t, fmt.Errorf("%v", recover()), want) }()
			_, _ = jit.Describe(jit.Target{ISA: jit.NEON}, source)
		})
	}
}

// inChild runs the calling test again in a process of its own, with more variables, and reports whether this is that one.
func inChild(t *testing.T, variables ...string) bool {
	if os.Getenv("PLAIT_TEST_CHILD") != "" {
		return true
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	child.Env = append(append(os.Environ(), "PLAIT_TEST_CHILD=1"), variables...)
	output, err := child.CombinedOutput()
	switch {
	case child.Process == nil:
		t.Skip("the test cannot start itself: ", err) // as under an emulator
	case err != nil:
		t.Fatalf("%v\n%s", err, output)
	case strings.Contains(string(output), "--- SKIP"):
		t.Skipf("%s", output)
	}
	return false
}

func isRefused(t *testing.T, reason string) {
	t.Helper()
	_, err := jit.Compile(jit.Target{ISA: jit.AVX2}, counting(1, 1))
	for _, err := range []error{err, jit.Available()} {
		testkit.Says(t, err, reason)
		if !errors.Is(err, jit.ErrUnavailable) {
			t.Errorf("%v is not ErrUnavailable", err)
		}
	}
}

func TestCodeGenerationCanBeTurnedOff(t *testing.T) {
	if inChild(t, "PLAIT_CODEGEN=off") {
		isRefused(t, "PLAIT_CODEGEN is off")
		linkedKernelsRun(t)
	}
}

func TestABuildWithoutAssemblySaysSo(t *testing.T) {
	if execmem.CanEnter {
		t.Skip("this one has it")
	}
	isRefused(t, "no assembly")
}
