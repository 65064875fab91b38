package shell

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzTypedLines holds the invariant that Linux cannot show: whatever the
// command, no line that we type is one that macOS's tty would cut.
func FuzzTypedLines(f *testing.F) {
	for _, piece := range []string{"x", "echo a\n", "好", "\t", "'", "\x01", "\n", "!"} {
		for _, n := range []uint16{1, 160, 245, 330, 975, 990, 1024, 9000} {
			f.Add(piece, n)
		}
	}
	f.Fuzz(func(t *testing.T, piece string, n uint16) {
		if !utf8.ValidString(piece) || len(piece)*int(n) > 120_000 || strings.Contains(piece, "\x00") {
			return
		}
		command := strings.Repeat(piece, int(n))
		for _, s := range []Shell{
			{Bash, true, true, true}, {Bash, true, false, false}, {Zsh, true, true, false}, {Fish, true, true, false}, {Fish, true, false, false}, {Dialect: POSIX},
		} {
			typed := s.Inline(command, NewNonce())
			if line, fits := s.Line(command); fits {
				if !s.canType(line) {
					t.Fatalf("%+v would be typed %q", s, line)
				}
				typed += "\r" + strings.Join(s.Submit(line), "")
			}
			for line := range strings.FieldsFuncSeq(typed, func(r rune) bool { return r == '\r' || r == '\n' }) {
				if len(line) > MaxLine {
					t.Fatalf("%+v would be typed a line of %d bytes", s, len(line))
				}
			}
		}
	})
}

func TestLine(t *testing.T) {
	for _, c := range []struct {
		dialect       Dialect
		command, want string
	}{
		{Bash, "for i in 1 2; do echo $i; done", ""},
		{Zsh, "ls | wc -l && echo 'é'", ""},
		{Fish, "make test 2>&1 | tee 'a log'", ""},
		{Bash, `echo "open`, `eval 'echo "open'`},
		{Bash, `echo a\`, `eval 'echo a\'`},
		{Zsh, "echo hi # note", "eval 'echo hi # note'"},
		{Zsh, "curl 'http://x/?a=b' http://x/y | cat", ""},
		{Bash, "a\n\tb!", `eval $'a\n\tb\041'`},
		{Fish, "if true", "eval 'if true'"},
		{Fish, "a\nb", `eval 'a'\n'b'`},
	} {
		if got, _ := (Shell{Dialect: c.dialect, Editing: true, UTF8: true}).Line(c.command); got != c.want && (c.want != "" || got != c.command) {
			t.Errorf("%s: %q is typed as %q", c.dialect, c.command, got)
		}
	}
}

func TestContinues(t *testing.T) {
	for screen, want := range map[string]bool{
		"$ echo 'a|>": true, "$ cat <<E|> one|>": true, "$ for i in 1|>": true, "% echo \"a|dquote>": true, "x|for dquote> a": true,
		"$ echo $(date|>": true, "~ ❯ cd /; if true; then echo x|> echo y|> fi; {|> a": true, "$ echo a \\|>": true,
		"can't open file|>": false, "~/Bob's|>": false, "$ echo 'a|> b'|>": false,
		"~/src on main|>": false, "> echo 'a'|a|>": false, "out|user@host>": false,
	} {
		if Continues(strings.Split(screen, "|")) != want {
			t.Errorf("%q: want %v", screen, want)
		}
	}
}

func FuzzMarkers(f *testing.F) {
	f.Add("[termpilot abcdefgh exit 130]")
	f.Add("abcdefgh\n7 /tmp\nlater\n")
	f.Add("termpilot:abcdefgh:5.9:::")
	f.Fuzz(func(t *testing.T, text string) {
		const nonce = "abcdefgh"
		m, marked := ParseMarker(text)
		_, reported := ParseReport(text, nonce)
		_, replied := ParseReply(text, nonce)
		if slices.Contains([]bool{marked && m.Nonce == nonce, reported, replied}, true) && !strings.Contains(text, nonce) {
			t.Errorf("%q passes for a command's own word", text)
		}
		if _, ok := ParseAnswer(text); ok && !strings.HasSuffix(text, "\n") {
			t.Errorf("%q is not a whole answer", text)
		}
	})
}
