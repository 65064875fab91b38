//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/shell"
	"termpilot/internal/shell/journal"
	"termpilot/internal/testkit/rig"
)

// The ways in which a shell gets the hook.

func (d *desk) dialect() shell.Dialect {
	return shell.Detect(strings.TrimPrefix(d.shell, "old-"), false)
}

// useInit puts termpilot's line in the shell's rc file.
func (d *desk) useInit() {
	d.addToRC(strings.Replace(d.dialect().Traits().InitLine, "termpilot", d.Binary, 1))
}

// journals returns all that the terminals' shells have recorded.
func (d *desk) journals() (text string) {
	paths, err := filepath.Glob(d.State + "/journals/*/*")
	rig.Must(d.T, err)
	for _, path := range paths {
		text += d.Read(path)
	}
	return text
}

func TestOpenedShellHasTheHookWithNothingTyped(t *testing.T) {
	t.Parallel()
	for _, backend := range []string{"pty", "tmux"} {
		for _, name := range everyShell {
			runCase(t, backend, name, func(t *testing.T) {
				d := newDesk(t, backend, name)
				d.Write("dot/.zshenv", d.Read(".zshenv")+"FROM=zshenv")
				d.Write("dot/.zshrc", d.Read(".zshrc")+"FROM=$FROM+rc; precmd_functions=(); export PAGER=less")
				d.Write("env", "FROM=rc; PAGER=less")
				if name != "zsh" && name != "dash" {
					d.addToRC(d.either("FROM=rc; export PAGER=less", "set FROM rc; set -x PAGER less"))
				}
				a := d.open(args{"env": args{"ZDOTDIR": d.Home + "/dot", "ENV": d.Home + "/env"}})
				contains(t, d.journals(), "prompt\t")
				a.runs("echo $FROM $PAGER $ZDOTDIR $ENV", fmt.Sprintf("%s cat %[2]s/dot %[2]s/env", map[bool]string{true: "zshenv+rc", false: "rc"}[name == "zsh"], d.Home), 0)
				left, _ := filepath.Glob(d.State + "/run/[0-9]*")
				equal(t, "set-up scripts", len(left), 0)
			})
		}
	}
}

// termpilot starts login shells only on macOS, so this starts one in the same way by itself.
func TestLoginShellGetsTheHook(t *testing.T) {
	inEach(t, "tmux", shellsWithKey, func(d *desk) {
		d.needsKey()
		d.Write(".bash_profile", "PS1='$ '; PROMPT_COMMAND=:; FROM=profile")
		d.Write(".zprofile", "FROM=profile")
		dir := journal.Dir(d.State + "/journals/login")
		rig.Must(d.T, dir.Create())
		path := findShell(d.T, d.shell)
		start := shell.Hook{Dir: string(dir)}.Start(path, shell.Options{Login: true}, nil)
		for name, text := range start.Files {
			d.Write(dir.File(name), text)
		}
		command := append(append(append([]string{"new-session", "-d", "-P", "-F", "#{pane_id}", "env"}, start.Env...), path), start.Args...)
		a := &term{desk: d, pane: d.Tmux(command...)}
		rig.Eventually(d.T, func() string { return rig.Unless(strings.Contains(d.journals(), "prompt\t"), "no prompt is on record") })

		check := map[shell.Dialect]string{
			shell.Bash: `shopt -q login_shell && ! shopt -qo posix && ! shopt -q inherit_errexit && [ "$FROM ${ENV-none} $HISTFILE" = "profile none $HOME/.bash_history" ]`,
			shell.Zsh:  `[[ -o login && "$FROM ${ZDOTDIR-none}" = "profile none" ]]`,
			shell.Fish: "status is-login",
		}[d.dialect()]
		a.press(check + "\r")
		var reader journal.Reader
		rig.Eventually(d.T, func() string { return rig.Unless(reader.Read(dir).Latest().ExitCode != nil, "the check has not ended") })
		equal(d.T, "the check's exit code", *reader.Read(dir).Latest().ExitCode, 0)
	})
}

