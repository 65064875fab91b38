package session

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"syscall"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/poll"
	"termpilot/internal/problem"
	"termpilot/internal/shell/journal"
	"termpilot/internal/shell/keys"
	"termpilot/internal/state/store"
	"termpilot/procs"
	"termpilot/terminal"
)

// Escalation is a step that a stop may take.
type Escalation int

// The steps, mildest first.
const (
	CtrlC Escalation = iota
	Terminate
	Kill
)

// If returns e if force is set, and otherwise [CtrlC].
func (e Escalation) If(force bool) Escalation {
	if force {
		return e
	}
	return CtrlC
}

// LockToStop is [Session.Lock] for a stop. The keyboard's holder may be stuck sending to a job
// that reads nothing, so while it waits it discards that input, as Ctrl-C is about to.
func (s *Session) LockToStop(ctx context.Context) (*Keyboard, error) {
	var flushing sync.WaitGroup
	defer flushing.Wait()
	waiting, stopFlushing := context.WithCancel(ctx)
	defer stopFlushing()
	other := *s // a session is for one goroutine, and so is its reader of the journal
	other.journal = journal.Reader{}
	flushing.Go(func() {
		for poll.Sleep(waiting, flushInterval) == nil {
			// Recording a command clears Sent, so no part of a command is ever discarded.
			if other.Reload() == nil && other.record.Sent != nil && other.status.Job.TTY != 0 && !other.inShell() {
				other.call.system().FlushInput(other.status.Job.TTY)
			}
		}
	})
	return s.Lock(ctx)
}

// A stopper ends one foreground job.
type stopper struct {
	keyboard *Keyboard
	session  *Session
	upTo     Escalation
	before   func(method string) error

	waiter detect.StopWaiter
	step   detect.StopStep // how the stop stands
	groups []int           // the process groups that have been seen in the foreground
	result Stopped

	abandoned    bool          // see [stopper.abandonCommand]
	hookIsUntold bool          // see [stopper.tellHook]
	toldShell    bool          // it, or the subshell that isolates the command, has had a signal
	mayGoOn      bool          // see [Session.mayOutliveCtrlC]
	shell        journal.Shell // as its hook described it then
}

// Stop ends the foreground job, checks that it has, and keeps the shell. It takes the steps from one up to another, and Ctrl-C gets
// until deadline to work. Stop calls before with "ctrl-c", "sigterm" or "sigkill" before it uses each, and goes no further if that fails.
func (k *Keyboard) Stop(ctx context.Context, deadline time.Time, from, upTo Escalation, before func(method string) error) (Stopped, error) {
	s := k.session
	if err := cmp.Or(s.Reload(), s.awaitHandover(ctx)); err != nil {
		return Stopped{}, err
	}
	if state := s.State(); state == terminal.Idle || state == terminal.Exited {
		return nothingToStop, nil
	}
	if err := s.CheckTakesInput(); err != nil {
		return Stopped{}, err
	}

	hasNoShell := s.table.HasNoShell(s.status)
	if hasNoShell && upTo == CtrlC && !s.status.Foreground.PassesKeysOn() {
		return Stopped{}, busy("%s runs %q with no shell beneath it, so if that stopped the terminal would close, and its text would be lost",
			problem.ID(s.id), s.Job()).Then(problem.Say("read what you need, and then %s", problem.Force))
	}

	st := stopper{keyboard: k, session: s, upTo: upTo, before: before, waiter: detect.StopWaiter{AcceptsOwnPrompt: upTo == CtrlC}}
	defer st.finishAbandoning()
	status, job := s.status, s.status.Foreground
	st.survivors() // to note the job's process group
	if from == CtrlC {
		if err := st.pressCtrlC(ctx); err != nil {
			return Stopped{}, err
		}
		if s.status.Job.PID == 0 && len(st.groups) == 0 && st.step != detect.JobIsGone {
			return st.resultUnseen(), nil
		}
		if err := st.awaitCtrlC(ctx, deadline); err != nil {
			return Stopped{}, err
		}
	}
	if err := st.escalate(ctx); err != nil {
		return Stopped{}, err
	}

	switch {
	case st.step == detect.AtOwnPrompt:
		return st.resultAtOwnPrompt(ctx, job)
	case len(st.groups) == 0 && s.status.Foreground.Guess().State == terminal.Unknown && s.State() == terminal.Unknown:
		return st.resultUnseen(), nil // on macOS, a plain sh looks the same in a loop as at its prompt
	}
	if st.step == detect.JobIsGone {
		if err := st.tidyUp(ctx, status); err != nil {
			return Stopped{}, err
		}
		st.add(problem.Remark("The terminal had no shell, so it has ended too.").If(hasNoShell))
	}
	result := st.resultOfJob()
	if result.Stopped && job.LooksIdle() && s.Observe().InFlight() { // the command's hook has gone, so nothing else would ever end it
		return result, s.update(func(r *store.Record) { r.Run = nil })
	}
	return result, nil
}

