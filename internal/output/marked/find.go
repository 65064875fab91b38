// Package marked gives output from the very bytes that programs print. The shell's hook prints an
// invisible mark before and after each command, so the output is simply what lies between the two.
//
// A [Terminal] is one whose backend sees every byte. A [Recording] has the bytes of one command in any other.
package marked

import (
	"context"

	"termpilot/internal/output"
	"termpilot/internal/shell"
	"termpilot/terminal"
)

// A finder is an [output.Finder] that goes by marks. It leaves a command that lacks them to another finder.
type finder struct{ unmarked output.Finder }

// Find implements [output.Finder].
func (f finder) Find(ctx context.Context, t output.Transcript, id string, h output.History) (output.Site, error) {
	t, err := withMarkOf(ctx, t, id)
	if site, ok := output.BetweenMarkers(t.Recent, id, h.IsRunning(id)); ok || err != nil {
		return site, err
	}
	return f.unmarked.Find(ctx, t, id, h)
}

// FindStart implements [output.Finder].
func (f finder) FindStart(ctx context.Context, t output.Transcript, c output.Command) (_ output.Start, err error) {
	if c.Run.Markers == shell.Invisible && (c.IsOver || c.Run.Unsettled) { // otherwise the mark may be yet to come
		t, err = withMarkOf(ctx, t, c.ID)
	}
	if line, found := output.FindStart(t.Recent, c.Run.Nonce); found || err != nil {
		return output.Start{Position: output.Position{Line: line}, IsFinal: found}, err
	}
	return f.unmarked.FindStart(ctx, t, c)
}

// FindEnd implements [output.Finder].
func (f finder) FindEnd(ctx context.Context, t output.Transcript, c output.Command) (output.Site, error) {
	if line, _, found := output.FindEnd(t.Recent, c.EndMarker); found {
		return output.Site{To: line, Found: true}, nil
	}
	return f.unmarked.FindEnd(ctx, t, c)
}

// withMarkOf returns a transcript that has a command's start mark, if there is one. A read gives only the marks near its lines.
func withMarkOf(ctx context.Context, t output.Transcript, id string) (output.Transcript, error) {
	if _, found := output.FindStart(t.Recent, id); found {
		return t, nil
	}
	all, err := t.Fetch(ctx, terminal.Span{AllMarks: true})
	t.Recent.Marks = all.Marks
	return t, err
}
