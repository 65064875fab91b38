package screen

import (
	"bytes"
	"slices"
	"strings"

	"termpilot/terminal"
)

// markCommand is the private OSC number with which termpilot's shell hooks leave marks.
// A mark whose label is one word starts a command's output, and any other ends it.
const markCommand = "7770"

const (
	maxMarks    = 256 // two for each command on record, and some to spare
	latestMarks = 4   // are given out whichever lines are read
)

// An output tracks the text that has been printed since the last mark.
type output struct {
	begun   bool // that mark started a command
	row     int  // of the main grid, on which it began; zero once that has scrolled off
	strayed bool // it has drawn above that row
}

// mark labels a fresh line below all the text, so that a mark always falls between two lines. It also
// undoes the modes that a program may have left set, so that no command's output depends on an earlier one.
func (s *Screen) mark(label string) {
	s.modes.noWrap, s.modes.insert = false, false
	s.top, s.end = 0, len(s.rows)
	s.cursor = cursor{y: max(s.cursor.y, used(s.rows)-1), pen: s.cursor.pen}
	if r := s.rows[s.cursor.y]; !r.blank() || r.isAsPrinted() && len(r.printed) > 0 {
		s.newLine()
	}
	s.eraseRows(s.cursor.y, s.cursor.y+1)

	lines, _ := s.liveLines(s.cursor.y)
	if len(s.marks) == maxMarks {
		s.marks = slices.Delete(s.marks, 0, 1)
	}
	s.marks = append(s.marks, terminal.Mark{Line: s.history.end + int64(len(lines)), Label: label, Strayed: s.output.strayed})
	s.output = output{}
	if !strings.Contains(label, " ") && s.primary == nil {
		s.output = output{begun: true, row: s.cursor.y}
	}
}

// lastMarkedLine returns the line of the latest mark, or zero.
func (s *Screen) lastMarkedLine() int64 {
	if len(s.marks) == 0 {
		return 0
	}
	return s.marks[len(s.marks)-1].Line
}

// marksFor returns the marks to give out with the lines of text.
func (s *Screen) marksFor(text terminal.Text, all bool) (marks []terminal.Mark) {
	for i, m := range s.marks {
		if all || i >= len(s.marks)-latestMarks || text.Start <= m.Line && m.Line <= text.Start+int64(len(text.Lines)) {
			marks = append(marks, m)
		}
	}
	return marks
}

// WriteUntilMark interprets output up to a mark whose label starts with prefix, and drops the rest. It reports whether it found one.
func (s *Screen) WriteUntilMark(p []byte, prefix string) (marked bool) {
	isMarked := func() bool { return len(s.marks) > 0 && strings.HasPrefix(s.marks[len(s.marks)-1].Label, prefix) }
	for piece := range bytes.SplitAfterSeq(p, []byte{bel}) { // which ends a mark
		if isMarked() {
			break
		}
		_, _ = s.Write(piece)
	}
	return isMarked()
}

// WithoutMarks returns output less the marks that it holds whole, and the label of the last of those. It does not change output.
func WithoutMarks(output []byte) (rest, lastLabel []byte) {
	for {
		before, after, _ := bytes.Cut(output, []byte("\x1b]"+markCommand+";"))
		label, after, isWhole := bytes.Cut(after, []byte{bel})
		switch {
		case isWhole:
			rest, output, lastLabel = append(rest, before...), after, label
		case lastLabel != nil:
			return append(rest, output...), lastLabel
		default:
			return output, nil
		}
	}
}
