package problem

import (
	"errors"
	"fmt"
	"io"
	"testing"
)

var (
	commands = Vocabulary{
		Actions:  map[Action]string{Stop: "run `tp stop`", Wait: "wait"},
		Argument: func(name string) string { return "--" + name },
	}
	fewTools = Vocabulary{
		Actions: map[Action]string{List: "call tabs"},
		ID:      func(string) string { return "that tab" },
		Advice:  "tabs lists them.",
	}
)

func TestWordingAnError(t *testing.T) {
	const quoted = "stop_process tmux-1 %s force" // would be mangled by any search and replace
	busy := New(Busy, "%s is running %q", ID("tmux-1"), quoted).With(NothingTyped).Then(Wait, Stop, Force)
	for name, c := range map[string]struct {
		words Vocabulary
		err   error
		want  string
	}{
		"no tools named": {Vocabulary{}, busy, `tmux-1 is running "` + quoted +
			`"; nothing was typed. Wait for it, stop it, or pass force.`},
		"commands":      {commands, busy, `tmux-1 is running "` + quoted + "\"; nothing was typed. Wait, run `tp stop`, or pass --force."},
		"too few tools": {fewTools, busy, `that tab is running "` + quoted + `"; nothing was typed. tabs lists them.`},
		"enough tools":  {fewTools, New(Invalid, "no").Then(List, UseAnother), "no. Call tabs, or use another terminal."},
		"a failure":     {commands, Wrap("typing: %w", io.EOF).With(InputTyped), "typing: EOF. The input had been typed."},
		"wrapped": {fewTools, Wrap("%s: %w", ID("a"), New(Busy, "%s is busy", ID("b")).Then(Stop)),
			"that tab: that tab is busy. tabs lists them."},
		"wrapped by fmt": {commands, fmt.Errorf("at last: %w", New(Busy, "busy").Then(Stop)), "at last: busy. Run `tp stop`."},
		"plain":          {commands, io.EOF, "EOF"},
	} {
		if got := c.words.Error(c.err); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestWordingNotes(t *testing.T) {
	got := commands.Notes(Remark("One.").Then(Stop), Remark("Two.").Then(Wait).If(false), Note{},
		Remark("Raise %s.", Argument("n")).If(true))
	if want := "One. Run `tp stop`. Raise --n."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWrappingKeepsTheCauseAndTheCode(t *testing.T) {
	err := Wrap("outer: %w", fmt.Errorf("middle: %w", New(Forbidden, "inner: %w", io.EOF).Then(Stop)))
	if !errors.Is(err, io.EOF) || CodeOf(err) != Forbidden || CodeOf(io.EOF) != Failed || err.Error() != "outer: middle: inner: EOF" {
		t.Errorf("got %q, with the code %q", err, CodeOf(err))
	}
}
