package wait

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/output"
	"termpilot/internal/problem"
	"termpilot/internal/session/commands"
	"termpilot/internal/session/seen"
	"termpilot/internal/shell/journal"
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
	s, isOver := w.Session, decided.Outcome.EndsCommand()
	// The hook's report saves looking the directory up. Hide rules go by what the system says.
	if p := w.subject.progress; filepath.IsAbs(p.Dir) && !p.Superseded && len(s.Call.Settings.Hide) == 0 {
		s.Dir = p.Dir
	}
	if err := w.options.CheckVisible(ctx, s); err != nil {
		return Result{}, err
	}

	r := Result{
		Outcome: decided.Outcome, Command: w.subject.nonce(), ExitCode: decided.ExitCode, Took: w.took(isOver),
		Unmatched: w.answers.Pattern == detect.Unmatched, Isolation: w.typed.Isolation,
	}
	if isOver {
		defer s.Source.SourceOf(r.Command).Finish()
		s.Record.PostponeExpiry()
	}
	if s.Text().Unreadable != "" {
		r.Gaps = s.Info().Gaps
	} else if err := w.addOutput(ctx, &r, decided); err != nil {
		return Result{}, err
	}
	r.IsAboutCall = w.sentKeys() || w.subject.run == nil && r.Command == ""
	if !s.Procs.Foreground.Relay {
		r.Dir = s.FindDir()
	}
	r.Notes = slices.Concat(w.notes, w.advice(ctx, r))
	err := errors.Join(w.recordLine(decided.Outcome), w.recordDelivered(decided))
	w.markSeen(ctx, decided.Outcome)
	return r, err
}

// took returns how long a caller's command has run, or nil. The time until now will do only if it still runs, or has only just ended.
func (w *Watch) took(isOver bool) *time.Duration {
	if w.subject.run == nil || w.sentKeys() {
		return nil
	}
	c, _, _ := w.Session.Journal.Log().Command(w.subject.nonce())
	took := commands.MeasuredTime(w.Session, c)
	if isOver && w.typed.Cause != detect.RanCommand && (took != nil || !w.origin.wasRunning) {
		return took
	}
	return new(time.Since(w.subject.run.At))
}

// advice returns the notes that tell the caller what it might not expect of a result.
func (w *Watch) advice(ctx context.Context, r Result) []problem.Note {
	s := w.Session
	inPager := r.Outcome.WantsKeys() && (slices.ContainsFunc(s.Procs.OfJob(), procs.Process.IsPager) || s.Screen().ShowsPagerPrompt())
	isUnentered := w.typed.Cause == detect.WatchesTerminal && r.Command == "" && s.Procs.Foreground.LooksIdle() && seen.ShowsOwnLine(s)
	return []problem.Note{
		guardNote(w.subject.progress.Prevented),
		w.adviseOnCursor(ctx, r),
		problem.Remark("It is a pager: send q to leave it, or Space for the next page.").If(inPager),
		problem.Remark("The program ended without reading all that was sent to it, so the shell has run the rest.").
			Then(problem.ListCommands).If(r.Outcome.EndsCommand() && w.inputReachedShell()),
		problem.Remark("The line that was sent has not been entered; send Enter to run it.").If(isUnentered),
	}
}

// guardNote tells a caller what the hook kept its command from doing to the person's shell.
func guardNote(p journal.Prevented) problem.Note {
	allow := problem.Say("if that was meant, pass %s=false", problem.Argument("isolate"))
	switch {
	case p.Close:
		return problem.Remark("An error under set -e ended the person's shell, so a new one was started in its place, " +
			"with the same directory and exported variables.")
	case p.Exit:
		return problem.Remark("It was ended where it would have ended the person's shell, by exit or under set -e. " +
			"The shell's options are as they were.").Then(allow)
	}
	return problem.Remark("It changed options such as set -e, or the trap for Ctrl-C. " +
		"The person's next mistake could then end their shell, so those were put back.").Then(allow).If(p.Options)
}

// inputReachedShell reports whether a line that was sent to the watch's command is on record as a later command.
func (w *Watch) inputReachedShell() bool {
	all, c := w.Session.Journal.Log().Commands, w.subject
	at := slices.IndexFunc(all, func(entry journal.Command) bool { return entry.ID == c.id })
	if c.input == nil || at < 0 || c.run != nil && c.run.At.Equal(c.input.At) { // in the last case, the input was for the shell
		return false
	}
	wasSent := func(later journal.Command) bool { return slices.Contains(c.input.Echoes, output.EchoOf(later.Text)) }
	return slices.ContainsFunc(all[at+1:], wasSent)
}

// adviseOnCursor is for a caller who gave no cursor. It says where to find what that kept out of the result, or how to avoid a repeat.
func (w *Watch) adviseOnCursor(ctx context.Context, r Result) problem.Note {
	since := problem.Argument("since")
	if w.place.isFromNow && r.Unmatched {
		looking, cancel := context.WithTimeout(ctx, patternLimit)
		defer cancel()
		search := output.Search{Pattern: w.options.Until, MaxMatches: 1, MaxBytes: 1}
		if _ = search.Through(looking, w.Session.Source.Transcript()); len(search.Matches) > 0 { // if it fails, there is only no advice
			return problem.Remark("The text already appears earlier, which does not count; for that, pass %s=%s.",
				since, search.Matches[0].Cursor)
		}
	}
	isFromStart := w.typed.Cause == detect.WatchesCommand && w.place.since == "" && w.options.Feed == nil
	return problem.Remark("This is its output from the start; for only what is new, pass %s=%s.", since, r.Cursor).
		If(isFromStart && r.Outcome == detect.StillRunning && r.Output.Text != "")
}
