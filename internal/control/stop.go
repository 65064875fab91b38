package control

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"syscall"
	"time"

	"termpilot/internal/audit"
	"termpilot/internal/keys"
	"termpilot/internal/problem"
	"termpilot/internal/store"
	"termpilot/internal/transcript"
	"termpilot/procs"
	"termpilot/terminal"
)

const (
	// termLimit and killLimit are the most that each signal is given to work.
	termLimit = 2 * time.Second
	killLimit = time.Second
	// idleTime is how long a shell must stay idle, since a loop looks idle between its commands.
	idleTime = 30 * time.Millisecond
)

// Escalation is how far [Controller.Stop] may go.
type Escalation int

// The steps, each of which includes those before it.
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

// StopRequest names a terminal whose foreground job is to end.
type StopRequest struct {
	Terminal    string
	WaitSeconds float64 // for Ctrl-C to work
	UpTo        Escalation
}

// A Process is one that is still running.
type Process struct {
	PID     int    `json:"pid"`
	Command string `json:"command"`
}

// Stopped is the result of [Controller.Stop].
type Stopped struct {
	Stopped   bool      `json:"stopped"`
	Method    string    `json:"method"`
	Remaining []Process `json:"remaining"`
	Redacted  int       `json:"redacted,omitempty"`
	Note      string    `json:"note,omitempty"`
}

// Stop ends a terminal's foreground job, checks that it has, and keeps the shell.
// It holds the typing lock throughout, so that no new command meets its Ctrl-C or its signals.
func (c *Controller) Stop(ctx context.Context, r StopRequest) (Stopped, error) {
	entry := &audit.Entry{Action: "stop", Terminal: r.Terminal, Detail: "none"}
	return guarded(ctx, c, entry, func(ctx context.Context, k *call) (Stopped, error) {
		deadline, note, err := k.deadline(r.WaitSeconds)
		if err != nil {
			return Stopped{}, err
		}
		v, err := k.findToEnd(ctx, r.Terminal, (*view).mayAct)
		if err != nil {
			return Stopped{}, err
		}
		s := stopper{view: v, upTo: r.UpTo, out: Stopped{Method: "none", Remaining: []Process{}, Note: note}}
		unlock, err := s.lock(ctx)
		if err != nil {
			return Stopped{}, refuse("nothing was typed in %w", err)
		}
		defer unlock()
		err = s.stop(ctx, deadline)
		return s.out, err
	})
}

type stopper struct {
	*view
	upTo   Escalation
	groups []int // the foreground groups that have been seen
	out    Stopped

	lookedAt time.Time // when the text was last read, to see if the program has a prompt
	atPrompt bool      // the program lives on, and is at a prompt of its own
}

// lock takes the typing lock. Its holder may be stuck sending to a job that reads
// nothing, so meanwhile it discards that input, as Ctrl-C is about to.
func (s *stopper) lock(ctx context.Context) (unlock func(), err error) {
	const interval = 20 * time.Millisecond
	waiting, stop := context.WithCancel(ctx)
	var flushing sync.WaitGroup
	flushing.Go(func() {
		other := *s.view // to look at without disturbing the stopper's own
		for sleep(waiting, interval) == nil {
			// Recording a command clears Sent, so no part of a command is discarded.
			if other.reload() == nil && other.record.Sent != nil && other.status.Job.TTY != 0 && !other.status.InShell {
				s.System.FlushInput(other.status.Job.TTY)
			}
		}
	})
	unlock, err = s.lockTyping(ctx)
	stop()
	flushing.Wait()
	return unlock, err
}

func (s *stopper) stop(ctx context.Context, deadline time.Time) error {
	if err := cmp.Or(s.reload(), s.awaitHandover(ctx)); err != nil {
		return err
	}
	if state := s.state(); state == terminal.Idle || state == terminal.Exited {
		s.out.Stopped, s.out.Note = true, "Nothing was running."
		return nil
	}
	if err := s.takesInput(); err != nil {
		return err
	}

	before := s.status
	s.survivors()
	if err := s.interrupt(ctx); err != nil {
		return err
	}
	if s.status.Job.PID == 0 && len(s.groups) == 0 && !s.out.Stopped {
		s.reportUnseen()
		return nil
	}
	reserve := time.Duration(s.upTo) * termLimit
	err := s.await(ctx, max(min(time.Until(deadline), s.maxWait()-reserve), promptSettleTime))
	if err == nil && !s.out.Stopped && s.upTo >= Terminate {
		err = s.signal(ctx, syscall.SIGTERM, "sigterm", termLimit)
	}
	if err == nil && !s.out.Stopped && s.upTo >= Kill {
		err = s.signal(ctx, syscall.SIGKILL, "sigkill", killLimit)
	}
	if err == nil && s.atPrompt {
		return s.reportPrompt(ctx, before)
	}
	if len(s.groups) == 0 && s.status.State == terminal.Unknown && s.state() == terminal.Unknown {
		s.reportUnseen() // a plain sh on macOS looks the same in a loop as at its prompt
		return err
	}
	if s.report(); err == nil && s.out.Stopped && before.State == terminal.Idle && s.inFlight() {
		err = s.update(func(r *store.Record) { r.Run = nil }) // its hook has gone, so nothing else would end it
	}
	return err
}

