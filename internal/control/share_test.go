package control_test

import (
	"fmt"
	"testing"
	"time"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

func (t *term) share(choice control.Sharing) {
	_, err := t.newCore().Share(t.Context(), t.id, choice)
	rig.Must(t, err)
}

// allowed says the most that an agent can do in the terminal.
func (t *term) allowed() string {
	if _, err := t.tryRun(control.RunRequest{Command: "true"}); err == nil {
		return "run"
	}
	if _, err := t.core.Read(t.Context(), control.ReadRequest{Terminal: t.id}); err == nil {
		return "read"
	}
	return "nothing"
}

func TestWhatSharingAllows(t *testing.T) {
	const onlyShared = `show = "shared"`
	for _, c := range []struct {
		settings     string
		choice       control.Sharing
		theirs, ours string
	}{
		{"", "", "run", "run"},
		{"", control.ReadOnly, "read", "read"},
		{"", control.Unshared, "nothing", "nothing"},
		{onlyShared, "", "nothing", "run"},
		{onlyShared, control.Shared, "run", "run"},
		{onlyShared, control.ReadOnly, "read", "read"},
		{onlyShared, control.Unshared, "nothing", "nothing"},
		{`access = "own"`, control.Shared, "read", "run"},
		{`hide = ["pty-*"]`, control.Shared, "nothing", "nothing"},
	} {
		atDesk(t, func(d *desk) {
			theirs, ours := d.theirs("pty", terminal.Spec{}), d.ours(control.OpenRequest{Backend: "pty"})
			d.configure(c.settings)
			if c.choice != "" {
				theirs.share(c.choice)
				ours.share(c.choice)
			}
			equal(d, fmt.Sprintf("%q with %q", c.settings, c.choice), theirs.allowed()+" "+ours.allowed(), c.theirs+" "+c.ours)
		})
	}
}

func TestTerminalIsNoMoreSharedThanThePaneThatItShows(t *testing.T) {
	atDesk(t, func(d *desk) {
		pane, client := d.theirs("tmux", terminal.Spec{}), d.theirs("iterm", terminal.Spec{})
		client.personTypes("tmux " + pane.id + "\r")
		client.share(control.Shared)
		pane.share(control.ReadOnly)
		_, err := d.core.Send(d.Context(), control.SendRequest{Terminal: client.id, Text: "x"})
		fails(d, err, "only for reading")
		pane.share(control.Unshared)
		equal(d, "the client", client.allowed(), "nothing")
	})
}

func TestUnsharingEndsAWaitAtOnce(t *testing.T) {
	atDesk(t, func(d *desk) {
		a := d.theirs("pty", terminal.Spec{})
		const after = 2100 * time.Millisecond
		began := time.Now()
		time.AfterFunc(after, func() { a.share(control.Unshared) })
		_, err := a.tryRun(control.RunRequest{Command: "sleep 600"})
		fails(d, err, "no such terminal")
		equal(d, "it ended within 0.2 s", time.Since(began) <= after+200*time.Millisecond, true)
	})
}
