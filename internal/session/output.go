package session

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/problem"
	"termpilot/internal/store"
	"termpilot/internal/transcript"
	"termpilot/procs"
)

// A Result is how a wait ended, and what was printed.
type Result struct {
	Outcome  detect.Outcome
	ExitCode *int
	ByPerson bool // the command that it tells of was the person's
	Output   transcript.Output
	View     transcript.View // of a program that wants keys
	Cursor   string          // after all the text
	Dir      string          // the shell's, if it is on this machine
	Took     *time.Duration  // how long the command has run, if the call was about one and that is known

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

	r := Result{Outcome: decided.Outcome, ExitCode: decided.ExitCode, Unmatched: w.answers.Pattern == detect.Unmatched, Isolation: w.isolationNote}
	if took, ok := w.took(over); ok {
		r.Took = &took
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
		s.stopRecording(w.nonce())
		s.PostponeExpiry()
	}
	r.Notes = slices.Concat(w.notes, []problem.Note{w.adviseOnCursor(ctx, r), pagerNote.If(r.Outcome.WantsKeys() && s.showsPager())})
	return r, errors.Join(w.recordOwnLine(decided.Outcome), w.recordTold(decided))
}

var pagerNote = problem.Remark("It is a pager: send q to leave it, or Space for the next page.")

func (s *Session) showsPager() bool {
	return slices.ContainsFunc(s.JobProcesses(), procs.Process.IsPager) || s.screen().ShowsPagerPrompt()
}

// addOutput adds to a result the output, and all that depends on it.
func (w *Watch) addOutput(ctx context.Context, r *Result, decided detect.Result) error {
	s, over := w.session, decided.Outcome.EndsCommand()
	if w.recording != nil && !over { // or the cursor would come before some of the output
		if err := s.ReadScreen(ctx); err != nil {
			return err
		}
	}
	t := w.source(over)
	site, news, err := w.findOutput(ctx, t, decided)
	if err != nil {
		return err
	}
	if trackingOf(w.run) == detect.Untracked {
		if site, err = w.addUntrackedResult(ctx, r, site, news); err != nil {
			return err
		}
		t, r.Gaps = s.Transcript(), s.text.Info.Gaps
	}
	if r.Output, err = w.cutOutput(ctx, t, site, decided); err != nil {
		return err
	}
	if took := w.progress.took; took != nil && r.ExitCode != nil && detect.ExitCodeIsInDoubt(*r.ExitCode, w.lastOfOutput(r.Output), *took) {
		r.Outcome, r.ExitCode = detect.Interrupted, nil
	}
	if decided.Outcome.WantsKeys() && site.To == t.Recent.End && w.wait.Match == nil && !r.Output.Folded {
		if r.View, err = t.View(ctx, site.From, r.Output.Text); err != nil {
			return err
		}
	}
	r.Gaps = cmp.Or(w.gaps(t, over), r.Gaps)
	w.notes = append(w.notes, echoNote.If(site.ByEcho))
	return w.addCursors(ctx, r, t)
}

// lastOfOutput returns some text that ends as the output does, even if a feed has taken all of that.
func (w *Watch) lastOfOutput(out transcript.Output) string {
	if out.Text == "" && w.wait.Feed != nil {
		return w.wait.Feed.LastLine
	}
	return out.Text
}

// cutOutput returns the output at a site, less what the caller's feed has taken.
func (w *Watch) cutOutput(ctx context.Context, t transcript.Transcript, site transcript.Site, decided detect.Result) (out transcript.Output, err error) {
	over := decided.Outcome.EndsCommand()
	if feed := w.wait.Feed; feed != nil && (over || !t.Recent.Alternate || t.Numbering.Exact) {
		finished := site.To
		if !over {
			finished = min(finished, transcript.FinishedLines(t.Recent))
		}
		if goesOn := decided.Outcome == detect.StillRunning || decided.Outcome == detect.MayBeAsking; !goesOn {
			err = feed.Give(ctx, t, site.From, finished, true)
		}
		site.From = feed.Rest(site.From)
	}
	shape := transcript.Shape{MaxBytes: w.wait.MaxBytes, Match: w.wait.Match, Keep: w.scanner.Found}
	if err == nil {
		out, err = t.Output(ctx, site.From, site.To, shape)
	}
	if errors.Is(err, transcript.ErrTooSlow) {
		w.notes = append(w.notes, problem.Remark("There was no time to try %s on all of the output, so it was not used.", problem.Argument("match")))
		shape.Match = nil
		out, err = t.Output(ctx, site.From, site.To, shape)
	}
	// With no marker to show that the output is whole, repeated lines may have hidden some.
	showsStart, _ := w.session.showsMarkers(w.run)
	out.Missed = out.Missed || !site.Found || !showsStart && t.Numbering.Uncertain()
	return out, err
}

