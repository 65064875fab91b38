package session

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/output"
	"termpilot/internal/problem"
	"termpilot/internal/shell/journal"
	"termpilot/internal/state/store"
	"termpilot/procs"
)

// A Result is how a wait ended, and what was printed.
type Result struct {
	Outcome  detect.Outcome
	Command  string // the id of the command that it tells of, if that has one
	ExitCode *int
	ByPerson bool // the command that it tells of was the person's
	Output   output.Output
	View     output.View // of a program that wants keys
	Cursor   string      // after all the text or, if a later command has begun, after this one's output
	Dir      string      // the shell's, if it is on this machine
	// Took is how long the command has run, or nil if that is not known. For input, and for a wait on no command, it is nil too.
	Took *time.Duration
	// IsAboutCall is set in those last two cases, where the time that counts is the call's own.
	IsAboutCall bool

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
	r.Command, r.Took = w.nonce(), w.took(over)
	if s.text.Unreadable != "" {
		r.Gaps = s.text.Info.Gaps
	} else if err := w.addOutput(ctx, &r, decided); err != nil {
		return Result{}, err
	}
	r.IsAboutCall = w.cause.SentKeys() || w.run == nil && r.Command == ""
	if !s.status.Foreground.Relay {
		s.call.FindDirs(ctx, s)
		r.Dir = s.dir
	}
	if over {
		s.stopRecording(w.nonce())
		s.PostponeExpiry()
	}
	r.Notes = slices.Concat(w.notes, []problem.Note{
		guardNote(w.progress.prevented), w.adviseOnCursor(ctx, r), pagerNote.If(r.Outcome.WantsKeys() && s.showsPager()),
		ranInShellNote.If(over && w.inputReachedShell()),
		unenteredNote.If(w.cause == detect.WatchesTerminal && r.Command == "" && s.status.Foreground.LooksIdle() && s.showsOwnLine()),
	})
	err := errors.Join(w.recordLine(decided.Outcome), w.recordTold(decided))
	w.markSeen(ctx, decided.Outcome)
	return r, err
}

var (
	pagerNote      = problem.Remark("It is a pager: send q to leave it, or Space for the next page.")
	unenteredNote  = problem.Remark("The line that was sent has not been entered; send Enter to run it.")
	ranInShellNote = problem.Remark("The program ended without reading all that was sent to it, so the shell has run the rest.").
			Then(problem.ListCommands)
)

// inputReachedShell reports whether a line that was sent to the watch's command is on record as a later command.
func (w *Watch) inputReachedShell() bool {
	commands := w.session.log().Commands
	at := slices.IndexFunc(commands, func(c journal.Command) bool { return c.ID == w.awaited })
	if w.input == nil || at < 0 || w.run != nil && w.run.At.Equal(w.input.At) { // in the last case, the input was for the shell
		return false
	}
	return slices.ContainsFunc(commands[at+1:], func(c journal.Command) bool { return slices.Contains(w.input.Echoes, output.EchoOf(c.Text)) })
}

func (s *Session) showsPager() bool {
	return slices.ContainsFunc(s.JobProcesses(), procs.Process.IsPager) || s.screen().ShowsPagerPrompt()
}

// took returns how long a caller's command has run, or nil. The time until now will do only if it still runs, or has only just ended.
func (w *Watch) took(over bool) *time.Duration {
	if w.run == nil || w.cause.SentKeys() {
		return nil
	}
	c, _, _ := w.session.log().Command(w.nonce())
	if took := w.session.measuredTime(c); over && w.cause != detect.RanCommand && (took != nil || !w.wasRunning) {
		return took
	}
	return new(time.Since(w.run.At))
}

// adviseOnCursor is for a caller who gave no cursor. It says where to find what that kept out of the result, or how to avoid a repeat.
func (w *Watch) adviseOnCursor(ctx context.Context, r Result) problem.Note {
	since := problem.Argument("since")
	if w.fromNow && r.Unmatched {
		looking, cancel := context.WithTimeout(ctx, patternLimit)
		defer cancel()
		search := output.Search{Pattern: w.wait.Until, MaxMatches: 1, MaxBytes: 1}
		if _ = search.Through(looking, w.session.Transcript()); len(search.Matches) > 0 { // if it fails, there is only no advice
			return problem.Remark("The text already appears earlier, which does not count; for that, pass %s=%s.", since, search.Matches[0].Cursor)
		}
	}
	isRepeated := w.cause == detect.WatchesCommand && w.since == "" && w.wait.Feed == nil && r.Outcome == detect.StillRunning && r.Output.Text != ""
	return problem.Remark("This is its output from the start; for only what is new, pass %s=%s.", since, r.Cursor).If(isRepeated)
}

// updateRun changes the record of the watch's command, if there still is one.
func (w *Watch) updateRun(change func(*store.Record, *store.Run)) error {
	return w.session.update(func(r *store.Record) {
		if run := r.Find(w.run.Is); run != nil {
			change(r, run)
		}
	})
}

// recordTold saves that the caller has been told of the command's end, of a match in its output, or that it wants a secret.
func (w *Watch) recordTold(decided detect.Result) error {
	s, textEnd := w.session, w.session.text.End
	switch {
	case w.run == nil || w.run.EndDelivered && w.run.AwaitedBy != s.call.caller():
		return nil
	case decided.Outcome == detect.WantsSecret:
		return w.updateRun(func(_ *store.Record, run *store.Run) { run.SecretPromptAt = textEnd })
	case decided.Outcome == detect.PatternFound && w.run.AwaitedBy == s.call.caller() && !w.run.IsOptional:
		return w.updateRun(func(_ *store.Record, run *store.Run) { run.IsOptional = true })
	case !decided.Outcome.EndsCommand():
		return nil
	}
	return w.updateRun(func(r *store.Record, run *store.Run) {
		if w.newPrompt != 0 {
			r.Prompts = appendRecent(r.Prompts, w.newPrompt)
		}
		r.PromptHeight = cmp.Or(w.promptHeight, r.PromptHeight)
		if w.cause == detect.RanCommand {
			run.TextEnd = textEnd
		}
		if decided.ExitCode != nil && run == r.Run {
			run.Doubtful, r.MayHaveOpenedShell = false, false
		}
		if run.Shell.Inline {
			run.ExitCode = cmp.Or(decided.ExitCode, run.ExitCode)
		}
		s.markTold(r, run)
	})
}
