//go:build unix

package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/shell"
	"termpilot/terminal"
)

func TestAnyCommandArrivesWhole(t *testing.T) {
	onEach(t, everyShell, func(d *desk) {
		a := d.open(args{})
		long := strings.Repeat("x", 3000)
		a.runs("echo "+long, long, 0)

		if p := a.is(a.run(`echo "open`), control.Done); exitCode(p) <= 0 {
			d.Fatalf("an open quote gave %+v", p)
		}
		if p := a.is(a.run("echo )"), control.Done); exitCode(p) <= 0 {
			d.Fatalf("a syntax error gave %+v", p)
		}
		a.runs("echo 'né → 好 🙂'", "né → 好 🙂", 0)
		a.runs(`echo "hey!you"`, "hey!you", 0)
		a.runs(d.either("for i in 1 2; do\n\techo \"a\tb\" | tr '\t' T\ndone", "for i in 1 2\n\techo \"a\tb\" | tr '\t' T\nend"), "aTb\naTb", 0)
		a.runs("printf %s '"+strings.Repeat("y", 100_000)+"' | wc -c | tr -d ' '", "100000", 0)
		if d.shell == "fish" {
			return
		}
		body := strings.Repeat(strings.Repeat("$x!'\"\\", 10)+"\n", 40)
		a.runs("cat >~/doc <<'END'\n"+body+"END\n", "", 0)
		equal(d.T, "the heredoc", d.Read("doc"), body)
		a.runs("wc -l <<END | tr -d ' '\n"+strings.Repeat("l\n", 200)+"END", "200", 0)
	})
}

// An echo that ends exactly at the margin is joined to the output below it.
func TestCommandOfEveryLengthNearTheMargin(t *testing.T) {
	onEach(t, []string{"bash"}, func(d *desk) {
		a := d.theirs()
		columns := map[string]int{"pty": 200, "shell": 200, "tab": 80, "tmux": 80, "iterm": 80}[d.backend]
		for n := columns - 9; n <= columns-5; n++ {
			a.runs("echo "+strings.Repeat("z", n), strings.Repeat("z", n), 0)
		}
	})
}

func TestShellWithoutUTF8(t *testing.T) {
	t.Parallel()
	for _, shell := range mainShells {
		d := newDesk(t, "pty", shell)
		d.open(args{"env": args{"LC_ALL": "C"}}).runs("echo 'né 好'", "né 好", 0)
	}
}

func generate(random *rand.Rand, pieces int) string {
	alphabet := []string{
		"a", "Z", " ", "  ", "'", `"`, `\`, `\n`, "\n", "\t", "!", "!!", "#", "$HOME", "`", "(", ")", "{a,b}", "*", "~", "%s", ";", "&", "|",
		"<", ">", "-", "^", "é", "好", "🙂", "#{pid}", `\(x)`, "$$x$$",
	}
	var b strings.Builder
	for range 1 + random.IntN(pieces) {
		b.WriteString(alphabet[random.IntN(len(alphabet))])
	}
	return b.String()
}

func TestGeneratedBytesArrive(t *testing.T) {
	onEach(t, everyShell, func(d *desk) {
		random := rand.New(rand.NewPCG(1, uint64(len(d.shell))))
		a := d.theirs()
		quote := shell.Dialect(d.shell).Quote
		for i := range map[string]int{"pty": 40, "shell": 12, "tab": 12, "tmux": 12, "iterm": 4}[d.backend] {
			text := generate(random, 4<<(i%8))
			if i%3 == 0 {
				text += "\x03\x1b[201~\x04\r\x7f"
			}
			a.runs("printf %s "+quote(text)+" >out", "", 0)
			equal(d.T, "the bytes of a command", d.Read("out"), text)
		}

		a.start("cat >typed")
		text := "-n it's \"q\" \\ \t C-c\n" + generate(random, 200) + "\n"
		a.send(args{"text": text, "wait_seconds": 0})
		a.is(a.send(args{"keys": []string{"C-d"}}), control.Done)
		equal(d.T, "the bytes of typed text", d.Read("typed"), text)
	})
}

func TestLineThatTheTTYWouldCutIsRefused(t *testing.T) {
	onEach(t, oneShell, func(d *desk) {
		a := d.theirs()
		a.start("cat >typed")
		contains(d.T, d.Refused("send_input", a.with(args{"text": strings.Repeat("x", 1024), "enter": true})), "nothing was typed")
		a.is(a.send(args{"keys": "C-d"}), control.Done)
		equal(d.T, "what arrived", d.Read("typed"), "")
	})
}

func TestOpenInDirectory(t *testing.T) {
	onEach(t, []string{"bash", "zsh", "fish"}, func(d *desk) {
		dir := d.Home + `/a b'c"$d!本#{pid}#[x];`
		if err := os.Mkdir(dir, 0o700); err != nil {
			d.Fatal(err)
		}
		a := d.open(args{"cwd": dir, "name": "#{pid};", "env": args{"GIVEN": "it's $x;"}, "tags": []string{"t"}})
		got := a.describe()
		equal(d.T, "terminal", fmt.Sprintln(got.Cwd, got.Name, got.Owned, got.State, got.Tags), fmt.Sprintln(dir, "#{pid};", true, terminal.Idle, "[t]"))
		a.runs(`echo "$GIVEN" $PAGER`, "it's $x; cat", 0)

		before := len(d.list())
		contains(d.T, d.Refused("open_terminal", args{"backend": d.backendName(), "cwd": dir + "/missing"}), "does not exist")
		equal(d.T, "terminals", len(d.list()), before)
	})
}