// gaps says why some of a command's output may not be in a text, or is "".
func (w *Watch) gaps(t transcript.Transcript, over bool) string {
	switch {
	case !over:
	case t.Recent.Alternate:
		return "The terminal is still on its alternate screen, which keeps no scrollback, so this may be incomplete; run `tput rmcup`."
	case w.run != nil && w.run.InJournal && w.session.hookedShell().Can.Redirected:
		return "The shell's own output is redirected, so some of this command's may come late or not at all."
	case transcript.EndsInText(t.Recent, w.endMarker()):
		return "It left the cursor in text that it had printed, so the end of that line, and any below it, may be missing."
	case transcript.HasStrayed(t.Recent, w.endMarker()):
		return "It also drew above its own output; read the screen to see that."
	}
	return ""
}

// addCursors adds the cursor that follows all the text. Where the output came from a recording, the cursors hold a place in that too.
func (w *Watch) addCursors(ctx context.Context, r *Result, t transcript.Transcript) (err error) {
	s := w.session
	if t.Recording != "" {
		if err := s.allowForFlood(ctx, w.run, t.Recent); err != nil {
			return err
		}
	}
	if t.Recording != "" && r.Outcome == detect.Finished && !w.progress.superseded {
		w.promptHeight = s.measurePrompt(ctx, w.run, t.Recent)
	}
	if r.Cursor, err = s.Transcript().EndCursor(ctx); err != nil || t.Recording == "" {
		return err
	}
	if r.Output.OmittedCursor != "" {
		if r.Output.OmittedCursor, err = s.alsoInTerminal(ctx, t, r.Output.OmittedCursor, w.run); err != nil {
			return err
		}
	}
	if !r.Outcome.EndsCommand() {
		var recorded string
		recorded, err = t.EndCursor(ctx)
		r.Cursor = transcript.JoinCursors(r.Cursor, recorded)
	}
	return err
}

// feed passes on the lines that the command has finished.
func (w *Watch) feed(ctx context.Context) error {
	if w.run == nil {
		return nil
	}
	if err := w.readScreen(ctx, 0); err != nil {
		return err
	}
	t := w.source(false)
	from, err := w.findCommandStart(ctx, t, false)
	if err != nil || w.outputStart == nil || w.Ended() { // once it has ended, the text may have the next prompt
		return err
	}
	if err := w.wait.CheckVisible(ctx, w.session); err != nil {
		return err
	}
	return w.wait.Feed.Give(ctx, t, from, transcript.FinishedLines(t.Recent), false)
}

// took returns how long the command has run. ok is false if the call was not about a command of its own.
func (w *Watch) took(over bool) (took time.Duration, ok bool) {
	if w.run == nil || w.cause.SentKeys() {
		return 0, false
	}
	s, took := w.session, time.Since(w.run.At)
	c, latest, found := s.log().Command(w.nonce())
	hasFineClock := w.run.Shell.BashVersion == 0 || w.run.Shell.BashVersion >= 5
	switch {
	case !over || w.cause == detect.RanCommand || !found:
		return took, !w.run.Told
	case c.Took() != nil && (hasFineClock || !latest):
		return *c.Took(), true
	case latest: // the shell wrote to its journal when the command ended
		return max(min(took, s.journal.Written().Sub(w.run.At)), 0), true
	}
	return took, !w.run.Told
}

// adviseOnCursor is for a caller who gave no cursor. It says where to find what that kept out of the result, or how to avoid a repeat.
func (w *Watch) adviseOnCursor(ctx context.Context, r Result) problem.Note {
	since := problem.Argument("since")
	if w.fromNow && r.Unmatched {
		looking, cancel := context.WithTimeout(ctx, patternLimit)
		defer cancel()
		search := transcript.Search{Pattern: w.wait.Until, MaxMatches: 1, MaxBytes: 1}
		if _ = search.Through(looking, w.session.Transcript()); len(search.Matches) > 0 { // if it fails, there is only no advice
			return problem.Remark("The text already appears earlier, which does not count; for that, pass %s=%s.", since, search.Matches[0].Cursor)
		}
	}
	isRepeated := w.cause == detect.WatchesCommand && w.since == "" && w.wait.Feed == nil && r.Outcome == detect.StillRunning && r.Output.Text != ""
	return problem.Remark("This is its output from the start; for only what is new, pass %s=%s.", since, r.Cursor).If(isRepeated)
}

// updateRun changes the record, unless a later command has taken the place of the watch's.
func (w *Watch) updateRun(change func(*store.Record)) error {
	return w.session.update(func(r *store.Record) {
		if r.Run != nil && r.Run.At.Equal(w.run.At) {
			change(r)
		}
	})
}

// recordTold saves that a caller has been told of the command's end, or that it waits for input.
func (w *Watch) recordTold(decided detect.Result) error {
	over, textEnd := decided.Outcome.EndsCommand(), w.session.text.End
	switch {
	case w.run == nil || w.run.Told:
		return nil
	case decided.Outcome.WantsInput() && decided.Outcome != detect.WantsSecret:
		return w.updateRun(func(r *store.Record) { r.Run.ToldOfInputAt = textEnd })
	case !over && decided.Outcome != detect.WantsSecret:
		return nil
	}
	return w.updateRun(func(r *store.Record) {
		r.Run.Told, r.Run.ToldOfSecretAt = over, textEnd
		if w.newPrompt != 0 {
			r.Prompts = appendRecent(r.Prompts, w.newPrompt)
		}
		r.PromptHeight = cmp.Or(w.promptHeight, r.PromptHeight)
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
