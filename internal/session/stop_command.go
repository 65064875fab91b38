package session

import (
	"path"
	"slices"
	"strings"
	"syscall"

	"termpilot/internal/detect"
	"termpilot/internal/problem"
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
	if st.abandoned || s.status.Foreground.Role == detect.Vacant { // with no job, there is nothing to stop
		return
	}
	st.abandoned, st.shell = true, s.hookedShell()
	st.recordStopped(true)
	sh, system := s.status.Shell, s.call.system()
	if s.isIsolating() {
		st.tellIsolation()
		return
	}
	if !s.table.IsInteractiveShell(sh) || !st.mayHaveMoreLines() {
		return
	}
	st.mayGoOn = s.mayOutliveCtrlC()
	// If Ctrl-C reaches the shell, the hook's signal is kept for if that fails, since it ends a wait as if all were well.
	if st.hookIsUntold = true; !st.ctrlCReachesShell() {
		st.tellHook()
		st.toldShell = system.KillOne(sh.PID, syscall.SIGINT) == nil
	}
}

// ctrlCReachesShell reports whether the shell is itself the job, or is about to get the job's Ctrl-C too, as PowerShell does.
// After a SIGINT that might be drawing its prompt. Ctrl-C would discard the answer to its query for the cursor, and leave it waiting.
func (st *stopper) ctrlCReachesShell() bool {
	s := st.session
	sharesGroup := s.status.Shell.Dialect().Traits().NoJobControl
	return s.inShell() || sharesGroup && st.result.Method == "ctrl-c" && s.status.Foreground.Input == detect.Lines
}

// mayOutliveCtrlC reports whether the rest of the command would run if its program caught Ctrl-C, even though the shell has had SIGINT.
func (s *Session) mayOutliveCtrlC() bool {
	if s.status.Shell.Dialect().Traits().OutlivesCtrlC {
		c, _ := s.log().Running(s.status.Shell.PID)
		return strings.ContainsAny(c.Text, ";\n")
	}
	return s.status.Foreground.Input != detect.Lines && slices.ContainsFunc(s.table.Members(s.status.Job.Group), procs.Process.IsSubshell)
}

// isIsolating reports whether the running command is in a subshell of termpilot's own, which ends on SIGTERM once its program has.
func (s *Session) isIsolating() bool {
	c, known := s.log().Running(s.status.Shell.PID)
	run := s.record.Run
	return known && run != nil && run.Nonce == c.ID && run.EndsOnSignal
}

// tellIsolation sends that subshell SIGTERM. Ctrl-C would not do:
// it is only a key to node at a question, and bash ignores one that a program has caught.
func (st *stopper) tellIsolation() {
	s := st.session
	for _, p := range s.table.Members(s.status.Job.Group) {
		if p.IsSubshell() && p.Parent == s.status.Shell.PID && st.mayHaveMoreLines() {
			st.toldShell = s.call.system().KillOne(p.PID, syscall.SIGTERM) == nil
		}
	}
}

// tellHook asks the hook to end the command where SIGINT does not, as when that has set a trap.
func (st *stopper) tellHook() {
	s, sh := st.session, st.session.status.Shell
	request := journal.Request{ID: shell.NewNonce(), PID: sh.PID, Action: journal.Stop, Text: st.shell.Prompt, Markers: shell.Invisible}
	if st.hookIsUntold && sh.Hooked && st.shell.Can.Guards && s.journalDir().Ask(request) == nil {
		_ = s.call.system().KillOne(sh.PID, procs.HookSignal) // it fails only for a shell that has just ended
	}
	st.hookIsUntold = false
}

