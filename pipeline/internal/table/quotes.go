package table

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Two stray quotes, one at the start of a value and one at the end of a later row's, make a well-formed record of all
// the rows between them. Only what its lines look like, and how the rest of the file is quoted, tell it from a value
// with line breaks.

// quoting is how the quotes of a file are read.
type quoting uint8

const (
	trusted quoting = iota // as RFC 4180 says
	ignored                // as ordinary characters, as in plain TSV
	mixed                  // trusted, but for the records in which they are stray
)

// suspicion is how much the lines of a record look like rows of their own.
type suspicion uint8

const (
	none suspicion = iota
	possible
	likely
)

// chanceOdds bounds how often real text looks like rows by chance: once in this many values with line breaks.
const chanceOdds = 20

var (
	quotedValue = regexp.MustCompile(`^"(?:[^"]|"")*"`)
	// A figure is a number, a date, a vector or an id, and not words.
	figure     = regexp.MustCompile(`^\PL*\d\PL*$|^\s*\S*\d\S*\s*$`)
	structured = regexp.MustCompile(`(?s)^\s*(\[.*\]|\{.*\})\s*$`)
	inches     = regexp.MustCompile(`\d"\s*$`)
)

func (d *dialect) suspect(r *record) suspicion {
	isProse := func(field string) bool { return strings.ContainsAny(field, "\r\n") && !structured.MatchString(field) }
	if len(r.lines) == 1 || !slices.ContainsFunc(r.fields, isProse) {
		return none
	}
	if d.width == 1 { // any line is like a row
		if d.mayBePlain || inches.MatchString(r.lines[len(r.lines)-1]) {
			return possible
		}
		return none
	}
	rows, others := d.linesLikeRows(r)
	shared, contrary := compareFigures(rows)
	switch {
	case len(rows) < 2 || len(rows) <= others:
		return none
	case d.separator == "\t", shared, len(r.fields) != d.width:
		return likely
	case others == 0 && !contrary:
		return possible
	default:
		return none
	}
}

// linesLikeRows returns the values of the lines that have as many as the header, and counts the other lines.
func (d *dialect) linesLikeRows(r *record) (rows [][]string, others int) {
	isPadded := d.padded || slices.ContainsFunc(r.fields[1:], func(field string) bool { return strings.HasPrefix(field, " ") })
	for _, line := range r.lines {
		if d.separator != "\t" && !isPadded { // before a space it is punctuation
			line = strings.ReplaceAll(line, d.separator+" ", " ")
		}
		fields := d.splitLine(line)
		switch {
		case isBlank(fields):
		case len(fields) == d.width, len(fields) == len(d.header):
			rows = append(rows, fields[:len(d.header)])
		default:
			others++
		}
	}
	return rows, others
}

// compareFigures reports whether some column has figures in most rows, and whether one has both figures and words.
func compareFigures(rows [][]string) (shared, contrary bool) {
	for column := 0; len(rows) > 0 && column < len(rows[0]); column++ {
		figures, words := 0, 0
		for _, row := range rows {
			if figure.MatchString(row[column]) {
				figures++
			} else if !isSpace(row[column]) {
				words++
			}
		}
		shared = shared || figures > max(1, words)
		contrary = contrary || figures > 0 && words > 0
	}
	return shared, contrary
}

// quoteSurvey gathers what the records of a file say of its quotes.
type quoteSurvey struct {
	headerQuoted bool               // every name is, as by a writer that quotes all text
	careful      bool               // a record shows that its writer quotes what needs it
	careless     bool               // a record shows that it does not
	malformed    bool               // by its quotes
	spanning     [likely + 1]int    // how many records of several lines there are of each kind
	first        [likely + 1][2]int // the first and the last line of the first of each kind
	tabsAddUp    bool               // in some record, to those of whole rows
}

func (s *quoteSurvey) add(d *dialect, r *record) {
	isMalformed := r.unclosed || r.bareQuote
	s.malformed = s.malformed || isMalformed
	s.careless = s.careless || isMalformed || d.width == 1 && r.quoted == 0 && !d.mayBePlain && strings.Contains(r.fields[0], ",")
	if r.line == d.headerLine {
		s.headerQuoted = r.quoted >= len(d.header) && len(r.lines) == 1 && !isMalformed
	}
	if len(r.lines) == 1 || r.unclosed {
		s.careful = s.careful || r.escapes && !isMalformed
		return
	}
	level := d.suspect(r)
	if s.spanning[level] == 0 {
		s.first[level] = [2]int{r.line, r.line + len(r.lines) - 1}
	}
	s.spanning[level]++
	s.careful = s.careful || !isMalformed && (level == none && d.width > 1 || r.escapes && d.width == 1)
	s.tabsAddUp = s.tabsAddUp || d.width > 1 && strings.Count(strings.Join(r.lines, ""), "\t") == len(r.lines)*(d.width-1)
}

// stray returns the least suspicion at which this file's records are taken for rows between stray quotes, and the first
// such record's lines. It returns none if there is no such record.
func (s *quoteSurvey) stray(d *dialect) (least suspicion, lines [2]int) {
	switch {
	case s.careless && d.width == 1 && !d.mayBePlain && s.spanning[none] > 0 && !s.careful:
		return possible, s.first[none]
	case !s.careless && (s.headerQuoted || s.spanning[none] >= chanceOdds*s.spanning[likely] && s.careful):
		return none, lines
	case s.spanning[likely] > 0 && s.spanning[none] < chanceOdds*s.spanning[likely]:
		return likely, s.first[likely]
	case s.spanning[possible] > 0 && (!s.careful || s.careless && d.width == 1):
		return possible, s.first[possible]
	default:
		return none, lines
	}
}

// choose sets how the file's quotes are read, or says why that cannot be told.
func (s *quoteSurvey) choose(d *dialect) error {
	least, lines := s.stray(d)
	switch {
	case least == none && (!s.malformed || !d.mayBePlain):
		d.quoting = trusted
	case !d.mayBePlain, least == possible && !s.malformed, least != none && lines[0] == d.headerLine:
		return fmt.Errorf("lines %d to %d may be rows between two stray quotes, or one row with a quoted line break: "+
			"put a value with a stray quote in quotes, and double that quote; or, if the file is right, put every name of the header in quotes", lines[0], lines[1])
	case s.spanning[none] > 0:
		d.quoting, d.strayFrom = mixed, least
	default:
		d.quoting = ignored
	}
	return nil
}

// recut reports whether rows begin elsewhere than in format version 1 of the batch folder. That ignored the quotes of
// a file with tabs if any record was malformed, or had just the tabs of whole rows, and trusted all others.
func (s *quoteSurvey) recut(d *dialect) bool {
	wasIgnored := d.separator == "\t" && (s.malformed || s.tabsAddUp)
	isAsBefore := wasIgnored && d.quoting == ignored || !wasIgnored && d.quoting == trusted
	return !isAsBefore && slices.Max(s.spanning[:]) > 0
}
