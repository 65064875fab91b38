package shell

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Nushell is the dialect of nushell.
const Nushell Dialect = "nu"

type nushell struct{}

var nushellTraits = Traits{
	Programs: []string{"nu"}, InitLine: "$env.config.hooks.pre_prompt ++= [(termpilot init nu)]",
	SetsNoHandler: true, ReadsWithEditor: true, TakesSignalsLate: true, OutlivesCtrlC: true,
	IsInteractive: hasOnlyOptions("-e", "--execute", "--config", "--env-config", "--plugin-config",
		"-I", "--include-path", "-m", "--table-mode", "--error-style"),
}

func (nushell) Traits() Traits { return nushellTraits }

// quote uses double quotes, between which nushell expands nothing but escapes.
func (nushell) quote(text string) string {
	var b strings.Builder
	for _, r := range text {
		switch {
		case r == '"', r == '\\':
			b.WriteString(`\` + string(r))
		case unicode.IsControl(r) && r != '\n':
			fmt.Fprintf(&b, `\u{%x}`, r)
		default:
			b.WriteRune(r)
		}
	}
	return `"` + b.String() + `"`
}

// join runs the program of that name, and not a builtin such as ls, which would read its arguments in another way.
func (n nushell) join(words []string) string { return "^" + joinWords(words, plainPath, n.quote) }

func (n nushell) script(h Hook) string {
	environment := h.environment(envSyntax{
		quote:            n.quote,
		preferVirtualenv: `if $env.VIRTUAL_ENV? == %[1]s and $env.PATH.0? != %[2]s { $env.PATH = $env.PATH | prepend %[2]s }`,
		export: func(name, expression string) string {
			if name == "PATH" { // nushell keeps that as a list
				expression = "(" + expression + " | split row (char esep))"
			}
			return fmt.Sprintf("try { load-env {%s: %s} }", n.quote(name), expression)
		},
		valueOf: "$env.%s",
		useOnce: "if $env.%[1]s? != null { %[2]s; hide-env %[1]s }",
	})
	variables := assignments("%s: %s\n", n.quote, append(h.place(), h.constants()...))
	return "const __pilot = {\n" + variables + "}\n" + environment + script("hooks/nushell.nu")
}

// initScript is for the list of prompt hooks, since only there does nushell run code that it has been given
// as text. It takes itself off that list. It is too late to be called for this prompt, so it records that itself.
func (n nushell) initScript(h Hook, pids []int) string {
	const name = "# termpilot init"
	const format = `%[1]s
$env.config.hooks.pre_prompt = $env.config.hooks.pre_prompt | where {|hook| ` +
		`($hook | describe) != string or not ($hook | str starts-with '%[1]s') }
if $nu.pid in [%[2]s] and $env.__pilot? == null {
%[3]s__pilot_prompt
}
`
	return fmt.Sprintf(format, name, list(pids, " "), n.script(h))
}

func (n nushell) start(h Hook, _ string, o Options, _ []string) Start {
	load := "if true { source " + n.quote(filepath.Join(h.Dir, HookFile)) + " }" // the block keeps the hook's names to itself
	return Start{Args: []string{o.mode(), "--execute", load}, Files: map[string]string{HookFile: n.script(h)}}
}

// setupLine is a loop that uses its variable. Among another command's arguments that is undefined, which is a syntax error.
func (n nushell) setupLine(_ Shell, path string) string {
	return fmt.Sprintf(" for it in ['%s'] { source %s; $it }", SetupLabel, n.quote(path))
}

func (n nushell) setupScript(h Hook, pid int, dir, answer string) string {
	say := func(word string) string { return fmt.Sprintf("'%s' | save --append %s\n", word, n.quote(answer)) }
	script := n.script(h) + say(loadedWord)
	if dir != "" {
		script += fmt.Sprintf("try { cd %s } catch { %s}\n", n.quote(dir), say(stuckWord))
	}
	return fmt.Sprintf("if $nu.pid == %d {\n%s}\n", pid, script)
}

// loaded isolates a command in a new nushell. There is no subshell, and no scope that exit would stop at.
func (n nushell) loaded(_ Shell, command string, how Isolation) string {
	if how == NotIsolated {
		return command
	}
	return "^$nu.current-exe -c " + n.quote(command)
}

// submit types plain keys, since the person may have turned bracketed paste off.
func (nushell) submit(_ Shell, line string) []string { return typeAndEnter(line) }

// nushellText matches a string or a comment.
var nushellText = regexp.MustCompile("(?s)r#+'.*?'#+|'[^']*'|`[^`]*`|\"(\\\\.|[^\"\\\\])*\"|" + comment)

func (nushell) calls(command string) ([]call, bool) { return splitCalls(command, nushellText) }

func (nushell) isolationFor(calls []call) Isolation {
	if slices.ContainsFunc(calls, call.exits) {
		return Subshell
	}
	return NotIsolated
}

func (nushell) whatLasts(string, Isolation) string {
	return "It ran in a new nushell, which lacks the person's definitions, and nothing that it set lasts."
}
