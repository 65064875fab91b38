//go:build unix

package e2e

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"termpilot/internal/backend/ptyservice"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

// What the person is doing in the terminal meanwhile.

func TestPersonIsNotTrampled(t *testing.T) {
	onEach(t, []string{"bash", "old-bash", "zsh", "fish"}, func(d *desk) {
		a := d.theirs()
		a.runs("false", "", 1)
		text := a.read().Text
		contains(d.T, text, " false")
		lacks(d.T, text, "[termpilot ")

		cursor := a.read().Cursor
		a.press("echo by hand\r")
		a.shows("\nby hand\nhook saw 0\ntop")
		lacks(d.T, a.read(args{"since": cursor}).Text, "termpilot")
		theirs := a.wait()
		a.gives(theirs, "by hand", 0)
		equal(d.T, "by", theirs.By, "person")

		history := a.run(map[bool]string{true: "fc -l 1", false: "history | cat"}[d.shell == "zsh"]).Output
		contains(d.T, history, "by hand")
		lacks(d.T, history, "false", "termpilot_claim", "printf")
		for _, dir := range []string{d.State + "/run", d.Root + "/tmp"} {
			entries, _ := os.ReadDir(dir)
			for _, e := range entries {
				if e.Type().IsRegular() && e.Name() != "host"+ptyservice.Protocol+".lock" {
					d.Errorf("%s was left in %s", e.Name(), dir)
				}
			}
		}
	})
}

// keepsHalfTypedLine checks that a command is refused, and that the person's line still runs when they type the rest.
func (t *term) keepsHalfTypedLine(rest, output string) {
	t.Helper()
	t.refuses("date", "half-typed")
	t.press(rest)
	t.shows(output)
}

func TestHalfTypedLineIsKept(t *testing.T) {
	onEach(t, everyShell, func(d *desk) {
		a := d.theirs()
		for round := range 2 { // before the shell is set up, and after
			a.press(fmt.Sprintf("%secho begun%d", strings.Repeat(" ", 8*round), round))
			a.shows(fmt.Sprint("begun", round))
			a.keepsHalfTypedLine("-end\r", fmt.Sprintf("\nbegun%d-end\n", round))
			a.await(terminal.Idle)
			a.runs("echo ok", "ok", 0)
		}
		a.press("echo 'open\r")
		a.shows("'open")
		a.refuses("date", "half-typed")
		lacks(d.T, a.read().Text, "date")
	})
}

func TestHalfTypedLineUnderOtherOutput(t *testing.T) {
	t.Parallel()
	for _, shell := range everyShell {
		d := newDesk(t, "pty", shell)
		a := d.theirs()
		a.runs("true", "", 0)
		a.press("echo begun")
		a.shows("begun")
		tty, err := os.OpenFile(a.describe().TTY, os.O_WRONLY|syscall.O_NOCTTY, 0)
		rig.Must(t, err)
		_, err = tty.WriteString("\r\nserver log\r\n")
		rig.Must(t, errors.Join(err, tty.Close()))
		a.shows("server log")
		a.keepsHalfTypedLine("-end\r", "\nbegun-end\n")
	}
}

func TestHalfTypedLineWithItsMenuOpen(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "pty", "fish")
	d.Write("aa", "")
	d.Write("ab", "")
	a := d.theirs()
	a.press("echo a\t")
	a.shows("ab")
	a.press("\t")
	a.shows("echo aa")
	a.keepsHalfTypedLine("\r\r", "\naa\n") // the menu is still open, and takes the first Enter
}

func TestPersonsOwnQuestionIsNotAnswered(t *testing.T) {
	t.Parallel()
	for shell, ask := range map[string]string{"bash": "read -e -p 'Name: ' x", "zsh": "vared -c -p 'Name: ' x", "fish": "read -P 'Name: ' x"} {
		a := newDesk(t, "pty", shell).theirs()
		a.press(ask + "\r")
		a.shows("\nName:")
		a.await(terminal.Waiting)
		a.refuses("date", "waiting for input")
	}
}

func TestViCommandMode(t *testing.T) {
	onEach(t, mainShells, func(d *desk) {
		a := d.theirs()
		a.runs("set -o vi", "", 0)
		a.press("\x1bl")
		a.runs("echo dd", "dd", 0)
	})
}

func TestBusyTerminalIsRefused(t *testing.T) {
	onEach(t, oneShell, func(d *desk) {
		a, b := d.theirs(), d.theirs() // b now has the focus
		untouched := b.atRest()
		a.runs("sleep 0.5; echo mine", "mine", 0)
		a.press("sleep 600\r")
		a.awaitJob("sleep 600")
		a.refuses("echo test", "sleep 600", "wait_for", "nothing was typed")
		equal(d.T, "job", a.describe().Job, "sleep 600")
		lacks(d.T, a.read().Text, "echo test", "^C")
		equal(d.T, "the other terminal", b.read().Text, untouched)
	})
}
