package shell

import (
	"embed"
	"fmt"
	"strings"
	"time"
)

//go:embed hooks start carry
var scripts embed.FS

// script returns embedded scripts, one after the other, without their comments and blank lines.
func script(names ...string) string {
	var kept strings.Builder
	for _, name := range names {
		text, _ := scripts.ReadFile(name) // it is embedded
		for line := range strings.Lines(string(text)) {
			line, _, _ = strings.Cut(strings.TrimSuffix(line, "\n"), " # ")
			if code := strings.TrimSpace(line); code != "" && !strings.HasPrefix(code, "#") {
				kept.WriteString(line + "\n")
			}
		}
	}
	return kept.String()
}

// Edition is the hook's version, which it reports at each prompt. A hook that reports another is replaced before it gets a command.
const Edition = "hook=5"

// RequestLineEnd ends each line that termpilot writes in a request. The read builtin would drop
// white space from the end of a line, and one last character that is in IFS, but never two such.
const RequestLineEnd = "\x1f\x1f"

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

	inheritsEnv bool // its shell is started with copies of Env
}

// InitScript returns the hook for an rc file. It does nothing in a shell that is not interactive, or whose process
// id is not among pids, since a saved copy would send every terminal's commands to one journal. If the shell
// has a hook already, it keeps the journal that it has.
func (h Hook) InitScript(d Dialect, pids []int) string { return d.language().initScript(h, pids) }

// list returns some numbers or names with a separator between them.
func list[T any](items []T, separator string) string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = fmt.Sprint(item)
	}
	return strings.Join(words, separator)
}

// A variable is one that a hook's script expects to find set. Its name lacks the prefix that the script gives it.
type variable struct{ name, value string }

// place returns the variables that tie a hook to its terminal, and give it a fresh start.
func (h Hook) place() []variable {
	invisible := ""
	if h.Invisible {
		invisible = "1"
	}
	return []variable{
		{"dir", h.Dir}, {"settings", h.Settings}, {"start", invisibleStart}, {"end", invisibleEnd}, {"invisible", invisible},
		{"name", NewNonce()}, {"prompts", fmt.Sprint(min(h.Prompts, 98))}, {"id", ""},
	}
}

// constants returns the variables that a hook never changes.
func (h Hook) constants() []variable {
	return []variable{
		{"typed", h.Typed}, {"trim", script("hooks/trim.sh")}, {"breaks", "\t\n"},
		{"epoch", fmt.Sprint(time.Now().Unix())}, {"suspended", suspendedCode}, {"edition", Edition}, {"line_end", RequestLineEnd},
	}
}

// assignments returns a line for each variable, in a format that takes its name and its quoted value.
func assignments(format string, quote func(string) string, variables []variable) (code string) {
	for _, v := range variables {
		code += fmt.Sprintf(format, v.name, quote(v.value))
	}
	return code
}
