package marked

import (
	"context"
	"slices"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/output"
	"termpilot/internal/poll"
	"termpilot/terminal"
)

// A Recording is the [output.Source] for one command whose bytes a backend has tapped. It ends with the command's end mark.
type Recording struct {
	finder
	env      output.Env
	tape     terminal.Recording
	terminal output.Terminal
}

// OpenRecording returns the source for a recording of a terminal, and puts off its expiry.
func OpenRecording(tape terminal.Recording, of output.Terminal, env output.Env) *Recording {
	tape.ExtendExpiry()
	return &Recording{finder{unfinished{}}, env, tape, of}
}

// Transcript implements [output.Source]. A recording is in memory, so its text is always up to date.
func (r *Recording) Transcript() output.Transcript {
	recent, t := output.Recent, r.env.NewTranscript()
	recent.AllMarks = true
	t.Command, t.Recent, t.HasMarks, t.AtPrompt = r.tape.Nonce(), r.tape.Text(recent), true, false
	t.OnlyMarkersOf = []string{t.Command}
	t.Fetch = func(_ context.Context, span terminal.Span) (terminal.Text, error) { return r.tape.Text(span), nil }
	return t
}

// Has implements [output.Source]. A recording is of no use once the terminal has another size, since programs draw for that.
func (r *Recording) Has(c output.Command) bool {
	hasStopped := terminal.IsDone(r.tape) // first, so that the text is then all that there will be
	text, now := r.tape.Text(terminal.Span{AllMarks: true}), r.terminal.Text()
	_, started := output.FindStart(text, r.tape.Nonce())
	_, _, ended := output.FindEnd(text, c.EndMarker)
	switch {
	case text.Columns != now.Columns || text.Height != now.Height:
		return false
	case started && ended:
		return true
	case c.IsOver || hasStopped:
		return false
	}
	return started || c.MayYetStart || c.Run != nil && time.Since(c.Run.At) < detect.EchoLimit
}

// Wait implements [output.Source]. It also keeps the recording from expiring.
func (r *Recording) Wait(ctx context.Context, d time.Duration) error {
	if r.tape.ExtendExpiry(); d < time.Millisecond || terminal.IsDone(r.tape) {
		return r.env.Pause(ctx, d)
	}
	select {
	case <-r.tape.Done():
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}

// LastOutput implements [output.Source].
func (r *Recording) LastOutput() (at time.Time, isNotified bool) {
	if at, isNotified = r.terminal.LastOutput(); terminal.IsDone(r.tape) {
		return at, isNotified
	}
	if recorded := r.tape.LastOutput(); recorded.After(at) {
		at = recorded
	}
	return at, true
}

// Lags implements [output.Source]. The bytes come by way of another process, so they may arrive after the terminal has drawn them.
func (r *Recording) Lags(input time.Time) bool {
	if terminal.IsDone(r.tape) {
		return false // the terminal's own text will be used
	}
	hasGrown, recorded := r.tape.LastOutput().After(input), r.tape.Text(output.Recent)
	start, hasStarted := output.FindStart(recorded, r.tape.Nonce())
	return !hasGrown || !hasStarted || !endAlike(recorded, r.terminal.Text(), max(start, recorded.ScreenTop+1))
}

// endAlike reports whether two texts with styles show the same, from a line of the first to their ends.
func endAlike(a, b terminal.Text, from int64) bool {
	lines := a.End - max(from, a.Start, b.Start-b.End+a.End)
	for up := int64(1); up <= lines; up++ {
		if terminal.AsShown(a.Line(a.End-up)) != terminal.AsShown(b.Line(b.End-up)) {
			return false
		}
	}
	caretAndSelected := func(t terminal.Text) (pieces []terminal.Piece) {
		for _, p := range append([]terminal.Piece{t.Look.Caret}, t.Look.Selected...) {
			if p.Line += int(t.ScreenTop - t.End); int64(-p.Line) <= lines { // it now counts from the end
				pieces = append(pieces, p)
			}
		}
		return pieces
	}
	return a.Look != nil && b.Look != nil && slices.Equal(caretAndSelected(a), caretAndSelected(b))
}

// Finish implements [output.Source]. It stops the recording, so that the terminal's next command can have one.
func (r *Recording) Finish() { r.tape.Stop() }

// CatchUp implements [output.Source]. The recording is finished afterwards.
func (r *Recording) CatchUp(ctx context.Context, endMarker string, deadline time.Time) error {
	defer r.Finish()
	began := time.Now()
	pause := func(ctx context.Context, waited time.Duration) error {
		return r.env.Pause(ctx, detect.PollInterval(waited))
	}
	_, err := poll.Until(ctx, max(time.Until(deadline), detect.EndMarkerLimit), pause, func() bool {
		_, _, found := output.FindEnd(r.tape.Text(terminal.Span{}), endMarker)
		hasStalled := min(time.Since(began), time.Since(r.tape.LastOutput())) >= detect.EndMarkerLimit
		return found || endMarker == "" || terminal.IsDone(r.tape) || hasStalled
	})
	return err
}

// CursorAfter implements [output.Source]. Once the command is over, what follows is in the terminal's text, and so is the cursor.
func (r *Recording) CursorAfter(ctx context.Context, t output.Transcript, c output.Command, site output.Site) (_ string, err error) {
	if !c.IsOver {
		return t.EndCursor(ctx)
	}
	if t = r.terminal.Transcript(); c.HasSuccessor {
		if site, err = r.terminal.Find(ctx, t, c.ID, c.History()); err != nil {
			return "", err
		}
	}
	return r.terminal.CursorAfter(ctx, t, c, site)
}

// unfinished is the [output.Finder] for a recording that has yet to get one of its marks.
type unfinished struct{}

func (unfinished) Find(_ context.Context, t output.Transcript, id string, _ output.History) (output.Site, error) {
	site, started := output.BetweenMarkers(t.Recent, id, true)
	site.Found = started
	return site, nil
}

func (unfinished) FindStart(_ context.Context, t output.Transcript, _ output.Command) (output.Start, error) {
	return output.Start{Position: output.Position{Line: t.Recent.End}}, nil
}

func (unfinished) FindEnd(context.Context, output.Transcript, output.Command) (output.Site, error) {
	return output.Site{}, nil
}
