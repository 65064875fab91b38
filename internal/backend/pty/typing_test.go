package pty

import (
	"testing"
	"time"

	"termpilot/terminal"
)

func TestTypist(t *testing.T) {
	const up, left = "\x1b[A", "\x1b[D"
	const reports = "\x1b[5;1R\x1b[I\x1b[<0;3;4M\x1b[M !!\x1b]11;rgb:0/0/0\a\x1b[?1;2c"
	for name, c := range map[string]struct {
		keys          string
		collectsLines bool
		shown         string // before the cursor, once the keys have had their effect
		want          terminal.Typing
	}{
		"a word":                        {"del", false, "db=# del", terminal.HalfTyped},
		"a word and a space":            {"del ", false, "db=# del ", terminal.HalfTyped},
		"entered":                       {"del\r", false, "db=# ", terminal.Entered},
		"erased":                        {"dé\x7f\x7f", false, "db=# ", terminal.NoKeys},
		"cleared":                       {"del\x15", false, "db=# ", terminal.NoKeys},
		"a word erased":                 {"del\x17", false, "db=# ", terminal.HiddenKeys},
		"from the history":              {up, false, "db=# drop table t;", terminal.HalfTyped},
		"an arrow on an empty line":     {left, false, "db=# ", terminal.HiddenKeys},
		"a pager took it":               {"jjq", false, "db=# ", terminal.HiddenKeys},
		"after a pager":                 {"jjqsel", false, "db=# sel", terminal.HalfTyped},
		"a paste of two lines":          {pasteStart + "a\rb" + pasteEnd, false, "b", terminal.HalfTyped},
		"held by the tty, and scrolled": {"abc", true, "", terminal.HalfTyped},
		"the terminal's own reports":    {reports, false, "db=# ;1R", terminal.NoKeys},
	} {
		var person typist
		person.press(c.keys, c.collectsLines, func() terminal.CaretLine { return terminal.CaretLine{Before: "db=# "} })
		person.pressedAt = time.Time{}
		shown := func() terminal.CaretLine { return terminal.CaretLine{Before: c.shown} }
		got := person.typing(func() bool { return c.collectsLines }, shown)
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
