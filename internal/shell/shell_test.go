package shell

import (
	"cmp"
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
			{Dialect: Bash, Editing: true, UTF8: true, Pastes: true, BashVersion: 5}, {Dialect: Bash, Editing: true, BashVersion: 3},
			{Dialect: Zsh, Editing: true, UTF8: true}, {Dialect: Fish, Editing: true, UTF8: true}, {Dialect: Fish, Editing: true},
			{Dialect: POSIX},
		} {
			claiming, _ := s.Claiming(command, NotIsolated, NewNonce())
			if !s.canType(claiming) {
				t.Fatalf("%+v would be typed %q", s, claiming)
			}
			inline, _ := s.Inline(command, NewNonce(), 4194304, func(string) bool { return false })
			typed := s.InlineSetup(4194304) + "\r " + inline + "\r" +
				strings.Join(append(s.Submit(s.SourceShowing("/tmp/1", command)), s.Submit(claiming)...), "")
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
		{Zsh, `echo "open`, `builtin eval 'echo "open'`},
		{Bash, `echo "open`, `builtin . /dev/fd/9 9<<<'echo "open'`},
		{Bash, `echo a\`, `builtin eval 'echo a\'`},
		{Zsh, "echo hi # note", "builtin eval 'echo hi # note'"},
		{Zsh, "curl 'http://x/?a=b' http://x/y | cat", ""},
		{Bash, "a\n\tb!", `for _ in 1; do builtin eval $'a\n\tb\041'; done`},
		{Bash, "cat <<E\na\nE", `builtin eval $'cat <<E\na\nE'`},
		{Fish, "if true", "eval 'if true'"},
		{Fish, "a\nb", `eval 'a'\n'b'`},
	} {
		got, _ := (Shell{Dialect: c.dialect, Editing: true, UTF8: true, BashVersion: 5}).Line(c.command)
		if got != c.want && (c.want != "" || got != c.command) {
			t.Errorf("%s: %q is typed as %q", c.dialect, c.command, got)
		}
	}
}

