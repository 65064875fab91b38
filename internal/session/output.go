package session

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/problem"
	"termpilot/internal/store"
	"termpilot/internal/transcript"
)

// A Result is how a wait ended, and what was printed.
type Result struct {
	Outcome  detect.Outcome
	ExitCode *int
	ByPerson bool // the command that it tells of was the person's
	Output   transcript.Output
	Cursor   string    // after all the text
	Dir      string    // the shell's, if it is on this machine
	Entered  time.Time // when the command was typed; zero if there is none, a caller has been told of its end before, or this call sent keys

	// Unmatched is set if there was a pattern, and all of the output was tried against it in vain.
	Unmatched bool
	// Gaps, if set, says in a sentence or two why output may be missing.
	Gaps string
	// Lost is set if the terminal was closed during the wait. Only Outcome is then known.
	Lost error
	// Isolation says why the command was isolated, if the caller did not ask for that.
	Isolation problem.Note
	Notes     []problem.Note // about the wait itself
}

// result cuts out the output, and records what the caller is being told.
func (w *Watch) result(ctx context.Context, decided detect.Result) (Result, error) {
	s, over := w.session, decided.Outcome.EndsCommand()
	// The hook's report saves looking the directory up. Hide rules go by what the system says.
	if filepath.IsAbs(w.progress.dir) && !w.progress.superseded && len(s.call.settings.Hide) == 0 {
		s.dir = w.progress.dir
	}
	if err := w.wait.CheckVisible(ctx, s); err != nil {
		return Result{}, err
	}

	r := Result{Outcome: decided.Outcome, ExitCode: decided.ExitCode, Unmatched: w.answers.Pattern == detect.Unmatched, Isolation: w.isolationNote, Notes: w.notes}
	if w.run != nil && !w.run.Told && !w.cause.SentKeys() {
		r.Entered = w.run.At
	}
	if s.text.Unreadable != "" {
		r.Gaps = s.text.Info.Gaps
	} else if err := w.addOutput(ctx, &r, decided); err != nil {
		return Result{}, err
	}
	if !s.status.Foreground.Relay {
		s.call.FindDirs(ctx, s)
		r.Dir = s.dir
	}
	if over {
		s.PostponeExpiry()
	}
	return r, errors.Join(w.recordOwnLine(decided.Outcome), w.recordTold(decided))
}

// addOutput adds to a result the output, and all that depends on it.
func (w *Watch) addOutput(ctx context.Context, r *Result, decided detect.Result) error {
	s := w.session
	from, to, err := w.outputBounds(ctx, decided)
	if err != nil {
		return err
	}
	site, err := w.addUntrackedResult(ctx, r, transcript.Site{From: from, To: to, Found: true})
	if err != nil {
		return err
	}
	if r.Output, err = s.Transcript().Output(ctx, site.From, site.To, w.wait.MaxBytes); err != nil {
		return err
	}
	r.Output.Missed = r.Output.Missed || !site.Found
	if took := w.progress.took; took != nil && r.ExitCode != nil && detect.ExitCodeIsInDoubt(*r.ExitCode, r.Output.Text, *took) {
		r.Outcome, r.ExitCode = detect.Interrupted, nil
	}
	if trackingOf(w.run) == detect.Untracked { // there are no markers to show that the output is whole
		r.Output.Missed = r.Output.Missed || s.numbering.Uncertain()
		r.Gaps = s.text.Info.Gaps
	}
	if decided.Outcome.EndsCommand() && s.text.Alternate {
		r.Gaps = "The terminal is still on its alternate screen, which keeps no scrollback, so this may be incomplete; run `tput rmcup`."
	}
	r.Cursor, err = s.Transcript().EndCursor(ctx)
	return err
}

// outputBounds returns where the output starts, and the line that follows it.
func (w *Watch) outputBounds(ctx context.Context, decided detect.Result) (from transcript.Position, to int64, err error) {
	text, over := w.session.text, decided.Outcome.EndsCommand()
	if text.Alternate && !over { // a full-screen program's output is its screen
		return transcript.Position{Line: text.ScreenTop}, text.End, nil
	}
	if p := w.progress; p.ending != detect.Reported && p.superseded { // what follows its line is another command's
		return transcript.Position{Line: text.End}, text.End, nil
	}
	from, err = w.findOutputStart(ctx, over)
	marker, _, marked := transcript.FindEnd(text, w.endMarker())
	switch {
	case w.outputEnd != 0:
		to = w.outputEnd
	case marked && !decided.PastEnd:
		to = marker
	case decided.AtPrompt:
		to = text.End - 1
	default:
		to = text.End
	}
	return from, max(to, from.Line), err
}

// nonce returns the name in the command's markers, or "" if there are none.
func (w *Watch) nonce() string {
	if w.run == nil {
		return ""
	}
	return w.run.Nonce
}

// endMarker returns the name in the marker that follows the command's output, or "" if there is none.
func (w *Watch) endMarker() string {
	if w.progress.ending != detect.Reported {
		return ""
	}
	return cmp.Or(w.progress.endMarker, w.nonce())
}

