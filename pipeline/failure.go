package pipeline

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"

	"github.com/plait-go/plait/tensor"
)

// isMachineFailure reports whether err is about the machine and not about a row: lack of memory, a deadline, or
// anything that the system refused. The same row may well succeed later, so such an error stops the job.
func isMachineFailure(err error) bool {
	_, isErrno := errors.AsType[syscall.Errno](err)
	_, isAboutFile := errors.AsType[*fs.PathError](err)
	_, isAboutCall := errors.AsType[*os.SyscallError](err)
	return isErrno || isAboutFile || isAboutCall || errors.Is(err, tensor.ErrTooLarge) ||
		errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled)
}
