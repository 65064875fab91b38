package stop

import (
	"context"
	"errors"
	"syscall"

	"termpilot/internal/detect"
	"termpilot/internal/session/settle"
	"termpilot/internal/shell"
	"termpilot/internal/shell/keys"
	"termpilot/procs"
	"termpilot/terminal"
)

// tidyUp gives the terminal back to the person once the job has gone. before describes that job.
func (st *stopper) tidyUp(ctx context.Context, before procs.Status) error {
	if before.Dialog.PID != 0 {
		if err := st.endDialog(ctx, before.Dialog); err != nil {
			return err
		}
	}
	return st.restoreTerminal(ctx, before)
}

// endDialog ends the dialog that was asking for a secret for the job. It outlives the job, and would take the person's keys.
func (st *stopper) endDialog(ctx context.Context, dialog procs.Process) error {
	s := st.session
	hasEnded := func() bool { return procs.Take(s.Call.System).Ended(dialog) }
	for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		if hasEnded() || s.Call.System.KillOne(dialog.PID, sig) != nil {
			break
		}
		if _, err := settle.Until(ctx, s, detect.KillLimit, hasEnded); err != nil {
			return err
		}
	}
	if !hasEnded() {
		st.listRemaining([]procs.Process{dialog})
	}
	return nil
}

// restoreTerminal undoes what a job that had no chance to tidy up may have left behind. before describes that job.
func (st *stopper) restoreTerminal(ctx context.Context, before procs.Status) error {
	s, system, tty := st.session, st.session.Call.System, before.Job.TTY
	tookKeys, wasForced := before.Foreground.Input != detect.Lines, st.result.Method != byCtrlC || before.Dialog.PID != 0
	if tty == 0 || !s.Procs.InShell() {
		return nil
	}
	// Only cosmetic things are lost if any of this fails.
	if isDash := s.Procs.Shell.Dialect() == shell.POSIX && s.Hook().Can.BashVersion == 0; isDash && tookKeys {
		_ = system.RestoreModes(tty) // other shells do so themselves
	}
	isAlternate := !s.Abilities().Costly && s.ReadScreen(ctx) == nil && s.Text().Alternate
	if !isAlternate && (!wasForced || !tookKeys) {
		if wasForced {
			_ = system.Print(tty, terminal.ResetPointerModes)
		}
		return nil
	}
	isAtPrompt := func(o detect.Observation) bool {
		return o.Process.LooksIdle() || s.Procs.InShell() && o.Report.Stage == detect.AtPrompt
	}
	if err := settle.Process(ctx, s, detect.PromptHooksLimit, isAtPrompt); err != nil || !isAtPrompt(s.Observe()) {
		return err
	}
	// That prompt is on the screen that is about to go, and may hold keys that were meant for the job. An empty line brings a new one.
	prompt := s.Hook().Prompt
	if isReset := system.Print(tty, terminal.ResetModes) == nil; !isReset { // as on Windows
		return nil
	}
	switch _, err := st.keyboard.Press(ctx, shell.KillLine+keys.Enter); {
	case errors.Is(err, terminal.ErrBroadcast): // the job has gone all the same, and the person's next Enter brings the prompt
		return nil
	case err != nil || prompt == "":
		return err
	}
	return settle.PromptAfter(ctx, s, prompt)
}