// begin records that a method of stopping is about to be used.
func (s *stopper) begin(method string) error {
	s.entry.Detail = method
	return s.logAhead(s.entry)
}

// interrupt presses Ctrl-C. Where unread input was still arriving, more may have
// got in front of it, and then it clears the way and presses again.
func (s *stopper) interrupt(ctx context.Context) error {
	const mostPresses = 8
	s.out.Method = "ctrl-c"
	if err := s.begin(s.out.Method); err != nil {
		return err
	}
	tty := s.status.Job.TTY
	backedUp := tty != 0 && s.System.FlushInput(tty)
	for presses := 1; ; presses++ {
		got, err := s.sendAll(ctx, 0, terminal.Input{Data: keys.CtrlC})
		if s.input = max(s.input, got); err == nil && backedUp {
			err = s.await(ctx, settleTime)
		}
		if err != nil || !backedUp || s.out.Stopped || presses == mostPresses || !s.System.FlushInput(tty) {
			return err
		}
	}
}

// survivors returns what is left of the job, and of any that its loop has started since.
func (s *stopper) survivors() (left []procs.Process) {
	s.inspect()
	if st := s.status; st.Job.PID != 0 && !st.InShell && !slices.Contains(s.groups, st.Job.Group) {
		s.groups = append(s.groups, st.Job.Group)
	}
	for _, group := range s.groups {
		left = append(left, s.table.Members(group)...)
	}
	if st := s.status; st.InShell && st.State != terminal.Idle && st.State != terminal.Unknown {
		left = append(left, s.table.Members(st.Job.Group)...)
	}
	return left
}

// await waits up to limit for the job to be gone and its shell to have noticed
// or, if only Ctrl-C is to be used, for the job to be at a prompt of its own.
func (s *stopper) await(ctx context.Context, limit time.Duration) error {
	var idleSince time.Time // one look proves nothing, however long it took
	return orTimeUp(poll(ctx, limit, func() (bool, error) {
		began := time.Now()
		switch {
		case len(s.survivors()) > 0 || s.status.Changing || !s.table.Readable():
			idleSince = time.Time{}
			s.atPrompt = s.upTo == CtrlC && s.restsAtOwnPrompt(ctx)
		case idleSince.IsZero():
			idleSince = time.Now()
		default:
			s.out.Stopped = began.Sub(idleSince) >= idleTime
		}
		return s.out.Stopped || s.atPrompt, nil
	}))
}

func (s *stopper) signal(ctx context.Context, sig syscall.Signal, method string, limit time.Duration) error {
	if len(s.survivors()) == 0 {
		return nil
	}
	if err := s.begin(method); err != nil {
		return err
	}
	var refused error
	sent := false
	for _, group := range s.groups {
		if len(s.table.Members(group)) > 0 {
			err := s.table.Signal(group, sig)
			refused, sent = errors.Join(refused, err), sent || err == nil
		}
	}
	if !sent {
		if refused != nil && sig == syscall.SIGTERM {
			s.out.Note = notes(s.out.Note, "No signal was sent: "+refused.Error()+".")
		}
		return nil
	}
	s.out.Method = method
	return s.await(ctx, limit)
}

func (s *stopper) listRemaining(left []procs.Process) {
	for _, p := range left {
		command, secrets := s.redact(s.table.Command(p))
		s.out.Remaining, s.out.Redacted = append(s.out.Remaining, Process{p.PID, transcript.Head(command, maxLabel)}), s.out.Redacted+secrets
	}
}

// reportUnseen is the result where no foreground job could be found, so that nothing shows what Ctrl-C did.
func (s *stopper) reportUnseen() {
	s.out.Stopped, s.out.Note = false, "Ctrl-C was sent, but what this terminal is doing cannot be seen; read it to check."
	if s.status.Changing {
		s.listRemaining(s.table.Background(procs.Status{Job: s.status.Shell}))
		s.out.Note = "No process has this terminal's foreground, so Ctrl-C reached none; a script that calls `bash -i` leaves it so. Wait, or kill its job from another terminal."
	}
}

func (s *stopper) report() {
	if s.out.Stopped {
		return
	}
	s.listRemaining(s.survivors())
	switch {
	case !s.table.Readable():
		s.out.Note = notes(s.out.Note, "The process table cannot be read; read the terminal to check.")
	case len(s.out.Remaining) == 0:
		s.out.Stopped = true
	case s.status.Relay && s.upTo == CtrlC:
		s.out.Note = notes(s.out.Note, "Ctrl-C was passed on to the far side; read the terminal to see its effect. force would end the connection.")
	case s.upTo == CtrlC:
		s.out.Note = notes(s.out.Note, s.say(problem.Remark("It is still running.").Then(problem.Send, problem.Force)))
	default:
		s.out.Note = notes(s.out.Note, s.say(problem.Remark("It is still running.").Then(problem.ForceClose)))
	}
}
