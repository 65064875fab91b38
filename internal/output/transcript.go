package output

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"termpilot/internal/detect"
	"termpilot/internal/output/redact"
	"termpilot/internal/problem"
	"termpilot/terminal"
)

// A Transcript is a source's text at one moment.
type Transcript struct {
	Terminal string // its id
	// Command is set if the text has only the output of the command with that id, and so has line numbers of its own.
	Command string
	// Recent is the latest read, unmasked. It holds the last lines, or all of them.
	Recent terminal.Text
	// Fetch reads lines that are older than those in Recent.
	Fetch   func(context.Context, terminal.Span) (terminal.Text, error)
	Losses  Losses
	Screens Screens
	Redact  bool // mask secrets
	// HasMarks is set if a shell's invisible marks show in the text, as [terminal.Text.Marks].
	HasMarks bool
	// OnlyMarkersOf, if set, has the names in all the markers that can be in the text. Anything else only looks like one.
	OnlyMarkersOf []string

	// AtPrompt is set if a shell is reading a line, so that dim text at the cursor is only its suggestion.
	AtPrompt bool
	// EmptyPrompts are the [detect.Screen.EmptyPrompts] of the terminal.
	EmptyPrompts []uint32
	// PromptHeight, if set, is how many lines the shell has been seen to print between an output and the line that is typed on.
	PromptHeight *int
	// CoveredFrom, if set, is the first line that no caller has had, because a full-screen program covers it.
	CoveredFrom int64

	outputEnd Position // see [Transcript.EndingAt]
}

// Losses are what a source has been unable to keep track of. The zero value has none.
type Losses struct {
	// MainScreen is set while a full-screen program's lines have taken the numbers of the
	// main screen's, which cannot be read meanwhile. MainEnd is where those ended, or zero.
	MainScreen bool
	MainEnd    int64
	// LineCount is set if a gap in the line numbers does not tell how many lines have gone.
	LineCount bool
	// NewLines is set if some new lines may have been taken for old ones, because the text repeated itself.
	NewLines bool
	// When the screen was last wiped, as by `clear`, its first line had the number WipedFrom. WipedTo is that of the next one written.
	WipedFrom, WipedTo int64
}

// skipWiped moves a position that was on a screen which has since been wiped to what
// was written next. Reading on from where it was would take in all the scrollback.
func (t Transcript) skipWiped(p Position) (_ Position, moved bool) {
	if l := t.Losses; l.WipedFrom <= p.Line && p.Line < t.Recent.First && l.WipedTo > t.Recent.First {
		return Position{Line: l.WipedTo}, true
	}
	return p, false
}

// Look returns the end of the text, for judging what its last line is.
func (t Transcript) Look() detect.Screen {
	return detect.Screen{Text: t.Recent, EmptyPrompts: t.EmptyPrompts}
}

// EndingAt returns the transcript to cut the output at a site from. It lacks any prompt that shares the output's last line.
func (t Transcript) EndingAt(site Site) Transcript {
	t.outputEnd = Position{site.To - 1, site.ToColumn}
	return t
}

// HasLostText reports whether there may have been older text than the terminal now holds.
func (t Transcript) HasLostText() bool {
	// Lines that were read by rows need not start at zero.
	return t.Recent.Clipped || t.Recent.Rows == nil && t.Recent.First > 0
}

// unmasked returns the lines that span selects, as the terminal shows them. It fetches them only if Recent lacks some.
func (t Transcript) unmasked(ctx context.Context, span terminal.Span) (terminal.Text, error) {
	if why := t.Recent.Unreadable; why != "" {
		return t.Recent, problem.Wrap("%s: %s", problem.ID(t.Terminal), why)
	}
	span.To = min(span.To, t.Recent.End)
	text, complete := t.Recent.Select(span)
	if !complete {
		fetched, err := t.Fetch(ctx, span)
		if err != nil {
			return fetched, err
		}
		if fetched.First > t.Recent.Start { // a flood has pushed out all that Recent lacks, and more
			text.First = t.Recent.Start
		} else {
			text = t.asOfRecent(fetched)
		}
	}
	if t.AtPrompt {
		text = withoutSuggestion(text)
	}
	return text, nil
}

// asOfRecent returns a later read with Recent's own version of the lines that both have, so that all text is of one moment.
func (t Transcript) asOfRecent(text terminal.Text) terminal.Text {
	if shared := t.Recent.Start - text.Start; shared >= 0 && shared < int64(len(text.Lines)) {
		copy(text.Lines[shared:], t.Recent.Lines)
	}
	text.ScreenTop, text.Look = t.Recent.ScreenTop, t.Recent.Look
	return text
}

