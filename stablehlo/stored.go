package stablehlo

import "strings"

// inFirstFormat reports whether [Print] wrote a text before it named its modules. A scatter in such a text drops single
// elements and not whole windows. The format has no mark but its layout: MLIR's own printer writes most ops in their
// pretty form, and no brackets around a lone result type.
func inFirstFormat(text string) bool {
	opening, rest, _ := strings.Cut(text, "\n")
	signature, body, _ := strings.Cut(rest, "\n")
	if strings.TrimSpace(opening) != "module {" || !strings.HasPrefix(signature, "  func.func public @main(") ||
		!strings.Contains(signature, ") -> (") || strings.Count(signature, "{") != 1 {
		return false
	}
	for line := range strings.Lines(body) {
		name, op, _ := strings.Cut(strings.TrimSpace(line), " = ")
		if !strings.HasPrefix(name, "%") {
			continue
		}
		numbered := strings.Trim(name, "%:0123456789") == ""
		if !numbered || !strings.HasPrefix(op, `"`) && !strings.HasPrefix(op, "stablehlo.constant ") {
			return false
		}
	}
	return true
}
