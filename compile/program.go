package compile

import (
	"errors"
	"fmt"
	"strings"

	"github.com/plait-go/plait/internal/fileio/printable"

	"github.com/plait-go/plait/internal/program"
	"github.com/plait-go/plait/threads"
)

// Program is a compiled graph. It is immutable.
type Program program.Program

func (p *Program) runnable() *program.Program { return (*program.Program)(p) }

// MemoryBytes returns the working memory that one run needs, apart from its inputs, its outputs and the constants.
func (p *Program) MemoryBytes() int { return p.runnable().ArenaBytes() }

// String lists the steps.
func (p *Program) String() string {
	var text strings.Builder
	for i, step := range p.runnable().Steps() {
		fmt.Fprintf(&text, "%d: %v\n", i, step.Plan)
	}
	return text.String()
}

// Explain lists the steps with their kernels, pieces, memory and bodies, and then each fusion that was declined, and why.
func (p *Program) Explain() string { return p.ExplainOn(threads.Ambient().Size()) }

// ExplainOn is [Program.Explain] with the pieces that a run on so many threads has.
func (p *Program) ExplainOn(threads int) string {
	var text strings.Builder
	compiled := p.runnable()
	for i, step := range compiled.Steps() {
		r, phases, pieces := step.Plan, step.Plan.Phases(threads), 0
		for _, phase := range phases {
			pieces += phase.Pieces
		}
		fmt.Fprintf(&text, "%d: %v\n    from %v, after %v\n", i, r, step.Place, step.After)
		if len(r.Kernels()) > 0 {
			fmt.Fprintf(&text, "    kernels: %s\n", strings.Join(r.Kernels(), "; "))
		}
		fmt.Fprintf(&text, "    %d pieces in %d phases, %d temporary bytes, writes", pieces, len(phases), r.TempBytes())
		for _, arg := range step.Args[:len(r.Results())] {
			if arg.Base == 0 {
				fmt.Fprintf(&text, " arena+%d", arg.Offset)
			} else {
				fmt.Fprintf(&text, " output %d", arg.Base-1)
			}
		}
		text.WriteByte('\n')
		for _, body := range step.Bodies {
			fmt.Fprintf(&text, "    %s:\n", body.Role)
			for line := range strings.Lines((*Program)(body.Program).ExplainOn(threads)) {
				text.WriteString("        " + line)
			}
		}
	}
	fmt.Fprintf(&text, "%d steps, %d bytes of working memory, %d bytes of constants\n", len(compiled.Steps()), compiled.ArenaBytes(), compiled.ConstantBytes())
	for _, note := range compiled.Declined() {
		fmt.Fprintf(&text, "declined at %v: %s\n", note.Place, note.Reason)
	}
	return text.String()
}

// Kernels lists the steps with the IR of their vector kernels. A kernel that several steps share is printed at the first.
func (p *Program) Kernels() (string, error) {
	if p == nil {
		return "", errors.New("compile: the program is nil")
	}
	var text strings.Builder
	printed := map[string]int{}
	for i, step := range p.runnable().Steps() {
		fmt.Fprintf(&text, "%d: %v\n", i, step.Plan)
		if len(step.Plan.Listings()) == 0 {
			text.WriteString("    no vector kernel\n")
		}
		for _, listing := range step.Plan.Listings() {
			if first, ok := printed[listing.Key]; ok {
				fmt.Fprintf(&text, "    kernel %s, as in step %d\n", printable.Name(listing.Key), first)
				continue
			}
			ir, err := listing.Text()
			if err != nil {
				return "", err
			}
			printed[listing.Key] = i
			fmt.Fprintf(&text, "    kernel %s\n", printable.Name(listing.Key))
			for line := range strings.Lines(ir) {
				text.WriteString("        " + line)
			}
		}
	}
	return text.String(), nil
}
