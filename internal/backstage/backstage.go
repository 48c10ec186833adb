// Package backstage lets Plait's packages call methods of one another's public types that users cannot,
// and that therefore need not last.
//
// A public type P embeds a Door[T], under a name that is not exported. T is declared as "type T P", and has the methods.
package backstage

import "unsafe"

// Door names the other side of the type that embeds it.
type Door[T any] struct{}

func (Door[T]) side() *T { return nil }

// Of returns the other side of a value. It is sound because T is declared as P.
func Of[T, P any, Pointer interface {
	*P
	side() *T
}](p Pointer) *T {
	return (*T)(unsafe.Pointer(p))
}

// Cut is the end of a stage in a graph G of values V.
type Cut[G, V any] struct {
	Graph  *G    // all that has been built so far
	Wanted []V   // the source needs their elements to go on
	Live   []V   // the rest of the source reads them
	Lists  [][]V // of more live values, in arrays that only gain values from cut to cut
	Passed []V   // they went into or came out of a call, so the caller may read them too
}
