package session

import (
	"context"
	"errors"
	"strings"

	"termpilot/internal/detect"
	"termpilot/internal/problem"
	"termpilot/internal/shell"
	"termpilot/internal/shell/journal"
	"termpilot/internal/state/store"
	"termpilot/terminal"
)

// A hookTracker asks the shell's hook to run a command, and reads the outcome from the journal, where no output can forge it.
//
// Where the hook can bind a key, the line editor itself checks that the prompt is empty, and enters the
// command. Elsewhere termpilot checks the prompt, and types a line that runs only if it can claim the request.
type hookTracker struct{ session *Session }

func (t hookTracker) prepare(ctx context.Context, k *Keyboard, sh store.Shell, assumeShell bool) (store.Shell, error) {
	s := t.session
	if assumeShell {
		if err := s.requireExpectedShell(sh); err != nil {
			return sh, err
		}
	}
	if s.status.Shell.Hooked {
		if err := s.awaitHook(ctx); err != nil {
			return sh, err
		}
	}
	if hooked := s.hookedShell(); !hooked.Can.Key || !hooked.IsCurrent {
		if err := k.requireEmptyPrompt(ctx, sh, assumeShell); err != nil {
			return sh, err
		}
	} else if shell.Continues(s.screen().Tail(detect.RecentLines)) && !assumeShell && s.hookedShell().Stage != detect.AtPrompt {
		return sh, errUnfinished(problem.ID(s.id)) // a hook that has been displaced cannot tell
	}
	if !s.hookedShell().IsCurrent {
		err := k.setUpShell(ctx, sh, terminal.Spec{})
		if errors.Is(err, errHookAsks) {
			err = busy("%s has not come back to its prompt: %w", problem.ID(s.id), err).Then(problem.Say("read it to see why"))
		}
		if err != nil {
			return sh, err
		}
	}
	can := s.hookedShell().Can
	if !can.Key && !sh.Dialect.Traits().TakesTypedCommands {
		return sh, busy("the line editor of %s in %s is off, or has termpilot's key bound to something else", sh.Dialect, problem.ID(s.id)).
			With(problem.NothingRun).Then(problem.Send, problem.UseAnother)
	}
	sh.UTF8, sh.Pastes, sh.BashVersion, sh.MayExitOnError = can.UTF8, can.Pastes, can.BashVersion, can.ExitsOnError
	return sh, nil
}

func (t hookTracker) start(ctx context.Context, k *Keyboard, run *store.Run, c entry, commit func(line string) error) (Delivery, error) {
	s := t.session
	request := journal.Request{ID: run.Nonce, Action: journal.Run, Text: c.text}
	if strings.HasPrefix(c.text, " ") { // by the custom of shells, it is private
		request.Text = ""
	} else if s.call.settings.ShellHistory {
		request.Action = journal.RunAndKeep
	}
	if c.isolation == shell.Guarded {
		request.Programs = run.Shell.Dialect.Programs(c.text)
	}
	var line string
	prompt := k.pressKey(ctx)
	if s.hookedShell().Can.Key {
		line = run.Shell.Loaded(c.text, c.isolation)
		request.Line, run.Preamble = line, s.hookedShell().Can.Preamble
	} else {
		var typed string
		typed, request.Line = run.Shell.Claiming(c.text, c.isolation, run.Nonce, s.text.Info.MayBroadcast)
		if line = typed; s.text.Info.MayBroadcast {
			line += "\n" + shell.ShownByHook(request.Line)
		}
		prompt = func() (Delivery, error) {
			k.guardOthers()
			return k.enter(ctx, run.Shell.Shell, typed)
		}
	}

	run.InJournal, run.Markers = true, s.markersFor(line)
	request.Markers = run.Markers
	if press := prompt; run.Markers == shell.Invisible {
		prompt = func() (Delivery, error) {
			k.toRecord = run.Nonce
			return press()
		}
	}
	promptBefore, ownLine := s.hookedShell().Prompt, s.record.OwnLine
	answer, err := k.askAtPrompt(ctx, request, func() error { return commit(line) }, prompt)
	if answer == journal.Reinstalled {
		err = s.awaitPromptAfter(ctx, promptBefore)
		answer, err = k.ask(ctx, request, func() error { return err }, prompt)
	}
	if answer == journal.Claimed {
		return AllTyped, nil
	}
	s.stopRecording(run.Nonce)
	if err != nil {
		return NotTyped, err
	}
	s.record.OwnLine = ownLine // recording the command has cleared it
	return NotTyped, k.errNotTaken(ctx, answer).With(problem.NothingRun)
}

func (t hookTracker) progress(run *store.Run) commandProgress {
	log := t.session.log()
	c, latest, found := log.Command(run.Nonce)
	if !found {
		return t.progressOfRequest(run)
	}
	p := commandProgress{
		ended: c.Phase != journal.Running, exitCode: c.ExitCode, dir: c.FinalDir, superseded: !latest,
		endMarker: c.ID, took: c.Took(), prevented: c.Prevented, stopped: c.Stopped,
	}
	if run.Shell.BashVersion == 3 { // its clock is too coarse to tell anything by
		p.took = nil
	}
	if outer, _, _ := log.Command(c.Outer); c.Outer != "" && outer.ExitCode != nil && run.Shell.Dialect.OnlyStartsShell(outer.Text) {
		// The command ended a nested shell, whose exit code is that of the command that started it.
		p.exitCode, p.dir, p.endMarker, p.superseded = outer.ExitCode, outer.FinalDir, outer.ID, !latest && log.Latest().ID != outer.ID
	}
	switch {
	case !p.ended || p.exitCode != nil:
	case c.Phase == journal.NeverRan:
		p.ending = detect.NeverRan
	case c.Phase == journal.Replaced:
		p.ending = detect.Replaced
	default:
		p.ending = detect.Unreported
	}
	return p
}

// progressOfRequest is for a command that is not in the journal.
func (t hookTracker) progressOfRequest(run *store.Run) commandProgress {
	switch t.session.journalDir().Answer(run.Nonce) {
	case journal.Unanswered, journal.Reinstalled:
		return commandProgress{unclaimed: true}
	case journal.Claimed:
		return commandProgress{}
	case journal.Absent:
		if _, _, found := t.session.log().Command(run.Nonce); found { // it has been recorded since the first look
			return t.progress(run)
		}
		return commandProgress{ended: true, ending: detect.Unreported, superseded: true} // Ctrl-C kept it out, or it has been cut from the journal
	}
	return neverRan
}

var neverRan = commandProgress{ended: true, ending: detect.NeverRan, superseded: true}

// askExitCode has the hook put itself back in place and bring a new prompt, at which $? is still the command's.
func (t hookTracker) askExitCode(ctx context.Context, k *Keyboard, run *store.Run) (asked bool, err error) {
	request := journal.Request{ID: shell.NewNonce(), Action: journal.Resume, Text: run.Nonce, Markers: run.Markers}
	prompt := k.pressKey(ctx)
	if !t.session.hookedShell().Can.Key {
		if k.requireEmptyPrompt(ctx, run.Shell, true) != nil {
			return false, ctx.Err()
		}
		prompt = func() (Delivery, error) { return k.enter(ctx, run.Shell.Shell, shell.Resuming(request.ID)) }
	}
	answer, err := k.ask(ctx, request, ctx.Err, prompt)
	return answer == journal.Resumed, err
}
