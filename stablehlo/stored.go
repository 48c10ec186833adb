package stablehlo

import "strings"

// inFirstFormat reports whether [Print] wrote a text before it named the modules that have a scatter. A scatter in such
// a text drops single elements and not whole windows. The format has no mark but its layout: MLIR's own printer writes
// most ops in their pretty form, and no brackets around a lone result type.
func inFirstFormat(text string) bool {
	read := 0
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if !fitsFirstFormat(read, strings.TrimSpace(line)) {
			return false
		}
		read++
	}
	return true
}

func fitsFirstFormat(number int, line string) bool {
	switch name, op, _ := strings.Cut(line, " = "); {
	case number == 0:
		return line == "module {"
	case number == 1:
		return strings.HasPrefix(line, "func.func public @main(") && strings.Contains(line, ") -> (") && strings.Count(line, "{") == 1
	case strings.HasPrefix(name, "%"):
		numbered := strings.Trim(name, "%:0123456789") == ""
		return numbered && (strings.HasPrefix(op, `"`) || strings.HasPrefix(op, "stablehlo.constant "))
	default:
		return true
	}
}
