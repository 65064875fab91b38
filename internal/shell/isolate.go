package shell

import (
	"regexp"
	"slices"
	"strings"
)

// An Isolation is a way to keep a command from ending the shell or changing how it handles errors.
type Isolation int

// The isolations.
const (
	// NotIsolated runs the command in the shell itself.
	NotIsolated Isolation = iota
	// Guarded does too, but the hook keeps an exit or a set -e in a function, an alias or a sourced file from ending the shell.
	Guarded
	// KeepOptions is for a shell whose hook cannot do that. It only puts options such as set -e back afterwards.
	KeepOptions
	// Subshell runs it in a subshell, and nothing that it sets lasts.
	Subshell
	// KeepDirAndEnv also gives the shell the command's final directory and exported variables.
	KeepDirAndEnv
	// KeepDirAndEnvAtEnd is for a command that sets a trap on EXIT. That displaces ours, so its
	// directory and exported variables are carried back from the subshell only if it reaches its last line.
	KeepDirAndEnvAtEnd
)

// InShell reports whether the command runs in the shell itself, so that what it defines lasts.
func (i Isolation) InShell() bool { return i < Subshell }

// IsolationFor returns the isolation that keeps a shell safe from command. canGuard says whether its hook
// offers [Guarded]. A lone exit or exec gets none, since it can only be meant for the shell itself.
func (d Dialect) IsolationFor(command string, canGuard bool) Isolation {
	calls, isLone := d.language().calls(command)
	switch {
	case isLone && (calls[0].exits() || calls[0].execs()):
		return NotIsolated
	case slices.ContainsFunc(calls, call.execs): // nothing of ours can run after it
		return Subshell
	}
	switch how := d.language().isolationFor(calls); {
	case how != NotIsolated:
		return how
	case canGuard:
		return Guarded
	case slices.ContainsFunc(calls, call.sources) && slices.Contains([]Dialect{Bash, Zsh, POSIX}, d):
		return KeepOptions
	}
	return NotIsolated
}

// AnyCode is what [Dialect.Programs] gives for a command that runs code which it does not name.
const AnyCode = "*"

var plainName = regexp.MustCompile(`^[\w./+:@-]{1,100}$`)

// Programs returns the names of what command calls in the shell itself.
// A [Guarded] command needs its guard only if one of them is a function or an alias.
func (d Dialect) Programs(command string) (names []string) {
	const most = 32
	calls, _ := d.language().calls(command)
	for _, c := range calls {
		if c.sources() || c[0] == "eval" || !plainName.MatchString(c[0]) || len(names) == most {
			return []string{AnyCode}
		}
		if !slices.Contains(names, c[0]) {
			names = append(names, c[0])
		}
	}
	return names
}

// WhatLasts tells a caller what is left of a command that gets the isolation from [Dialect.IsolationFor].
func (d Dialect) WhatLasts(command string, how Isolation) string {
	return d.language().whatLasts(command, how)
}

// The phrases that several dialects use for that.
const (
	carriedBack = "Its final directory and exported variables are carried back to the shell"
	lostToExec  = "It calls exec, so its directory and variables are not carried back."
)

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

// Isolate returns a command that runs command with an isolation, in any shell that takes typed commands.
func (s Shell) Isolate(command string, how Isolation) string {
	switch {
	case how == NotIsolated, how == Guarded:
		return command
	case how == KeepOptions:
		return strings.Replace(s.Dialect.oneLine("carry/options.sh"), "COMMAND", s.eval(command)+s.Dialect.Quote(command)+";", 1)
	case s.Dialect == Fish && how == Subshell: // fish has no subshell
		return "env (status fish-path) -c " + s.word(command)
	case s.Dialect == Fish: // in a sourced file, exit ends only the file
		return "source (printf %s " + s.word(command) + " | psub)"
	case how == Subshell && !strings.Contains(command, "\n") && s.nests(command):
		return "( " + command + " )"
	case how == Subshell:
		return "( " + s.eval(command) + s.word(command) + " )"
	}
	return s.carryBack(s.eval(command)+s.Dialect.Quote(command), s.mayBeBash3())
}

// CarriesBack reports whether an isolation takes the form of carry/frame.sh in the dialect.
func (d Dialect) CarriesBack(how Isolation) bool {
	_, isBourne := d.language().(bourne)
	return isBourne && how > Subshell
}

// isolateInHook returns a command that runs command with an isolation, in a shell that has the hook. The code that
// carries a directory and variables back is long, and would bury the command, so the hook has it as a function.
func (s Shell) isolateInHook(command string, how Isolation) string {
	if s.Dialect == Fish || how.InShell() || how == Subshell {
		return s.Isolate(command, how)
	}
	return "termpilot_isolate " + s.word(command)
}

// isolateFunction returns the definition of termpilot_isolate, for a hook.
func (d Dialect) isolateFunction() string {
	define := func(body string) string { return "termpilot_isolate() { __pilot_command=$1; " + body + "; }\n" }
	s := Shell{Dialect: d}
	if d == Bash { // its eval mishandles syntax errors, and a sourced file does not
		const run = `builtin . /dev/fd/9 9<<<"$__pilot_command"`
		return "if ((BASH_VERSINFO < 4)); then\n" + define(s.carryBack(run, true)) + "else\n" + define(s.carryBack(run, false)) + "fi\n"
	}
	return define(s.carryBack(bourne{dialect: d}.builtin()+` eval "$__pilot_command"`, false))
}

// carryBack returns a command that has a subshell do run, and then takes on its directory and exported variables.
func (s Shell) carryBack(run string, forBash3 bool) string {
	changes := s.Dialect.oneLine("carry/" + string(s.Dialect) + ".sh")
	if forBash3 {
		changes += " " + s.Dialect.oneLine("carry/bash3.sh")
	}
	return strings.NewReplacer("CHANGES", changes, "COMMAND", run+";").Replace(s.Dialect.oneLine("carry/frame.sh"))
}

// oneLine returns a script without its comments and line breaks, which behind ssh would all have to be typed.
func (d Dialect) oneLine(name string) string {
	var lines []string
	for line := range strings.Lines(script(name)) {
		lines = append(lines, strings.TrimSpace(line))
	}
	if d == POSIX { // with no backslash, since these scripts also echo the word, and dash's echo stops at \c
		return withoutBuiltin(strings.Join(lines, " "), "command")
	}
	return strings.Join(lines, " ")
}
