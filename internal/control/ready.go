package control

import (
	"context"
	"fmt"
	"slices"
	"time"

	"termpilot/internal/problem"
	"termpilot/internal/shell"
	"termpilot/internal/store"
	"termpilot/terminal"
)

const (
	// handoverTime is how long after input a shell may still look idle although it has a command.
	handoverTime = 300 * time.Millisecond
	// echoLimit is how long a shell, perhaps far away, may take to show what is typed.
	echoLimit = 3 * time.Second
)

// ready returns the shell at whose empty prompt a command can now be typed, or
// refuses. The caller holds the typing lock.
func (v *view) ready(ctx context.Context, assumeShell bool) (store.Shell, error) {
	if err := v.catchUp(ctx); err != nil {
		return store.Shell{}, err
	}
	sh, err := v.foregroundShell(assumeShell)
	if err == nil && v.endedUnseen() {
		if err = v.awaitEnd(ctx, v.record.Run.Nonce, false); err == nil {
			sh, err = v.foregroundShell(assumeShell)
		}
	}
	if err != nil {
		return sh, err
	}
	switch {
	case v.executor() != nil:
		return v.editorShell(sh, assumeShell)
	case sh.Inline:
		return v.readyFar(ctx, sh, assumeShell)
	case assumeShell:
		if err := v.requireExpectedShell(sh); err != nil {
			return sh, err
		}
	}
	known := slices.IndexFunc(v.record.Shells, sh.Is)
	if known >= 0 {
		sh = v.record.Shells[known]
	}
	if err := v.requireEmptyPrompt(ctx, sh, assumeShell); err != nil || known >= 0 {
		return sh, err
	}
	return v.setUp(ctx, sh, shell.Setup{})
}

// editorShell is ready for a terminal in which the editor runs the commands. It
// holds one back until its own shell is at a prompt, so a command meant for ssh
// or a nested shell would run later, and in the wrong place.
func (v *view) editorShell(sh store.Shell, assumeShell bool) (store.Shell, error) {
	if st := v.status; st.Job.PID != 0 && (!st.InShell || v.table.IsNested(st.Job)) {
		return sh, refuse("%s is running %q, and at this capture level the editor would hold a command back until that ends; nothing was typed", problem.ID(v.id), v.job()).Then(problem.Send, problem.Say("turn on full capture"))
	}
	sh.Inline, sh.UTF8 = true, true
	if assumeShell {
		return sh, v.requireExpectedShell(sh)
	}
	return sh, nil
}

// catchUp waits out the moments in which a shell is between a command and its prompt.
func (v *view) catchUp(ctx context.Context) error {
	var wait time.Duration
	if run := v.record.Run; v.record.Sent != nil && (run == nil || !run.Over) {
		wait = handoverTime - time.Since(v.record.Sent.At)
	}
	if wait > 0 {
		if err := sleep(ctx, min(wait, handoverTime)); err != nil {
			return err
		}
	} else if !v.status.MayBeInHook() || v.inFlight() {
		return nil
	}
	if err := v.awaitPrompt(ctx, promptLimit); err != nil {
		return err
	}
	return v.look(ctx)
}

// endedUnseen reports whether the shell's last command has ended with no caller
// told yet. Our look at the terminal may then be older than that end.
func (v *view) endedUnseen() bool {
	run := v.record.Run
	if run == nil || run.Over {
		return false
	}
	report, ended := v.report()
	return ended && !report.Stale
}

// foregroundShell says what would read a command, or why none may be typed.
func (v *view) foregroundShell(assumeShell bool) (store.Shell, error) {
	inFlight := v.inFlight() // once, and before the state, since the command may end at any moment
	st, state := v.status, v.state()
	sh := store.Shell{Process: identity(st.Job)}
	relays := st.Relay && !st.Modes.Canonical // however hard it works, that says nothing of the far side
	switch {
	case state == terminal.Password:
		return sh, refuse("%s is waiting for a secret (%q); nothing was typed", problem.ID(v.id), v.job()).Then(problem.Say("let the person type it, and then %s", problem.Wait))
	case inFlight && !assumeShell && st.State == terminal.Idle:
		return sh, refuse("%s may be busy with an earlier command, whose end was not reported; nothing was typed", problem.ID(v.id)).Then(problem.Wait, assumeIfPrompt)
	case inFlight && (!assumeShell || v.record.Sent == nil && !st.InShell || st.State == terminal.Running && !relays):
		return sh, refuse("%s is busy with an earlier command (in %q); nothing was typed", problem.ID(v.id), v.job()).Then(problem.Wait, problem.Stop, problem.UseAnother)
	case st.InShell && (state == terminal.Idle || assumeShell && state == terminal.Unknown):
		sh.Editing = !st.Modes.Canonical
		sh.Inline = !v.System.Mine(st.Job.PID) // another user cannot read our files
		if sh.Dialect = shell.Detect(st.Job.Program(), sh.Editing); sh.Dialect == "" {
			return sh, refuse("%s runs %s, and termpilot speaks only bash, zsh, fish and sh; nothing was typed", problem.ID(v.id), st.Job.Program()).Then(problem.Send, problem.Say("start one of those there"))
		}
		return sh, nil
	case assumeShell && !st.InShell && (relays || state != terminal.Running || st.Unsure && !st.Modes.Canonical):
		sh.Inline, sh.Editing = true, true // as it may be, which is the more careful guess
		return sh, nil
	case st.Changing:
		return sh, refuse("%s is busy: its shell has not come back to its prompt; nothing was typed", problem.ID(v.id)).Then(problem.Wait)
	case state == terminal.Unknown:
		return sh, refuse("there is no evidence of what %s is doing; nothing was typed", problem.ID(v.id)).Then(assumeIfPrompt)
	case relays:
		return sh, refuse("%s is running %q, behind which termpilot cannot see; nothing was typed", problem.ID(v.id), v.job()).Then(assumeIfPrompt)
	case state == terminal.Waiting:
		return sh, refuse("%s is busy: %q is waiting for input; nothing was typed", problem.ID(v.id), v.job()).Then(problem.Send, problem.Stop, problem.UseAnother)
	}
	return sh, refuse("%s is busy running %q; nothing was typed", problem.ID(v.id), v.job()).Then(problem.Wait, problem.Stop, problem.UseAnother)
}

// submit enters a line at an empty prompt.
func (v *view) submit(ctx context.Context, sh shell.Shell, line string) (delivery, error) {
	const pause = 30 * time.Millisecond
	var writes []terminal.Input
	for _, data := range sh.Submit(line) {
		writes = append(writes, terminal.Input{Data: data})
	}
	return v.sendAll(ctx, pause, writes...)
}

// executor returns the backend, if commands in this terminal must go through it.
func (v *view) executor() terminal.Executor {
	if e, ok := v.backend.(terminal.Executor); ok && v.text.Info.Capture == terminal.CaptureCommands {
		return e
	}
	return nil
}

func errNoAnswer(id string) error {
	return fmt.Errorf("the shell in %s did not answer termpilot's set-up line; read the terminal to see why", id)
}
