// Package terminaltest is the conformance suite that every backend passes. It
// touches only terminals that it opens, and needs their shell to be sh-like.
package terminaltest

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"termpilot/internal/detect"
	"termpilot/internal/testkit/rig"
	"termpilot/procs"
	"termpilot/terminal"
)

// Run tests b against the contract, and against each ability that it declares.
// system is the one in which b's shells run.
func Run(t *testing.T, b terminal.Backend, system procs.System) {
	for _, test := range []struct {
		name string
		run  func(*suite)
	}{
		{"Identity", (*suite).identity},
		{"TextStaysText", (*suite).textStaysText},
		{"Rendering", (*suite).rendering},
		{"Interrupt", (*suite).interrupt},
		{"Gone", (*suite).gone},
		{"Spec", (*suite).spec},
		{"Placements", (*suite).placements},
		{"Abilities", (*suite).abilities},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(&suite{t, b, system}) })
	}
}

type suite struct {
	*testing.T
	b      terminal.Backend
	system procs.System
}

// of returns the backend through which the core would use a terminal.
func (s *suite) of(id string) terminal.Backend { return terminal.For(s.b, id) }

func (s *suite) open(spec terminal.Spec) string {
	s.Helper()
	if spec.Placement == "" {
		spec.Placement = terminal.Window
	}
	info, err := s.b.Open(s.Context(), spec)
	rig.Must(s, err)
	s.Cleanup(func() { _ = s.of(info.ID).Close(context.Background(), info.ID) }) // the test may have closed it
	s.awaitState(info.ID, terminal.Idle)
	return info.ID
}

func (s *suite) read(id string) terminal.Text {
	s.Helper()
	text, err := s.of(id).Read(s.Context(), id, terminal.Span{To: terminal.Latest})
	rig.Must(s, err)
	return text
}

func (s *suite) send(id, data string) {
	s.Helper()
	rig.Must(s, s.of(id).Send(s.Context(), id, terminal.Input{Data: data}))
}

func (s *suite) listed(id string) (terminal.Info, bool) {
	s.Helper()
	infos, err := s.b.List(s.Context())
	if err != nil && !terminal.Absent(err) {
		s.Fatal(err)
	}
	if i := slices.IndexFunc(infos, func(info terminal.Info) bool { return info.ID == id }); i >= 0 {
		return infos[i], true
	}
	return terminal.Info{}, false
}

func (s *suite) awaitState(id string, want terminal.State) {
	s.Helper()
	info := s.read(id).Info
	rig.Eventually(s, func() string {
		foreground := procs.Take(s.system).Inspect(info.TTY, info.PID, nil).Foreground
		got, inShell := foreground.Guess().State, foreground.Role == detect.Shell
		// A job that has yet to start its program can miss a Ctrl-C or a hang-up.
		return rig.Unless(got == want && inShell == (want == terminal.Idle) && !foreground.Forked, "%s is %s, not %s", id, got, want)
	})
}

func (s *suite) awaitLine(id, want string) {
	s.Helper()
	rig.Eventually(s, func() string {
		lines := s.read(id).Lines
		return rig.Unless(slices.Contains(lines, want), "no line %q in:\n%s", want, strings.Join(lines, "\n"))
	})
}

func (s *suite) hold(id string) (prefix string, release func()) {
	return rig.Hold(s, func() string { return strings.Join(s.read(id).Lines, "\n") })
}

// prints enters a command, and waits for a line of its output.
func (s *suite) prints(id, command, line string) {
	s.Helper()
	held, release := s.hold(id)
	s.send(id, held+command+"\r")
	release()
	s.awaitLine(id, line)
}

func (s *suite) identity() {
	a, b := s.open(terminal.Spec{}), s.open(terminal.Spec{})
	valid := regexp.MustCompile("^" + s.b.Traits().Name + "-[a-z0-9-]+$")
	if _, ok := s.listed(a); !ok || a == b || !valid.MatchString(a) {
		s.Fatalf("ids %q and %q; the first is listed: %v", a, b, ok)
	}
	s.prints(a, "echo only-in-$((1+1))", "only-in-2")
	if text := s.read(b); text.Info.ID != b || strings.Contains(strings.Join(text.Lines, "\n"), "only-in") {
		s.Errorf("%s got another terminal's input: %+v", b, text)
	}
}

func (s *suite) textStaysText() {
	id := s.open(terminal.Spec{})
	const text = `-n "q" \ \(x) $$y$$ #{pid} & 好 🙂;`
	s.prints(id, `printf '%s\n' '`+text+`'`, text)
	held, release := s.hold(id)
	s.send(id, held+"echo no-")
	s.send(id, "enter\r")
	release()
	s.awaitLine(id, "no-enter")
}

