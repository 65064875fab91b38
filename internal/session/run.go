package session

import (
	"context"
	"strings"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/detect/reader"
	"termpilot/internal/problem"
	"termpilot/internal/shell"
	"termpilot/internal/shell/journal"
	"termpilot/internal/state/store"
)

// A Command is something for a shell to run.
type Command struct {
	Text string
	// Words, if set, are a program and its arguments. They take the place of Text, quoted as the shell needs them.
	Words []string
	// AssumeShell says that the caller has seen a shell's prompt, where termpilot cannot tell that one is showing.
	AssumeShell bool
	// Isolate runs the command in a subshell. If it is nil, that is done where the person's shell needs it.
	Isolate *bool
	// IsUnwaited says that the caller has not asked for its result.
	IsUnwaited bool
}

// Run enters a command at an empty prompt, or refuses. It calls beforeTyping
// last of all before the command is typed, and types nothing if that fails.
func (k *Keyboard) Run(ctx context.Context, c Command, beforeTyping func() error) (*Watch, error) {
	s := k.session
	sh, err := k.awaitShell(ctx, c.AssumeShell)
	if err != nil {
		return nil, err
	}
	if c.Words == nil && sh.Dialect.IsTooDeep(c.Text) {
		return nil, problem.New(problem.Invalid, "the command is nested more than %d levels deep", shell.MaxNesting).
			Then(problem.Say("write it to a file, and run that"))
	}
	tracker := s.trackerFor(sh)
	if sh, err = tracker.prepare(ctx, k, sh, c.AssumeShell); err != nil {
		return nil, err
	}

	if c.Words != nil {
		c.Text = sh.Dialect.Join(c.Words)
	}
	command := strings.TrimRight(c.Text, "\n")
	isolation, isolationNote := chooseIsolation(sh.Dialect, command, c.Isolate, s.record.Owned, !sh.Inline && s.hookedShell().Can.Guards)
	run := &store.Run{
		Shell: sh, Nonce: shell.NewNonce(), Prompt: s.hookedShell().Prompt, PromptEnd: s.screen().PromptEnd(),
		MayExec: isolation.InShell() && sh.Dialect.MayReplaceShell(command), Backgrounds: shell.MayBackground(command),
		EndsOnSignal: sh.Dialect.CarriesBack(isolation), AwaitedBy: s.call.caller(), IsOptional: c.IsUnwaited,
		Unsettled: s.text.Behind || !s.screen().LooksLikePrompt(),
	}
	// The command is recorded before it is typed, so that any process can follow it if this one dies.
	before, committed, was := s.record, false, promptOf(processOf(sh))
	if sh.IsRemote() {
		was = s.reader()
		was.Remote.Look = reader.ShellPrompt
	}
	s.call.typed.Input, err = tracker.start(ctx, k, run, entry{command, isolation}, func(line string) error {
		run.Typed, committed = s.aboutToType(line), true
		if err := s.recordRun(run, command); err != nil {
			return err
		}
		return beforeTyping()
	})
	if err != nil {
		if committed {
			s.recordFailedRun(before)
		}
		return nil, err
	}
	watch := s.newWatch(detect.RanCommand, run)
	watch.isolationNote, watch.expected = isolationNote, s.markTyped(was, true, sh.Dialect.IsExit(command))
	s.expectConnection(s.record.LastRemote)
	// The shell took the command, so the line at the cursor is an empty prompt, unless the screen is behind.
	mayBePrompt := s.text.Look == nil || s.screen().LooksLikePrompt() || strings.HasSuffix(s.text.CaretLine().Before, " ")
	if run.InJournal && mayBePrompt && !s.screen().AtEmptyPrompt() && s.text.Info.Lag == 0 && !s.text.Behind {
		watch.newPrompt = detect.PromptHash(s.text.Last())
		s.record.Prompts = appendRecent(s.record.Prompts, watch.newPrompt)
	}
	return watch, nil
}

// awaitShell returns the shell that would read a command now, or refuses. It first waits for one that is between two prompts.
func (k *Keyboard) awaitShell(ctx context.Context, assumeShell bool) (store.Shell, error) {
	s := k.session
	if pause, between := detect.BetweenPrompts(s.Observe()); between {
		if err := s.catchUp(ctx, pause); err != nil {
			return store.Shell{}, err
		}
	}
	sh, err := s.foregroundShell(assumeShell)
	if err != nil || !s.Observe().EndIsUndelivered() {
		return sh, err
	}
	// The last command may have ended since the screen was read.
	if err := s.awaitPromptAfterEnd(ctx, s.record.Run, s.record.Run.Nonce, false, time.Now()); err != nil {
		return sh, err
	}
	return s.foregroundShell(assumeShell)
}

func (s *Session) recordRun(run *store.Run, command string) error {
	return s.update(func(r *store.Record) {
		r.Temporary = r.Temporary && r.Run == nil // a second command makes a scratch terminal the caller's own
		s.replaceRun(r, run)
		r.Sent, r.OwnLine = nil, store.OwnLine{}
		if run.InJournal {
			r.Journal = s.journalName()
		}
		expectShellAfter(r, run.Shell, command)
	})
}

// recordFailedRun corrects the record after a command could not be typed. Its own errors are
// dropped, since the one that stopped the command says more.
func (s *Session) recordFailedRun(before store.Record) {
	if s.call.typed.Input == NotTyped {
		s.restoreInput(before)
		return
	}
	_ = s.update(func(r *store.Record) {
		if r.Run != nil { // a forced close may have deleted the record
			r.Run.Doubtful = true
		}
	})
}

// restoreInput takes back what was recorded about some input that was then not typed.
func (s *Session) restoreInput(before store.Record) {
	_ = s.update(func(r *store.Record) { // if this fails too, the first error says more
		r.Run, r.Earlier, r.Sent, r.OwnLine = before.Run, before.Earlier, before.Sent, before.OwnLine
		r.LastRemote, r.MayHaveOpenedShell = before.LastRemote, before.MayHaveOpenedShell
	})
}

// chooseIsolation returns how to isolate a command, and what to tell a caller who did not ask
// for that. Unasked, only the person's own terminals are protected, and not those that termpilot opened.
func chooseIsolation(dialect shell.Dialect, command string, isolate *bool, owned, canGuard bool) (shell.Isolation, problem.Note) {
	switch {
	case isolate != nil && *isolate:
		return shell.Subshell, problem.Note{}
	case isolate != nil, owned:
		return shell.NotIsolated, problem.Note{}
	}
	isolation := dialect.IsolationFor(command, canGuard)
	if isolation.InShell() {
		const kept = "Any change that it made to options such as set -e was undone, since the person's next mistake could then end their shell."
		return isolation, problem.Remark(kept).If(isolation == shell.KeepOptions)
	}
	return isolation, problem.Remark("It was isolated, since it could end the person's shell or change how that handles errors. %s", dialect.WhatLasts(command, isolation))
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
	return problem.Remark("It changed options such as set -e, or the trap for Ctrl-C. The person's next mistake could then end their shell, " +
		"so those were put back.").Then(allow).If(p.Options)
}
