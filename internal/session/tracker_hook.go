package session

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"termpilot/internal/detect"
	"termpilot/internal/home"
	"termpilot/internal/shell"
	"termpilot/internal/store"
)

// A hookTracker installs a hook in the shell, once. When a command ends, the hook writes
// its exit code to the terminal's report file, where no output can forge it.
type hookTracker struct {
	session *Session
	held    *os.File // the report file of one command; the next command gets a new file at the same path
}

func (t *hookTracker) prepare(ctx context.Context, k *Keyboard, sh store.Shell, assumeShell bool) (store.Shell, error) {
	s := t.session
	if assumeShell {
		if err := s.requireExpectedShell(sh); err != nil {
			return sh, err
		}
	}
	if i := slices.IndexFunc(s.record.Shells, sh.Is); i >= 0 { // it has the hook already
		sh = s.record.Shells[i]
		return sh, k.requireEmptyPrompt(ctx, sh, assumeShell)
	}
	if err := k.requireEmptyPrompt(ctx, sh, assumeShell); err != nil {
		return sh, err
	}
	return k.setUpShell(ctx, sh, shell.Setup{})
}

func (t *hookTracker) arm(run *store.Run) error {
	return home.Unwritable(shell.Arm(t.session.reportPath(), run.Nonce))
}

func (t *hookTracker) start(ctx context.Context, k *Keyboard, run *store.Run, line string) (Delivery, error) {
	return k.enter(ctx, run.Shell.Shell, line)
}

func (t *hookTracker) hold() (release func()) {
	held, err := os.Open(t.session.reportPath())
	if err != nil {
		return func() {} // then there is no report, and the result will say so
	}
	t.held = held
	return func() { _ = held.Close() }
}

func (t *hookTracker) end(run *store.Run) *commandEnd {
	if run.Nonce == "" { // it was sent as keys
		return nil
	}
	report, ended := shell.ParseReport(t.readReport(), run.Nonce)
	if !ended {
		return nil
	}
	return &commandEnd{exitCode: &report.ExitCode, dir: report.Dir, superseded: report.Superseded}
}

// readReport returns the text of the report file. A file that cannot be read holds no report.
func (t *hookTracker) readReport() string {
	const longest = 64 << 10
	var text []byte
	if t.held != nil {
		text, _ = io.ReadAll(io.NewSectionReader(t.held, 0, longest))
	} else {
		text, _ = os.ReadFile(t.session.reportPath())
	}
	return string(text)
}

// askExitCode installs the hook again. That leaves $? as it was, and the report file
// still holds the command's nonce, so the hook reports that $? at the next prompt.
func (t *hookTracker) askExitCode(ctx context.Context, k *Keyboard, run *store.Run) error {
	_, err := k.installHook(ctx, run.Shell.Shell, shell.Setup{})
	return err
}

func (s *Session) reportPath() string { return s.call.store().ReportPath(s.id) }

// setUpShell installs the hook in a shell that is at an empty prompt, leaves it at a new one, and records it.
func (k *Keyboard) setUpShell(ctx context.Context, sh store.Shell, setup shell.Setup) (store.Shell, error) {
	s, promptEnd := k.session, k.session.text.End
	if err := shell.Disarm(s.reportPath()); err != nil {
		return sh, err
	}
	answer, err := k.installHook(ctx, sh.Shell, setup)
	if err != nil {
		return sh, err
	}
	if err := s.awaitNewPrompt(ctx, promptEnd); err != nil {
		return sh, err
	}
	sh.UTF8, sh.Pastes, sh.BashVersion = answer.UTF8, answer.Pastes, answer.BashVersion
	return sh, s.update(func(r *store.Record) { r.Shells = appendRecent(r.Shells, sh) })
}

// installHook has the shell source a set-up script, and waits for that script's answer.
func (k *Keyboard) installHook(ctx context.Context, sh shell.Shell, setup shell.Setup) (answer shell.Answer, err error) {
	s := k.session
	if setup.Path, err = s.newScriptPath(); err != nil {
		return answer, err
	}
	setup.Answer, setup.Report, setup.Invisible = setup.Path+".answer", s.reportPath(), s.traits.Numbered
	if s.record.Owned { // the shell started with these, but an rc file may have set its own
		setup.Env = append(pagersOffExcept(s.record.Env), setup.Env...)
	}
	defer os.Remove(setup.Path)
	defer os.Remove(setup.Answer)
	// The answer file is made here because, under noclobber, zsh appends only to a file that exists.
	if err := errors.Join(os.WriteFile(setup.Answer, nil, 0o600), os.WriteFile(setup.Path, []byte(sh.SetupScript(setup)), 0o600)); err != nil {
		return answer, home.Unwritable(err)
	}
	// The leading space keeps the line out of the history, in shells that allow.
	if _, err := k.enter(ctx, sh, " "+sh.Source(setup.Path)); err != nil {
		return answer, err
	}

	// Wait even if ctx ends: the files must not be removed before the shell has read them.
	answered, _ := s.poll(context.WithoutCancel(ctx), detect.SetupLimit, func() (complete bool) {
		text, _ := os.ReadFile(setup.Answer) // it is empty until the script ends
		answer, complete = shell.ParseAnswer(string(text))
		return complete
	})
	switch {
	case !answered:
		return answer, s.errNoAnswer()
	case !answer.Moved:
		return answer, fmt.Errorf("the shell could not change to %q", setup.Dir)
	}
	return answer, s.awaitPromptHooks(ctx, detect.PromptHooksLimit)
}

// forgetHook makes the next command install the hook in a shell again.
func (s *Session) forgetHook(sh store.Shell) error {
	return s.update(func(r *store.Record) {
		r.Shells = slices.DeleteFunc(r.Shells, func(known store.Shell) bool { return !known.IsFar() && known.Is(sh) })
	})
}

// newScriptPath returns a path for a file that the shell is to read. Its name is
// all digits, because it may be typed key by key, and vi users bind letters such as "jk".
func (s *Session) newScriptPath() (string, error) {
	dir := s.call.manager.home.Run()
	return filepath.Join(dir, fmt.Sprint(rand.Int64N(1e12))), home.MakePrivate(dir)
}
