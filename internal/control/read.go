package control

import (
	"cmp"
	"context"

	"termpilot/internal/output"
	"termpilot/internal/problem"
	"termpilot/internal/session"
	"termpilot/internal/session/commands"
	"termpilot/internal/session/seen"
	"termpilot/terminal"
)

// ReadRequest selects a terminal's text.
type ReadRequest struct {
	Terminal string // an id or a name
	Lines    int    // zero is no limit
	Skip     int
	Since    string
	Screen   bool
	Command  string // an id on the terminal's record, or "last"
	Match    string // if set, only the lines that match it
	MaxBytes int
}

// Reading is the result of [Controller.Read].
type Reading struct {
	Terminal  string         `json:"terminal"`
	Text      string         `json:"text"`
	State     terminal.State `json:"state"`
	ExitCode  *int           `json:"exit_code,omitempty"`
	By        string         `json:"by,omitempty"`
	Cursor    string         `json:"cursor"`
	Truncated bool           `json:"truncated"`
	Missed    bool           `json:"missed"`
	Redacted  int            `json:"redacted,omitempty"`
	Note      string         `json:"note,omitempty"`
	output.View

	Lines     int  `json:"-"` // in Text
	Continues bool `json:"-"` // Text starts partway through a line
}

// Read returns a terminal's last lines, those after a cursor, its screen, or one command's output.
func (c *Controller) Read(ctx context.Context, r ReadRequest) (Reading, error) {
	return reading(ctx, c, func(ctx context.Context, cl *call) (_ Reading, err error) {
		r.MaxBytes, err = byteLimit(r.MaxBytes)
		since, skip, screen := problem.Argument("since"), problem.Argument("skip"), problem.Argument("screen")
		switch {
		case err != nil:
			return Reading{}, err
		case r.Lines < 0 || r.Skip < 0:
			return Reading{}, invalid("%s and %s must not be negative", problem.Argument("lines"), skip)
		case r.Screen && r.Since != "", r.Skip > 0 && (r.Screen || r.Since != ""):
			return Reading{}, invalid("give only one of %s, %s and %s", since, skip, screen)
		case r.Command != "" && (r.Screen || r.Since != "" || r.Skip > 0):
			return Reading{}, invalid("%s cannot go with %s, %s or %s", problem.Argument("command"), since, skip, screen)
		}
		match, err := compile("match", r.Match)
		if err != nil {
			return Reading{}, err
		}
		s, err := cl.guard.Find(ctx, r.Terminal)
		if err != nil {
			return Reading{}, err
		}
		seen.Mark(s)
		if r.Command != "" {
			return cl.readCommand(ctx, s, r.Command, output.Shape{MaxBytes: r.MaxBytes, Match: match})
		}
		return cl.read(ctx, s, r, match)
	})
}

// Describe returns a terminal with the last maxBytes of its text.
func (c *Controller) Describe(ctx context.Context, ref string, maxBytes int) (t Terminal, r Reading, err error) {
	r, err = reading(ctx, c, func(ctx context.Context, cl *call) (Reading, error) {
		s, err := cl.guard.Find(ctx, ref)
		if err != nil {
			return Reading{}, err
		}
		t = cl.describe(ctx, s)[0]
		seen.Mark(s)
		return cl.read(ctx, s, ReadRequest{MaxBytes: maxBytes}, nil)
	})
	return t, r, err
}

// Lengths returns the number of lines that each terminal holds, by id.
func (c *Controller) Lengths(ctx context.Context) (map[string]int, error) {
	return reading(ctx, c, func(ctx context.Context, cl *call) (map[string]int, error) {
		lengths := map[string]int{}
		for _, s := range session.Sessions(cl.guard.ReadAll(ctx)) {
			lengths[s.ID] = int(s.Text().End - s.Text().First)
		}
		return lengths, nil
	})
}

func (cl *call) read(ctx context.Context, s *session.Session, r ReadRequest, match *output.Pattern) (_ Reading, err error) {
	var (
		e              output.Excerpt
		ifCut, restart problem.Note
	)
	size, raise := output.Size{Lines: r.Lines, Bytes: r.MaxBytes, Match: match}, problem.Say("raise %s", problem.Argument("max_bytes"))
	switch t := s.Source.Transcript(); {
	case r.Since != "":
		e, restart, err = commands.Since(ctx, s, r.Since, size)
		ifCut = problem.Remark("There is more.").Then(problem.ReadOn)
	case r.Screen:
		e, err = t.Screen(ctx, output.Size{Bytes: r.MaxBytes, Match: match})
		ifCut = problem.Remark("The top of the screen was cut.").Then(raise)
	case match != nil:
		e, err = t.Last(ctx, r.Skip, size)
		ifCut = problem.Remark("Earlier lines match too.").Then(raise, problem.Search)
	default:
		e, err = t.Last(ctx, r.Skip, size)
		ifCut = problem.Remark("Cut to the last %d bytes.", r.MaxBytes).
			Then(raise, problem.Say("read what comes before with %s=%d", problem.Argument("skip"), r.Skip+e.Lines))
	}
	if !s.Record.Reported.IsZero() { // the caller is still collecting a scratch terminal's output
		s.Record.PostponeExpiry()
	}
	if r.Skip == 0 && (!e.Cut || r.Since == "") { // the cursor is at the end of the text
		e.Cursor = output.WithCommand(e.Cursor, commands.Running(s))
	}
	gaps := s.Info().Gaps
	text, secrets := e.Text()
	var view output.View
	if r.Screen && match == nil && err == nil {
		view, err = s.Source.Transcript().View(ctx, output.Position{}, text)
	}
	return Reading{
		View:     view,
		Terminal: s.ID, Text: text, State: s.State(), Cursor: cmp.Or(e.Cursor, r.Since), Lines: e.Lines, Continues: e.Partial,
		Truncated: e.Cut, Missed: e.Missed || gaps != "", Redacted: secrets,
		Note: cl.caller.Words.Notes(restart, ifCut.If(e.Cut), missedNote.If(e.Missed), problem.Remark("%s", gaps), MaskedNote(secrets)),
	}, err
}
