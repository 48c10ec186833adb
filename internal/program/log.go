package program

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Log records the pieces of a run.
type Log struct {
	// Threads write to different shards, so that recording does not make them wait for one another.
	shards [64]struct {
		mu     sync.Mutex
		events []Event
		_      [64]byte // keeps the next shard off this cache line
	}
	bodies sync.Map // totals, by program
}

// Totals sums up the runs of a body, which are too many to record one by one.
type Totals struct {
	Runs atomic.Int64
	Busy []atomic.Int64 // nanoseconds on all threads, for each step
}

// TotalsOf returns the totals of a body.
func (l *Log) TotalsOf(body *Program) *Totals {
	entry, ok := l.bodies.Load(body)
	if !ok {
		entry, _ = l.bodies.LoadOrStore(body, &Totals{Busy: make([]atomic.Int64, len(body.Steps()))})
	}
	totals, _ := entry.(*Totals)
	return totals
}

// Event is one piece.
type Event struct {
	Step, Phase, Thread int
	Start, End          time.Time
	Route               string
}

func (l *Log) add(e Event) {
	shard := &l.shards[e.Thread%len(l.shards)]
	shard.mu.Lock()
	defer shard.mu.Unlock()
	shard.events = append(shard.events, e)
}

// Events returns the pieces of a run that has ended, in the order that they ended in.
func (l *Log) Events() []Event {
	var events []Event
	for i := range l.shards {
		events = append(events, l.shards[i].events...)
	}
	slices.SortStableFunc(events, func(a, b Event) int { return a.End.Compare(b.End) })
	return events
}
