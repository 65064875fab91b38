package control_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"termpilot/internal/control"
	"termpilot/internal/testkit/faketerm"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

func TestWaitOnSeveralTerminals(t *testing.T) {
	atDesk(t, func(d *desk) {
		old, slow, quick := d.theirs("iterm", terminal.Spec{}), d.theirs("pty", terminal.Spec{}), d.theirs("tmux", terminal.Spec{})
		old.run("echo told")
		slow.start("sleep 20; echo slow")
		cursor := quick.start("echo begun; sleep 5; echo quick").Cursor
		all := control.WaitRequest{Also: []string{slow.id, quick.id, old.id}, WaitSeconds: 1}

		equal(d, "with no news, one that is running", old.is(old.wait(all), control.Running).Terminal, slow.id)
		all.WaitSeconds, all.Since = longEnough, cursor
		first := old.wait(all)
		equal(d, "the first to end", first.Terminal, quick.id)
		quick.gives(first, "quick", 0)
		all.Since = ""
		slow.gives(old.wait(all), "slow", 0)
		old.gives(old.wait(all), "told", 0)

		// Of two that end together, the one that was not returned is still news.
		slow.start("sleep 2; echo a")
		quick.start("sleep 1.5; echo b")
		time.Sleep(5 * time.Second)
		outputs := []string{old.wait(all).Output, old.wait(all).Output}
		slices.Sort(outputs)
		equal(d, "both results", fmt.Sprint(outputs), "[a b]")

		quick.is(quick.run("ask Name:"), control.Waiting)
		slow.start("sleep 5; echo c")
		equal(d, "a question that has been told of is no news", old.wait(all).Output, "c")

		_, err := d.core.Wait(d.Context(), control.WaitRequest{Terminal: old.id, Also: []string{"pty-99"}})
		fails(d, err, "no such terminal")
	})
}

func TestWaitForQuiet(t *testing.T) {
	onEachBackend(t, func(a *term) {
		a.start("for n in 1 2 3 4; do echo $n; sleep 1; done; sleep 600")
		began := time.Now()
		equal(a, "output", a.is(a.wait(control.WaitRequest{QuietSeconds: 3}), control.Quiet).Output, "1\n2\n3\n4")
		if took := time.Since(began); took < 4500*time.Millisecond || took > 6500*time.Millisecond {
			a.Errorf("it took %v, and the last line came after 2 s", took)
		}
	})
}

func TestMatchAndFold(t *testing.T) {
	onEachBackend(t, func(a *term) {
		const command = "seq 1000; echo FAIL; seq 1000"
		p := a.runWith(control.RunRequest{Command: command, Match: "^(FAIL|777)$", MaxBytes: 100})
		a.gives(p, "777\nFAIL\n777", 0)
		equal(a, "of a command", a.read(control.ReadRequest{Command: "last", Match: "FAIL"}).Text, "FAIL")
		equal(a, "the last that match", a.read(control.ReadRequest{Match: "^77[78]$", Lines: 3}).Text, "778\n777\n778")
		equal(a, "in a repeat", a.wait(control.WaitRequest{Match: "FAIL"}).Output, "FAIL")

		p = a.runWith(control.RunRequest{Command: "echo a; for n in {1..900}; do echo warning; done; echo b", MaxBytes: 200})
		a.gives(p, "a\nwarning\n[… the same line 899 more times …]\nb", 0)
		equal(a, "anything omitted", p.OmittedCursor, "")
		equal(a, "within the cap, nothing is folded", strings.Count(a.wait(control.WaitRequest{}).Output, "warning"), 900)
	})
}

func TestInputWaitsForText(t *testing.T) {
	onEachBackend(t, func(a *term) {
		a.run("ask Name:; sleep 3; echo rea''dy; sleep 600")
		p, err := a.core.Send(a.Context(), control.SendRequest{Terminal: a.id, Text: "ready", Enter: true, Until: "^ready", WaitSeconds: longEnough})
		rig.Must(a, err)
		equal(a, "output", a.is(p, control.Matched).Output, "got ready\nready")
	})
}

