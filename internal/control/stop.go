package control

import (
	"context"
	"errors"
	"slices"
	"syscall"
	"time"

	"termpilot/internal/keys"
	"termpilot/internal/policy"
	"termpilot/internal/store"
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

// Stop ends a terminal's foreground job, checks that it has, and keeps the
// shell. It does not wait for the right to type, so no other call can hold it up.
func (c *Controller) Stop(ctx context.Context, r StopRequest) (Stopped, error) {
	entry := &policy.Entry{Action: "stop", Terminal: r.Terminal}
	return guarded(ctx, c, entry, func(ctx context.Context, k *call) (Stopped, error) {
		deadline, note, err := k.deadline(r.WaitSeconds)
		if err != nil {
			return Stopped{}, err
		}
		v, err := k.findToEnd(ctx, r.Terminal)
		if err != nil {
			return Stopped{}, err
		}
		s := stopper{view: v, out: Stopped{Method: "none", Remaining: []Process{}, Note: note}}
		err = s.stop(ctx, deadline, r.UpTo)
		entry.Detail = s.out.Method
		return s.out, err
	})
}

type stopper struct {
	*view
	groups []int // the foreground groups that have been seen
	out    Stopped
}

func (s *stopper) stop(ctx context.Context, deadline time.Time, upTo Escalation) error {
	// A command that was only just typed may not have reached the foreground.
	if sent := s.record.Sent; s.inFlight() || sent != nil && time.Since(sent.At) < handoverTime {
		if err := orTimeUp(poll(ctx, handoverTime, func() (bool, error) {
			s.inspect()
			return s.status.State != terminal.Idle, nil
		})); err != nil {
			return err
		}
	}
	if state := s.state(); state == terminal.Idle || state == terminal.Exited {
		s.out.Stopped, s.out.Note = true, "Nothing was running."
		return nil
	}
	if err := s.takesInput(); err != nil {
		return err
	}

	unaccounted := s.status.State == terminal.Idle
	s.survivors()
	s.out.Method = "ctrl-c"
	if err := s.interrupt(ctx); err != nil {
		return err
	}
	if s.status.Job.PID == 0 {
		s.out.Note = "Ctrl-C was sent, but this terminal's processes cannot be seen; read it to check."
		return nil
	}
	reserve := time.Duration(upTo) * termLimit
	err := s.await(ctx, max(min(time.Until(deadline), s.maxWait()-reserve), promptSettleTime))
	if err == nil && !s.out.Stopped && upTo >= Terminate {
		err = s.signal(ctx, syscall.SIGTERM, "sigterm", termLimit)
	}
	if err == nil && !s.out.Stopped && upTo >= Kill {
		err = s.signal(ctx, syscall.SIGKILL, "sigkill", killLimit)
	}
	if s.report(upTo); err == nil && s.out.Stopped && unaccounted && s.inFlight() {
		err = s.update(func(r *store.Record) { r.Run = nil }) // its hook has gone, so nothing else would end it
	}
	return err
}

// interrupt presses Ctrl-C. Where unread input was still arriving, more may have
// got in front of it, and then it clears the way and presses again.
func (s *stopper) interrupt(ctx context.Context) error {
	const mostPresses = 8
	tty := s.status.Job.TTY
	backedUp := tty != 0 && procs.FlushInput(tty)
	for presses := 1; ; presses++ {
		err := s.press(ctx, keys.CtrlC)
		if err == nil && backedUp {
			err = s.await(ctx, settleTime)
		}
		if err != nil || !backedUp || s.out.Stopped || presses == mostPresses || !procs.FlushInput(tty) {
			return err
		}
	}
}

// survivors returns what is left of the job, and of any that its loop has started since.
func (s *stopper) survivors() (left []procs.Process) {
	snapshot := procs.Take(s.System)
	s.inspectIn(snapshot)
	if st := s.status; st.Job.PID != 0 && !st.InShell && !slices.Contains(s.groups, st.Job.Group) {
		s.groups = append(s.groups, st.Job.Group)
	}
	for _, group := range s.groups {
		left = append(left, snapshot.Members(group)...)
	}
	if st := s.status; st.InShell && st.State != terminal.Idle && st.State != terminal.Unknown {
		left = append(left, snapshot.Members(st.Job.Group)...)
	}
	return left
}

// await waits up to limit for the job to be gone, and for its shell to have noticed.
func (s *stopper) await(ctx context.Context, limit time.Duration) error {
	var idleSince time.Time // one look proves nothing, however long it took
	return orTimeUp(poll(ctx, limit, func() (bool, error) {
		began := time.Now()
		switch {
		case len(s.survivors()) > 0 || s.status.Changing:
			idleSince = time.Time{}
		case idleSince.IsZero():
			idleSince = time.Now()
		default:
			s.out.Stopped = began.Sub(idleSince) >= idleTime
		}
		return s.out.Stopped, nil
	}))
}

func (s *stopper) signal(ctx context.Context, sig syscall.Signal, method string, limit time.Duration) error {
	s.survivors()
	snapshot := procs.Take(s.System)
	var refused error
	sent := false
	for _, group := range s.groups {
		if len(snapshot.Members(group)) > 0 {
			err := snapshot.Signal(group, sig)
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

func (s *stopper) report(upTo Escalation) {
	if s.out.Stopped {
		return
	}
	snapshot := procs.Take(s.System)
	for _, p := range s.survivors() {
		command, secrets := s.redact(snapshot.Command(p))
		s.out.Remaining, s.out.Redacted = append(s.out.Remaining, Process{p.PID, headOf(command, maxLabel)}), s.out.Redacted+secrets
	}
	switch {
	case len(s.out.Remaining) == 0:
		s.out.Stopped = true
	case s.status.Relay && upTo == CtrlC:
		s.out.Note = notes(s.out.Note, "Ctrl-C was passed on to the far side; read the terminal to see its effect. force would end the connection.")
	case upTo == CtrlC:
		s.out.Note = notes(s.out.Note, "It is still running: quit it with send_input, or pass force.")
	default:
		s.out.Note = notes(s.out.Note, "It is still running; close_terminal with force ends the whole terminal.")
	}
}
