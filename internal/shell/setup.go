package shell

import (
	"embed"
	"fmt"
	"strings"
	"syscall"
)

//go:embed hooks
var hooks embed.FS

var hookFiles = map[Dialect][]string{Bash: {"report.sh", "bash.sh"}, POSIX: {"report.sh", "posix.sh"}, Zsh: {"zsh.sh"}, Fish: {"fish.fish"}}

// Setup describes the script that gives a shell its hook.
type Setup struct {
	Path      string // of the script, which removes itself
	Answer    string // the file to which it writes an [Answer]
	Report    string // the terminal's report file
	Invisible bool   // leave marks for our own emulator instead of marker lines
	Dir       string // to change to, if set
	Env       []string
}

// An Answer is what a set-up script found.
type Answer struct {
	Moved bool // the shell is in Setup.Dir
	// The rest are as in [Shell].
	UTF8, Pastes bool
	BashVersion  int
}

// ParseAnswer reads the answer file. ok is false until it is complete.
func ParseAnswer(text string) (a Answer, ok bool) {
	var cdStatus, length, pastes int
	if _, err := fmt.Sscanf(text, "%d %d %d %d\n", &cdStatus, &length, &pastes, &a.BashVersion); err != nil || !strings.HasSuffix(text, "\n") {
		return a, false
	}
	a.Moved, a.UTF8, a.Pastes = cdStatus == 0, length == 1, pastes == 1
	return a, true
}

// SetupScript returns the script for setup. It leaves the shell's last exit
// status as it found it, so if the hook is armed, that is what gets reported.
func (s Shell) SetupScript(setup Setup) string {
	d := s.Dialect
	assign, export, status, length := "%s=%s\n", "export %s=%s\n", "$?", "${#__tp_letter}"
	if d == Fish {
		assign, export, status, length = "set -g %s %s\n", "set -gx %s %s\n", "$status", "(string length $__tp_letter)"
	}
	start, end := visibleStart, visibleEnd
	if setup.Invisible {
		start, end = invisibleStart, invisibleEnd
	}

	var b strings.Builder
	fmt.Fprintf(&b, assign, "__tp_status", status)
	b.WriteString(s.remove(setup.Path))
	for _, v := range [][2]string{
		{"script", setup.Path}, {"file", setup.Report}, {"start", start}, {"end", end},
		{"letter", "é"}, {"pastes", "0"}, {"bash", "0"}, {"suspended", fmt.Sprint(128 + int(syscall.SIGTSTP))},
	} {
		fmt.Fprintf(&b, assign, "__tp_"+v[0], d.Quote(v[1]))
	}
	for _, name := range hookFiles[d] {
		hook, _ := hooks.ReadFile("hooks/" + name) // it is embedded
		b.Write(hook)
	}
	for _, entry := range setup.Env {
		name, value, _ := strings.Cut(entry, "=")
		fmt.Fprintf(&b, export, name, d.Quote(value))
	}
	move := "true"
	if setup.Dir != "" {
		move = "cd " + d.Quote(setup.Dir)
	}
	fmt.Fprintf(&b, "%s\necho %s %s $__tp_pastes $__tp_bash >>%s\nreturn $__tp_status\n", move, status, length, d.Quote(setup.Answer))
	return b.String()
}
