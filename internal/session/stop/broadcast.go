package stop

import (
	"context"
	"errors"
	"slices"
	"syscall"

	"termpilot/internal/session"
	"termpilot/internal/shell/keys"
	"termpilot/terminal"
)

// Where keys may be broadcast, Ctrl-C could interrupt the jobs of other terminals too. So a stop does what the key would, if it can.

// signalsInsteadOfKey reports whether Ctrl-C may be broadcast, and would only send a signal that termpilot may send itself.
func signalsInsteadOfKey(s *session.Session) bool {
	job := s.Procs.Job
	if !s.Info().MayBroadcast || job.Foreground <= 1 {
		return false
	}
	modes, _ := s.Call.System.Modes(job.TTY)
	return modes.Signals && !slices.ContainsFunc(s.Procs.Table.Members(job.Foreground), s.Procs.Table.IsAnotherUsers)
}

// firstStep returns the step that a plan can begin with. It fails if that is Ctrl-C, the key would be broadcast, and no other is allowed.
func firstStep(ctx context.Context, k *session.Keyboard, plan Plan) (Escalation, error) {
	if plan.From != CtrlC || signalsInsteadOfKey(k.Session) {
		return plan.From, nil
	}
	err := k.CheckNotBroadcast(ctx)
	if errors.Is(err, terminal.ErrBroadcast) && plan.UpTo > CtrlC {
		return Terminate, nil
	}
	return CtrlC, err
}

// interrupt presses Ctrl-C once, or does what that would.
func (st *stopper) interrupt(ctx context.Context) (session.Delivery, error) {
	s := st.session
	if !signalsInsteadOfKey(s) {
		return st.keyboard.Press(ctx, keys.CtrlC)
	}
	job, system := s.Procs.Job, s.Call.System
	if modes, _ := system.Modes(job.TTY); modes.Echo {
		_ = system.Print(job.TTY, "^C") // it only tells the person why the job has ended
	}
	if err := system.Kill(job.Foreground, syscall.SIGINT); err != nil && !errors.Is(err, syscall.ESRCH) {
		return session.NotTyped, err
	}
	return session.AllTyped, nil
}