// mayHaveMoreLines reports whether anything might follow the job. If not, the shell is left alone: the job may
// live on, as psql and ssh do, and when it did end the shell would give 130 for it.
func (st *stopper) mayHaveMoreLines() bool {
	s := st.session
	job, args := s.status.Job, s.table.Args(s.status.Job.PID)
	isAboutFarSide := st.upTo == CtrlC && s.status.Foreground.PassesKeysOn()
	if far := s.record.LastRemote; isAboutFarSide && far != nil && far.Process == identity(job) {
		return false
	}
	c, known := s.log().Running(s.status.Shell.PID)
	signalMayHarm := s.record.Sent != nil || s.status.Foreground.Input != detect.Lines || s.status.Shell.Dialect().Traits().TakesSignalsLate
	if known && c.Text != "" && signalMayHarm {
		program := s.status.Shell.Dialect().OnlyProgram(c.Text)
		isProgram := func(arg string) bool { return path.Base(arg) == program } // if not, it may be a function or an alias
		return !slices.ContainsFunc(args[:min(len(args), 2)], isProgram)
	}
	return !isAboutFarSide || len(args) > 0 && !procs.MayStartShell(args)
}

// endSubshells does for a ( … ) in bash what abandonCommand does for the shell. SIGINT would not end that, as it does
// in other shells. It reports whether there was one. If so Ctrl-C may no longer reach the job, which has had SIGINT instead.
func (st *stopper) endSubshells() (found bool) {
	s, system := st.session, st.session.call.system()
	c, isKnown := s.log().Running(s.status.Shell.PID)
	// A $( … ) is in the shell's own group, and so may be a theme's worker.
	job := slices.DeleteFunc(s.table.Members(s.status.Job.Group), func(p procs.Process) bool {
		return p.PID == s.status.Shell.PID || s.inShell() && (!isKnown || p.StartedBefore(c.Started))
	})
	isSubshell := func(p procs.Process) bool {
		return p.IsSubshell() && p.Dialect() == shell.Bash && p.PID != s.status.Job.PID
	}
	// A program that takes keys may live on, and needs its parent. One under sudo can be reached only by Ctrl-C.
	if s.status.Foreground.Input != detect.Lines || !slices.ContainsFunc(job, isSubshell) || slices.ContainsFunc(job, s.table.IsAnotherUsers) {
		return false
	}
	// These fail only for a process that has just ended.
	if s.inShell() {
		_ = system.KillOne(s.status.Shell.PID, syscall.SIGINT)
	}
	for _, p := range job {
		if isSubshell(p) {
			_ = system.KillOne(p.PID, syscall.SIGTERM)
		}
	}
	if !s.inShell() {
		return s.table.Signal(s.status.Job.Group, syscall.SIGINT) == nil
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
		s.journalDir().RecordStop(st.shell)
	default:
		s.journalDir().RecordSurvival(st.shell)
	}
	if s.Observe().InFlight() {
		_ = s.update(func(r *store.Record) {
			if r.Run != nil { // a forced close may have deleted the record
				r.Run.Stopped = stopped
			}
		})
	}
}

var goesOnNote = problem.Remark("If the program caught Ctrl-C, the rest of the command may have run; read the terminal to check.")

// farShellWentOn reports whether the shell behind ssh or the like has reached the end of the caller's command, although that was stopped.
func (st *stopper) farShellWentOn() bool {
	run := st.session.record.Run
	return run != nil && run.Shell.IsRemote() && run.Stopped && !run.EndDelivered && st.session.progressOf(run).ended
}

// finishAbandoning is called when the stop is over. A program that is back at its own prompt has not been ended, and may yet
// succeed, unless the shell has been told to drop what follows it.
func (st *stopper) finishAbandoning() {
	s := st.session
	if st.step == detect.AtOwnPrompt && !st.toldShell {
		st.recordStopped(false)
	}
	if run := s.record.Run; st.step == detect.JobIsGone && run != nil && run.AwaitedBy == s.call.caller() {
		_ = s.update(func(r *store.Record) { // if it cannot be saved, a later wait tells of the end again
			if r.Run.Is(run) {
				r.Run.AwaitedBy = "" // the stop's own result tells of that
			}
		})
	}
	if st.abandoned {
		_ = s.journalDir().ClearRequest() // at worst, the next request replaces it
	}
}
