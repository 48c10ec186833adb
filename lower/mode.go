package lower

import (
	"cmp"
	"errors"

	"github.com/plait-go/plait/cache"
	"github.com/plait-go/plait/internal/cpu/plan"
	"github.com/plait-go/plait/internal/jit"
)

// InstructionSet names the kernels that plans use: the best that the processor has, unless PLAIT_ISA caps them.
func InstructionSet() (string, error) {
	target, err := plan.Active()
	if err != nil {
		return "", err
	}
	return target.InstructionSet(), nil
}

// Mode says where the kernels of this process come from.
type Mode uint8

// The modes, from slowest to fastest.
const (
	// PlainGo has no vector kernels.
	PlainGo Mode = iota
	// Linked has a few vector kernels that are part of the program, for products above all, and plain Go for the rest.
	Linked
	// Compiled has each kernel compiled to machine code when a plan first needs it.
	Compiled
)

func (m Mode) String() string { return [...]string{"plain Go", "linked", "compiled"}[min(m, Compiled)] }

// KernelStats describes the kernels of this process, which all its executors share.
type KernelStats struct {
	Mode Mode
	// Reason says why that is the mode.
	Reason string
	// Code counts the kernels that have been compiled.
	Code cache.Stats
}

// Kernels returns the mode in use and the counters of compiled code.
func Kernels() KernelStats {
	stats := KernelStats{Mode: Compiled, Reason: "the system allows executable memory", Code: jit.Cache().Stats()}
	target, err := plan.Active()
	if !target.Compiles() {
		stats.Reason = cmp.Or(err, jit.Available(), errors.New("PLAIT_ISA allows no vector instructions of this processor")).Error()
	}
	if target.IsPlain() {
		stats.Mode = PlainGo
	} else if target.Linked {
		stats.Mode = Linked
	}
	return stats
}
