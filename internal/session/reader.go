package session

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/detect/reader"
	"termpilot/internal/problem"
	"termpilot/internal/state/store"
	"termpilot/procs"
	"termpilot/terminal"
)

// This file finds out who is reading the keyboard, and remembers what the caller has been shown of that. Package reader compares the two.

// reader returns who would get the keys, going by what was last read.
func (s *Session) reader() reader.Reader {
	o, job := s.Observe(), s.status.Job
	state := detect.Classify(o).State
	if role := o.Process.Role; role != detect.Shell && role != detect.Program {
		return reader.Reader{}
	}
	r := reader.Reader{Kind: reader.Working, Job: job.Group, Program: job.Program(), Command: s.commandName()}
	switch {
	case state == terminal.Idle, o.InPromptHook():
		return promptOf(s.status.Shell)
	case state == terminal.Unknown && s.inShell() && o.InFlight():
		r.Kind = reader.Starting
	case state == terminal.Unknown && s.inShell():
		return promptOf(job)
	case state == terminal.Password:
		r.Kind = reader.Secret
	case s.text.Alternate:
		r.Kind = reader.FullScreen
	case state == terminal.Waiting, o.Process.PassesKeysOn():
		r.Kind = reader.Input
	}
	if o.Process.PassesKeysOn() {
		r.Remote = o.Screen.Remote()
	} else if child := s.table.ReadingChild(s.status); child.PID != 0 {
		r.Child, r.Program = child.PID, child.Program()
	}
	return r
}

func promptOf(sh procs.Process) reader.Reader {
	return reader.Reader{Kind: reader.Prompt, Job: sh.PID, Program: sh.Program()}
}

// commandName returns something that is equal for all the jobs of one command line, or "".
func (s *Session) commandName() string {
	if s.runsAgentsCommand() {
		return fmt.Sprint(s.record.Run.At.UnixNano())
	}
	return s.hookedShell().Prompt
}

// runsAgentsCommand reports whether the job is a part of the last command that a caller entered.
func (s *Session) runsAgentsCommand() bool {
	// Keys that were sent ahead of their prompt leave no trace in the journal, but their job starts soon after.
	const soon = 3 * time.Second
	run, prompt := s.record.Run, s.hookedShell().Prompt
	return run != nil && !run.EndDelivered && (prompt == "" || prompt == run.Prompt || run.Nonce == "" && s.status.Job.StartedBefore(run.At.Add(soon)))
}

// seen returns what the caller has been shown of the terminal. A process that has no memory of it goes by the record.
func (s *Session) seen() store.Seen {
	if seen, known := s.call.manager.memory.Recall(s.id); known && !s.call.IsCommandLine {
		return seen
	}
	return s.record.Seen
}

// remember changes what the caller has been shown.
func (s *Session) remember(change func(*store.Seen)) {
	seen := s.seen()
	change(&seen)
	if seen.ByCommandLine = s.call.IsCommandLine; !seen.ByCommandLine {
		s.call.manager.memory.Remember(s.id, seen)
	}
	// The record is all that the command line has, so a server leaves what that has seen of a program.
	// Nor does it save that its command is starting, since a result is about to follow.
	old := s.record.Seen
	serverSaves := seen.Reader.Kind != reader.Starting && (!old.ByCommandLine || old.Reader.Kind == reader.Prompt)
	if (seen.ByCommandLine || serverSaves) && !reflect.DeepEqual(seen, old) {
		_ = s.update(func(r *store.Record) { r.Seen = seen }) // a read must work even if nothing can be saved
	}
}

// MarkSeen notes that the caller is being shown the terminal, as it was last read.
func (s *Session) MarkSeen() { s.markSeen(s.reader()) }

func (s *Session) markSeen(r reader.Reader) {
	s.remember(func(seen *store.Seen) {
		seen.Reader, seen.End = r, 0
		if r.Kind != reader.Prompt && r.Kind != reader.Starting {
			if isAtPrompt := s.notePrompt(seen); isAtPrompt || r.Kind == reader.Input || r.Kind == reader.FullScreen {
				seen.Asking = s.asking()
			}
		} else {
			seen.Asking = store.Asking{}
		}
		if !s.status.Foreground.PassesKeysOn() || r.Kind == reader.Leaving {
			return
		}
		seen.End = s.text.End
		if args := s.table.Args(s.status.Job.PID); seen.Connection.Shell.Process == "" && (len(args) == 0 || procs.MayStartShell(args)) {
			seen.Connection = store.Connection{Shell: store.Shell{Process: identity(s.status.Job)}, Remote: r.Remote, Line: s.text.End}
		}
	})
}

// notePrompt adds the line at the cursor to the prompts that have been seen, and reports whether it is one.
func (s *Session) notePrompt(seen *store.Seen) bool {
	prompt := s.screen().WaitingPrompt()
	if prompt != 0 && !slices.Contains(seen.Prompts, prompt) {
		seen.Prompts = appendRecent(slices.Clone(seen.Prompts), prompt)
	}
	return prompt != 0
}

func (s *Session) asking() store.Asking {
	return store.Asking{Job: s.status.Job.Group, FullScreen: s.text.Alternate, End: s.text.End}
}

// knownQuestion returns what the caller knows of the foreground job's wish for input.
func (s *Session) knownQuestion() detect.Question {
	seen, now := s.seen(), s.asking()
	if was := seen.Asking; was == (store.Asking{}) || was.Job != now.Job || now.FullScreen && !was.FullScreen {
		return detect.Question{}
	}
	return detect.Question{IsKnown: true, End: seen.Asking.End, Prompts: seen.Prompts}
}

