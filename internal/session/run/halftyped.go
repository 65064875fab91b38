package run

import (
	"context"
	"errors"
	"strings"

	"termpilot/internal/detect"
	"termpilot/internal/problem"
	"termpilot/internal/session"
	"termpilot/internal/session/seen"
	"termpilot/internal/shell"
	"termpilot/internal/shell/journal"
	"termpilot/terminal"
)

// This file keeps input off a line that the person has half typed, at a shell's prompt or in a program.

var askPersonToFinish = problem.Say("ask the person to finish or clear it")

// errHalfTyped is the refusal for a line that holds text, which may be an agent's own.
func errHalfTyped(s *session.Session) *problem.Error {
	id := problem.ID(s.ID)
	if seen.ShowsOwnLine(s) {
		return session.Busy("%s has a half-typed line at its prompt, which is an agent's own input and not the person's", id).
			Then(problem.Say("to clear it, %s with the key C-u", problem.Send), problem.Say("enter it with the key Enter"))
	}
	return session.Busy("%s has a half-typed line at its prompt, which was kept", id).Then(askPersonToFinish, problem.UseAnother)
}

func errUnfinished(id problem.ID) *problem.Error {
	return session.Busy("%s is in the middle of a half-typed command of several lines", id).
		With(problem.NothingRun).Then(askPersonToFinish, problem.UseAnother)
}

func errSearch(id problem.ID) *problem.Error {
	return session.Busy("the person is searching the history in %s", id).Then(askPersonToFinish, problem.UseAnother)
}

// HoldsPersonsLine reports whether the person has begun a line at the shell's prompt. It fails if it may not type to find out.
func HoldsPersonsLine(ctx context.Context, k *session.Keyboard) (bool, error) {
	s := k.Session
	if s.Text().Typing == terminal.NoKeys && !continuesCommand(s) {
		return false, nil
	}
	refusal, err := checkLine(ctx, k, true)
	if errors.Is(err, terminal.ErrBroadcast) {
		return false, err
	}
	return refusal != nil, nil // a shell that cannot be reached shows no such line
}

// continuesCommand reports whether the last line is a shell's prompt for the rest of a command.
func continuesCommand(s *session.Session) bool {
	return shell.Continues(s.Screen().Tail(detect.RecentLines))
}

// requireFreeLine refuses input that would add to the person's half-typed line, or enter it.
func requireFreeLine(ctx context.Context, k *session.Keyboard, in Input) error {
	refusal, err := checkLine(ctx, k, in.Text == "")
	if refusal == nil || err != nil {
		return err
	}
	return refusal.With(problem.InputNotTyped).Then(askPersonToFinish, problem.Force)
}

// checkLine returns a refusal if the line that keys would go to may be one that the person has half typed.
// With trustScreen, a line that looks like a known prompt is not checked further.
func checkLine(ctx context.Context, k *session.Keyboard, trustScreen bool) (refusal *problem.Error, err error) {
	s, id, sh := k.Session, problem.ID(k.Session.ID), k.Session.Hook()
	continues := continuesCommand(s)
	switch {
	case s.Abilities().HidesPrompt && !sh.Can.Key, s.Text().Unreadable != "" && !s.Procs.InShell():
		return nil, nil
	case s.State() != terminal.Idle || sh.Stage == detect.InCommand:
		return checkProgramsLine(ctx, k, continues)
	case s.Text().Typing == terminal.HalfTyped:
		return errHalfTyped(s), nil
	case seen.ShowsOwnLine(s):
		return nil, nil
	case !sh.Can.Key && s.Record.OwnLine.Prompt != "" && (continues || s.Text().CaretLine().Text() == ""): // fish has no second prompt
		return nil, nil
	case continues:
		return errUnfinished(id), nil
	case s.Screen().ShowsSearch():
		return errSearch(id), nil
	case s.Abilities().HidesPrompt && s.Record.OwnLine.Prompt != "", trustScreen && s.Screen().AtEmptyPrompt():
		return nil, nil
	case sh.Can.Key:
		got, err := newRequest(journal.Check).askAtPrompt(ctx, k)
		answer := got.Answer
		// bash does not report that the person's command has started, so Nested may be their `read -e`.
		isQuestion := answer == journal.Nested && sh.Can.BashVersion > 0 && !s.Screen().LooksLikePrompt()
		if err != nil || answer == journal.Empty || isQuestion || answer == journal.HalfTyped && seen.ShowsOwnLine(s) {
			return nil, err
		}
		return errNotTaken(ctx, s, answer), nil
	}
	return probeLine(ctx, k)
}

// probeLine checks the line of a shell whose line editor cannot be asked, by typing a probe.
func probeLine(ctx context.Context, k *session.Keyboard) (refusal *problem.Error, err error) {
	s := k.Session
	sh := shell.Shell{Editing: s.Procs.Foreground.Input != detect.Lines}
	// In a shell of an unknown dialect, the probe's keys could mean anything.
	if sh.Dialect = shell.Detect(s.Procs.Job.Program(), sh.Editing); sh.Dialect == "" {
		return checkProgramsLine(ctx, k, false)
	}
	if showsEmptyPrompt(s, sh) {
		return nil, nil
	}
	mayBeInBuiltin := s.Screen().MayBeInBuiltin()
	found, shown, err := probe(ctx, k, sh)
	switch {
	case err != nil || !shown || found.NoEditor:
		return nil, err
	case found.HalfTyped:
		return errHalfTyped(s), nil
	case mayBeInBuiltin: // so it must not pass for a prompt that takes commands
		return nil, nil
	}
	return nil, rememberPrompt(s, found.Prompt)
}

// checkProgramsLine checks the line of anything but the main prompt of a shell on this machine.
// continues says that the line is a shell's prompt for the rest of a command.
func checkProgramsLine(ctx context.Context, k *session.Keyboard, continues bool) (refusal *problem.Error, err error) {
	s := k.Session
	o := s.Observe()
	// The tty keeps a caller's unfinished line even if output has moved it up the screen.
	hasMovedUp := strings.HasPrefix(s.Record.OwnLine.Prompt, "line ") && s.Record.OwnLine.Prompt != seen.PromptName(s, 0)
	isOwn := seen.ShowsOwnLine(s) || o.Process.Input == detect.Lines && hasMovedUp
	if run := s.Record.Run; run != nil && !run.EndDelivered && run.Line == s.Text().CaretLine().Number {
		isOwn = true // nothing shows below the caller's command yet
	}
	const fewLines = 3
	typed := s.Record.LastInput()
	state, rule := detect.CheckLine(o, detect.LineHistory{
		Own: isOwn, AsLeft: seen.ShowsLineAsLeft(s), IsAgentsJob: seen.IsAgentsJob(s) && !o.Process.PassesKeysOn(),
		HasScrolled: typed.At.IsZero() || s.Text().End-typed.Line > fewLines, Prompts: seen.Recall(s).Prompts, Continues: continues,
		Args: s.Call.System.Args(s.Procs.Job.PID),
	})
	s.LogDecision("check line", rule, state, o)
	if state == detect.LineInDoubt && !s.Abilities().HidesPrompt {
		found, shown, err := probe(ctx, k, shell.Shell{})
		if err != nil {
			return nil, err
		}
		if shown && found.HalfTyped {
			state = detect.LineIsTaken
		}
	}
	if state != detect.LineIsTaken {
		return nil, nil
	}
	return session.Busy("the person has a half-typed line in %s (in %q), which was kept", problem.ID(s.ID), s.Job()), nil
}
