//go:build unix

package e2e

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/pem"
	"strings"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
)

const maskedNote = "Do not write it back"

// madeUpSecret is put together here, so that scanners find none in the source.
var madeUpSecret = strings.Repeat("Zq9Xw8Vu7", 3)

func TestMaskedFileIsNotWrittenBack(t *testing.T) {
	onEach(t, oneShell, func(d *desk) {
		env := "MAX_TOKENS=4096\nDB_PASSWORD=hunter2\nSESSION_SECRET=" + madeUpSecret + "\n"
		d.Write(".env", env)
		a := d.theirs()
		p := a.run("cat ~/.env")
		a.gives(p, "MAX_TOKENS=4096\nDB_PASSWORD=***\nSESSION_SECRET=[REDACTED]", 0)
		equal(d.T, "the count", p.Redacted, 2)

		before, terminals := a.read().Text, len(d.list())
		for _, text := range []string{p.Output, "DB_PASSWORD=***"} {
			command := "cat >~/.env <<'EOF'\n" + text + "\nPORT=80\nEOF"
			a.refuses(command, "overwrite the real value", "nothing was typed", "append", "on purpose")
			contains(d.T, d.Refused("send_input", a.with(args{"text": text})), "masked secret", "nothing was typed")
			contains(d.T, d.Refused("run_command", args{"command": command}), "masked secret")
			contains(d.T, d.Refused("open_terminal", args{"command": command}), "masked secret", "nothing was opened")
		}
		equal(d.T, "terminals", len(d.list()), terminals)
		equal(d.T, "lines on the screen", strings.Count(a.read().Text, "\n"), strings.Count(before, "\n"))

		a.runs("grep -cF '[REDACTED]' ~/.env", "0", 1)
		a.runs("echo PORT=80 >>~/.env", "", 0)
		equal(d.T, "the file", d.Read(".env"), env+"PORT=80\n")
		label := a.run("echo 'TOKEN=[REDA''CTED]' 'PASSWORD=**''*'")
		a.gives(label, "TOKEN=[REDACTED] PASSWORD=***", 0)
		equal(d.T, "the count of labels", label.Redacted, 0)
		lacks(d.T, label.Note, maskedNote)

		d.Configure("redact = false")
		a.runs("echo '[REDACTED]'", "[REDACTED]", 0)
	})
}

func TestEveryMaskedResultHasTheNote(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "pty", "bash")
	a := d.open(args{"env": args{"DB_PASSWORD": madeUpSecret}})
	const command = "echo API_KEY=$DB_PASSWORD; : --password hunter2"
	for _, call := range []struct {
		tool string
		with args
	}{
		{"run_command", a.with(args{"command": command})},
		{"wait_for", a.with()},
		{"read_terminal", a.with()},
		{"read_terminal", a.with(args{"command": "last"})},
		{"search_terminals", args{"pattern": "API_KEY"}},
		{"list_commands", args{}},
		{"list_terminals", args{}},
		{"send_input", a.with(args{"text": command, "enter": true})},
	} {
		result := d.Call(call.tool, call.with)
		for _, text := range []string{result.Text(), string(result.StructuredContent)} {
			contains(t, text, maskedNote)
			lacks(t, text, madeUpSecret, "hunter2")
		}
	}
	for _, line := range [][]string{{"run", "--in", a.id, command}, {"read", a.id}, {"search", "API_KEY"}, {"commands"}, {"list"}} {
		stdout, stderr, _ := d.CLI(line...)
		equal(t, "notes from "+line[0], strings.Count(stderr, maskedNote), 1)
		lacks(t, stdout, maskedNote, madeUpSecret, "hunter2")
	}
}

func TestVariablesAreMaskedAsEachShellPrintsThem(t *testing.T) {
	t.Parallel()
	for shell, commands := range map[string][]string{
		"bash": {"env", "export", "set | grep -a ^[A-Z]"},
		"zsh":  {"export", "typeset -px"},
		"fish": {"set -x", "set -S DB_PASSWORD API_TOKEN"},
		"pwsh": {"Get-ChildItem env:", "Get-ChildItem env: | Format-List"},
		"nu":   {"$env | select DB_PASSWORD API_TOKEN", "$env | transpose name value | where name =~ 'DB_|API_'"},
	} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, "pty", shell)
			a := d.open(args{"env": args{"DB_PASSWORD": "swordfish", "API_TOKEN": strings.Repeat(madeUpSecret, 8)}})
			for _, command := range commands {
				p := a.is(a.run(command, args{"max_bytes": 100_000}), control.Done)
				contains(t, p.Output, "DB_PASSWORD", "API_TOKEN")
				lacks(t, p.Output, "swordfish", "Xw8")
			}
		})
	}
}

func TestKeyInAPagerIsMasked(t *testing.T) {
	onEach(t, oneShell, func(d *desk) {
		rig.Need(d.T, "less")
		body := make([]byte, 48*80)
		_, _ = rand.Read(body) // it never fails
		d.Write("key", string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: body})))
		a := d.theirs()
		contains(d.T, a.is(a.run("LESS= less ~/key"), control.Waiting).Output, "BEGIN")
		seen := a.send(args{"text": "j", "wait_seconds": 1}).Output
		rig.Eventually(d.T, func() string {
			text := a.read(args{"screen": true}).Text
			seen += text
			return rig.Unless(!strings.Contains(text, "BEGIN") && strings.Contains(text, "[REDACTED]"), "it has not scrolled:\n%s", text)
		})
		seen += a.read(args{"lines": 1, "skip": 12}).Text
		for ; len(body) > 0; body = body[48:] {
			lacks(d.T, seen, base64.StdEncoding.EncodeToString(body[:12]))
		}
		a.send(args{"text": "q", "wait_seconds": 1})
	})
}
