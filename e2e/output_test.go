//go:build unix

package e2e

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"termpilot/internal/control"
	"termpilot/internal/output"
	"termpilot/internal/testkit/rig"
)

func seq(from, to int) string {
	var lines []string
	for n := from; n <= to; n++ {
		lines = append(lines, strconv.Itoa(n))
	}
	return strings.Join(lines, "\n")
}

// headLines counts the lines of an output before its cut.
func headLines(p control.Progress) int {
	head, _, _ := strings.Cut(p.Output, output.Gap(p.OmittedLines))
	return strings.Count(head, "\n")
}

func TestOutputIsExact(t *testing.T) {
	onEach(t, everyShell, func(d *desk) {
		a := d.theirs()
		a.runs("seq 3", "1\n2\n3", 0)
		a.runs("sh -c 'echo bad >&2; exit 1'", "bad", 1)
		a.runs(`printf '%d%%\r' 1 50 100`, "100%", 0)
		a.runs("printf abc", "abc", 0)
		a.runs("printf ab; sleep .1; echo cd", "abcd", 0)
		a.runs(`printf '%0500d\n' 7`, fmt.Sprintf("%0500d", 7), 0)
		a.runs(`printf '+ a\n\n> b\n$ c\n  d\n'`, "+ a\n\n> b\n$ c\n  d", 0)
		a.runs(`printf '\033[31mred\033[0m\n'`, "red", 0)
	})
}

func TestRepeatedCommand(t *testing.T) {
	onEach(t, []string{"bash"}, func(d *desk) {
		a := d.theirs()
		for range 50 {
			a.runs("echo x1 && echo x2", "x1\nx2", 0)
		}
	})
}

func TestLongOutput(t *testing.T) {
	rig.Passes(t, rig.NoRace)
	onEach(t, mainShells, func(d *desk) {
		a := d.theirs()
		last := map[string]int{"pty": 2_000_000, "shell": 200_000, "tab": 200_000, "tmux": 50_000, "iterm": 50_000}[d.backend]
		for range 2 { // the second time, the terminal looks much as it did
			p := a.is(a.run(fmt.Sprintf("seq %d; echo BROKEN; false", last), args{"max_bytes": 4000}), control.Done)
			head, tail, _ := strings.Cut(p.Output, "\n"+output.Gap(p.OmittedLines)+"\n")
			if exitCode(p) != 1 || len(p.Output) > 4000 || len(head) >= len(tail) || !strings.HasSuffix(tail, seq(last-99, last)+"\nBROKEN") {
				d.Fatalf("got %+v", p)
			}
			equal(d.T, "missed", p.Missed, d.backend == "iterm")
			if !p.Missed {
				equal(d.T, "the head", head[:6], "1\n2\n3\n")
				equal(d.T, "lines accounted for", strings.Count(p.Output, "\n")+int(p.OmittedLines), last+1)
			}
		}

		p := a.run("seq 900", args{"max_bytes": 500})
		equal(d.T, "missed", p.Missed, false)
		from := headLines(p) + 1
		equal(d.T, "the cut part", a.read(args{"since": p.OmittedCursor, "lines": p.OmittedLines}).Text, seq(from, from+int(p.OmittedLines)-1))
		found := rig.Do[control.Matches](d.Client, "search_terminals", a.with(args{"pattern": "^450$", "context": 1, "max_matches": 1}))
		equal(d.T, "the match", found.Matches[0].Text, seq(449, 451))
		equal(d.T, "after the match", a.read(args{"since": found.Matches[0].Cursor, "lines": 3}).Text, seq(450, 452))
	})
}

func TestAlternateScreenLeftOn(t *testing.T) {
	t.Parallel()
	a := newDesk(t, "pty", "bash").theirs()
	a.run(`printf '\033[?1049h'`)
	p := a.run("seq 100")
	equal(t, "missed", p.Missed, true)
	contains(t, p.Output+p.Note, "99\n100", "alternate screen")
}

func TestRandomBytes(t *testing.T) {
	onEach(t, oneShell, func(d *desk) {
		a := d.theirs()
		noise := make([]byte, 1_000_000)
		_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // it never fails
		d.Write("noise", string(noise))
		// Without ESC, which could ask the terminal to type answers at the shell.
		p := a.is(a.run(`LC_ALL=C tr -d '\033\016' <~/noise`), control.Done)
		equal(d.T, "bounded and valid", len(p.Output) <= control.DefaultBytes && utf8.ValidString(p.Output), true)
		a.runs("echo ok", "ok", 0)
	})
}

func TestSinceAmongRepeatedLines(t *testing.T) {
	onEach(t, oneShell, func(d *desk) {
		a := d.theirs()
		d.Write("ticks", "seq 3000; yes tick | head -n 600; echo set; read x; yes tick | head -n 7; printf 10%%; read x; printf '\\033[A\\r100%%'; read x")
		cursor := a.is(a.run("stty -echo; sh ticks", args{"until": "^set$"}), control.Matched).Cursor
		a.press("\r")
		a.shows("10%")
		// A cursor is good with any server, but only the first has tmux's recording.
		next := rig.Structured[control.Reading](d.T, d.Serve().Call("read_terminal", a.with(args{"since": cursor, "lines": 5000, "max_bytes": 50_000})))
		if d.backend == "tmux" {
			contains(d.T, next.Text, "3000\n"+strings.Repeat("tick\n", 600)+"set\n"+strings.Repeat("tick\n", 7)+"10%")
			contains(d.T, next.Note, "starts again at the command's first line")
			next = a.read(args{"since": cursor})
		}
		equal(d.T, "what is new", next.Text, strings.Repeat("tick\n", 7)+"10%")
		equal(d.T, "missed", next.Missed, false)
		equal(d.T, "nothing more", a.read(args{"since": next.Cursor}).Text, "")
		equal(d.T, "skip", a.read(args{"lines": 2, "skip": 7}).Text, "set\ntick")
		contains(d.T, d.Refused("read_terminal", d.theirs().with(args{"since": cursor})), "not a cursor")
	})
}

func TestReadingALongLineInParts(t *testing.T) {
	t.Parallel()
	a := newDesk(t, "pty", "bash").theirs()
	cursor := a.read().Cursor
	line := strings.Repeat("好x", 3000)
	a.run("printf '好x%.0s' $(seq 3000); echo")
	var all strings.Builder
	for more := true; more; {
		r := a.read(args{"since": cursor, "max_bytes": 1000})
		all.WriteString(r.Text)
		cursor, more = r.Cursor, r.Truncated
	}
	contains(t, all.String(), line)
}

func TestSearchAcrossBackends(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "iterm", "zsh")
	var ids []string
	for _, d.backend = range backends {
		a := d.open(args{})
		a.run("echo EADDR''INUSE " + d.backend)
		ids = append(ids, a.id)
	}
	found := rig.Do[control.Matches](d.Client, "search_terminals", args{"pattern": "EADDRINUSE", "context": 0})
	equal(t, "matches", len(found.Matches), 3)
	for i, id := range ids {
		contains(t, fmt.Sprint(d.list()), id)
		for _, m := range found.Matches {
			equal(t, "a match is in its own terminal", m.Terminal == id, m.Text == "EADDRINUSE "+backends[i])
		}
	}
}
