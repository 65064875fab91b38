package control

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"termpilot/internal/output/redact"
	"termpilot/internal/policy/audit"
	"termpilot/internal/problem"
	"termpilot/internal/session"
	"termpilot/internal/session/lifecycle"
	"termpilot/internal/session/run"
	"termpilot/internal/session/wait"
	"termpilot/terminal"
)

// RunRequest is a command, where to run it, and how long to wait for it.
type RunRequest struct {
	Command     string
	Words       []string // if Command was made of a program and its arguments
	Terminal    string   // an id, or "" for a new terminal in Cwd
	Cwd         string
	Until       string
	Match       string
	WaitSeconds float64
	AssumeShell bool
	MaxBytes    int
	// Isolate runs the command in a subshell. If it is nil, that is done where the person's shell needs it.
	Isolate *bool
	// Keep leaves a new terminal open after the command.
	Keep bool
	// Feed, if set, takes the finished lines of the output, and the result has only the rest.
	Feed *Feed
}

func (r RunRequest) check() error {
	switch {
	case strings.TrimSpace(r.Command) == "":
		return invalid("command is empty")
	case r.Terminal != "" && r.Cwd != "":
		return invalid("%s is only for a new terminal", problem.Argument("cwd")).Then(problem.Say("start the command with cd instead"))
	}
	return checkText("command", r.Command)
}

// Run types a command at an idle prompt, and waits for its end.
func (c *Controller) Run(ctx context.Context, r RunRequest) (Progress, error) {
	return acting(ctx, c, "run", r.Terminal, func(ctx context.Context, cl *call) (Progress, error) {
		plan, err := cl.planWait(r.WaitSeconds, r.MaxBytes, r.Until, r.Match)
		if err != nil {
			return Progress{}, err
		}
		if err := cmp.Or(r.check(), cl.checkCommandUnmasked(r.Command)); err != nil {
			return Progress{}, err
		}
		plan.options.Feed = r.Feed
		command := run.Command{Text: r.Command, Words: r.Words, AssumeShell: r.AssumeShell, Isolate: r.Isolate}
		if r.Terminal == "" {
			return cl.runInScratch(ctx, command, r.Cwd, r.Keep, plan)
		}
		watch, err := cl.typeCommand(ctx, r.Terminal, command)
		if err != nil {
			return Progress{}, err
		}
		return cl.await(ctx, watch, plan)
	})
}

// typeCommand types a command, as the call's action.
func (cl *call) typeCommand(ctx context.Context, id string, command run.Command) (_ *wait.Watch, err error) {
	defer func() { cl.finishAction(err) }()
	keyboard, err := cl.guard.LockToType(ctx, id)
	if err != nil {
		return nil, err
	}
	defer keyboard.Unlock()
	defer func() { markSeenIfRefused(keyboard.Session, err) }()
	// Where a password is wanted, the "command" may be that, given to the wrong tool.
	if s := keyboard.Session; s.State() != terminal.Password && !s.Procs.Foreground.MayStillWantSecret() {
		cl.action.Entry.Input = command.Text
	}
	entered, err := command.Enter(ctx, keyboard, cl.action.WriteAhead)
	if err != nil {
		return nil, err
	}
	return wait.After(entered), nil
}

// runInScratch runs a command in a new terminal, and closes that if there is no more to be had from it.
func (cl *call) runInScratch(ctx context.Context, command run.Command, cwd string, keep bool, plan waitPlan) (Progress, error) {
	opening := cl.newAction("open", "")
	s, err := cl.open(ctx, OpenRequest{Backend: lifecycle.ScratchBackend, Cwd: cwd}, opening)
	opening.Finish(err, session.NotTyped)
	if err != nil {
		return Progress{}, err
	}
	cl.action.Entry.Terminal = s.ID
	var watch *wait.Watch
	label, _ := redact.Text(audit.Storable(command.Text)) // whatever the settings say, since it is stored
	if err = lifecycle.MakeScratch(s, label, keep); err == nil {
		watch, err = cl.typeCommand(ctx, s.ID, command)
	}
	if err != nil {
		if cl.terminals.Typed.Input == session.NotTyped {
			cl.discard(ctx, s)
		}
		return Progress{}, err
	}

	p, err := cl.await(ctx, watch, plan)
	mayHideCause := plan.options.Match != nil && p.ExitCode != nil && *p.ExitCode != 0
	isOver, hasMore := (p.Status == Done || p.Status == Exited) && !keep, p.OmittedCursor != "" || mayHideCause
	if isOver && hasMore {
		const failed = "It failed; for the lines that %s left out, read its terminal with %s=last."
		p.Note = strings.TrimSpace(p.Note + " " + cl.caller.Words.Notes(
			problem.Remark(failed, problem.Argument("match"), problem.Argument("command")).If(mayHideCause),
			problem.Remark("The terminal was kept for reading, and will close by itself.")))
	}
	// If the command moved into a directory that a hide rule matches, no later call could find the terminal to close it.
	hiddenByRule := errors.Is(err, terminal.ErrGone) && watch.Ended()
	if isOver && !hasMore || hiddenByRule {
		p.Closed = lifecycle.CloseIfUnused(ctx, watch.Session, cl.newAction("close", s.ID).WriteAhead)
	}
	return p, err
}
