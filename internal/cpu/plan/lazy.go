package plan

import (
	"sync/atomic"

	"github.com/plait-go/plait/internal/jit"
	"github.com/plait-go/plait/internal/sched"
)

// Kind is all that the code of a kernel depends on. Its String is the kernel's key.
type Kind[A any] interface {
	comparable
	String() string
	Source(b *jit.Builder, args *A)
}

// Lazy has the kernels of a plan that learns only as it runs which of many kinds it needs.
// Its target must have every kind that is asked for.
type Lazy[K Kind[A], A any] struct {
	Target Target
	last   atomic.Pointer[found[K, A]]
}

type found[K, A any] struct {
	kind   K
	kernel *jit.Kernel[A]
	before *found[K, A]
}

// Get returns the kernel of a kind. Only a piece may call it, whose run fails if the kernel cannot be compiled.
func (l *Lazy[K, A]) Get(kind K) *jit.Kernel[A] {
	for f := l.last.Load(); f != nil; f = f.before {
		if f.kind == kind {
			return f.kernel
		}
	}
	return l.add(kind)
}

func (l *Lazy[K, A]) add(kind K) *jit.Kernel[A] {
	kernel, err := Find(l.Target, kind.String(), kind.Source)
	sched.Must(err)
	for {
		before := l.last.Load()
		if l.last.CompareAndSwap(before, &found[K, A]{kind, kernel, before}) {
			return kernel
		}
	}
}
