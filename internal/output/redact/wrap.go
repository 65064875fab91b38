package redact

import (
	"slices"
	"sort"
	"strings"

	"termpilot/terminal"
)

// findWrapped returns the secrets that show once each row that fills the terminal's width is joined to the next.
func findWrapped(rows []string, columns int) (found []span) {
	var wrapped []int
	for i := range len(rows) - 1 {
		if terminal.FillsRow(rows[i], columns) {
			wrapped = append(wrapped, i)
		}
	}
	if wrapped == nil {
		return nil
	}
	rows, gutters := withoutRepeatedNumbers(rows, wrapped)
	j := joinRows(rows, wrapped)
	s := scan{lines: j.lines, growing: true}
	if slices.ContainsFunc(j.joined, func(line int) bool { return hasLongBase64(j.lines[line]) }) {
		s.scanAll() // what shows it to be a key may be far away
	} else {
		s.scanWithLinesAbove(j.joined)
	}
	for _, secret := range s.found {
		found = j.appendSplit(found, secret)
	}
	for i, part := range found {
		found[i].from, found[i].to = part.from+gutters[part.row], part.to+gutters[part.row]
	}
	return found
}

// withoutRepeatedNumbers cuts off the line number that `less -N` repeats on each row of a wrapped line.
// It also returns how much each row has lost.
func withoutRepeatedNumbers(rows []string, wrapped []int) (cut []string, gutters map[int]int) {
	cut = rows
	for _, row := range wrapped {
		from := blanks.skip(rows[row], 0)
		to := digits.skip(rows[row], from)
		if to == from || byteAt(rows[row], to) != ' ' || !strings.HasPrefix(rows[row+1], rows[row][:to+1]) {
			continue
		}
		if gutters == nil {
			cut, gutters = slices.Clone(rows), map[int]int{}
		}
		cut[row+1], gutters[row+1] = rows[row+1][to+1:], to+1
	}
	return cut, gutters
}

// scanWithLinesAbove scans some rows, given in order, and those above them that may name a secret in them.
func (s *scan) scanWithLinesAbove(rows []int) {
	next := 0
	for _, row := range rows {
		for next = max(next, row-Margin); next <= row; next++ {
			if next >= row-1 || leadsOn(s.lines[next]) || leadsOn(s.lines[next+1]) {
				s.scanLine(next)
			}
		}
	}
}

// leadsOn reports whether the lines below a line may belong with it: as a list, a YAML block, a pair or the rest of a command.
func leadsOn(line string) bool {
	return strings.ContainsAny(tail(line, 1), `:[|>-\`) || isPairDetail(line)
}

// startsVariable reports whether a row starts like PORT=80, in which case the row above only happened to be full.
func startsVariable(row string) bool {
	end := variableBytes.skip(row, 0)
	return end > 2 && capitals.has(row[0]) && byteAt(row, end) == '=' && strings.Trim(row[end:], `="', `) != ""
}

// A joining is a text whose wrapped rows have been joined into lines.
type joining struct {
	rows, lines []string
	joined      []int // the lines that are made of several rows
	firstRow    []int // of each line, and one more for the end
	offset      []int // of each row in its line
}

// joinRows joins each row whose index is in wrapped to the next.
func joinRows(rows []string, wrapped []int) joining {
	j := joining{rows: rows, lines: make([]string, 0, len(rows)), firstRow: make([]int, 0, len(rows)+1), offset: make([]int, len(rows))}
	for row := 0; row < len(rows); row++ {
		first := row
		for ; len(wrapped) > 0 && wrapped[0] == row; row, wrapped = row+1, wrapped[1:] {
			j.offset[row+1] = j.offset[row] + len(rows[row])
		}
		if row > first {
			j.joined = append(j.joined, len(j.lines))
		}
		j.lines, j.firstRow = append(j.lines, strings.Join(rows[first:row+1], "")), append(j.firstRow, first)
	}
	j.firstRow = append(j.firstRow, len(rows))
	return j
}

// appendSplit takes a span of a joined line, and appends its part on each row.
func (j joining) appendSplit(spans []span, s span) []span {
	first, end := j.firstRow[s.row], j.firstRow[s.row+1]
	for row := first + sort.SearchInts(j.offset[first:end], s.from+1) - 1; row < end && j.offset[row] < s.to; row++ {
		if j.offset[row] > s.from && startsVariable(j.rows[row]) {
			break
		}
		spans = append(spans, span{row, max(s.from-j.offset[row], 0), min(s.to-j.offset[row], len(j.rows[row])), s.filler})
	}
	return spans
}
