package transcript

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"termpilot/internal/store"
	"termpilot/terminal"
)

// pageBytes is how much text is matched at a time.
const pageBytes = 512 << 10

// ErrTooSlow means that there was no time to try a pattern on all the text.
var ErrTooSlow = errors.New("the pattern is too slow")

// A Scanner looks for a pattern in a program's output as that grows. It passes over
// the lines that the program did not print: the echo of its input, and the markers.
type Scanner struct {
	Pattern *Pattern
	Nonce   string       // of the command, if it has markers
	Input   *store.Typed // the input last sent to the program, if any
	// Resumed is set if an earlier call returned the text up to the place where the scan starts. A match
	// may then begin before that place, on its line, as long as it is the new text that completes it.
	Resumed bool

	done Position // the pattern is not in the text before this
}

// SkipTo makes the next scan start no earlier than a line.
func (s *Scanner) SkipTo(line int64) { s.done = Position{Line: line} }

// Scan reports whether the pattern is in the text from start onwards. It does not try again the
// lines that can no longer change. If it is still matching at giveUp, it fails with [ErrTooSlow].
func (s *Scanner) Scan(ctx context.Context, t Transcript, start Position, giveUp time.Time) (found bool, err error) {
	matching, cancel := context.WithDeadline(ctx, giveUp)
	defer cancel()
	from := Later(start, s.done)
	if s.Input != nil {
		site, err := t.FindEcho(ctx, *s.Input)
		if err != nil {
			return false, err
		}
		from = Later(from, site.After)
	}
	for from, _ = t.skipWiped(from); from.Line < t.Recent.End; {
		page, skipped, err := t.linesFrom(ctx, from, terminal.Span{To: terminal.Latest, Bytes: pageBytes})
		switch {
		case err != nil || len(page.Lines) == 0:
			return false, err
		case s.Pattern.matches(matching, strings.Join(s.programsLines(page), "\n")):
			return true, nil
		case s.Resumed && from == start && skipped != "" && !s.Pattern.matches(matching, skipped) && s.Pattern.matches(matching, skipped+page.Lines[0]):
			return true, nil
		case ctx.Err() != nil:
			return false, ctx.Err()
		case matching.Err() != nil:
			return false, ErrTooSlow
		}
		from = Position{Line: lineAfter(page)}
		s.SkipTo(min(from.Line, t.Recent.ScreenTop) - 1) // the screen may yet be redrawn
	}
	return false, nil
}

// programsLines returns a page's lines without the echo of the input's later lines, and without the end marker.
func (s *Scanner) programsLines(page terminal.Text) []string {
	lines := page.Lines
	if s.Input != nil && len(s.Input.Echoes) > 1 {
		lines = withoutEchoes(lines, s.Input.Echoes[1:])
	}
	end, _, ended := FindEnd(page, s.Nonce)
	if !ended {
		return lines
	}
	// What follows the marker is kept, since a background job may have printed it.
	i := min(max(end-page.Start, 0), int64(len(lines)))
	after := slices.DeleteFunc(slices.Clone(lines[i:]), func(line string) bool { return strings.Contains(line, s.Nonce) })
	return slices.Concat(lines[:i], after)
}