func TestLoaded(t *testing.T) {
	for _, c := range []struct {
		dialect       Dialect
		how           Isolation
		command, want string // want is empty if it is the command
	}{
		{Bash, NotIsolated, "echo \"hi!\"\tthere # note", ""},
		{Bash, NotIsolated, "a\nb", "for _ in 1; do builtin eval 'a\nb'; done"},
		{Bash, NotIsolated, `echo "open`, `builtin . /dev/fd/9 9<<<'echo "open'`},
		{Zsh, NotIsolated, "cat <<E\n!x\nE\ncurl http://x/?a=b", ""},
		{Zsh, NotIsolated, "cat <<E\nopen", "builtin eval 'cat <<E\nopen'"},
		{Zsh, NotIsolated, `echo a\`, `builtin eval 'echo a\'`},
		{Zsh, NotIsolated, "# only this", "builtin eval '# only this'"},
		{Zsh, NotIsolated, "echo \x1b", `builtin eval $'echo \033'`},
		{Zsh, Subshell, "cd x; exit 1", "( cd x; exit 1 )"},
		{Zsh, KeepDirAndEnv, "cd x || exit", "termpilot_isolate 'cd x || exit'"},
		{Fish, NotIsolated, "for i in (seq 2)\n\techo $i\nend", ""},
	} {
		if got := (Shell{Dialect: c.dialect, UTF8: true, BashVersion: 5}).Loaded(c.command, c.how); got != cmp.Or(c.want, c.command) {
			t.Errorf("%s: %q is loaded as %q", c.dialect, c.command, got)
		}
	}
}

func TestClaiming(t *testing.T) {
	long := "echo " + strings.Repeat("x", 2000)
	for command, want := range map[string]string{
		"make && ls":  "if termpilot_claim id; then make && ls; fi",
		"echo $?":     "if termpilot_claim id; then termpilot_status && :; echo $?; fi",
		"exit":        "if termpilot_claim id; then termpilot_status && :; exit; fi",
		"exit 3":      "if termpilot_claim id; then exit 3; fi",
		"echo ${?}":   "if termpilot_claim id; then termpilot_status && :; echo ${?}; fi",
		"sleep 1 &":   "if termpilot_claim id; then builtin . /dev/fd/9 9<<<'sleep 1 &'; fi",
		"make |& cat": "if termpilot_claim id; then builtin . /dev/fd/9 9<<<'make |& cat'; fi",
		long:          "if termpilot_claim id '" + long[:50] + `...'; then builtin . /dev/fd/9 9<<<"$__pilot_command"; fi`,
	} {
		got, stored := Shell{Dialect: Bash, Editing: true, BashVersion: 3}.Claiming(command, NotIsolated, "id")
		if got != want || (stored == command) != (command == long) {
			t.Errorf("%.60q is typed as %q, with %.60q stored", command, got, stored)
		}
	}
}

func TestOnlyStartsShell(t *testing.T) {
	for command, want := range map[string]bool{
		"bash": true, "/bin/zsh -l": true, "FOO=1 fish": true,
		"bash wrapper.sh": false, "sh -c 'bash; true'": false, "bash; true": false, "vim": false, "./wrapper": false,
	} {
		if got := Bash.OnlyStartsShell(command); got != want {
			t.Errorf("%q: got %v", command, got)
		}
	}
}

func TestLineInTheBashOfMacOS(t *testing.T) {
	for command, want := range map[string]string{
		"cd a && make | tee log": "cd a && make | tee log",
		"make; rm log":           "for _ in 1; do builtin . /dev/fd/9 9<<<'make; rm log'; done",
		"make || rm log":         "for _ in 1; do builtin . /dev/fd/9 9<<<'make || rm log'; done",
		"make # note":            "builtin . /dev/fd/9 9<<<'make # note'",
	} {
		if got, _ := (Shell{Dialect: Bash, Editing: true, BashVersion: 3}).Line(command); got != want {
			t.Errorf("%q is typed as %q", command, got)
		}
	}
}

func TestIsolationFor(t *testing.T) {
	for want, commands := range map[Isolation][]string{
		NotIsolated: {
			"exit", "exit 3;", "logout", "exec zsh -l", "exec 3>log; echo a >&3", "echo exit", "echo 'set -e'", "ls # exit",
			"sh -c 'set -e; exit 1'",
			"(set -e; exit 1)", "x=$(exit 1)", "exit 1 | cat", "{ sleep 1; exit; } &", "cat <<E\nexit\nE", "set -x", "set -o vi",
			"set -- -e",
			"shopt -u extglob", "die() { exit 1; }", "trap '' INT", "command -v exit", "docker exec -e A box ls", `echo "open`,
			"fish: set -e NAME", "fish: docker exec (docker ps -q) ls", "fish: exit 3",
			"pwsh: Exit 3", "pwsh: 'a; exit' # ; exit", "pwsh: $ErrorActionPreference", "pwsh: @'\nit's\nexit\n'@", "nu: exit",
			`nu: print "a\"; exit"`, "nu: r#'it's; exit'#",
		},
		KeepDirAndEnv: {
			"cd x || exit 1", "set -e", "set +e", "set -euo pipefail\necho a", "set -o errexit", "set -xo nounset", "shopt -so pipefail",
			"if true; then exit; fi", `\exit 1; :`, ": && builtin 'exit'", "die() { exit 1; }; cd x || die", `eval "cd $x || exit"`,
			"trap 'echo no' ERR", "trap 'exit 1' INT", "exit 1\necho 'open",
			"zsh: setopt ERR_EXIT", "zsh: unsetopt unset", "zsh: echo a | exit", "zsh: () { exit }", "zsh: for x (a b) { set -e }",
			"fish: cd x; or exit 1", "fish: if test (id -u) = 0\n exit 1\nend",
			"pwsh: if ($x) { EXIT 1 }", "pwsh: $ErrorActionPreference='Stop'; make", "pwsh: Set-StrictMode -Version 3",
			"pwsh: 1;# don't\nexit 3 # won't", "pwsh: make # it's\nexit 1 # 'x'",
		},
		KeepDirAndEnvAtEnd: {"trap 'rm x' EXIT; cd x"},
		Subshell:           {"cd x && exec make", "fish: cd x; and exec make", "nu: if $x { exit 1 }"},
	} {
		for _, command := range commands {
			dialect := Bash
			if name, rest, named := strings.Cut(command, ": "); named && Detect(name, true) != "" {
				dialect, command = Dialect(name), rest
			}
			if got := dialect.IsolationFor(command, false); got != want {
				t.Errorf("%s: %q gets isolation %d, want %d", dialect, command, got, want)
			}
		}
	}
}

func TestJoin(t *testing.T) {
	words := []string{"my tool", "-Force", "--a=b", `it's $(x) \ "`, "1kb"}
	for d, want := range map[Dialect]string{
		Zsh:        `'my tool' -Force '--a=b' 'it'\''s $(x) '\\' "' 1kb`,
		PowerShell: `& 'my tool' -Force '--a=b' 'it''s $(x) \ "' '1kb'`,
		Nushell:    `^"my tool" -Force "--a=b" "it's $(x) \\ \"" 1kb`,
	} {
		if got := d.Join(words); got != want {
			t.Errorf("%s: got %s", d, got)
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
	f.Add("50%[termpilot abcdefgh, exit 130] done")
	f.Add("termpilot:abcdefgh:5.9:::12x:box:3:")
	f.Fuzz(func(t *testing.T, text string) {
		const nonce = "abcdefgh"
		m, _, marked := CutMarker(text)
		_, replied := ParseReply(text, nonce)
		if (marked && m.Nonce == nonce || replied) && !strings.Contains(text, nonce) {
			t.Errorf("%q passes for a command's own word", text)
		}
	})
}
