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
