package shell

import (
	"embed"
	"slices"
	"strings"
)

// An Isolation is a way to keep a command from ending the shell or changing how it handles errors.
type Isolation int

// The isolations.
const (
	// NotIsolated runs the command in the shell itself.
	NotIsolated Isolation = iota
	// Subshell runs it in a subshell, and nothing that it sets lasts.
	Subshell
	// KeepDirAndEnv also gives the shell the command's final directory and exported variables.
	KeepDirAndEnv
	// KeepDirAndEnvAtEnd is KeepDirAndEnv for a command that sets a trap on EXIT. That
	// displaces ours, so they are carried back only if it reaches its last line.
	KeepDirAndEnvAtEnd
)

// IsolationFor returns the isolation that keeps a shell safe from command. A lone
// exit or exec gets none, since it can only be meant for the shell itself.
func (d Dialect) IsolationFor(command string) Isolation {
	if c := d.lone(command); c != nil && (c.exits() || c.execs()) {
		return NotIsolated
	}
	calls := d.calls(command)
	switch has := func(match func(call) bool) bool { return slices.ContainsFunc(calls, match) }; {
	case has(call.execs): // nothing of ours can run after it
		return Subshell
	case d == Fish && has(call.exits):
		return KeepDirAndEnv
	case d == Fish: // it has no options for errors, and its set -e erases a variable
		return NotIsolated
	case has(call.trapsExit):
		return KeepDirAndEnvAtEnd
	case has(call.exits), has(call.trapsErrors), has(call.setsErrorOption):
		return KeepDirAndEnv
	}
	return NotIsolated
}

func (c call) traps(conditions ...string) bool {
	return c[0] == "trap" && len(c) > 2 && slices.ContainsFunc(c[2:], func(condition string) bool {
		return slices.Contains(conditions, strings.ToUpper(condition))
	})
}

func (c call) trapsExit() bool   { return c.traps("EXIT", "0") }
func (c call) trapsErrors() bool { return c.traps("ERR", "ZERR") }

// errorOptions are the options under which an error, or the next command, ends
// the shell or has another status. zsh ignores case and underscores in their
// names, and turns one round with a leading "no".
var errorOptions = []string{"errexit", "errreturn", "pipefail", "unset", "onecmd"}

func (c call) setsErrorOption() bool {
	takesLetters := c[0] == "set" || c[0] == "setopt"
	if !takesLetters && !slices.Contains([]string{"unsetopt", "shopt", "emulate"}, c[0]) {
		return false
	}
	for _, arg := range c[1:] {
		if arg == "--" {
			break
		}
		name := strings.TrimPrefix(strings.ToLower(strings.ReplaceAll(arg, "_", "")), "no")
		isLetters := strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "+")
		if slices.Contains(errorOptions, name) || takesLetters && isLetters && strings.ContainsAny(arg, "eut") {
			return true
		}
	}
	return false
}

//go:embed carry
var carry embed.FS

// Isolate returns a command that runs command with an isolation.
func (s Shell) Isolate(command string, how Isolation) string {
	switch {
	case how == NotIsolated:
		return command
	case s.Dialect == Fish && how == Subshell: // fish has no subshell
		return "env (status fish-path) -c " + s.word(command)
	case s.Dialect == Fish: // in a sourced file, exit ends only the file
		return "source (printf %s " + s.word(command) + " | psub)"
	case how == Subshell:
		return "( " + s.eval(command) + s.word(command) + " )"
	}
	changes := oneLine("carry/" + string(s.Dialect) + ".sh")
	if s.mayBeBash3() {
		changes += " " + oneLine("carry/bash3.sh")
	}
	fill := strings.NewReplacer("CHANGES", changes, "COMMAND", s.eval(command)+s.Dialect.Quote(command)+";")
	return fill.Replace(oneLine("carry/frame.sh"))
}

// oneLine returns a script without its comments and line breaks, which behind ssh would all have to be typed.
func oneLine(name string) string {
	script, _ := carry.ReadFile(name) // it is embedded
	var lines []string
	for line := range strings.Lines(string(script)) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "#") {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, " ")
}
