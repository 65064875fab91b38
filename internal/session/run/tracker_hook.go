package run

import (
	"context"
	"errors"
	"strings"

	"termpilot/internal/detect"
	"termpilot/internal/problem"
	"termpilot/internal/session"
	"termpilot/internal/session/settle"
	"termpilot/internal/shell"
	"termpilot/internal/shell/journal"
	"termpilot/internal/state/store"
	"termpilot/terminal"
)

// A hookTracker asks the shell's hook to run a command, which then reports its end in the journal.
//
// Where the hook can bind a key, the line editor itself checks that the prompt is empty, and enters the
// command. Elsewhere termpilot checks the prompt, and types a line that runs only if it can claim the request.
type hookTracker struct{ k *session.Keyboard }

func (t hookTracker) prepare(ctx context.Context, sh store.Shell, assumeShell bool) (store.Shell, error) {
	s := t.k.Session
	if assumeShell {
		if err := requireExpectedShell(s, sh); err != nil {
			return sh, err
		}
	}
	if s.Procs.Shell.Hooked {
		if err := settle.Hook(ctx, s); err != nil {
			return sh, err
		}
	}
	if hooked := s.Hook(); !hooked.Can.Key || !hooked.IsCurrent {
		if err := requireEmptyPrompt(ctx, t.k, sh, assumeShell); err != nil {
			return sh, err
		}
	} else if continuesCommand(s) && !assumeShell && s.Hook().Stage != detect.AtPrompt {
		return sh, errUnfinished(problem.ID(s.ID)) // a hook that has been displaced cannot tell
	}
	if !s.Hook().IsCurrent {
		err := setUpShell(ctx, t.k, sh, terminal.Spec{})
		if errors.Is(err, errHookAsks) {
			err = session.Busy("%s has not come back to its prompt: %w", problem.ID(s.ID), err).Then(problem.Say("read it to see why"))
		}
		if err != nil {
			return sh, err
		}
	}
	can := s.Hook().Can
	if !can.Key && !sh.Dialect.Traits().TakesTypedCommands {
		return sh, session.Busy("the line editor of %s in %s is off, or has termpilot's key bound to something else",
			sh.Dialect, problem.ID(s.ID)).With(problem.NothingRun).Then(problem.Send, problem.UseAnother)
	}
	sh.UTF8, sh.Pastes, sh.BashVersion, sh.MayExitOnError = can.UTF8, can.Pastes, can.BashVersion, can.ExitsOnError
	return sh, nil
}

func (t hookTracker) start(ctx context.Context, run *store.Run, e entry, commit func(line string) error) (session.Delivery, error) {
	s := t.k.Session
	r, shown := t.requestFor(run, e)
	run.InJournal, run.Markers = true, s.Source.Markers(shown)
	if r.Markers = run.Markers; run.Markers == shell.Invisible {
		r.record = run.Nonce
	}
	if r.typed == "" {
		run.Preamble = s.Hook().Can.Preamble
	}
	r.written = func() error { return commit(shown) }

	promptBefore, ownLine := s.Hook().Prompt, s.Record.OwnLine
	got, err := r.askAtPrompt(ctx, t.k)
	if got.Answer == journal.Reinstalled { // an rc file had displaced the hook, which is back in place from the next prompt on
		if r.written, err = nil, settle.PromptAfter(ctx, s, promptBefore); err == nil {
			got, err = r.ask(ctx, t.k)
		} else {
			got.Answer = CloseRequest(ctx, t.k, r.ID)
		}
	}
	if got.Answer == journal.Claimed {
		return session.AllTyped, nil
	}
	s.Source.SourceOf(run.Nonce).Finish()
	if err != nil {
		return session.NotTyped, err
	}
	s.Record.OwnLine = ownLine // saving the command has cleared it, and the refusal is to say whose the line is
	return session.NotTyped, errNotTaken(ctx, s, got.Answer).With(problem.NothingRun)
}

// requestFor returns the request to run a command, and what the screen will show for it.
func (t hookTracker) requestFor(run *store.Run, e entry) (r request, shown string) {
	s, sh := t.k.Session, run.Shell
	r.Request = journal.Request{ID: run.Nonce, Action: journal.Run, Text: e.text}
	if strings.HasPrefix(e.text, " ") { // by the custom of shells, it is private
		r.Text = ""
	} else if s.Call.Settings.ShellHistory {
		r.Action = journal.RunAndKeep
	}
	if e.isolation == shell.Guarded {
		r.Programs = sh.Dialect.Programs(e.text)
	}
	if s.Hook().Can.Key {
		r.Line = sh.Loaded(e.text, e.isolation)
		return r, r.Line
	}
	r.shell = sh.Shell
	r.typed, r.Line = sh.Claiming(e.text, e.isolation, run.Nonce)
	return r, r.typed
}

// askExitCode has the hook put itself back in place and bring a new prompt, at which $? is still the command's.
func (t hookTracker) askExitCode(ctx context.Context, run *store.Run) (asked bool, err error) {
	r := newRequest(journal.Resume)
	r.Text, r.Markers = run.Nonce, run.Markers
	if !t.k.Session.Hook().Can.Key {
		if requireEmptyPrompt(ctx, t.k, run.Shell, true) != nil {
			return false, ctx.Err()
		}
		r.typed, r.shell = shell.Resuming(r.ID), run.Shell.Shell
	}
	got, err := r.ask(ctx, t.k)
	return got.Answer == journal.Resumed, err
}
