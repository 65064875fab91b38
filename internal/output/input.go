package output

import (
	"context"
	"strings"

	"termpilot/internal/detect"
	"termpilot/internal/state/store"
	"termpilot/terminal"
)

// This file notes where some input is typed, and later finds what has followed it.

// Fingerprint returns what is needed to find the echo of input that is about to be typed.
func (t Transcript) Fingerprint(input string) store.Typed {
	typed := store.Typed{Line: max(t.Recent.End-1, t.Recent.First), Column: len(t.Recent.Last())}
	for line := range strings.FieldsFuncSeq(input, func(r rune) bool { return r == '\r' || r == '\n' }) {
		if echo := EchoOf(line); echo.Size > 0 && len(typed.Echoes) < maxEchoes {
			typed.Echoes = append(typed.Echoes, echo)
		}
	}
	return typed
}

// WithPlace returns the record of some input for a program, with a cursor for this text, any of which the program may redraw.
func (t Transcript) WithPlace(ctx context.Context, typed store.Typed) (_ store.Typed, err error) {
	place := &typed
	if t.Command != "" {
		place = new(t.Fingerprint(""))
		place.Echoes, typed.Recorded = typed.Echoes, place
	}
	place.Cursor, err = t.EndCursor(ctx)
	return typed, err
}

// PlaceOf returns where in this text some input was typed, or nil if that is not known.
func (t Transcript) PlaceOf(typed *store.Typed) *store.Typed {
	if typed != nil && t.Command != "" {
		return typed.Recorded
	}
	return typed
}

// An InputSite is what the terminal shows where some input was typed.
type InputSite struct {
	Text   terminal.Text // the lines around it, with no secret masked
	Echoed bool
	// After follows the echo of its first line. If there is none, it is where the text ended before the input.
	After Position
}

// FindInput looks at the place where some input was typed.
func (t Transcript) FindInput(ctx context.Context, typed store.Typed) (InputSite, error) {
	span := terminal.Span{From: typed.Line - PromptLines, To: terminal.Latest, Lines: 48, Bytes: 16 << 10}
	if len(typed.Echoes) > 1 {
		span.Lines, span.Bytes = 2000, 1<<20 // behind ssh, a long command is typed as many lines
	}
	text, err := t.unmasked(ctx, span)
	site := InputSite{Text: text, After: Position{typed.Line, typed.Column}}
	if len(typed.Echoes) > 0 {
		if echo, ok := site.EchoFrom(typed.Line, typed.Echoes[0]); ok {
			site.After, site.Echoed = echo.After, true
		}
	}
	return site, err
}

// EchoFrom finds an echo that starts on a line or, since a prompt may have been drawn anew, a little below.
func (s InputSite) EchoFrom(line int64, typed store.Echo) (EchoSite, bool) {
	return FindEcho(s.Text, line, line+PromptLines+1, typed)
}

// ChangesAfter returns what has appeared since some input was typed, apart from the echo of its first line.
func (t Transcript) ChangesAfter(ctx context.Context, typed store.Typed) (Changes, error) {
	site, err := t.FindInput(ctx, typed)
	if site.Echoed {
		site.After = SkipBlankRow(site.Text, site.After)
	}
	c, hasCursor := t.ownCursor(typed.Cursor)
	if err != nil || !hasCursor {
		return Changes{From: site.After}, err
	}
	changes, err := t.ChangesSince(ctx, typed.Cursor)
	if site.Echoed && !c.alternate {
		changes.From = site.After
	}
	return changes, err
}

// EndBeforePrompt takes the site of a command's output, which ends above the prompt on the text's last line.
// It adds any output that shares that line, going by the prompt that the command was typed at.
func (t Transcript) EndBeforePrompt(ctx context.Context, site Site, run *store.Run) (Site, error) {
	typed := t.PlaceOf(&run.Typed)
	if typed == nil || site.To != t.Recent.End-1 || site.To <= typed.Line {
		return site, nil
	}
	text, err := t.unmasked(ctx, terminal.Span{From: typed.Line, To: typed.Line + 1})
	if site.ToColumn = detect.PromptColumn(t.Recent.Last(), Head(text.Line(typed.Line), typed.Column)); site.ToColumn > 0 {
		site.To++
	}
	return site, err
}
