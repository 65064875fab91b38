package stop

import (
	"context"
	"path"
	"slices"
	"strings"
	"syscall"

	"termpilot/internal/detect"
	"termpilot/internal/problem"
	"termpilot/internal/session"
	"termpilot/internal/session/settle"
	"termpilot/internal/shell"
	"termpilot/internal/shell/journal"
	"termpilot/internal/state/store"
	"termpilot/procs"
)

// Ctrl-C reaches only the job in the foreground. If that catches it, and exits as usual, the shell goes on to the
// command's next line. So a stop first sends SIGINT to the shell itself, which then drops the rest once the job has ended.

// abandonCommand keeps the rest of the command from running, and its exit code from being 0. Only its first call does anything.
func (st *stopper) abandonCommand() {
	s := st.session
	if st.abandoned || s.Procs.Foreground.Role == detect.Vacant { // with no job, there is nothing to stop
		return
	}
	st.abandoned, st.shell = true, s.Hook()
	st.recordStopped(true)
	sh, system := s.Procs.Shell, s.Call.System
	if isIsolating(s) {
		st.tellIsolation()
		return
	}
	if !s.Procs.Table.IsInteractiveShell(sh) || !st.mayHaveMoreLines() {
		return
	}
	st.mayGoOn = mayOutliveCtrlC(s)
	// If Ctrl-C reaches the shell, the hook's signal is kept for if that fails, since it ends a wait as if all were well.
	if st.mustTellHook = true; !st.ctrlCReachesShell() {
		st.tellHook()
		st.toldShell = system.KillOne(sh.PID, syscall.SIGINT) == nil
	}
}

// ctrlCReachesShell reports whether the shell is itself the job, or is about to get the job's Ctrl-C too, as PowerShell does.
// It must not have SIGINT as well. That would have it draw its prompt and ask the terminal where the cursor
// is, and the Ctrl-C would then discard the answer, and leave it waiting.
func (st *stopper) ctrlCReachesShell() bool {
	s := st.session
	sharesGroup := s.Procs.Shell.Dialect().Traits().NoJobControl
	return s.Procs.InShell() || sharesGroup && st.result.Method == byCtrlC && s.Procs.Foreground.Input == detect.Lines
}

// mayOutliveCtrlC reports whether the rest of the command would run if its program caught Ctrl-C, even though the shell has had SIGINT.
func mayOutliveCtrlC(s *session.Session) bool {
	if s.Procs.Shell.Dialect().Traits().OutlivesCtrlC {
		c, _ := s.Journal.Log().Running(s.Procs.Shell.PID)
		return strings.ContainsAny(c.Text, ";\n")
	}
	job := s.Procs.Table.Members(s.Procs.Job.Group)
	return s.Procs.Foreground.Input != detect.Lines && slices.ContainsFunc(job, procs.Process.IsSubshell)
}

// isIsolating reports whether the running command is in a subshell of termpilot's own, which ends on SIGTERM once its program has.
func isIsolating(s *session.Session) bool {
	c, known := s.Journal.Log().Running(s.Procs.Shell.PID)
	run := s.Record.Run
	return known && run != nil && run.Nonce == c.ID && run.EndsOnSignal
}

// tellIsolation sends that subshell SIGTERM. Ctrl-C would not do:
// it is only a key to node at a question, and bash ignores one that a program has caught.
func (st *stopper) tellIsolation() {
	s := st.session
	if !st.mayHaveMoreLines() {
		return
	}
	for _, p := range s.Procs.Table.Members(s.Procs.Job.Group) {
		if p.IsSubshell() && p.Parent == s.Procs.Shell.PID {
			st.toldShell = s.Call.System.KillOne(p.PID, syscall.SIGTERM) == nil
		}
	}
}

// tellHook asks the hook to end the command where SIGINT does not, as when that has set a trap.
func (st *stopper) tellHook() {
	s, sh := st.session, st.session.Procs.Shell
	request := journal.Request{ID: shell.NewNonce(), PID: sh.PID, Action: journal.Stop, Text: st.shell.Prompt, Markers: shell.Invisible}
	if st.mustTellHook && sh.Hooked && st.shell.Can.Guards && s.Journal.Dir().Ask(request) == nil {
		_ = s.Call.System.KillOne(sh.PID, procs.HookSignal) // it fails only for a shell that has just ended
	}
	st.mustTellHook = false
}

// mayHaveMoreLines reports whether anything might follow the job. If not, the shell is left alone: the job may
// live on, as psql and ssh do, and when it did end the shell would give 130 for it.
func (st *stopper) mayHaveMoreLines() bool {
	s := st.session
	job, args := s.Procs.Job, s.Procs.Table.Args(s.Procs.Job.PID)
	isForRemoteSide := st.plan.UpTo == CtrlC && s.Procs.Foreground.PassesKeysOn()
	if remote := s.Record.LastRemote; isForRemoteSide && remote != nil && remote.Process == store.Identity(job) {
		return false
	}
	c, known := s.Journal.Log().Running(s.Procs.Shell.PID)
	signalMayHarm := s.Record.Sent != nil || s.Procs.Foreground.Input != detect.Lines || s.Procs.Shell.Dialect().Traits().TakesSignalsLate
	if known && c.Text != "" && signalMayHarm {
		program := s.Procs.Shell.Dialect().OnlyProgram(c.Text)
		isProgram := func(arg string) bool { return path.Base(arg) == program } // if not, it may be a function or an alias
		return !slices.ContainsFunc(args[:min(len(args), 2)], isProgram)
	}
	return !isForRemoteSide || len(args) > 0 && !procs.MayStartShell(args)
}