func (s *suite) rendering() {
	id := s.open(terminal.Spec{})
	s.prints(id, `printf '\033[1mold\rnew\033[0m\n%0450d\n' 7; seq 300`, "300")
	text := s.read(id)
	if !slices.Contains(text.Lines, "new") || !slices.Contains(text.Lines, fmt.Sprintf("%0450d", 7)) || !slices.Contains(text.Lines, "1") {
		s.Errorf("a redraw, a wrapped line or the scrollback is wrong: %q", text.Lines)
	}
	padded := func(line string) bool { return strings.HasSuffix(line, " ") || strings.Contains(line, "\x1b") }
	isMisnumbered := text.ScreenTop <= text.First || text.End-text.Start != int64(len(text.Lines))
	if slices.ContainsFunc(text.Lines, padded) || text.Last() == "" || isMisnumbered {
		s.Errorf("the text is not in its promised form: %+v", text)
	}
}

func (s *suite) interrupt() {
	id := s.open(terminal.Spec{})
	s.send(id, "sleep 600\r")
	s.awaitState(id, terminal.Running)
	s.send(id, "\x03")
	s.awaitState(id, terminal.Idle)
}

func (s *suite) gone() {
	id, other := s.open(terminal.Spec{}), s.open(terminal.Spec{})
	s.send(id, "sleep 600\r")
	s.awaitState(id, terminal.Running)
	rig.Must(s, s.of(id).Close(s.Context(), id))
	if _, ok := s.listed(id); ok {
		s.Errorf("%s is still listed", id)
	}
	if next := s.open(terminal.Spec{}); next == id {
		s.Errorf("%s was used again", id)
	}
	for _, missing := range []string{id, s.b.Traits().Name + "-nonsense"} {
		b, ctx := s.of(missing), s.Context()
		_, err := b.Read(ctx, missing, terminal.Span{})
		for _, err := range []error{err, b.Send(ctx, missing, terminal.Input{Data: "x"}), b.Close(ctx, missing)} {
			if !errors.Is(err, terminal.ErrGone) {
				s.Errorf("%s: got %v, want ErrGone", missing, err)
			}
		}
	}
	s.prints(other, "echo still-$((1+1))", "still-2")
}

func (s *suite) spec() {
	if !s.b.Traits().Spawns {
		s.Skip("the backend starts only its own shell")
	}
	id := s.open(terminal.Spec{Shell: rig.Need(s, "bash"), Dir: "/usr", Env: []string{"GIVEN=a b"}})
	s.prints(id, `echo "$PWD $GIVEN ${BASH##*/}"`, "/usr a b bash")
}

func (s *suite) placements() {
	near := s.open(terminal.Spec{})
	for _, placement := range s.b.Traits().Placements {
		made, _ := s.listed(s.open(terminal.Spec{Placement: placement, Near: near}))
		beside, _ := s.listed(near)
		if made.Window != beside.Window || (made.Tab == beside.Tab) == (placement == terminal.Tab) {
			s.Errorf("%s made %+v beside %+v", placement, made, beside)
		}
	}
}

func (s *suite) abilities() {
	id := s.open(terminal.Spec{})
	s.prints(id, "seq 5", "5")
	if batch, ok := s.of(id).(terminal.DumpReader); ok {
		texts, err := batch.ReadBatch(s.Context(), []string{s.b.Traits().Name + "-nonsense", id})
		if err != nil || len(texts) != 1 || !slices.Contains(texts[0].Lines, "5") {
			s.Errorf("ReadBatch gave %+v, %v", texts, err)
		}
	}
	if _, ok := s.of(id).(terminal.Stream); ok {
		whole := s.read(id)
		n := whole.Start + int64(slices.Index(whole.Lines, "2"))
		s.prints(id, "seq 1000 1200", "1200")
		part, err := s.of(id).Read(s.Context(), id, terminal.Span{From: n, To: terminal.Latest, Lines: 2})
		if err != nil || !slices.Equal(part.Lines, []string{"2", "3"}) {
			s.Errorf("line %d has become %q, %v", n, part.Lines, err)
		}
	}
	if rows, ok := s.of(id).(terminal.DumpReader); ok {
		s.prints(id, "seq 1000 1300", "1300")
		part, err := rows.ReadFromRow(s.Context(), id, terminal.Latest)
		isPart := !slices.Contains(part.Lines, "1000")
		if err != nil || !slices.Contains(part.Lines, "1299") || part.ScreenTop < terminal.ContextRows || isPart != (part.Rows != nil) {
			s.Errorf("ReadFromRow gave %+v, %v", part, err)
		}
	}
	var listener terminal.Listener
	if notifier, ok := s.of(id).(terminal.Notifier); ok {
		listener = notifier.Listen(id)
	}
	if listener != nil {
		defer listener.Stop()
		before, _ := listener.LastChange()
		s.send(id, " ")
		rig.Eventually(s, func() string {
			at, hearing := listener.LastChange()
			return rig.Unless(at.After(before) || !hearing, "no change has been heard of")
		})
	}
	if stream, ok := s.of(id).(terminal.Stream); ok {
		revision := s.read(id).Revision
		go func() { _ = s.of(id).Send(s.Context(), id, terminal.Input{Data: "x"}) }() // if it fails, so does the wait
		text, err := stream.ReadChanged(s.Context(), id, terminal.Span{}, revision, rig.Patience)
		if err != nil || text.Revision == revision {
			s.Errorf("ReadChanged did not see a change: %v", err)
		}
	}
}
