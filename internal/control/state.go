package control

import (
	"fmt"
	"os"
	"regexp"

	"termpilot/internal/shell"
	"termpilot/internal/transcript"
	"termpilot/procs"
	"termpilot/terminal"
)

// Text is consulted only where the kernel's evidence runs out, and never decides an exit code.
var (
	secretWord   = regexp.MustCompile(`(?i)\b(pass(word|phrase|code)|pin|secret|token|verification code)\b`)
	secretPrompt = regexp.MustCompile(secretWord.String() + `[^:?]*(:.*)?[:?]$`)
	question     = regexp.MustCompile(`(?i)([?:>]|\by(es)?/no?\b[^ ]*|[?:] *[\[(][^\])]*[\])]|\bpress (enter|return|any key)\b.*)$`)
	// Only what no usual prompt ends in.
	editorQuestion = regexp.MustCompile(`([?:]|^read>)$`)
	editorBuiltin  = regexp.MustCompile(`[\pS#%;&] *(read|vared)( |$)`)
)

// state combines the kernel's view with what we know of the last command and of the text.
func (v *view) state() terminal.State {
	st, last := v.status, v.text.Last()
	edits := st.State == terminal.Idle && !st.Modes.Canonical // at its prompt, or for a builtin that asks
	switch {
	case st.State == terminal.Waiting && secretPrompt.MatchString(last):
		return terminal.Password
	case edits && secretPrompt.MatchString(last) && !v.atKnownPrompt():
		return terminal.Password
	case edits && v.builtinAsks():
		return terminal.Waiting
	case st.State == terminal.Password && st.Unsure && v.text.Lines != nil && !question.MatchString(last) && !secretPrompt.MatchString(last):
		return terminal.Running // echo is off, but nothing was asked
	case st.State == terminal.Idle && v.inFlight():
		return terminal.Unknown // it is about to start, or a builtin is reading with the line editor
	case st.State == terminal.Unknown && st.InShell && v.record.Run != nil:
		if report, ended := v.report(); ended && !report.Stale {
			return terminal.Idle // a plain sh, whose hook has run
		}
	}
	return st.State
}

// builtinAsks reports whether the last line is a question from a builtin that was entered on the line above.
func (v *view) builtinAsks() bool {
	lines := v.tail(2)
	return len(lines) == 2 && editorQuestion.MatchString(lines[1]) && editorBuiltin.MatchString(lines[0]) && !v.atKnownPrompt()
}

// identity names a process for good, and changes if it execs another program.
func identity(p procs.Process) string { return fmt.Sprintf("%d.%d.%s", p.PID, p.Started, p.Program()) }

// processOf returns the process id and start time in an [identity].
func processOf(identity string) (p procs.Process) {
	_, _ = fmt.Sscanf(identity, "%d.%d.", &p.PID, &p.Started) // no process is ever found to have ended under id 0
	return p
}

// isOver reports whether the process with an [identity] is proved to have ended, or to have exec'd another program.
func (v *view) isOver(id string) bool {
	if now, found := v.table.Process(processOf(id).PID); found {
		return identity(now) != id
	}
	return v.table.Ended(processOf(id))
}

// inFlight reports whether the foreground process has been given a command whose end has not been seen.
func (v *view) inFlight() bool {
	run := v.record.Run
	if run == nil || run.Nonce == "" || run.Over || run.Shell.Process != identity(v.status.Job) {
		return false
	}
	if run.Doubtful && v.text.End-1 == run.Line && v.atKnownPrompt() {
		return false // the prompt is still empty, so it never arrived
	}
	if run.Shell.Inline {
		_, _, ended := findMarker(v.text, run.Nonce, true)
		return !ended && !v.promptIsBack()
	}
	_, ended := v.report()
	return !ended && !v.promptIsBack()
}

// report returns the hook's word on the last command.
func (v *view) report() (shell.Report, bool) {
	if v.record.Run == nil || v.record.Run.Nonce == "" {
		return shell.Report{}, false
	}
	text, _ := os.ReadFile(v.store.ReportPath(v.id)) // no file is no report
	return shell.ParseReport(string(text), v.record.Run.Nonce)
}

func (v *view) lastExitCode() *int {
	if v.text.Info.Exited {
		return v.text.Info.ExitCode
	}
	if report, ended := v.report(); ended && !report.Stale && !v.record.Run.Doubtful {
		return &report.ExitCode
	}
	if v.record.Run != nil {
		return v.record.Run.ExitCode
	}
	return nil
}

func findMarker(text terminal.Text, nonce string, end bool) (line int64, m shell.Marker, ok bool) {
	if !end {
		line, ok = transcript.FindStart(text, nonce)
		return line, m, ok
	}
	line, m.ExitCode, ok = transcript.FindEnd(text, nonce)
	return line, m, ok
}
