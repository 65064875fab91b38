package control

import (
	"context"
	"errors"
	"os"
	"strings"

	"termpilot/internal/home"
	"termpilot/internal/policy"
	"termpilot/internal/shell"
	"termpilot/internal/store"
	"termpilot/terminal"
)

// scratchBackend hosts the commands that are run without a terminal. Its terminals take no focus.
const scratchBackend = "pty"

// RunRequest is a command, where to run it, and how long to wait for it.
type RunRequest struct {
	Command     string
	Terminal    string // an id, or "" for a new terminal in Cwd
	Cwd         string
	Until       string
	WaitSeconds float64
	AssumeShell bool
	MaxBytes    int
	// Keep leaves a new terminal open after the command.
	Keep bool
}

// Run types a command at an idle prompt, and waits for its end.
func (c *Controller) Run(ctx context.Context, r RunRequest) (Progress, error) {
	entry := &policy.Entry{Action: "run", Terminal: r.Terminal}
	return guarded(ctx, c, entry, func(ctx context.Context, k *call) (Progress, error) {
		w, err := k.newWatch(r.WaitSeconds, r.MaxBytes, r.Until)
		if err == nil {
			err = checkCommand(r.Command)
		}
		if err != nil {
			return Progress{}, err
		}
		defer w.close()
		switch {
		case r.Terminal == "":
			return k.runInScratch(ctx, w, r, entry)
		case r.Cwd != "":
			return Progress{}, refuse("cwd is only for a new terminal; nothing was typed. Start the command with cd instead")
		}
		return k.run(ctx, w, r, entry)
	})
}

func (k *call) run(ctx context.Context, w *watch, r RunRequest, entry *policy.Entry) (Progress, error) {
	err := k.enter(ctx, w, r, entry)
	if k.settle(err); err != nil {
		return Progress{}, err
	}
	return w.wait(ctx)
}

// runInScratch runs a command in a new terminal, and closes that unless there is more to be had from it.
func (k *call) runInScratch(ctx context.Context, w *watch, r RunRequest, entry *policy.Entry) (Progress, error) {
	v, err := k.open(ctx, OpenRequest{Backend: scratchBackend, Cwd: r.Cwd})
	if k.logOpen(v, err); err != nil {
		return Progress{}, err
	}
	r.Terminal, entry.Terminal = v.id, v.id
	p, err := k.run(ctx, w, r, entry)
	switch _, ended := w.ended(); {
	case w.run == nil, ended && errors.Is(err, terminal.ErrGone): // it became hidden, so nobody else could
		k.discard(ctx, v)
	case (p.Status == Done || p.Status == Exited) && p.OmittedCursor == "" && !r.Keep:
		p.Closed = k.discard(ctx, w.view)
	}
	return p, err
}

func checkCommand(command string) error {
	if strings.TrimSpace(command) == "" {
		return refuse("command is empty; nothing was typed")
	}
	return checkText("command", command)
}

// enter types a command, and leaves w ready to follow it.
func (k *call) enter(ctx context.Context, w *watch, r RunRequest, entry *policy.Entry) error {
	v, unlock, err := k.findToType(ctx, r.Terminal)
	if err != nil {
		return err
	}
	defer unlock()
	w.view, w.mayType = v, true
	if v.state() != terminal.Password {
		entry.Input = r.Command
	}
	sh, err := v.ready(ctx, r.AssumeShell)
	if err != nil {
		return err
	}

	command := strings.TrimRight(r.Command, "\n")
	run := &store.Run{
		Shell: sh, Nonce: shell.NewNonce(), PromptEnd: v.promptEnd(),
		MayExec: shell.MayReplaceShell(command), Backgrounds: shell.MayBackground(command),
	}
	line, script, err := v.commandLine(run, command)
	if err != nil {
		return err
	}
	run.Typed = v.typing(line)
	if err = v.arm(run); err == nil {
		w.follow(run)
		err = v.deliver(ctx, run, line)
	}
	if err != nil {
		w.run = nil
		_ = os.Remove(script)                               // if there is one
		_ = v.update(func(r *store.Record) { r.Run = nil }) // err says more than this could
	}
	return err
}

// commandLine returns what to type for a command, and the script that it needs, if any.
func (v *view) commandLine(run *store.Run, command string) (line, script string, err error) {
	sh := run.Shell
	if sh.Inline && v.executor() == nil {
		return sh.Shell.Inline(command, run.Nonce), "", nil
	}
	if line, fits := sh.Line(command); fits {
		return line, "", nil
	}
	if script, err = v.scratchFile(); err != nil {
		return "", "", err
	}
	return sh.Source(script), script, home.Unwritable(os.WriteFile(script, []byte(sh.Script(command, script)), 0o600))
}

// arm records a command that is about to be typed, so that any process can follow it.
func (v *view) arm(run *store.Run) error {
	if err := v.update(func(r *store.Record) { r.Run, r.Sent = run, nil }); err != nil {
		return err
	}
	if run.Shell.Inline {
		return home.Unwritable(shell.Disarm(v.store.ReportPath(v.id)))
	}
	return home.Unwritable(shell.Arm(v.store.ReportPath(v.id), run.Nonce))
}

func (v *view) deliver(ctx context.Context, run *store.Run, line string) error {
	if executor := v.executor(); executor != nil {
		execution := terminal.Execution{Line: line, Nonce: run.Nonce, Before: shell.StashDraft, After: shell.RestoreDraft}
		v.typedIn = v.id
		return executor.Execute(ctx, v.id, execution)
	}
	if run.Shell.Inline {
		return v.submit(ctx, shell.Shell{}, line) // it may be several lines, so not as a paste
	}
	return v.submit(ctx, run.Shell.Shell, line)
}

// WaitRequest says what to wait for.
type WaitRequest struct {
	Terminal    string // an id or a name
	Until       string
	Since       string
	WaitSeconds float64
	MaxBytes    int
}

// Wait returns when a terminal's command ends, Until appears, input is wanted or time is up.
func (c *Controller) Wait(ctx context.Context, r WaitRequest) (Progress, error) {
	return guarded(ctx, c, nil, func(ctx context.Context, k *call) (Progress, error) {
		w, err := k.newWatch(r.WaitSeconds, r.MaxBytes, r.Until)
		if err != nil {
			return Progress{}, err
		}
		if w.view, err = k.find(ctx, r.Terminal); err != nil {
			return Progress{}, err
		}
		defer w.close()
		if w.follow(w.lastRun()); w.run != nil {
			w.sent = w.record.Sent
		}
		if w.since = r.Since; r.Since != "" {
			_, err = parseCursor(r.Since, w.id)
		} else if w.run == nil {
			w.since, err = w.endCursor(ctx)
		}
		if err != nil {
			return Progress{}, err
		}
		return w.wait(ctx)
	})
}

// lastRun returns the recorded command, unless its end has been told and something has happened since.
func (v *view) lastRun() *store.Run {
	run := v.record.Run
	if run == nil || !run.Over || v.text.Info.Exited {
		return run
	}
	if v.lastExitCode() == nil || run.Shell.Process != identity(v.status.Job) && run.Shell.Inline ||
		!run.Shell.Inline && v.state() != terminal.Idle {
		return nil
	}
	return run
}
