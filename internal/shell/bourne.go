package shell

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"termpilot/internal/keys"
	"termpilot/terminal"
)

// The dialects that descend from the Bourne shell.
const (
	Bash  Dialect = "bash"
	Zsh   Dialect = "zsh"
	POSIX Dialect = "sh"
)

// bourneValueOptions are the options of those shells that a value follows.
var bourneValueOptions = []string{"--rcfile", "--init-file", "-o", "+o", "-O", "+O"}

func init() {
	for d, t := range map[Dialect]Traits{
		Bash:  {Programs: []string{"bash"}, InitLine: `eval "$(termpilot init bash)"`, EditorUnmapsCR: true},
		Zsh:   {Programs: []string{"zsh"}, InitLine: `eval "$(termpilot init zsh)"`},
		POSIX: {Programs: []string{"sh", "dash", "ash", "ksh", "mksh"}},
	} {
		t.IsInteractive, t.TakesTypedCommands, t.SkipsRow = hasOnlyOptions(bourneValueOptions...), true, true
		languages[d] = bourne{d, t}
	}
}

// bourne is the language of bash, zsh or plain sh.
type bourne struct {
	dialect Dialect
	traits  Traits
}

func (b bourne) Traits() Traits { return b.traits }

func (bourne) quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func (bourne) join(words []string) string { return joinPortably(words) }

func (b bourne) assign(variables ...variable) string {
	return assignments("__pilot_%s=%s\n", b.quote, variables)
}

// builtin returns the word that makes the next one a builtin, whatever aliases and functions there are.
func (b bourne) builtin() string {
	if b.dialect == POSIX {
		return `\command`
	}
	return `\builtin`
}

func (b bourne) script(h Hook) string { return b.withoutAliases(b.place(h) + b.code(h)) }

func (b bourne) place(h Hook) string { return "__pilot_pid=$$\n" + b.assign(h.place()...) }

// code returns the hook's functions, and what installs them.
func (b bourne) code(h Hook) string {
	code := b.assign(h.constants()...) + b.environment(h)
	common := script("hooks/common.sh") + b.dialect.isolateFunction()
	switch b.dialect {
	case Zsh:
		return code + common + script("hooks/zsh.sh")
	case Bash:
		// A variable that is read-only cannot be made local.
		const format = "__pilot_may_hook() { builtin local PROMPT_COMMAND; }\nif __pilot_may_hook 2>/dev/null; then\n%selse\n%sfi\n"
		return code + common + fmt.Sprintf(format, script("hooks/bash-history.sh")+script("hooks/bash-key.sh")+script("hooks/bash-editor.sh")+script("hooks/bash.sh"), script("hooks/sh.sh"))
	}
	return code + strings.ReplaceAll(common+script("hooks/sh.sh"), "builtin ", `\command `)
}

func (b bourne) environment(h Hook) string {
	const preferVirtualenv = `case ${VIRTUAL_ENV-}:$PATH in %[1]s:%[2]s:*) ;; %[1]s:*) PATH=%[2]s:$PATH ;; esac`
	return h.environment(b.quote, preferVirtualenv, func(name, value string) string {
		export := fmt.Sprintf("%s=%s && %s export %[1]s", name, b.quote(value), b.builtin())
		return fmt.Sprintf("%s eval %s 2>/dev/null || :", b.builtin(), b.quote(export))
	})
}

// withoutAliases returns a script that runs code with the person's aliases out of the way, since a function keeps those that it was defined under.
func (b bourne) withoutAliases(code string) string {
	var before, after string
	switch b.dialect {
	case Zsh:
		before = `__pilot_aliases=${options[aliases]}; \builtin unsetopt aliases`
		after = `options[aliases]=$__pilot_aliases`
	case Bash:
		before = `__pilot_aliases=-u; \builtin shopt -q expand_aliases && __pilot_aliases=-s; \builtin shopt -u expand_aliases`
		after = `builtin shopt "$__pilot_aliases" expand_aliases`
	default: // it cannot turn them off, but no alias can stand for the words that follow "command"
		return code
	}
	return fmt.Sprintf("%s\n%s eval %s\n%s\n", before, b.builtin(), b.quote(code), after)
}

func (b bourne) initScript(h Hook, pids []int) string {
	const format = "if [[ $- = *i* && \" %s \" = *\" $$ \"* ]]; then\nif [[ ${__pilot_pid-} != \"$$\" ]]; then\n%sfi\n%sfi\n"
	return b.withoutAliases(fmt.Sprintf(format, list(pids, " "), b.place(h), b.code(h)))
}