// pressCtrlC presses Ctrl-C. If unread input was still arriving, more of it may have
// got in front of the Ctrl-C. It then discards that too, and presses again.
func (st *stopper) pressCtrlC(ctx context.Context) error {
	const mostPresses = 8
	st.result.Method = "ctrl-c"
	if err := st.before(st.result.Method); err != nil {
		return err
	}
	if st.abandonCommand(); st.endSubshells() {
		st.session.call.typed.Input = AllTyped
		return nil
	}
	call, tty := st.session.call, st.session.status.Job.TTY
	blocked := tty != 0 && call.system().FlushInput(tty)
	for presses := 1; ; presses++ {
		delivery, err := st.keyboard.write(ctx, 0, terminal.Input{Data: keys.CtrlC})
		call.typed.Input = max(call.typed.Input, delivery)
		if err != nil || !blocked {
			return err
		}
		err = st.await(ctx, detect.BlockedCtrlCLimit)
		if err != nil || st.step == detect.JobIsGone || presses == mostPresses || !call.system().FlushInput(tty) {
			return err
		}
	}
}

// awaitCtrlC waits for Ctrl-C to work, and leaves time for the signals that may follow.
func (st *stopper) awaitCtrlC(ctx context.Context, deadline time.Time) error {
	forSignals := time.Duration(st.upTo) * detect.TermLimit
	forCtrlC := min(time.Until(deadline), st.session.call.settings.MaxWait()-forSignals)
	limit := max(forCtrlC, detect.LeastCtrlCWait)
	if st.hookIsUntold {
		first := min(limit, detect.BlockedCtrlCLimit)
		if err := st.await(ctx, first); err != nil || st.step == detect.JobIsGone {
			return err
		}
		st.tellHook()
		limit = max(limit-first, detect.LeastCtrlCWait)
	}
	return st.await(ctx, limit)
}

// escalate sends the signals that are allowed, for as long as the job is there.
func (st *stopper) escalate(ctx context.Context) error {
	if st.step == detect.JobIsGone || st.upTo < Terminate {
		return nil
	}
	if err := st.signal(ctx, syscall.SIGTERM, "sigterm", detect.TermLimit); err != nil || st.step == detect.JobIsGone || st.upTo < Kill {
		return err
	}
	return st.signal(ctx, syscall.SIGKILL, "sigkill", detect.KillLimit)
}

func (st *stopper) signal(ctx context.Context, sig syscall.Signal, method string, limit time.Duration) error {
	if len(st.survivors()) == 0 {
		return nil
	}
	if err := st.before(method); err != nil {
		return err
	}
	st.abandonCommand()
	var refusals error
	sent, table := false, st.session.table
	for _, group := range st.groups {
		if len(table.Members(group)) > 0 {
			err := table.Signal(group, sig)
			refusals, sent = errors.Join(refusals, err), sent || err == nil
		}
	}
	if sent {
		st.result.Method = method
		return st.await(ctx, limit)
	}
	// SIGKILL would be refused for the same reasons, unless the system only lacks SIGTERM.
	if refusals != nil && sig == syscall.SIGTERM && !errors.Is(refusals, errors.ErrUnsupported) {
		st.note("No signal was sent: %v.", refusals)
	}
	return nil
}

// await waits, for at most limit, for the job to be gone or to be at a prompt of its own.
func (st *stopper) await(ctx context.Context, limit time.Duration) error {
	s := st.session
	st.waiter.Restart()
	_, err := s.poll(ctx, limit, func() bool {
		mayHaveSurvivors := len(st.survivors()) > 0 || !s.table.Readable()
		st.step = st.waiter.Next(s.Observe(), mayHaveSurvivors)
		if st.step == detect.CheckScreen && s.ReadScreen(ctx) == nil {
			st.step = st.waiter.AfterScreen(s.Observe())
		}
		return st.step == detect.JobIsGone || st.step == detect.AtOwnPrompt
	})
	s.logDecision("stop", detect.Rule(st.step), st.step, s.Observe())
	return err
}

// survivors reads the process table, and returns what is left of the job. If a
// shell's loop has started another job since, that counts as part of it.
func (st *stopper) survivors() (left []procs.Process) {
	s := st.session
	s.readProcess()
	job := s.status.Job
	for _, group := range s.status.Groups {
		if !s.inShell() && !slices.Contains(st.groups, group) {
			st.groups = append(st.groups, group)
		}
	}
	// Where the shell has no job control, a process comes up under its own id and under its parent's.
	isListed := func(p procs.Process) bool { return slices.Contains(left, p) }
	for _, group := range st.groups {
		left = append(left, slices.DeleteFunc(s.table.Members(group), isListed)...)
	}
	if s.status.Foreground.ShellIsTheJob() {
		left = append(left, s.table.Members(job.Group)...)
	}
	return left
}