// endSubshells keeps the rest of a ( … ) in bash from running. SIGINT would not end that, as it does in
// other shells. It reports whether there was one. If so Ctrl-C may no longer reach the job, which has had SIGINT instead.
func (st *stopper) endSubshells() (found bool) {
	s, system := st.session, st.session.Call.System
	c, isKnown := s.Journal.Log().Running(s.Procs.Shell.PID)
	// A $( … ) is in the shell's own group, and so may be a theme's worker.
	job := slices.DeleteFunc(s.Procs.Table.Members(s.Procs.Job.Group), func(p procs.Process) bool {
		return p.PID == s.Procs.Shell.PID || s.Procs.InShell() && (!isKnown || p.StartedBefore(c.Started))
	})
	isSubshell := func(p procs.Process) bool {
		return p.IsSubshell() && p.Dialect() == shell.Bash && p.PID != s.Procs.Job.PID
	}
	// A program that takes keys may live on, and needs its parent. One under sudo can be reached only by Ctrl-C.
	takesKeys := s.Procs.Foreground.Input != detect.Lines
	if takesKeys || !slices.ContainsFunc(job, isSubshell) || slices.ContainsFunc(job, s.Procs.Table.IsAnotherUsers) {
		return false
	}
	// These fail only for a process that has just ended.
	if s.Procs.InShell() {
		_ = system.KillOne(s.Procs.Shell.PID, syscall.SIGINT)
	}
	for _, p := range job {
		if isSubshell(p) {
			_ = system.KillOne(p.PID, syscall.SIGTERM)
		}
	}
	if !s.Procs.InShell() {
		return s.Procs.Table.Signal(s.Procs.Job.Group, syscall.SIGINT) == nil
	}
	for _, p := range job {
		_ = system.KillOne(p.PID, syscall.SIGINT)
	}
	return true
}

// recordStopped saves whether the command counts as stopped. The stop goes ahead even if that cannot be saved.
func (st *stopper) recordStopped(stopped bool) {
	s := st.session
	switch {
	case st.shell.Prompt == "":
	case stopped:
		s.Journal.Dir().RecordStop(st.shell)
	default:
		s.Journal.Dir().RecordSurvival(st.shell)
	}
	if s.Observe().InFlight() {
		_ = s.Record.UpdateRun(s.Record.Run, func(_ *store.Record, run *store.Run) { run.Stopped = stopped })
	}
}

// hasLostReport reports whether the end of the stopped command will never be reported. before describes the job before the stop.
// If the shell was at its prompt already, the hook has gone. In a shell such as fish, Ctrl-C can also end the hook with the command.
func (st *stopper) hasLostReport(ctx context.Context, before detect.Process) bool {
	s := st.session
	switch o := s.Observe(); {
	case !o.InFlight():
		return false
	case before.LooksIdle():
		return true
	case st.mayGoOn || !o.Command.ReadsWithEditor || !o.Process.LooksIdle():
		return false
	}
	hasEnded, err := settle.Screen(ctx, s, detect.PromptHooksLimit, func() bool { return !s.Observe().InFlight() })
	return !hasEnded && err == nil
}

var goesOnNote = problem.Remark("If the program caught Ctrl-C, the rest of the command may have run; read the terminal to check.")

// remoteShellWentOn reports whether the shell behind ssh or the like has reached the end of the caller's command,
// although that was stopped.
func (st *stopper) remoteShellWentOn() bool {
	run := st.session.Record.Run
	return run != nil && run.Shell.IsRemote() && run.Stopped && !run.EndDelivered && session.ProgressOf(st.session, run).Ended
}

// finishAbandoning is called when the stop is over. A program that is back at its own prompt has not been ended, and may yet
// succeed, unless the shell has been told to drop what follows it.
func (st *stopper) finishAbandoning() {
	s := st.session
	if st.step == detect.AtOwnPrompt && !st.toldShell {
		st.recordStopped(false)
	}
	if run := s.Record.Run; st.step == detect.JobIsGone && run != nil && run.AwaitedBy == s.Call.Caller() {
		// The stop's own result tells of the end. If that cannot be saved, a later wait tells of it again.
		_ = s.Record.UpdateRun(run, func(_ *store.Record, run *store.Run) { run.AwaitedBy = "" })
	}
	if st.abandoned {
		_ = s.Journal.Dir().ClearRequest() // at worst, the next request replaces it
	}
}
