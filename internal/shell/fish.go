package shell

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"termpilot/internal/shell/keys"
	"termpilot/terminal"
)

// Fish is the dialect of fish.
const Fish Dialect = "fish"

type fish struct{}

var fishTraits = Traits{
	Programs: []string{"fish"}, InitLine: "termpilot init fish | source",
	IsInteractive: hasOnlyOptions("--init-command", "-C", "-o"), TakesTypedCommands: true, ReadsWithEditor: true,
}

func (fish) Traits() Traits { return fishTraits }

func (fish) quote(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(text) + "'"
}

func (fish) join(words []string) string { return joinPortably(words) }

func (f fish) assign(variables []variable) string {
	return assignments("set -g __pilot_%s %s\n", f.quote, variables)
}

func (f fish) place(h Hook) string { return "set -g __pilot_pid $fish_pid\n" + f.assign(h.place()) }

func (f fish) code(h Hook) string {
	environment := h.environment(envSyntax{
		quote:            f.quote,
		preferVirtualenv: `if test "$VIRTUAL_ENV" = %[1]s; and test "$PATH[1]" != %[2]s; set -gx PATH %[2]s $PATH; end`,
		export: func(name, expression string) string {
			return fmt.Sprintf("set -gx %s %s 2>/dev/null", name, expression)
		},
		valueOf: `"$%s"`,
		useOnce: "if set -q %[1]s; %[2]s; set -e %[1]s; end",
	})
	return f.assign(h.constants()) + environment + script("hooks/fish-key.fish", "hooks/fish.fish")
}

func (f fish) initScript(h Hook, pids []int) string {
	const format = "if status is-interactive; and builtin contains $fish_pid %s\nif test \"$__pilot_pid\" != $fish_pid\n%send\n%send\n"
	return fmt.Sprintf(format, list(pids, " "), f.place(h), f.code(h))
}

func (f fish) start(h Hook, _ string, o Options, _ []string) Start {
	load := "builtin source " + f.quote(filepath.Join(h.Dir, HookFile))
	return Start{
		Args:  slices.Concat([]string{o.mode()}, o.Init, []string{"--init-command", load}),
		Files: map[string]string{HookFile: f.place(h) + f.code(h)},
	}
}

func (fish) setupLine(s Shell, path string) string {
	return fmt.Sprintf(" begin; builtin %s '%s'; end", s.source(path), SetupLabel)
}

func (f fish) setupScript(h Hook, pid int, dir, answer string) string {
	say := func(word string) string { return fmt.Sprintf("builtin echo %s >>%s\n", word, f.quote(answer)) }
	script := fmt.Sprintf("set -g __pilot_was $status\ntest $fish_pid = %d; or return 0\n", pid) + f.place(h) + f.code(h) + say(loadedWord)
	if dir != "" {
		script += "builtin cd " + f.quote(dir) + "; or " + say(stuckWord)
	}
	return script + "return $__pilot_was\n"
}

// loaded leaves it to the hook to deal with a command that does not parse, since fish's editor checks the syntax.
func (fish) loaded(s Shell, command string, how Isolation) string {
	if command = s.Isolate(command, how); s.canType(command) {
		return command
	}
	return "eval " + s.word(command)
}

// submit sends Enter apart. With that in the same write, fish leaves a suggestion on screen as if it had run.
func (fish) submit(_ Shell, line string) []string {
	return []string{leaveViCommandMode + terminal.Bracket(line), keys.Enter}
}

func (fish) calls(command string) ([]call, bool) { return Fish.parseCalls(command) }

// isolationFor looks only for exit. fish has no options for errors, and its set -e erases a variable.
func (fish) isolationFor(calls []call) Isolation {
	if slices.ContainsFunc(calls, call.exits) {
		return KeepDirAndEnv
	}
	return NotIsolated
}

func (fish) whatLasts(_ string, how Isolation) string {
	if how == Subshell {
		return lostToExec
	}
	return carriedBack + "." // it is sourced
}
