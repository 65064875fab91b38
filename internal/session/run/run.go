// Package run types into a terminal: a [Command] at a shell's empty prompt, or [Input] for whatever is running.
//
// Either is refused if it could reach something that the caller did not mean, or spoil a line that the person has half typed.
// Start with [Command.Enter] and [Input.Send]. Both return an [Entered], with which package wait gets the result.
package run

import (
	"cmp"
	"context"
	"strings"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/detect/reader"
	"termpilot/internal/problem"
	"termpilot/internal/session"
	"termpilot/internal/session/seen"
	"termpilot/internal/session/settle"
	"termpilot/internal/shell"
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

// Entered describes a command or some input that has just been typed.
type Entered struct {
	Session *session.Session
	Cause   detect.Cause
	Run     *store.Run // the command that was entered, or that the input is for, or nil
	// Expected is what the caller now knows of who is reading.
	Expected reader.Reader
	Notes    []problem.Note

	// NewPrompt is the hash of the line that a command was taken at, if that was not yet known to be a prompt.
	NewPrompt uint32
	// Isolation says why a command was isolated, if the caller did not ask for that.
	Isolation problem.Note

	// Sent describes some input.
	Sent detect.Sent
	// LastEnded is the id of the last command that had ended before some input.
	LastEnded string
	// OwnPrompt names the prompt, if the input went to a line that is the caller's own. LeavesText is set if it did not end with Enter.
	OwnPrompt  string
	LeavesText bool
}

// Enter enters the command at an empty prompt, or refuses. It calls beforeTyping
// last of all before the command is typed, and types nothing if that fails.
func (c Command) Enter(ctx context.Context, k *session.Keyboard, beforeTyping func() error) (Entered, error) {
	s := k.Session
	sh, err := awaitShell(ctx, k, c.AssumeShell)
	if err != nil {
		return Entered{}, err
	}
	if c.Words == nil && sh.Dialect.IsTooDeep(c.Text) {
		return Entered{}, problem.New(problem.Invalid, "the command is nested more than %d levels deep", shell.MaxNesting).
			Then(problem.Say("write it to a file, and run that"))
	}
	tracker := trackerFor(k, sh)
	if sh, err = tracker.prepare(ctx, sh, c.AssumeShell); err != nil {
		return Entered{}, err
	}

	e, isolationNote := c.entryFor(s, sh)
	run, before, was := newRun(s, sh, e, c.IsUnwaited), s.Record.Record, promptReader(s, sh)
	// The command is saved before it is typed, so that any process can follow it if this one dies.
	isSaved := false
	s.Call.Typed.Input, err = tracker.start(ctx, run, e, func(line string) error {
		run.Typed, isSaved = aboutToType(s, line), true
		if err := saveRun(s, run, e.text); err != nil {
			return err
		}
		return beforeTyping()
	})
	if err != nil {
		if isSaved {
			saveFailure(s, before, run)
		}
		return Entered{}, err
	}

	entered := Entered{Session: s, Cause: detect.RanCommand, Run: run, Isolation: isolationNote}
	entered.Expected = seen.MarkTyped(s, was, true, sh.Dialect.IsExit(e.text))
	expectConnection(s, s.Record.LastRemote)
	if entered.NewPrompt = provenPrompt(s, run); entered.NewPrompt != 0 {
		s.Record.RememberPrompt(entered.NewPrompt) // for this call; it is saved with the result
	}
	return entered, nil
}

// awaitShell returns the shell that would read a command now, or refuses. It first waits for one that is between two prompts.
func awaitShell(ctx context.Context, k *session.Keyboard, assumeShell bool) (store.Shell, error) {
	s := k.Session
	if pause, between := detect.BetweenPrompts(s.Observe()); between {
		if err := catchUp(ctx, s, pause); err != nil {
			return store.Shell{}, err
		}
	}
	sh, err := foregroundShell(s, assumeShell)
	// More than the hook's key will be typed. That needs a slow check, after which the prompt must be looked at anew.
	if hook := s.Hook(); err == nil && s.Info().MayBroadcast && (!hook.Can.Key || !hook.IsCurrent) {
		if err := cmp.Or(k.CheckNotBroadcast(ctx), s.Load(ctx)); err != nil {
			return sh, err
		}
		sh, err = foregroundShell(s, assumeShell)
	}
	if err != nil || !s.Observe().EndIsUndelivered() {
		return sh, err
	}
	// The last command may have ended since the screen was read.
	last := s.Record.Run
	if err := (settle.End{Run: last, Marker: last.Nonce, Deadline: time.Now()}).Await(ctx, s); err != nil {
		return sh, err
	}
	return foregroundShell(s, assumeShell)
}

// entryFor returns the command as a shell is to get it, and what to tell a caller who did not ask for it to be isolated.
// Unasked, only the person's own terminals are protected, and not those that termpilot opened.
func (c Command) entryFor(s *session.Session, sh store.Shell) (e entry, note problem.Note) {
	if c.Words != nil {
		c.Text = sh.Dialect.Join(c.Words)
	}
	e.text = strings.TrimRight(c.Text, "\n")
	switch {
	case c.Isolate != nil && *c.Isolate:
		return entry{e.text, shell.Subshell}, note
	case c.Isolate != nil, s.Record.Owned:
		return entry{e.text, shell.NotIsolated}, note
	}
	if e.isolation = sh.Dialect.IsolationFor(e.text, !sh.HasNoHook && s.Hook().Can.Guards); e.isolation.InShell() {
		const kept = "Any change that it made to options such as set -e was undone, " +
			"since the person's next mistake could then end their shell."
		return e, problem.Remark(kept).If(e.isolation == shell.KeepOptions)
	}
	const isolated = "It was isolated, since it could end the person's shell or change how that handles errors. %s"
	return e, problem.Remark(isolated, sh.Dialect.WhatLasts(e.text, e.isolation))
}

// newRun returns the record of a command that is about to be entered.
func newRun(s *session.Session, sh store.Shell, e entry, isUnwaited bool) *store.Run {
	return &store.Run{
		Shell:    sh,
		Tracking: store.Tracking{Nonce: shell.NewNonce()},
		Surroundings: store.Surroundings{
			Prompt: s.Hook().Prompt, PromptEnd: s.Screen().PromptEnd(), Unsettled: s.Text().Behind || !s.Screen().LooksLikePrompt(),
		},
		Effects: store.Effects{
			EndsOnSignal: sh.Dialect.CarriesBack(e.isolation),
			MayExec:      e.isolation.InShell() && sh.Dialect.MayReplaceShell(e.text),
			Backgrounds:  shell.MayBackground(e.text),
		},
		Awaiting: store.Awaiting{AwaitedBy: s.Call.Caller(), IsOptional: isUnwaited},
	}
}

// promptReader returns the reader that a shell is, now that it has been found at its prompt.
func promptReader(s *session.Session, sh store.Shell) reader.Reader {
	if !sh.IsRemote() {
		return seen.PromptOf(sh.LocalProcess())
	}
	r := seen.Reader(s)
	r.Remote.Look = reader.ShellPrompt
	return r
}

// provenPrompt returns the hash of the last line, if the hook's taking a command has just proved that to be an empty prompt, or zero.
func provenPrompt(s *session.Session, run *store.Run) uint32 {
	text, screen := s.Text(), s.Screen()
	mayBePrompt := text.Look == nil || screen.LooksLikePrompt() || strings.HasSuffix(text.CaretLine().Before, " ")
	if mayBeOld := text.Info.Lag > 0 || text.Behind; !run.InJournal || !mayBePrompt || mayBeOld || screen.AtEmptyPrompt() {
		return 0
	}
	return detect.PromptHash(text.Last())
}
