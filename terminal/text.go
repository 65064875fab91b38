package terminal

import (
	"math"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
)

// Text is a run of a terminal's lines, and the terminal's condition when they
// were read. Wrapped rows are joined, and the terminal's text ends with its last line that is not
// blank. A line may hold tabs. It ends in white space only if a command printed it so, and finished it.
type Text struct {
	Info  Info
	Lines []string
	Start int64 // the number of Lines[0]

	First, End int64 // the terminal holds lines [First, End)
	ScreenTop  int64 // the first line that is on the screen
	Columns    int
	Height     int  // of the screen, in rows; zero if not known
	Clipped    bool // there was text before First, even if First is zero

	Alternate  bool // a full-screen program is showing
	CursorKeys bool // the program wants arrow keys in application mode

	// Behind is set if more has been printed than Lines has yet, because the window that shows the terminal is slow to take it.
	Behind bool `json:",omitempty"`

	// Unfinished is set if more has been printed and will show in a moment, or the program has said that it is halfway through a frame.
	Unfinished bool `json:",omitempty"`

	Typing Typing `json:",omitempty"`

	Look *Look `json:",omitempty"` // nil where there are no styles

	Marks    []Mark // those among Lines, and the latest few; oldest first
	Revision uint64 // changes whenever the terminal does; see [Stream]

	// Sifted takes the place of Lines if the read has honoured [Span.Holding].
	Sifted *Sifted `json:",omitempty"`

	// Rows is set by a [DumpReader]. First may then be too low, since the lines above Start have not been counted.
	Rows *Rows `json:"-"`
	// Unreadable, if set, is why there are no Lines although the terminal is there.
	Unreadable string `json:"-"`
}

// Rows places a text among the rows of its terminal. Their numbers do not last:
// a change of width wraps the lines anew, and clearing the scrollback lowers them.
type Rows struct {
	Starts []int64 // the row on which each line begins
	First  int64   // the first row that can be read
	// MayHaveMoved is set if rows may have dropped off the top uncounted, which lowers the numbers of the rest.
	MayHaveMoved bool
}

// A Mark is an invisible label that the shell left at the start of a line.
type Mark struct {
	Line  int64
	Label string
	// Strayed is set if, since the mark before, text has been drawn above that mark.
	Strayed bool `json:",omitempty"`
}

// Latest is a [Span.To] that reaches the end of the text.
const Latest = math.MaxInt64

// A Span selects lines [From, To), or as many of them as fit its limits.
// Lines are never split, so the one that crosses Bytes is included whole.
type Span struct {
	From, To     int64
	Lines, Bytes int  // zero is no limit
	Tail         bool // keep the last lines rather than the first
	AllMarks     bool // give every [Mark], whichever lines are read

	// Holding, if set, says that only the lines with one of these are wanted, and so many Around each. A backend may ignore that.
	Holding Needles `json:",omitempty"`
	Around  int     `json:",omitempty"`
}

// Fill sets t.Lines and t.Start to what span selects, fetching each with line.
func (t *Text) Fill(span Span, line func(n int64) string) {
	from, to := span.within(t.First, t.End, line)
	t.Lines, t.Start = slices.Grow([]string(nil), int(to-from)), from
	for n := from; n < to; n++ {
		t.Lines = append(t.Lines, line(n))
	}
}

// within returns which of the lines from first to end the span selects.
func (s Span) within(first, end int64, line func(n int64) string) (from, to int64) {
	from = min(max(s.From, first), end)
	to = max(min(s.To, end), from)
	count := int64(0)
	for size := 0; count < to-from && (s.Lines <= 0 || count < int64(s.Lines)) && (s.Bytes <= 0 || size <= s.Bytes); count++ {
		if s.Tail {
			size += len(line(to-1-count)) + 1
		} else {
			size += len(line(from+count)) + 1
		}
	}
	if s.Tail {
		return to - count, to
	}
	return from, from + count
}

// Select returns the lines of t that span selects. complete is false if some are above those that t has.
func (t Text) Select(span Span) (selected Text, complete bool) {
	span.From = max(span.From, t.First)
	from, to := span.within(t.Start, t.After(), func(n int64) string { return t.Lines[n-t.Start] })
	selected = t
	selected.Start, selected.Lines, selected.Rows = from, append([]string(nil), t.Lines[from-t.Start:to-t.Start]...), nil
	return selected, span.From >= t.Start || span.Tail && from > t.Start
}

