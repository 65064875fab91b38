package shell

import "strings"

// A shell that did not get the hook when it started gets it from one typed line, which sources a script.

// SetupLabel is the part of that line which tells the person what it is.
const SetupLabel = "termpilot set-up"

// SetupLine returns the line that sources the script at path. Its leading space keeps it out of the history, in
// shells that allow. It is a block, so that if it joins what the person is typing, that is a syntax error and nothing runs.
func (s Shell) SetupLine(path string) string { return s.Dialect.language().setupLine(s, path) }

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
// It appends its progress to the file at answer, for [ParseSetupAnswer]. Where the shell allows, it leaves $? as it found it.
// It does nothing in any shell but that with the process id pid, since another may have taken the foreground.
func (d Dialect) SetupScript(h Hook, pid int, dir, answer string) string {
	h.Typed = SetupLabel
	return d.language().setupScript(h, pid, dir, answer)
}

const (
	loadedWord = "loaded"
	stuckWord  = "stuck"
)

// ParseSetupAnswer says whether a set-up script has loaded the hook, and whether it has failed to change directory.
func ParseSetupAnswer(text string) (loaded, stuck bool) {
	return strings.Contains(text, loadedWord), strings.Contains(text, stuckWord)
}

// KeysAroundSetup returns the keys that cut whatever a line editor holds before the set-up line, and those that paste it back afterwards.
func (d Dialect) KeysAroundSetup() (cut, paste string) {
	switch d {
	case Zsh: // the set-up line is a paste, which takes the top of its kill ring. The hook brings back what ends in the closer.
		return closer + KillLine, ""
	case Bash, Fish:
		return StashLine, RestoreLine
	}
	return "", ""
}
