package shell

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"termpilot/internal/shell/keys"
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

func newBourne(d Dialect, t Traits) bourne {
	t.IsInteractive, t.TakesTypedCommands, t.SkipsRow = hasOnlyOptions(bourneValueOptions...), true, true
	return bourne{d, t}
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

func (b bourne) script(h Hook) string {
	return b.withoutSettings(append([]string{b.place(h)}, b.code(h)...))
}

func (b bourne) place(h Hook) string { return "__pilot_pid=$$\n" + b.assign(h.place()...) }

// code returns the hook's functions, and what installs them, in parts that can be parsed one by one.
func (b bourne) code(h Hook) []string {
	code := b.assign(h.constants()...) + b.environment(h)
	switch b.dialect {
	case Zsh:
		return []string{
			code, script("hooks/common.sh"), script("hooks/zsh-history.sh"), script("hooks/zsh-key.sh"), script("hooks/zsh-guard.sh"),
			script("hooks/zsh.sh"), Zsh.isolateFunction(),
		}
	case Bash:
		hook := script("hooks/bash-history.sh", "hooks/bash-key.sh", "hooks/bash-guard.sh", "hooks/bash-editor.sh", "hooks/bash.sh")
		return []string{code + script("hooks/common.sh", "hooks/bash-common.sh") + Bash.isolateFunction() +
			"if __pilot_may_set PROMPT_COMMAND; then\n" + hook + "else\n" + script("hooks/sh.sh") + "fi\n"}
	}
	return []string{code + withoutBuiltin(script("hooks/common.sh", "hooks/sh.sh"), b.builtin()) + POSIX.isolateFunction()}
}

// withoutBuiltin rewrites code for plain sh, which has no "builtin", by putting another word in its place.
func withoutBuiltin(code, word string) string {
	return strings.NewReplacer(`\builtin `, word+" ", "builtin ", word+" ").Replace(code)
}

func (b bourne) environment(h Hook) string {
	return h.environment(envSyntax{
		quote:            b.quote,
		preferVirtualenv: `case ${VIRTUAL_ENV-}:$PATH in %[1]s:%[2]s:*) ;; %[1]s:*) PATH=%[2]s:$PATH ;; esac`,
		export: func(name, expression string) string {
			export := fmt.Sprintf("%s=%s && %s export %[1]s", name, expression, b.builtin())
			return fmt.Sprintf("%s eval %s 2>/dev/null || %[1]s :", b.builtin(), b.quote(export))
		},
		valueOf: "$%s",
		useOnce: "case ${%[1]s+set} in set) %[2]s; " + b.builtin() + " unset %[1]s ;; esac",
	})
}

// withoutSettings returns a script that runs parts of code with the person's aliases and options out
// of the way. A function keeps the aliases that it was defined under, and some options change how it is parsed.
func (b bourne) withoutSettings(parts []string) string {
	switch b.dialect {
	case Zsh: // no option changes what $'…' means, and the time that eval takes grows with the square of its text
		var evals string
		for _, part := range parts {
			evals += `\builtin 'eval' $'` + strings.NewReplacer(`\`, `\\`, "'", `\047`, "\n", `\n`, "!", `\041`).Replace(part) + "'; "
		}
		return strings.Replace(script("start/load.zsh"), "CODE", evals, 1)
	case Bash:
		return strings.Replace(script("start/load.bash"), "CODE", b.quote(strings.Join(parts, "")), 1)
	}
	return strings.Join(parts, "") // it cannot turn aliases off, but none can stand for the words that follow "command"
}

func (b bourne) initScript(h Hook, pids []int) string {
	parts := append([]string{"if [[ ${__pilot_pid-} != \"$$\" ]]; then\n" + b.place(h) + "fi\n"}, b.code(h)...)
	for i, part := range parts {
		parts[i] = fmt.Sprintf("if [[ $- = *i* && \" %s \" = *\" $$ \"* ]]; then\n%sfi\n", list(pids, " "), part)
	}
	return b.withoutSettings(parts)
}

func (b bourne) start(h Hook, path string, o Options, env []string) (s Start) {
	const rcName = "rc"
	rc, hook, mode := filepath.Join(h.Dir, rcName), filepath.Join(h.Dir, HookFile), o.mode()
	s.Files = map[string]string{HookFile: b.script(h)}
	load := fmt.Sprintf("%s . %s\n", b.builtin(), b.quote(hook))
	// macOS's own bash is 3.2, which reads no file of ours as a login shell.
	isBash3 := runtime.GOOS == "darwin" && path == "/bin/bash"

	switch {
	case b.dialect == Zsh:
		s.Args = []string{mode}
		s.Files[".zshenv"] = s.borrow("ZDOTDIR", h.Dir, env) + b.assign(variable{"hook", hook}) + script("start/zsh.sh")
	case b.dialect == POSIX:
		s.Args = []string{mode}
		s.Files[rcName] = s.borrow("ENV", rc, env) + script("start/sh.sh") + load
	case !o.Login:
		s.Args = []string{"--rcfile", rc, "-i"}
		s.Files[rcName] = b.assign(variable{"file", o.RCFile}) + script("start/bash.sh") + load
	case isBash3:
		s.Args = []string{"--rcfile", rc, "-i"}
		s.Files[rcName] = script("start/bash-login.sh") + load
	default:
		s.Args = []string{"--posix", mode}
		s.Files[rcName] = s.borrow("ENV", rc, env) + script("start/bash-login.sh") + load
	}
	return s
}

// borrow starts a Bourne shell with a variable set to value. It returns the line that gives that the value it has in env, or unsets it.
func (s *Start) borrow(name, value string, env []string) (giveBack string) {
	const saved = "__pilot_borrowed"
	s.Env = append(s.Env, name+"="+value)
	theirs, isSet := lookUp(name, env)
	if !isSet {
		return "unset " + name + "\n"
	}
	s.Env = append(s.Env, saved+"="+theirs)
	return fmt.Sprintf("%s=${%s-}; unset %[2]s\n", name, saved)
}

func (b bourne) setupLine(s Shell, path string) string {
	return fmt.Sprintf(" { %s %s '%s'; }", b.builtin(), s.source(path), SetupLabel)
}

// setupScript calls the builtin cd, since the person's own function of that name may do anything.
func (b bourne) setupScript(h Hook, pid int, dir, answer string) string {
	say := func(word string) string { return fmt.Sprintf("%s echo %s >>%s\n", b.builtin(), word, b.quote(answer)) }
	script := fmt.Sprintf("__pilot_was=$?\n%s test \"$$\" = %d || %[1]s return 0\n", b.builtin(), pid) + b.script(h) + say(loadedWord)
	if dir != "" {
		script += fmt.Sprintf("%[1]s cd %[2]s || %[1]s test . -ef %[2]s || %[3]s", b.builtin(), b.quote(dir), say(stuckWord))
	}
	// Under set -e, a failure would end the shell.
	return script + b.builtin() + ` test "${-#*e}" != "$-" || termpilot_status` + "\n"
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