func TestNotesGiveTheNextCursor(t *testing.T) {
	onEachBackend(t, func(a *term) {
		a.start("echo listening; sleep 4")
		p := a.wait(control.WaitRequest{WaitSeconds: 1})
		contains(a, p.Note, "from the start", "since="+p.Cursor)
		time.Sleep(10 * time.Second)
		equal(a, "the duration of a command that is collected late", (*a.wait(control.WaitRequest{}).DurationMS+50)/100, 40)

		a.personTypes("echo ser''ving; sleep 600\r")
		p = a.is(a.wait(control.WaitRequest{Until: "^serving", WaitSeconds: 2}), control.Running)
		_, cursor, found := strings.Cut(p.Note, "already appears earlier, which does not count; for that, pass since=")
		equal(a, "the note in "+p.Note, found, true)
		a.is(a.wait(control.WaitRequest{Until: "^serving", Since: strings.TrimSuffix(cursor, ".")}), control.Matched)
	})
}

// A timedWriter notes what comes in each two seconds. Whether the output of one instant comes in one write depends on the scheduler.
type timedWriter struct {
	began  time.Time
	writes map[int]string // by second
}

func (w *timedWriter) Write(p []byte) (int, error) {
	w.writes[int(time.Since(w.began).Truncate(2*time.Second).Seconds())] += string(p)
	return len(p), nil
}

func TestFeedGetsFinishedLinesAsTheyCome(t *testing.T) {
	onEachBackend(t, func(a *term) {
		a.run("true")
		to := &timedWriter{began: time.Now(), writes: map[int]string{}}
		feed := &control.Feed{To: to, Live: true}
		secret := "ghp_" + strings.Repeat("Q7ZK4", 7)
		command := fmt.Sprintf(`echo one; echo two; printf %s; sleep 4; echo %s; echo; sleep 4; printf '\033[4A\033[K1\033[4B\r'; printf end`, secret[:9], secret[9:])
		a.is(a.runWith(control.RunRequest{Command: command, WaitSeconds: 3, Feed: feed}), control.Running)
		a.gives(a.wait(control.WaitRequest{Feed: feed}), "", 0)
		equal(a, "writes", fmt.Sprintf("%#v", to.writes), `map[int]string{0:"one\ntwo\n", 4:"[REDACTED]\n", 8:"1\n\nend\n"}`)
	})
}

func TestOutputWithAndWithoutTheRecording(t *testing.T) {
	atDesk(t, func(d *desk) {
		a := d.theirs("tmux", terminal.Spec{})
		p := a.runWith(control.RunRequest{Command: "seq 300", MaxBytes: 100})
		head, _, _ := strings.Cut(p.Output, "\n[…")
		next := fmt.Sprint(strings.Count(head, "\n") + 2)
		middle := a.read(control.ReadRequest{Since: p.OmittedCursor, Lines: 1})
		equal(d, "from the recording", middle.Text, next)
		equal(d, "what follows the output", a.read(control.ReadRequest{Since: a.read(control.ReadRequest{Since: middle.Cursor}).Cursor}).Text, "$")

		a.start("echo a; sleep 3; echo b")
		d.core = d.newCore()
		again := a.read(control.ReadRequest{Since: p.OmittedCursor, Lines: 1})
		equal(d, "from the pane", again.Text, "1")
		contains(d, again.Note, "starts again at the command's first line")
		equal(d, "and on from there", a.read(control.ReadRequest{Since: again.Cursor, Lines: 1}).Text, "2")
		late := a.wait(control.WaitRequest{})
		a.gives(late, "a\nb", 0)
		contains(d, late.Note, "echo to the next prompt")
		equal(d, "markers on the screen", strings.Contains(a.screen.Text(), "[termpilot"), false)

		a.screen.Pipe()
		a.gives(a.run("echo c"), "c", 0)
		equal(d, "markers on the screen", strings.Count(a.screen.Text(), "[termpilot"), 1)
		equal(d, "the last lines", a.read(control.ReadRequest{Lines: 2}).Text, "c\n$")
		equal(d, "the line before those", a.read(control.ReadRequest{Lines: 1, Skip: 2}).Text, "$ echo c")
	})
}