// lines returns the lines that span selects, with their secrets overwritten by [redact.Mask], and no markers.
// All text that leaves this package comes from here.
func (t Transcript) lines(ctx context.Context, span terminal.Span) (terminal.Text, error) {
	if !t.Redact {
		text, err := t.unmasked(ctx, span)
		text.Lines = t.hideMarkers(text.Lines)
		return text, err
	}
	// A secret can start above the lines asked for, or be known only by what follows them.
	text, above, below, err := t.withMargins(ctx, span)
	if err != nil || len(text.Lines) == 0 {
		return text, err
	}
	end := text.After()
	if lacksContext(above, text.Lines[0], text.Start-text.First, text.Columns) {
		above, err = t.neighbours(ctx, terminal.Span{To: text.Start, Tail: true})
	}
	if err == nil && lacksContext(below, text.Last(), t.Recent.End-end, text.Columns) {
		below, err = t.neighbours(ctx, terminal.Span{From: end, To: terminal.Latest})
	}
	masked := redact.Mask(t.hideMarkers(slices.Concat(above, text.Lines, below)), text.Columns)
	text.Lines = masked[len(above) : len(masked)-len(below)]
	return text, err
}

// withMargins returns the lines that span selects, unmasked, and up to [redact.Margin] lines on each side.
// It reads them all at once, since a read costs far more than a few lines do.
func (t Transcript) withMargins(ctx context.Context, span terminal.Span) (text terminal.Text, above, below []string, err error) {
	span.To = min(span.To, t.Recent.End)
	wide, err := t.unmasked(ctx, t.widen(span))
	if err != nil {
		return terminal.Text{}, nil, nil, err
	}
	text, complete := wide.Select(span)
	if !complete || !span.Tail && text.After() == wide.After() && wide.After() < span.To { // long lines have used up the room
		text, err = t.unmasked(ctx, span)
		return text, nil, nil, err
	}
	above, below = wide.Lines[:text.Start-wide.Start], wide.Lines[text.After()-wide.Start:]
	return text, above[max(len(above)-redact.Margin, 0):], below[:min(len(below), redact.Margin)], nil
}

// widen adds [redact.Margin] lines to each side of span, as far as they are of a usual length.
func (t Transcript) widen(span terminal.Span) terminal.Span {
	const marginBytes = 4 << 10
	if text, complete := t.Recent.Select(span); complete { // then no more need be fetched than the margin itself
		span = terminal.Span{From: text.Start, To: text.After(), Tail: true, AllMarks: span.AllMarks}
	}
	span.From, span.To = span.From-redact.Margin, span.To+redact.Margin
	if span.Lines > 0 {
		span.Lines += 2 * redact.Margin
	}
	span.Bytes = cmp.Or(span.Bytes, pageBytes) + marginBytes // there must be a limit, since the lines around it may be huge
	return span
}

// contextBytes is the most that is read on each side of some lines in order to mask them, bar the line that crosses it.
const contextBytes = 64 << 10

// lacksContext reports whether more than margin is needed to mask the line next to it, edge.
// held is how many lines the terminal has on that side.
func lacksContext(margin []string, edge string, held int64, columns int) bool {
	size := 0
	for _, line := range margin {
		size += len(line)
	}
	isShort := len(margin) < redact.Margin
	return int64(len(margin)) < held && size < contextBytes && (isShort || redact.NeedsContext(append([]string{edge}, margin...), columns))
}

// neighbours returns as many lines of span as can ever be needed to mask the line next to them.
func (t Transcript) neighbours(ctx context.Context, span terminal.Span) ([]string, error) {
	span.Lines, span.Bytes = redact.WideMargin, contextBytes
	text, err := t.unmasked(ctx, span)
	return text.Lines, err
}

// shownLines returns the masked lines that span selects, and does not count markers towards span.Lines.
func (t Transcript) shownLines(ctx context.Context, span terminal.Span) (terminal.Text, error) {
	for wanted := span.Lines; ; {
		text, err := t.lines(ctx, span)
		lacking := wanted - countShown(text.Lines)
		if err != nil || lacking <= 0 || len(text.Lines) < span.Lines {
			return text, err
		}
		span.Lines += lacking
	}
}

// linesFrom returns the masked lines from a position, which may be partway through a line. skipped is the
// start of that line, up to the position. If only white space follows the position on its line, the line is left out.
func (t Transcript) linesFrom(ctx context.Context, from Position, span terminal.Span) (text terminal.Text, skipped string, err error) {
	span.From = from.Line
	if from.Column > 0 {
		span.Bytes += from.Column
		if span.Lines > 0 && !span.Tail {
			span.Lines++
		}
	}
	text, err = t.shownLines(ctx, span)
	if end := t.outputEnd; end.Column > 0 && text.Start <= end.Line && end.Line < text.After() {
		text.Lines = slices.Clone(text.Lines)
		text.Lines[end.Line-text.Start] = Head(text.Lines[end.Line-text.Start], end.Column)
	}
	if err != nil || from.Column == 0 || text.Start != from.Line || len(text.Lines) == 0 {
		return text, "", err
	}
	skipped = Head(text.Lines[0], from.Column)
	if strings.Trim(text.Lines[0][len(skipped):], " \t") == "" {
		text.Start, text.Lines = text.Start+1, text.Lines[1:]
		return text, "", nil
	}
	text.Lines = append([]string{text.Lines[0][len(skipped):]}, text.Lines[1:]...)
	return text, skipped, nil
}

// lastLine returns the number of the last of text.Lines or, if there are none, of the line where they would start.
func lastLine(text terminal.Text) int64 { return max(text.After()-1, text.Start) }
