package control_test

import (
	"strings"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/problem"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

func TestWritingLabelsBackIsRefused(t *testing.T) {
	atDesk(t, func(d *desk) {
		a := d.theirs("pty", terminal.Spec{})
		// A terminal that is not there shows, by the kind of error, whether a request got past the check.
		isRefused := func(_ any, err error) bool { return err != nil && strings.Contains(err.Error(), "masked secret") }
		for command, want := range map[string]bool{
			"cat >.env <<'EOF'\nDB_PASSWORD=[REDACTED]\nPORT=80\nEOF": true,
			"cat >.env <<EOF\nDB_PASSWORD=***\nEOF":                   true,
			"cat >.env <<EOF\n# OLD_TOKEN=[REDACTED]\nEOF":            true,
			`echo DB_PASSWORD=\*\*\* >a`:                              true,
			`echo DB_PASSWORD=\[REDACTED\] >a`:                        true,
			`echo 'pass('"'"'DB_PASSWORD'"'"', '"'"'***'"'"')' >a`:    true,
			`sed -n '/\[REDACTED\]/p' log`:                            false,
			"export API_KEY=[REDACTED]":                               true,
			`python3 -c "open('a', 'w').write('TOKEN=***')"`:          true,
			"grep -F '[REDACTED]' log >found":                         true,
			"grep -F '[REDACTED]' log | tee found":                    true,
			"grep -q x a && echo '[REDACTED]'":                        true,
			"'[REDACTED]' | Set-Content a (":                          true,
			"grep -rnF '[REDACTED]' . 2>/dev/null | head":             false,
			"cd src && sudo rg -F 'PASSWORD=***' 2>&1":                false,
			"git log -S'[REDACTED]'":                                  false,
			"make # it printed [REDACTED]":                            false,
			"cat >a.md <<EOF\n***\n***Password*** rules\nEOF":         false,
			"ls src/***/token*":                                       false,
			"echo '[REDA''CTED]' >a":                                  false,
			"echo 'PASSWORD=**''*' >a":                                false,
		} {
			equal(d, command, isRefused(d.core.Run(d.Context(), control.RunRequest{Terminal: "pty-none", Command: command})), want)
		}

		_, err := d.core.Send(d.Context(), control.SendRequest{Terminal: a.id, Text: "# password: ***"})
		fails(d, err, "nothing was typed")
		equal(d, "the code", problem.CodeOf(err), problem.Invalid)
		_, err = d.core.Open(d.Context(), control.OpenRequest{Command: "echo [REDACTED] >a"})
		fails(d, err, "nothing was opened")

		d.configure("redact = false")
		_, err = a.tryRun(control.RunRequest{Command: "echo DB_PASSWORD=***"})
		rig.Must(d, err)
	})
}

func TestMaskedNoteIsAddedOnce(t *testing.T) {
	equal(t, "with no secret", control.WithMaskedNote("Done.", 0), "Done.")
	once := control.WithMaskedNote("Done.", 2)
	equal(t, "it is added", strings.HasPrefix(once, "Done. Secrets are masked"), true)
	equal(t, "a second time", control.WithMaskedNote(once, 2), once)
}
