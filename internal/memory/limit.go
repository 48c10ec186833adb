package memory

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// ErrTooLarge reports a size that can never be allocated.
var ErrTooLarge = errors.New("too large for memory")

// Limit returns the least of the container's memory limit, the machine's memory, and what the process may map.
var Limit = sync.OnceValue(func() int {
	limit := uint64(mappable())
	if runtime.GOARCH == "wasm" {
		limit = math.MaxInt32 // its int has 64 bits, but its addresses 32
	}
	for _, provider := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if bytes, err := provider(); err == nil {
			limit = min(limit, bytes)
		}
	}
	return int(limit)
})

func isLimited() bool { return mappable() < math.MaxInt }

// alwaysFits spares small programs from reading the limit.
const alwaysFits = 1 << 24

// Check reports whether an allocation of this size could ever succeed. [Allocate] says whether it can now.
func Check(bytes int) error {
	if bytes > alwaysFits && bytes > Limit() {
		return fmt.Errorf("%w: %d bytes, with a limit of %d", ErrTooLarge, bytes, Limit())
	}
	return nil
}

// CheckClaim is [Check] for a tensor inside a model. Fusion may never store it, so it may be larger than the memory,
// but not so large that merely visiting its elements would seem to hang.
func CheckClaim(bytes int) error {
	const visitable = 256 << 30
	if int64(bytes) <= visitable {
		return nil
	}
	return Check(bytes)
}
