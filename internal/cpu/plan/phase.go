package plan

import (
	"slices"
	"time"

	"github.com/plait-go/plait/internal/sched"
)

// Duration converts a cost.
func Duration(n Nanoseconds) time.Duration { return time.Duration(min(n, float64(time.Hour))) }

// Nanoseconds is a rough time on one thread. It decides how work is cut and scheduled, never a result.
type Nanoseconds = float64

// Add adds a phase.
func (b *Builder) Add(p Phase) { b.plan.phases = append(b.plan.phases, p) }

// Split adds a phase over n independent units of work, and cuts them into pieces by their cost.
func (b *Builder) Split(n int, unit Nanoseconds, run func(w *sched.Worker, start, end int) error) {
	if n == 0 {
		return
	}
	pieces := b.piecesOf(n, unit)
	b.Add(Phase{
		Pieces: pieces,
		Cost:   Duration(float64(n) * unit),
		Run: func(w *sched.Worker, piece int) error {
			return run(w, Share(n, piece, pieces), Share(n, piece+1, pieces))
		},
	})
}

// Together joins the phases that add makes, which must not depend on one another, into one.
func (b *Builder) Together(add func()) {
	first := len(b.plan.phases)
	add()
	parts := slices.Clone(b.plan.phases[first:])
	if len(parts) < 2 {
		return
	}
	joined, ends := Phase{}, make([]int, len(parts))
	for i, part := range parts {
		joined.Pieces, joined.Cost = joined.Pieces+part.Pieces, joined.Cost+part.Cost
		ends[i] = joined.Pieces
	}
	joined.Run = func(w *sched.Worker, piece int) error {
		i, _ := slices.BinarySearch(ends, piece+1)
		return parts[i].Run(w, piece-ends[i]+parts[i].Pieces)
	}
	b.plan.phases = append(b.plan.phases[:first], joined)
}
