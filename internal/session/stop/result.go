package stop

import (
	"context"

	"termpilot/internal/detect"
	"termpilot/internal/output"
	"termpilot/internal/problem"
	"termpilot/procs"
	"termpilot/terminal"
)

// A Result says how a stop went.
type Result struct {
	Stopped   bool
	Method    string // the last one used: none, ctrl-c, sigterm or sigkill
	Remaining []Process
	Secrets   int // that are masked in Remaining and Notes
	Notes     []problem.Note
}

// A Process is one that is still running.
type Process struct {
	PID     int    `json:"pid"`
	Command string `json:"command"`
}

var nothingToStop = Result{Stopped: true, Method: ByNothing, Notes: []problem.Note{problem.Remark("Nothing was running.")}}

func (st *stopper) note(format string, args ...any) { st.add(problem.Remark(format, args...)) }
func (st *stopper) add(note problem.Note)           { st.result.Notes = append(st.result.Notes, note) }

func (st *stopper) listRemaining(left []procs.Process) {
	for _, p := range left {
		command, secrets := st.session.CommandOf(p)
		st.result.Remaining = append(st.result.Remaining, Process{p.PID, command})
		st.result.Secrets += secrets
	}
}

// resultOfJob is the result for a job that could be seen in the process table.
func (st *stopper) resultOfJob() Result {
	if st.step == detect.JobIsGone {
		st.result.Stopped = true
		st.add(goesOnNote.If(st.mayGoOn && st.result.Method == byCtrlC))
		return st.result
	}
	st.listRemaining(st.survivors())
	stillRunning := problem.Remark("It is still running.")
	switch s := st.session; {
	case !s.Procs.Table.Readable():
		st.note("The process table cannot be read; read the terminal to check.")
	case len(st.result.Remaining) == 0:
		st.result.Stopped = true
	case st.plan.UpTo > CtrlC:
		st.add(stillRunning.Then(problem.ForceClose))
	case s.Procs.Foreground.Relay:
		st.note("Ctrl-C was passed on to the remote side; read the terminal to see its effect. %s would end the connection.",
			problem.Argument("force"))
	default:
		st.add(stillRunning.Then(problem.Send, problem.Force))
	}
	return st.result
}

// resultUnobserved is the result if no foreground job could be found, so that nothing shows what Ctrl-C did.
func (st *stopper) resultUnobserved() Result {
	s := st.session
	if s.Procs.Foreground.Role != detect.Vacant {
		st.note("Ctrl-C was sent, but what this terminal is doing cannot be seen; read it to check.")
		return st.result
	}
	st.listRemaining(s.Procs.Table.Background(procs.Status{Job: s.Procs.Shell}))
	st.note("No process has this terminal's foreground, so Ctrl-C reached none; a script that calls `bash -i` leaves it so. " +
		"Wait, or kill its job from another terminal.")
	return st.result
}

// resultAtOwnPrompt is the result for a program that lives on at a prompt of its own. before describes it as it was before Ctrl-C.
func (st *stopper) resultAtOwnPrompt(ctx context.Context, before detect.Process) (Result, error) {
	last, err := st.session.Source.Transcript().Last(ctx, 0, output.Size{Lines: 5, Bytes: 1000})
	text, secrets := last.Text()
	st.listRemaining(st.survivors())
	st.result.Secrets += secrets
	toQuit := problem.Say("to quit it, %s", problem.Send)
	switch {
	case before.Relay:
		st.result.Stopped = true
		st.note("The remote side is back at its own prompt, and the connection was kept.")
		st.add(goesOnNote.If(st.remoteShellWentOn()))
	case before.Guess().State == terminal.Waiting: // it had nothing to stop
		st.add(problem.Remark("The program is at its own prompt, and was left running.").Then(toQuit))
	default:
		st.result.Stopped = true
		st.add(problem.Remark("The program is back at its own prompt, and was left running.").Then(toQuit))
	}
	st.add(problem.Remark("Once it ends, nothing more of its command line will run.").If(st.toldShell && !st.mayGoOn))
	st.note("Its last lines:\n%s", text)
	return st.result, err
}
