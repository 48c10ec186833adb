package jit_test

import (
	"testing"

	"golang.org/x/sys/unix"

	"github.com/plait-go/plait/internal/jit"
)

func TestASystemThatRefusesExecutableMemoryIsReported(t *testing.T) {
	if len(jit.Targets()) == 0 {
		t.Skip(jit.Available())
	}
	if !inChild(t, "PLAIT_CODEGEN=on") {
		return
	}
	if err := unix.Prctl(unix.PR_SET_MDWE, unix.PR_MDWE_REFUSE_EXEC_GAIN, 0, 0, 0); err != nil {
		t.Skip("this kernel has no PR_SET_MDWE: ", err)
	}
	isRefused(t, "the system refuses executable memory: permission denied")
	linkedKernelsRun(t)
}
