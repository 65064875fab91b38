package control

import (
	"cmp"
	"context"

	"termpilot/internal/problem"
	"termpilot/internal/transcript"
	"termpilot/terminal"
)

// ReadRequest selects a terminal's text.
type ReadRequest struct {
	Terminal string // an id or a name
	Lines    int    // zero is no limit
	Skip     int
	Since    string
	Screen   bool
	MaxBytes int
}

// Reading is the result of [Controller.Read].
type Reading struct {
	Terminal  string         `json:"terminal"`
	Text      string         `json:"text"`
	State     terminal.State `json:"state"`
	Cursor    string         `json:"cursor"`
	Truncated bool           `json:"truncated"`
	Missed    bool           `json:"missed"`
	Redacted  int            `json:"redacted,omitempty"`
	Note      string         `json:"note,omitempty"`

	Lines     int  `json:"-"` // in Text
	Continues bool `json:"-"` // Text starts partway through a line
}

const missedNote = "The terminal no longer has some of this text."

// Read returns a terminal's last lines, those after a cursor, or its screen.
func (c *Controller) Read(ctx context.Context, r ReadRequest) (Reading, error) {
	return guarded(ctx, c, nil, func(ctx context.Context, k *call) (Reading, error) {
		limit, err := byteLimit(r.MaxBytes)
		switch {
		case err != nil:
			return Reading{}, err
		case r.Lines < 0 || r.Skip < 0:
			return Reading{}, refuse("lines and skip must not be negative")
		case r.Screen && r.Since != "", r.Skip > 0 && (r.Screen || r.Since != ""):
			return Reading{}, refuse("give only one of since, skip and screen")
		}
		v, err := k.find(ctx, r.Terminal)
		if err != nil {
			return Reading{}, err
		}
		return v.reading(ctx, r, limit)
	})
}

// Describe returns a terminal with the last maxBytes of its text.
func (c *Controller) Describe(ctx context.Context, ref string, maxBytes int) (t Terminal, r Reading, err error) {
	r, err = guarded(ctx, c, nil, func(ctx context.Context, k *call) (Reading, error) {
		v, err := k.find(ctx, ref)
		if err != nil {
			return Reading{}, err
		}
		k.findDirs(ctx, v)
		t = v.describe(ctx)
		return v.reading(ctx, ReadRequest{}, maxBytes)
	})
	return t, r, err
}

// Lengths returns the number of lines that each terminal holds, by id.
func (c *Controller) Lengths(ctx context.Context) (map[string]int, error) {
	return guarded(ctx, c, nil, func(ctx context.Context, k *call) (map[string]int, error) {
		views, _ := k.lookEverywhere(ctx)
		lengths := map[string]int{}
		for _, v := range views {
			lengths[v.id] = int(v.text.End - v.text.First)
		}
		return lengths, nil
	})
}

func (v *view) reading(ctx context.Context, r ReadRequest, limit int) (Reading, error) {
	var (
		e    transcript.Excerpt
		err  error
		rest problem.Note
	)
	size, maxBytes := transcript.Size{Lines: r.Lines, Bytes: limit}, problem.Say("raise %s", problem.Argument("max_bytes"))
	switch t := v.transcript(); {
	case r.Since != "":
		e, err = t.Since(ctx, r.Since, size)
		rest = problem.Remark("There is more.").Then(problem.ReadOn)
	case r.Screen:
		e, err = t.Screen(ctx, limit)
		rest = problem.Remark("The top of the screen was cut.").Then(maxBytes)
	default:
		e, err = t.Last(ctx, r.Skip, size)
		rest = problem.Remark("Cut to the last %d bytes.", limit).Then(maxBytes, problem.Say("read what comes before with %s=%d", problem.Argument("skip"), r.Skip+e.Lines))
	}
	if !v.record.Reported.IsZero() {
		v.postponeExpiry()
	}
	out := Reading{
		Terminal: v.id, State: v.state(), Cursor: cmp.Or(e.Cursor, r.Since), Truncated: e.Cut, Missed: e.Missed || v.text.Info.Gaps != "",
		Lines: e.Lines, Continues: e.Partial,
	}
	out.Text, out.Redacted = e.Text()
	out.Note = notes(when(e.Cut, v.say(rest)), when(e.Missed, missedNote), v.text.Info.Gaps)
	return out, err
}

func when(condition bool, note string) string {
	if condition {
		return note
	}
	return ""
}

// notes joins the sentences that are not empty.
func notes(sentences ...string) (joined string) {
	for _, s := range sentences {
		joined += when(joined != "" && s != "", " ") + s
	}
	return joined
}
