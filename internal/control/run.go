package control

import (
	"context"
	"os"
	"strings"

	"termpilot/internal/audit"
	"termpilot/internal/home"
	"termpilot/internal/shell"
	"termpilot/internal/store"
	"termpilot/terminal"
)

// RunRequest is a command, where to run it, and how long to wait for it.
type RunRequest struct {
	Command     string
	Terminal    string // an id, or "" for a new terminal in Cwd
	Cwd         string
	Until       string
	WaitSeconds float64
	AssumeShell bool
	MaxBytes    int
	// Isolate runs the command in a subshell. If it is nil, that is done where the person's shell needs it.
	Isolate *bool
	// Keep leaves a new terminal open after the command.
	Keep bool
}

// Run types a command at an idle prompt, and waits for its end.
func (c *Controller) Run(ctx context.Context, r RunRequest) (Progress, error) {
	entry := &audit.Entry{Action: "run", Terminal: r.Terminal}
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
			return k.runInScratch(ctx, w, r)
		case r.Cwd != "":
			return Progress{}, refuse("cwd is only for a new terminal; nothing was typed. Start the command with cd instead")
		}
		return k.run(ctx, w, r)
	})
}

func (k *call) run(ctx context.Context, w *watch, r RunRequest) (Progress, error) {
	err := k.enter(ctx, w, r)
	if k.settle(err); err != nil {
		return Progress{}, err
	}
	return w.wait(ctx)
}

func checkCommand(command string) error {
	if strings.TrimSpace(command) == "" {
		return refuse("command is empty; nothing was typed")
	}
	return checkText("command", command)
}

// enter types a command, and leaves w ready to follow it. Even after an error,
// w.run is set if the command may have arrived.
func (k *call) enter(ctx context.Context, w *watch, r RunRequest) error {
	v, unlock, err := k.findToType(ctx, r.Terminal)
	if err != nil {
		return err
	}
	defer unlock()
	w.view, w.mayType = v, true
	if v.state() != terminal.Password {
		k.entry.Input = r.Command
	}
	sh, err := v.ready(ctx, r.AssumeShell)
	if err != nil {
		return err
	}

	command := strings.TrimRight(r.Command, "\n")
	isolation, note := v.chooseIsolation(sh.Dialect, command, r.Isolate)
	w.isolationNote = note
	run := &store.Run{
		Shell: sh, Nonce: shell.NewNonce(), PromptEnd: v.promptEnd(),
		MayExec: isolation == shell.NotIsolated && sh.Dialect.MayReplaceShell(command), Backgrounds: shell.MayBackground(command),
	}
	line, script, err := v.commandLine(run, command, isolation)
	if err == nil {
		run.Typed = v.typing(line)
		err = v.deliver(ctx, w, run, command, line)
	}
	if k.input == notTyped {
		_ = os.Remove(script) // if there is one
	}
	return err
}

// chooseIsolation returns how to isolate a command, and what to tell a caller who
// did not ask for that. Only the person's own terminals are protected unasked.
func (v *view) chooseIsolation(dialect shell.Dialect, command string, isolate *bool) (_ shell.Isolation, note string) {
	switch {
	case isolate != nil && *isolate:
		return shell.Sealed, ""
	case isolate != nil, v.record.Owned:
		return shell.NotIsolated, ""
	}
	isolation := dialect.IsolationFor(command)
	if isolation == shell.NotIsolated {
		return isolation, ""
	}
	const carried = "Its final directory and exported variables are carried back to the shell"
	lasts := carried + "; its options, functions and other variables are not."
	switch {
	case isolation == shell.Sealed:
		lasts = "It calls exec, so its directory and variables are not carried back."
	case dialect == shell.Fish: // it is sourced
		lasts = carried + "."
	case isolation == shell.CarryingAtEnd:
		lasts = carried + " only if it reaches its last line, since it traps EXIT."
	}
	return isolation, notes("It was isolated, since it could end the person's shell or change how that handles errors.", lasts,
		when(dialect != shell.Fish && shell.MayBackground(command), "Its background jobs are not the shell's, so end them by process id."))
}

// commandLine returns what to type for a command, and the script that it needs, if any.
func (v *view) commandLine(run *store.Run, command string, isolation shell.Isolation) (line, script string, err error) {
	sh := run.Shell
	isolated := sh.Isolate(command, isolation)
	if sh.IsFar() {
		return sh.Shell.Inline(isolated, run.Nonce, sh.FarPID), "", nil
	}
	// What carries a directory and variables back is long, and would bury the command on the person's screen.
	if line, fits := sh.Line(isolated); fits && (isolation == shell.NotIsolated || isolation == shell.Sealed) {
		return line, "", nil
	}
	if script, err = v.scratchFile(); err != nil {
		return "", "", err
	}
	return sh.SourceShowing(script, command), script, home.Unwritable(os.WriteFile(script, []byte(sh.Script(isolated, script)), 0o600))
}

// deliver records a command, so that any process can follow it, and then types its line.
func (v *view) deliver(ctx context.Context, w *watch, run *store.Run, command, line string) error {
	before := v.record
	err := v.arm(run, command)
	if err == nil {
		err = v.logAhead(v.entry)
	}
	if err == nil {
		w.follow(run)
		v.input, err = v.typeLine(ctx, run, line)
	}
	// If these updates fail, err says more than they could.
	switch v.input {
	case notTyped:
		w.run = nil
		_ = v.update(func(r *store.Record) {
			r.Run, r.LastFar, r.MayHaveOpenedShell = nil, before.LastFar, before.MayHaveOpenedShell
		})
	case maybeTyped:
		_ = v.update(func(r *store.Record) {
			if r.Run != nil { // a forced close may have deleted the record
				r.Run.Doubtful = true
			}
		})
	}
	return err
}

func (v *view) arm(run *store.Run, command string) error {
	err := v.update(func(r *store.Record) {
		r.Temporary = r.Temporary && r.Run == nil // a second command makes a scratch terminal the caller's own
		r.Run, r.Sent = run, nil
		expectAfter(r, run.Shell, command)
	})
	switch {
	case err != nil:
		return err
	case run.Shell.Inline:
		return home.Unwritable(shell.Disarm(v.store.ReportPath(v.id)))
	}
	return home.Unwritable(shell.Arm(v.store.ReportPath(v.id), run.Nonce))
}

func (v *view) typeLine(ctx context.Context, run *store.Run, line string) (delivery, error) {
	if executor := v.executor(); executor != nil {
		execution := terminal.Execution{Line: line, Nonce: run.Nonce, Before: shell.StashDraft, After: shell.RestoreDraft}
		return v.delivered(executor.Execute(ctx, v.id, execution))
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
			err = w.transcript().CheckCursor(r.Since)
		} else if w.run == nil {
			w.since, err = w.transcript().EndCursor(ctx)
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
