package printable_test

import (
	"testing"

	"github.com/plait-go/plait/internal/fileio/printable"
)

func TestOnlyWhatATerminalActsOnIsEscaped(t *testing.T) {
	for text, want := range map[string][2]string{
		`größe "a/b" 名`: {`größe "a/b" 名`, `größe "a/b" 名`},
		"a\n\tb\r":      {`"a\n\tb\r"`, "a\n\tb" + `\r`},
		"\x1b[2J\u202e": {`"\x1b[2J\u202e"`, `\x1b[2J\u202e`},
		"\x9b":          {`"\x9b"`, "\ufffd"},
	} {
		if got := [2]string{printable.Name(text), printable.Message(text)}; got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
