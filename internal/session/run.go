package session

import (
	"context"
	"strings"

	"termpilot/internal/detect"
	"termpilot/internal/problem"
	"termpilot/internal/shell"
	"termpilot/internal/store"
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
}

// Run enters a command at an empty prompt, or refuses. It calls beforeTyping
// last of all before the command is typed, and types nothing if that fails.
func (k *Keyboard) Run(ctx context.Context, c Command, beforeTyping func() error) (*Watch, error) {
	s := k.session
	sh, err := k.awaitShell(ctx, c.AssumeShell)
	if err != nil {
		return nil, err
	}
	tracker := s.trackerFor(sh)
	if sh, err = tracker.prepare(ctx, k, sh, c.AssumeShell); err != nil {
		return nil, err
	}

	if c.Words != nil {
		c.Text = sh.Dialect.Join(c.Words)
	}
	command := strings.TrimRight(c.Text, "\n")
	isolation, isolationNote := chooseIsolation(sh.Dialect, command, c.Isolate, s.record.Owned)
	run := &store.Run{
		Shell: sh, Nonce: shell.NewNonce(), PromptEnd: s.screen().PromptEnd(),
		MayExec: isolation == shell.NotIsolated && sh.Dialect.MayReplaceShell(command), Backgrounds: shell.MayBackground(command),
	}
	// The command is recorded before it is typed, so that any process can follow it if this one dies.
	before, committed := s.record, false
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
	watch.isolationNote = isolationNote
	if run.InJournal && !s.screen().AtEmptyPrompt() && s.text.Info.Lag == 0 { // the shell took the command, so this line is an empty prompt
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
	if err != nil || !s.Observe().EndIsUntold() {
		return sh, err
	}
	// The last command may have ended since the screen was read.
	if err := s.awaitPromptAfterEnd(ctx, s.record.Run, s.record.Run.Nonce, false); err != nil {
		return sh, err
	}
	return s.foregroundShell(assumeShell)
}

func (s *Session) recordRun(run *store.Run, command string) error {
	return s.update(func(r *store.Record) {
		r.Temporary = r.Temporary && r.Run == nil // a second command makes a scratch terminal the caller's own
		r.Run, r.Sent, r.OwnLine = run, nil, store.OwnLine{}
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
		r.Run, r.Sent, r.OwnLine, r.LastFar, r.MayHaveOpenedShell = before.Run, before.Sent, before.OwnLine, before.LastFar, before.MayHaveOpenedShell
	})
}

// chooseIsolation returns how to isolate a command, and what to tell a caller who did not ask
// for that. Unasked, only the person's own terminals are protected, and not those that termpilot opened.
func chooseIsolation(dialect shell.Dialect, command string, isolate *bool, owned bool) (shell.Isolation, problem.Note) {
	switch {
	case isolate != nil && *isolate:
		return shell.Subshell, problem.Note{}
	case isolate != nil, owned:
		return shell.NotIsolated, problem.Note{}
	}
	isolation := dialect.IsolationFor(command)
	if isolation == shell.NotIsolated {
		return isolation, problem.Note{}
	}
	return isolation, problem.Remark("It was isolated, since it could end the person's shell or change how that handles errors. %s", dialect.WhatLasts(command, isolation))
}
