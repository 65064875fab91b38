package profile

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"termpilot/internal/shell"
	"termpilot/internal/state/home"
)

// A Wrapper says how a tab is to start `termpilot shell --tab`.
type Wrapper struct {
	Program string // termpilot's absolute path
	Home    string // the TERMPILOT_HOME to give it, or ""; a tab inherits nothing from the process that asks for it
}

// startScript is for sh, with `termpilot shell --tab [PROGRAM]` as its arguments. If termpilot has been removed,
// cannot start, or is too old to know that flag, it starts the person's shell instead.
const startScript = `case $("$1" shell --help 2>&1) in *--tab*) exec "$@";; esac; ` +
	`shift 3; [ "$1" ] || set -- "${SHELL:-/bin/sh}" -l; exec "$@"`

var (
	// plainShell matches a command that is only an absolute path and some options, such as "/opt/homebrew/bin/fish -l".
	plainShell = regexp.MustCompile(`^/[\w./+@-]+( +-[\w-]+)*$`)
	// runsWrapper matches a command that starts the wrapper, whether or not termpilot wrote it.
	runsWrapper = regexp.MustCompile(`\sshell\s+--tab\b`)
	// loginPrefix matches `login -fpl USER` at the start of a command, or else just that start.
	loginPrefix = regexp.MustCompile(`^(\S*login\s+-\w+\s+('[^']*'|\S+)\s+)?`)
	// plainWord matches what iTerm2 takes as one word, unchanged, with no quotes around it.
	plainWord = regexp.MustCompile(`^[\w./=+@:-]+$`)
)

// ErrOwnCommand means that a profile starts something other than a shell, which must not be replaced.
var ErrOwnCommand = errors.New("it starts a command of its own")

// For returns the command that runs a profile's shell in the wrapper. That is the profile's own, if it starts the wrapper already.
func (w Wrapper) For(p Profile) (command string, err error) {
	starts, own := *cmp.Or(p.Starts, new("No")), strings.TrimSpace(*cmp.Or(p.Command, new("")))
	words, isDirect := strings.Fields(own), !slices.Contains([]string{"true", "1"}, fmt.Sprint(p.ViaLoginShell))
	switch {
	case starts == "No", own == "" && starts != "Browser": // iTerm2 too then starts the login shell
		return w.command(nil, nil)
	case starts == "Yes" && runsWrapper.MatchString(own):
		return own, nil
	case starts == "Custom Shell" && isProgram(words[0]): // iTerm2 takes no arguments here
		return w.command([]string{"SHELL=" + words[0]}, nil)
	case starts == "Yes" && isDirect && plainShell.MatchString(own) && shell.At(words[0]) != "" && isProgram(words[0]):
		return w.command(nil, words)
	}
	return "", ErrOwnCommand
}

func isProgram(path string) bool {
	_, err := exec.LookPath(path)
	return err == nil && filepath.IsAbs(path)
}

// command returns a command that starts the wrapper as iTerm2 starts a login shell. program may be nil.
func (w Wrapper) command(env, program []string) (string, error) {
	self, err := user.Current()
	if err != nil {
		return "", fmt.Errorf("cannot find your user name: %w", err)
	}
	flags := "-fpl"
	if _, err := os.Stat(home.Expand("~/.hushlogin")); err == nil { // login looks for that file only in its working directory
		flags = "-fqpl"
	}
	if w.Home != "" {
		env = append(env, "TERMPILOT_HOME="+w.Home)
	}
	if env != nil {
		env = append([]string{"/usr/bin/env"}, env...)
	}
	start := []string{"/bin/sh", "-c", startScript, "sh", w.Program, "shell", "--tab"}
	return join(slices.Concat([]string{"/usr/bin/login", flags, self.Username}, env, start, program))
}

// WithVariable returns a command that also sets a variable. The entry must need no quotes.
func WithVariable(command, entry string) string {
	at := len(loginPrefix.FindString(command))
	return command[:at] + "/usr/bin/env " + entry + " " + command[at:]
}

// join quotes words for iTerm2, which splits a command itself. No quotes keep it
// from acting on a backslash, or from asking the person for the value of $$name$$.
func join(words []string) (string, error) {
	for i, word := range words {
		if strings.Contains(word, `\`) || strings.Contains(word, "$$") || strings.ContainsFunc(word, unicode.IsControl) {
			return "", fmt.Errorf("a tab's command cannot hold %q, since iTerm2 would change a backslash, $$ or a line break", word)
		}
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'"
		}
	}
	return strings.Join(words, " "), nil
}
