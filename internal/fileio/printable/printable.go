// Package printable keeps names that come from files from acting on a terminal, or posing as lines of a report.
package printable

import (
	"strconv"
	"strings"
	"unicode"
)

func isUnsafe(r rune) bool { return !unicode.IsGraphic(r) || r == unicode.ReplacementChar }

// Name returns a name as it is, or quoted if it has control characters or is not UTF-8.
func Name(name string) string {
	if strings.ContainsFunc(name, isUnsafe) {
		return strconv.Quote(name)
	}
	return name
}

// Message escapes the control characters of a message, apart from its line breaks and tabs.
func Message(message string) string {
	var safe strings.Builder
	for _, r := range message {
		if isUnsafe(r) && r != '\n' && r != '\t' {
			safe.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}
