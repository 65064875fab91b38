package session

import (
	"context"
	"os"
	"strings"

	"termpilot/internal/detect"
	"termpilot/internal/home"
	"termpilot/internal/problem"
	"termpilot/internal/shell"
	"termpilot/internal/store"
)

// A Command is something for a shell to run.
type Command struct {
	Text string
	// AssumeShell says that the caller has seen a shell's prompt, where termpilot cannot tell that one is showing.
	AssumeShell bool
	// Isolate runs the command in a subshell. If it is nil, that is done where the person's shell needs it.
	Isolate *bool
}

// Run enters a command at an empty prompt, or refuses. It calls beforeTyping
// last of all before the command is typed, and types nothing if that fails.
// The caller must close the watch.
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

	command := strings.TrimRight(c.Text, "\n")
	isolation, isolationNote := chooseIsolation(sh.Dialect, command, c.Isolate, s.record.Owned)
	run := &store.Run{
		Shell: sh, Nonce: shell.NewNonce(), PromptEnd: s.screen().PromptEnd(),
		MayExec: isolation == shell.NotIsolated && sh.Dialect.MayReplaceShell(command), Backgrounds: shell.MayBackground(command),
	}
	line, script, err := s.commandLine(run, command, isolation)
	if err != nil {
		return nil, err
	}
	run.Typed = s.aboutToType(line)

	// The command is recorded before it is typed, so that any process can follow it if this one dies.
	before := s.record
	err = s.recordRun(run, command)
	if err == nil {
		err = tracker.arm(run)
	}
	if err == nil {
		err = beforeTyping()
	}
	watch := s.newWatch(detect.RanCommand, run)
	if err == nil {
		s.call.typed.Input, err = tracker.start(ctx, k, run, line)
	}
	if err != nil {
		watch.Close()
		s.recordFailedRun(before, script)
		return nil, err
	}
	watch.isolationNote = isolationNote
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
	if err := s.awaitPromptAfterEnd(ctx, s.record.Run.Nonce, false); err != nil {
		return sh, err
	}
	return s.foregroundShell(assumeShell)
}

// commandLine returns what to type for a command, and the path of the script that this runs, if it needs one.
func (s *Session) commandLine(run *store.Run, command string, isolation shell.Isolation) (line, script string, err error) {
	sh := run.Shell
	isolated := sh.Isolate(command, isolation)
	if sh.IsFar() { // it cannot read a file of ours
		return sh.Shell.Inline(isolated, run.Nonce, sh.FarPID), "", nil
	}
	// The code that carries a directory and variables back is long, and would bury the command on the person's screen.
	if line, fits := sh.Line(isolated); fits && (isolation == shell.NotIsolated || isolation == shell.Subshell) {
		return line, "", nil
	}
	if script, err = s.newScriptPath(); err != nil {
		return "", "", err
	}
	if err := os.WriteFile(script, []byte(sh.Script(isolated, script)), 0o600); err != nil {
		_ = os.Remove(script) // there may be part of it
		return "", "", home.Unwritable(err)
	}
	return sh.SourceShowing(script, command), script, nil
}

func (s *Session) recordRun(run *store.Run, command string) error {
	return s.update(func(r *store.Record) {
		r.Temporary = r.Temporary && r.Run == nil // a second command makes a scratch terminal the caller's own
		r.Run, r.Sent = run, nil
		expectShellAfter(r, run.Shell, command)
	})
}

// recordFailedRun corrects the record after a command could not be typed. Its own errors are
// dropped, since the one that stopped the command says more.
func (s *Session) recordFailedRun(before store.Record, script string) {
	if s.call.typed.Input == NotTyped {
		_ = os.Remove(script) // if there is one
		_ = s.update(func(r *store.Record) {
			r.Run, r.LastFar, r.MayHaveOpenedShell = nil, before.LastFar, before.MayHaveOpenedShell
		})
		return
	}
	_ = s.update(func(r *store.Record) {
		if r.Run != nil { // a forced close may have deleted the record
			r.Run.Doubtful = true
		}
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
	const carried = "Its final directory and exported variables are carried back to the shell"
	var lasts string
	switch {
	case isolation == shell.NotIsolated:
		return isolation, problem.Note{}
	case isolation == shell.Subshell:
		lasts = "It calls exec, so its directory and variables are not carried back."
	case dialect == shell.Fish: // it is sourced
		lasts = carried + "."
	case isolation == shell.KeepDirAndEnvAtEnd:
		lasts = carried + " only if it reaches its last line, since it traps EXIT."
	default:
		lasts = carried + "; its options, functions and other variables are not."
	}
	if dialect != shell.Fish && shell.MayBackground(command) {
		lasts += " Its background jobs are not the shell's, so end them by process id."
	}
	return isolation, problem.Remark("It was isolated, since it could end the person's shell or change how that handles errors. %s", lasts)
}