func TestInitLine(t *testing.T) {
	inEach(t, "tmux", shellsWithKey, func(d *desk) {
		plain := rightPrompt.ReplaceAllString(d.theirs().atRest(), "")
		d.useInit()
		a := d.theirs()
		equal(d.T, "the first screen", rightPrompt.ReplaceAllString(a.atRest(), ""), plain)
		a.enters("sh -c 'exit 3'")
		equal(d.T, "the record", a.record(), "person sh -c 'exit 3' 3")

		// Reading the rc file again, even in a command, keeps the hook and its record.
		rc := map[shell.Dialect]string{shell.Bash: ". ~/.bashrc", shell.Zsh: ". ~/.zshrc", shell.Fish: "source ~/.config/fish/config.fish"}[d.dialect()]
		equal(d.T, "exit code", exitCode(a.run(rc+"; sh -c 'exit 4'")), 4)
		a.is(a.run(findShell(d.T, d.shell)), control.Waiting)
		a.enters("true nested")
		equal(d.T, "the nested shell's exit code", exitCode(a.run("exit 5")), 5)
		contains(d.T, a.record(), "person true nested 0", "person sh -c 'exit 3' 3")
		equal(d.T, "exit code of exec", exitCode(a.is(a.run("exec "+findShell(d.T, d.shell)), control.Done)), -1)
		a.runs("echo after", "after", 0)

		// Without termpilot's files, the hook does nothing.
		rig.Must(d.T, os.RemoveAll(d.State))
		a.press("echo still''here\r")
		rig.Eventually(d.T, func() string {
			screen := d.Tmux("capture-pane", "-p", "-t", a.pane)
			_, since, _ := strings.Cut(screen, "\nstillhere\n")
			return rig.Unless(strings.Contains(since, "\n$") && strings.Count(strings.TrimSpace(since), "\n") == 2, "no clean prompt:\n%s", screen)
		})
		_, err := os.Stat(d.State)
		equal(d.T, "the files are still gone", os.IsNotExist(err), true)
		a.runs("echo again", "again", 0)
	})
}

func TestHookIsLoadedAgainAtAnotherTime(t *testing.T) {
	inEach(t, "pty", []string{"bash", "old-bash"}, func(d *desk) {
		d.useInit()
		a := d.theirs()
		equal(d.T, "exit code", exitCode(a.run("SECONDS=100; . ~/.bashrc; (exit 4)")), 4)
		a.runs("echo next; (exit 5)", "next", 5)
	})
}

func TestInitLineInAnOpenedTerminal(t *testing.T) {
	inEach(t, "pty", mainShells, func(d *desk) {
		d.useInit()
		a := d.open(args{})
		a.enters("exec " + d.shell)
		a.enters("true after")
		contains(d.T, a.record(), "person true after 0")
		d.Exec(d.Binary, "close", a.id)
		left, err := os.ReadDir(d.State + "/journals")
		rig.Must(d.T, err)
		equal(d.T, "journals left", len(left), 0)
	})
}

func TestInitOutsideAnInteractiveShell(t *testing.T) {
	inEach(t, "pty", []string{"bash", "zsh", "fish"}, func(d *desk) {
		script := d.either(`eval "$(`+d.Binary+` init /bin/`+d.shell+`)"; echo fine`, d.Binary+" init fish | source; echo fine")
		out, err := d.Command(findShell(d.T, d.shell), "-c", script).CombinedOutput()
		rig.Must(d.T, err)
		equal(d.T, "output", string(out), "fine\n")
		_, complaint, status := d.CLI("init", "tcsh")
		contains(d.T, complaint, "bash, fish, nu, pwsh, zsh")
		equal(d.T, "status", status, 2)
	})
}

func TestHistory(t *testing.T) {
	inEach(t, "tmux", shellsWithKey, func(d *desk) {
		a := d.theirs()
		a.press("echo theirs >>log\r")
		a.runsSoon("echo 'hidden\nlines'", "hidden\nlines", 0)
		a.runs("echo hidden", "hidden", 0)
		d.Configure("shell_history = true")
		a.runs(" echo private", "private", 0)
		if d.shell != "zsh" { // it cannot take the set-up line out
			a.press("\x1b[A\r")
			rig.Eventually(d.T, func() string {
				return rig.Unless(d.Read("log") == "theirs\ntheirs\n", "Up did not give the person's line:\n%s", a.read().Text)
			})
		}
		a.runsSoon("echo kept", "kept", 0)
		history := a.run(map[bool]string{true: " fc -l 1", false: " history | cat"}[d.shell == "zsh"]).Output
		contains(d.T, history, "echo theirs", "echo kept")
		lacks(d.T, history, "hidden", "private")
		lacks(d.T, d.journals(), "echo private")
	})
}