func (b bourne) start(h Hook, path string, o Options, env []string) (s Start) {
	const rcName = "rc"
	rc, hook, mode := filepath.Join(h.Dir, rcName), filepath.Join(h.Dir, hookName), o.mode()
	s.Files = map[string]string{hookName: b.script(h)}
	load := fmt.Sprintf("%s . %s\n", b.builtin(), b.quote(hook))
	// macOS's own bash is 3.2, which reads no file of ours as a login shell.
	isBash3 := runtime.GOOS == "darwin" && path == "/bin/bash"

	switch {
	case b.dialect == Zsh:
		s.Args, s.Env = []string{mode}, []string{"ZDOTDIR=" + h.Dir}
		s.Files[".zshenv"] = b.restore("ZDOTDIR", env) + b.assign(variable{"hook", hook}) + script("start/zsh.sh")
	case b.dialect == POSIX:
		s.Args, s.Env = []string{mode}, []string{"ENV=" + rc}
		s.Files[rcName] = b.restore("ENV", env) + script("start/sh.sh") + load
	case !o.Login:
		s.Args = []string{"--rcfile", rc, "-i"}
		s.Files[rcName] = b.assign(variable{"file", o.RCFile}) + script("start/bash.sh") + load
	case isBash3:
		s.Args = []string{"--rcfile", rc, "-i"}
		s.Files[rcName] = script("start/bash-login.sh") + load
	default:
		s.Args, s.Env = []string{"--posix", mode}, []string{"ENV=" + rc}
		s.Files[rcName] = b.restore("ENV", env) + script("start/bash-login.sh") + load
	}
	return s
}

// restore returns the line that gives a variable the value that it has in env, or unsets it.
func (b bourne) restore(name string, env []string) string {
	if value, ok := lookUp(name, env); ok {
		return name + "=" + b.quote(value) + "\n"
	}
	return "unset " + name + "\n"
}

func (b bourne) setupLine(s Shell, path string) string {
	return fmt.Sprintf(" { %s %s '%s'; }", b.builtin(), s.source(path), SetupLabel)
}

func (b bourne) setupScript(h Hook, pid int, dir, answer string) string {
	say := func(word string) string { return fmt.Sprintf("%s echo %s >>%s\n", b.builtin(), word, b.quote(answer)) }
	script := fmt.Sprintf("__pilot_was=$?\ncase $$ in %d) ;; *) return 0 ;; esac\n", pid) + b.script(h) + say(loadedWord)
	if dir != "" {
		script += `\cd ` + b.quote(dir) + " || " + say(stuckWord)
	}
	return script + "case $- in *e*) ;; *) termpilot_status ;; esac\n" // under set -e, a failure would end the shell
}

// loaded falls back on an eval, which turns an open quote into an error instead of a second prompt.
func (b bourne) loaded(s Shell, command string, how Isolation) string {
	command = s.isolateInHook(command, how)
	if s.canType(command) && s.isWhole(command) && (b.dialect == Zsh || !strings.Contains(command, "\n")) {
		return command
	}
	before, after := s.around(command)
	return before + s.word(command) + after
}

func (b bourne) submit(s Shell, line string) []string {
	switch {
	case b.dialect == POSIX:
		return []string{line + keys.Enter}
	case b.dialect == Zsh: // a paste passes by the bindings that pair quotes and expand abbreviations
		return []string{terminal.Bracket(line) + keys.Enter}
	case s.Pastes:
		line = terminal.Bracket(line)
	}
	return typeAndEnter(line)
}

func (b bourne) calls(command string) ([]call, bool) { return b.dialect.parseCalls(command) }

func (bourne) isolationFor(calls []call) Isolation {
	switch has := func(match func(call) bool) bool { return slices.ContainsFunc(calls, match) }; {
	case has(call.trapsExit):
		return KeepDirAndEnvAtEnd
	case has(call.exits), has(call.trapsErrors), has(call.setsErrorOption):
		return KeepDirAndEnv
	}
	return NotIsolated
}

func (bourne) whatLasts(command string, how Isolation) string {
	lasts := carriedBack + "; its options, functions and other variables are not."
	switch how {
	case Subshell:
		lasts = lostToExec
	case KeepDirAndEnvAtEnd:
		lasts = carriedBack + " only if it reaches its last line, since it traps EXIT."
	}
	if MayBackground(command) {
		lasts += " Its background jobs are not the shell's, so end them by process id."
	}
	return lasts
}
