//go:build unix

package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

// withBytes runs test with each of shells, on the backends here that see the bytes.
func withBytes(t *testing.T, shells []string, test func(d *desk)) {
	t.Parallel()
	for _, backend := range []string{"pty", "tmux"} {
		for _, shell := range shells {
			runCase(t, backend, shell, func(t *testing.T) { test(newDesk(t, backend, shell)) })
		}
	}
}

// randomText returns lines of what a program might print, many of them near a multiple of a row's width.
func randomText(r *rand.Rand) string {
	pieces := []string{" ", "  ", "\t", "\t\t", "a", "word", "好", "e\u0301", "🙂", "$", "%", "#{x}", `\`, strings.Repeat("x", 37), strings.Repeat(" ", 39)}
	var text strings.Builder
	for range 1 + r.IntN(60) {
		for range r.IntN(1 << r.IntN(7)) {
			text.WriteString(pieces[r.IntN(len(pieces))])
		}
		text.WriteString("\n")
	}
	return text.String()[:text.Len()-r.IntN(2)]
}

func TestPrintedTextComesBackAsItWas(t *testing.T) {
	rig.Passes(t, rig.Tmux36)
	withBytes(t, everyShell, func(d *desk) {
		a, r := d.theirs(), rand.New(rand.NewPCG(16, uint64(len(d.shell))))
		for range 12 {
			text := randomText(r)
			d.Write("text", text)
			p := a.run("cat ~/text", args{"max_bytes": control.MaxBytes})
			a.gives(p, strings.TrimSuffix(text, "\n"), 0)
			equal(d.T, "missed", p.Missed, false)
		}
	})
}

func TestDiffApplies(t *testing.T) {
	rig.Passes(t, rig.Tmux36)
	withBytes(t, oneShell, func(d *desk) {
		git := rig.Need(d.T, "git")
		d.Write("a/f.go", "func f() {\n\n\treturn 1\n}\n")
		d.Write("b/f.go", "func f() {\n\n\treturn 2 \n}\n")
		d.Write("f.go", d.Read("a/f.go"))
		d.Write("patch", d.theirs().run("cd; git --no-pager diff --no-index --no-prefix a/f.go b/f.go").Output+"\n")
		d.Exec(git, "-C", d.Home, "apply", "--whitespace=nowarn", "patch")
		equal(d.T, "the patched file", d.Read("f.go"), d.Read("b/f.go"))
	})
}

func TestOutputDoesNotDependOnEarlierCommands(t *testing.T) {
	rig.Passes(t, rig.Tmux36)
	onEach(t, []string{"bash"}, func(d *desk) {
		a := d.theirs()
		a.run("seq 80")
		for _, mess := range []string{`seq 6; printf '\033[6A'`, `printf '\0337\033[3;9r\0338'`, `printf '\033(0'`} {
			a.run(mess)
			a.runs("echo next", "next", 0)
		}
	})
}

func TestScreenHasNoLitter(t *testing.T) {
	rig.Passes(t, rig.Tmux36)
	t.Parallel()
	for _, c := range [][2]string{{"pty", "zsh"}, {"tmux", "bash"}, {"tmux", "zsh"}, {"tmux", "fish"}, {"piped", "bash"}, {"piped", "zsh"}, {"piped", "fish"}, {"iterm", "zsh"}} {
		runCase(t, c[0], c[1], func(t *testing.T) {
			d := newDesk(t, strings.Replace(c[0], "piped", "tmux", 1), c[1])
			a, markers := d.theirs(), 0
			if c[0] == "piped" {
				d.Tmux("pipe-pane", "-t", a.pane, "cat >~/log")
			}
			if c[0] == "piped" || c[0] == "iterm" {
				markers = 3
			}
			a.runs("echo one", "one", 0)
			a.runs("printf two", "two", 0)
			a.runs("echo three\necho four", "three\nfour", 0)

			_, screen, _ := strings.Cut(strings.TrimRight(a.screen(), " \n"), "echo one")
			equal(t, "markers in "+screen, strings.Count(screen, "termpilot"), markers)
			for line := range strings.Lines(screen) {
				equal(t, "a blank line in "+screen, strings.TrimSpace(line) == "" && !strings.HasPrefix(screen, line), false)
			}
			contains(t, screen, "\ntwo")
			lacks(t, a.read(args{"lines": 0}).Text, "[termpilot")
			equal(t, "markers found", len(rig.Do[control.Matches](d.Client, "search_terminals", a.with(args{"pattern": `\[termpilot|^\W$`, "context": 0})).Matches) <= 1, true)
			if c[0] == "piped" {
				equal(t, "the person's pipe", a.hasPipe(), true)
				rig.Eventually(t, func() string {
					return rig.Unless(strings.Contains(d.Read("log"), "four\r\n"), "the person's log has stopped")
				})
			}
		})
	}
}

// Line editors do odd things when a command ends at the margin, and with only a dump its output starts at the echo.
func TestEchoNearTheMargin(t *testing.T) {
	rig.Passes(t, rig.Tmux36)
	inEach(t, "tmux", everyShell, func(d *desk) {
		a := d.theirs()
		d.Tmux("pipe-pane", "-t", a.pane, "cat >/dev/null")
		for n := 69; n < 76; n++ {
			if word := strings.Repeat("x", n); d.shell == "dash" {
				a.runs("echo "+word[:n-38], word[:n-38], 0)
			} else {
				a.runs("echo "+word, word, 0)
			}
		}
		a.runs(strings.Repeat("true\n", 40)+"echo tall", "tall", 0)
	})
}

func (t *term) hasPipe() bool {
	return t.Tmux("display-message", "-p", "-t", t.pane, "#{pane_pipe}") == "1"
}

func TestPipeIsNeverLeftOrDisplaced(t *testing.T) {
	rig.Passes(t, rig.Tmux36)
	t.Parallel()
	d := newDesk(t, "tmux", "bash")
	d.State = d.Root + `/a #[b] #{c} %H 'd' "$e" ~é`
	d.Set("TERMPILOT_HOME", d.State)
	d.Client = d.Serve()
	a := d.theirs()
	const held = `printf 'a\tb\n'; until [ -e go ]; do sleep 0.02; done; rm go; echo c`
	a.runs(`printf 'a\tb \n'`, "a\tb ", 0)
	equal(t, "a pipe after a command", a.hasPipe(), false)

	a.is(a.run(held, args{"until": "b"}), control.Matched)
	equal(t, "a pipe while it runs", a.hasPipe(), true)
	d.Write("go", "")
	a.gives(a.wait(), "a\tb\nc", 0)

	// The person pipes the pane in the middle of a command.
	a.is(a.run(held, args{"until": "b"}), control.Matched)
	d.Tmux("pipe-pane", "-t", a.pane, "cat >/dev/null")
	d.Write("go", "")
	p := a.wait()
	equal(t, "the output", fmt.Sprint(strings.Fields(p.Output), exitCode(p)), "[a b c] 0")
	equal(t, "the person's pipe", a.hasPipe(), true)
	d.Tmux("pipe-pane", "-t", a.pane)

	// termpilot is killed while the pane is silent.
	a.is(a.run(held, args{"until": "b"}), control.Matched)
	rig.Must(t, d.Cmd.Process.Kill())
	rig.Eventually(t, func() string { return rig.Unless(!a.hasPipe(), "the pipe is still there") })
	d.Client = d.Serve()
	d.Write("go", "")
	p = a.wait()
	equal(t, "the output, with nobody reading", fmt.Sprint(strings.Fields(p.Output), exitCode(p)), "[a b c] 0")
}

func TestOutputSurvivesTheHistoryLimit(t *testing.T) {
	rig.Passes(t, rig.Tmux36)
	t.Parallel()
	d := newDesk(t, "tmux", "bash")
	d.Tmux("set-option", "-g", "history-limit", "100")
	a := d.theirs()
	a.gives(a.run("seq 3000", args{"max_bytes": 20_000}), seq(1, 3000), 0)
	before := a.read().Cursor
	p := a.run("seq 3000", args{"max_bytes": 500})
	from := headLines(p) + 1
	middle := a.read(args{"since": p.OmittedCursor, "lines": p.OmittedLines, "max_bytes": 20_000})
	equal(t, "the cut part", middle.Text, seq(from, from+int(p.OmittedLines)-1))
	equal(t, "missed", p.Missed || middle.Missed, false)
	equal(t, "missed, in the pane's own text", a.read(args{"since": before}).Missed, true)
	contains(t, rig.Do[control.Matches](d.Client, "search_terminals", args{"pattern": "^7$"}).Note, "Older text is gone from "+a.id)

	d.Client = d.Serve()
	equal(t, "missed, for another server", a.read(args{"since": p.OmittedCursor}).Missed, true)
}

func TestLongHistoryIsReadInPart(t *testing.T) {
	rig.Passes(t, rig.Tmux36)
	t.Parallel()
	d := newDesk(t, "tmux", "bash")
	d.Tmux("set-option", "-g", "history-limit", "6000")
	a := d.theirs()
	a.run("seq 4000")
	cursor := a.read().Cursor
	a.run(`printf '%0200d\n' 1 2; seq 5001 5600`)
	r := a.read(args{"since": cursor, "lines": 0})
	contains(t, r.Text, fmt.Sprintf("5600\n%0200d\n%0200d\n%s\n", 1, 2, seq(5001, 5600)))
	contains(t, a.read(args{"lines": 3000, "max_bytes": 50_000}).Text, seq(2000, 4000))

	a.run("seq 7001 9000") // tmux drops its oldest rows
	later := a.read(args{"since": r.Cursor, "lines": 0, "max_bytes": 50_000})
	equal(t, "what is new", strings.HasPrefix(strings.TrimSpace(later.Text), "seq 7001 9000\n"+seq(7001, 9000)+"\n"), true)
	equal(t, "missed", r.Missed || later.Missed, false)
}

func TestWhatFollowsAPager(t *testing.T) {
	rig.Passes(t, rig.Tmux36)
	onEach(t, oneShell, func(d *desk) {
		rig.Need(d.T, "less")
		a := d.theirs()
		contains(d.T, a.is(a.run("seq 300 | less; seq 100"), control.Waiting).Note, "send q")
		cursor := a.read().Cursor
		a.gives(a.send(args{"text": "q"}), seq(1, 100), 0)
		contains(d.T, a.read(args{"since": cursor}).Text, seq(1, 100))
	})
}

func TestWhatComesBetweenTwoPagers(t *testing.T) {
	rig.Passes(t, rig.Tmux36)
	onEach(t, oneShell, func(d *desk) {
		rig.Need(d.T, "less")
		a := d.theirs()
		all := a.run("echo BEF''ORE; echo one | less; echo CONF''LICT; echo two | less; echo AFT''ER").Output
		for range 2 {
			all += "\n" + a.send(args{"text": "q"}).Output
		}
		for _, line := range []string{"BEFORE", "CONFLICT", "AFTER"} {
			equal(d.T, "times that "+line+" is in "+all, strings.Count(all, line), 1)
		}
	})
}

func TestMarkerLosesNothingSilently(t *testing.T) {
	rig.Passes(t, rig.Tmux36)
	t.Parallel()
	d := newDesk(t, "tmux", "bash")
	a := d.theirs()
	d.Tmux("pipe-pane", "-t", a.pane, "cat >/dev/null")
	for _, n := range []int{46, 47, 48, 49, 50, 79, 80, 81} {
		a.runs(fmt.Sprintf("printf %%0%dd 7", n), fmt.Sprintf("%0*d", n, 7), 0)
	}
	equal(t, "whole markers, on rows that are not joined", strings.Count(d.Tmux("capture-pane", "-p", "-S-", "-t", a.pane), ", exit 0]"), 8)
	equal(t, "missed, with the cursor left above", a.run(`seq 6; printf '\033[6A'`).Missed, true)
}

func TestResizeDuringARecording(t *testing.T) {
	rig.Passes(t, rig.Tmux36)
	t.Parallel()
	d := newDesk(t, "tmux", "bash")
	a := d.theirs()
	a.run(`echo begun; until [ -e go ]; do sleep 0.02; done; printf '%0100d\rshort\033[K\n' 1`, args{"until": "^begun"})
	d.Tmux("resize-window", "-t", a.pane, "-x", "150")
	d.Write("go", "")
	a.gives(a.wait(), "begun\nshort", 0)

	d.Write("wide", `await() { until stty size | grep -q " $1"; do sleep 0.02; done; }; echo begun; await 170; printf '%0160d\rX\n' 0; await 150`)
	a.run("sh wide", args{"until": "^begun"})
	d.Tmux("resize-window", "-t", a.pane, "-x", "170")
	a.is(a.wait(args{"until": "^X0"}), control.Matched)
	d.Tmux("resize-window", "-t", a.pane, "-x", "150")
	a.gives(a.wait(), "begun\nX"+strings.Repeat("0", 159), 0)
}

func TestReadingOnFromARecording(t *testing.T) {
	rig.Passes(t, rig.Tmux36)
	t.Parallel()
	d := newDesk(t, "tmux", "bash")
	a := d.theirs()
	d.Write("job", `(until [ -e late ]; do sleep 0.02; done; printf 'late 1\nlate 2\n') &
printf 'ok\tfirst\n'; until [ -e go ]; do sleep 0.02; done; printf 'ok\tsecond\n'`)
	cursor := a.is(a.run("sh job", args{"until": "first"}), control.Matched).Cursor
	other := d.Serve().Call("wait_for", a.with(args{"since": cursor, "until": "first", "wait_seconds": 0.2}))
	equal(t, "another server's wait for the old line", rig.Structured[control.Progress](t, other).Status, control.Running)

	d.Write("go", "")
	a.gives(a.wait(), "ok\tfirst\nok\tsecond", 0)
	d.Write("late", "")
	a.shows("late 2")
	r := a.read(args{"since": cursor})
	contains(t, r.Text, "ok\tsecond\n", "late 1\nlate 2")
	equal(t, "the note", r.Note, "")

	a.press("seq 5000\r")
	a.shows("5000\n")
	equal(t, "missed, once what followed has scrolled away", a.read(args{"since": cursor}).Missed, true)
}

func TestOutputUnderAPagerThatThePersonQuits(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "tmux", "bash")
	a := d.theirs()
	d.Tmux("pipe-pane", "-t", a.pane, "cat >/dev/null")
	cursor := a.is(a.run("echo A; until [ -e go ]; do sleep 0.02; done; echo B; until [ -e on ]; do sleep 0.02; done; seq 100 | less; echo C",
		args{"until": "^A"}), control.Matched).Cursor
	d.Write("go", "")
	a.shows("A\nB")
	a.read()
	d.Write("on", "")
	a.shows("23\n")
	afterRead := a.read(args{"since": cursor}).Cursor
	cursor = a.is(a.wait(args{"since": cursor}), control.Waiting).Cursor
	a.press("q")
	a.shows("B\nC")
	contains(t, a.read(args{"since": afterRead}).Text, "B\nC")
	a.gives(a.wait(args{"since": cursor}), "B\nC", 0)
}

func TestRedrawnLineIsNew(t *testing.T) {
	rig.Passes(t, rig.Tmux36)
	onEach(t, oneShell, func(d *desk) {
		a := d.theirs()
		d.Write("up", `printf 'db Starting\nweb Starting\n'; until [ -e go ]; do sleep 0.02; done; printf '\033[2A\033[Kdb Healthy\033[2B\r'; sleep 600`)
		cursor := a.is(a.run("sh up", args{"until": "web"}), control.Matched).Cursor
		d.Write("go", "")
		contains(d.T, a.is(a.wait(args{"since": cursor, "until": "db Healthy"}), control.Matched).Output, "db Healthy")
		a.is(a.wait(args{"since": cursor, "until": "Starting", "wait_seconds": 0}), control.Running)
		r := a.read(args{"since": cursor})
		equal(d.T, "what is new", r.Text, "db Healthy\nweb Starting")
		equal(d.T, "and then", a.read(args{"since": r.Cursor}).Text, "")
	})
}

func TestOutputThroughTeeIsNotSilentlyLost(t *testing.T) {
	rig.Passes(t, rig.Tmux36)
	withBytes(t, mainShells, func(d *desk) {
		a := d.theirs()
		earlier := a.run("echo earlier")
		a.run("exec > >(tee -a log)", args{"isolate": false})
		equal(d.T, "missed, for an earlier command", a.wait(args{"command": earlier.CommandID}).Missed, false)
		p := a.run("echo one")
		equal(d.T, fmt.Sprintf("%+v is whole, or says that it may not be", p), p.Output == "one" || p.Missed, true)
	})
}

func TestUntilInAFlood(t *testing.T) {
	rig.Passes(t, rig.Tmux36)
	withBytes(t, oneShell, func(d *desk) {
		p := d.theirs().run(`while :; do yes $(printf '%0150d') | head -n 50000; echo nee''dle; done`, args{"until": "needle"})
		equal(d.T, "status", p.Status, control.Matched)
		contains(d.T, p.Output, "needle", "000\n")
		equal(d.T, "within the cap", len(p.Output) <= control.DefaultBytes, true)
	})
}

func TestSizeOfANewTerminal(t *testing.T) {
	rig.Passes(t, rig.Tmux36)
	withBytes(t, oneShell, func(d *desk) {
		a := d.open(args{"columns": 61, "rows": 17})
		a.runs("stty size", "17 61", 0)
		contains(d.T, d.Refused("open_terminal", args{"backend": d.backend, "rows": terminal.MaxSide + 1}), "from 2 to 1000", "nothing was opened")
	})
}