// markTyped notes that the caller has typed some input for a reader. Until a result shows more, the caller knows only that.
func (s *Session) markTyped(before reader.Reader, entersLine, isFarewell bool) (expected reader.Reader) {
	expected = before
	switch atPrompt := before.Kind == reader.Prompt || before.Remote.Look == reader.ShellPrompt; {
	case isFarewell:
		expected.Kind = reader.Leaving
	case before.Kind == reader.Prompt && entersLine:
		expected.Kind, expected.Command = reader.Starting, s.commandName()
	case atPrompt && entersLine:
		expected.Kind, expected.Remote = reader.Working, reader.Remote{}
	case !atPrompt && before.Kind != reader.Starting:
		expected.Kind = reader.Working
		if expected.Remote.Look == reader.Question { // it has been answered
			expected.Remote.Look = reader.Output
		}
	}
	s.remember(func(seen *store.Seen) {
		if seen.Reader, seen.Asking = expected, (store.Asking{}); before.Kind != reader.Prompt && before.Kind != reader.Starting {
			seen.Asking = s.asking()
		}
	})
	return expected
}

// markSeen notes what a wait's result shows its caller.
func (w *Watch) markSeen(ctx context.Context, outcome detect.Outcome) {
	s := w.session
	isSettled := outcome.EndsCommand() || outcome.WantsInput()
	switch {
	case !w.hasTyped() && outcome.EndsCommand() && w.standing().HasSuccessor:
		// The result is of an earlier command, and shows nothing of what reads now.
	case outcome == detect.Finished && w.run != nil && w.run.InJournal && w.progress.endMarker == w.run.Nonce:
		// The command's own shell has reported its end, and whatever runs by now is no part of this result.
		s.markSeen(promptOf(processOf(w.run.Shell)))
	case w.expected.Kind == reader.Leaving && isSettled && s.status.Foreground.Relay && s.screen().Remote().Look == reader.Output:
		// The connection has yet to close.
	case w.expected.Kind == reader.Leaving && !isSettled:
		if w.readerHasStayed(ctx) {
			s.MarkSeen()
		}
	case isSettled, !w.hasTyped():
		if outcome.EndsCommand() {
			s.readProcess()
		}
		s.MarkSeen()
	default:
		s.markSeen(w.readerSoFar(outcome))
	}
	if outcome.WantsInput() {
		s.remember(func(seen *store.Seen) {
			s.notePrompt(seen)
			seen.Asking = s.asking()
		})
	}
	if w.hasTyped() && s.seen().Connection.Shell.Process != "" && outcome != detect.NoExitCode {
		s.remember(func(seen *store.Seen) { seen.Connection.Line = s.text.End })
	}
}

// readerHasStayed gives a program that has been told to end a moment to do so. It reports whether that is waiting for more input instead.
func (w *Watch) readerHasStayed(ctx context.Context) bool {
	s := w.session
	hasGone := func(detect.Observation) bool { return s.status.Job.Group != w.expected.Job }
	if s.awaitProcess(ctx, detect.HandoverLimit, hasGone) != nil || hasGone(s.Observe()) || s.ReadScreen(ctx) != nil {
		return false
	}
	return s.text.Alternate || s.screen().WaitingPrompt() != 0
}

// readerSoFar is for a result that came before the caller's input had had its effect. That does not tell of a program's end.
func (w *Watch) readerSoFar(outcome detect.Outcome) reader.Reader {
	s, r := w.session, w.expected
	s.readProcess()
	switch now := s.reader(); {
	case now.Kind == reader.Prompt && s.screen().AtEmptyPrompt():
		return now
	case now.Kind == reader.Prompt, now.Kind == reader.Starting, now.Kind == "":
	case r.Kind == reader.Starting && outcome != detect.PatternFound && time.Since(s.record.LastTyped()) < detect.InstantLimit:
	case r.Kind == reader.Starting, now.Remote.Look != "" && now.Remote.Look != reader.Output && now.Remote != r.Remote:
		now.Kind = reader.Working
		return now
	}
	return r
}

// readerChange says what has become of the reader that the caller was last shown. changed is false if that is still there.
func (s *Session) readerChange() (change string, changed bool) {
	seen, now := s.seen().Reader, s.reader()
	// The caller was told that its command was running, and that was no mere instant.
	c := s.log().Latest()
	hasOutlasted := seen.Kind == reader.Starting && now.Kind == reader.Prompt && c.ByAgent && c.Took() != nil && *c.Took() >= detect.InstantLimit
	// Once it holds text, the line of a builtin such as `read -e` looks like the shell's own.
	continuesInBuiltin := now.Kind == reader.Prompt && seen.Job == now.Job && seen.Kind != reader.Starting && s.showsOwnLine()
	if continuesInBuiltin || !seen.IsReplacedBy(now) && !hasOutlasted {
		return "", false
	}
	return seen.Change(now, seen.Child != 0 && s.table.Ended(procs.Process{PID: seen.Child}) || len(s.table.Members(seen.Job)) == 0), true
}

// requireSeenReader refuses if the reader is no longer the one that the caller was last shown. The refusal shows the new one.
func (k *Keyboard) requireSeenReader(ctx context.Context) error {
	s := k.session
	if _, changed := s.readerChange(); !changed {
		return nil
	}
	// A shell that is between two prompts looks like a job.
	err := s.awaitPromptHooks(ctx, detect.PromptHooksLimit)
	change, changed := s.readerChange()
	if err != nil || !changed {
		return err
	}
	return busy("in %s, %s", problem.ID(s.id), problem.Private{Text: change, Logged: "the reader has changed"}).With(problem.NothingTyped).
		Then(problem.Say("this is said only once: read the terminal, and if the input is meant for what reads now, send it again"))
}
