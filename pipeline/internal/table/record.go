package table

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
)

// lineReader reads the lines of a text, each with its line break.
type lineReader struct {
	scanner *bufio.Scanner
	ahead   []string // put back, the next one last
	number  int      // of the line that was read last
}

func (r *lineReader) read() (string, error) {
	if n := len(r.ahead) - 1; n >= 0 {
		line := r.ahead[n]
		r.ahead, r.number = r.ahead[:n], r.number+1
		return line, nil
	}
	if !r.scanner.Scan() {
		if err := scanError(r.scanner); err != nil {
			return "", err
		}
		return "", io.EOF
	}
	r.number++
	return r.scanner.Text(), nil
}

func (r *lineReader) putBack(lines []string) {
	for i := len(lines) - 1; i >= 0; i-- {
		r.ahead, r.number = append(r.ahead, lines[i]), r.number-1
	}
}

func withoutBreak(line string) string { return strings.TrimRight(line, "\r\n") }

// record is the values of one row, with its quotes taken at their word. It is read here and not by encoding/csv, which
// changes the line breaks within a value, and does not tell which lines and quotes a record was made of.
type record struct {
	fields []string
	lines  []string
	line   int // the number of the first

	quoted    int  // how many values are in quotes
	escapes   bool // one of them holds a doubled quote
	bareQuote bool // a value that is not in quotes holds one
	unclosed  bool // a quote opens a value, and none closes it before a separator or a line break
}

// readRecord reads the next line, and those that its quotes join to it.
func (d *dialect) readRecord(lines *lineReader, r *record) error {
	rest, err := lines.read()
	if err != nil {
		return err
	}
	*r = record{fields: r.fields[:0], lines: append(r.lines[:0], rest), line: lines.number}
	for more := true; more; {
		var value string
		if d.padded {
			rest = strings.TrimLeft(rest, " ")
		}
		if strings.HasPrefix(rest, `"`) {
			value, rest, err = r.readQuoted(lines, rest[1:])
			rest, more = strings.CutPrefix(rest, d.separator)
			r.unclosed = r.unclosed || !more && withoutBreak(rest) != ""
		} else {
			value, rest, more = strings.Cut(rest, d.separator)
			if !more {
				value = withoutBreak(value)
			}
			r.bareQuote = r.bareQuote || strings.Contains(value, `"`)
		}
		r.fields = append(r.fields, value)
	}
	return err
}

// readQuoted reads a value from after its opening quote, and returns the rest of the line that closes it.
func (r *record) readQuoted(lines *lineReader, text string) (value, rest string, err error) {
	var b strings.Builder
	r.quoted++
	for b.Len() <= maxRowBytes {
		before, after, found := strings.Cut(text, `"`)
		b.WriteString(before)
		switch {
		case found && strings.HasPrefix(after, `"`):
			b.WriteByte('"')
			text, r.escapes = after[1:], true
		case found:
			return b.String(), after, nil
		default:
			text, err = lines.read()
			if errors.Is(err, io.EOF) {
				r.unclosed = true
				return "", "", nil
			}
			if err != nil {
				return "", "", err
			}
			r.lines = append(r.lines, text)
		}
	}
	r.unclosed = true
	return "", "", nil
}

// splitLine reads a line by itself. Quotes count only around a whole value, and are otherwise ordinary characters.
func (d *dialect) splitLine(line string) (fields []string) {
	rest, more := withoutBreak(line), true
	for more {
		var value string
		if match := quotedValue.FindString(rest); match != "" && strings.HasPrefix(rest[len(match):]+d.separator, d.separator) {
			value = strings.ReplaceAll(match[1:len(match)-1], `""`, `"`)
			rest, more = strings.CutPrefix(rest[len(match):], d.separator)
		} else {
			value, rest, more = strings.Cut(rest, d.separator)
		}
		fields = append(fields, value)
	}
	return fields
}

func (r *record) unclosedError() error {
	return fmt.Errorf("line %d opens a quote that is not closed at the end of a value: close the quote, and double those within it", r.line)
}
