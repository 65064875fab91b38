// Package stop ends a terminal's foreground job, checks that it has ended, and keeps the shell. Start with [Job].
package stop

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
	"termpilot/internal/session"
	"termpilot/internal/session/settle"
	"termpilot/internal/shell/journal"
	"termpilot/internal/state/store"
	"termpilot/procs"
	"termpilot/terminal"
)

// Escalation is a step that a stop may take.
type Escalation int

// The methods, as results and the audit log name them.
const (
	ByNothing = "none"
	byCtrlC   = "ctrl-c"
	bySIGTERM = "sigterm"
	bySIGKILL = "sigkill"
)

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

// flushInterval is how often unread input is discarded while a stop waits for the keyboard.
const flushInterval = 20 * time.Millisecond

// Lock waits for a terminal's keyboard. Its holder may be stuck sending to a job
// that reads nothing, so while it waits it discards that input, as Ctrl-C is about to.
func Lock(ctx context.Context, s *session.Session) (*session.Keyboard, error) {
	var flushing sync.WaitGroup
	defer flushing.Wait()
	waiting, stopFlushing := context.WithCancel(ctx)
	defer stopFlushing()
	other := s.Copy() // a session is for one goroutine
	flushing.Go(func() {
		for poll.Sleep(waiting, flushInterval) == nil {
			// Saving a command clears Sent, so no part of a command is ever discarded.
			if other.Reload() == nil && other.Record.Sent != nil && other.Procs.Job.TTY != 0 && !other.Procs.InShell() {
				other.Call.System.FlushInput(other.Procs.Job.TTY)
			}
		}
	})
	return s.Lock(ctx)
}

// A stopper ends one foreground job.
type stopper struct {
	keyboard *session.Keyboard
	session  *session.Session
	plan     Plan

	waiter detect.StopWaiter
	step   detect.StopStep // how the stop stands
	groups []int           // the process groups that have been seen in the foreground
	result Result

	abandoned    bool          // see [stopper.abandonCommand]
	mustTellHook bool          // see [stopper.tellHook]
	toldShell    bool          // it, or the subshell that isolates the command, has had a signal
	mayGoOn      bool          // see [mayOutliveCtrlC]
	shell        journal.Shell // as its hook described it then
}

// A Plan says how far a stop may go.
type Plan struct {
	From, UpTo Escalation
	Deadline   time.Time // for Ctrl-C to work
	// Before is called with each method before it is used. If it fails, the stop goes no further.
	Before func(method string) error
}

// Job ends the foreground job.
func Job(ctx context.Context, k *session.Keyboard, plan Plan) (Result, error) {
	s := k.Session
	if err := cmp.Or(s.Reload(), settle.Handover(ctx, s)); err != nil {
		return Result{}, err
	}
	if state := s.State(); state == terminal.Idle || state == terminal.Exited {
		return nothingToStop, nil
	}
	if err := k.CheckTakesInput(); err != nil {
		return Result{}, err
	}

	hasNoShell := s.Procs.Table.HasNoShell(s.Procs.Status)
	if hasNoShell && plan.UpTo == CtrlC && !s.Procs.Foreground.PassesKeysOn() {
		const why = "%s runs %q with no shell beneath it, so if that stopped the terminal would close, and its text would be lost"
		return Result{}, session.Busy(why, problem.ID(s.ID), s.Job()).Then(problem.Say("read what you need, and then %s", problem.Force))
	}

	first, err := firstStep(ctx, k, plan)
	if err != nil {
		return Result{}, err
	}
	st := stopper{keyboard: k, session: s, plan: plan, waiter: detect.StopWaiter{AcceptsOwnPrompt: plan.UpTo == CtrlC}}
	defer st.finishAbandoning()
	status, job := s.Procs.Status, s.Procs.Foreground
	st.survivors() // to note the job's process group
	if first == CtrlC {
		if err := st.pressCtrlC(ctx); err != nil {
			return Result{}, err
		}
		if s.Procs.Job.PID == 0 && len(st.groups) == 0 && st.step != detect.JobIsGone {
			return st.resultUnobserved(), nil
		}
		if err := st.awaitCtrlC(ctx); err != nil {
			return Result{}, err
		}
	}
	if err := st.escalate(ctx); err != nil {
		return Result{}, err
	}

	switch {
	case st.step == detect.AtOwnPrompt:
		return st.resultAtOwnPrompt(ctx, job)
	case len(st.groups) == 0 && s.Procs.Foreground.Guess().State == terminal.Unknown && s.State() == terminal.Unknown:
		return st.resultUnobserved(), nil // on macOS, a plain sh looks the same in a loop as at its prompt
	}
	if st.step == detect.JobIsGone {
		if err := st.tidyUp(ctx, status); err != nil {
			return Result{}, err
		}
		st.add(problem.Remark("The terminal had no shell, so it has ended too.").If(hasNoShell))
	}
	result := st.resultOfJob()
	if result.Stopped && st.hasLostReport(ctx, job) { // so nothing else would ever end the command
		return result, s.Record.Update(func(r *store.Record) { r.Run = nil })
	}
	return result, nil
}