func TestCursorOfARecordedCommand(t *testing.T) {
	atDesk(t, func(d *desk) {
		a := d.theirs("tmux", terminal.Spec{})
		cursor := a.start(`echo ready; sleep 3; echo "b "`).Cursor
		time.Sleep(5 * time.Second)
		a.personTypes("echo c\r")
		r := a.read(control.ReadRequest{Since: cursor})
		equal(d, "the rest of its output, and all since", r.Text+r.Note, "b \n$ echo c\nc\n$")
		equal(d, "after that", a.read(control.ReadRequest{Since: r.Cursor}).Text, "")
		a.gives(a.wait(control.WaitRequest{Since: cursor}), "b ", 0)
	})
}

func TestLostRecordingRepeatsTextAndLosesNone(t *testing.T) {
	for name, lose := range map[string]func(*term){
		"in another process":       func(a *term) { a.core = a.newCore() },
		"to the person's own pipe": func(a *term) { a.screen.Pipe() },
	} {
		t.Run(name, func(t *testing.T) {
			atDesk(t, func(d *desk) {
				a := d.theirs("tmux", terminal.Spec{})
				a.run("echo earlier")
				cursor := a.start("echo ready 1; sleep 5; echo ready 2; sleep 600").Cursor
				lose(a)
				r := a.read(control.ReadRequest{Since: cursor})
				equal(d, "a read", r.Text, "ready 1")
				p := a.is(a.wait(control.WaitRequest{Since: cursor, Until: "ready"}), control.Matched)
				equal(d, "a wait, which does not end on the old line", p.Output, "ready 1\nready 2")
				contains(d, r.Note, "starts again")
				contains(d, p.Note, "starts again")
				next := a.read(control.ReadRequest{Since: p.Cursor})
				equal(d, "what is new since", next.Text+next.Note, "")
			})
		})
	}
}

func TestRemoteShellIsAskedOnlyOnce(t *testing.T) {
	atDesk(t, func(d *desk) {
		a := d.theirs("pty", terminal.Spec{})
		a.run("ssh far")
		for range 3 {
			a.gives(a.runWith(control.RunRequest{Command: "echo hi", AssumeShell: true}), "hi", 0)
		}
		others := slices.DeleteFunc(a.screen.History(), func(r faketerm.Ran) bool { return !strings.Contains(r.Line, "echo termpilot:") })
		equal(d, "times asked", len(others), 1)
	})
}

func TestOutputOfSeveralLinesThatWereSentAsKeys(t *testing.T) {
	onEachBackend(t, func(a *term) {
		_, err := a.core.Send(a.Context(), control.SendRequest{Terminal: a.id, Text: "seq 7 7\rseq 8 8", Enter: true, NoResult: true})
		rig.Must(a, err)
		time.Sleep(time.Second)
		contains(a, "\n"+a.wait(control.WaitRequest{}).Output, "\n7\n", "\n8")
	})
}

func TestOutputStaysExactWhenTheNextCommandStartsFirst(t *testing.T) {
	atDesk(t, func(d *desk) {
		a := d.theirs("tmux", terminal.Spec{})
		overtake := sync.OnceFunc(func() {
			time.Sleep(20 * time.Second)
			a.start("sleep 600")
		})
		ctx := control.WithCaller(d.Context(), control.Caller{Progress: func(time.Duration, string) { overtake() }})
		p, err := d.core.Run(ctx, control.RunRequest{Terminal: a.id, Command: `sleep 15; echo "a b "`, WaitSeconds: longEnough})
		rig.Must(d, err)
		a.gives(p, "a b ", 0)
		equal(d, "the note", p.Note, "")
	})
}

func TestMatchDoesNotLoseWhyACommandFailed(t *testing.T) {
	atDesk(t, func(d *desk) {
		run := func(command string) control.Progress {
			p, err := d.core.Run(d.Context(), control.RunRequest{Command: command, Match: "warning", WaitSeconds: 1e6})
			rig.Must(d, err)
			return p
		}
		passed := run("echo warning; echo built")
		equal(d, "after a success", fmt.Sprint(passed.Closed, passed.Note), "true")

		failed := run("echo warning; echo the cause; false")
		contains(d, failed.Note, "was kept")
		r, err := d.core.Read(d.Context(), control.ReadRequest{Terminal: failed.Terminal, Command: "last"})
		rig.Must(d, err)
		equal(d, "all of its output", r.Text, "warning\nthe cause")
	})
}