// From returns t with its lines numbered anew, so that Lines[0] has the number start.
func (t Text) From(start int64) Text {
	shift := start - t.Start
	t.Start, t.First, t.End, t.ScreenTop, t.Marks = start, t.First+shift, t.End+shift, t.ScreenTop+shift, slices.Clone(t.Marks)
	for i := range t.Marks {
		t.Marks[i].Line += shift
	}
	return t
}

// After returns the number of the line that follows t.Lines.
func (t Text) After() int64 { return t.Start + int64(len(t.Lines)) }

// Line returns the line with a number, or "" if that is not among t.Lines.
func (t Text) Line(n int64) string {
	if n < t.Start || n >= t.After() {
		return ""
	}
	return t.Lines[n-t.Start]
}

// Last returns the last of t.Lines, or "" if there are none.
func (t Text) Last() string {
	if len(t.Lines) == 0 {
		return ""
	}
	return t.Lines[len(t.Lines)-1]
}

// Snapshot makes a Text from a dump of scrollback and screen, in which wrapped
// rows are joined and every row of the screen is present, blank or not.
func Snapshot(info Info, dump string, columns, rows int) Text {
	lines := strings.Split(strings.TrimSuffix(strings.ToValidUTF8(dump, "\uFFFD"), "\n"), "\n")
	for i, l := range lines {
		lines[i] = strings.TrimRight(l, " \t")
	}
	top := len(lines)
	for left := rows; top > 0 && left > 0; top-- {
		left -= RowsOf(lines[top-1], columns)
	}
	end := len(lines)
	for end > 0 && lines[end-1] == "" {
		end--
	}
	return Text{Info: info, Lines: lines[:end], End: int64(end), ScreenTop: int64(min(top, end)), Columns: columns, Height: rows}
}

// widths ignores the locale, which an MCP client may or may not pass on.
var widths = runewidth.Condition{StrictEmojiNeutral: true}

// tabWidth is the usual distance between tab stops.
const tabWidth = 8

// nextTabStop returns the column to which a tab moves the cursor.
func nextTabStop(column int) int { return column + tabWidth - column%tabWidth }

// Width returns the number of columns that the start of a line takes.
func Width(s string) (width int) {
	for {
		before, after, hasTab := strings.Cut(s, "\t")
		if width += widths.StringWidth(before); !hasTab {
			return width
		}
		width, s = nextTabStop(width), after
	}
}

// Offset returns how many bytes of a line fit in width columns. If they all do, beyond is the number of columns left over.
func Offset(line string, width int) (offset, beyond int) {
	column := 0
	for i, r := range line {
		next := column + RuneWidth(r)
		if r == '\t' {
			next = nextTabStop(column)
		}
		if next > width {
			return i, 0
		}
		column = next
	}
	return len(line), width - column
}

// AsShown returns a line as the eye sees it: with spaces for its tabs, and none at its end.
func AsShown(line string) string {
	line = strings.TrimRight(line, " \t")
	if !strings.Contains(line, "\t") {
		return line
	}
	var shown strings.Builder
	for piece := range strings.SplitSeq(line, "\t") {
		width := Width(piece)
		shown.WriteString(piece)
		shown.WriteString(strings.Repeat(" ", nextTabStop(width)-width))
	}
	return strings.TrimRight(shown.String(), " ")
}

// RowsOf returns the number of rows that a line takes.
func RowsOf(line string, columns int) int { return 1 + (max(Width(line), 1)-1)/max(columns, 1) }

// RuneWidth returns the number of columns that r takes.
func RuneWidth(r rune) int { return widths.RuneWidth(r) }

// WithoutRightPrompt returns a prompt's line without any right-hand prompt, such as
// zsh's RPROMPT. That is taken to be what follows a gap and reaches the margin.
func WithoutRightPrompt(line string, columns int) string {
	const slack = 4
	if gap := strings.LastIndex(line, "   "); gap >= 0 && Width(line) >= columns-slack && Width(line) <= columns {
		return strings.TrimRight(line[:gap], " ")
	}
	return line
}

// FillsRow reports whether a line ends at the margin, and so may run on in the next.
func FillsRow(line string, columns int) bool {
	mayBeWide := len(line) >= columns || len(line)+(tabWidth-1)*strings.Count(line, "\t") >= columns
	return columns > 0 && mayBeWide && Width(line)%columns == 0
}

// JoinRows returns lines as one text, in which those that fill a row run on into
// the next, and where in it each line starts.
func JoinRows(lines []string, columns int) (text string, starts []int) {
	var b strings.Builder
	starts = make([]int, len(lines))
	for i, line := range lines {
		starts[i] = b.Len()
		b.WriteString(line)
		if !FillsRow(line, columns) {
			b.WriteByte('\n')
		}
	}
	return b.String(), starts
}
