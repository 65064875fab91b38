package output

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"termpilot/internal/state/store"
	"termpilot/terminal"
)

// How much text is matched at a time: at first, when a little may be enough, and at most.
const (
	firstPageBytes = 32 << 10
	pageBytes      = 512 << 10
)

// ErrTooSlow means that there was no time to try a pattern on all the text.
var ErrTooSlow = errors.New("there was no time to try the pattern on all of the text; give a simpler one")

// A Scanner looks for a pattern in a program's output as that grows. It passes over
// the lines that the program did not print: the echo of its input, and the markers.
type Scanner struct {
	Pattern *Pattern
	Input   *store.Typed // the input last sent to the program, if any
	// Resumed is set if an earlier call returned the text up to the place where the scan starts. A match
	// may then begin before that place, on its line, as long as it is the new text that completes it.
	Resumed bool
	// Found is the masked line on which the match begins, once there is one.
	Found string

	done Position // the pattern is not in the text before this
}

// SkipTo makes the next scan start no earlier than a position.
func (s *Scanner) SkipTo(p Position) { s.done = Later(s.done, p) }

// Scan reports whether the pattern is in some changes. It does not try again the lines
// that can no longer change. If it is still matching at giveUp, it fails with [ErrTooSlow].
func (s *Scanner) Scan(ctx context.Context, t Transcript, changes Changes, giveUp time.Time) (found bool, err error) {
	matching, cancel := context.WithDeadline(ctx, giveUp)
	defer cancel()
	start := changes.From
	if s.Input != nil {
		sinceInput, err := t.ChangesAfter(ctx, *s.Input)
		if err != nil {
			return false, err
		}
		changes = Newer(sinceInput, changes)
	}
	changes = changes.After(s.done)
	changed := slices.DeleteFunc(slices.Clone(changes.Redrawn), func(line int64) bool { return slices.Contains(changes.Moved, line) })
	redrawn, err := t.linesAt(ctx, changed)
	if err != nil || len(redrawn) > 0 && s.finds(matching, redrawn) {
		return err == nil, err
	}
	for from, _ := t.skipWiped(changes.From); from.Line < t.Recent.End; {
		page, skipped, err := t.linesFrom(ctx, from, terminal.Span{To: terminal.Latest, Bytes: pageBytes})
		switch {
		case err != nil || len(page.Lines) == 0:
			return false, err
		case s.finds(matching, page.Lines):
			return true, nil
		case s.Resumed && from == start && s.isCompleted(matching, skipped, page.Lines[0]):
			return true, nil
		case ctx.Err() != nil:
			return false, ctx.Err()
		case matching.Err() != nil:
			return false, ErrTooSlow
		}
		from = Position{Line: page.After()}
		s.done = Later(s.done, Position{Line: min(from.Line, t.Recent.ScreenTop) - 1}) // the screen may yet be redrawn
	}
	return false, nil
}

// isCompleted reports whether the pattern is not in the old start of a line, and is there once the rest has been added.
func (s *Scanner) isCompleted(ctx context.Context, old, rest string) bool {
	return old != "" && !s.Pattern.matches(ctx, old) && s.Pattern.matches(ctx, old+rest)
}

// withoutEchoes returns lines with the first that shows each of echoes left blank.
func withoutEchoes(lines []string, echoes []store.Echo) []string {
	lines = slices.Clone(lines)
	for i := 0; i < len(lines) && len(echoes) > 0; i++ {
		if EndsWith(lines[i], echoes[0]) {
			lines[i], echoes = "", echoes[1:]
		}
	}
	return lines
}

// finds tries the pattern on lines, without the markers and the echo of the input's later lines.
func (s *Scanner) finds(ctx context.Context, lines []string) bool {
	if s.Input != nil && len(s.Input.Echoes) > 1 {
		lines = withoutEchoes(lines, s.Input.Echoes[1:])
	}
	text := withoutHidden(strings.Join(lines, "\n"))
	if countShown(lines) == 0 || !s.Pattern.matches(ctx, text) {
		return false
	}
	if at := s.Pattern.find(ctx, text); at >= 0 {
		s.Found, _, _ = strings.Cut(text[strings.LastIndexByte(text[:at], '\n')+1:], "\n")
	}
	return true
}

// linesAt returns the masked lines with some numbers, which are in order and close together.
func (t Transcript) linesAt(ctx context.Context, numbers []int64) (lines []string, err error) {
	if len(numbers) == 0 {
		return nil, nil
	}
	text, err := t.lines(ctx, terminal.Span{From: numbers[0], To: numbers[len(numbers)-1] + 1})
	for i, line := range text.Lines {
		if slices.Contains(numbers, text.Start+int64(i)) {
			lines = append(lines, line)
		}
	}
	return lines, err
}
