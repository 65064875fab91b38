package shell

import (
	"fmt"
	"strings"
)

// A shell that did not get the hook when it started gets it from one typed line, which sources a script.

// SetupLabel is the part of that line which tells the person what it is.
const SetupLabel = "termpilot set-up"

// SetupLine returns the line that sources the script at path. Its leading space keeps it out of the history, in
// shells that allow. It is a block, so that if it joins what the person is typing, that is a syntax error and nothing runs.
func (s Shell) SetupLine(path string) string {
	format := " { %s %s '%s'; }"
	if s.Dialect == Fish {
		format = " begin; %s %s '%s'; end"
	}
	return fmt.Sprintf(format, s.Dialect.builtin(), s.source(path), SetupLabel)
}

// source returns the command that runs the file at path in the shell itself.
func (s Shell) source(path string) string {
	if !plainPath.MatchString(path) {
		path = s.word(path)
	}
	if s.Dialect == Fish {
		return "source " + path
	}
	return ". " + path
}

// SetupScript returns a script that loads the hook and then, if dir is set, changes to it.
// It appends its progress to the file at answer, for [ParseSetupAnswer]. It leaves $? as it found it.
// It does nothing in any shell but that with the process id pid, since iTerm2 may have broadcast its line.
func (d Dialect) SetupScript(h Hook, pid int, dir, answer string) string {
	h.Typed = SetupLabel
	status, cd, or := "__pilot_was=$?", `\cd`, "||"
	guard := fmt.Sprintf("case $$ in %d) ;; *) return 0 ;; esac", pid)
	if d == Fish {
		status, cd, or = "set -g __pilot_was $status", "cd", "; or"
		guard = fmt.Sprintf("test $fish_pid = %d; or return 0", pid)
	}
	say := func(word string) string { return fmt.Sprintf("%s echo %s >>%s\n", d.builtin(), word, d.Quote(answer)) }
	script := status + "\n" + guard + "\n" + h.Script(d) + say(loadedWord)
	if dir != "" {
		script += fmt.Sprintf("%s %s %s %s", cd, d.Quote(dir), or, say(stuckWord))
	}
	if d == Fish {
		return script + "return $__pilot_was\n"
	}
	return script + "case $- in *e*) ;; *) termpilot_status ;; esac\n" // under set -e, a failure would end the shell
}

const (
	loadedWord = "loaded"
	stuckWord  = "stuck"
)

// ParseSetupAnswer says whether a set-up script has loaded the hook, and whether it has failed to change directory.
func ParseSetupAnswer(text string) (loaded, stuck bool) {
	return strings.Contains(text, loadedWord), strings.Contains(text, stuckWord)
}
