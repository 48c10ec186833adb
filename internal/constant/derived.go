package constant

import (
	"context"
	"crypto/sha256"
	"errors"
	"runtime"
	"sync"
	"weak"

	"golang.org/x/sync/singleflight"
)

// Derivation names how a constant is computed: it is a digest of an op and of its operands' keys or derivations.
type Derivation [sha256.Size]byte

// The table is weak, so a folded or packed weight lives as long as some program uses it, and is shared until then.
var (
	derivedMu sync.Mutex
	derived   = map[Derivation]weak.Pointer[Constant]{}
	deriving  singleflight.Group
)

// Derive returns the constant with a derivation, and calls compute only if there is none yet.
func Derive(d Derivation, compute func() (*Constant, error)) (*Constant, error) {
	if c := findDerived(d); c != nil {
		return c, nil
	}
	leads := false
	shared, err, _ := deriving.Do(string(d[:]), func() (any, error) {
		leads = true
		if c := findDerived(d); c != nil {
			return c, nil
		}
		c, err := compute()
		if err != nil {
			return nil, err
		}
		derivedMu.Lock()
		defer derivedMu.Unlock()
		derived[d] = weak.Make(c)
		runtime.AddCleanup(c, forget, d)
		return c, nil
	})
	if !leads && (errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)) {
		return Derive(d, compute) // it was another compilation that ended
	}
	c, _ := shared.(*Constant)
	return c, err
}

func findDerived(d Derivation) *Constant {
	derivedMu.Lock()
	defer derivedMu.Unlock()
	return derived[d].Value()
}

func forget(d Derivation) {
	derivedMu.Lock()
	defer derivedMu.Unlock()
	// It may have been derived again since it died.
	if derived[d].Value() == nil {
		delete(derived, d)
	}
}
