package control_test

import (
	"strings"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

func TestRead(t *testing.T) {
	onEachBackend(t, func(a *term) {
		a.personTypes("seq 100\r")
		last := a.read(control.ReadRequest{Lines: 3})
		equal(a, "last lines", last.Text, "99\n100\n$")
		equal(a, "with a skip", a.read(control.ReadRequest{Lines: 2, Skip: 50}).Text, "50\n51")
		equal(a, "lines on the screen", a.read(control.ReadRequest{Screen: true}).Lines, 24)
		cut := a.read(control.ReadRequest{MaxBytes: 8})
		equal(a, "cut to size", cut.Text, "99\n100\n$")
		equal(a, "truncated", cut.Truncated, true)

		equal(a, "with nothing new", a.read(control.ReadRequest{Since: last.Cursor}).Text, "")
		a.personTypes("echo new\r")
		equal(a, "what is new", a.read(control.ReadRequest{Since: last.Cursor}).Text, " echo new\nnew\n$")
	})
}

func TestTextThatHasLeftTheScrollbackIsMissed(t *testing.T) {
	atDesk(t, func(d *desk) {
		a := d.theirs("pty", terminal.Spec{})
		p := a.is(a.run("seq 50000"), control.Done)
		equal(a, "missed", p.Missed, true)
		equal(a, "has the end", strings.HasSuffix(p.Output, "\n50000"), true)
	})
}

func TestSearch(t *testing.T) {
	atDesk(t, func(d *desk) {
		var terms []*term
		for _, backend := range []string{"pty", "tmux", "iterm"} {
			a := d.theirs(backend, terminal.Spec{Name: backend})
			a.personTypes("seq 1 2; echo " + backend + " error; seq 3 4\r")
			terms = append(terms, a)
		}
		search := func(r control.SearchRequest) (texts string, found control.Matches) {
			r.Pattern = `^\w+ error`
			found, err := d.core.Search(d.Context(), r)
			rig.Must(d, err)
			for _, m := range found.Matches {
				texts += m.Text + ";"
			}
			return texts, found
		}
		texts, found := search(control.SearchRequest{MaxMatches: 2})
		equal(d, "the last active first", texts, "iterm error;tmux error;")
		equal(d, "truncated", found.Truncated, true)
		texts, found = search(control.SearchRequest{Terminal: "pty", Context: 1, MaxMatches: 2})
		equal(d, "in one, by name", texts, "2\npty error\n3;")
		equal(d, "from its cursor", terms[0].read(control.ReadRequest{Since: found.Matches[0].Cursor}).Text, "pty error\n3\n4\n$")

		lengths, err := d.core.Lengths(d.Context())
		rig.Must(d, err)
		equal(d, "lines", lengths[terms[2].id], 7)
	})
}

func TestStates(t *testing.T) {
	atDesk(t, func(d *desk) {
		want := map[string]terminal.State{}
		for keys, state := range map[string]terminal.State{
			"": terminal.Idle, "sleep 600\r": terminal.Running, "ask Name:\r": terminal.Waiting,
			"secret Password:\r": terminal.Password, "exit\r": terminal.Exited,
		} {
			a := d.theirs("tmux", terminal.Spec{})
			a.personTypes(keys)
			want[a.id] = state
		}
		listing, err := d.core.List(d.Context(), "tmux")
		rig.Must(d, err)
		equal(d, "terminals", len(listing.Terminals), len(want))
		for _, listed := range listing.Terminals {
			equal(d, listed.Job, listed.State, want[listed.ID])
		}
		_, err = d.core.Read(d.Context(), control.ReadRequest{Terminal: "bash"})
		fails(d, err, "5 terminals are named")
	})
}
