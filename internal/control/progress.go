package control

import (
	"context"
	"time"

	"termpilot/internal/problem"
	"termpilot/internal/store"
	"termpilot/internal/transcript"
)

// Progress is how far a command has got.
type Progress struct {
	Terminal      string `json:"terminal"`
	Status        Status `json:"status"`
	ExitCode      *int   `json:"exit_code,omitempty"`
	Output        string `json:"output"`
	OmittedLines  int64  `json:"omitted_lines"`
	OmittedCursor string `json:"omitted_cursor,omitempty"`
	Missed        bool   `json:"missed"`
	Cursor        string `json:"cursor"`
	Cwd           string `json:"cwd,omitempty"`
	DurationMS    int64  `json:"duration_ms"`
	Closed        bool   `json:"closed,omitempty"`
	Redacted      int    `json:"redacted,omitempty"`
	Note          string `json:"note,omitempty"`

	CutInLine bool `json:"-"` // the tail starts partway through a line
	// IsolationNote is the part of Note that says why the command was isolated. Only the call that typed it knows.
	IsolationNote string `json:"-"`
}

// finish returns the result of a command that has reported its end. It lets the
// prompt come back first, so that the next call finds the terminal idle.
func (w *watch) finish(ctx context.Context, exitCode *int) (Progress, error) {
	if !w.run.Over {
		if err := w.awaitEnd(ctx, w.run.Nonce, w.behindRelay()); err != nil {
			return Progress{}, err
		}
	}
	if w.run.Doubtful && !w.run.Shell.Inline { // the hook reports whatever ends next, which may be the person's command
		if landing, err := w.transcript().Landing(ctx, w.run.Typed); !landing.Echoed {
			return w.progressUnless(ctx, mayNotHaveRun, err)
		}
	}
	return w.progress(ctx, verdict{status: Done, exitCode: exitCode, over: true, atPrompt: true})
}

// outputStart returns where the output begins. Until the command is over, one
// whose start has not shown has none.
func (w *watch) outputStart(ctx context.Context, over bool) (at transcript.Position, err error) {
	switch {
	case w.start != nil:
		at = *w.start
	case w.sending:
		var landing transcript.Landing
		landing, err = w.transcript().Landing(ctx, *w.sent)
		at = landing.After
		if w.hooked() { // the input may have been for the shell, before it started the command
			if line, _, ok := findMarker(w.text, w.run.Nonce, false); ok && at.Line < line {
				at = transcript.Position{Line: line}
			}
		}
	case w.run != nil:
		at, err = w.commandStart(ctx, over)
	}
	if w.since != "" && err == nil {
		var since transcript.Position // anew each time, since its line may have been redrawn
		since, err = w.transcript().Resolve(ctx, w.since)
		at = transcript.Later(at, since)
	}
	return at, err
}

func (w *watch) commandStart(ctx context.Context, over bool) (transcript.Position, error) {
	run := w.run
	landing, err := w.transcript().Landing(ctx, run.Typed)
	line, ok := landing.StartMarker(run.Nonce)
	if !ok {
		line, ok = transcript.FindStart(w.text, run.Nonce)
	}
	if ok {
		w.start = &transcript.Position{Line: line}
		return *w.start, err
	}
	marks := run.Nonce != "" && (run.Shell.Inline || run.Shell.Dialect.MarksStart())
	at, echoed := landing.After, landing.Echoed
	end, _, ended := findMarker(w.text, run.Nonce, true)
	switch {
	case marks && !over && run.Line >= w.text.First && (run.Shell.Inline || w.steady() < settleTime):
		return transcript.Position{Line: w.text.End}, err // the marker is still to come
	case echoed && !marks && at.Line+1 < w.text.End: // a marker may yet follow the first line, if that is bash's PS0
		w.start = &at
		return at, err
	case echoed:
		return at, err
	case ended && end <= run.Line: // the screen was cleared, and its lines' numbers used again
		return transcript.Position{Line: w.text.ScreenTop}, err
	}
	return transcript.Position{Line: run.Line + 1}, err
}

func (w *watch) progress(ctx context.Context, v verdict) (Progress, error) {
	if err := w.checkVisible(ctx); err != nil {
		return Progress{}, err
	}
	from, err := w.outputStart(ctx, v.over)
	if err != nil {
		return Progress{}, err
	}
	to := w.text.End
	if v.atPrompt {
		to--
	}
	if w.hooked() && (v.status != Matched || !w.outlived) {
		if end, _, ok := findMarker(w.text, w.run.Nonce, true); ok {
			to = end
		}
	}
	if w.endLine != 0 {
		to = w.endLine
	}
	if w.text.Alternate && !v.over {
		from, to = transcript.Position{Line: w.text.ScreenTop}, w.text.End
	}

	p := Progress{Terminal: w.id, Status: v.status, ExitCode: v.exitCode, DurationMS: time.Since(w.began).Milliseconds()}
	if w.run != nil && !w.run.Over && !w.sending {
		p.DurationMS = time.Since(w.run.At).Milliseconds()
	}
	out, err := w.transcript().Output(ctx, from, max(to, from.Line), w.limit)
	if err != nil {
		return Progress{}, err
	}
	p.Output, p.Redacted, p.OmittedLines, p.OmittedCursor, p.CutInLine = out.Text, out.Secrets, out.OmittedLines, out.OmittedCursor, out.CutInLine
	p.Missed = out.Missed || w.numbering.Uncertain() && !w.hooked()
	if p.Cursor, err = w.transcript().EndCursor(ctx); err != nil {
		return Progress{}, err
	}
	w.findDirs(ctx, w.view)
	if !w.status.Relay {
		p.Cwd, _ = w.redact(w.dir)
	}
	cut := when(p.OmittedCursor != "", w.say(problem.Remark("The middle was cut.").Then(problem.ReadOmitted, problem.Search)))
	gaps := when(!w.hooked(), w.text.Info.Gaps)
	if v.over && w.text.Alternate {
		gaps = "The terminal is still on its alternate screen, which keeps no scrollback, so this may be incomplete; run `tput rmcup`."
	}
	p.Note = notes(w.say(problem.Remark("%s", v.note).Then(v.next...)), cut, when(p.Missed, missedNote), gaps, w.isolationNote, w.note)
	p.IsolationNote = w.isolationNote
	p.Missed = p.Missed || gaps != ""
	return p, w.conclude(v)
}

// Gap returns the line that stands in an output for its omitted middle.
func Gap(omittedLines int64) string { return transcript.Gap(omittedLines) }

// conclude records what the caller has been told, unless a later command has taken the record.
func (w *watch) conclude(v verdict) error {
	if v.over {
		w.postponeExpiry()
	}
	if w.run == nil || w.run.Over || !v.over && v.status != Password {
		return nil
	}
	return w.update(func(r *store.Record) {
		if r.Run == nil || !r.Run.At.Equal(w.run.At) {
			return
		}
		r.Run.Over, r.Run.AskedSecret = v.over, w.text.End
		if w.mayType && v.over {
			r.Run.TextEnd = w.text.End
		}
		if v.exitCode != nil {
			r.Run.Doubtful, r.MayHaveOpenedShell = false, false
		}
		if r.Run.Shell.Inline {
			r.Run.ExitCode = v.exitCode
		}
	})
}
