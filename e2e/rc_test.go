//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"termpilot/internal/control"
)

// What people put in their rc files.

func TestKeyBindingsDoNotChangeTheCommand(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ shell, rc, command, output string }{
		{"bash", `set -o vi; bind -m vi-insert '"jk": vi-movement-mode'`, "echo dijkstra", "dijkstra"},
		{"old-bash", `bind '"(": "\C-v()\C-b"'`, "echo $(echo a)", "a"},
		{"bash", `bind -r '\e[200~'`, "echo no paste", "no paste"},
		{
			"zsh", "autoload -Uz bracketed-paste-magic url-quote-magic; zle -N bracketed-paste bracketed-paste-magic; zle -N self-insert url-quote-magic",
			"echo http://localhost/a; echo b", "http://localhost/a\nb",
		},
	} {
		d := newDesk(t, "pty", c.shell)
		if (c.output == "dijkstra" || c.output == "a") && d.bashVersion() < 404 {
			continue // it takes no paste, so the binding applies
		}
		d.Write("."+strings.TrimPrefix(c.shell, "old-")+"rc", "PS1='$ '\n"+c.rc)
		d.theirs().runs(c.command, c.output, 0)
	}
}

func TestOddPromptsAreNotHalfTypedText(t *testing.T) {
	t.Parallel()
	for _, rc := range []string{
		"RPROMPT='%~   %*'", "RPROMPT='⚠️ ☁️ ❤️ ✔️ %*'", "PS1='> '", "PS1='" + strings.Repeat("p", 76) + "> '",
		"zle-line-init() { zle -M 'a hint' }; zle -N zle-line-init",
	} {
		d := newDesk(t, "tmux", "zsh")
		d.Write(".zshrc", rc)
		a := d.theirs()
		a.runs(`echo "can't"`, "can't", 0)
		a.runs("echo a", "a", 0)
	}
}

func TestHookInFrontOfOursCannotFalsifyTheCode(t *testing.T) {
	onEach(t, []string{"bash"}, func(d *desk) {
		a := d.theirs()
		equal(d.T, "exit code", exitCode(a.run(`PROMPT_COMMAND="true; $PROMPT_COMMAND"; false`)), 1)
		a.runs("sh -c 'exit 9'", "", 9)
		equal(d.T, "exit code", exitCode(a.run(". ~/.bashrc; sh -c 'exit 8'")), 8)
		a.runs("echo fine", "fine", 0)
	})
}

func TestPS0IsNotOutput(t *testing.T) {
	onEach(t, []string{"bash", "old-bash"}, func(d *desk) {
		if d.bashVersion() < 404 {
			d.Skip("bash has PS0 from 4.4")
		}
		d.Write(".bashrc", d.Read(".bashrc")+`PS0='started at \t\n'`+"\n")
		d.Write(".bash_profile", d.Read(".bashrc")) // a wrapped tab starts a login shell
		a := d.theirs()
		a.runs("echo a; false", "a", 1)
		equal(d.T, "output", a.run("echo b; sleep 600", args{"until": "b"}).Output, "b")
		a.shows("started at")
	})
}

// bash-preexec, which iTerm2's integration for bash includes, moves itself to the front of PROMPT_COMMAND.
func TestBesideBashPreexec(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "pty", "bash")
	d.Write(".bashrc", `PS1='$ '
ends_with() { return $1; }
theirs() { echo "hook saw $?"; }
precmd_functions=(theirs)
PROMPT_COMMAND=__bp_precmd_invoke_cmd
__bp_precmd_invoke_cmd() {
	local code=$? hook
	[[ $PROMPT_COMMAND = __bp_* ]] || PROMPT_COMMAND="$FUNCNAME; ${PROMPT_COMMAND/$FUNCNAME/:}"
	for hook in "${precmd_functions[@]}"; do ends_with $code; $hook; done
}`)
	a := d.theirs()
	for code := range 3 {
		a.runs(fmt.Sprintf("echo a; (exit %d)", code), "a", code)
	}
	equal(t, "last_exit_code", *a.describe().LastExitCode, 2)
	text := a.read().Text
	contains(t, text, "hook saw 2")
	equal(t, "set-up lines", strings.Count(text, d.State), 0)

	equal(t, "exit code", exitCode(a.run(`PROMPT_COMMAND="true; $PROMPT_COMMAND"; (exit 4)`)), 4)
	a.runs("echo b; (exit 5)", "b", 5)
}

func TestStrictShellOptions(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"bash", "old-bash", "zsh", "dash"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, "pty", shell)
			a := d.theirs()
			a.send(args{"text": "set -Ceu", "enter": true})
			a.runs("test -f nope && echo y", "", 1)
			a.runs("set -x", "", 0)
			lacks(t, a.run("echo traced").Output, "__tp", "nonce")
		})
	}
}

func TestPromptChangesBeyondRecognition(t *testing.T) {
	t.Parallel()
	dash := newDesk(t, "pty", "dash").theirs()
	equal(t, "exit code", exitCode(dash.run(`PS1="x "; false`)), 1)
	dash.runs("echo a", "a", 0)

	bash := newDesk(t, "pty", "bash").theirs()
	bash.is(bash.run(`unset PROMPT_COMMAND; PS1="x "`), control.Unknown)
	bash.refuses("echo a", "assume_shell")
	bash.stop()
	equal(t, "exit code", exitCode(bash.run("(exit 3)")), 3)
}
