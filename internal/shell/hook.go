package shell

import (
	"embed"
	"fmt"
	"strings"
	"syscall"
	"time"
)

//go:embed hooks start carry
var scripts embed.FS

// script returns an embedded script without its comments and blank lines.
func script(name string) string {
	text, _ := scripts.ReadFile(name) // it is embedded
	var kept strings.Builder
	for line := range strings.Lines(string(text)) {
		if code := strings.TrimSpace(line); code != "" && !strings.HasPrefix(code, "#") {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// A Hook is the code that makes a shell answer termpilot's requests, and report its commands.
type Hook struct {
	Dir      string // the terminal's directory, which package journal describes
	Settings string // the path of config.toml
	// Prompts is how many prompts the journal holds already. The hook shortens it at every hundredth.
	Prompts int
	// Invisible leaves marks around the person's commands too, for termpilot's own emulator. A request says how to mark an agent's.
	Invisible bool
	// Env has variables to export, as NAME=value.
	Env []string
	// Virtualenv, if set, is a Python environment whose programs are to come first on PATH again.
	Virtualenv string
	// Typed is a part of the line that loads the hook, if one was typed, by which to take that out of the history.
	Typed string
}

// Script returns the hook, for a shell to source. It prints nothing, and may be sourced again.
func (h Hook) Script(d Dialect) string {
	return d.withoutAliases(h.place(d) + h.code(d))
}

// InitScript is Script for an rc file. It does nothing in a shell that is not interactive, or whose process
// id is not among pids, since a saved copy would send every terminal's commands to one journal. If the shell
// has a hook already, it keeps the journal that it has.
func (h Hook) InitScript(d Dialect, pids []int) string {
	list := strings.Trim(fmt.Sprint(pids), "[]")
	if d == Fish {
		const format = "if status is-interactive; and builtin contains $fish_pid %s\nif test \"$__pilot_pid\" != $fish_pid\n%send\n%send\n"
		return fmt.Sprintf(format, list, h.place(d), h.code(d))
	}
	const format = "if [[ $- = *i* && \" %s \" = *\" $$ \"* ]]; then\nif [[ ${__pilot_pid-} != \"$$\" ]]; then\n%sfi\n%sfi\n"
	return d.withoutAliases(fmt.Sprintf(format, list, h.place(d), h.code(d)))
}

// place returns the assignments that tie a hook to its terminal, and give it a fresh start.
func (h Hook) place(d Dialect) string {
	invisible, pid := "", "__pilot_pid=$$\n"
	if h.Invisible {
		invisible = "1"
	}
	if d == Fish {
		pid = "set -g __pilot_pid $fish_pid\n"
	}
	return pid + d.assign(
		"dir", h.Dir, "settings", h.Settings, "start", invisibleStart, "end", invisibleEnd, "invisible", invisible,
		"name", NewNonce(), "prompts", fmt.Sprint(min(h.Prompts, 98)), "id", "",
	)
}

// code returns the hook's functions, and what installs them.
func (h Hook) code(d Dialect) string {
	code := d.assign(
		"typed", h.Typed, "trim", script("hooks/trim.sh"), "breaks", "\t\n",
		"epoch", fmt.Sprint(time.Now().Unix()), "suspended", fmt.Sprint(128+int(syscall.SIGTSTP)),
	)
	code += h.environment(d)
	common := script("hooks/common.sh") + d.isolateFunction()
	switch d {
	case Fish:
		return code + script("hooks/fish.fish")
	case Zsh:
		return code + common + script("hooks/zsh.sh")
	case Bash:
		// A variable that is read-only cannot be made local.
		const format = "__pilot_may_hook() { builtin local PROMPT_COMMAND; }\nif __pilot_may_hook 2>/dev/null; then\n%selse\n%sfi\n"
		return code + common + fmt.Sprintf(format, script("hooks/bash-history.sh")+script("hooks/bash-key.sh")+script("hooks/bash-editor.sh")+script("hooks/bash.sh"), script("hooks/sh.sh"))
	}
	return code + strings.ReplaceAll(common+script("hooks/sh.sh"), "builtin ", `\command `)
}

// assign returns the lines that set the hook's variables. It takes each name, without its prefix, and then its value.
func (d Dialect) assign(namesAndValues ...string) string {
	format := "__pilot_%s=%s\n"
	if d == Fish {
		format = "set -g __pilot_%s %s\n"
	}
	var b strings.Builder
	for i := 0; i < len(namesAndValues); i += 2 {
		fmt.Fprintf(&b, format, namesAndValues[i], d.Quote(namesAndValues[i+1]))
	}
	return b.String()
}

// builtin returns the word that makes the next one a builtin, whatever aliases and functions there are.
func (d Dialect) builtin() string {
	switch d {
	case Fish:
		return "builtin"
	case POSIX:
		return `\command`
	}
	return `\builtin`
}

// withoutAliases returns a script that runs code with the person's aliases out of the way, since a function keeps those that it was defined under.
func (d Dialect) withoutAliases(code string) string {
	var before, after string
	switch d {
	case Fish: // its aliases are functions
		return code
	case Zsh:
		before = `__pilot_aliases=${options[aliases]}; \builtin unsetopt aliases`
		after = `options[aliases]=$__pilot_aliases`
	case Bash:
		before = `__pilot_aliases=-u; \builtin shopt -q expand_aliases && __pilot_aliases=-s; \builtin shopt -u expand_aliases`
		after = `builtin shopt "$__pilot_aliases" expand_aliases`
	default: // it cannot turn them off, but no alias can stand for the words that follow "command"
		return code
	}
	return fmt.Sprintf("%s\n%s eval %s\n%s\n", before, d.builtin(), d.Quote(code), after)
}