// pressCtrlC presses Ctrl-C. If unread input was still arriving, more of it may have
// got in front of the Ctrl-C. It then discards that too, and presses again.
func (st *stopper) pressCtrlC(ctx context.Context) error {
	const mostPresses = 8
	st.result.Method = byCtrlC
	if err := st.plan.Before(st.result.Method); err != nil {
		return err
	}
	if st.abandonCommand(); st.endSubshells() {
		st.session.Call.Typed.Input = session.AllTyped
		return nil
	}
	call, tty := st.session.Call, st.session.Procs.Job.TTY
	blocked := tty != 0 && call.System.FlushInput(tty)
	for presses := 1; ; presses++ {
		delivery, err := st.interrupt(ctx)
		call.Typed.Input = max(call.Typed.Input, delivery)
		if err != nil || !blocked {
			return err
		}
		err = st.await(ctx, detect.BlockedCtrlCLimit)
		if err != nil || st.step == detect.JobIsGone || presses == mostPresses || !call.System.FlushInput(tty) {
			return err
		}
	}
}

// awaitCtrlC waits for Ctrl-C to work, and leaves time for the signals that may follow.
func (st *stopper) awaitCtrlC(ctx context.Context) error {
	forSignals := time.Duration(st.plan.UpTo) * detect.TermLimit
	forCtrlC := min(time.Until(st.plan.Deadline), st.session.Call.Settings.MaxWait()-forSignals)
	limit := max(forCtrlC, detect.LeastCtrlCWait)
	if st.mustTellHook {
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
	if st.step == detect.JobIsGone || st.plan.UpTo < Terminate {
		return nil
	}
	err := st.signal(ctx, syscall.SIGTERM, bySIGTERM, detect.TermLimit)
	if err != nil || st.step == detect.JobIsGone || st.plan.UpTo < Kill {
		return err
	}
	return st.signal(ctx, syscall.SIGKILL, bySIGKILL, detect.KillLimit)
}

func (st *stopper) signal(ctx context.Context, sig syscall.Signal, method string, limit time.Duration) error {
	if len(st.survivors()) == 0 {
		return nil
	}
	if err := st.plan.Before(method); err != nil {
		return err
	}
	st.abandonCommand()
	var refusals error
	sent, table := false, st.session.Procs.Table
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
	_, err := settle.Until(ctx, s, limit, func() bool {
		mayHaveSurvivors := len(st.survivors()) > 0 || !s.Procs.Table.Readable()
		st.step = st.waiter.Next(s.Observe(), mayHaveSurvivors)
		if st.step == detect.CheckScreen && s.ReadScreen(ctx) == nil {
			st.step = st.waiter.AfterScreen(s.Observe())
		}
		return st.step == detect.JobIsGone || st.step == detect.AtOwnPrompt
	})
	s.LogDecision("stop", detect.Rule(st.step), st.step, s.Observe())
	return err
}

// survivors reads the process table, and returns what is left of the job. If a
// shell's loop has started another job since, that counts as part of it.
func (st *stopper) survivors() (left []procs.Process) {
	s := st.session
	s.ReadProcess()
	job := s.Procs.Job
	for _, group := range s.Procs.Groups {
		if !s.Procs.InShell() && !slices.Contains(st.groups, group) {
			st.groups = append(st.groups, group)
		}
	}
	// Where the shell has no job control, a process comes up under its own id and under its parent's.
	isListed := func(p procs.Process) bool { return slices.Contains(left, p) }
	for _, group := range st.groups {
		left = append(left, slices.DeleteFunc(s.Procs.Table.Members(group), isListed)...)
	}
	if s.Procs.Foreground.ShellIsTheJob() {
		left = append(left, s.Procs.Table.Members(job.Group)...)
	}
	return left
}