// findOutputStart returns where the output begins. over says whether the command has ended.
func (w *Watch) findOutputStart(ctx context.Context, over bool) (start transcript.Position, err error) {
	t := w.session.Transcript()
	switch {
	case w.outputStart != nil:
		start = *w.outputStart
	case w.cause.SentKeys():
		var site transcript.EchoSite
		site, err = t.FindEcho(ctx, *w.input)
		start = site.After
		// The keys may have gone to the shell, before it started the command.
		if marker, marked := transcript.FindStart(t.Recent, w.nonce()); marked {
			start = transcript.Later(start, transcript.Position{Line: marker})
		}
	case w.run != nil:
		start, err = w.findCommandStart(ctx, over)
	}
	if w.since == "" || err != nil {
		return start, err
	}
	since, err := t.Resolve(ctx, w.since) // anew each time, since its line may have been redrawn
	return transcript.Later(start, since), err
}

// findCommandStart returns the position after the command's start marker or, failing that, after its echo.
// It sets w.outputStart once that can no longer change.
func (w *Watch) findCommandStart(ctx context.Context, over bool) (transcript.Position, error) {
	run, text := w.run, w.session.text
	site, err := w.session.Transcript().FindEcho(ctx, run.Typed)
	marker, marked := site.StartMarker(run.Nonce)
	if !marked {
		marker, marked = transcript.FindStart(text, run.Nonce)
	}
	if marked {
		w.outputStart = &transcript.Position{Line: marker}
		return *w.outputStart, err
	}

	expectsMarker := run.Nonce != "" && (run.Shell.Inline || run.InJournal)
	promptIsInScrollback := run.Line >= text.First
	mayStillCome := !over && promptIsInScrollback && (run.Shell.Inline || w.waiter.ProcessStableFor() < detect.StartMarkerLimit)
	endMarker, _, ended := transcript.FindEnd(text, run.Nonce)
	switch {
	case expectsMarker && mayStillCome:
		return transcript.Position{Line: text.End}, err // so there is no output yet
	case site.Echoed:
		// bash prints its PS0 between the echo and a marker, so the start is certain only once a second line has followed.
		if !expectsMarker && site.After.Line+1 < text.End {
			w.outputStart = &site.After
		}
		return site.After, err
	case ended && endMarker <= run.Line: // the screen was cleared, and its lines' numbers used again
		return transcript.Position{Line: text.ScreenTop}, err
	}
	return transcript.Position{Line: run.Line + 1}, err
}

// tryPattern looks for the caller's pattern in the output. If that takes too long, the pattern is dropped.
func (w *Watch) tryPattern(ctx context.Context) error {
	from, err := w.findOutputStart(ctx, false)
	if err != nil {
		return err
	}
	w.scanner.Pattern, w.scanner.Nonce, w.scanner.Input, w.scanner.Resumed = w.wait.Until, w.nonce(), w.input, w.since != ""
	giveUp := time.Now().Add(max(time.Until(w.wait.Deadline), 0) + patternLimit)
	found, err := w.scanner.Scan(ctx, w.session.Transcript(), from, giveUp)
	if errors.Is(err, transcript.ErrTooSlow) {
		w.answers.Pattern = detect.NoPattern
		w.notes = append(w.notes, problem.Remark("There was no time to try %s on all of the output; give a simpler pattern, or a later %s.", problem.Argument("until"), problem.Argument("since")))
		return nil
	}
	if found {
		w.answers.Pattern = detect.Found
		w.session.readProcess() // to tell whether the last line is a prompt
	}
	return err
}

// tryPatternAfterEnd looks for the pattern in what a background job has printed since the command ended.
func (w *Watch) tryPatternAfterEnd(ctx context.Context) error {
	if err := w.readScreen(ctx, 0); err != nil {
		return err
	}
	marker, _, marked := transcript.FindEnd(w.session.text, w.nonce())
	if !marked {
		return nil
	}
	w.scanner.SkipTo(marker)
	return w.tryPattern(ctx)
}

// recordTold saves that a caller has been told of the command's end, or of its password prompt.
func (w *Watch) recordTold(decided detect.Result) error {
	over, textEnd := decided.Outcome.EndsCommand(), w.session.text.End
	worthRecording := over || decided.Outcome == detect.WantsSecret
	if w.run == nil || w.run.Told || !worthRecording {
		return nil
	}
	return w.session.update(func(r *store.Record) {
		if r.Run == nil || !r.Run.At.Equal(w.run.At) { // a later command has taken its place
			return
		}
		r.Run.Told, r.Run.ToldOfSecretAt = over, textEnd
		if w.newPrompt != 0 {
			r.Prompts = appendRecent(r.Prompts, w.newPrompt)
		}
		if over && w.cause == detect.RanCommand {
			r.Run.TextEnd = textEnd
		}
		if decided.ExitCode != nil {
			r.Run.Doubtful, r.MayHaveOpenedShell = false, false
		}
		if r.Run.Shell.Inline {
			r.Run.ExitCode = decided.ExitCode
		}
	})
}
